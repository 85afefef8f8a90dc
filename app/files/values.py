"""Turning columns of cells into values. The verdicts are those of the HTTP API."""

import math
import re
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic import TypeAdapter, ValidationError

from app import rules
from app.arrays import Scale
from app.files.table import TYPED, Cells

NOTHING = frozenset(("", "NULL", "null", "None", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NaT"))
THOUSANDS = re.compile(r"[1-9]\d{0,2},\d{3}")
AMBIGUOUS_COMMA = "{cell} may hold a decimal or a thousands comma: write it without"

_NUMBER = re.compile(r"[-+−]?(?:\d++[.,]?\d*+|[.,]\d++)(?:[eE][-+]?\d++)?", re.ASCII)
_WEIGHT: TypeAdapter[float] = TypeAdapter(rules.Weight)

type Read = tuple[NDArray[Any], dict[int, str]]  # the values, and the faults by row of the block
type ColumnReader = Callable[[Cells], Read]


def shorten(text: str, limit: int = 120) -> str:
    """Safe to print: brief, and without control characters."""
    text = text.removeprefix(TYPED)
    shown = "".join(mark if mark.isprintable() else repr(mark)[1:-1] for mark in text[:limit])
    return shown + "..." * (len(text) > limit)


def _complaint(cell: str, error: ValueError) -> str:
    if not cell:
        return "is empty"
    shown = f"'{shorten(cell, 40)}'"
    if not isinstance(error, ValidationError):
        return str(error).replace("{cell}", shown)
    first = error.errors()[0]
    if first["type"] == "string_pattern_mismatch":
        return f"{shown} holds {'a NUL character' if '\0' in first['input'] else 'a bar'}"
    return f"{shown}: {first['msg']}"


def read_distinct(parse: Callable[[str], Any], dtype: type, cells: Cells) -> Read:
    """Parses each distinct cell once. In a column of objects, an omitted cell stays None."""
    encoded = cells.dictionary_encode("encode")
    values, refused = [], {}
    for code, cell in enumerate(encoded.dictionary.to_pylist()):
        try:
            values.append(None if cell is None and dtype is object else parse(cell or ""))
        except ValueError as error:
            values.append(0)
            refused[code] = _complaint(cell, error)
    codes = encoded.indices.to_numpy()
    bad = np.flatnonzero(np.isin(codes, list(refused))).tolist() if refused else []
    return np.fromiter(values, dtype)[codes], {at: refused[codes[at]] for at in bad}


def plain_text(cell: str) -> str:
    if cell.startswith(TYPED):
        raise ValueError("{cell} is not text")
    return cell


def is_number(cell: str) -> bool:
    return _NUMBER.fullmatch(cell) is not None


def parse_number(cell: str) -> float:
    if not is_number(text := cell.strip()):
        raise ValueError("{cell} is not a number")
    return float(text.replace(",", ".").replace("−", "-"))


def parse_weight(cell: str) -> float:
    if (weight := parse_number(cell) if cell else 1.0) < 0:
        raise ValueError("{cell} is negative: distrust goes in a file of blocks")
    return _WEIGHT.validate_python(weight)


class Vocabulary(dict[str, int]):
    """Numbers the valid names in the order in which they first appear."""

    def __init__(self, rule: Any) -> None:
        self._validate = TypeAdapter(rule).validator.validate_python

    def __missing__(self, cell: str) -> int:
        self._validate(plain_text(cell))
        self[cell] = number = len(self)
        return number

    def read(self, cells: Cells) -> Read:
        return read_distinct(self.__getitem__, np.int32, cells)


class Stars:
    """Remembers which ratings there are, on the scale or off it."""

    _rule: TypeAdapter[float] = TypeAdapter(rules.Stars)

    def __init__(self, scale: Scale | None) -> None:
        self._scale = scale or Scale(-math.inf, math.inf)
        self._lowest: list[float] = []  # the two lowest
        self._highest = -math.inf
        self.unrated = 0  # rows below the scale at 0 or -1, which may stand for "not rated"
        self.above = 0  # rows above the scale

    def read(self, cells: Cells) -> Read:
        values, faults = read_distinct(self._parse, np.float64, cells)
        numbers = np.delete(values, list(faults))
        self._lowest = np.unique([*self._lowest, *np.unique(numbers)[:2]])[:2].tolist()
        self._highest = numbers.max(initial=self._highest)
        off = (values < self._scale.low) | (values > self._scale.high)
        for at in set(np.flatnonzero(off).tolist()) - set(faults):
            faults[at] = rules.off_scale_message(values[at], self._scale)
            self.unrated += values[at] in (0, -1)
            self.above += bool(values[at] > self._scale.high)
        return values, faults

    def _parse(self, cell: str) -> float:
        rating = self._rule.validate_python(parse_number(cell))
        if rating * 1000 <= self._scale.high and THOUSANDS.fullmatch(cell):
            raise ValueError(AMBIGUOUS_COMMA)
        return rating

    def advice(self) -> list[str]:
        low, high = min(self._lowest, default=math.inf), self._highest
        if self._scale.low <= low and high <= self._scale.high:
            return []
        setting = "set TASTEMAKER_RATING_MIN={:g} and TASTEMAKER_RATING_MAX={:g}".format
        whole = f"The file's ratings run from {low:g} to {high:g}."
        if low not in (0, -1) or not self.unrated:
            return [f"{whole} If that is your scale, {setting(low, high)}."]
        rest = f", and {setting(self._lowest[-1], high)}" * (
            self.above > 0 or self._lowest[-1] < self._scale.low
        )
        return [
            f'{whole} If {low:g} stands for "not rated", skip those rows: --skip-bad-rows{rest}.',
            f"Only if {low:g} is the worst rating, {setting(low, high)}.",
        ]
