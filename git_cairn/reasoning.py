"""Reasoning: numbered thoughts towards a goal, which may fork, and whose conclusion becomes a decision.

Each thought is an entry of its own, so two people may add to one reasoning at once.
"""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass

from git_cairn import when
from git_cairn.errors import CairnError, NoMatch, WrongUsage
from git_cairn.memories import draft as drafts
from git_cairn.memories.draft import Draft
from git_cairn.memories.remember import remember
from git_cairn.records.entry import Entry
from git_cairn.records.format import JsonObject, new_id
from git_cairn.records.revision import SHARED
from git_cairn.store import entries, placement, removal
from git_cairn.store.entries import Filters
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
        return self.entry.body.get("decision")

    def as_json(self) -> JsonObject:
        shown = self.entry.as_json()
        place = {
            "n": self.n,
            "after": self.after,
            "fork": self.fork,
            "conclusion": self.decision is not None,
        }
        return {
            **place,
            **{key: shown[key] for key in ("id", "text", "author", "agent", "created")},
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
    def decision(self) -> str | None:
        return next(
            (thought.decision for thought in reversed(self.thoughts) if thought.decision), None
        )

    @property
    def status(self) -> str:
        return "concluded" if self.decision else "open"

    @property
    def forks(self) -> list[str]:
        return list(
            dict.fromkeys(thought.fork for thought in self.thoughts if thought.fork != MAIN)
        )

    @property
    def updated(self) -> str:
        return max(
            entry.updated for entry in (self.head, *(thought.entry for thought in self.thoughts))
        )

    def as_json(self) -> JsonObject:
        head = self.head.as_json()
        return {
            "id": self.id,
            "kind": "thinking",
            "goal": self.goal,
            "status": self.status,
            "decision": self.decision,
            **{key: head[key] for key in ("scope", "author", "created")},
            "updated": when.format_shown(self.updated),
            "forks": self.forks,
            "thoughts": [thought.as_json() for thought in self.thoughts],
        }


def start(store: Store, goal: str, *, scope: str | None = None, redact: bool = False) -> Reasoning:
    return find(store, _write(store, Draft(goal, scope=scope, redact=redact), {"n": 0}))


def add(
    store: Store, typed_id: str, text: str, *, fork: str | None = None, redact: bool = False
) -> Reasoning:
    """At the end of `main`, or of that fork."""
    with store.index.lock():
        reasoning = _open(store, typed_id)
        return _follow(store, reasoning, Draft(text, redact=redact), *_end_of(reasoning, fork))


def fork(
    store: Store,
    typed_id: str,
    text: str,
    *,
    after: int | None = None,
    name: str | None = None,
    redact: bool = False,
) -> Reasoning:
    """A new line, from the thought with that number or else from the end of `main`."""
    with store.index.lock():
        reasoning = _open(store, typed_id)
        taken = [MAIN, *reasoning.forks]
        name = (
            _spelled(name)
            if name
            else next(n for i in range(len(taken)) if (n := f"fork-{i + 1}") not in taken)
        )
        if not re.fullmatch(r"[a-z0-9_][a-z0-9_.-]{0,63}", name):
            raise WrongUsage(
                "a fork's name is up to 64 letters, digits, dots, hyphens and underscores"
            )
        if name in taken:
            raise CairnError(
                f"the fork {name} exists; go on with `git cairn think add {reasoning.id} --fork {name}`"
            )
        if after is not None and not 0 <= after <= len(reasoning.thoughts):
            raise NoMatch(
                f"there is no thought {after}; give 0 for the goal, or up to {len(reasoning.thoughts)}"
            )
        start = _end_of(reasoning, None)[1] if after is None else after
        return _follow(store, reasoning, Draft(text, redact=redact), name, start)


def conclude(store: Store, typed_id: str, draft: Draft, *, fork: str | None = None) -> Reasoning:
    """The decision is written first, so that running this again after a crash finishes the job."""
    reasoning = _open(store, typed_id)
    end = _end_of(reasoning, fork)
    scope, source = draft.scope or reasoning.head.scope, draft.source or f"think:{reasoning.id}"
    decision = remember(store, draft._replace(type="decision", scope=scope, source=source)).entry
    # The last thought is in the reasoning's scope, which a decision that was kept out of it must not reach.
    said = (
        decision.text
        if decision.scope in (SHARED, reasoning.head.scope)
        else "Decided in another scope."
    )
    return _follow(store, reasoning, Draft(said), *end, decision=decision.id)


def find(store: Store, typed_id: str) -> Reasoning:
    """The ID of any of its thoughts will do."""
    try:
        entry = entries.find(store, typed_id, ["thought"], anywhere=True)
    except NoMatch as error:
        raise NoMatch(str(error).replace("list --all-branches", "think list")) from None
    head_id = entry.body.get("about", entry.id)
    for view in (store.view, store.view_everything()):
        if found := _assembled(
            entries.iter_newest(store, view, _THOUGHTS, "? IN (r.id, r.about)", [head_id])
        ):
            return found[0]
    raise NoMatch(
        f"the reasoning {head_id} was removed; `git cairn think list` shows what there is"
    )


def list_reasonings(store: Store, view: View, status: str = "all") -> list[Reasoning]:
    """The most recently worked on first."""
    if status not in STATUSES:
        raise WrongUsage(f"the status is one of {', '.join(STATUSES)}")
    found = (
        one
        for one in _assembled(entries.iter_newest(store, view, _THOUGHTS))
        if status in ("all", one.status)
    )
    return sorted(found, key=lambda one: one.updated, reverse=True)


def remove(store: Store, typed_id: str) -> Reasoning:
    """Its decision, if it has one, stays."""
    reasoning = _visible(store, typed_id)
    removal.hide(store, [reasoning.head, *(thought.entry for thought in reasoning.thoughts)])
    return reasoning


def _visible(store: Store, typed_id: str) -> Reasoning:
    reasoning = find(store, typed_id)
    if entries.load_by_id(store, store.view, reasoning.id) is None:
        branch = one_line(reasoning.head.body.get("branch", "another branch"))
        raise NoMatch(f"{reasoning.id} was started on {branch}; switch to that branch, or merge it")
    return reasoning


def _open(store: Store, typed_id: str) -> Reasoning:
    reasoning = _visible(store, typed_id)
    if reasoning.decision:
        raise CairnError(
            f"{reasoning.id} is concluded; `git cairn revise {reasoning.decision}` changes its decision"
        )
    return reasoning


def _spelled(name: str) -> str:
    return "-".join(name.lower().split())


def _end_of(reasoning: Reasoning, fork: str | None) -> tuple[str, int]:
    name = _spelled(fork or MAIN)
    if name not in (known := [MAIN, *reasoning.forks]):
        raise NoMatch(
            f"there is no fork {one_line(name, 64)}; use {', '.join(known)}, or run `git cairn think fork`"
        )
    return name, max(
        (thought.n for thought in reasoning.thoughts if thought.fork == name), default=0
    )


def _follow(
    store: Store, reasoning: Reasoning, draft: Draft, fork: str, after: int, **more: str
) -> Reasoning:
    steps = [reasoning.head, *(thought.entry for thought in reasoning.thoughts)]
    place = {"about": reasoning.id, "n": steps[-1].body["n"] + 1, "after": steps[after].id}
    _write(
        store,
        draft._replace(scope=reasoning.head.scope),
        {**place, "fork": None if fork == MAIN else fork, **more},
    )
    return find(store, reasoning.id)


def _write(store: Store, draft: Draft, fields: JsonObject) -> str:
    store.check_may_write()
    content, thought_id = drafts.apply_draft(store, draft), new_id()
    own = {
        "id": thought_id,
        "text": content.text,
        "scope": content.scope,
        "created": when.now(),
    }
    placement.write(
        store,
        [("thought", {**fields, **own, "supersedes": []})],
        drafts.choose_place(store, draft, content),
    )
    return thought_id


def _assembled(found: Iterable[Entry]) -> list[Reasoning]:
    """Thoughts that were written at once, in two clones, claim the same number. So they are counted again."""
    grouped: dict[str, list[Entry]] = {}
    for entry in sorted(
        found, key=lambda one: ("about" in one.body, one.body["n"], one.created, one.id)
    ):
        grouped.setdefault(entry.body.get("about", entry.id), []).append(entry)
    reasonings = []
    for head_id, (head, *rest) in grouped.items():
        number = {entry.id: n for n, entry in enumerate(rest, 1)}
        thoughts = [
            Thought(
                number[one.id],
                number.get(one.body.get("after", ""), 0),
                one.body.get("fork", MAIN),
                one,
            )
            for one in rest
        ]
        reasonings += [Reasoning(head, thoughts)] if head.id == head_id else []
    return reasonings
