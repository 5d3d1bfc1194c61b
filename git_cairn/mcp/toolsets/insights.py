"""A tool for topics."""

from git_cairn.errors import WrongUsage
from git_cairn.insights import topics as grouping
from git_cairn.mcp import results
from git_cairn.mcp.tool import Ready, Tool
from git_cairn.store.store import Store
from git_cairn.text import pluralize

_MAX_TOPICS, _MAX_MEMBERS = 100, 50


def insights(store: Store, topic: int = 0) -> Ready:
    """The topics that the memories fall into, and how much of each is stale; with a topic's number, its memories."""
    found = grouping.compute_insights(store, store.view)
    if not 0 <= topic <= len(found.topics):
        raise WrongUsage(f"there is no topic {topic}; there are {len(found.topics)}")
    if topic:
        chosen = found.topics[topic - 1]
        return results.enclosed(
            [_named(chosen), *map(results.entry, chosen.members[:_MAX_MEMBERS])]
        )
    total = f"{pluralize(len(found.topics), 'topic')} in {pluralize(found.memories, 'memory', 'memories')}"
    return results.enclosed([total, *map(_named, found.topics[:_MAX_TOPICS])])


def _named(topic: grouping.Topic) -> str:
    facts = f"Topic {topic.id}: {pluralize(len(topic.members), 'memory', 'memories')}, {topic.stale} stale"
    return results.attributed(facts, f"{topic.label}\n{topic.summary or ''}".strip())


TOOLS = [Tool(insights)]
