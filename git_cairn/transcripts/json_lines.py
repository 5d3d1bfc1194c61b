"""JSON Lines from a file that may be live, damaged or compressed."""

from __future__ import annotations

import io
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

from git_cairn.transcripts.values import Record, decode_json

LINE_LIMIT = 32 << 20


class Lines:
    """The objects in a file. `skipped` counts the lines that are corrupt, half-written or over the limit."""

    def __init__(self, path: str) -> None:
        self.path = path
        self.skipped = 0

    def __iter__(self) -> Iterator[Record]:
        with self._opened() as file:
            while line := self._next(file):
                if line.isspace():
                    continue
                if isinstance(record := decode_json(line), dict):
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

    @contextmanager
    def _opened(self) -> Iterator[IO[bytes]]:
        with open(self.path, "rb", buffering=1 << 18) as file:
            if not self.path.endswith(".zst"):
                yield file
                return
            import zstandard

            buffered = io.BufferedReader(
                zstandard.ZstdDecompressor().stream_reader(file, read_across_frames=True)
            )
            try:
                yield buffered
            except zstandard.ZstdError:
                if not buffered.tell():
                    raise
                self.skipped += 1


def read_small_file(path: str) -> str:
    """A small file that an agent may keep beside its history; empty if it does not."""
    try:
        with open(path, encoding="utf-8-sig", errors="replace") as file:
            return file.read(LINE_LIMIT)
    except OSError:
        return ""
