"""Adding pasted text and web pages."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import TypedDict, Unpack

from git_cairn.docs import adr, library, page_text, writer
from git_cairn.docs.doc import Added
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
    return _add(store, replace(_blank(store, labels), text=text, source=source), redact)


def add_html(
    store: Store,
    html: str | bytes,
    *,
    source: str | None = None,
    redact: bool = False,
    **labels: Unpack[Labels],
) -> Added:
    return _add(store, _page(_blank(store, labels), source, page_text.main_text(html)), redact)


def add_url(
    store: Store,
    url: str,
    *,
    public_only: bool = True,
    redact: bool = False,
    **labels: Unpack[Labels],
) -> Added:
    """Only for a URL that the user typed on this machine may `public_only` be off."""
    from git_cairn.docs import download

    store.check_may_write()
    blank, url = _blank(store, labels), url.strip()
    page = download.fetch(url, download.is_public if public_only else None)
    content = page_text.main_text(page.content) if page.is_html else page_text.Page(page.text, None)
    return _add(store, _page(blank, url, content), redact)


def _blank(store: Store, labels: Labels) -> writer.Text:
    scope, type = scopes.resolve(store, labels.get("scope")), normalize_type(labels.get("type"))
    return writer.Text(
        new_id(), "", "text", scope, labels.get("title"), type, labels.get("tags", ())
    )


def _page(blank: writer.Text, url: str | None, page: page_text.Page) -> writer.Text:
    """A page is known by its URL, so adding it again revises it."""
    url = url and url.partition("#")[0]
    page_id = derive_id("page", blank.scope, url) if url else blank.id
    return replace(
        blank,
        id=page_id,
        origin="page",
        source=url,
        text=page.text,
        title=blank.title or page.title,
    )


def _add(store: Store, given: writer.Text, redact: bool) -> Added:
    store.check_may_write()
    text = writer.checked(store, given, redact)
    text = replace(text, superseded=adr.status(text.text).retired)
    with store.index.lock():
        twin = writer.twins(store, text.scope).get(text.digest, text.id)
        if twin != text.id and not library.by_ids(store, store.view, [text.id]):
            [old] = library.by_ids(store, store.view, [twin])
            if old.origin != "text" or text.origin != "text":
                return Added([old])
            text = replace(
                text,
                id=twin,
                text=old.text,
                title=text.title or old.title,
                source=text.source or old.source,
            )
        return writer.write(store, [text], placement.place_here(store))
