"""A memory, and the code and the commits that memories are about."""

from typing import Annotated
from urllib.parse import urlencode

from fastapi import Query
from starlette.responses import RedirectResponse, Response

from git_cairn.code.drift import stale
from git_cairn.consolidation import merges
from git_cairn.errors import Rejected
from git_cairn.memories import steps
from git_cairn.recall import commit_page, commits, show, why
from git_cairn.search import neighbours
from git_cairn.search.duplicates import find_near_duplicates
from git_cairn.store import entries
from git_cairn.store.store import Store
from git_cairn.web.addresses import add_branch, build_address
from git_cairn.web.pages.routes import Context, Pages
from git_cairn.web.params import ALL_BRANCHES, Id, ViewParams, Word

page = Pages()
_LISTED_ON_A_FILE = 30


class FileParams(ViewParams):
    path: Word = "."


@page("/memories/{id}", "memory")
def show_memory(store: Store, id: Id, params: Annotated[ViewParams, Query()]) -> Context | Response:
    entry = entries.find(store, id, (*show.SHOWN_KINDS, "thought"), anywhere=True)
    if entry.kind != "memory":
        return RedirectResponse(add_branch(build_address(entry), params.branch))
    view = params.choose_view(store)
    story = show.load_story(store, entry.id, view)
    is_as_here = story.visible and story.entry.version == entry.version
    entry = story.entry
    changes = stale.explain(store, view, [entry])[0].changes if entry.stale else []
    excerpts = stale.read_excerpts(store, view, entry)
    repeated = [
        other
        for other in find_near_duplicates(store, view, entry.text)
        if other.id != entry.id and not merges.is_dismissed(entry, other)
    ]
    shown = {relation.id for relation in story.relations} | {other.id for other in repeated}
    similar = neighbours.find_related(store, view, entry)
    precedent = [] if params.branch else commits.explain_anchors(store, entry)
    return {
        "story": story,
        # Another branch has other code, even where it has the same text.
        "can_change": is_as_here and params.branch in (None, ALL_BRANCHES),
        "is_in_view": entries.load_by_id(store, view, entry.id) is not None,
        "steps": steps.list_steps(story.revisions),
        "changes": changes,
        "excerpts": [excerpt for excerpt in excerpts if excerpt.text],
        "repeated": repeated,
        "similar": [other for other in similar if other.id not in shown],
        "precedent": precedent,
    }


@page("/files", "file")
def show_file(store: Store, params: Annotated[FileParams, Query()]) -> Context | Response:
    by_search = RedirectResponse(add_branch("/?" + urlencode({"path": params.path}), params.branch))
    # `why` explains the work tree. The search has the rest: other branches, and unknown paths.
    if params.branch:
        return by_search
    try:
        return {"why": why.explain_code(store, params.path, _LISTED_ON_A_FILE)}
    except Rejected:
        return by_search


@page("/commits/{id}", "commit")
def show_commit(store: Store, id: Id) -> Context:
    return {"story": commit_page.load_commit_page(store, id)}
