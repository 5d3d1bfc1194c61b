"""Parsing git's patches into the hashes and words that the index keeps."""

import codecs
from collections.abc import Iterable, Iterator
from itertools import pairwise

from git_cairn.history.lines import NO_LINE, hash_line, strip_layout

# With plumbing commands, these leave the user's diff settings no effect.
CONFIG = (
    *("-c", "core.quotePath=false", "-c", "diff.suppressBlankEmpty=false"),
    # Git takes a larger file for a binary one, and does not compare its lines.
    *("-c", "core.bigFileThreshold=1m"),
)
OPTIONS = ("-r", "-p", "-U1", "-M", "-l400", "--no-ext-diff", "--no-textconv")
# Past this many changed lines, a commit keeps only the names of its remaining files.
MAX_COMMIT_LINES = 200_000
MAX_SAMPLE_LINES = 200


class FilePatch:
    """What a patch does to one file."""

    def __init__(self, path: str) -> None:
        self.path = path
        self.renamed_from: str | None = None
        self.removed: list[int] = []
        self.added: list[int] = []
        self.hunks: list[int] = []
        """As in `Change.hunks`."""
        self.is_reformat = False
        self.removed_sample: list[bytes] = []
        self.added_sample: list[bytes] = []
        self.headings: list[bytes] = []
        """The lines that git takes for the start of each changed function."""

    def read_hunks(self, rows: list[bytes]) -> None:
        """Take in the rows of the patch, from the first `@@` on."""
        old_code, new_code = [], []
        before = NO_LINE
        removed_count = added_count = 0
        for row in [*rows, b"@@ @@"]:
            mark = row[:1]
            if mark == b"\\":
                continue
            code = b"" if mark == b"@" else strip_layout(row[1:-1])
            line = hash_line(code)
            if mark == b"+":
                new_code.append(code)
                if line:
                    self.added.append(line)
                    added_count += 1
            elif mark == b"-":
                old_code.append(code)
                if line:
                    self.removed.append(line)
                    removed_count += 1
            else:
                if removed_count or added_count:
                    self.hunks += (removed_count, added_count, before, line)
                before = line
                removed_count = added_count = 0
        self.is_reformat = b"".join(old_code) == b"".join(new_code)
        sample = rows[:MAX_SAMPLE_LINES]
        self.removed_sample = [row for row in sample if row[:1] == b"-"]
        self.added_sample = [row for row in sample if row[:1] == b"+"]
        self.headings = [_find_heading(*pair) for pair in pairwise(sample) if pair[0][:1] == b"@"]


def _find_heading(hunk_header: bytes, first_row: bytes) -> bytes:
    # Git looks above the hunk, so it misses a function that starts at the hunk's own first line.
    if first_row[:1] == b" " and first_row[1:2].isalpha():
        return first_row
    return hunk_header[2:].partition(b"@@")[2]


def parse_patches(output: Iterable[bytes]) -> Iterator[tuple[str, list[FilePatch]]]:
    """Yield each commit of `git diff-tree --stdin` with its files.

    The output of a single diff names no commit, and is yielded under an empty name.
    """
    commit = ""
    files: list[FilePatch] = []
    rows: list[bytes] = []
    room = MAX_COMMIT_LINES
    for row in output:
        if row[:1] == b"@" or (rows and row[:1] in b"+- \\"):
            if len(rows) <= room or not rows:
                rows.append(row)
            continue
        if rows:
            room -= len(rows)
            if room >= 0:
                files[-1].read_hunks(rows)
            rows = []
        if row.startswith(b"diff --git "):
            files.append(FilePatch(_parse_header_path(row)))
        elif row.startswith(b"rename from "):
            files[-1].renamed_from = _unquote(row[len(b"rename from ") : -1])
        elif row.startswith(b"rename to "):
            files[-1].path = _unquote(row[len(b"rename to ") : -1])
        elif row[:-1].isalnum():
            if commit:
                yield commit, files
            commit, files, room = row[:-1].decode(), [], MAX_COMMIT_LINES
    if rows and len(rows) <= room:
        files[-1].read_hunks(rows)
    if commit or files:
        yield commit, files


def _parse_header_path(row: bytes) -> str:
    """Return the path in `diff --git a/PATH b/PATH`. A rename's own lines correct it later."""
    both = row[len(b"diff --git ") : -1]
    second = both[len(both) // 2 + 1 :]
    if second.startswith(b'"b/'):
        return _unquote(second)[2:]
    return second[2:].decode(errors="replace")


def _unquote(path: bytes) -> str:
    if path.startswith(b'"'):
        path = codecs.escape_decode(path[1:-1])[0]
    return path.decode(errors="replace")
