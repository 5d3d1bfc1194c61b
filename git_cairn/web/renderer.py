"""Templates, and what they may call. All that is put in one is escaped, unless `markup` made it."""

from __future__ import annotations

import re
from collections.abc import Mapping
from datetime import datetime
from functools import partial
from textwrap import wrap
from urllib.parse import quote, urlencode

from jinja2 import Environment, PackageLoader, StrictUndefined
from starlette.requests import Request
from starlette.responses import HTMLResponse, Response

from git_cairn import when
from git_cairn.records.doc import DocSection
from git_cairn.records.entry import Entry
from git_cairn.records.revision import TYPES
from git_cairn.text import one_line, pluralize, strip_controls
from git_cairn.web import listings, markup

_PAGES = {"memory": "memories", "handoff": "handoffs", "session": "sessions", "doc": "documents"}


def render_page(
    request: Request,
    template: str,
    context: Mapping[str, object],
    status: int = 200,
    headers: Mapping[str, str] | None = None,
) -> Response:
    defaults = {"frame": None, "changed": partial(_change_query, request)}
    page = _ENVIRONMENT.get_template(f"{template}.html").render({**defaults, **context})
    return HTMLResponse(page.encode(errors="replace"), status, headers)


def build_address(entry: Entry, at: str | None = None) -> str:
    """Return the address of an entry's page. A doc, which may be a file, is shown as of `at`."""
    address = f"/{_PAGES.get(entry.kind, 'memories')}/{_quote_segment(entry.id)}"
    if entry.frame is not None:
        return f"{address}?frame={entry.frame}#frame-{entry.frame}"
    if isinstance(entry.revision, DocSection):
        if at:
            address += f"?at={_quote_segment(at)}"
        if entry.revision.part:
            address += f"#part-{_quote_segment(entry.id)}"
    return address


def _change_query(request: Request, **values: object) -> str:
    """Return this page's address with some of its query replaced. None removes a parameter."""
    dropped = {*values, "key"}
    pairs: list[tuple[str, object]] = [
        (name, value) for name, value in request.query_params.multi_items() if name not in dropped
    ]
    pairs += [(name, value) for name, value in values.items() if value is not None]
    return "?" + urlencode(pairs)


def _quote_segment(text: str) -> str:
    return quote(text, safe=":", errors="replace")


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
_ENVIRONMENT.globals["TYPES"] = TYPES
_ENVIRONMENT.tests["web_address"] = _is_web_address
_ENVIRONMENT.filters |= {
    "address": build_address,
    "age": when.format_age,
    "code": listings.list_code,
    "counted": pluralize,
    "diff": listings.list_diff,
    "document": markup.render_document,
    "excerpt": markup.render_excerpt,
    "gist": markup.strip_markdown,
    "line": one_line,
    "local": _format_local_time,
    "prose": markup.render_prose,
    "reworded": markup.render_rewording,
    "segment": _quote_segment,
    "without_title": markup.strip_title,
    "wrapped": wrap,
}
