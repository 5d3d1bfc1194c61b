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
from git_cairn.web.api.shapes import Refusal
from git_cairn.web.refusals import Json

Route = TypeVar("Route", bound=Callable[..., Any])
Answers = dict[int | str, dict[str, Any]]
_REFUSED: Answers = {"4XX": {"model": Refusal, "description": "Refused; nothing was written."}}


class Given(BaseModel):
    """A request's body. Nothing is coerced, and a misspelt field is refused rather than lost."""

    model_config = ConfigDict(strict=True, extra="forbid")

    @field_validator("*")
    @classmethod
    def _is_text(cls, value: object) -> object:
        for item in value if isinstance(value, list) else [value]:
            if isinstance(item, str) and (
                "\0" in item or item.encode(errors="replace").decode() != item
            ):
                raise ValueError(
                    "this holds a NUL or half of a surrogate pair; send plain Unicode text"
                )
        return value


class Made(NamedTuple):
    """201 if it is new, and 200 if it was there already."""

    value: object
    new: bool = True


class Routes:
    def __init__(self, heading: str) -> None:
        self.router = APIRouter(prefix="/api", tags=[heading], responses=_REFUSED)

    def __call__(self, line: str, shape: Any = None, **options: Any) -> Callable[[Route], Route]:
        """`line` is as in `GET /memories`; `shape` describes the answer, for the OpenAPI document."""
        method, path = line.split()

        def declare(route: Route) -> Route:
            summary, _, description = (route.__doc__ or "").partition("\n")
            makes = route.__annotations__["return"] is Made
            others: Answers = (
                {200: {"model": shape, "description": "It was there already."}} if makes else {}
            )
            self.router.add_api_route(
                path,
                stores.bound(route, _finish),
                methods=[method],
                operation_id=route.__name__.rstrip("_"),
                summary=summary.rstrip("."),
                description=" ".join(description.split()) or summary,
                response_model=shape,
                status_code=201 if makes else 200,
                responses=others,
                **options,
            )
            return route

        return declare


def _finish(_: Request, store: Store, result: object) -> Response:
    if isinstance(result, Response):
        answer = result
    elif isinstance(result, Made):
        answer = Json(_public(result.value), 201 if result.new else 200)
    else:
        answer = Json(_public(result))
    if store.warnings:
        answer.headers["x-cairn-warnings"] = json.dumps(
            [line[:300] for line in dict.fromkeys(store.warnings)][:5]
        )
    return answer


def _public(value: Any) -> object:
    if isinstance(value, list):
        return [_public(item) for item in value]
    return value.as_json() if hasattr(value, "as_json") else value
