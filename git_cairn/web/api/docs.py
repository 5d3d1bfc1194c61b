"""Docs, and keeping whatever was captured."""

from typing import Annotated, Any, Self

from fastapi import Query
from pydantic import ConfigDict, Field, model_validator

from git_cairn.docs import additions, library, revisions, tracked_folders
from git_cairn.docs.doc import Added
from git_cairn.memories import capture
from git_cairn.store.store import Store
from git_cairn.web.api import reports, shapes
from git_cairn.web.api.memories import Reversion
from git_cairn.web.api.routes import Created, Done, RequestBody, Routes, Versioned
from git_cairn.web.params import Id, VersionParams, ViewParams, Word, Words

route = Routes("Docs")
_MAX_URL_LENGTH = 8000


class DocListing(ViewParams):
    type: Words = Field([], description="Of any of these types.")


class Material(RequestBody):
    """Exactly one of the fields that hold or name the content."""

    model_config = ConfigDict(
        json_schema_extra={"examples": [{"text": "# Releases\n\nTag on main, then publish."}]}
    )

    text: str | None = Field(None, description="Plain text or Markdown.")
    html: str | None = Field(None, description="A web page, of which the main text is kept.")
    url: str | None = Field(
        None, max_length=_MAX_URL_LENGTH, description="A page to fetch, from a public address only."
    )
    title: Word | None = None
    type: Word | None = Field(
        None, description="For a doc: brief, prd, plan, primer, write-up or guide."
    )
    tags: Words = Field([])
    scope: Word | None = None
    source: Word | None = Field(
        None, description="Where the text or HTML came from. It is never fetched."
    )
    redact: bool = Field(False, description="Replace likely secrets instead of refusing them.")

    @model_validator(mode="after")
    def _check_one_content(self) -> Self:
        contents = [
            name for name in ("text", "html", "url", "path") if name in type(self).model_fields
        ]
        if sum(getattr(self, name) is not None for name in contents) != 1:
            raise ValueError(f"give exactly one of {', '.join(contents)}")
        return self

    @property
    def labels(self) -> dict[str, Any]:
        return self.model_dump(include={"title", "type", "tags", "scope", "redact"})


class NewDoc(Material):
    path: Word | None = Field(
        None, description="A tracked file or folder, from the root, to index in place."
    )


class DocEdit(Versioned):
    model_config = ConfigDict(json_schema_extra={"examples": [{"title": "Releasing"}]})

    text: str | None = None
    title: Word | None = Field(None, description="If it is empty, the text's own is taken.")
    type: Word | None = None
    tags: Words | None = None
    redact: bool = Field(False, description="Replace likely secrets instead of refusing them.")


@route("GET /docs", list[shapes.Doc])
def list_docs(store: Store, params: Annotated[DocListing, Query()]) -> object:
    """List docs."""
    return library.list_docs(store, params.choose_view(store), types=params.type)


@route("POST /docs", shapes.Added)
def add_doc(store: Store, body: NewDoc) -> Created:
    """Add a doc from text, HTML, a URL or a tracked path."""
    if body.path is not None:
        added = tracked_folders.track(
            store, [body.path], type=body.type, tags=body.tags, scope=body.scope
        )
    else:
        added = _add_material(store, body)
    return Created(added, reports.describe_new_docs(added), added.added > 0)


@route("GET /docs/{id}", shapes.Doc)
def show_doc(store: Store, id: Id, params: Annotated[ViewParams, Query()]) -> object:
    """Show a doc whole, with its outline.

    The ID of one of its sections will do.
    """
    return library.find(store, params.choose_view(store), id).as_json(whole=True)


@route("PATCH /docs/{id}", shapes.Added)
def revise_doc(store: Store, id: Id, body: DocEdit) -> Done:
    """Edit a doc that was pasted or saved from the web.

    It keeps its ID and whatever is not given. A tracked or mirrored doc is a file, so edit that.
    """
    before = library.find(store, store.view, id)
    edit = revisions.Edit(body.text, body.title, body.type, body.tags, body.redact)
    added = revisions.revise(store, id, edit, version=body.version)
    return Done(added, reports.describe_doc_edit(before, added))


@route("DELETE /docs/{id}", list[shapes.Doc])
def remove_doc(store: Store, id: Id, params: Annotated[VersionParams, Query()]) -> Done:
    """Remove a doc. No file is touched."""
    removed = revisions.remove(store, id, version=params.version)
    return Done(removed, reports.describe_doc_removal(removed))


@route("GET /docs/{id}/history", list[shapes.Edition])
def list_doc_history(store: Store, id: Id, params: Annotated[ViewParams, Query()]) -> object:
    """List the latest versions of a stored doc, newest first."""
    view = params.choose_view(store)
    return revisions.list_editions(store, view, library.find(store, view, id))


@route("POST /docs/{id}/revert", shapes.Added)
def revert_doc(store: Store, id: Id, body: Reversion) -> Done:
    """Go back to an earlier version of a doc."""
    before = library.find(store, store.view, id)
    added = revisions.revert(store, id, body.to, version=body.version)
    return Done(added, reports.describe_doc_edit(before, added))


@route("POST /docs/{id}/restore", shapes.Added)
def restore_doc(store: Store, id: Id) -> Done:
    """Bring back a stored doc that was removed."""
    added = revisions.restore(store, id)
    return Done(added, reports.describe_doc_restoration(added))


@route("POST /ingest", shapes.Object)
def ingest(store: Store, body: Material) -> Created:
    """Keep text, HTML or a URL as whatever suits it.

    Text of up to 2,000 characters with no heading becomes a memory, and all else a doc; `kind`
    says which.
    """
    if body.text is not None and capture.suits_a_memory(body.text, body.type):
        written = capture.save_as_memory(store, body.text, source=body.source, **body.labels)
        return Created(written, reports.describe_remembering(written), written.added)
    added = _add_material(store, body)
    return Created(added, reports.describe_new_docs(added), added.added > 0)


def _add_material(store: Store, body: Material) -> Added:
    if body.url is not None:
        return additions.add_url(store, body.url, public_only=True, **body.labels)
    if body.html is not None:
        return additions.add_html(store, body.html, source=body.source, **body.labels)
    return additions.add_text(store, body.text or "", source=body.source, **body.labels)
