"""Templates, and what they may call. All that is put in one is escaped, unless `markup` made it."""

from __future__ import annotations

import re
from collections.abc import Mapping
from datetime import datetime
from functools import partial
from textwrap import wrap
from urllib.parse import urlencode

from jinja2 import Environment, PackageLoader, StrictUndefined
from starlette.requests import Request
from starlette.responses import HTMLResponse, Response

from git_cairn import when
from git_cairn.records.revision import RELATIONS, TAGGED_TYPES, TYPES
from git_cairn.text import one_line, pluralize, strip_controls
from git_cairn.web import addresses, documents, listings, markup, wording
from git_cairn.web.access import KEY_ACCEPTED


def render_template(request: Request, template: str, context: Mapping[str, object]) -> str:
    defaults = {
        "frame": None,
        "changed": partial(_change_query, request),
        "query": request.query_params,
        "key_accepted": request.scope.get(KEY_ACCEPTED, False),
    }
    return _ENVIRONMENT.get_template(f"{template}.html").render({**defaults, **context})


def make_response(
    page: str, status: int = 200, headers: Mapping[str, str] | None = None
) -> Response:
    return HTMLResponse(page.encode(errors="replace"), status, headers)


def _change_query(request: Request, **values: object) -> str:
    """Return this page's address with some of its query replaced. None removes a parameter."""
    dropped = {*values, "key"}
    pairs: list[tuple[str, object]] = [
        (name, value) for name, value in request.query_params.multi_items() if name not in dropped
    ]
    pairs += [(name, value) for name, value in values.items() if value is not None]
    return "?" + urlencode(pairs)


def _format_local_time(time: str, pattern: str = "%Y-%m-%d %H:%M") -> str:
    try:
        return datetime.fromisoformat(time).astimezone().strftime(pattern)
    except (ValueError, OverflowError):
        return time


def _is_web_address(text: str) -> bool:
    return re.fullmatch(r"https?://\S+", text) is not None


def _finalize_value(value: object) -> object:
    """Keep control characters and changes of direction from reaching a page."""
    return strip_controls(value) if type(value) is str else value


_ENVIRONMENT = Environment(
    loader=PackageLoader("git_cairn.web"),
    autoescape=True,
    undefined=StrictUndefined,
    finalize=_finalize_value,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_ENVIRONMENT.globals |= {"TYPES": TYPES, "TAGGED_TYPES": TAGGED_TYPES, "RELATIONS": RELATIONS}
_ENVIRONMENT.tests["web_address"] = _is_web_address
_ENVIRONMENT.filters |= {
    "address": addresses.build_address,
    "age": when.format_age,
    "code": listings.list_code,
    "counted": pluralize,
    "diff": listings.list_diff,
    "document": documents.render_markdown,
    "direction": markup.find_direction,
    "doc": documents.render_doc,
    "excerpt": markup.render_excerpt,
    "field": markup.render_field,
    "file_address": addresses.build_file_address,
    "frame_address": addresses.build_frame_address,
    "gist": markup.strip_markdown,
    "line": one_line,
    "local": _format_local_time,
    "message": markup.render_message,
    "prose": markup.render_prose,
    "rephrased": wording.rephrase,
    "reworded": markup.render_rewording,
    "segment": addresses.quote_segment,
    "sentence": wording.make_sentence,
    "without_title": markup.strip_title,
    "wrapped": wrap,
}
