"""Declaring a route, and the rules that every body meets."""

import json
from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

from fastapi import APIRouter
from pydantic import BaseModel, ConfigDict, field_validator
from starlette.requests import Request
from starlette.responses import Response

from git_cairn.store.store import Store
from git_cairn.web import stores
from git_cairn.web.api.reports import Report
from git_cairn.web.api.shapes import Refusal
from git_cairn.web.params import Version
from git_cairn.web.refusals import Json

Route = TypeVar("Route", bound=Callable[..., Any])
Answers = dict[int | str, dict[str, Any]]

_REFUSED: Answers = {"4XX": {"model": Refusal, "description": "Refused; nothing was written."}}
_MAX_WARNINGS = 5
_MAX_WARNING_LENGTH = 300


class RequestBody(BaseModel):
    """A request's body. Nothing is coerced, and a misspelt field is refused rather than lost."""

    model_config = ConfigDict(strict=True, extra="forbid")

    @field_validator("*")
    @classmethod
    def _check_unicode(cls, value: object) -> object:
        items = value if isinstance(value, list) else [value]
        for item in items:
            if isinstance(item, str) and not _is_plain_unicode(item):
                message = "this holds a NUL or half of a surrogate pair; send plain Unicode text"
                raise ValueError(message)
        return value


class Versioned(RequestBody):
    """The body of a write to something that exists. Some such writes need no body at all."""

    version: Version = None

    @staticmethod
    def get_version(body: "Versioned | None") -> str | None:
        return body.version if body else None

    @staticmethod
    def list_versions(body: "Versioned | None") -> list[str]:
        version = Versioned.get_version(body)
        return [] if version is None else [version]


class Done(NamedTuple):
    """The answer to a write, with what to tell a person about it."""

    value: object
    report: Report


class Created(NamedTuple):
    """The same, with the status 201 if the thing is new, and 200 if it was there already."""

    value: object
    report: Report
    is_new: bool = True


class Routes:
    def __init__(self, heading: str) -> None:
        self.router = APIRouter(prefix="/api", tags=[heading], responses=_REFUSED)

    def __call__(self, line: str, shape: Any = None, **options: Any) -> Callable[[Route], Route]:
        """Declare a route, such as `GET /memories`. `shape` describes its answer, for OpenAPI."""
        method, path = line.split()

        def declare(route: Route) -> Route:
            summary, _, description = (route.__doc__ or "").partition("\n")
            status = 200
            other_answers: Answers = {}
            if route.__annotations__["return"] is Created:
                status = 201
                other_answers[200] = {"model": shape, "description": "It was there already."}
            self.router.add_api_route(
                path,
                stores.make_endpoint(route, _respond),
                methods=[method],
                operation_id=route.__name__.rstrip("_"),
                summary=summary.rstrip("."),
                description=" ".join(description.split()) or summary,
                response_model=shape,
                status_code=status,
                responses=other_answers,
                **options,
            )
            return route

        return declare


def _is_plain_unicode(text: str) -> bool:
    return "\0" not in text and text.encode(errors="replace").decode() == text


def _respond(_: Request, store: Store, result: object) -> Response:
    if isinstance(result, Response):
        response = result
    elif isinstance(result, Done | Created):
        status = 201 if isinstance(result, Created) and result.is_new else 200
        report = {"x-cairn-report": json.dumps(result.report.as_json())}
        response = Json(_convert_to_json(result.value), status, report)
    else:
        response = Json(_convert_to_json(result))
    if store.warnings:
        warnings = [warning[:_MAX_WARNING_LENGTH] for warning in dict.fromkeys(store.warnings)]
        response.headers["x-cairn-warnings"] = json.dumps(warnings[:_MAX_WARNINGS])
    return response


def _convert_to_json(value: Any) -> object:
    if isinstance(value, list):
        return [_convert_to_json(item) for item in value]
    if hasattr(value, "as_json"):
        return value.as_json()
    return value
