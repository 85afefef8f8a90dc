"""What every documented route has: a readable operation id, and no option that it would ignore."""

from collections.abc import Callable, Coroutine, Iterable
from functools import cached_property
from typing import Any, override

from fastapi._compat import field_annotation_is_sequence
from fastapi.dependencies.utils import get_flat_params, get_validation_alias
from fastapi.exceptions import RequestValidationError
from fastapi.routing import APIRoute
from starlette.requests import Request
from starlette.responses import Response


class StrictRoute(APIRoute):
    def __init__(self, path: str, endpoint: Callable[..., Any], **options: Any) -> None:
        options["operation_id"] = options.get("name") or endpoint.__name__
        super().__init__(path, endpoint, **options)

    @override
    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def check_then_handle(request: Request) -> Response:
            self.admit(request)
            return await handle(request)

        return check_then_handle

    def admit(self, request: Request) -> None:
        """Runs before the body is parsed, which a dependency would not."""
        self.read_options(request.query_params.multi_items())

    def read_options(self, pairs: Iterable[tuple[str, str]]) -> dict[str, Any]:
        """A caller must never believe in a filter that was not applied."""
        options: dict[str, Any] = {}
        for name, value in pairs:
            may_repeat = self._may_repeat.get(name)
            if may_repeat:
                options.setdefault(name, []).append(value)
            elif may_repeat is None:
                known = ", ".join(self._may_repeat) or "none"
                raise _refusal(name, f"Unknown option. This route takes {known}")
            elif name in options:
                raise _refusal(name, "This option may be given only once")
            else:
                options[name] = value
        return options

    @cached_property
    def _may_repeat(self) -> dict[str, bool]:
        fields = get_flat_params(self.dependant)
        in_path = {field.name for field in self.dependant.path_params}
        return {
            get_validation_alias(field): field_annotation_is_sequence(field.field_info.annotation)
            for field in fields
            if field.name not in in_path
        }


def _refusal(name: str, message: str) -> RequestValidationError:
    return RequestValidationError([{"type": "option", "loc": ("query", name), "msg": message}])
