"""Search, a memory, and the queues of those that need a look."""

from typing import Annotated

from fastapi import Query
from pydantic import Field
from starlette.responses import PlainTextResponse, RedirectResponse, Response

from git_cairn.code.drift import stale
from git_cairn.consolidation import consolidate
from git_cairn.errors import CairnError
from git_cairn.recall import search as recall_search
from git_cairn.recall import show
from git_cairn.search import neighbours
from git_cairn.store.store import Store
from git_cairn.web import renderer
from git_cairn.web.pages.routes import Facts, Pages
from git_cairn.web.params import MAX_RESULTS, Id, Offset, Search

page = Pages()
_RESULTS, _QUEUE = 25, 20


class Browsing(Search):
    limit: int = Field(_RESULTS, ge=1, le=MAX_RESULTS)


def _results(store: Store, asked: Browsing) -> Facts:
    """A half-typed regex or date is no reason to leave the page."""
    try:
        view, query = asked.view(store), asked.query(store)
        found = recall_search.recall(store, view, query._replace(limit=asked.limit + 1))
        why = "" if found else recall_search.explain_no_results(store, view, query)
    except CairnError as error:
        found, why = [], str(error)
    more = min(2 * asked.limit, MAX_RESULTS) if asked.limit < min(len(found), MAX_RESULTS) else None
    return {"asked": asked, "found": found[: asked.limit], "why": why, "more": more}


@page("/", "search")
def search(store: Store, asked: Annotated[Browsing, Query()]) -> Facts:
    return _results(store, asked)


@page("/results", "results")
def results(store: Store, asked: Annotated[Browsing, Query()]) -> Facts:
    return _results(store, asked)


@page("/memories/{id}", "memory")
def memory(store: Store, id: Id) -> Facts | Response:
    story = show.load_story(store, id)
    entry, view = story.entry, store.view
    if entry.kind != "memory":
        return RedirectResponse(renderer.address(entry))
    related = {relation.id for relation in story.relations}
    return {
        "story": story,
        "changes": stale.explain(store, view, [entry])[0].changes if entry.stale else [],
        "excerpts": [one for one in stale.read_excerpts(store, view, entry) if one.text],
        "similar": [
            other
            for other in neighbours.find_related(store, view, entry)
            if other.id not in related
        ],
    }


@page("/stale", "stale")
def stale_(store: Store, offset: Offset = 0) -> Facts:
    found = stale.list_all(store, store.view) if store.in_repository else []
    shown = stale.explain(store, store.view, found[offset : offset + _QUEUE])
    return {"queue": shown, "total": len(found), "offset": offset, "step": _QUEUE}


@page("/stale/count", "")
def stale_count(store: Store) -> Response:
    """Asked for after a page has loaded, so that no page waits for it."""
    return PlainTextResponse(str(stale.count(store)))


@page("/tidy", "tidy")
def tidy(store: Store, offset: Offset = 0) -> Facts:
    found = consolidate.propose(store, only=("duplicate", "expired", "conflict"))
    return {
        "proposals": found[offset : offset + _QUEUE],
        "total": len(found),
        "offset": offset,
        "step": _QUEUE,
    }
