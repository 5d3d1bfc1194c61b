"""What the memories are about, topic by topic, and how much of each is stale."""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import dataclass

from git_cairn.errors import CairnError, WrongUsage
from git_cairn.llm.switches import is_on
from git_cairn.memories import selection
from git_cairn.records.entry import Entry
from git_cairn.records.format import JsonObject, derive_id
from git_cairn.search import model
from git_cairn.search.neighbours import load_unit_vectors
from git_cairn.store.entries import Filters
from git_cairn.store.index import database
from git_cairn.store.store import Store
from git_cairn.store.view import View
from git_cairn.text import one_line

_CACHE = "insights"
_LABEL_WORDS, _SUMMARIZED_TOPICS, _SUMMARIZED_MEMBERS = 3, 20, 12
_ALL = Filters()


@dataclass(frozen=True, slots=True)
class Topic:
    id: int
    label: str
    keywords: list[str]
    summary: str | None
    members: list[Entry]
    """The most typical first."""
    x: float
    y: float

    @property
    def stale(self) -> int:
        return sum(member.stale for member in self.members)

    def as_json(self) -> JsonObject:
        return {
            **{
                key: getattr(self, key)
                for key in ("id", "label", "keywords", "summary", "stale", "x", "y")
            },
            "size": len(self.members),
            "stale_share": round(self.stale / len(self.members), 3),
            "members": [
                {
                    "id": one.id,
                    "type": one.type,
                    "text": one_line(one.text[:1000], 200),
                    "drift": one.drift,
                }
                for one in self.members
            ],
        }


@dataclass(frozen=True, slots=True)
class Insights:
    topics: list[Topic]
    unclustered: list[Entry]
    vectors: str
    """`model`, or `words` where there is none."""

    @property
    def memories(self) -> int:
        return len(self.unclustered) + sum(len(topic.members) for topic in self.topics)

    @property
    def stale(self) -> int:
        return sum(entry.stale for entry in self.unclustered) + sum(
            topic.stale for topic in self.topics
        )

    def as_json(self) -> JsonObject:
        return {
            **{key: getattr(self, key) for key in ("memories", "stale", "vectors")},
            "topics": [topic.as_json() for topic in self.topics],
            "unclustered": [entry.id for entry in self.unclustered],
        }


def compute_insights(
    store: Store, view: View, filters: Filters = _ALL, *, min_size: int | None = None
) -> Insights:
    """The grouping is kept until the memories change; drift is checked each time."""
    if min_size is not None and min_size < 2:
        raise WrongUsage("a topic has at least 2 memories")
    found = sorted(
        selection.list_memories(store, view, filters._replace(kinds=["memory"])),
        key=lambda e: (e.text, e.id),
    )
    static = _model(store)
    asked = derive_id(
        ascii((static and static.fingerprint, min_size)), *(entry.row.name for entry in found)
    )
    kept = json.loads(database.get_meta(store.db, _CACHE) or "{}")
    groups = kept.get(asked) or _groups(store, found, static is not None, min_size)
    summarized = is_on(store, "summarize")
    for group in groups[:_SUMMARIZED_TOPICS] if summarized else ():
        from git_cairn.llm.summaries import summarize_topic

        typical = [found[place].text for place in group["members"][:_SUMMARIZED_MEMBERS]]
        group["told"] = group.get("told") or summarize_topic(store, typical)
    if summarized or asked not in kept:
        database.put_meta(store.db, _CACHE, json.dumps({asked: groups}))
    topics = [_topic(number, group, found, summarized) for number, group in enumerate(groups, 1)]
    placed = {place for group in groups for place in group["members"]}
    return Insights(
        topics,
        [e for place, e in enumerate(found) if place not in placed],
        "model" if static else "words",
    )


def _model(store: Store) -> model.Model | None:
    try:
        return model.load(store.settings)
    except CairnError as error:
        store.warnings.append(f"grouping by words alone: {error}")
        return None


def _groups(
    store: Store, found: Sequence[Entry], with_model: bool, min_size: int | None
) -> list[JsonObject]:
    if len(found) < 2:
        return []
    from git_cairn.insights import clusters

    texts = [" ".join([*entry.tags, entry.text]) for entry in found]
    meanings = load_unit_vectors(store, found) if with_model else None
    return [
        one._asdict()
        for one in clusters.clusters(texts, meanings, min_size or clusters.default_size(len(found)))
    ]


def _topic(number: int, group: JsonObject, found: Sequence[Entry], summarized: bool) -> Topic:
    members = [found[place] for place in group["members"]]
    label, summary = (summarized and group.get("told")) or ("", None)
    label = label or ", ".join(group["keywords"][:_LABEL_WORDS]) or one_line(members[0].text, 40)
    return Topic(number, label, group["keywords"], summary, members, group["x"], group["y"])
