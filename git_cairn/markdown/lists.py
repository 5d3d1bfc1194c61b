"""Splitting a note that lists several separate points into one text for each."""

import re

from markdown_it import MarkdownIt

# These label the parts of one point.
_PART_LABEL = re.compile(r"(?i)\W{0,4}(?:why|how to apply|reason|example|fix|cause|symptom)\b")
_MARKER = re.compile(r"\s*(?:[-+*]|\d+[.)])\s+")


def split_points(text: str) -> list[str]:
    """Return a text for each listed point, or just the text if it is one whole.

    Each point keeps the heading or the short lead-in above the list. A longer passage, or the
    steps of a procedure, is one whole.
    """
    lines = text.split("\n")
    tokens = MarkdownIt("commonmark").parse(text)
    items = [token for token in tokens if token.type == "list_item_open" and token.level == 1]
    spans = [item.map for item in items if item.map]
    if len(spans) < 2:
        return [text]
    points = ["\n".join(lines[first:end]).strip() for first, end in spans]
    listed = {number for first, end in spans for number in range(first, end)}
    others = {n: line.strip() for n, line in enumerate(lines) if n not in listed and line.strip()}
    if len(others) > 2 or any(number > spans[0][0] for number in others):
        return [text]
    lead_in = "\n\n".join(others.values())
    is_procedure = items[0].markup in ".)" and lead_in.endswith(":")
    if is_procedure or any(_PART_LABEL.match(_MARKER.sub("", point, count=1)) for point in points):
        return [text]
    return [f"{lead_in}\n\n{point}".strip() for point in points]
