"""What a range of commits makes stale, teaches and touches, as far as the team can see it."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import PurePosixPath
from typing import TYPE_CHECKING, NamedTuple

from git_cairn.code.drift import stale
from git_cairn.errors import CairnError
from git_cairn.git.repository import Repository, split_range
from git_cairn.handoffs import lookup
from git_cairn.handoffs.handoff import Handoff
from git_cairn.memories import approval, selection
from git_cairn.records.entry import DOUBTFUL, OUTDATED, Entry, Row, fold, group_by_id
from git_cairn.records.format import JsonObject
from git_cairn.records.record import Forget
from git_cairn.review import relevance
from git_cairn.review.warnings import Warnings, check_branch
from git_cairn.store import entries, privacy
from git_cairn.store.ledger.files import OUTBOX
from git_cairn.store.ledger.locations import FETCHED, OWN, SEEN, SESSIONS
from git_cairn.store.queries import review as queries
from git_cairn.store.store import Store
from git_cairn.store.view import View

if TYPE_CHECKING:
    from git_cairn.code.drift.explanation import Stale

COUNTED = (
    "outdated",
    "doubtful",
    "stale",
    "added",
    "revised",
    "forgotten",
    "related",
    "handoffs",
    "sessions",
)


class Revision(NamedTuple):
    entry: Entry
    before: Entry

    @property
    def reworded(self) -> bool:
        return self.entry.text != self.before.text

    def as_json(self) -> JsonObject:
        return {**self.entry.as_json(), "previous": self.before.text}


class Forgetting(NamedTuple):
    entry: Entry
    by: Forget

    @property
    def why(self) -> str | None:
        return self.by.why

    def as_json(self) -> JsonObject:
        return {**self.entry.as_json(), "why": self.why, "forgotten_by": self.by.author}


class Review(NamedTuple):
    base: str
    head: str
    affected: list[Stale]
    """Those whose code it changes, or a constant or helper that they rely on. Outdated first."""
    added: list[Entry]
    revised: list[Revision]
    forgotten: list[Forgetting]
    related: list[Entry]
    """Still valid, and about the touched code. Best first."""
    handoffs: list[Handoff]
    sessions: list[Entry]
    unapproved: list[Entry]
    """The added and revised rules and pinned memories that still need a second person."""
    warnings: Warnings

    @property
    def outdated(self) -> list[Stale]:
        return [item for item in self.affected if item.entry.verdict == OUTDATED]

    @property
    def doubtful(self) -> list[Stale]:
        return [item for item in self.affected if item.entry.verdict == DOUBTFUL]

    @property
    def holding(self) -> list[Entry]:
        return [item.entry for item in self.affected if not item.entry.alarming]

    @property
    def stale(self) -> list[Stale]:
        """Those whose own code it changes, whatever their verdict."""
        return [item for item in self.affected if item.entry.stale]

    @property
    def counts(self) -> dict[str, int]:
        return {name: len(getattr(self, name)) for name in COUNTED}

    @property
    def is_empty(self) -> bool:
        return not (any(self.counts.values()) or any(self.warnings))

    def as_json(self) -> JsonObject:
        lists = {name: [item.as_json() for item in getattr(self, name)] for name in COUNTED}
        unapproved = [entry.as_json() for entry in self.unapproved]
        return {
            "base": self.base,
            "head": self.head,
            **lists,
            "unapproved": unapproved,
            **self.warnings.as_json(),
        }


class _NetEffect(NamedTuple):
    """What a branch does to the memories. One that it both added and forgot is in no list."""

    added: list[Entry]
    revised: list[Revision]
    forgotten: list[Forgetting]


def build_review(store: Store, typed: str) -> Review:
    """Review a range as a forge would: from the merge base, whichever kind of range is typed."""
    repo = store.repo
    left, _, right = split_range(typed)
    target = repo.resolve(left)
    head = repo.resolve(right)
    return review_branch(store, target, head, _find_branch(repo, right, head))


def review_branch(store: Store, target: str, head: str, branch: str | None) -> Review:
    """Review merging `head` into `target`. `branch` is the name under which it was worked on."""
    base = store.repo.git.maybe("merge-base", target, head)
    if not base:
        raise CairnError(
            f"{target[:12]} and {head[:12]} share no history here;"
            " if this clone is shallow, deepen it"
        )
    before = store.view_of([base])
    after = store.view_of([head])
    # The merge also makes stale the memories that the target has gained since the branch was cut.
    merged = after if target == base else store.view_of([head, target])
    merged = merged._replace(commit=head)
    made_stale = privacy.filter_copyable(stale.list_between(store, base, head, merged))
    commits = sorted(before.reach.hidden - after.reach.hidden)
    # The default branch is nobody's change, and a branch with no commit has no pull request.
    if branch == store.repo.default_branch or base == head:
        branch = None
    everywhere = _list_written_everywhere(store, base, head, branch)
    effect = _find_net_effect(store, before, after, commits, everywhere)
    told = {entry.id for entry in (*made_stale, *effect.added)}
    told.update(revision.entry.id for revision in effect.revised)
    valid = privacy.filter_copyable(relevance.list_still_valid(store, merged, base, head))
    written = [*effect.added, *(revision.entry for revision in effect.revised)]
    return Review(
        base=base,
        head=head,
        affected=stale.explain(store, merged, made_stale),
        added=effect.added,
        revised=effect.revised,
        forgotten=effect.forgotten,
        related=[entry for entry in valid if entry.id not in told],
        handoffs=_list_handoffs(store, commits, branch),
        sessions=_list_sessions(store, commits),
        unapproved=approval.select_unapproved(store, written),
        warnings=check_branch(store, target, base, head),
    )


def _find_branch(repo: Repository, typed: str, commit: str) -> str | None:
    """Return the branch that was typed or, as on a CI's detached HEAD, the only one at this tip."""
    options = ("-q", "--verify", "--symbolic-full-name", "--end-of-options")
    named = repo.git.maybe("rev-parse", *options, typed)
    refs = [ref for ref, tip in repo.refs("refs/heads", "refs/remotes").items() if tip == commit]
    if named and named in refs:
        refs = [named]
    names = {_shorten_ref(ref) for ref in refs} - {"HEAD"}
    return names.pop() if len(names) == 1 else None


def _shorten_ref(ref: str) -> str:
    """Return a branch's name, without its remote's."""
    if ref.startswith("refs/heads/"):
        return ref.removeprefix("refs/heads/")
    return ref.split("/", 3)[-1]


def _list_written_everywhere(store: Store, base: str, head: str, branch: str | None) -> set[str]:
    """Return the names of the branch's records that belong to no commit.

    Those are the ones that name the branch, and the ones in its outbox.
    """
    git = store.repo.git
    options = ("-r", "-z", "--name-only", "--diff-filter=A")
    packed = git.fields("diff-tree", *options, base, head, "--", f":/{OUTBOX}")
    names = queries.filter_everywhere(store, (PurePosixPath(path).stem for path in packed))
    if branch:
        # An earlier branch may have had the same name. A rebase moves the base, but keeps the
        # authors' times.
        times = git.text("log", "--no-show-signature", "--format=%at", f"{base}..{head}", "--")
        base_time = git.text("log", "-1", "--no-show-signature", "--format=%ct", base, "--")
        began = min(int(time) for time in (*times.split(), base_time))
        names |= queries.list_everywhere_from(store, branch, began)
    return names


def _find_net_effect(
    store: Store, before: View, after: View, commits: list[str], everywhere: set[str]
) -> _NetEffect:
    written = group_by_id(queries.load_shared_changes(store, commits, everywhere))
    history = queries.load_shared_history(store, written)
    then = _fold_visible(store, before, [row for row in history if row.name not in everywhere])
    now = _fold_visible(store, after, history)
    effect = _NetEffect([], [], [])
    touched = [now[entry_id] for entry_id in written if entry_id in now]
    for entry in selection.with_drift(store, after, touched):
        old = then.get(entry.id)
        if old is None or old.forgotten:
            if not (entry.forgotten or entry.expired):
                effect.added.append(entry)
        elif entry.forgotten:
            forgets = [row.record for row in written[entry.id] if isinstance(row.record, Forget)]
            if forgets:
                effect.forgotten.append(Forgetting(entry, forgets[-1]))
        elif entry.row.name != old.row.name:
            effect.revised.append(Revision(entry, old))
    return effect


def _fold_visible(store: Store, view: View, rows: list[Row]) -> dict[str, Entry]:
    """Return the memories that the view makes of these records alone, by ID."""
    memories = {}
    for entry_rows in group_by_id(row for row in rows if view.sees(row.commit, row.wait)).values():
        entry = fold(entry_rows)
        if entry is None or entry.kind != "memory":
            continue
        if entry.commit:
            entry = entry._replace(commit=queries.find_home(store, view, entry.commit))
        memories[entry.id] = entry
    return memories


def _list_handoffs(store: Store, commits: list[str], branch: str | None) -> list[Handoff]:
    """Return the branch's handoffs by its name or, if it has none, those saved on its commits."""
    handoffs = []
    if branch:
        handoffs = _filter_public(lookup.list_handoffs(store, branch=branch, limit=None))
    if not handoffs:
        handoffs = _filter_public(lookup.list_on_commits(store, commits))
    return [handoff._replace(rivals=tuple(_filter_public(handoff.rivals))) for handoff in handoffs]


def _filter_public(handoffs: Iterable[Handoff]) -> list[Handoff]:
    return [handoff for handoff in handoffs if not handoff.private]


def _list_sessions(store: Store, commits: list[str]) -> list[Entry]:
    """Return the sessions of these commits that were published to the project's own remote.

    Those that went to a remote for sessions may have other readers.
    """
    remote = store.settings.remote
    folders = (OWN, f"{FETCHED}{remote}/", f"{SEEN}{remote}/")
    sources = [f"shared:{folder}{SESSIONS}" for folder in folders]
    published = group_by_id(queries.load_sessions_on(store, commits, sources))
    current = entries.load_by_ids(store, View(), published)
    living = {entry.id for entry in current.values() if not entry.forgotten}
    sessions = [fold(rows) for session_id, rows in published.items() if session_id in living]
    return [entry for entry in sessions if entry]
