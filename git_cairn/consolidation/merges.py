"""Which near-duplicates can be merged, and what they then become."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from git_cairn import tasks
from git_cairn.consolidation import differences
from git_cairn.consolidation.proposal import Proposal
from git_cairn.records.entry import STALE, Entry
from git_cairn.records.revision import Content, Relation
from git_cairn.search.duplicates import find_duplicate_pairs
from git_cairn.store import validation

_MAX_MEMBERS_COMPARED = 8
_MAX_APPENDED_LENGTH = validation.MAX_TEXT // 8


def propose_merges(memories: Sequence[Entry]) -> list[Proposal]:
    """Return the merges, and then the pairs that are too unlike to merge without a person.

    Each memory is merged into the fullest one that it is itself a near-duplicate of, so likeness
    never chains.
    """
    groups: dict[str, list[Entry]] = {}
    merged_away = set()
    reviews: dict[str, Proposal] = {}
    for kept, other in _iter_pairs(memories):
        if kept.id in merged_away or other.id in merged_away:
            continue
        group = groups.setdefault(kept.id, [kept])
        if any(is_dismissed(member, other) for member in group):
            continue
        objections = (_find_objection(member, other) for member in group[:_MAX_MEMBERS_COMPARED])
        objection = next(filter(None, objections), None)
        if objection:
            review = Proposal("review", "duplicate", f"alike, but for {objection}", [kept, other])
            reviews.setdefault(other.id, review)
        else:
            group.append(other)
            merged_away.add(other.id)
    proposals = [_propose_merge(group) for group in groups.values() if len(group) > 1]
    return proposals + [reviews[other_id] for other_id in reviews if other_id not in merged_away]


def pool_labels(group: Sequence[Entry], base: Content) -> Content:
    """Return `base` with the tags, pin, paths, sound anchors and outward relations of a group."""
    ids = {entry.id for entry in group}
    tags = list(dict.fromkeys(tag for entry in group for tag in entry.tags))
    anchors = {}
    relations = set()
    for entry in group:
        for stored, anchor in zip(entry.revision.anchors, entry.anchors, strict=True):
            if anchor.state not in STALE or not entry.alarming:
                anchors[anchor.spec] = stored
        for relation in entry.revision.relates:
            if relation.id not in ids:
                relations.add((relation.relation, relation.id))
    patterns = dict.fromkeys(pattern for entry in group for pattern in entry.applies_to)
    return base._replace(
        applies_to=tuple(patterns)[: validation.MAX_ANCHORS],
        tags=tuple(tags[: validation.MAX_TAGS]),
        pinned=any(entry.revision.pinned for entry in group),
        anchors=tuple(anchors.values())[: validation.MAX_ANCHORS],
        relates=tuple(Relation(name, target) for name, target in sorted(relations)),
    )


def is_dismissed(entry: Entry, other: Entry) -> bool:
    """Say whether a person has said that both of these are to stay."""
    return other.id in entry.content.distinct_from or entry.id in other.content.distinct_from


def is_contradiction(entry: Entry, other: Entry) -> bool:
    return _contradicts(entry, other) or _contradicts(other, entry)


def _iter_pairs(memories: Sequence[Entry]) -> Iterator[tuple[Entry, Entry]]:
    """Yield the near-duplicates within each scope, the fuller of each pair first."""
    by_scope: dict[str, list[Entry]] = {}
    for entry in sorted(memories, key=lambda entry: (len(entry.text), entry.updated), reverse=True):
        by_scope.setdefault(entry.scope, []).append(entry)
    for members in by_scope.values():
        for fuller, other, _ in find_duplicate_pairs(members):
            yield fuller, other


def _find_objection(entry: Entry, other: Entry) -> str | None:
    """Name what two near-duplicates differ in that may matter."""
    places = {*entry.applies_to, *(anchor.spec for anchor in entry.anchors)}
    other_places = {*other.applies_to, *(anchor.spec for anchor in other.anchors)}
    if not (places <= other_places or other_places <= places):
        return "the code that they are about"
    types = {entry.type, other.type}
    # A plain note can be merged with any type but a task.
    if len(types) > 1 and ("note" not in types or "task" in types):
        return "their types"
    if tasks.is_open(entry) != tasks.is_open(other):
        return "their tags"
    if is_contradiction(entry, other):
        return "one's saying that it contradicts the other"
    if len(entry.text) > _MAX_APPENDED_LENGTH and not differences.contains(entry.text, other.text):
        return "their length"
    return differences.find_difference(entry.text, other.text)


def _contradicts(entry: Entry, other: Entry) -> bool:
    return Relation("contradicts", other.id) in entry.revision.relates


def _propose_merge(group: list[Entry]) -> Proposal:
    kept = group[0]
    content = _merge_contents(group)
    detail = "they say the same" if content.text == kept.text else "alike, and each wording stays"
    return Proposal("merge", "duplicate", detail, group, content, kept.id)


def _merge_contents(group: list[Entry]) -> Content:
    """Return the merged memory. A wording with words of its own goes below, so none is lost."""
    texts: list[str] = []
    for entry in group:
        if not any(differences.contains(text, entry.text) for text in texts):
            texts.append(entry.text)
    sources = dict.fromkeys(entry.revision.source for entry in group if entry.revision.source)
    expiries = [entry.revision.expires or "" for entry in group]
    expires = max(expiries) if all(expiries) else None
    content = pool_labels(group, group[0].content)._replace(
        text="\n\n".join(texts),
        type=next((entry.type for entry in group if entry.type != "note"), "note"),
        source="; ".join(sources)[: validation.MAX_SOURCE],
        expires=expires,
    )
    return validation.normalize_content(content)
