"""Import and export."""

import json
from typing import Annotated, Literal

from fastapi import Depends, Query
from pydantic import Field
from starlette.requests import Request
from starlette.responses import Response

from git_cairn.memories import export
from git_cairn.memories.importers import batch, jsonl
from git_cairn.store import scopes
from git_cairn.store.store import Store
from git_cairn.text import decode
from git_cairn.web.api import shapes
from git_cairn.web.api.routes import Routes
from git_cairn.web.params import Asked, Narrowed, Word

route = Routes("Import and export")
_LINES = {
    "application/x-ndjson": {
        "schema": {"type": "string", "examples": ['{"text": "Tokens last 15 minutes"}']}
    }
}


class Importing(Asked):
    commit: Word | None = Field(None, description="The commit that they all belong to.")
    redact: bool = Field(False, description="Replace likely secrets instead of refusing them.")
    dry_run: bool = Field(False, description="Check and count, but write nothing.")


class Exporting(Narrowed):
    format: Literal["json", "jsonl", "markdown"] = "json"
    all: bool = Field(
        False, description="Every record of every branch and scope, with history: a backup."
    )


async def _body(request: Request) -> bytes:
    return await request.body()


@route(
    "POST /import",
    shapes.Imported,
    openapi_extra={"requestBody": {"required": True, "content": _LINES}},
)
def import_(
    store: Store, asked: Annotated[Importing, Query()], body: Annotated[bytes, Depends(_body)]
) -> object:
    """Import memories from JSON Lines, or a JSON array.

    It is all or nothing, and a second run adds nothing.
    """
    done = batch.import_lines(store, jsonl.read_lines(decode(body)), **asked.model_dump())
    return {**done._asdict(), "dry_run": asked.dry_run}


@route("GET /export", list[shapes.Object])
def export_(store: Store, asked: Annotated[Exporting, Query()]) -> object:
    """Export the shared memories that are visible, or everything.

    `/api/import` reads both `json` and `jsonl` back.
    """
    if asked.all and asked.format != "markdown":
        lines = list(export.iter_all_records(store))
    else:
        if asked.all:
            asked = asked.model_copy(
                update={"all_branches": True, "scope": asked.scope or scopes.list_names(store)}
            )
        found = export.list_visible(store, asked.view(store), asked.filters(store))
        if asked.format == "markdown":
            return _download(
                "memories.md", "text/markdown", "\n".join(export.render_markdown(found)) + "\n"
            )
        lines = [export.to_json_line(entry) for entry in found]
    if asked.format == "json":
        return lines
    return _download(
        "memories.jsonl", "application/x-ndjson", "".join(f"{json.dumps(line)}\n" for line in lines)
    )


def _download(name: str, media_type: str, text: str) -> Response:
    return Response(
        text,
        headers={"content-disposition": f'attachment; filename="{name}"'},
        media_type=media_type,
    )
