"""Tidying: proposals to merge, retire and fold memories, and carrying them out. `unforget` undoes any of it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from git_cairn import caches, tasks, when
from git_cairn.consolidation import differences
from git_cairn.errors import CairnError, WrongUsage
from git_cairn.llm.switches import is_on
from git_cairn.memories import draft as drafts
from git_cairn.memories import selection
from git_cairn.memories.draft import Draft
from git_cairn.memories.revise import find_live_memory
from git_cairn.records.entry import Entry, list_lineage
from git_cairn.records.format import JsonObject, new_id
from git_cairn.records.revision import PERSONAL, SHARED, parse_content
from git_cairn.search.duplicates import find_duplicate_pairs
from git_cairn.store import entries, placement, removal, scopes, validation
from git_cairn.store.entries import Filters
from git_cairn.store.store import Store

REASONS = ("duplicate", "stale", "expired", "conflict")


@dataclass(frozen=True, slots=True)
class Proposal:
    action: str
    """`merge`, `retire` or `fold`; or `review`, which is for a person to settle."""
    reason: str
    detail: str
    memories: list[Entry]
    content: JsonObject = field(default_factory=dict)
    """Of the memory that they become."""
    applied: bool = False

    @property
    def ids(self) -> list[str]:
        return [entry.id for entry in self.memories]

    @property
    def into(self) -> str | None:
        """A fold's memory has no ID until it is written."""
        return self.content.get("id")

    @property
    def text(self) -> str | None:
        return self.content.get("text")

    @property
    def scope(self) -> str | None:
        return self.content.get("scope")

    def as_json(self) -> JsonObject:
        keys = ("action", "reason", "detail", "ids", "into", "text", "scope", "applied")
        return {
            **{key: getattr(self, key) for key in keys},
            "memories": [one.as_json() for one in self.memories],
        }


def propose(
    store: Store, typed_ids: Sequence[str] = (), *, only: Sequence[str] = ()
) -> list[Proposal]:
    """About these memories, or all of this repository's that the work tree sees."""
    if not set(only) <= set(REASONS):
        raise WrongUsage(f"a reason is one of {', '.join(REASONS)}")
    wanted, view = only or REASONS, store.view
    found = _named(store, typed_ids) or [
        entry
        for expired in (False, True)
        for entry in entries.iter_newest(store, view, Filters(expired=expired))
        if entry.scope != PERSONAL or not store.in_repository
    ]
    found = selection.with_drift(store, view, found)
    sound = [entry for entry in found if not (entry.expired or entry.stale or entry.rivals)]
    proposals = [*_duplicates(sound)] if "duplicate" in wanted else []
    proposals += (_retirement(entry) for entry in found if entry.expired or entry.stale)
    if "conflict" in wanted and is_on(store, "conflicts"):
        from git_cairn.llm.labels import find_conflicts

        pairs = find_conflicts(store, [entry for entry in sound if entry.type == "rule"])
        proposals += (
            Proposal("review", "conflict", why or "they conflict", [a, b]) for a, b, why in pairs
        )
    return [proposal for proposal in proposals if proposal.reason in wanted]


def fold(
    store: Store,
    typed_ids: Sequence[str],
    summary: str,
    *,
    scope: str | None = None,
    type: str | None = None,
    redact: bool = False,
) -> Proposal:
    """One new memory in place of these. It is shared only if `scope` says so, or one of them is."""
    found = selection.with_drift(store, store.view, _named(store, typed_ids))
    if not found:
        raise WrongUsage("a summary needs the IDs of the memories that it replaces")
    theirs, types = {entry.scope for entry in found}, {entry.type for entry in found}
    if not (scope or SHARED in theirs or len(theirs) == 1):
        raise WrongUsage(
            f"these are in the scopes {', '.join(sorted(theirs))}; choose one with --scope"
        )
    target = (
        scopes.resolve(store, scope) if scope else SHARED if SHARED in theirs else found[0].scope
    )
    # Labels go from one scope to another only when that was asked for outright.
    before = _pooled(
        store, [entry for entry in found if scope or entry.scope == target], found, target
    )
    draft = Draft(
        summary, type or (types.pop() if len(types) == 1 else "note"), scope=target, redact=redact
    )
    return Proposal(
        "fold",
        "asked",
        f"into one memory in the {target} scope",
        found,
        drafts.apply_draft(store, draft, parse_content(before)).as_fields(),
    )


def apply(store: Store, proposals: Sequence[Proposal]) -> list[Proposal]:
    """One write. It refuses if any of the memories has changed since it was proposed."""
    store.check_may_write()
    done = [_with_id(one) if one.action != "review" else one for one in proposals]
    acting = [proposal for proposal in done if proposal.applied]
    with store.index.lock():
        named = [entry for proposal in acting for entry in proposal.memories]
        now = entries.load_by_ids(store, store.view, (entry.id for entry in named))
        for entry in named:
            if (
                entry.id not in now
                or now[entry.id].forgotten
                or now[entry.id].row.name != entry.row.name
            ):
                raise CairnError(
                    f"{entry.id} has changed in the meantime; run `git cairn consolidate` again"
                )
        anchored = {anchor["path"] for one in acting for anchor in one.content.get("anchors", ())}
        here = placement.place_here(store, anchored)
        placement.write_each(
            store, [item for proposal in acting for item in _items(store, proposal, here)]
        )
    if acting:
        caches.warm(store)
    return done


def _named(store: Store, typed_ids: Sequence[str]) -> list[Entry]:
    return list(
        {
            entry.id: entry for entry in (find_live_memory(store, typed) for typed in typed_ids)
        }.values()
    )


def _retirement(entry: Entry) -> Proposal:
    if entry.expired:
        return Proposal("retire", "expired", f"it expired on {entry.body['expires'][:10]}", [entry])
    detail = "its code is gone" if entry.drift == "gone" else "its code has changed"
    if entry.body.get("pinned") or entry.type == "rule" or entry.rivals or tasks.is_open(entry):
        return Proposal("review", "stale", f"{detail}; confirm, revise or forget it", [entry])
    return Proposal("retire", "stale", detail, [entry])


def _duplicates(found: list[Entry]) -> Iterator[Proposal]:
    """Each is merged into the fullest one that it is itself a near-duplicate of, so likeness never chains."""
    by_scope: dict[str, list[Entry]] = {}
    for entry in sorted(found, key=lambda one: (len(one.text), one.updated), reverse=True):
        by_scope.setdefault(entry.scope, []).append(entry)
    groups: dict[str, list[Entry]] = {}
    merged, doubts = set[str](), dict[str, Proposal]()
    for kept, other, _ in (
        pair for members in by_scope.values() for pair in find_duplicate_pairs(members)
    ):
        if kept.id in merged or other.id in merged:
            continue
        group = groups.setdefault(kept.id, [kept])
        if doubt := next(filter(None, (_doubt(member, other) for member in group[:8])), None):
            doubts.setdefault(
                other.id, Proposal("review", "duplicate", f"alike, but for {doubt}", [kept, other])
            )
        else:
            group.append(other)
            merged.add(other.id)
    for group in groups.values():
        if len(group) > 1:
            content = _merged(group)
            detail = (
                "they say the same"
                if content["text"] == group[0].text
                else "alike, and each wording stays"
            )
            yield Proposal("merge", "duplicate", detail, group, content)
    yield from (doubt for other_id, doubt in doubts.items() if other_id not in merged)


def _doubt(one: Entry, other: Entry) -> str | None:
    places = [{anchor.spec for anchor in entry.anchors} for entry in (one, other)]
    types = {one.type, other.type}
    facts = (
        ("the code that they are about", not (places[0] <= places[1] or places[1] <= places[0])),
        ("their types", len(types) > 1 and (len(types - {"note"}) > 1 or "task" in types)),
        ("their tags", tasks.is_open(one) != tasks.is_open(other)),
        (
            "one's saying that it contradicts the other",
            _contradicts(one, other) or _contradicts(other, one),
        ),
        (
            "their length",
            len(one.text) > validation.MAX_TEXT // 8
            and not differences.contains(one.text, other.text),
        ),
    )
    return next((what for what, differs in facts if differs), None) or differences.difference(
        one.text, other.text
    )


def _contradicts(one: Entry, other: Entry) -> bool:
    return {"relation": "contradicts", "id": other.id} in one.body.get("relates", ())


def _merged(group: list[Entry]) -> JsonObject:
    """A wording that has words of its own is kept below the first, so a merge loses none."""
    texts: list[str] = []
    for entry in group:
        texts += (
            [] if any(differences.contains(text, entry.text) for text in texts) else [entry.text]
        )
    kept = {
        key: value
        for key, value in group[0].row.content.items()
        if key not in ("expires", "relates", "copy_of")
    }
    ends = [entry.body.get("expires") for entry in group]
    own = {
        "text": "\n\n".join(texts),
        "type": next((entry.type for entry in group if entry.type != "note"), "note"),
        "source": "; ".join(dict.fromkeys(filter(None, (one.body.get("source") for one in group))))[
            : validation.MAX_SOURCE
        ],
        "expires": all(ends) and max(map(str, ends)),
    }
    content = validation.normalize_content(parse_content({**kept, **_together(group), **own}))
    return {**content.as_fields(), "id": group[0].id, "created": group[0].created}


def _together(group: Sequence[Entry]) -> JsonObject:
    """The tags, pin, sound anchors and outward relations of them all."""
    ids = {entry.id for entry in group}
    relates = {
        (one["relation"], one["id"]) for entry in group for one in entry.body.get("relates", ())
    }
    anchors = {
        now.spec: stored
        for entry in group
        for stored, now in zip(entry.body.get("anchors", ()), entry.anchors, strict=True)
        if now.state not in ("changed", "gone")
    }
    return {
        "tags": list(dict.fromkeys(tag for entry in group for tag in entry.tags))[
            : validation.MAX_TAGS
        ],
        "pinned": any(entry.body.get("pinned") for entry in group),
        "anchors": list(anchors.values())[: validation.MAX_ANCHORS],
        "relates": [
            {"relation": how, "id": other} for how, other in sorted(relates) if other not in ids
        ],
    }


def _pooled(store: Store, labelled: list[Entry], found: list[Entry], scope: str) -> JsonObject:
    """A summary describes the code as it is now, so the anchors are taken again."""
    from git_cairn.code.drift.renewal import renew_anchors

    pooled, ids = _together(labelled), {entry.id for entry in found}
    anchored = [entry for entry in found if entry.anchors and PERSONAL not in (scope, entry.scope)]
    anchors = {
        (one.path, one.symbol or one.lines): one.as_json()
        for e in anchored
        for one in renew_anchors(store, e)
    }
    relates = [one for one in pooled["relates"] if one["id"] not in ids]
    # Work that was left to do is not done by being folded with work that is.
    tags = [
        tag
        for tag in pooled["tags"]
        if tag.casefold() != tasks.DONE or not any(map(tasks.is_open, found))
    ]
    return {
        **pooled,
        "tags": tags,
        "relates": relates,
        "anchors": list(anchors.values())[: validation.MAX_ANCHORS],
    }


def _with_id(proposal: Proposal) -> Proposal:
    named = {"id": new_id(), "created": when.now()} if proposal.action == "fold" else {}
    return replace(proposal, content={**proposal.content, **named}, applied=True)


def _items(store: Store, proposal: Proposal, here: placement.Place) -> Iterator[removal.Item]:
    everywhere = [
        entry.row.commit is None for entry in proposal.memories if entry.scope == proposal.scope
    ]
    # What takes the place of a memory that every branch sees must be seen as widely.
    place = placement.EVERYWHERE if everywhere and all(everywhere) else here
    if proposal.into and proposal.content != proposal.memories[0].row.content:
        yield (
            "memory",
            {
                **proposal.content,
                "supersedes": list_lineage(removal.list_visible_rows(store, proposal.into)),
            },
            place,
        )
    why = removal.MERGED_INTO + proposal.into if proposal.into else f"retired: {proposal.detail}"
    for entry in proposal.memories:
        if entry.id != proposal.into:
            yield from removal.plan_forgetting(
                store, [entry], place if entry.row.commit is None else here, why
            )
