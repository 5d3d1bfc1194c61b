"""The one place where failures become statuses: as JSON for a program, as a page for a person."""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping
from http import HTTPStatus
from typing import Any

from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from git_cairn.errors import CairnError, NeedsRepository, NoMatch, Problem, Rejected, describe
from git_cairn.text import one_line
from git_cairn.web.renderer import html

FORESEEN = (CairnError, HTTPException, RequestValidationError, OSError)
_STATUSES = {Rejected: 422, NoMatch: 404, NeedsRepository: 409, CairnError: 400, OSError: 503}
_MAX_PROBLEMS = 50


class Json(JSONResponse):
    def render(self, content: object) -> bytes:
        return json.dumps(content, ensure_ascii=False).encode(errors="replace")


def is_page(request: Request) -> bool:
    return request.method in ("GET", "HEAD") and request.scope["path"].split("/")[1:2] not in (
        ["api"],
        ["mcp"],
    )


def as_json(
    status: int,
    cause: str,
    problems: Iterable[Problem] = (),
    headers: Mapping[str, str] | None = None,
) -> Response:
    return Json(
        {"detail": cause, "problems": [problem._asdict() for problem in problems]}, status, headers
    )


def answer(request: Request, error: Exception) -> Response:
    headers, problems = None, list[Problem]()
    if isinstance(error, HTTPException):
        status, cause, headers = error.status_code, _explained(request, error), error.headers
    elif isinstance(error, RequestValidationError):
        problems = [_problem(fault) for fault in error.errors()[:_MAX_PROBLEMS]]
        status, cause = 422, "; ".join(f"{problem.rule}: {problem.message}" for problem in problems)
    else:
        problems = error.problems[:_MAX_PROBLEMS] if isinstance(error, Rejected) else []
        status = next((code for kind, code in _STATUSES.items() if isinstance(error, kind)), 500)
        cause = "\n".join(map(str, problems)) or describe(error)
    if not is_page(request):
        return as_json(status, cause, problems, headers)
    facts = {"title": HTTPStatus(status).phrase, "cause": cause, "status": status}
    return html(request, "locked" if status == 401 else "refused", facts, status, headers)


def _explained(request: Request, error: HTTPException) -> str:
    route = one_line(f"{request.method} {request.scope['path']}", 100)
    if error.detail in ("Not Found", "Method Not Allowed"):
        return (
            "there is no such page"
            if is_page(request)
            else f"there is no route {route}; /docs lists them"
        )
    if error.detail == "There was an error parsing the body":
        return "the body is not JSON in UTF-8, or is nested too deeply"
    return error.detail


def _problem(fault: Mapping[str, Any]) -> Problem:
    """It never repeats the value, which may be huge or secret."""
    if fault["type"] == "json_invalid":
        return Problem(
            1,
            "body",
            f"this is not JSON ({fault['ctx']['error']}, at character {fault['loc'][-1]})",
        )
    field = ".".join(map(str, fault["loc"][1:])) or "body"
    message = {
        "extra_forbidden": "there is no such field; /docs lists them",
        "missing": "this is required",
        "model_attributes_type": "this must be a JSON object",
    }.get(fault["type"], fault["msg"].removeprefix("Value error, "))
    return Problem(1, one_line(field, 80), message[:1].lower() + message[1:])
