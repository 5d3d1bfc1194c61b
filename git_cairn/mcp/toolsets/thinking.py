"""Tools for reasoning in steps."""

from collections.abc import Sequence

from git_cairn import reasoning
from git_cairn.mcp.results import format_block, format_line, format_quote
from git_cairn.mcp.tool import SafeText, Tool
from git_cairn.memories.draft import Draft
from git_cairn.reasoning import Reasoning
from git_cairn.store.modes import READ, needs
from git_cairn.store.store import Store
from git_cairn.text import pluralize

_MAX_LISTED = 50
_MAX_THOUGHT_BYTES = 8000


def think_start(store: Store, goal: str, scope: str = "") -> SafeText:
    """Start recording the reasoning on a hard question, for the team to read later."""
    started = reasoning.start(store, goal, scope=scope or None)
    return format_line(f"started {started.id}")


def think_add(store: Store, id: str, text: str, fork: str = "") -> SafeText:
    """Add the next thought, on main or on a fork."""
    return _format_addition(reasoning.add(store, id, text, fork=fork))


def think_fork(
    store: Store, id: str, text: str, name: str = "", after: int | None = None
) -> SafeText:
    """Try another line, from the thought numbered after, or from main's last."""
    return _format_addition(reasoning.fork(store, id, text, after=after, name=name))


def think_conclude(
    store: Store, id: str, text: str, fork: str = "", on: Sequence[str] = ()
) -> SafeText:
    """End it. The text is remembered as a decision, so it must stand alone and give the reason."""
    concluded = reasoning.conclude(store, id, Draft(text, on=on or None), fork=fork)
    return format_line(f"concluded {concluded.id}; remembered the decision {concluded.decision}")


@needs(READ)
def think_show(store: Store, id: str = "") -> SafeText:
    """Every thought of one reasoning; with no id, the list of them."""
    if not id:
        latest = reasoning.list_reasonings(store, store.view)[:_MAX_LISTED]
        return format_block(map(_format_goal, latest), if_empty="there is no reasoning yet")
    chosen = reasoning.find(store, id)
    parts = [_format_goal(chosen)]
    for thought in chosen.thoughts:
        entry = thought.entry
        heading = f"{thought.n}. on {thought.fork}, after {thought.after}, by {entry.writer}"
        parts.append(format_quote(heading, entry.text, _MAX_THOUGHT_BYTES))
    return format_block(parts)


def _format_goal(shown: Reasoning) -> str:
    state = f"concluded in {shown.decision}" if shown.decision else "open"
    facts = f"{state}, {pluralize(len(shown.thoughts), 'thought')}, by {shown.head.writer}"
    return format_quote(f"{shown.id} ({facts})", shown.goal)


def _format_addition(extended: Reasoning) -> SafeText:
    thought = extended.thoughts[-1]
    return format_line(f"added thought {thought.n} on {thought.fork}")


TOOLS = [
    Tool(think_start),
    Tool(think_add),
    Tool(think_fork),
    Tool(think_conclude),
    Tool(think_show),
]
