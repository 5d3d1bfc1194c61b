"""Adding pasted text and web pages."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from git_cairn.documents import adr
from git_cairn.documents.sections import spelled_type
from git_cairn.knowledge.docs import library, pages, storing
from git_cairn.knowledge.docs.doc import Added
from git_cairn.memories import scopes
from git_cairn.records.format import derived_id, new_id
from git_cairn.store import placing
from git_cairn.store.store import Store


def add_text(
    store: Store,
    text: str,
    *,
    title: str | None = None,
    type: str | None = None,
    tags: Sequence[str] = (),
    scope: str | None = None,
    source: str | None = None,
    redact: bool = False,
) -> Added:
    given = storing.Text(new_id(), text, "text", scopes.resolve(store, scope), title, spelled_type(type), tags, source)
    return _add(store, given, redact)


def add_html(
    store: Store,
    html: str | bytes,
    *,
    title: str | None = None,
    type: str | None = None,
    tags: Sequence[str] = (),
    scope: str | None = None,
    source: str | None = None,
    redact: bool = False,
) -> Added:
    given = _page(store, source, title, type, tags, scope)
    return _add(store, _filled(given, pages.main_text(html)), redact)


def add_url(
    store: Store,
    url: str,
    *,
    public_only: bool = True,
    title: str | None = None,
    type: str | None = None,
    tags: Sequence[str] = (),
    scope: str | None = None,
    redact: bool = False,
) -> Added:
    """Only for a URL that the user typed on this machine may `public_only` be off."""
    from git_cairn.knowledge.docs import fetching

    store.check_may_write()
    given = _page(store, url.strip(), title, type, tags, scope)
    page = fetching.fetch(url.strip(), fetching.is_public if public_only else None)
    content = pages.main_text(page.content) if page.is_html else pages.Page(page.text, None)
    return _add(store, _filled(given, content), redact)


def _page(
    store: Store, url: str | None, title: str | None, type: str | None, tags: Sequence[str], scope: str | None
) -> storing.Text:
    """A page is known by its URL, so adding it again revises it."""
    scope, url = scopes.resolve(store, scope), url and url.partition("#")[0]
    page_id = derived_id("page", scope, url) if url else new_id()
    return storing.Text(page_id, "", "page", scope, title, spelled_type(type), tags, url)


def _filled(given: storing.Text, page: pages.Page) -> storing.Text:
    return replace(given, text=page.text, title=given.title or page.title)


def _add(store: Store, given: storing.Text, redact: bool) -> Added:
    store.check_may_write()
    text = storing.checked(store, given, redact)
    text = replace(text, superseded=adr.status(text.text).retired)
    with store.index.lock():
        twin = storing.twins(store, text.scope).get(text.digest, text.id)
        if twin != text.id and not library.by_ids(store, store.view, [text.id]):
            [old] = library.by_ids(store, store.view, [twin])
            if old.origin != "text" or text.origin != "text":
                return Added([old])
            text = replace(
                text, id=twin, text=old.text, title=text.title or old.title, source=text.source or old.source
            )
        return storing.write(store, [text], placing.here(store))
