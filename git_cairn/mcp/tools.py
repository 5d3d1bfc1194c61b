"""The tools that every client gets.

Each word of a docstring or a parameter's name costs every conversation tokens.
"""

from collections.abc import Sequence
from typing import Literal

import git_cairn.memories.confirm
import git_cairn.memories.forget
import git_cairn.memories.remember
from git_cairn.code.drift import stale
from git_cairn.errors import WrongUsage
from git_cairn.mcp.handoff import handoff
from git_cairn.mcp.inbox import inbox
from git_cairn.mcp.results import (
    MAX_BYTES,
    format_block,
    format_commit,
    format_entry,
    format_line,
    format_quote,
)
from git_cairn.mcp.tool import SafeText, Tool
from git_cairn.memories import selection
from git_cairn.memories.draft import Draft
from git_cairn.memories.history import Event
from git_cairn.memories.revise import revise
from git_cairn.recall import commits
from git_cairn.recall.query import DEFAULT_LIMIT, HISTORY, KINDS, Query
from git_cairn.recall.show import Story
from git_cairn.recall.why import explain_code
from git_cairn.records.record import Forget, Unforget
from git_cairn.status import build_report
from git_cairn.store import scopes
from git_cairn.store.entries import Filters
from git_cairn.store.modes import READ, WRITE, needs
from git_cairn.store.store import Store
from git_cairn.text import pluralize

_MAX_RESULTS = 50
_MAX_STALE = 20
# A client gives up on a tool long before a large history is indexed.
_HISTORY_SECONDS = 15
_MAX_REVISIONS = 10


@needs(READ)
def recall(
    store: Store,
    query: str = "",
    limit: int = DEFAULT_LIMIT,
    kind: Literal["all", "memories", "handoffs", "sessions", "docs", "history"] = "all",
    type: str = "",
    tags: Sequence[str] = (),
    path: str = "",
    scope: str = "",
    since: str = "",
    exact: bool = False,
    all_branches: bool = False,
) -> SafeText:
    """Search this project's memories, handoffs, conversations and commits by a few specific words;
    with no query, the newest. exact matches a literal string, such as an error. since is like 3d
    or a date."""
    request = build_query(query, limit, kind, exact)
    filters = selection.build_filters(
        store,
        kinds=request.filters.kinds,
        types=as_list(type.lower()),
        tags=tags,
        paths=as_list(path),
        scopes=as_list(scope),
        since=since,
    )
    request = request._replace(filters=filters)
    view = selection.choose_view(store, all_branches=all_branches)
    answer = commits.answer_query(
        store, view, request, in_history=kind == HISTORY, may_offer=True, seconds=_HISTORY_SECONDS
    )
    parts = [*map(format_entry, answer.entries), *map(format_commit, answer.commits)]
    if not parts:
        return format_line(commits.explain_answer(store, view, request, answer))
    return format_block(parts)


def build_query(text: str, limit: int, kind: str, exact: bool) -> Query:
    kinds = tuple(stored for name, stored in KINDS.items() if kind in ("all", name))
    match = "exact" if exact else "words"
    return Query(text, min(limit, _MAX_RESULTS), Filters(kinds), match=match)


def as_list(value: str) -> list[str]:
    """Return a parameter as a list of one, or of none if it was left empty."""
    return [value] if value else []


def remember(
    store: Store,
    text: str,
    id: str = "",
    type: str = "",
    on: Sequence[str] = (),
    about: Sequence[str] = (),
    tags: Sequence[str] = (),
    scope: str = "",
    source: str = "",
    expires: str = "",
    relates: Sequence[str] = (),
) -> SafeText:
    """Save one decision with its reason, a constraint, a gotcha or a convention, in a few
    sentences that stand alone. With id, revise that memory, keeping what is not given. type:
    decision, learning, debug, design, note, or rule (given to every conversation). on: the code it
    describes, as Symbol, PATH::Symbol, FILE::key or PATH:12-20. about: paths or globs where it
    applies, never checked. relates: as contradicts:ID or extends:ID."""
    draft = Draft(
        text,
        type=type or None,
        tags=tags or None,
        on=on or None,
        about=about or None,
        scope=scope or None,
        source=source or None,
        expires=expires or None,
        relates=relates or None,
    )
    if id:
        written = revise(store, id, draft)
        verb = "revised" if written.added else "unchanged"
    else:
        written = git_cairn.memories.remember.remember(store, draft)
        verb = "remembered" if written.added else "already remembered as"
    entry = written.entry
    facts = [entry.type, entry.scope]
    if entry.anchors:
        facts.append("on " + ", ".join(anchor.spec for anchor in entry.anchors))
    if entry.applies_to:
        facts.append("about " + ", ".join(entry.applies_to))
    outcome = format_line(f"{verb} {entry.id} ({', '.join(facts)})")
    if not written.similar:
        return outcome
    similar = selection.with_drift(store, store.view, written.similar)
    advice = "These are similar. If one says the same, revise it and forget the new one."
    return SafeText(f"{outcome}\n{format_block([advice, *map(format_entry, similar)])}")


@needs(READ)
def show(store: Store, id: str) -> SafeText:
    """One memory, handoff, session, doc or commit in full."""
    story, hits = commits.load_story_or_commit(store, id)
    if not isinstance(story, Story):
        files = format_quote("It changed:", "\n".join(story.paths))
        return format_block([format_commit(story.hit, whole=True), files])
    parts = [format_entry(story.entry, MAX_BYTES * 2 // 3)]
    if not story.visible:
        parts.append("It belongs to another branch.")
    for rival in story.rivals:
        parts.append(f"Conflicting revision: {format_entry(rival)}")
    for relation in story.relations:
        if relation.outgoing:
            parts.append(format_line(f"Relation: this {relation.relation} {relation.id}"))
        else:
            parts.append(format_line(f"Relation: {relation.id} {relation.relation} this"))
    earlier = [event for event in story.revisions if event.row.name != story.entry.row.name]
    for event in reversed(earlier[-_MAX_REVISIONS:]):
        parts.append(_format_event(event))
    return format_block([*parts, *map(format_commit, hits)])


def _format_event(event: Event) -> str:
    record = event.row.record
    if isinstance(record, Forget):
        text = record.why or ""
    elif isinstance(record, Unforget):
        text = ""
    else:
        text = event.entry.text
    return format_quote(f"History: {event.label} by {event.writer}, {record.time[:10]}", text)


def forget(store: Store, id: str, why: str = "") -> SafeText:
    """Hide a memory that is no longer true. Its history stays, and a person can bring it back."""
    [entry] = git_cairn.memories.forget.forget(store, [id], why=why)
    return format_line(f"forgot {entry.id}")


def confirm(store: Store, id: str, on: Sequence[str] = ()) -> SafeText:
    """After reading the code: say that a doubtful memory is still true. on gives the code's
    new place, if any."""
    [written] = git_cairn.memories.confirm.confirm(store, [id], on or None)
    verb = "confirmed" if written.added else "nothing to confirm in"
    return format_line(f"{verb} {written.entry.id}")


@needs(READ)
def why(store: Store, path: str) -> SafeText:
    """The memories, conversations and commits behind some code: PATH, PATH:LINE or a symbol."""
    explanation = explain_code(store, path)
    entries = [*explanation.anchored, *explanation.from_commits, *explanation.sessions]
    parts = [format_entry(entry) for entry in entries]
    parts += map(format_commit, explanation.further_history)
    for commit in explanation.commits:
        author_name = commit.author.partition(" <")[0]
        heading = f"commit {commit.id[:12]} by {author_name}, {commit.time[:10]}"
        parts.append(format_quote(heading, f"{commit.subject}\n{commit.body}"))
    return format_block(parts, if_empty=f"nothing is known about {explanation.place.spec}")


@needs(READ)
def drift(store: Store, range: str = "", staged: bool = False) -> SafeText:
    """Memories whose code has changed: outdated ones first, each with the reason and the diff.
    range (as in git) or staged keeps only those that that change affects."""
    if range and staged:
        raise WrongUsage("give range or staged, not both")
    report = stale.build_report(store, range or None, staged=staged, is_brief=True)
    parts = []
    for item in report[:_MAX_STALE]:
        lines = [format_entry(item.entry)]
        for change in item.changes:
            if change.diff:
                heading = f"Change in {change.anchor.spec}:"
                lines.append(format_quote(heading, "\n".join(change.diff)))
        parts.append("\n".join(lines))
    if len(report) > _MAX_STALE:
        parts.append(f"{len(report) - _MAX_STALE} more are stale.")
    return format_block(parts, if_empty="no memory is stale")


@needs(READ, name=WRITE)
def scope(store: Store, action: Literal["list", "add"] = "list", name: str = "") -> SafeText:
    """List the scopes (shared, personal, and those private to this clone), or add a private one."""
    if action == "add":
        return format_line(f"added the private scope {scopes.add(store, name)}")
    counts = [
        f"{scope_name}: {pluralize(count, 'memory', 'memories')}"
        for scope_name, count in scopes.count_memories(store).items()
    ]
    return format_line("; ".join(counts))


@needs(READ)
def status(store: Store) -> object:
    """How many memories are visible, waiting, unpublished or outdated; the last fetch and
    failure."""
    return build_report(store).as_json()


TOOLS = [
    Tool(recall),
    Tool(remember),
    Tool(show),
    Tool(forget),
    Tool(confirm),
    Tool(why),
    Tool(drift),
    Tool(handoff),
    Tool(inbox),
    Tool(scope),
    Tool(status),
]
