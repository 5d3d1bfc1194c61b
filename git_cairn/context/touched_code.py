"""The code that a tool call read or replaced, in whole lines."""

import os

from git_cairn.context.touches import Touch, read_text
from git_cairn.git.repository import Repository

# Of a longer text, the history is not asked.
MAX_CHARACTERS = 1 << 20
CONTEXT_LINES = 3


def read_touched_text(repo: Repository, touch: Touch) -> tuple[str, bool]:
    """Return the lines that were read, and whether they are the whole file."""
    text = _read_file(repo, touch.path)
    if touch.lines is None:
        return text, True
    rows = text.split("\n")
    part = "\n".join(row for first, last in touch.lines for row in rows[max(first, 1) - 1 : last])
    return part, part.strip() == text.strip()


def list_edits(repo: Repository, touch: Touch) -> list[tuple[str, str, str]]:
    """Return the path, the old lines and the new lines of each replacement that a call made."""
    if not touch.is_edit:
        return []
    current = _read_file(repo, touch.path)
    pairs = [_widen_edit(old, new, touch.original, current) for old, new in touch.edits]
    is_unknown_rewrite = touch.original is None and pairs in ([], [("", current)])
    if is_unknown_rewrite and current:
        # A shell command does not say what it replaced, so the last commit stands in for that.
        pairs = [(repo.git.maybe("cat-file", "blob", f"HEAD:{touch.path}") or "", current)]
    small = [(old, new) for old, new in pairs if len(old) + len(new) <= 2 * MAX_CHARACTERS]
    return [(touch.path, *_trim_edit(old, new)) for old, new in small if old.strip() != new.strip()]


def _read_file(repo: Repository, path: str) -> str:
    text = read_text(os.path.join(repo.root or "", path)) or ""
    return text if len(text) <= MAX_CHARACTERS else ""


def _widen_edit(old: str, new: str, original: str | None, current: str) -> tuple[str, str]:
    """Return a replacement of part of a line as one of whole lines."""
    if original and old and old in original:
        before, _, after = original.partition(old)
        is_whole = old.endswith("\n")
    elif new and new in current:
        before, _, after = current.partition(new)
        is_whole = new.endswith("\n")
    else:
        return old, new
    start = before.rpartition("\n")[2]
    end = "" if is_whole else after.partition("\n")[0]
    return start + old + end, start + new + end


def _trim_edit(old: str, new: str) -> tuple[str, str]:
    """Return a replacement without the unchanged lines that are far from any change."""
    old_rows, new_rows = old.split("\n"), new.split("\n")
    start = max(0, _count_equal(old_rows, new_rows) - CONTEXT_LINES)
    old_rows, new_rows = old_rows[start:], new_rows[start:]
    spare = max(0, _count_equal(old_rows[::-1], new_rows[::-1]) - CONTEXT_LINES - 1)
    return "\n".join(old_rows[: len(old_rows) - spare]), "\n".join(
        new_rows[: len(new_rows) - spare]
    )


def _count_equal(old_rows: list[str], new_rows: list[str]) -> int:
    for count, (old, new) in enumerate(zip(old_rows, new_rows, strict=False)):
        if old != new:
            return count
    return min(len(old_rows), len(new_rows))
