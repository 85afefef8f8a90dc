"""An admin's request for a model, by HTTP or by command."""

from collections.abc import Mapping
from typing import Any

from app.configs import DEFAULT_MODEL, parse_config
from app.store.database import Database
from app.store.jobs import Job, queue_job


def request_training(database: Database, model: str | None, params: Mapping[str, Any]) -> Job:
    """Parameters are checked now, and stored in one form so that equal requests merge."""
    chosen = parse_config(model, params).model_dump(mode="json", exclude_defaults=True)
    return queue_job(database, model or DEFAULT_MODEL, chosen)
