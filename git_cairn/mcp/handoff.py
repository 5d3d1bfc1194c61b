"""The `handoff` tool."""

from typing import Literal

from git_cairn.context.quotes import quote
from git_cairn.errors import WrongUsage
from git_cairn.handoffs import briefing, lookup, resumption, writer
from git_cairn.mcp import results
from git_cairn.mcp.tool import SafeText
from git_cairn.store.modes import READ, WRITE, needs
from git_cairn.store.store import Store
from git_cairn.sync import handoff_sharing


@needs(READ, text=WRITE)
def handoff(
    store: Store,
    action: Literal["save", "resume", "peek", "list", "done"],
    text: str = "",
    task: str = "",
    private: bool = False,
    with_changes: bool = False,
) -> SafeText:
    """Pass unfinished work between conversations. save takes text, as Markdown: a # title, then
    ## Goal, ## Current state, ## Decisions, ## Tried / didn't work, ## Next steps (a list), ## Key
    files; if it is rejected, fix it and retry. resume gives one with what has changed since, and
    marks it resumed; peek does not mark it. done closes one. task is a name or an ID; the default
    is this branch's."""
    if action == "save":
        return _save_handoff(
            store, text, writer.Options(task or None, private=private, with_changes=with_changes)
        )
    if text:
        raise WrongUsage(f"{action} takes no text; to save it, use the action save")
    if action == "done":
        done = handoff_sharing.mark_done_and_publish(store, [task])
        return results.format_line(f"done: {', '.join(item.id for item in done)}")
    if action == "list":
        return _list_handoffs(store)
    resumed = resumption.resume(store, lookup.choose(store, task or None), peek=action == "peek")
    return results.format_block([briefing.format_in_full(resumed, quote)])


def _list_handoffs(store: Store) -> SafeText:
    parts = []
    for saved in lookup.list_handoffs(store):
        heading = f"{briefing.format_heading(saved)}; {saved.status}"
        parts.append(results.format_quote(heading, saved.title))
    return results.format_block(parts, if_empty="there is no handoff")


def _save_handoff(store: Store, text: str, options: writer.Options) -> SafeText:
    outcome = handoff_sharing.save_and_publish(store, text, options)
    notes = [f"saved {outcome.saved.handoff.id}", outcome.fate]
    notes += [f"warning: {warning}" for warning in outcome.saved.warnings]
    return SafeText("\n".join(results.format_line(note) for note in notes))
