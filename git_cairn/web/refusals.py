"""The one place where failures become statuses: as JSON for a program, as a page for a person."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from http import HTTPStatus
from typing import Any, NamedTuple

from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from git_cairn.errors import (
    CairnError,
    NeedsRepository,
    NoMatch,
    Problem,
    Rejected,
    VersionConflict,
    describe,
)
from git_cairn.text import one_line
from git_cairn.web import renderer, wording

FORESEEN = (CairnError, HTTPException, RequestValidationError, OSError)
_STATUSES = {NoMatch: 404, NeedsRepository: 409, CairnError: 400, OSError: 503}
_MAX_PROBLEMS = 50
_VALIDATION_MESSAGES = {
    "extra_forbidden": "there is no such field; /docs lists them",
    "missing": "this is required",
    "model_attributes_type": "this must be a JSON object",
}


class Json(JSONResponse):
    def render(self, content: object) -> bytes:
        return json.dumps(content, ensure_ascii=False).encode(errors="replace")


class Refusal(NamedTuple):
    status: int
    cause: str
    problems: Sequence[Problem] = ()
    headers: Mapping[str, str] | None = None
    conflict: VersionConflict | None = None

    def as_response(self) -> Response:
        # The API gives line 1 for a problem that has no line.
        problems = [{**item._asdict(), "line": max(item.line, 1)} for item in self.problems]
        fields: dict[str, object] = {
            "detail": self.cause,
            "problems": problems,
            "for_forms": self._word_for_forms(),
        }
        if self.conflict:
            fields["difference"] = {"notes": self.conflict.notes, "diff": self.conflict.diff}
        return Json(fields, self.status, self.headers)

    def _word_for_forms(self) -> list[dict[str, str]]:
        """Return the same as sentences that name no flag, each with the field that it is about."""
        messages = []
        for problem in self.problems or [Problem(1, "", self.cause)]:
            message = wording.make_sentence(problem.message)
            if problem.line > 1:
                message = f"Line {problem.line}: {message}"
            messages.append({"field": wording.find_field(problem.rule), "message": message})
        return messages


def is_page(request: Request) -> bool:
    first_segment = request.scope["path"].removeprefix("/").partition("/")[0]
    return request.method in ("GET", "HEAD") and first_segment not in ("api", "mcp")


def answer_error(request: Request, error: Exception) -> Response:
    refusal = _build_refusal(request, error)
    if not is_page(request):
        return refusal.as_response()
    template = "locked" if refusal.status == HTTPStatus.UNAUTHORIZED else "refused"
    context = {"title": HTTPStatus(refusal.status).phrase, "cause": refusal.cause}
    page = renderer.render_template(request, template, context)
    return renderer.make_response(page, refusal.status, refusal.headers)


def _build_refusal(request: Request, error: Exception) -> Refusal:
    if isinstance(error, HTTPException):
        return Refusal(error.status_code, _explain_http_error(request, error), (), error.headers)
    if isinstance(error, RequestValidationError):
        problems = [_convert_fault(fault) for fault in error.errors()[:_MAX_PROBLEMS]]
        cause = "; ".join(f"{problem.rule}: {problem.message}" for problem in problems)
        return Refusal(422, cause, problems)
    if isinstance(error, Rejected):
        problems = error.problems[:_MAX_PROBLEMS]
        return Refusal(422, "\n".join(str(problem) for problem in problems), problems)
    if isinstance(error, VersionConflict):
        return Refusal(409, str(error), conflict=error)
    for kind, status in _STATUSES.items():
        if isinstance(error, kind):
            return Refusal(status, describe(error))
    return Refusal(500, describe(error))


def _explain_http_error(request: Request, error: HTTPException) -> str:
    if error.status_code in (HTTPStatus.NOT_FOUND, HTTPStatus.METHOD_NOT_ALLOWED):
        if is_page(request):
            return "there is no such page"
        route = one_line(f"{request.method} {request.scope['path']}", 100)
        return f"there is no route {route}; /docs lists them"
    # FastAPI has no code of its own for this failure.
    if error.detail == "There was an error parsing the body":
        return "the body is not JSON in UTF-8, or is nested too deeply"
    return error.detail


def _convert_fault(fault: Mapping[str, Any]) -> Problem:
    """Return one of pydantic's errors as a problem, without the value, which may be secret."""
    if fault["type"] == "json_invalid":
        cause = f"{fault['ctx']['error']}, at character {fault['loc'][-1]}"
        return Problem(1, "body", f"this is not JSON ({cause})")
    field = ".".join(str(part) for part in fault["loc"][1:]) or "body"
    message = _VALIDATION_MESSAGES.get(fault["type"], fault["msg"].removeprefix("Value error, "))
    return Problem(1, one_line(field, 80), message[:1].lower() + message[1:])
