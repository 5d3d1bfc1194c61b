"""Templates, and what they may call. Everything put in one is escaped unless `markup` has laid it out."""

from __future__ import annotations

import re
from collections.abc import Mapping
from datetime import datetime
from textwrap import wrap
from urllib.parse import quote, urlencode

from jinja2 import Environment, PackageLoader, StrictUndefined
from starlette.requests import Request
from starlette.responses import HTMLResponse, Response

from git_cairn import when
from git_cairn.records.entry import Entry
from git_cairn.records.revision import TYPES
from git_cairn.text import one_line, pluralize, strip_controls
from git_cairn.web import markup

_PLACES = {"memory": "memories", "handoff": "handoffs", "session": "sessions", "doc": "documents"}


def html(
    request: Request,
    template: str,
    facts: Mapping[str, object],
    status: int = 200,
    headers: Mapping[str, str] | None = None,
) -> Response:
    def changed(**values: object) -> str:
        """This page's address with some of its query replaced; None removes."""
        kept = [
            pair for pair in request.query_params.multi_items() if pair[0] not in {*values, "key"}
        ]
        return "?" + urlencode([*kept, *(pair for pair in values.items() if pair[1] is not None)])

    page = _ENVIRONMENT.get_template(f"{template}.html").render(
        {"frame": None, "changed": changed, **facts}
    )
    return HTMLResponse(page.encode(errors="replace"), status, headers)


def _segment(text: str) -> str:
    return quote(text, safe=":", errors="replace")


def address(entry: Entry, at: str | None = None) -> str:
    """Its page. A doc, which may be a file, is shown as `at` has it."""
    page = f"/{_PLACES.get(entry.kind, 'memories')}/{_segment(entry.id)}"
    if isinstance(frame := entry.frame, int):
        return f"{page}?frame={frame}#frame-{frame}"
    if entry.kind != "doc":
        return page
    section = f"#part-{_segment(entry.id)}" if entry.body.get("part") else ""
    return f"{page}?at={_segment(at)}{section}" if at else page + section


def _local(time: str, form: str = "%Y-%m-%d %H:%M") -> str:
    try:
        return datetime.fromisoformat(time).astimezone().strftime(form)
    except (ValueError, OverflowError):
        return time


def _shown(value: object) -> object:
    """No control character or change of direction reaches a page either."""
    return strip_controls(value) if type(value) is str else value


_ENVIRONMENT = Environment(
    loader=PackageLoader("git_cairn.web"),
    autoescape=True,
    undefined=StrictUndefined,
    finalize=_shown,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_ENVIRONMENT.globals["TYPES"] = TYPES
_ENVIRONMENT.tests["web_address"] = lambda text: re.fullmatch(r"https?://\S+", text) is not None
_ENVIRONMENT.filters |= {
    **{
        made.__name__: made
        for made in (markup.document, markup.prose, markup.excerpt, markup.code, markup.diff)
    },
    **{made.__name__: made for made in (markup.reworded, markup.gist, markup.without_title)},
    "age": when.format_age,
    "counted": pluralize,
    "line": one_line,
    "wrapped": wrap,
    "address": address,
    "local": _local,
    "segment": _segment,
}
