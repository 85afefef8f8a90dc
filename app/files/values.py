"""Turning columns of cells into values. The verdicts are those of `app.rules`."""

import ast
import csv
import math
import re
from collections.abc import Callable
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray
from pydantic import TypeAdapter, ValidationError

from app import rules
from app.arrays import Scale
from app.files.blocks import OMITTED, NotText
from app.records.items import Item

NUMBER = re.compile(r"[-+−]?(?:\d++[.,]?\d*+|[.,]\d++)(?:[eE][-+]?\d++)?", re.ASCII)
NOTHING = frozenset(("", "NULL", "null", "None", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NaT"))

_THOUSANDS = re.compile(r"[1-9]\d{0,2},\d{3}")
_TRUTH = TypeAdapter(bool)
_NO_CATEGORY = "(no genres listed)"  # how MovieLens says that there is none

Faults = dict[int, str]  # by row of the block


class ColumnReader(Protocol):
    def read(self, cells: list[str]) -> tuple[NDArray[Any], Faults]: ...


def complaint(cell: str, error: ValueError) -> str:
    if not cell:
        return "is empty"
    shown = repr(cell[:40] + "..." * (len(cell) > 40))
    if not isinstance(error, ValidationError):
        return str(error).replace("{cell}", shown)
    first = error.errors()[0]
    if first["type"] == "string_pattern_mismatch":
        return f"{shown} holds {'a NUL character' if chr(0) in first['input'] else 'a bar'}"
    return f"{shown}: {first['msg']}"


def read_distinct(
    cells: list[str], parse: Callable[[str], Any], dtype: type, filler: Any
) -> tuple[NDArray[Any], Faults]:
    """Parses each distinct cell once."""
    parsed = dict.fromkeys(cells, filler)
    refused = {}
    for cell in parsed:
        try:
            parsed[cell] = parse(cell)
        except ValueError as error:
            refused[cell] = complaint(cell, error)
    values: NDArray[Any] = np.fromiter(map(parsed.__getitem__, cells), dtype, len(cells))
    if not refused:
        return values, {}
    return values, {at: refused[cell] for at, cell in enumerate(cells) if cell in refused}


def _text(cell: str) -> str:
    if isinstance(cell, NotText):
        raise ValueError("{cell} is not text")
    return cell


class Ids(dict[str, int]):
    """Numbers the valid ids in the order in which they first appear."""

    _validate = TypeAdapter(rules.Id).validator.validate_python

    def __missing__(self, cell: str) -> int:
        self._validate(_text(cell))
        self[cell] = number = len(self)
        return number

    def read(self, cells: list[str]) -> tuple[NDArray[Any], Faults]:
        try:
            return np.fromiter(map(self.__getitem__, cells), np.int32, len(cells)), {}
        except ValueError:
            return read_distinct(cells, self.__getitem__, np.int32, -1)


def parse_number(cell: str) -> float:
    if not NUMBER.fullmatch(text := cell.strip()):
        raise ValueError("{cell} is not a number")
    return float(text.replace(",", ".").replace("−", "-"))


class Stars:
    """Remembers the range of the ratings, on the scale or off it."""

    _rule: TypeAdapter[float] = TypeAdapter(rules.Stars)

    def __init__(self, scale: Scale | None) -> None:
        self.scale = scale or Scale(-math.inf, math.inf)
        self.found = Scale(math.inf, -math.inf)

    def read(self, cells: list[str]) -> tuple[NDArray[Any], Faults]:
        return read_distinct(cells, self._parse, np.float64, 0)

    def _parse(self, cell: str) -> float:
        rating = self._rule.validate_python(parse_number(cell))
        if rating * 1000 <= self.scale.high and _THOUSANDS.fullmatch(cell):
            raise ValueError("{cell} may hold a decimal or a thousands comma: write it without")
        if not self.found.low <= rating <= self.found.high:
            self.found = Scale(min(self.found.low, rating), max(self.found.high, rating))
        if not self.scale.low <= rating <= self.scale.high:
            raise ValueError(rules.off_scale_message(rating, self.scale))
        return rating


class Weights:
    _rule: TypeAdapter[float] = TypeAdapter(rules.Weight)

    def read(self, cells: list[str]) -> tuple[NDArray[Any], Faults]:
        return read_distinct(cells, self._parse, np.float64, 0)

    def _parse(self, cell: str) -> float:
        return self._rule.validate_python(parse_number(cell)) if cell else 1.0


class ItemField:
    """None stands for a field that the row omits."""

    _rule = TypeAdapter(Item)

    def __init__(self, name: str, verbatim: bool) -> None:
        self._name = name
        self._verbatim = verbatim

    def read(self, cells: list[str]) -> tuple[NDArray[Any], Faults]:
        values, faults = read_distinct(cells, self._parse, object, None)
        values[[cell is OMITTED for cell in cells]] = None
        return values, faults

    def _parse(self, cell: str) -> str | bool | None:
        if self._name == "available":
            return None if cell in NOTHING else _TRUTH.validate_python(cell)
        if self._name == "title":
            self._rule.validate_python({"item_id": "-", "title": _text(cell)})
            return str(cell)
        names = cell.split(rules.CATEGORY_SEPARATOR) if self._verbatim else _category_names(cell)
        names = list(filter(None, names))
        self._rule.validate_python({"item_id": "-", "categories": names})
        return rules.CATEGORY_SEPARATOR.join(dict.fromkeys(names))


def _category_names(cell: str) -> list[str]:
    """From `a|b`, or a list as JSON, Python or Postgres writes it."""
    names = cell.split(rules.CATEGORY_SEPARATOR)
    if re.fullmatch(r"""\[\s*(["'{\d].*)?\]""", cell, re.DOTALL):
        try:
            listed = ast.literal_eval(cell)
        except SyntaxError, ValueError, TypeError, RecursionError, MemoryError:
            listed = None
        if not isinstance(listed, list) or not all(isinstance(n, str | int) for n in listed):
            raise ValueError("{cell} is not a list of names")
        names = list(map(str, listed))
    elif re.fullmatch(r"\{[^\r\n]{0,99999}\}", cell):
        names = next(csv.reader([cell[1:-1]], escapechar="\\"), [])
    return [name.strip() for name in names if name != _NO_CATEGORY]
