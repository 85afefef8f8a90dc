"""The language of `filter`, read into conditions on the catalogue's columns."""

from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from math import inf, nextafter
from typing import Any, NamedTuple, NoReturn

import numpy as np
from pydantic import TypeAdapter, ValidationError
from pydantic_core import from_json

from app.arrays import Doubles
from app.data import catalogue
from app.data.catalogue import CATEGORY_COLUMN, CREATED_COLUMN, NUMBER, PRESENT, TEXT, TIME
from app.rules import Moment, to_microseconds

LENGTH_LIMIT = 32_768  # characters of JSON
DEPTH_LIMIT = 8  # of $and and $or
COMPARISON_LIMIT = 32
VALUE_LIMIT = 1000
_OPERATORS = "$eq, $ne, $in, $nin, $all, $gt, $gte, $lt, $lte and $exists"
_BUILT_IN = {"categories": CATEGORY_COLUMN, "created_at": CREATED_COLUMN}
_MOMENT: TypeAdapter[Any] = TypeAdapter(Moment)


class Within(NamedTuple):
    """The item has a value in one of these closed ranges, which ascend and do not overlap."""

    column: str
    lows: Doubles
    highs: Doubles


class Not(NamedTuple):
    part: Condition


class AllOf(NamedTuple):
    parts: Sequence[Condition]


class AnyOf(NamedTuple):
    parts: Sequence[Condition]


type Condition = Within | Not | AllOf | AnyOf


class ParsedFilter(NamedTuple):
    condition: Condition
    attributes: frozenset[str]  # the names that it asks about


@lru_cache(maxsize=256)
def parse_filter(text: str) -> ParsedFilter:
    """Raises a ValueError whose message is for whoever wrote the filter."""
    if len(text) > LENGTH_LIMIT:
        _refuse(f"At most {LENGTH_LIMIT} characters of JSON")
    try:
        given = from_json(text, allow_inf_nan=False)
    except (ValueError, TypeError) as error:
        _refuse(f"Not valid JSON: {error}")
    parser = _Parser()
    return ParsedFilter(parser.clauses(given, 0), frozenset(parser.names - _BUILT_IN.keys()))


def in_categories(names: Sequence[str]) -> Condition:
    return _among("categories", names)


class _Parser:
    def __init__(self) -> None:
        self.names: set[str] = set()
        self._comparisons = self._values = 0

    def clauses(self, given: object, depth: int) -> Condition:
        if not isinstance(given, dict):
            _refuse('A filter is a JSON object, such as {"year": {"$gte": 2000}}')
        if depth > DEPTH_LIMIT:
            _refuse(f"$and and $or nest at most {DEPTH_LIMIT} deep")
        self._spend(comparisons=not given)
        return AllOf([self._clause(name, wanted, depth) for name, wanted in given.items()])

    def _clause(self, name: str, wanted: object, depth: int) -> Condition:
        if name in ("$and", "$or"):
            if not isinstance(wanted, list) or not wanted:
                _refuse(f"{name} takes a list of one or more filters")
            parts = [self.clauses(part, depth + 1) for part in wanted]
            return AllOf(parts) if name == "$and" else AnyOf(parts)
        if name.startswith("$"):
            _refuse(f"{name:.64} cannot stand here, only a field's name, $and or $or")
        self.names.add(name)
        tests = wanted if isinstance(wanted, dict) else {"$eq": wanted}
        if not tests:
            _refuse(f"{name:.64} needs a value, or one of {_OPERATORS}")
        return AllOf([self._comparison(name, *test) for test in tests.items()])

    def _comparison(self, name: str, operator: str, operand: Any) -> Condition:
        self._spend(comparisons=1, values=len(operand) if isinstance(operand, list) else 1)
        match operator, operand:
            case "$eq" | "$ne", _:
                found = _among(name, [operand])
            case "$in" | "$nin", list():
                found = _among(name, operand)
            case "$all", list():
                self._spend(comparisons=max(len(operand) - 1, 0))
                return AllOf([_among(name, [one]) for one in operand]) if operand else AnyOf([])
            case "$gt" | "$gte" | "$lt" | "$lte", _:
                return _beyond(name, operator, operand)
            case "$exists", bool():
                found = _between(_BUILT_IN.get(name, PRESENT + name), -inf, inf)
                return found if operand else Not(found)
            case "$in" | "$nin" | "$all" | "$exists", _:
                wanted = "true or false" if operator == "$exists" else "a list"
                _refuse(f"{name:.64}: {operator} takes {wanted}")
            case _:
                _refuse(f"{name:.64}: {operator:.64} is not one of {_OPERATORS}")
        return Not(found) if operator in ("$ne", "$nin") else found

    def _spend(self, comparisons: int, values: int = 0) -> None:
        self._comparisons += comparisons
        self._values += values
        if self._comparisons > COMPARISON_LIMIT:
            _refuse(f"At most {COMPARISON_LIMIT} comparisons. $in takes many values as one")
        if self._values > VALUE_LIMIT:
            _refuse(f"At most {VALUE_LIMIT} values")


def _among(name: str, operands: Sequence[object]) -> Condition:
    by_type = defaultdict(list)
    for operand in operands:
        kind, number = _operand(name, operand)
        by_type[kind].append(number)
    points = {kind: np.unique(np.array(own, np.float64)) for kind, own in by_type.items()}
    return AnyOf([Within(kind + name, own, own) for kind, own in points.items()])


def _beyond(name: str, operator: str, operand: object) -> Condition:
    kind, bound = _operand(name, operand)
    is_text = kind == TEXT and name not in _BUILT_IN
    if is_text and (time := catalogue.as_time(str(operand))) is not None:
        kind, bound = TIME, time
    if kind not in (NUMBER, TIME):
        _refuse(f"{name:.64}: {operator} compares numbers, or dates such as 2024-01-31")
    end = inf if operator.startswith("$gt") else -inf
    bound = bound if operator.endswith("e") else nextafter(bound, end)
    return _between(kind + name, min(bound, end), max(bound, end))


def _between(column: str, low: float, high: float) -> Within:
    return Within(column, np.array([low], np.float64), np.array([high], np.float64))


def _operand(name: str, given: object) -> tuple[str, float]:
    if not isinstance(given, str | int | float):
        _refuse(f"{name:.64}: a value is a text, a number or a boolean. See $in, $all and $exists")
    if name == "created_at":
        try:
            return TIME, to_microseconds(_MOMENT.validate_python(given))
        except ValidationError:
            _refuse("created_at: a time is ISO 8601, or epoch seconds or milliseconds")
    if name == "categories" and not isinstance(given, str):
        _refuse("categories: a category is a text")
    if not isinstance(given, str) and not abs(given) < 1e308:
        _refuse(f"{name:.64}: the number is too large")
    return catalogue.as_number(given)


def _refuse(message: str) -> NoReturn:
    raise ValueError(message) from None
