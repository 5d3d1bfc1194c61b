"""Tools for reasoning in steps."""

from collections.abc import Sequence

from git_cairn import reasoning as reasoning_module
from git_cairn.mcp import results
from git_cairn.mcp.tool import Ready, Tool
from git_cairn.memories.draft import Draft
from git_cairn.reasoning import Reasoning
from git_cairn.store.store import Store
from git_cairn.text import pluralize

_MAX_LISTED = 50


def think_start(store: Store, goal: str, scope: str = "") -> Ready:
    """Start recording the reasoning on a hard question, for the team to read later."""
    return results.line(f"started {reasoning_module.start(store, goal, scope=scope or None).id}")


def think_add(store: Store, id: str, text: str, fork: str = "") -> Ready:
    """Add the next thought, on main or on a fork."""
    return _added(reasoning_module.add(store, id, text, fork=fork))


def think_fork(store: Store, id: str, text: str, name: str = "", after: int | None = None) -> Ready:
    """Try another line, from the thought numbered after, or from main's last."""
    return _added(reasoning_module.fork(store, id, text, after=after, name=name))


def think_conclude(
    store: Store, id: str, text: str, fork: str = "", on: Sequence[str] = ()
) -> Ready:
    """End it. The text is remembered as a decision, so it must stand alone and give the reason."""
    reasoning = reasoning_module.conclude(store, id, Draft(text, on=on or None), fork=fork)
    return results.line(f"concluded {reasoning.id}; remembered the decision {reasoning.decision}")


def think_show(store: Store, id: str = "") -> Ready:
    """Every thought of one reasoning; with no id, the list of them."""
    if not id:
        found = reasoning_module.list_reasonings(store, store.view)[:_MAX_LISTED]
        return (
            results.enclosed(map(_goal, found))
            if found
            else results.line("there is no reasoning yet")
        )
    reasoning = reasoning_module.find(store, id)
    steps = (
        results.attributed(
            f"{one.n}. on {one.fork}, after {one.after}, by {one.entry.writer}",
            one.entry.text,
            8000,
        )
        for one in reasoning.thoughts
    )
    return results.enclosed([_goal(reasoning), *steps])


def _goal(reasoning: Reasoning) -> str:
    state = f"concluded in {reasoning.decision}" if reasoning.decision else "open"
    facts = f"{state}, {pluralize(len(reasoning.thoughts), 'thought')}, by {reasoning.head.writer}"
    return results.attributed(f"{reasoning.id} ({facts})", reasoning.goal)


def _added(reasoning: Reasoning) -> Ready:
    return results.line(
        f"added thought {reasoning.thoughts[-1].n} on {reasoning.thoughts[-1].fork}"
    )


TOOLS = [
    *(Tool(run, writes=True) for run in (think_start, think_add, think_fork, think_conclude)),
    Tool(think_show),
]
