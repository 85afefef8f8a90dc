"""Timestamps as databases, programs and spreadsheets write them."""

import calendar
import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic import TypeAdapter

from app import rules
from app.errors import InvalidInputError
from app.files.values import NOTHING, NUMBER, Faults, parse_number, read_distinct

NO_TIME = np.iinfo(np.int64).max  # sorts last, as "now" would

_RULE: TypeAdapter[datetime] = TypeAdapter(rules.Timestamp)
_MILLISECONDS_FROM = 2 * 10**10  # where pydantic changes over from seconds
_SPREADSHEET_EPOCH = datetime(1899, 12, 30)
_SPREADSHEET_DAYS = (25_569, 60_000)  # 1970 to 2064
_EPOCHS = {False: datetime(1970, 1, 1, tzinfo=UTC), True: datetime(1970, 1, 1)}
_MICROSECOND = timedelta(microseconds=1)
_MONTHS = [name.lower() for name in calendar.month_name[1:]]

_COMPACT = re.compile(r"((?:19|20)\d\d)(0[1-9]|1[0-2])([0-3]\d)(\d{6})?")
_GROUPED = re.compile(r"\d{1,3}(?:[,.\s']\d{3}){2,4}")
_EITHER_WAY = re.compile(r"(\d\d?)[-/.] ?(\d\d?)[-/.] ?(?:\d{4}|\d\d)(?!\d)")
_WRITTEN = re.compile(
    r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
    r"(\d{1,4}|[a-z]{3,9})[-/., ]+(\d\d?|[a-z]{3,9})[-/., ]+(\d{1,4})"
    r"(?:[t, ]+(\d\d?)(:\d\d(?::\d\d(?:[.,]\d+)?)?)\s*([ap]m)?\s*(?:z|utc|gmt)?\s*([-+][\d:]+)?)?"
)
_NOT_A_TIME = "{cell} is not a time; write it as ISO 8601 or as epoch seconds"


def looks_like_date(cell: str) -> bool:
    year_or_month = re.fullmatch(r"(18|19|20)\d\d([-/]?[01]\d)?|1\d{9}(\d{3})?", cell)
    return bool(year_or_month or _COMPACT.fullmatch(cell) or _WRITTEN.fullmatch(cell.lower()))


class Times:
    def __init__(
        self, style: str | None, sample: Sequence[str], whole: Callable[[], Iterable[list[str]]]
    ) -> None:
        """`whole` reads the entire column, should a date leave day or month first open."""
        self.style = style or _style_of_numbers([cell for cell in sample if cell not in NOTHING])
        self._whole = whole

    def read(self, cells: list[str]) -> tuple[NDArray[Any], Faults]:
        with suppress(ValueError, OverflowError):
            given = self._read_uniform(list(filter(None, cells)))
            if given.min() >= 0 and given.max() <= rules.now_microseconds():
                if len(given) == len(cells):
                    return given, {}
                times = np.full(len(cells), NO_TIME)
                times[list(map(bool, cells))] = given
                return times, {}
        return read_distinct(cells, self._parse, np.int64, NO_TIME)

    def _read_uniform(self, cells: list[str]) -> NDArray[Any]:
        """The two usual forms at speed. Anything doubtful is left to `_parse`."""
        if self.style not in ("spreadsheet", "YYYYMMDD") and "".join(cells).encode().isdigit():
            counts = np.fromiter(map(int, cells), np.int64, len(cells)).clip(max=10**14)
            return np.where(counts > _MILLISECONDS_FROM, counts, counts * 1000) * 1000
        if {cell[4:5] for cell in cells} != {"-"}:
            raise ValueError
        moments = map(datetime.fromisoformat, cells)
        return np.array([(at - _EPOCHS[at.tzinfo is None]) // _MICROSECOND for at in moments])

    def _parse(self, cell: str) -> int:
        if (text := cell.strip()) in NOTHING:
            return NO_TIME
        try:
            moment = self._moment(text)
        except ValueError, OverflowError:
            raise ValueError(_NOT_A_TIME) from None
        return rules.to_microseconds(_RULE.validate_python(moment))

    def _moment(self, text: str) -> datetime | float:
        if self.style == "YYYYMMDD" and _COMPACT.fullmatch(text):
            return datetime.strptime(text.ljust(14, "0"), "%Y%m%d%H%M%S")
        if _GROUPED.fullmatch(text):
            return int(re.sub(r"\D", "", text))
        if NUMBER.fullmatch(text):
            number = parse_number(text)
            if self.style == "YYYYMMDD" or ("e" in text.lower() and len(text) < 14):
                raise ValueError  # in 1.7E+09, a spreadsheet has rounded the time away
            if self.style == "spreadsheet":
                return _SPREADSHEET_EPOCH + timedelta(seconds=round(number * 86_400))
            return int(number) if number.is_integer() else number
        with suppress(ValueError):
            return datetime.fromisoformat(text)
        return self._written_moment(text.lower())

    def _written_moment(self, text: str) -> datetime:
        if (found := _WRITTEN.fullmatch(text)) is None:
            raise ValueError
        first, second, third, hour, minutes, half, zone = found.groups()
        if first.isdigit() and len(first) == 4:
            year, month, day = first, second, third
        elif first.isalpha() or (second.isdigit() and first != second and self._month_first()):
            month, day, year = first, second, third
        else:
            day, month, year = first, second, third
        if month.isalpha():
            [month] = [str(at) for at, name in enumerate(_MONTHS, 1) if name.startswith(month)]
        if len(year) == 2:
            year = str(datetime.strptime(year, "%y").year)
        if half:
            hour = str(datetime.strptime(hour + half, "%I%p").hour)
        clock = f"T{hour:0>2}{minutes}{zone or ''}" if hour else ""
        return datetime.fromisoformat(f"{year}-{month:0>2}-{day:0>2}{clock}")

    def _month_first(self) -> bool:
        if self.style is None:
            self.style = _order_of_dates(self._whole())
        if self.style not in ("day-first", "month-first"):
            raise ValueError
        return self.style == "month-first"


def _style_of_numbers(sample: Sequence[str]) -> str | None:
    """As epoch seconds, either kind would put every rating within one day or month of 1970."""
    numbers = [cell for cell in sample if NUMBER.fullmatch(cell)]
    if not numbers:
        return None
    if all(map(_COMPACT.fullmatch, numbers)):
        return "YYYYMMDD"
    first, last = _SPREADSHEET_DAYS
    return "spreadsheet" if all(first <= parse_number(cell) <= last for cell in numbers) else None


def _order_of_dates(column: Iterable[list[str]]) -> str:
    proofs: dict[str, str] = {}
    example = ""
    for cells in column:
        for found in filter(None, map(_EITHER_WAY.match, dict.fromkeys(cells))):
            first, second = int(found[1]), int(found[2])
            example = example or found[0] * (first != second)
            if min(first, second) <= 12 < max(first, second) <= 31:
                proofs.setdefault("day-first" if first > 12 else "month-first", found[0])
    if len(proofs) == 1:
        return next(iter(proofs))
    doubt = (
        f"The dates {' and '.join(proofs.values())} disagree on whether the day or the month is"
        if proofs
        else f"A date such as {example} may have the day or the month"
    )
    raise InvalidInputError(f"{doubt} first. Pass --dates day-first or --dates month-first.")
