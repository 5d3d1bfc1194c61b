"""A tool for tidying."""

from collections.abc import Sequence
from typing import Literal

from git_cairn.consolidation.consolidate import Request, run
from git_cairn.consolidation.proposal import Proposal
from git_cairn.mcp.results import format_block, format_entry, format_quote
from git_cairn.mcp.tool import SafeText, Tool
from git_cairn.store.modes import READ, WRITE, needs
from git_cairn.store.store import Store

_MAX_PROPOSALS = 30
_MAX_MEMORIES = 5
_MAX_MEMORY_BYTES = 400


@needs(READ, apply=WRITE)
def consolidate(
    store: Store,
    ids: Sequence[str] = (),
    summary: str = "",
    scope: str = "",
    only: Literal["all", "duplicate", "stale", "expired", "conflict"] = "all",
    apply: bool = False,
) -> SafeText:
    """Propose merging near-duplicates and retiring stale or expired memories. With ids and
    summary, fold those into one, perhaps in another scope. Nothing changes without apply: read the
    proposals first."""
    reasons = [] if only == "all" else [only]
    request = Request(ids, reasons, apply=apply)
    if summary:
        request = request._replace(summary=summary, scope=scope or None)
    # What is not shown is not done.
    proposals = run(store, request, max_applied=_MAX_PROPOSALS)
    shown = proposals[:_MAX_PROPOSALS]
    left = len(proposals) - len(shown)
    parts = [part for proposal in shown for part in _format_proposal(proposal)]
    if left:
        parts.append(f"{left} more are left as they are; call again, perhaps with only or ids.")
    return format_block(parts, if_empty="nothing to consolidate")


def _format_proposal(proposal: Proposal) -> list[str]:
    state = "Done" if proposal.applied else "Proposed"
    heading = f"{state}: {proposal.action} {', '.join(proposal.ids)} ({proposal.reason})"
    if proposal.into:
        heading += f", keeping {proposal.into}"
    parts = [format_quote(heading, proposal.detail)]
    if not proposal.applied:
        for entry in proposal.memories[:_MAX_MEMORIES]:
            parts.append(format_entry(entry, _MAX_MEMORY_BYTES))
    return parts


TOOLS = [Tool(consolidate)]
