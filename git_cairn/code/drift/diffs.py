"""A diff that is short enough to read in passing."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import NamedTuple

from git_cairn.code.anchors.source import Source
from git_cairn.records.anchor import Lines
from git_cairn.records.secrets import MAX_KEY_LENGTH, Rules
from git_cairn.text import pluralize, strip_controls

MAX_ROWS = 12
MAX_WIDTH = 160
# Aligning two sequences takes time as the product of their lengths.
_MAX_ALIGNED = 20_000
# A private key has no more lines than this.
_MAX_KEY_ROWS = 120


class Passage(NamedTuple):
    """Some lines of a file, and the number of the first."""

    first_line: int
    rows: list[bytes]

    @classmethod
    def from_source(cls, source: Source, lines: Lines | None) -> Passage:
        if lines is None:
            return cls(1, source.rows)
        return cls(lines[0], source.rows[lines[0] - 1 : lines[1]])

    def read_redacted(self, position: int, secrets: Rules) -> bytes:
        """Return as much of a row as could be shown, without any part of a likely secret."""
        above = b"\n".join(self.rows[max(0, position - _MAX_KEY_ROWS) : position])
        below = b"\n".join(self.rows[position + 1 : position + _MAX_KEY_ROWS])
        before = above[-MAX_KEY_LENGTH:].decode(errors="replace") + "\n"
        after = "\n" + below[:MAX_KEY_LENGTH].decode(errors="replace")
        row = self.rows[position][:MAX_KEY_LENGTH].decode(errors="replace")
        return secrets.redact_excerpt(before, row, after).encode()


class Hunk(NamedTuple):
    """The positions of some old items, and of those that replace them."""

    old: range
    new: range
    hidden_old: Collection[int] = ()
    hidden_new: Collection[int] = ()

    @property
    def removed(self) -> list[int]:
        return [position for position in self.old if position not in self.hidden_old]

    @property
    def added(self) -> list[int]:
        return [position for position in self.new if position not in self.hidden_new]


def find_hunks(old: Passage, new: Passage) -> list[Hunk]:
    """Return the rows that differ. Indentation counts only if nothing else does."""
    hunks = _align_items([row.strip() for row in old.rows], [row.strip() for row in new.rows])
    return hunks or _align_items(old.rows, new.rows)


def is_long(hunks: Collection[Hunk]) -> bool:
    return sum(len(hunk.old) + len(hunk.new) + 2 for hunk in hunks) > MAX_ROWS


def drop_cosmetic_hunks(
    hunks: list[Hunk], old: Passage, new: Passage, before: Source, after: Source
) -> list[Hunk]:
    """Drop those that change only layout or comments, which would crowd out what matters."""
    old_tokens, old_rows = _list_tokens(before, old)
    new_tokens, new_rows = _list_tokens(after, new)
    edits = _align_items(old_tokens, new_tokens)
    edited_old_rows = {old_rows[position] for edit in edits for position in edit.old}
    edited_new_rows = {new_rows[position] for edit in edits for position in edit.new}
    meaningful = [
        hunk
        for hunk in hunks
        if edited_old_rows.intersection(hunk.old) or edited_new_rows.intersection(hunk.new)
    ]
    return meaningful or hunks


def drop_prose(hunks: list[Hunk], old_prose: set[int], new_prose: set[int]) -> list[Hunk]:
    """Leave these rows out of each hunk, so that a docstring cannot push out the code."""
    trimmed = [
        hunk._replace(hidden_old=old_prose, hidden_new=new_prose)
        for hunk in hunks
        if not (old_prose.issuperset(hunk.old) and new_prose.issuperset(hunk.new))
    ]
    return trimmed or hunks


def format_rows(hunks: Sequence[Hunk], old: Passage, new: Passage, secrets: Rules) -> list[str]:
    """Return the rows to show. Each starts with a space, `-`, `+` or `…`."""
    marked_rows = _choose_rows(hunks, old, new, secrets)
    margin = min((len(row) - len(row.lstrip()) for _, row in marked_rows if row.strip()), default=0)
    rows = [_format_row(mark, row[margin:]) for mark, row in marked_rows]
    changed_count = sum(len(hunk.removed) + len(hunk.added) for hunk in hunks)
    shown_count = sum(mark in "-+" for mark, _ in marked_rows)
    if changed_count > shown_count:
        rows.append(f"… and {pluralize(changed_count - shown_count, 'more line')}")
    return rows


def find_changed_lines(hunks: Sequence[Hunk], new: Passage) -> Lines | None:
    """Return the first run of changed lines or, where lines only went, the one in their place."""
    if not (hunks and new.rows):
        return None
    first = min(hunks[0].new.start, len(new.rows) - 1)
    last = max(first, hunks[0].new.stop - 1)
    return new.first_line + first, new.first_line + last


def _choose_rows(
    hunks: Sequence[Hunk], old: Passage, new: Passage, secrets: Rules
) -> list[tuple[str, bytes]]:
    """Return as many of the hunks' rows as fit, each with its mark, after a row of context."""
    rows: list[tuple[str, bytes]] = []
    shown_up_to = 0
    for hunk in hunks:
        if len(rows) > MAX_ROWS - 3:
            break
        context = hunk.new.start - 1
        if rows and context > shown_up_to:
            rows.append(("…", b""))
        if context >= shown_up_to and new.rows[context].strip() and context not in hunk.hidden_new:
            rows.append((" ", new.read_redacted(context, secrets)))
        room = MAX_ROWS - len(rows)
        removed = hunk.removed[: max(room - len(hunk.added), room // 2)]
        added = hunk.added[: room - len(removed)]
        rows += [("-", old.read_redacted(position, secrets)) for position in removed]
        rows += [("+", new.read_redacted(position, secrets)) for position in added]
        shown_up_to = hunk.new.stop
    return rows


def _format_row(mark: str, row: bytes) -> str:
    text = strip_controls(row[: 4 * MAX_WIDTH].decode(errors="replace"))
    text = text.replace("\n", " ").expandtabs(4).rstrip()
    if len(text) > MAX_WIDTH:
        text = text[: MAX_WIDTH - 1] + "…"
    return f"{mark} {text}" if text else mark


def _list_tokens(source: Source, passage: Passage) -> tuple[list[bytes], list[int]]:
    """Return the tokens of a passage, and the position of each one's row in it."""
    units = source.code_units or source.text_units
    tokens = []
    row_positions = []
    for token, span in zip(units.items, units.lines, strict=True):
        if span and 0 <= span[0] - passage.first_line < len(passage.rows):
            tokens.append(token)
            row_positions.append(span[0] - passage.first_line)
    return tokens, row_positions


def _align_items(old: list[bytes], new: list[bytes]) -> list[Hunk]:
    from rapidfuzz.distance import Indel, Postfix, Prefix

    head = Prefix.similarity(old, new)
    tail = Postfix.similarity(old[head:], new[head:])
    old = old[head : len(old) - tail]
    new = new[head : len(new) - tail]
    if max(len(old), len(new)) > _MAX_ALIGNED:
        return [Hunk(range(head, head + len(old)), range(head, head + len(new)))]
    hunks = []
    old_position = head
    new_position = head
    for run in Indel.editops(old, new).as_matching_blocks():
        hunk = Hunk(range(old_position, head + run.a), range(new_position, head + run.b))
        if hunk.old or hunk.new:
            hunks.append(hunk)
        old_position = head + run.a + run.size
        new_position = head + run.b + run.size
    return hunks
