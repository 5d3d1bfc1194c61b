"""A tool for topics."""

from git_cairn.insights.topics import Topic, compute_insights
from git_cairn.mcp.results import format_block, format_entry, format_quote
from git_cairn.mcp.tool import SafeText, Tool
from git_cairn.store.modes import READ, needs
from git_cairn.store.store import Store
from git_cairn.text import pluralize

_MAX_TOPICS = 100
_MAX_MEMBERS = 50


@needs(READ)
def insights(store: Store, topic: int = 0) -> SafeText:
    """The topics that the memories fall into, and how much of each is stale; with a topic's
    number, its memories."""
    report = compute_insights(store, store.view)
    topics = report.topics
    if topic:
        chosen = report.get_topic(topic)
        members = map(format_entry, chosen.members[:_MAX_MEMBERS])
        return format_block([_format_topic(chosen), *members])
    memories = pluralize(report.memories, "memory", "memories")
    total = f"{pluralize(len(topics), 'topic')} in {memories}"
    return format_block([total, *map(_format_topic, topics[:_MAX_TOPICS])])


def _format_topic(topic: Topic) -> str:
    size = pluralize(len(topic.members), "memory", "memories")
    heading = f"Topic {topic.id}: {size}, {topic.stale} stale"
    return format_quote(heading, f"{topic.label}\n{topic.summary or ''}".strip())


TOOLS = [Tool(insights)]
