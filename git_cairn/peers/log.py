"""Reading a round's part of the event log while it grows, one line at a time."""

from __future__ import annotations

from collections.abc import Iterator
from typing import IO

from git_cairn.agents.program import Event
from git_cairn.peers.programs import AGENTS
from git_cairn.peers.threads import Round
from git_cairn.transcripts.values import decode_json

MAX_LINE_BYTES = 4 << 20
_BATCH_BYTES = 1 << 20


class Log:
    def __init__(self, file: IO[bytes], round_: Round) -> None:
        self._file = file
        self._parse_events = AGENTS[round_.agent].read
        self._position = round_.log_start
        self._inside_long_line = False
        self.end = round_.log_end
        """Where the round's part ends, once that is known."""
        self.is_at_end = False
        self.events = 0
        self.skipped = 0
        self.first_garbage = ""

    def read_new(self) -> Iterator[Event]:
        """Yield what is new, but only a batch, so that a flood cannot keep the caller busy."""
        stop = self._position + _BATCH_BYTES
        self._file.seek(self._position)
        self.is_at_end = False
        while self._position < stop:
            line = self._read_line()
            if not line:
                self.is_at_end = True
                return
            self._position += len(line)
            if self._inside_long_line:
                self._inside_long_line = _is_cut(line)
            elif _is_cut(line):
                self._inside_long_line = True
                self.skipped += 1
            elif not line.isspace():
                yield from self._parse_line(line)

    def _read_line(self) -> bytes:
        """Return the next line or piece of a long one, or nothing if it is still being written."""
        if self.end is not None:
            return self._file.readline(min(MAX_LINE_BYTES, max(0, self.end - self._position)))
        line = self._file.readline(MAX_LINE_BYTES)
        if line.endswith(b"\n") or _is_cut(line):
            return line
        return b""

    def _parse_line(self, line: bytes) -> Iterator[Event]:
        fields = decode_json(line)
        if isinstance(fields, dict):
            self.events += 1
            yield from self._parse_events(fields)
        else:
            self.skipped += 1
            self.first_garbage = self.first_garbage or line[:1000].decode(errors="replace")


def _is_cut(line: bytes) -> bool:
    return len(line) == MAX_LINE_BYTES and not line.endswith(b"\n")
