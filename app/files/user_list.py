"""Reading a file of user ids: one a line, or a table whose header names their column."""

from pathlib import Path

from app.errors import InvalidInputError
from app.files.delimited import SEPARATORS, Splitter
from app.files.kinds import RATINGS, plain_name
from app.files.source import open_source
from app.files.table import Row


def read_user_ids(path: Path) -> list[str]:
    """In the file's order, each once."""
    with open_source(path) as source:
        encoding = source.find_encoding()
        start = next(source.pieces(encoding), "").lstrip().partition("\n")[0]
        separator = max(
            (SEPARATORS[name] for name in ("comma", "semicolon", "tab")), key=start.count
        )
        rows = [
            row
            for row in Splitter(source.pieces(encoding), separator, encoding).rows()
            if row.filled
        ]
    column = _user_column(rows[0]) if rows else None
    user_ids = []
    for row in rows[column is not None :]:
        cells = row.cells[column or 0 :]
        problem = row.problem or (None if cells and cells[0] else "it has no user id")
        if column is None and row.filled > 1:
            problem = "it has several cells, and no header names one user_id"
        if problem:
            raise InvalidInputError(f"--users: line {row.line}: {problem}.")
        user_ids.append(cells[0])
    return [*dict.fromkeys(user_ids)]


def _user_column(header: Row) -> int | None:
    names = [plain_name(cell or "") for cell in header.cells]
    tiers = (*RATINGS.spellings["user_id"], {"id", "users"})
    return next((at for tier in tiers for at, name in enumerate(names) if name in tier), None)
