"""Timestamps as databases, programs and spreadsheets write them."""

import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from functools import lru_cache
from itertools import product

import numpy as np
import pyarrow as pa
from pyarrow import compute
from pydantic import TypeAdapter

from app import rules
from app.errors import InvalidInputError
from app.files.table import Cells
from app.files.values import NOTHING, Read, is_number, parse_number, read_distinct, shorten

NO_TIME = np.iinfo(np.int64).max  # sorts last, as "now" would

_RULE: TypeAdapter[datetime] = TypeAdapter(rules.Timestamp)
_MILLISECONDS_FROM = 2 * 10**10  # where pydantic changes over from seconds
_YEAR_SECONDS = 365 * 86_400
_SPREADSHEET_EPOCH = datetime(1899, 12, 30)
_SPREADSHEET_DAYS = (25_569, 60_000)  # 1970 to 2064

_YEAR = re.compile(r"(18|19|20)\d\d")
_COMPACT = re.compile(r"(19|20)\d\d(0[1-9]|1[0-2])[0-3]\d(\d{6})?")
_GROUPED = re.compile(r"\d{1,3}(?:[,.\s']\d{3}){2,4}")
_EITHER_WAY = re.compile(r"(\d\d?)[-/., ]+(\d\d?)[-/., ]+(?:\d{4}|\d\d)(?!\d)")
_DAY_AND_CLOCK = re.compile(
    r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?(.{6,24}?)(?:[t, ]+(\d\d?:.{2,30}))?"
)
_DAYS = ("%Y %m %d", "%Y %b %d", "%d %b %Y", "%d %b %y", "%b %d %Y", "%b %d %y")
_ORDERS = {"day-first": ("%d %m %Y", "%d %m %y"), "month-first": ("%m %d %Y", "%m %d %y")}
_CLOCKS = tuple(
    f"{hour}:%M{seconds}{half}{zone}"
    for zone, (hour, half), seconds in product(
        ("", "%z"), (("%H", ""), ("%I", "%p")), ("", ":%S", ":%S.%f")
    )
)


def looks_like_date(cell: str) -> bool:
    if re.fullmatch(r"(18|19|20)\d\d([-/]?[01]\d)?|1\d{9}(\d{3})?", cell) or _COMPACT.match(cell):
        return True
    found = _DAY_AND_CLOCK.fullmatch(cell.lower())
    return bool(found and (_EITHER_WAY.match(found[1]) or _day(found[1], _DAYS)))


class Times:
    def __init__(
        self, style: str | None, sample: Sequence[str], whole: Callable[[], Iterable[str]]
    ) -> None:
        """`whole` reads the entire column, should a date leave day or month first open."""
        self.style = style or _style_of_numbers([cell for cell in sample if cell not in NOTHING])
        self._whole = whole

    def read(self, cells: Cells) -> Read:
        """Arrow casts the usual forms at speed. Anything doubtful is left to `_parse`."""
        forms = [pa.timestamp("us", "UTC"), pa.timestamp("us")]
        forms += [pa.int64()] * (self.style in (None, "epoch"))
        filled = compute.not_equal(cells, "").fill_null(False)
        given = cells.filter(filled)
        for form in forms * bool(len(given)):
            with suppress(pa.ArrowInvalid):
                given[:1].cast(form)  # a failure costs as much as a success
                times = given.cast(form).cast(pa.int64()).to_numpy()
                if form == pa.int64():
                    times = times.clip(0, 10**14)
                    times = np.where(times > _MILLISECONDS_FROM, times, times * 1000) * 1000
                if _YEAR_SECONDS * 10**6 <= times.min() <= times.max() <= rules.now_microseconds():
                    values = np.full(len(cells), NO_TIME)
                    values[np.asarray(filled)] = times
                    return values, {}
        return read_distinct(self._parse, np.int64, cells)

    def _parse(self, cell: str) -> int:
        if (text := cell.strip()) in NOTHING:
            return NO_TIME
        try:
            moment = self._moment(text)
        except ValueError, OverflowError:
            message = "{cell} is not a time; write it as ISO 8601 or as epoch seconds"
            raise ValueError(message) from None
        if isinstance(moment, float) and abs(moment) < _YEAR_SECONDS and self.style != "epoch":
            raise ValueError("{cell} would be a moment around 1970; leave an unknown time blank")
        return rules.to_microseconds(_RULE.validate_python(moment))

    def _moment(self, text: str) -> datetime | float:
        if self.style == "years" and _YEAR.fullmatch(text):
            return datetime(int(text), 1, 1)
        if self.style != "epoch" and _COMPACT.fullmatch(text):
            return datetime.strptime(text.ljust(14, "0"), "%Y%m%d%H%M%S")
        if _GROUPED.fullmatch(text):
            return float(re.sub(r"\D", "", text))
        if is_number(text):
            if self.style in ("YYYYMMDD", "years") or ("e" in text.lower() and len(text) < 14):
                raise ValueError  # in 1.7E+09, a spreadsheet has rounded the time away
            if self.style == "spreadsheet":
                return _SPREADSHEET_EPOCH + timedelta(seconds=round(parse_number(text) * 86_400))
            return parse_number(text)
        with suppress(ValueError):
            return datetime.fromisoformat(text)
        if (found := _DAY_AND_CLOCK.fullmatch(text.lower())) is None:
            raise ValueError
        forms: tuple[str, ...] = _DAYS
        if numbers := _EITHER_WAY.match(found[1]):
            if numbers[1] != numbers[2]:
                self.style = self.style or _order_of_dates(self._whole())
            forms = _ORDERS.get(self.style or "day-first", ())
        if (day := _day(found[1], forms)) is None:
            raise ValueError
        return datetime.combine(day, _clock(found[2] or "0:00"))


@lru_cache(20_000)
def _day(text: str, forms: tuple[str, ...]) -> date | None:
    words = " ".join(re.findall(r"\d+|[a-z]+", text.replace("sept ", "sep ")))
    for form, month in product(forms, ("%b", "%B")):
        with suppress(ValueError):
            return date.strptime(words, form.replace("%b", month))
    return None


@lru_cache(100_000)
def _clock(text: str) -> time:
    bare = re.sub(r"\s|utc|gmt|z", "", text).replace(",", ".")
    for form in _CLOCKS:
        with suppress(ValueError):
            return time.strptime(re.sub(r"([-+]\d\d)$", r"\g<1>00", bare), form)
    raise ValueError


def _style_of_numbers(sample: Sequence[str]) -> str | None:
    """As epoch seconds, small numbers would put every row within a year of 1970."""
    numbers = [cell for cell in sample if is_number(cell)]
    if numbers and all(map(_COMPACT.fullmatch, numbers)):
        return "YYYYMMDD"
    first, last = _SPREADSHEET_DAYS
    if numbers and all(first <= parse_number(cell) <= last for cell in numbers):
        return "spreadsheet"
    small = [cell for cell in numbers if abs(parse_number(cell)) < _YEAR_SECONDS]
    if 2 * len(small) <= len(sample):
        return None
    years = all(map(_YEAR.fullmatch, small))
    raise InvalidInputError(
        f"The column of times holds {shorten(', '.join(small[:3]))}, which would be moments in "
        + ("1970. If they are years, pass --dates years. " if years else "1970. ")
        + "If it holds no times, the columns may be misread: name each with --columns, and write - "
        "for one to skip."
    )


def _order_of_dates(column: Iterable[str]) -> str:
    proofs: dict[str, str] = {}
    example = ""
    for found in filter(None, map(_EITHER_WAY.match, column)):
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
