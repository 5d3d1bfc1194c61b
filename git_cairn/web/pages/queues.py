"""The pages on which a team reviews its memory: the inbox, what is stale, and what to tidy."""

from starlette.responses import PlainTextResponse, Response

from git_cairn.code.drift import alarms, stale
from git_cairn.consolidation import consolidate
from git_cairn.inbox import items
from git_cairn.memories.versions import compute_version
from git_cairn.store.store import Store
from git_cairn.web.pages.routes import Context, Pager, Pages
from git_cairn.web.params import Offset

page = Pages()
_PAGE_SIZE = 20


@page("/inbox", "inbox")
def list_inbox(store: Store, offset: Offset = 0) -> Context:
    waiting = items.list_items(store)
    pager = Pager.within(offset, _PAGE_SIZE, len(waiting))
    return {"waiting": pager.select(waiting), "pager": pager}


@page("/inbox/count")
def count_inbox(store: Store) -> Response:
    """Count what waits. A page asks after it has loaded, so that none waits for this."""
    return PlainTextResponse(str(len(items.list_items(store))))


@page("/stale", "stale")
def list_stale(store: Store, offset: Offset = 0) -> Context:
    view = store.view
    memories = stale.list_all(store, view) if store.in_repository else []
    pager = Pager.within(offset, _PAGE_SIZE, len(memories))
    shown = pager.select(memories)
    # They are taken before the diffs, so that code which changes in between is never vouched for.
    versions = {entry.id: compute_version(store, view, entry) for entry in shown}
    return {
        "queue": stale.explain(store, view, shown),
        "versions": versions,
        "alarms": alarms.describe_alarms(memories),
        "pager": pager,
    }


@page("/stale/count")
def count_stale(store: Store) -> Response:
    """Count the outdated and the doubtful. Those that still hold need no look."""
    tally = stale.tally_verdicts(store)
    return PlainTextResponse(str(tally.outdated + tally.doubtful))


@page("/tidy", "tidy")
def list_proposals(store: Store, conflicts: bool = False, offset: Offset = 0) -> Context:
    reasons = ["conflict"] if conflicts else ["duplicate", "expired", "conflict"]
    proposals = consolidate.propose(store, only=reasons)
    proposals.sort(key=lambda proposal: proposal.reason != "conflict")
    pager = Pager.within(offset, _PAGE_SIZE, len(proposals))
    return {"proposals": pager.select(proposals), "conflicts": conflicts, "pager": pager}
