"""Import and export."""

import json
from typing import Annotated, Literal

from fastapi import Depends, Query
from pydantic import Field
from starlette.requests import Request
from starlette.responses import Response

from git_cairn.memories import export
from git_cairn.memories.importers import batch, jsonl
from git_cairn.store.store import Store
from git_cairn.text import decode
from git_cairn.web.api import shapes
from git_cairn.web.api.routes import Routes
from git_cairn.web.params import FilterParams, Params, Word

route = Routes("Import and export")
_LINES = {
    "application/x-ndjson": {
        "schema": {"type": "string", "examples": ['{"text": "Tokens last 15 minutes"}']}
    }
}


class Importing(Params):
    commit: Word | None = Field(None, description="The commit that they all belong to.")
    redact: bool = Field(False, description="Replace likely secrets instead of refusing them.")
    dry_run: bool = Field(False, description="Check and count, but write nothing.")


class Exporting(FilterParams):
    format: Literal["json", "jsonl", "markdown"] = "json"
    all: bool = Field(
        False, description="Every record of every branch and scope, with history: a backup."
    )


async def _read_body(request: Request) -> bytes:
    return await request.body()


@route(
    "POST /import",
    shapes.Imported,
    openapi_extra={"requestBody": {"required": True, "content": _LINES}},
)
def import_(
    store: Store, params: Annotated[Importing, Query()], body: Annotated[bytes, Depends(_read_body)]
) -> object:
    """Import memories from JSON Lines, or a JSON array.

    It is all or nothing, and a second run adds nothing.
    """
    done = batch.import_lines(store, jsonl.read_lines(decode(body)), **params.model_dump())
    return {**done._asdict(), "dry_run": params.dry_run}


@route("GET /export", list[shapes.Object])
def export_(store: Store, params: Annotated[Exporting, Query()]) -> object:
    """Export the shared memories that are visible, or everything.

    `/api/import` reads both `json` and `jsonl` back.
    """
    if params.all and params.format != "markdown":
        return _format_lines(list(export.iter_all_records(store)), params.format)
    if params.all:
        params = params.model_copy(update={"all_branches": True})
    view = params.choose_view(store)
    memories = export.list_visible(store, view, params.build_filters(store), every_scope=params.all)
    if params.format == "markdown":
        text = "\n".join(export.render_markdown(memories)) + "\n"
        return _make_download("memories.md", "text/markdown", text)
    return _format_lines([export.to_json_line(entry) for entry in memories], params.format)


def _format_lines(lines: list[shapes.Object], format: str) -> object:
    if format == "json":
        return lines
    text = "".join(f"{json.dumps(line)}\n" for line in lines)
    return _make_download("memories.jsonl", "application/x-ndjson", text)


def _make_download(name: str, media_type: str, text: str) -> Response:
    return Response(
        text,
        headers={"content-disposition": f'attachment; filename="{name}"'},
        media_type=media_type,
    )
