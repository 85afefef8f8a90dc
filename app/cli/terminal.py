"""What the commands share: progress bars, and mistakes shown as one line."""

from pkgutil import resolve_name
from typing import Any

import click
lazy from rich import progress
lazy from rich.console import Console

from app.errors import TastemakerError


class Commands(click.Group):
    """A group that imports a command only when it is asked for, so that each starts quickly."""

    def __init__(self, *args: Any, sources: dict[str, str], **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._sources = sources

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self._sources)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return resolve_name(self._sources[cmd_name]) if cmd_name in self._sources else None

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise  # click ends quietly on it
        except (TastemakerError, OSError) as error:
            raise click.ClickException(str(error)) from error


def progress_bar() -> progress.Progress:
    """Drawn on standard error, and only where that is a terminal."""
    console = Console(stderr=True)
    return progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeElapsedColumn(),
        console=console,
        transient=True,
        disable=not console.is_terminal,
    )
