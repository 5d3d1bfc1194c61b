"""JSON Lines from a file that may be live, damaged or compressed."""

from __future__ import annotations

import io
from collections.abc import Iterator
from typing import IO

from git_cairn.sessions.readers.values import Record, decoded

LINE_LIMIT = 32 << 20


class Lines:
    """The objects in a file. `skipped` counts the lines that are corrupt, half-written or over the limit."""

    def __init__(self, path: str) -> None:
        self.path = path
        self.skipped = 0

    def __iter__(self) -> Iterator[Record]:
        with _opened(self.path) as file:
            while line := self._next(file):
                if line.isspace():
                    continue
                if isinstance(record := decoded(line), dict):
                    yield record
                else:
                    self.skipped += 1

    def _next(self, file: IO[bytes]) -> bytes:
        line = file.readline(LINE_LIMIT)
        if len(line) < LINE_LIMIT or line.endswith(b"\n"):
            return line
        while line and not line.endswith(b"\n"):
            line = file.readline(1 << 20)
        self.skipped += 1
        return b"\n"


def _opened(path: str) -> IO[bytes]:
    if not path.endswith(".zst"):
        return open(path, "rb", buffering=1 << 18)
    import zstandard

    return io.BufferedReader(zstandard.ZstdDecompressor().stream_reader(open(path, "rb"), read_across_frames=True))


def contents(path: str) -> str:
    """A small file that an agent may keep beside its history; empty if it does not."""
    try:
        with open(path, encoding="utf-8-sig", errors="replace") as file:
            return file.read(LINE_LIMIT)
    except OSError:
        return ""
