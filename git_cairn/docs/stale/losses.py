"""Which commits took some words or any files away, from one pass over their patches."""

import codecs
import subprocess
from collections.abc import Collection, Iterable

from git_cairn.docs.stale.snapshots import find_code_words, is_prose
from git_cairn.git.process import Git

_COMMAND = (
    *("-c", "core.quotePath=false", "-c", "core.bigFileThreshold=2m", "-c", "log.follow=false"),
    *("log", "-p", "-U0", "--date-order", "--format=%x00%H", "--no-renames", "--no-color"),
    *("--no-ext-diff", "--no-textconv", "--no-show-signature", "--no-relative", "--no-notes"),
    *("--src-prefix=a/", "--dst-prefix=b/"),
)


class Losses:
    def __init__(self, words: Iterable[str]) -> None:
        self.word_removals: dict[str, str] = {}
        """For a word, the newest commit that removed a line of code with it."""
        self.word_paths: dict[str, set[str]] = {}
        """For a word, the files from which such lines were removed."""
        self.deletions: dict[str, str] = {}
        """For a path, the newest commit that deleted a file at or under it."""
        self._wanted = {word.encode() for word in words}

    def read_log(self, rows: Iterable[bytes]) -> None:
        commit = path = ""
        removed: list[bytes] = []
        is_in_hunks = False
        for row in rows:
            mark = row[:1]
            if is_in_hunks and mark in b"-+@\\":
                if mark == b"-":
                    removed.append(row[1:])
                continue
            self._note_lines(commit, path, removed)
            removed = []
            is_in_hunks = mark == b"@"
            if mark == b"\0":
                commit = row[1:].strip().decode()
            elif row.startswith(b"diff --git "):
                path = _parse_path(row)
            elif row.startswith(b"deleted file"):
                self._note_deletion(commit, path)
        self._note_lines(commit, path, removed)

    def _note_lines(self, commit: str, path: str, removed: list[bytes]) -> None:
        if removed and not is_prose(path):
            for word in find_code_words(b"".join(removed), self._wanted):
                self.word_removals.setdefault(word, commit)
                self.word_paths.setdefault(word, set()).add(path)

    def _note_deletion(self, commit: str, path: str) -> None:
        while path:
            self.deletions.setdefault(path, commit)
            path = path.rpartition("/")[0]


def find_losses(git: Git, words: Iterable[str], head: str, since: Collection[str]) -> Losses:
    """Read the commits up to `head` that came after any of `since`; with none, all of them.

    In a partial clone it stops at the first commit whose files are not here.
    """
    base = git.maybe("merge-base", "--octopus", *since) if since else None
    losses = Losses(words)
    revisions = f"{base}..{head}" if base else head
    with git.start(*_COMMAND, revisions, "--", stderr=subprocess.DEVNULL) as log:
        try:
            losses.read_log(log.stdout or ())
        finally:
            log.kill()
    return losses


def _parse_path(header: bytes) -> str:
    """Return the path in `diff --git a/PATH b/PATH`."""
    both = header[len(b"diff --git ") : -1]
    path = both[: len(both) // 2]
    if path.startswith(b'"'):
        path = codecs.escape_decode(path[1:-1])[0]
    return path[2:].decode(errors="replace")
