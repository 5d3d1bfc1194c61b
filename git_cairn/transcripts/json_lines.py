"""JSON Lines from a file that may be live, damaged or compressed."""

from __future__ import annotations

import io
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

from git_cairn.records.format import JsonObject
from git_cairn.transcripts.values import as_object, decode_json

MAX_LINE_BYTES = 32 << 20


class Lines:
    """The objects in a file. `skipped` counts lines that are corrupt, half-written or too long."""

    def __init__(self, path: str) -> None:
        self.path = path
        self.skipped = 0

    def __iter__(self) -> Iterator[JsonObject]:
        with self._open_file() as file:
            while True:
                line = file.readline(MAX_LINE_BYTES)
                if not line:
                    return
                if len(line) == MAX_LINE_BYTES and not line.endswith(b"\n"):
                    _skip_rest_of_line(file)
                    self.skipped += 1
                elif not line.isspace():
                    record = decode_json(line)
                    if isinstance(record, dict):
                        yield record
                    else:
                        self.skipped += 1

    @contextmanager
    def _open_file(self) -> Iterator[IO[bytes]]:
        with open(self.path, "rb", buffering=1 << 18) as file:
            if not self.path.endswith(".zst"):
                yield file
                return
            import zstandard

            stream = zstandard.ZstdDecompressor().stream_reader(file, read_across_frames=True)
            buffered = io.BufferedReader(stream)
            try:
                yield buffered
            except zstandard.ZstdError:
                if not buffered.tell():
                    raise
                self.skipped += 1


def read_small_file(path: str) -> str:
    """Return a small file that an agent may keep beside its history, or "" if it does not."""
    try:
        with open(path, encoding="utf-8-sig", errors="replace") as file:
            return file.read(MAX_LINE_BYTES)
    except OSError:
        return ""


def read_small_object(path: str) -> JsonObject:
    """Return the JSON object in such a file, or an empty one."""
    return as_object(decode_json(read_small_file(path)))


def _skip_rest_of_line(file: IO[bytes]) -> None:
    while True:
        chunk = file.readline(1 << 20)
        if not chunk or chunk.endswith(b"\n"):
            return
