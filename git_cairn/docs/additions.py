"""Adding pasted text and web pages."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TypedDict, Unpack

from git_cairn.docs import adr, library, page_text, writer
from git_cairn.docs.doc import Added
from git_cairn.docs.writer import DocDraft
from git_cairn.markdown.sections import normalize_type
from git_cairn.records.format import derive_id, new_id
from git_cairn.store import placement, scopes
from git_cairn.store.store import Store


class Labels(TypedDict, total=False):
    title: str | None
    type: str | None
    tags: Sequence[str]
    scope: str | None


def add_text(
    store: Store,
    text: str,
    *,
    source: str | None = None,
    redact: bool = False,
    **labels: Unpack[Labels],
) -> Added:
    draft = _start_draft(store, labels)._replace(text=text, source=source or "")
    return _add_draft(store, draft, redact)


def add_html(
    store: Store,
    html: str | bytes,
    *,
    source: str | None = None,
    redact: bool = False,
    **labels: Unpack[Labels],
) -> Added:
    draft = _start_draft(store, labels)
    page = page_text.extract_page(html)
    return _add_draft(store, _fill_from_page(draft, page, source or ""), redact)


def add_url(
    store: Store,
    url: str,
    *,
    public_only: bool = True,
    redact: bool = False,
    **labels: Unpack[Labels],
) -> Added:
    """Fetch a page and add it. Only for a URL that the user typed may `public_only` be off."""
    from git_cairn.docs import download

    store.check_may_write()
    draft = _start_draft(store, labels)
    url = url.strip()
    is_allowed = download.is_public if public_only else None
    fetched = download.fetch(url, is_allowed)
    if fetched.is_html:
        page = page_text.extract_page(fetched.content)
    else:
        page = page_text.Page(fetched.text)
    return _add_draft(store, _fill_from_page(draft, page, url), redact)


def _start_draft(store: Store, labels: Labels) -> DocDraft:
    return DocDraft(
        id=new_id(),
        text="",
        origin="text",
        scope=scopes.resolve(store, labels.get("scope")),
        title=labels.get("title"),
        type=normalize_type(labels.get("type")),
        tags=labels.get("tags", ()),
    )


def _fill_from_page(draft: DocDraft, page: page_text.Page, url: str) -> DocDraft:
    url = page_text.normalize_url(url)
    if url:
        # A page is known by its URL, so adding it again revises it.
        draft = draft._replace(id=derive_id("page", draft.scope, url), source=url)
    return draft._replace(origin="page", text=page.text, title=draft.title or page.title)


def _add_draft(store: Store, draft: DocDraft, redact: bool) -> Added:
    """Store a doc, unless its scope holds the same text under another ID."""
    store.check_may_write()
    draft = writer.validate_draft(store, draft, redact)
    draft = draft._replace(superseded=adr.read_status(draft.text).retired)
    with store.index.lock():
        twin_id = library.map_digests_to_ids(store, draft.scope).get(draft.digest)
        if twin_id and not library.load_by_ids(store, store.view, [draft.id]):
            [twin] = library.load_by_ids(store, store.view, [twin_id])
            if twin.origin != "text" or draft.origin != "text":
                return Added([twin])
            draft = draft._replace(
                id=twin.id,
                text=twin.text,
                title=draft.title or twin.title,
                source=draft.source or twin.source,
            )
        added = writer.write_docs(store, [draft], placement.place_here(store))
    if added.added and draft.origin == "text":
        for other in library.list_namesakes(store, added.docs[0])[:1]:
            remedy = f"to change that one instead, edit it or run `git cairn doc revise {other.id}`"
            store.warnings.append(f"the doc {other.id} has the same title; {remedy}")
    return added
