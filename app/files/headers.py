"""Finding a header, and which column each of its names stands for."""

import re
from collections.abc import Sequence

from app.errors import InvalidInputError
from app.files.blocks import Row
from app.files.kinds import Kind, plain_name
from app.files.values import NUMBER

_HEADER_ROWS = 30
_UNUSED = ("", "-", "_")


def is_number(cell: str) -> bool:
    return NUMBER.fullmatch(cell) is not None


def find_header(kind: Kind, sample: Sequence[Row]) -> tuple[int, int]:
    """The row that names the most columns, and how many. That is 0 if none is a header."""
    best, most = 0, 0
    for at, row in enumerate(sample[:_HEADER_ROWS]):
        split_wrongly = re.search(r"[,;|\t]|::", row.cells[0])  # its words may be a title's
        if split_wrongly or any(map(is_number, row.cells[: len(kind.standard)])):
            continue
        known = [cell for cell in row.cells[:200] if kind.columns_for(cell)]
        count = min(len(known), len({name for cell in known for name in kind.columns_for(cell)}))
        # One such word, as in `a7,Dune,book`, may well be data.
        if count == 1 and (at > 0 or not plain_name(known[0]).endswith(("id", "title"))):
            continue
        if count > most:
            best, most = at, count
        if most >= max(2, len(kind.required)):
            break
    return best, most


def given_order(kind: Kind, columns: str | None) -> list[str | None] | None:
    """What `--columns a,b,c` says of each position."""
    if columns is None or "=" in columns:
        return None
    names = [name.strip() for name in columns.split(",")]
    order = [None if name in _UNUSED else _column_called(kind, name) for name in names]
    for column in kind.spellings:
        if order.count(column) > 1 or (column in kind.required and column not in order):
            raise InvalidInputError(f"--columns must name {column} once.")
    return order


def match_header(kind: Kind, header: Sequence[str], columns: str | None) -> dict[str, int]:
    """The position of each column. `--columns rating=Stars` settles some of them."""
    places = dict(_given_place(kind, header, pair) for pair in (columns or "").split(",") if pair)
    if len(set(places.values())) < len(places):
        raise InvalidInputError("--columns gives one header two meanings.")
    for tier in range(3):
        fits = {
            column: [
                at
                for at, name in enumerate(header)
                if kind.tier(column, name) == tier and at not in places.values()
            ]
            for column in kind.spellings
            if column not in places
        }
        for column, found in fits.items():
            names = [repr(header[at]) for at in found]
            if len(found) > 1:
                raise InvalidInputError(
                    f"Either of {' and '.join(names)} could be {column}. {columns_advice(kind)}"
                )
            if rivals := [
                other for other in fits if other != column and fits[other] == found != []
            ]:
                raise InvalidInputError(
                    f"{names[0]} could be {column} or {rivals[0]}. {columns_advice(kind)}"
                )
        places.update({column: found[0] for column, found in fits.items() if found})
    if missing := [column for column in kind.required if column not in places]:
        raise InvalidInputError(
            f"The header ({shorten(', '.join(header))}) has no {' or '.join(missing)}. "
            + columns_advice(kind)
        )
    return places


def columns_advice(kind: Kind) -> str:
    return (
        f"Name the columns in the file's order, as in --columns {','.join(kind.required)} "
        f"(- skips one), or by header, as in --columns {kind.required[-1]}=HEADER."
    )


def shorten(text: str) -> str:
    """Safe to print: brief, and without control characters."""
    shown = "".join(mark if mark.isprintable() else repr(mark)[1:-1] for mark in text[:120])
    return shown + "..." * (len(text) > 120)


def _column_called(kind: Kind, name: str) -> str:
    found = kind.columns_for(name)
    if len(found) != 1:
        raise InvalidInputError(
            f"--columns: {name!r} is none of {', '.join(kind.spellings)}. Write - to skip a column."
        )
    return found[0]


def _given_place(kind: Kind, header: Sequence[str], pair: str) -> tuple[str, int]:
    column, _, name = pair.partition("=")
    found = [at for at, cell in enumerate(header) if cell.casefold() == name.strip().casefold()]
    if len(found) != 1:
        raise InvalidInputError(
            f"--columns: {name!r} must occur once in the header ({shorten(', '.join(header))})."
        )
    return _column_called(kind, column), found[0]
