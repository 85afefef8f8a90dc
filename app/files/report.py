"""What the user is told: progress, and an account of every row of a file."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from app.errors import InvalidInputError

OnProgress = Callable[[str, float | None], None]  # the stage, and the share of it that is done

LINES_SHOWN = 5
PROBLEMS_SHOWN = 10

_OUTCOMES = {
    "added": "added",
    "replaced": "replaced",
    "unchanged": "already stored",
    "outdated": "older than what is stored",
    "repeated": "repeated in the file",
    "self-edge": "self-edges left out",
    "rejected": "rejected",
    "header": "title or header",
    "blank": "blank",
}


@dataclass
class Count:
    rows: int = 0
    lines: list[int] = field(default_factory=list)  # the first few

    def __str__(self) -> str:
        shown = ", ".join(map(str, self.lines)) + ", ..." * (self.rows > len(self.lines))
        return f"line{'s' * (self.rows > 1)} {shown}"


@dataclass
class Report:
    notes: list[str] = field(default_factory=list)  # how the file was read
    counts: defaultdict[str, Count] = field(default_factory=lambda: defaultdict(Count))
    problems: list[str] = field(default_factory=list)  # the first few
    advice: list[str] = field(default_factory=list)
    misread: bool = False  # so much is bad that the other rows cannot be trusted either

    def count(self, outcome: str, rows: int, first_lines: Iterable[int]) -> None:
        count = self.counts[outcome]
        count.rows += rows
        count.lines = sorted([*count.lines, *map(int, first_lines)])[:LINES_SHOWN]

    def reject(self, line: int, problem: str) -> None:
        self.count("rejected", 1, [line])
        if len(self.problems) < PROBLEMS_SHOWN:
            self.problems.append(f"line {line}: {problem}")

    def refusal(self, *last_words: str) -> InvalidInputError:
        bad = self.rows("rejected")
        heading = "1 row is bad:" if bad == 1 else f"{bad:,} rows are bad:"
        return InvalidInputError("\n".join([heading, *self.trouble(), *self.notes, *last_words]))

    def rows(self, outcome: str) -> int:
        return self.counts.get(outcome, Count()).rows

    def account(self) -> list[str]:
        always = ("added", "replaced", "repeated", "rejected")
        return [
            f"{self.rows(outcome):>12,} {label}"
            + f" ({self.counts[outcome]})" * bool(self.counts[outcome].lines)
            for outcome, label in _OUTCOMES.items()
            if self.rows(outcome) or outcome in always
        ]

    def trouble(self) -> list[str]:
        more = self.rows("rejected") - len(self.problems)
        listed = [*self.problems, *[f"and {more:,} more"] * (more > 0)]
        return [*(f"  {problem}" for problem in listed), *self.advice]
