"""How text is written into a CSV cell and read back out of it, unchanged."""

import re

PADDING = " \t\xa0\u200b\ufeff\x1a"
DATABASE_NULL = r"\N"

# A spreadsheet runs a cell that starts like this, unless an apostrophe comes first. Text that
# already has apostrophes there gets one more, so that taking one off always restores it.
_FORMULA = re.compile(r"'*+(?:[\t\r]|\s*+[=+\-@])")
_NEEDS_QUOTES = re.compile(rf'[",;\t\r\n]|\A[{PADDING}]|[{PADDING}]\Z|\A\\N\Z')


def write_cell(text: str) -> str:
    if text.isalnum():
        return text
    if _FORMULA.match(text):
        text = f"'{text}"
    return in_quotes(text) if _NEEDS_QUOTES.search(text) else text


def in_quotes(text: str) -> str:
    return '"' + text.replace('"', '""') + '"'


def unguard(text: str) -> str:
    return text[1:] if text[:1] == "'" and _FORMULA.match(text) else text


def read_bare_cell(cell: str) -> str:
    """Only quotes keep the spaces around a cell."""
    text = cell.strip(PADDING)
    if text[:2] == '="' and text[-1] == '"':  # how some exporters keep leading zeros
        return text[2:-1]
    return "" if text == DATABASE_NULL else text
