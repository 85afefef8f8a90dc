"""Fits that are timed in a process of their own. Only `ours.py` may import Tastemaker."""
