"""Logs, as one JSON object a line on standard error."""

import logging

from pythonjsonlogger.json import JsonFormatter

log = logging.getLogger("tastemaker")


def configure_logs(level: str) -> None:
    names = {"levelname": "level", "message": "event"}
    handler = logging.StreamHandler()
    handler.setFormatter(JsonFormatter(list(names), rename_fields=names, timestamp="time"))
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    log.setLevel(level.upper())
