"""What the memories are about, topic by topic, and how much of each is stale."""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from git_cairn.errors import CairnError, WrongUsage
from git_cairn.llm.switches import is_on
from git_cairn.memories import selection
from git_cairn.records.entry import Entry
from git_cairn.records.format import JsonObject, derive_id
from git_cairn.search import model
from git_cairn.search.neighbours import load_unit_vectors
from git_cairn.store.entries import Filters
from git_cairn.store.queries import docs as queries
from git_cairn.store.store import Store
from git_cairn.store.view import View
from git_cairn.text import one_line

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

_WORDS_IN_A_LABEL = 3
_MAX_SUMMARIZED_TOPICS = 20
_MAX_SUMMARIZED_MEMBERS = 12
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
            "id": self.id,
            "label": self.label,
            "keywords": self.keywords,
            "summary": self.summary,
            "stale": self.stale,
            "x": self.x,
            "y": self.y,
            "size": len(self.members),
            "stale_share": round(self.stale / len(self.members), 3),
            "members": [_describe_member(member) for member in self.members],
        }


@dataclass(frozen=True, slots=True)
class Insights:
    topics: list[Topic]
    unclustered: list[Entry]
    vectors: str
    """`model`, or `words` where there is none or it gives no vectors for these memories."""

    @property
    def memories(self) -> int:
        return len(self.unclustered) + sum(len(topic.members) for topic in self.topics)

    @property
    def stale(self) -> int:
        in_topics = sum(topic.stale for topic in self.topics)
        return in_topics + sum(entry.stale for entry in self.unclustered)

    def get_topic(self, number: int) -> Topic:
        if not 1 <= number <= len(self.topics):
            raise WrongUsage(f"there is no topic {number}; there are {len(self.topics)}")
        return self.topics[number - 1]

    def as_json(self) -> JsonObject:
        return {
            "memories": self.memories,
            "stale": self.stale,
            "vectors": self.vectors,
            "topics": [topic.as_json() for topic in self.topics],
            "unclustered": [entry.id for entry in self.unclustered],
        }


class _Group(NamedTuple):
    """A topic as it is cached. Its members are indexes into the sorted memories."""

    members: list[int]
    keywords: list[str]
    x: float
    y: float
    label: str = ""
    summary: str | None = None
    """The label and the summary are the language model's."""


def compute_insights(
    store: Store, view: View, filters: Filters = _ALL, *, min_size: int | None = None
) -> Insights:
    """Group the memories into topics.

    The grouping is cached until the memories change, and drift is checked each time.
    """
    if min_size is not None and min_size < 2:
        raise WrongUsage("a topic has at least 2 memories")
    memories = selection.list_memories(store, view, filters._replace(kinds=["memory"]))
    memories.sort(key=lambda entry: (entry.text, entry.id))
    fingerprint = _find_model_fingerprint(store)
    cache_key = _make_cache_key(memories, fingerprint, min_size)
    groups = _load_groups(store, cache_key)

    meanings = None
    if groups is None and fingerprint and memories:
        meanings = load_unit_vectors(store, memories)
        if meanings is None:
            # What words alone give must not be kept as the model's, whose vectors may yet come.
            fingerprint = None
            cache_key = _make_cache_key(memories, fingerprint, min_size)
            groups = _load_groups(store, cache_key)
    if groups is None:
        groups = _find_groups(memories, meanings, min_size)
        _save_groups(store, cache_key, groups)
    if is_on(store, "summarize"):
        largest = groups[:_MAX_SUMMARIZED_TOPICS]
        groups[: len(largest)] = [_summarize_group(store, group, memories) for group in largest]
        _save_groups(store, cache_key, groups)
    else:
        groups = [group._replace(label="", summary=None) for group in groups]

    topics = [_make_topic(number, group, memories) for number, group in enumerate(groups, 1)]
    grouped = {index for group in groups for index in group.members}
    unclustered = [entry for index, entry in enumerate(memories) if index not in grouped]
    vectors = "model" if fingerprint else "words"
    return Insights(topics, unclustered, vectors)


def _describe_member(entry: Entry) -> JsonObject:
    text = one_line(entry.text[:1000], 200)
    return {"id": entry.id, "type": entry.type, "text": text, "drift": entry.drift}


def _find_model_fingerprint(store: Store) -> str | None:
    try:
        embedder = model.load(store.settings)
    except CairnError as error:
        store.warnings.append(f"grouping by words alone: {error}")
        return None
    return embedder.fingerprint if embedder else None


def _make_cache_key(
    memories: Sequence[Entry], fingerprint: str | None, min_size: int | None
) -> str:
    return derive_id(ascii((fingerprint, min_size)), *(entry.row.name for entry in memories))


def _load_groups(store: Store, cache_key: str) -> list[_Group] | None:
    cache = json.loads(queries.load_topic_cache(store) or "{}")
    if cache_key not in cache:
        return None
    return [_Group(*fields) for fields in cache[cache_key]]


def _save_groups(store: Store, cache_key: str, groups: list[_Group]) -> None:
    queries.save_topic_cache(store, json.dumps({cache_key: groups}))


def _find_groups(
    memories: Sequence[Entry], meanings: NDArray[np.float32] | None, min_size: int | None
) -> list[_Group]:
    if len(memories) < 2:
        return []
    from git_cairn.insights import clusters

    texts = [" ".join([*entry.tags, entry.text]) for entry in memories]
    min_size = min_size or clusters.choose_min_size(len(memories))
    return [_Group(*cluster) for cluster in clusters.find_clusters(texts, meanings, min_size)]


def _summarize_group(store: Store, group: _Group, memories: Sequence[Entry]) -> _Group:
    if group.summary:
        return group
    from git_cairn.llm.summaries import summarize_topic

    typical = [memories[index].text for index in group.members[:_MAX_SUMMARIZED_MEMBERS]]
    label, summary = summarize_topic(store, typical) or ("", None)
    return group._replace(label=label, summary=summary)


def _make_topic(number: int, group: _Group, memories: Sequence[Entry]) -> Topic:
    members = [memories[index] for index in group.members]
    label = group.label or ", ".join(group.keywords[:_WORDS_IN_A_LABEL])
    label = label or one_line(members[0].text, 40)
    return Topic(number, label, group.keywords, group.summary, members, group.x, group.y)
