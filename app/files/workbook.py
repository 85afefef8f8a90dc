"""Reads a workbook's sheets in a process of its own, under a cap on memory.

Calamine allocates a sheet's whole rectangle at once, and aborts if it cannot. Two cells in opposite
corners ask for gigabytes, and in none of the formats can the declared size be trusted.
"""

import pickle
import resource
import sys
from itertools import batched
from pathlib import Path

from python_calamine import CalamineError, CalamineWorkbook


def read_sheets(path: Path, *wanted: str) -> dict[str, list[bytes]] | str:
    """Each sheet's numbered rows in pickled parts, or what is wrong."""
    try:
        with path.open("rb") as stream:
            book = CalamineWorkbook.from_filelike(stream)
        if not set(wanted) <= set(book.sheet_names):
            return f"--sheet must be one of {', '.join(book.sheet_names)}."
        sheets = {}
        for name in wanted or book.sheet_names:
            sheet = book.get_sheet_by_name(name, load_merged_cells=False)
            rows = enumerate(sheet.iter_rows() if sheet.height else (), 1)
            filled = ((line, row) for line, row in rows if row.count("") < len(row))
            sheets[name] = list(map(pickle.dumps, batched(filled, 10_000, strict=False)))
        return sheets
    except CalamineError as error:
        return f"The file is no readable spreadsheet ({error})."


if __name__ == "__main__":
    workbook = Path(sys.argv[1])
    cap = (256 << 20) + 100 * workbook.stat().st_size
    if sys.platform == "linux":  # macOS refuses this limit
        hard = resource.getrlimit(resource.RLIMIT_DATA)[1]
        cap = cap if hard == resource.RLIM_INFINITY else min(cap, hard)
        resource.setrlimit(resource.RLIMIT_DATA, (cap, hard))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    pickle.dump(read_sheets(workbook, *sys.argv[2:]), sys.stdout.buffer)
