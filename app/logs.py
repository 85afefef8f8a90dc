"""Logs, as one JSON object a line on standard error."""

import logging
import sys
from typing import Any

import structlog
from pydantic_core import to_json


def configure_logs(level: str) -> None:
    common: list[Any] = [
        structlog.processors.add_log_level,
        structlog.processors.TimeStamper(fmt="iso", key="time"),
        structlog.processors.format_exc_info,
    ]
    structlog.configure(
        processors=[*common, lambda _logger, _level, event: to_json(event, fallback=repr)],
        wrapper_class=structlog.make_filtering_bound_logger(level),
        logger_factory=structlog.BytesLoggerFactory(sys.stderr.buffer),
        cache_logger_on_first_use=True,
    )
    libraries = logging.StreamHandler()
    libraries.setFormatter(
        structlog.stdlib.ProcessorFormatter(
            processor=structlog.processors.JSONRenderer(), foreign_pre_chain=common
        )
    )
    logging.basicConfig(handlers=[libraries], level=logging.WARNING, force=True)
