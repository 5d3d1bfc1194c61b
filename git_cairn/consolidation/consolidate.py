"""Proposing to merge, retire and fold memories, and doing it. `unforget` undoes any of it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from git_cairn import caches, tasks
from git_cairn.consolidation import choices, merges
from git_cairn.consolidation.proposal import Proposal as Proposal
from git_cairn.errors import CairnError, WrongUsage
from git_cairn.llm.switches import is_on
from git_cairn.memories import draft as drafts
from git_cairn.memories import selection
from git_cairn.memories.draft import Draft
from git_cairn.memories.revise import find_live_memories
from git_cairn.memories.versions import expect_versions
from git_cairn.records import changes
from git_cairn.records.entry import OUTDATED, Entry, list_lineage
from git_cairn.records.format import new_id
from git_cairn.records.revision import PERSONAL, SHARED, Content
from git_cairn.store import entries, placement, privacy, removal, scopes, validation
from git_cairn.store.entries import Filters
from git_cairn.store.placement import Place, PlacedChange
from git_cairn.store.queries.docs import list_relating_seqs
from git_cairn.store.store import Store

REASONS = ("duplicate", "stale", "expired", "conflict")


class Request(NamedTuple):
    ids: Sequence[str] = ()
    only: Sequence[str] = ()
    summary: str | None = None
    """With one, the memories of `ids` are folded into one. The next three describe that."""
    scope: str | None = None
    type: str | None = None
    redact: bool = False
    apply: bool = False
    keep: str | None = None
    """With one, this memory of `ids` takes the place of the others, in its own words."""
    versions: Sequence[str] = ()
    """Of the memories of `ids`, as they were shown."""


def run(store: Store, request: Request, max_applied: int | None = None) -> list[Proposal]:
    """Return the proposals for a request. If it says so, apply the first `max_applied`."""
    with expect_versions(store, request.ids, request.versions):
        proposals = _make_proposals(store, request)
        if not request.apply:
            return proposals
        applied = apply(store, proposals[:max_applied])
    return applied + proposals[len(applied) :]


def _make_proposals(store: Store, request: Request) -> list[Proposal]:
    if request.summary is not None:
        if request.keep:
            raise WrongUsage("give a summary or a memory to keep, not both")
        scope, type = request.scope, request.type
        return [
            fold(store, request.ids, request.summary, scope=scope, type=type, redact=request.redact)
        ]
    if request.scope or request.type:
        raise WrongUsage("a scope and a type describe a summary; give one too, with IDs")
    if request.keep:
        return [choices.propose_keeping(store, request.ids, request.keep)]
    return propose(store, request.ids, only=request.only)


def propose(
    store: Store, typed_ids: Sequence[str] = (), *, only: Sequence[str] = ()
) -> list[Proposal]:
    """Return proposals about these memories, or about all that the work tree sees."""
    if not set(only) <= set(REASONS):
        raise WrongUsage(f"a reason is one of {', '.join(REASONS)}")
    reasons = only or REASONS
    memories = find_live_memories(store, typed_ids) or _list_candidates(store)
    memories = selection.with_drift(store, store.view, memories)
    sound = [entry for entry in memories if not (entry.expired or entry.alarming or entry.rivals)]

    proposals = []
    if "duplicate" in reasons:
        proposals += merges.propose_merges(sound)
    unsound = [entry for entry in memories if entry.expired or entry.alarming]
    proposals += map(_propose_retirement, sorted(unsound, key=lambda entry: -entry.urgency))
    if "conflict" in reasons:
        paired = {frozenset(proposal.ids) for proposal in proposals}
        conflicts = _propose_conflicts(store, memories, sound)
        proposals += [found for found in conflicts if frozenset(found.ids) not in paired]
    return [proposal for proposal in proposals if proposal.reason in reasons]


def count_contradictions(store: Store) -> int:
    """Count the pairs of memories that are said to disagree, and that nobody has dismissed."""
    stating = entries.iter_newest_among(store, store.view, Filters(), list_relating_seqs(store))
    ids: set[str] = set()
    for entry in stating:
        ids.update([entry.id], (relation.id for relation in entry.revision.relates))
    related = entries.load_by_ids(store, store.view, ids).values()
    pairs = _pair_contradictions([entry for entry in related if _is_candidate(store, entry)])
    open_pairs = [pair for pair in pairs if not merges.is_dismissed(*pair)]
    return len({frozenset((entry.id, other.id)) for entry, other in open_pairs})


def fold(
    store: Store,
    typed_ids: Sequence[str],
    summary: str,
    *,
    scope: str | None = None,
    type: str | None = None,
    redact: bool = False,
) -> Proposal:
    """Propose one new memory in place of these.

    It is shared only if `scope` says so, or one of them is.
    """
    memories = selection.with_drift(store, store.view, find_live_memories(store, typed_ids))
    if not memories:
        raise WrongUsage("a summary needs the IDs of the memories that it replaces")
    target_scope = _choose_scope(store, memories, scope)
    # Labels go from one scope to another only when that was asked for outright.
    label_sources = memories if scope else privacy.filter_copyable(memories, target_scope)
    if len(label_sources) < len(memories) and privacy.quotes_private_text(store, summary):
        raise WrongUsage("the summary quotes a memory that is not shared; choose its --scope")
    labels = _pool_for_summary(store, memories, label_sources, target_scope)
    types = {entry.type for entry in memories}
    common_type = types.pop() if len(types) == 1 else "note"
    draft = Draft(summary, type or common_type, scope=target_scope, redact=redact)
    content = drafts.apply_draft(store, draft, labels)
    detail = f"into one memory in the {target_scope} scope"
    return Proposal("fold", "asked", detail, memories, content)


def apply(store: Store, proposals: Sequence[Proposal]) -> list[Proposal]:
    """Carry out proposals in one write. It refuses if any of their memories has changed since."""
    store.check_may_write()
    outcomes = [_mark_applied(proposal) for proposal in proposals]
    applied = [proposal for proposal in outcomes if proposal.applied]
    contents = [proposal.content for proposal in applied if proposal.content]
    with store.index.lock():
        _check_unchanged(store, [entry for proposal in applied for entry in proposal.memories])
        anchored = {anchor.path for content in contents for anchor in content.anchors}
        here = placement.place_here(store, anchored)
        planned = [
            change for proposal in applied for change in _plan_changes(store, proposal, here)
        ]
        placement.write_each(store, planned)
    if applied:
        caches.warm(store)
    return outcomes


def _list_candidates(store: Store) -> list[Entry]:
    """Return the living and the expired memories."""
    memories = list(entries.iter_newest(store, store.view, Filters()))
    memories += entries.iter_newest(store, store.view, Filters(expired=True))
    return [entry for entry in memories if _is_candidate(store, entry)]


def _is_candidate(store: Store, entry: Entry) -> bool:
    """Say whether tidying looks at an entry unasked. A repository leaves personal ones alone."""
    return entry.kind == "memory" and (entry.scope != PERSONAL or not store.in_repository)


def _propose_retirement(entry: Entry) -> Proposal:
    if entry.revision.expires and entry.expired:
        day = entry.revision.expires[:10]
        return Proposal("retire", "expired", f"it expired on {day}", [entry])
    detail = f"it is {entry.verdict} ({entry.reason})"
    is_protected = entry.revision.pinned or entry.type == "rule" or tasks.is_open(entry)
    if entry.verdict != OUTDATED or is_protected or entry.rivals:
        return Proposal("review", "stale", f"{detail}; confirm, revise or forget it", [entry])
    return Proposal("retire", "stale", detail, [entry])


def _propose_conflicts(store: Store, memories: list[Entry], sound: list[Entry]) -> list[Proposal]:
    """Return the memories that were revised twice at once, and the pairs that disagree."""
    detail = "it was revised twice at once; choose a revision, or write a new one"
    proposals = [
        Proposal("review", "conflict", detail, [entry]) for entry in memories if entry.rivals
    ]

    detail = "the first contradicts the second"
    pairs = [(entry, other, detail) for entry, other in _pair_contradictions(memories)]
    if is_on(store, "conflicts"):
        from git_cairn.llm.labels import find_conflicts

        pairs += find_conflicts(store, [entry for entry in sound if entry.type == "rule"])
    by_ids = {}
    for entry, other, why in pairs:
        if not merges.is_dismissed(entry, other):
            proposal = Proposal("review", "conflict", why or "they conflict", [entry, other])
            by_ids[frozenset(proposal.ids)] = proposal
    return proposals + list(by_ids.values())


def _pair_contradictions(memories: list[Entry]) -> list[tuple[Entry, Entry]]:
    """Return each memory that says it contradicts another of these, with that other."""
    living = {entry.id: entry for entry in memories if not (entry.expired or entry.forgotten)}
    pairs = []
    for entry in living.values():
        for relation in entry.revision.relates:
            other = living.get(relation.id)
            if relation.relation == "contradicts" and other and other.id != entry.id:
                pairs.append((entry, other))
    return pairs


def _choose_scope(store: Store, memories: list[Entry], typed: str | None) -> str:
    if typed:
        return scopes.resolve(store, typed)
    names = sorted({entry.scope for entry in memories})
    if SHARED in names:
        return SHARED
    if len(names) > 1:
        raise WrongUsage(f"these are in the scopes {', '.join(names)}; choose one with --scope")
    return names[0]


def _pool_for_summary(
    store: Store, memories: list[Entry], label_sources: list[Entry], scope: str
) -> Content:
    """Return a summary's labels. It describes the code as it is now, so anchors are taken again."""
    from git_cairn.code.drift.renewal import renew_anchors

    anchors = {}
    for entry in label_sources:
        if entry.anchors and PERSONAL not in (scope, entry.scope):
            for anchor in renew_anchors(store, entry):
                anchors[anchor.path, anchor.symbol or anchor.lines] = anchor
    pooled = merges.pool_labels(label_sources, Content(scope=scope))
    tags = pooled.tags
    # Work that was left to do is not done by being folded with work that is.
    if any(tasks.is_open(entry) for entry in memories):
        tags = tuple(tag for tag in tags if tag.casefold() != tasks.DONE)
    ids = {entry.id for entry in memories}
    return pooled._replace(
        tags=tags,
        relates=tuple(relation for relation in pooled.relates if relation.id not in ids),
        anchors=tuple(anchors.values())[: validation.MAX_ANCHORS],
    )


def _mark_applied(proposal: Proposal) -> Proposal:
    if proposal.action == "review":
        return proposal
    if proposal.action == "fold":
        proposal = proposal._replace(into=new_id())
    return proposal._replace(applied=True)


def _check_unchanged(store: Store, memories: list[Entry]) -> None:
    current = entries.load_by_ids(store, store.view, [entry.id for entry in memories])
    for entry in memories:
        now = current.get(entry.id)
        if now is None or now.forgotten or now.row.name != entry.row.name:
            raise CairnError(
                f"{entry.id} has changed in the meantime; run `git cairn consolidate` again"
            )


def _plan_changes(store: Store, proposal: Proposal, here: Place) -> list[PlacedChange]:
    if not (proposal.content and proposal.into):
        return removal.plan_forgetting(
            store, proposal.memories, here, f"retired: {proposal.detail}"
        )

    # What takes the place of memories that every branch sees must be seen as widely.
    place = here
    in_scope = [entry for entry in proposal.memories if entry.scope == proposal.scope]
    if in_scope and all(entry.row.commit is None for entry in in_scope):
        place = placement.EVERYWHERE

    planned = []
    kept = proposal.memories[0]
    if proposal.into != kept.id:
        change = changes.first_revision("memory", proposal.into, proposal.content)
        planned.append(PlacedChange(change, place))
    elif proposal.content != kept.content:
        lineage = list_lineage(removal.list_visible_rows(store, kept.id))
        change = changes.next_revision(kept.revision, proposal.content, lineage)
        planned.append(PlacedChange(change.with_fields(copy_of=None), place))
    why = removal.MERGED_INTO + proposal.into
    for entry in proposal.memories:
        if entry.id != proposal.into:
            forgetting_place = place if entry.row.commit is None else here
            planned += removal.plan_forgetting(store, [entry], forgetting_place, why)
    return planned
