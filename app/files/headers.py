"""Finding a header, and which column each of its names stands for."""

import re
from collections.abc import Sequence
from statistics import mode

from app.errors import InvalidInputError
from app.files.kinds import Kind, plain_name
from app.files.options import ReadOptions
from app.files.table import Row, Table
from app.files.values import is_number, shorten

SKIP = "-"
_HEADER_ROWS = 30


def is_comment(row: Row) -> bool:
    return re.match(r"(#|%|//|--)+( |$)|sep=", row.cells[0]) is not None


def header_cells(table: Table, at: int) -> list[str]:
    """Empty if spaces split the row into more or fewer words than there are columns."""
    row, below = table.sample[at], table.sample[at + 1 :]
    width = mode(len(other.cells) for other in below or [row])
    marked = re.fullmatch("[#%]+", row.cells[0]) and len(row.cells) == width + 1
    cells = row.cells[1:] if marked else row.cells
    return [] if table.description.endswith("space-separated") and len(cells) != width else cells


def find_header(kind: Kind, table: Table) -> tuple[int, int]:
    """The row that names the most columns, and how many. That is 0 if none is a header."""
    best, most = 0, 0
    for at in range(min(len(table.sample), _HEADER_ROWS)):
        cells = header_cells(table, at)
        split_wrongly = re.search(r"[,;|\t]|::", "".join(cells[:1]))  # its words may be a title's
        if split_wrongly or any(map(is_number, cells[: len(kind.standard)])):
            continue
        known = [cell for cell in cells[:200] if kind.columns_for(cell)]
        count = min(len(known), len({name for cell in known for name in kind.columns_for(cell)}))
        # One such word, as in `a7,Dune,book`, may well be data.
        if count == 1 and (at > 0 or not plain_name(known[0]).endswith(("id", "title"))):
            continue
        if count > most:
            best, most = at, count
        if most >= max(2, len(kind.required)) and not is_comment(table.sample[at]):
            break
    return best, most


def given_order(kind: Kind, options: ReadOptions) -> list[str] | None:
    """What `--columns a,b,c` says of each position."""
    if options.columns is None or "=" in options.columns:
        return None
    names = [name.strip() for name in options.columns.split(",")]
    order = [name if name in options.attributes else _column_called(kind, name) for name in names]
    for column in kind.spellings:
        if order.count(column) > 1 or (column in kind.required and column not in order):
            raise InvalidInputError(f"--columns must name {column} once.")
    return order


def match_header(kind: Kind, header: Sequence[str], options: ReadOptions) -> dict[int, str]:
    """What each position holds. `--columns rating=Stars` settles some of them."""
    pairs = [pair.partition("=") for pair in (options.columns or "").split(",") if pair]
    given = {_place(header, "--columns", name): _column_called(kind, to) for to, _, name in pairs}
    if len(given) < len(pairs):
        raise InvalidInputError("--columns gives one header two meanings.")
    roles = {_place(header, "--attributes", name): name for name in options.attributes} | given
    for tier in range(3):
        free = [at for at in range(len(header)) if at not in roles]
        fits = {
            column: [at for at in free if kind.tier(column, header[at]) == tier]
            for column in kind.spellings
            if column not in roles.values()
        }
        for column, found in fits.items():
            names = " and ".join(repr(header[at]) for at in found)
            if len(found) > 1:
                raise columns_error(kind, f"Either of {names} could be {column}.")
            if found and roles.setdefault(found[0], column) != column:
                raise columns_error(kind, f"{names} could be {roles[found[0]]} or {column}.")
    if missing := [column for column in kind.required if column not in roles.values()]:
        cause = f"The header ({shorten(', '.join(header))}) has no {' or '.join(missing)}."
        raise columns_error(kind, cause)
    return roles


def columns_error(kind: Kind, cause: str) -> InvalidInputError:
    return InvalidInputError(
        f"{cause} Say which column is which with --columns: name them in the file's order "
        f"({', '.join(kind.standard)}, or {SKIP} to skip one), or pick by header, as in "
        f"{kind.standard[1]}=HEADER."
        + " If all events are of one type, name it with --type."
        * ("type" in kind.required)
    )


def _column_called(kind: Kind, name: str) -> str:
    found = [SKIP] if name.strip() in ("", SKIP, "_") else kind.columns_for(name)
    if len(found) != 1:
        raise InvalidInputError(
            f"--columns: {name!r} is none of {', '.join(kind.spellings)}. Write - to skip a column."
        )
    return found[0]


def _place(header: Sequence[str], option: str, name: str) -> int:
    found = [at for at, cell in enumerate(header) if cell.casefold() == name.strip().casefold()]
    if len(found) != 1:
        raise InvalidInputError(
            f"{option}: {name!r} must occur once in the header ({shorten(', '.join(header))})."
        )
    return found[0]
