"""Where candidates come from. Each model scores what it can reach, and `selection.py` picks."""
