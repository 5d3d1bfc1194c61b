"""What one revision of an entry changes in another, for a person to read. Pure."""

from collections.abc import Iterable
from difflib import unified_diff
from itertools import islice

from git_cairn.records.entry import Anchor
from git_cairn.records.revision import Content

MAX_DIFF_ROWS = 200
_MAX_COMPARED_LINES = 5000


def describe_label_changes(before: Content, after: Content) -> list[str]:
    """Return a phrase for each thing that differs, other than the text."""
    phrases = []
    values = {
        "title": (before.title, after.title),
        "type": (before.type, after.type),
        "scope": (before.scope, after.scope),
        "source": (before.source, after.source),
        "expiry": ((before.expires or "")[:10], (after.expires or "")[:10]),
    }
    for name, (old, new) in values.items():
        if old != new:
            phrases.append(f"changed the {name} from {old or 'none'} to {new or 'none'}")
    if after.pinned and not before.pinned:
        phrases.append("pinned it")
    if before.pinned and not after.pinned:
        phrases.append("unpinned it")
    phrases += _compare_sets("the tag", before.tags, after.tags)
    phrases += _compare_sets("the anchor", _list_places(before), _list_places(after))
    phrases += _compare_sets("the path", before.applies_to, after.applies_to)
    phrases += _compare_sets("the relation", _list_relations(before), _list_relations(after))
    distinct = (before.distinct_from, after.distinct_from)
    phrases += _compare_sets("the mark that it is distinct from", *distinct)
    return phrases


def diff_texts(before: str, after: str) -> list[str]:
    """Return the rows of a diff, each starting with its sign. `…` stands for what is left out."""
    old_lines = before.split("\n")
    new_lines = after.split("\n")
    # The comparison takes quadratic time, so it starts near the first difference, and is bounded.
    same = 0
    for old_line, new_line in zip(old_lines, new_lines, strict=False):
        if old_line != new_line:
            break
        same += 1
    window = slice(max(same - 2, 0), same + _MAX_COMPARED_LINES)
    diff = unified_diff(old_lines[window], new_lines[window], n=2, lineterm="")
    rows: list[str] = []
    # The first three rows name the files and the first hunk.
    for row in islice(diff, 3, None):
        if len(rows) == MAX_DIFF_ROWS:
            return [*rows, "… and more"]
        if row.startswith("@@"):
            row = "…"
        rows.append(row)
    return rows


def _compare_sets(noun: str, before: Iterable[str], after: Iterable[str]) -> list[str]:
    old = dict.fromkeys(before)
    new = dict.fromkeys(after)
    added = [f"added {noun} {item}" for item in new if item not in old]
    return added + [f"removed {noun} {item}" for item in old if item not in new]


def _list_places(content: Content) -> list[str]:
    return [Anchor(anchor.path, anchor.symbol, anchor.lines).spec for anchor in content.anchors]


def _list_relations(content: Content) -> list[str]:
    return [f"{link.relation.replace('_', ' ')} {link.id}" for link in content.relates]
