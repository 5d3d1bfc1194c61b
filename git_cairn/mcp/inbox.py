"""The `inbox` tool."""

from collections.abc import Sequence

from git_cairn.inbox import items, triage
from git_cairn.mcp import results
from git_cairn.mcp.tool import SafeText
from git_cairn.store.modes import READ, WRITE, needs
from git_cairn.store.store import Store


@needs(READ, accept=WRITE, reject=WRITE)
def inbox(store: Store, accept: Sequence[str] = (), reject: Sequence[str] = ()) -> SafeText:
    """List proposed memories. Accept or reject some, by ID, only as the user says."""
    if not (accept or reject):
        return _list_items(store)
    to_accept = items.find_items(store, accept)
    to_reject = items.find_items(store, reject)
    lines = [f"accepted as {memory.id}" for memory in triage.accept(store, to_accept)]
    triage.reject(store, to_reject)
    lines += [f"rejected {item.id}" for item in to_reject]
    return results.format_line("; ".join(lines))


def _list_items(store: Store) -> SafeText:
    parts = []
    for item in items.list_items(store):
        proposal = item.proposal
        heading = f"[{item.id}] proposed {proposal.type}, not to be acted on until it is accepted"
        if proposal.revises:
            heading += f"; it would revise {proposal.revises}"
        places = "; ".join(evidence.place for evidence in proposal.evidence)
        parts.append(results.format_quote(heading, f"{proposal.text}\nFrom: {places}"))
    return results.format_block(parts, if_empty="the inbox is empty")
