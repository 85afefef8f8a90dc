"""How a variant's options meet a request's own."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

from pydantic_core import to_json

from app.api.list_schemas import Options
from app.api.service import Service
from app.errors import InvalidInputError
from app.serving.answers import Listing

OPTION_NAMES = sorted(Options.model_fields.keys() - {"cursor"})


def list_in_variant[Q: Options](
    service: Service,
    user_id: str | None,
    query: Q,
    make_list: Callable[[Q], Listing],
    is_shown: bool = True,
) -> Listing:
    """Makes the list with the defaults of the user's variant, if an experiment covers it."""
    experiment = service.enrolment.running
    if experiment is None or user_id is None or query.order != "best":
        return make_list(query)
    index = experiment.assign(user_id)
    variant = experiment.variants[index]
    defaults = {
        name: value
        for name, value in _parsed(to_json(variant.options)).items()
        if name == "order" or name not in query.model_fields_set
    }
    try:
        listing = make_list(query.model_copy(update=defaults) if defaults else query)
    except InvalidInputError:
        # A variant's filter may name what no item has any more. The caller is not to blame.
        return make_list(query)
    listing["experiment"] = {"name": experiment.name, "variant": variant.name}
    if is_shown:
        service.enrolment.note_shown(user_id, index, service.tailer.position.revision)
    return listing


@lru_cache(maxsize=32)
def _parsed(options: bytes) -> dict[str, Any]:
    query = Options.model_validate_json(options)
    return {name: getattr(query, name) for name in query.model_fields_set}
