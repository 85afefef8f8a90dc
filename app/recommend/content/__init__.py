"""Ranking by what is written about an item, which is all that there is of a new one."""
