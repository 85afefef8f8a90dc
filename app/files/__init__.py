"""Import and export."""

from app.files.options import ReadOptions
from app.files.snapshot import read_snapshot_from_files

__all__ = ["ReadOptions", "read_snapshot_from_files"]
