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
from git_cairn.web.pages.routes import Context, Pager, Pages
from git_cairn.web.params import MAX_RESULTS, Id, Offset, Search

page = Pages()
_FIRST_RESULTS = 25
_QUEUE_SIZE = 20


class SearchPageParams(Search):
    limit: int = Field(_FIRST_RESULTS, ge=1, le=MAX_RESULTS)


@page("/", "search")
def show_search(store: Store, params: Annotated[SearchPageParams, Query()]) -> Context:
    return _run_search(store, params)


@page("/results", "results")
def show_results(store: Store, params: Annotated[SearchPageParams, Query()]) -> Context:
    return _run_search(store, params)


@page("/memories/{id}", "memory")
def show_memory(store: Store, id: Id) -> Context | Response:
    story = show.load_story(store, id)
    entry = story.entry
    if entry.kind != "memory":
        return RedirectResponse(renderer.build_address(entry))
    view = store.view
    changes = stale.explain(store, view, [entry])[0].changes if entry.stale else []
    excerpts = stale.read_excerpts(store, view, entry)
    related = {relation.id for relation in story.relations}
    similar = neighbours.find_related(store, view, entry)
    return {
        "story": story,
        "changes": changes,
        "excerpts": [excerpt for excerpt in excerpts if excerpt.text],
        "similar": [other for other in similar if other.id not in related],
    }


@page("/stale", "stale")
def list_stale(store: Store, offset: Offset = 0) -> Context:
    memories = stale.list_all(store, store.view) if store.in_repository else []
    pager = Pager(offset, _QUEUE_SIZE, len(memories))
    return {"queue": stale.explain(store, store.view, pager.select(memories)), "pager": pager}


@page("/stale/count")
def count_stale(store: Store) -> Response:
    """Count the stale memories. A page asks after it has loaded, so that none waits for this."""
    return PlainTextResponse(str(stale.count(store)))


@page("/tidy", "tidy")
def list_proposals(store: Store, offset: Offset = 0) -> Context:
    proposals = consolidate.propose(store, only=("duplicate", "expired", "conflict"))
    pager = Pager(offset, _QUEUE_SIZE, len(proposals))
    return {"proposals": pager.select(proposals), "pager": pager}


def _run_search(store: Store, params: SearchPageParams) -> Context:
    why = ""
    try:
        view = params.choose_view(store)
        query = params.build_query(store)
        results = recall_search.recall(store, view, query._replace(limit=params.limit + 1))
        if not results:
            why = recall_search.explain_no_results(store, view, query)
    except CairnError as error:
        # A half-typed regex or date is no reason to leave the page.
        results = []
        why = str(error)
    next_limit = None
    if params.limit < min(len(results), MAX_RESULTS):
        next_limit = min(2 * params.limit, MAX_RESULTS)
    return {"params": params, "found": results[: params.limit], "why": why, "more": next_limit}
