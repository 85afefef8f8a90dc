"""What a user can say about a file that it does not say itself."""

from dataclasses import dataclass


@dataclass(frozen=True)
class ReadOptions:
    """None leaves a matter to be read off the file."""

    columns: str | None = None  # `item_id,user_id,-,rating` by position, or `rating=Stars` by name
    header: bool | None = None
    separator: str | None = None
    encoding: str | None = None
    dates: str | None = None  # day-first, month-first, epoch, spreadsheet or years
    sheet: str | None = None
    type: str | None = None  # of every event
    attributes: tuple[str, ...] = ()  # the columns to keep as attributes of items
    text_attributes: tuple[str, ...] = ()  # those of them that are text, whatever they hold
    category_separator: str | None = None
