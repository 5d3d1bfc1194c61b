"""Reasoning: numbered thoughts towards a goal, which may fork, and which end in a decision.

Each thought is an entry of its own, so two people may add to one reasoning at once.
"""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import count

from git_cairn import when
from git_cairn.errors import CairnError, NoMatch, VersionConflict, WrongUsage
from git_cairn.memories import draft as drafts
from git_cairn.memories.draft import Draft
from git_cairn.memories.remember import remember
from git_cairn.records import changes
from git_cairn.records.entry import Entry
from git_cairn.records.format import JsonObject, derive_id, new_id
from git_cairn.records.revision import Content
from git_cairn.records.thought import ThoughtFields, ThoughtRevision
from git_cairn.store import entries, placement, privacy, removal, versions
from git_cairn.store.entries import Filters
from git_cairn.store.queries import docs as queries
from git_cairn.store.store import Store
from git_cairn.store.view import View
from git_cairn.text import one_line

MAIN = "main"
STATUSES = ("open", "concluded", "all")
_THOUGHTS = Filters(["thought"])


@dataclass(frozen=True, slots=True)
class Thought:
    n: int
    after: int
    """The number of the thought that it follows; 0 is the goal."""
    fork: str
    entry: Entry

    @property
    def decision(self) -> str | None:
        return _get_record(self.entry).decision

    def as_json(self) -> JsonObject:
        entry = self.entry.as_json()
        return {
            "n": self.n,
            "after": self.after,
            "fork": self.fork,
            "conclusion": self.decision is not None,
            **{name: entry[name] for name in ("id", "text", "author", "agent", "created")},
        }


@dataclass(frozen=True, slots=True)
class Reasoning:
    head: Entry
    thoughts: list[Thought]

    @property
    def id(self) -> str:
        return self.head.id

    @property
    def goal(self) -> str:
        return self.head.text

    @property
    def steps(self) -> list[Entry]:
        """The goal and then the thoughts, so that a thought's number is its index."""
        return [self.head, *(thought.entry for thought in self.thoughts)]

    @property
    def decision(self) -> str | None:
        for thought in reversed(self.thoughts):
            if thought.decision:
                return thought.decision
        return None

    @property
    def status(self) -> str:
        return "concluded" if self.decision else "open"

    @property
    def forks(self) -> list[str]:
        names = dict.fromkeys(thought.fork for thought in self.thoughts)
        return [name for name in names if name != MAIN]

    @property
    def updated(self) -> str:
        return max(step.updated for step in self.steps)

    @property
    def version(self) -> str:
        """The number of its thoughts, and a hash of which they are."""
        return f"{len(self.thoughts)}-{derive_id(*(step.version for step in self.steps))}"

    def as_json(self) -> JsonObject:
        head = self.head.as_json()
        return {
            "id": self.id,
            "kind": "thinking",
            "goal": self.goal,
            "status": self.status,
            "decision": self.decision,
            **{name: head[name] for name in ("scope", "author", "created")},
            "updated": when.format_shown(self.updated),
            "version": self.version,
            "forks": self.forks,
            "thoughts": [thought.as_json() for thought in self.thoughts],
        }


def start(store: Store, goal: str, *, scope: str | None = None, redact: bool = False) -> Reasoning:
    goal_id = _write_thought(store, Draft(goal, scope=scope, redact=redact), ThoughtFields())
    return find(store, goal_id)


def add(
    store: Store,
    typed_id: str,
    text: str,
    *,
    fork: str | None = None,
    redact: bool = False,
    version: str | None = None,
) -> Reasoning:
    """Add a thought at the end of `main`, or of that fork."""
    with versions.hold_still(store, is_needed=True):
        reasoning = _find_open(store, typed_id, version)
        fork = _resolve_fork(reasoning, fork)
        draft = Draft(text, redact=redact)
        return _append_thought(store, reasoning, draft, fork, _find_last_number(reasoning, fork))


def fork(
    store: Store,
    typed_id: str,
    text: str,
    *,
    after: int | None = None,
    name: str | None = None,
    redact: bool = False,
    version: str | None = None,
) -> Reasoning:
    """Start a new line, from the thought with that number or else from the end of `main`."""
    with versions.hold_still(store, is_needed=True):
        reasoning = _find_open(store, typed_id, version)
        name = _name_new_fork(reasoning, name)
        if after is None:
            after = _find_last_number(reasoning, MAIN)
        last = len(reasoning.thoughts)
        if not 0 <= after <= last:
            raise NoMatch(f"there is no thought {after}; give 0 for the goal, or up to {last}")
        return _append_thought(store, reasoning, Draft(text, redact=redact), name, after)


def conclude(
    store: Store,
    typed_id: str,
    draft: Draft,
    *,
    fork: str | None = None,
    version: str | None = None,
) -> Reasoning:
    """Remember the decision, and end the reasoning with it.

    The decision is written first, so that running this again after a crash finishes the job.
    """
    with versions.hold_still(store, version is not None):
        reasoning = _find_open(store, typed_id, version)
        fork = _resolve_fork(reasoning, fork)
        draft = draft._replace(
            type="decision",
            scope=draft.scope or reasoning.head.scope,
            source=draft.source or f"think:{reasoning.id}",
        )
        decision = remember(store, draft).entry
        # The last thought is in the reasoning's scope, and a decision kept out of that must stay
        # out.
        text = "Decided in another scope."
        if privacy.may_copy(decision.scope, reasoning.head.scope):
            text = decision.text
        after = _find_last_number(reasoning, fork)
        return _append_thought(store, reasoning, Draft(text), fork, after, decision.id)


def find(store: Store, typed_id: str) -> Reasoning:
    """Return the reasoning that has this ID, or a thought with this ID."""
    try:
        entry = entries.find(store, typed_id, ["thought"], anywhere=True)
    except NoMatch as error:
        raise NoMatch(str(error).replace("list --all-branches", "think list")) from None
    reasoning_id = _get_record(entry).reasoning_id
    seqs = queries.list_part_seqs(store, [reasoning_id])
    for view in (store.view, store.view_everything()):
        reasonings = _assemble_reasonings(entries.iter_newest_among(store, view, _THOUGHTS, seqs))
        if reasonings:
            return reasonings[0]
    raise NoMatch(
        f"the reasoning {reasoning_id} was removed; `git cairn think list` shows what there is"
    )


def list_reasonings(store: Store, view: View, status: str = "all") -> list[Reasoning]:
    """Return the reasonings that have this status, the most recently worked on first."""
    if status not in STATUSES:
        raise WrongUsage(f"the status is one of {', '.join(STATUSES)}")
    reasonings = _assemble_reasonings(entries.iter_newest(store, view, _THOUGHTS))
    wanted = [reasoning for reasoning in reasonings if status in ("all", reasoning.status)]
    return sorted(wanted, key=lambda reasoning: reasoning.updated, reverse=True)


def remove(store: Store, typed_id: str, *, version: str | None = None) -> Reasoning:
    """Forget a reasoning. Its decision, if it has one, stays."""
    with versions.hold_still(store, version is not None):
        reasoning = _find_visible(store, typed_id, version)
        removal.hide(store, reasoning.steps)
    return reasoning


def _get_record(entry: Entry) -> ThoughtRevision:
    return entry.row.record_as(ThoughtRevision)


def _find_visible(store: Store, typed_id: str, version: str | None) -> Reasoning:
    reasoning = find(store, typed_id)
    if entries.load_by_id(store, store.view, reasoning.id) is None:
        branch = one_line(reasoning.head.revision.branch or "another branch")
        raise NoMatch(f"{reasoning.id} was started on {branch}; switch to that branch, or merge it")
    if version is not None and version != reasoning.version:
        raise _describe_conflict(reasoning, version)
    return reasoning


def _describe_conflict(reasoning: Reasoning, version: str) -> VersionConflict:
    shown_count = re.match(r"\d{1,9}", version)
    new_thoughts = reasoning.thoughts
    if shown_count:
        new_thoughts = reasoning.thoughts[int(shown_count[0]) :]
    notes = [
        f"{thought.entry.writer} added thought {thought.n}: {one_line(thought.entry.text, 300)}"
        for thought in new_thoughts
    ]
    message = f"the reasoning {reasoning.id} has changed since it was shown, so nothing was written"
    return VersionConflict(message, notes)


def _find_open(store: Store, typed_id: str, version: str | None) -> Reasoning:
    reasoning = _find_visible(store, typed_id, version)
    if reasoning.decision:
        raise CairnError(
            f"{reasoning.id} is concluded;"
            f" `git cairn revise {reasoning.decision}` changes its decision"
        )
    return reasoning


def _normalize_fork_name(typed: str) -> str:
    return "-".join(typed.lower().split())


def _resolve_fork(reasoning: Reasoning, typed: str | None) -> str:
    name = _normalize_fork_name(typed or MAIN)
    known = [MAIN, *reasoning.forks]
    if name not in known:
        raise NoMatch(
            f"there is no fork {one_line(name, 64)};"
            f" use {', '.join(known)}, or run `git cairn think fork`"
        )
    return name


def _name_new_fork(reasoning: Reasoning, typed: str | None) -> str:
    taken = [MAIN, *reasoning.forks]
    if not typed:
        numbered = (f"fork-{number}" for number in count(1))
        return next(name for name in numbered if name not in taken)
    name = _normalize_fork_name(typed)
    if not re.fullmatch(r"[a-z0-9_][a-z0-9_.-]{0,63}", name):
        raise WrongUsage("a fork's name is up to 64 letters, digits, dots, hyphens and underscores")
    if name in taken:
        raise CairnError(
            f"the fork {name} exists; go on with `git cairn think add {reasoning.id} --fork {name}`"
        )
    return name


def _find_last_number(reasoning: Reasoning, fork: str) -> int:
    return max((thought.n for thought in reasoning.thoughts if thought.fork == fork), default=0)


def _append_thought(
    store: Store,
    reasoning: Reasoning,
    draft: Draft,
    fork: str,
    after: int,
    decision: str | None = None,
) -> Reasoning:
    steps = reasoning.steps
    number = _get_record(steps[-1]).number + 1
    stored_fork = None if fork == MAIN else fork
    fields = ThoughtFields(number, reasoning.id, steps[after].id, stored_fork, decision)
    _write_thought(store, draft._replace(scope=reasoning.head.scope), fields)
    return find(store, reasoning.id)


def _write_thought(store: Store, draft: Draft, fields: ThoughtFields) -> str:
    store.check_may_write()
    checked = drafts.apply_draft(store, draft)
    content = Content(checked.text, checked.scope, other=fields.as_json())
    change = changes.first_revision("thought", new_id(), content)
    placement.write(store, [change], drafts.choose_place(store, draft, content))
    return change.id


def _assemble_reasonings(steps: Iterable[Entry]) -> list[Reasoning]:
    steps_by_reasoning: dict[str, list[Entry]] = {}
    for step in sorted(steps, key=_get_order):
        steps_by_reasoning.setdefault(_get_record(step).reasoning_id, []).append(step)
    return [
        Reasoning(head, _number_thoughts(rest))
        for reasoning_id, (head, *rest) in steps_by_reasoning.items()
        if head.id == reasoning_id
    ]


def _get_order(step: Entry) -> tuple[bool, int, str, str]:
    record = _get_record(step)
    return record.about is not None, record.number, record.created, record.id


def _number_thoughts(steps: list[Entry]) -> list[Thought]:
    """Count the thoughts afresh, since two that were written at once claim the same number."""
    numbers = {step.id: number for number, step in enumerate(steps, 1)}
    thoughts = []
    for step in steps:
        record = _get_record(step)
        after = numbers.get(record.after or "", 0)
        thoughts.append(Thought(numbers[step.id], after, record.fork or MAIN, step))
    return thoughts
