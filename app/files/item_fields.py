"""An item's cells: texts, lists of categories, and attributes typed by their whole column."""

import ast
import csv
import re
from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any

from pydantic import TypeAdapter
from pydantic_core import from_json

from app.files.table import TYPED
from app.files.values import (
    AMBIGUOUS_COMMA,
    NOTHING,
    THOUSANDS,
    is_number,
    parse_number,
    plain_text,
)
from app.records.items import AttributeValue, Item, attributes_text
from app.rules import CATEGORY_SEPARATOR

_ITEM = TypeAdapter(Item)
_ATTRIBUTE: TypeAdapter[Any] = TypeAdapter(AttributeValue)
_TRUTH = TypeAdapter(bool)
_NO_CATEGORY = "(no genres listed)"  # how MovieLens says that there is none
_LITERAL = re.compile(
    rf"""(?s){TYPED}.*|\[\s*([\["'{{\d].*)?\]|[({{]'.*[)}}]|\{{\s*"[^"]*"\s*:.*"""
)
_GROUPED = re.compile(r"-?\d{1,3}([,.'\s])\d{3}(?:\1\d{3})*(?:(?!\1)[.,]\d+)?")
_AMOUNT = re.compile(r"[-$€£¥]? ?\d{1,3}(?:[,.'\s]?\d{3})*(?:[.,]\d+)?\s?[$€£¥%]?")
_BARE_LIST = re.compile(r"\{[^\r\n]{0,99999}\}|\[[^\],\r\n]*,[^\[\r\n]*\]")


def _checked[T](field: str, value: T) -> T:
    _ITEM.validate_python({"item_id": "-", field: value})
    return value


def _parse_description(cell: str) -> str:
    """Some catalogues give it as a list of paragraphs."""
    paragraphs = _flattened(from_json(cell[len(TYPED) :])) if cell.startswith(TYPED) else [cell]
    return _checked("description", "\n".join(paragraphs))


def _parse_attributes(cell: str) -> str:
    try:
        given = from_json(cell.removeprefix(TYPED) or "{}")
    except ValueError:
        raise ValueError("{cell} is not a JSON object; --columns -=attributes skips it") from None
    return attributes_text(_checked("attributes", given))


FIELD_PARSERS: dict[str, Callable[[str], Any]] = {
    "title": lambda cell: _checked("title", plain_text(cell)),
    "description": _parse_description,
    "available": lambda cell: (
        None if cell in NOTHING else _TRUTH.validate_python(cell.removeprefix(TYPED))
    ),
    "attributes": _parse_attributes,
}


def is_list(cell: str) -> bool:
    return bool(_LITERAL.fullmatch(cell) or _BARE_LIST.fullmatch(cell))


def split_names(cell: str, separator: str = CATEGORY_SEPARATOR) -> list[str]:
    """From `a|b`, or a list as JSON, Python or Postgres writes it."""
    names = cell.split(separator)
    if _LITERAL.fullmatch(cell):
        names = _flattened(_literal(cell.removeprefix(TYPED)))
    elif _BARE_LIST.fullmatch(cell):
        names = next(csv.reader([re.sub(r"^\[|\]$|[{}]", "", cell)], escapechar="\\"), [])
    return [name.strip() for name in names if name.strip() not in ("", _NO_CATEGORY)]


def _literal(text: str) -> object:
    with suppress(ValueError):
        return from_json(text)
    with suppress(SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
        return ast.literal_eval(re.sub(r"(?<=[^,\s\[]')\s+'", ",'", text))  # NumPy has no commas
    return None


def _flattened(value: object) -> list[str]:
    match value:
        case str() | int() if not isinstance(value, bool):
            return [str(value)]
        case {"name": name}:
            return _flattened(name)
        case list() | tuple() | set():
            members = sorted(value, key=str) if isinstance(value, set) else value
            return [name for member in members for name in _flattened(member)]
    raise ValueError("{cell} is not a list of names")


def find_category_separator(column: Iterable[str]) -> tuple[str, bool]:
    """The separator, and whether no cell holds more than one name.

    A comma may be part of a name, as in `Mind, Body`. It separates only if a part recurs.
    """
    cells = set(column)
    if any(CATEGORY_SEPARATOR in cell or is_list(cell) for cell in cells):
        return CATEGORY_SEPARATOR, False
    for mark in ";,":
        parts = Counter(name for cell in cells for name in set(split_names(cell, mark)))
        joined = [cell for cell in cells if mark in cell]
        recurring = sum(any(parts[name] > 1 for name in split_names(cell, mark)) for cell in joined)
        if joined and 2 * recurring >= len(joined):
            return mark, False
    return CATEGORY_SEPARATOR, True


def parse_categories(separator: str | None, cell: str) -> str:
    """Without a separator the cell is an export's, and comes back exactly as it went out."""
    names = split_names(cell, separator) if separator else cell.split(CATEGORY_SEPARATOR)
    names = _checked("categories", list(filter(None, names)))
    return CATEGORY_SEPARATOR.join(dict.fromkeys(names))


def attribute_parser(column: Iterable[str], as_text: bool) -> tuple[Callable[[str], Any], str]:
    """One type for the column, and its name. A blank cell gives the empty tuple: no value."""
    cells = {cell for cell in column if cell not in NOTHING}
    # A leading zero, or more digits than a double holds, marks a code.
    codes = any(re.fullmatch(r"0\d+|\d{16,}", cell) for cell in cells)
    amounts = sum(is_number(cell) or bool(_AMOUNT.fullmatch(cell)) for cell in cells)
    parse: Callable[[str], Any]
    if as_text or codes or not cells:
        parse, name = plain_text, "text"
    elif any(cell.startswith(TYPED) for cell in cells):
        parse, name = lambda cell: from_json(cell.removeprefix(TYPED)), "as typed in the file"
    elif 2 * amounts > len(cells):  # as text, the column would fail every filter on a range
        parse, name = _amount, "numbers"
    elif {cell.lower() for cell in cells} <= {"true", "false"}:
        parse, name = _TRUTH.validate_python, "true or false"
    elif any(CATEGORY_SEPARATOR in cell or is_list(cell) for cell in cells):
        parse, name = split_names, "lists"
    else:
        parse, name = plain_text, "text"
    blank = {""} if parse is plain_text else NOTHING
    return lambda cell: () if cell in blank else _ATTRIBUTE.validate_python(parse(cell)), name


def _amount(cell: str) -> float:
    if THOUSANDS.fullmatch(cell):
        raise ValueError(AMBIGUOUS_COMMA)
    if not is_number(cell) and (grouped := _GROUPED.fullmatch(cell)):
        cell = cell.replace(grouped[1], "")
    if not is_number(cell):
        raise ValueError("{cell} is not a plain number. For text, pass --attributes NAME:text")
    return int(number) if (number := parse_number(cell)).is_integer() else number
