"""What the reranker knows of a user and an item.

To add a feature, declare it in `declared.py` and fill it in, in one of the files beside it.
"""
