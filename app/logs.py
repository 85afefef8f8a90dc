"""Logs, as one JSON object a line on standard error."""

import logging
import os
from contextlib import suppress
from datetime import UTC, datetime

from pydantic_core import to_json
from pythonjsonlogger.json import JsonFormatter

log = logging.getLogger("tastemaker")


def configure_logs(level: str) -> None:
    names = {"levelname": "level", "message": "event"}
    handler = logging.StreamHandler()
    handler.setFormatter(JsonFormatter(list(names), rename_fields=names, timestamp="time"))
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    log.setLevel(level.upper())


def log_request(**details: object) -> None:
    """Written directly: through `logging` it costs seven times as much."""
    if log.isEnabledFor(logging.INFO):
        line = to_json({"level": "INFO", "event": "request", **details, "time": datetime.now(UTC)})
        with suppress(OSError):
            os.write(2, line + b"\n")
