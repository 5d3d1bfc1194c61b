"""The tools that every client gets. Each word of a docstring or a parameter costs every conversation tokens."""

from collections.abc import Sequence
from typing import Literal

from git_cairn import status as reporting
from git_cairn.code.drift import stale
from git_cairn.errors import WrongUsage
from git_cairn.mcp import results
from git_cairn.mcp.handoff import handoff
from git_cairn.mcp.tool import Ready, Tool
from git_cairn.memories import confirm as confirming
from git_cairn.memories import forget as forgetting
from git_cairn.memories import remember as remembering
from git_cairn.memories import selection
from git_cairn.memories.draft import Draft
from git_cairn.memories.revise import revise
from git_cairn.recall import search as recalling
from git_cairn.recall import show as recall_show
from git_cairn.recall import why as explaining
from git_cairn.recall.query import DEFAULT_LIMIT, KINDS, Query
from git_cairn.store import scopes
from git_cairn.store.store import Store
from git_cairn.text import pluralize

_MAX_RESULTS, _MAX_STALE, _MAX_REVISIONS = 50, 20, 10


def recall(
    store: Store,
    query: str = "",
    limit: int = DEFAULT_LIMIT,
    kind: Literal["all", "memories", "handoffs", "sessions", "docs"] = "all",
    type: str = "",
    tags: Sequence[str] = (),
    path: str = "",
    scope: str = "",
    since: str = "",
    exact: bool = False,
    all_branches: bool = False,
) -> Ready:
    """Search this project's memories, handoffs and past conversations by a few specific words; with no query, the
    newest. exact matches a literal string, such as an error. since is like 3d or a date."""
    kinds = tuple(one for name, one in KINDS.items() if kind in ("all", name))
    types, paths, named = ([value] if value else [] for value in (type.lower(), path, scope))
    wanted = selection.build_filters(
        store, kinds=kinds, types=types, tags=tags, paths=paths, scopes=named, since=since
    )
    asked = Query(query, min(limit, _MAX_RESULTS), wanted, match="exact" if exact else "words")
    view = selection.choose_view(store, all_branches=all_branches)
    found = recalling.recall(store, view, asked)
    return (
        results.enclosed(map(results.entry, found))
        if found
        else results.line(recalling.explain_no_results(store, view, asked))
    )


def remember(
    store: Store,
    text: str,
    id: str = "",
    type: str = "",
    on: Sequence[str] = (),
    tags: Sequence[str] = (),
    scope: str = "",
    source: str = "",
    expires: str = "",
    relates: Sequence[str] = (),
) -> Ready:
    """Save one decision with its reason, a constraint, a gotcha or a convention, in a few sentences that stand alone.
    With id, revise that memory, keeping what is not given. type: decision, learning, debug, design, note, or rule
    (given to every conversation). on: the code it is about, as PATH, PATH::Symbol or PATH:12-20. relates: as
    contradicts:ID or extends:ID."""
    draft = Draft(text, type or None, tags or None, on or None, scope or None, source or None)
    draft = draft._replace(expires=expires or None, relates=relates or None)
    written = revise(store, id, draft) if id else remembering.remember(store, draft)
    verbs = ("revised", "unchanged") if id else ("remembered", "already remembered as")
    entry = written.entry
    places = f", on {', '.join(anchor.spec for anchor in entry.anchors)}" if entry.anchors else ""
    done = results.line(
        f"{verbs[not written.added]} {entry.id} ({entry.type}, {entry.scope}{places})"
    )
    if not written.similar:
        return done
    similar = selection.with_drift(store, store.view, written.similar)
    advice = "These are similar. If one says the same, revise it and forget the new one."
    return Ready(f"{done}\n{results.enclosed([advice, *map(results.entry, similar)])}")


def show(store: Store, id: str) -> Ready:
    """One memory, handoff, session or doc in full, with its revisions and relations."""
    story = recall_show.load_story(store, id)
    parts = [results.entry(story.entry, results.MAX_BYTES * 2 // 3)]
    parts += [] if story.visible else ["It belongs to another branch."]
    parts += [f"Conflicting revision: {results.entry(rival)}" for rival in story.rivals]
    for relation in story.relations:
        ends = ("this", relation.id) if relation.outgoing else (relation.id, "this")
        parts.append(results.line(f"Relation: {ends[0]} {relation.relation} {ends[1]}"))
    earlier = [event for event in story.revisions if event.row.name != story.entry.row.name]
    for event in reversed(earlier[-_MAX_REVISIONS:]):
        said = (
            event.row.body.get("why", "")
            if event.name in ("forgotten", "restored")
            else event.entry.text
        )
        parts.append(
            results.attributed(
                f"History: {event.name} by {event.writer}, {event.row.body['time'][:10]}", said
            )
        )
    return results.enclosed(parts)


def forget(store: Store, id: str, why: str = "") -> Ready:
    """Hide a memory that is no longer true. Its history stays, and a person can bring it back."""
    return results.line(f"forgot {forgetting.forget(store, [id], why=why)[0].id}")


def confirm(store: Store, id: str, on: Sequence[str] = ()) -> Ready:
    """After reading the code: say that a stale memory is still true. on gives the code's new place, if any."""
    (written,) = confirming.confirm(store, [id], on or None)
    return results.line(
        f"{'confirmed' if written.added else 'nothing to confirm in'} {written.entry.id}"
    )


def why(store: Store, path: str) -> Ready:
    """The memories, conversations and commits behind some code: PATH, PATH:LINE or PATH::Symbol."""
    found = explaining.explain_code(store, path)
    parts = [
        results.entry(entry) for entry in (*found.anchored, *found.from_commits, *found.sessions)
    ]
    parts += [
        results.attributed(
            f"commit {one.id[:12]} by {one.author.partition(' <')[0]}, {one.time[:10]}",
            f"{one.subject}\n{one.body}",
        )
        for one in found.commits
    ]
    return (
        results.enclosed(parts)
        if parts
        else results.line(f"nothing is known about {found.place.spec}")
    )


def drift(store: Store, range: str = "", staged: bool = False) -> Ready:
    """Memories whose code has changed or gone, with the diff. range (as in git) or staged keeps only those that that
    change made stale."""
    if range and staged:
        raise WrongUsage("give range or staged, not both")
    if range:
        old, new = store.repo.range(range)
        view, found = store.view_at(new), stale.list_between(store, old, new)
    else:
        view, found = (
            store.view,
            stale.list_staged(store) if staged else stale.list_all(store, store.view),
        )
    parts = []
    for one in stale.explain(store, view, found[:_MAX_STALE], staged=staged):
        diffs = (
            results.attributed(f"Change in {c.anchor.spec}:", "\n".join(c.diff))
            for c in one.changes
            if c.diff
        )
        parts.append("\n".join([results.entry(one.entry), *diffs]))
    parts += [f"{len(found) - _MAX_STALE} more are stale."] if found[_MAX_STALE:] else []
    return results.enclosed(parts) if parts else results.line("no memory is stale")


def scope(store: Store, action: Literal["list", "add"] = "list", name: str = "") -> Ready:
    """List the scopes (shared, personal, and those private to this clone), or add a private one."""
    if action == "add":
        store.check_may_write()
        return results.line(f"added the private scope {scopes.add(store, name)}")
    counts = scopes.count_memories(store).items()
    return results.line(
        "; ".join(f"{one}: {pluralize(count, 'memory', 'memories')}" for one, count in counts)
    )


def status(store: Store) -> object:
    """How many memories are visible, waiting, unpublished or stale; the last fetch and failure."""
    return reporting.build_report(store).as_json()


TOOLS = [
    Tool(recall),
    Tool(remember, writes=True),
    Tool(show),
    Tool(forget, writes=True),
    Tool(confirm, writes=True),
    Tool(why),
    Tool(drift),
    Tool(handoff, writes=True, also_reads=True),
    Tool(scope, writes=True, also_reads=True),
    Tool(status),
]
