"""A tool for tidying."""

from collections.abc import Sequence
from typing import Literal

from git_cairn.consolidation import consolidate as consolidating
from git_cairn.consolidation.consolidate import Proposal
from git_cairn.mcp import results
from git_cairn.mcp.tool import Ready, Tool
from git_cairn.store.store import Store

_MAX_PROPOSALS, _MAX_MEMORIES = 30, 5


def consolidate(
    store: Store,
    ids: Sequence[str] = (),
    summary: str = "",
    scope: str = "",
    only: Literal["all", "duplicate", "stale", "expired", "conflict"] = "all",
    apply: bool = False,
) -> Ready:
    """Propose merging near-duplicates and retiring stale or expired memories. With ids and summary, fold those into
    one, perhaps in another scope. Nothing changes without apply: read the proposals first."""
    if summary:
        proposals = [consolidating.fold(store, ids, summary, scope=scope or None)]
    else:
        proposals = consolidating.propose(store, ids, only=[] if only == "all" else [only])
    # What is not shown is not done.
    shown, more = proposals[:_MAX_PROPOSALS], len(proposals[_MAX_PROPOSALS:])
    parts = [
        part
        for one in (consolidating.apply(store, shown) if apply else shown)
        for part in _parts(one)
    ]
    parts += (
        [f"{more} more are left as they are; call again, perhaps with only or ids."] if more else []
    )
    return results.enclosed(parts) if parts else results.line("nothing to consolidate")


def _parts(one: Proposal) -> list[str]:
    kept = f", keeping {one.into}" if one.into else ""
    heading = f"{'Done' if one.applied else 'Proposed'}: {one.action} {', '.join(one.ids)} ({one.reason}){kept}"
    memories = [] if one.applied else one.memories[:_MAX_MEMORIES]
    return [
        results.attributed(heading, one.detail),
        *(results.entry(entry, 400) for entry in memories),
    ]


TOOLS = [Tool(consolidate, writes=True, also_reads=True)]
