"""A diff that is short enough to read in passing. Pure."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import NamedTuple

from git_cairn.code.anchors.source import Source
from git_cairn.records.anchor import Lines
from git_cairn.text import pluralize, strip_controls

MAX_ROWS, MAX_WIDTH = 12, 160
# Aligning two sequences takes time as the product of their lengths.
_MAX_ALIGNED = 20_000


class Passage(NamedTuple):
    first: int
    rows: list[bytes]

    @classmethod
    def of(cls, source: Source, lines: Lines | None) -> Passage:
        return cls(lines[0], source.rows[lines[0] - 1 : lines[1]]) if lines else cls(1, source.rows)


class Hunk(NamedTuple):
    """Positions in the old and the new."""

    old: range
    new: range


def hunks(old: Passage, new: Passage) -> list[Hunk]:
    """Indentation counts only if nothing else differs."""
    return _aligned(
        [row.strip() for row in old.rows], [row.strip() for row in new.rows]
    ) or _aligned(old.rows, new.rows)


def is_long(found: Collection[Hunk]) -> bool:
    return sum(len(hunk.old) + len(hunk.new) + 2 for hunk in found) > MAX_ROWS


def telling(
    found: list[Hunk], old: Passage, new: Passage, before: Source, after: Source
) -> list[Hunk]:
    """Without those that change only layout or comments, which would crowd out the one that matters."""
    (old_tokens, old_rows), (new_tokens, new_rows) = _tokens(before, old), _tokens(after, new)
    edits = _aligned(old_tokens, new_tokens)
    left = {old_rows[place] for edit in edits for place in edit.old}
    came = {new_rows[place] for edit in edits for place in edit.new}
    return [
        hunk for hunk in found if not (left.isdisjoint(hunk.old) and came.isdisjoint(hunk.new))
    ] or found


def rows(found: Sequence[Hunk], old: Passage, new: Passage) -> list[str]:
    """Each starts with a space, `-`, `+` or `…`."""
    shown: list[tuple[str, bytes]] = []
    done, reached = 0, -1
    for hunk in found:
        if len(shown) > MAX_ROWS - 3:
            break
        if hunk.new.start - 1 > reached >= 0:
            shown.append(("…", b""))
        if hunk.new.start > max(reached, 0) and new.rows[hunk.new.start - 1].strip():
            shown.append((" ", new.rows[hunk.new.start - 1]))
        room = MAX_ROWS - len(shown)
        removed = hunk.old[: max(room - len(hunk.new), room // 2)]
        added = hunk.new[: room - len(removed)]
        shown += [*(("-", old.rows[n]) for n in removed), *(("+", new.rows[n]) for n in added)]
        done, reached = done + len(removed) + len(added), hunk.new.stop
    margin = min((len(row) - len(row.lstrip()) for _, row in shown if row.strip()), default=0)
    left = sum(len(hunk.old) + len(hunk.new) for hunk in found) - done
    return [_row(mark, row[margin:]) for mark, row in shown] + [
        f"… and {pluralize(left, 'more line')}"
    ] * (left > 0)


def changed_lines(found: Sequence[Hunk], new: Passage) -> Lines | None:
    """The first run; where lines were only removed, the one that is now in their place."""
    if not (found and new.rows):
        return None
    first = min(found[0].new.start, len(new.rows) - 1)
    return new.first + first, new.first + max(first, found[0].new.stop - 1)


def _row(mark: str, row: bytes) -> str:
    text = (
        strip_controls(row[: 4 * MAX_WIDTH].decode(errors="replace"))
        .replace("\n", " ")
        .expandtabs(4)
        .rstrip()
    )
    return (
        f"{mark} {text if len(text) <= MAX_WIDTH else text[: MAX_WIDTH - 1] + '…'}".rstrip() or mark
    )


def _tokens(source: Source, passage: Passage) -> tuple[list[bytes], list[int]]:
    units = source.code_units or source.text_units
    placed = [
        (item, span[0] - passage.first)
        for item, span in zip(units.items, units.lines, strict=True)
        if span
    ]
    inside = [(item, row) for item, row in placed if 0 <= row < len(passage.rows)]
    return [item for item, _ in inside], [row for _, row in inside]


def _aligned(old: list[bytes], new: list[bytes]) -> list[Hunk]:
    from rapidfuzz.distance import Indel, Postfix, Prefix

    start = Prefix.similarity(old, new)
    tail = Postfix.similarity(old[start:], new[start:])
    old, new = old[start : len(old) - tail], new[start : len(new) - tail]
    if max(len(old), len(new)) > _MAX_ALIGNED:
        return [Hunk(range(start, start + len(old)), range(start, start + len(new)))]
    found, here, there = [], 0, 0
    for block in Indel.editops(old, new).as_matching_blocks():
        if (block.a, block.b) != (here, there):
            found.append(
                Hunk(range(start + here, start + block.a), range(start + there, start + block.b))
            )
        here, there = block.a + block.size, block.b + block.size
    return found
