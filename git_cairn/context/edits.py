"""The old and new text of an edit, from any host's arguments, and the lines that it changes."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice

from git_cairn.records.anchor import Lines
from git_cairn.records.format import JsonObject
from git_cairn.transcripts.values import as_objects, as_string

MAX_EDITS = 100
"""Past this many replacements or places in one file, an edit counts as touching all of it."""

Pair = tuple[str, str]
"""The old text and the new."""

_REPLACEMENT_KEYS = (
    ("old_string", "new_string"),
    ("oldString", "newString"),
    ("old_str", "new_str"),
    ("TargetContent", "ReplacementContent"),
)
_LIST_KEYS = ("edits", "ReplacementChunks")
_WHOLE_FILE_KEYS = ("content", "contents", "file_text", "CodeContent")
_PATCH_START = "*** Begin Patch"
_PATCH_HEADER = r"\*\*\* (Add File|Update File|Delete File|Move to): *(.*\S)"


def parse_arguments(arguments: JsonObject, original: str | None) -> list[Pair]:
    """Return the replacements in a tool's arguments. Writing a file replaces all of `original`."""
    replacements = [arguments]
    for key in _LIST_KEYS:
        replacements += as_objects(arguments.get(key))
    pairs = []
    for fields in replacements:
        for old_key, new_key in _REPLACEMENT_KEYS:
            if isinstance(fields.get(old_key), str):
                pairs.append((fields[old_key], as_string(fields.get(new_key))))
    for key in _WHOLE_FILE_KEYS:
        if isinstance(arguments.get(key), str):
            pairs.append((original or "", arguments[key]))
    return [(old.replace("\r\n", "\n"), new.replace("\r\n", "\n")) for old, new in pairs]


def find_patch(arguments: JsonObject, raw: object) -> str:
    """Return the patch that is one of a tool's arguments, or its only one; "" if there is none."""
    for value in (raw, *arguments.values()):
        if _PATCH_START in as_string(value)[:200]:
            return as_string(value)
    return ""


def parse_patch(patch: str) -> dict[str, list[Pair]]:
    """Return the hunks of each file in the format of `apply_patch`."""
    hunks_of: dict[str, list[list[str]]] = {}
    hunks: list[list[str]] = [[]]
    for line in patch.partition("*** End Patch")[0].replace("\r\n", "\n").split("\n"):
        header = re.match(_PATCH_HEADER, line) if line.startswith("*** ") else None
        if header:
            if header[1] != "Move to":
                hunks = [[]]
            hunks_of[header[2]] = hunks
        elif line.startswith("@@"):
            hunks.append([])
        elif line.startswith((" ", "-", "+")):
            hunks[-1].append(line)
        elif not line and hunks[-1]:
            hunks[-1].append(" ")
    return {path: [_split_hunk(hunk) for hunk in own if hunk] for path, own in hunks_of.items()}


def pick_patched(patches: Mapping[str, list[Pair]], path: str) -> list[Pair]:
    """Return the hunks for a path, before which the call may have put its working folder."""
    names = [name for name in patches if path == name or path.endswith(f"/{name}")]
    if not names:
        return []
    return patches[max(names, key=len)]


def locate(
    pairs: Sequence[Pair], original: str | None, current: str, *, is_done: bool
) -> tuple[Lines, ...] | None:
    """Return the lines of the current file that the edit has changed or is about to.

    None stands for the whole file.
    """
    if len(pairs) > MAX_EDITS or any(not old for old, _ in pairs):
        return None
    # A short new text may be found in many places, and the two files leave no doubt.
    if is_done and original is not None and len(pairs) == 1 and original.count(pairs[0][0]) == 1:
        return (_find_changed_lines(current, original),)
    ranges = []
    for old, new in pairs:
        present, other = (new, old) if is_done else (old, new)
        first, last = _find_changed_lines(present, other)
        for lines_above in islice(_iter_occurrences(present, current), MAX_EDITS + 1):
            ranges.append((lines_above + first, lines_above + last))
    if len(ranges) > MAX_EDITS:
        return None
    return tuple(ranges)


def _split_hunk(lines: Sequence[str]) -> Pair:
    old = "\n".join(line[1:] for line in lines if not line.startswith("+"))
    new = "\n".join(line[1:] for line in lines if not line.startswith("-"))
    return old.rstrip("\n"), new.rstrip("\n")


def _iter_occurrences(part: str, text: str) -> Iterator[int]:
    """Yield how many lines of the text lie above each occurrence of the part."""
    position = text.find(part) if part.strip() else -1
    while position >= 0:
        yield text.count("\n", 0, position)
        position = text.find(part, position + len(part))


def _find_changed_lines(text: str, other: str) -> Lines:
    """Return the lines of `text` between those that it shares with `other` at either end.

    If it only lacks lines, that is the line above the gap.
    """
    lines = text.split("\n")
    other_lines = other.split("\n")
    above = _count_equal(lines, other_lines)
    below = _count_equal(lines[above:][::-1], other_lines[above:][::-1])
    last = max(len(lines) - below, 1)
    return min(above + 1, last), last


def _count_equal(first: Sequence[str], second: Sequence[str]) -> int:
    """Return how many lines the two begin with in common."""
    count = 0
    for line, other in zip(first, second, strict=False):
        if line != other:
            break
        count += 1
    return count
