"""Reading a round's part of the event log while it grows, one line at a time."""

from __future__ import annotations

from collections.abc import Iterator
from typing import IO

from git_cairn.agents.program import Event
from git_cairn.peers.programs import AGENTS
from git_cairn.peers.threads import Round
from git_cairn.transcripts.values import decode_json

LINE_LIMIT = 4 << 20
_BATCH_BYTES = 1 << 20


class Log:
    def __init__(self, file: IO[bytes], round_: Round) -> None:
        self._file, self._read = file, AGENTS[round_.agent].read
        self._position = round_.log_start
        self._overlong = False
        self.end = round_.log_end
        """Where the round's part ends, once that is known."""
        self.is_level = False
        self.events = self.skipped = 0
        self.first_garbage = ""

    def take(self) -> Iterator[Event]:
        """What is new, or a batch of it, so that a flood cannot keep the caller from watching the time."""
        stop = self._position + _BATCH_BYTES
        self._file.seek(self._position)
        self.is_level = False
        while self._position < stop:
            line = self._file.readline(
                LINE_LIMIT
                if self.end is None
                else min(LINE_LIMIT, max(0, self.end - self._position))
            )
            is_cut = len(line) == LINE_LIMIT and not line.endswith(b"\n")
            if not line or not (is_cut or line.endswith(b"\n") or self.end is not None):
                self.is_level = True
                return
            self._position += len(line)
            if is_cut or self._overlong:
                self.skipped += not self._overlong
                self._overlong = is_cut
            elif not line.isspace():
                yield from self._events(line)

    def _events(self, line: bytes) -> Iterator[Event]:
        if isinstance(record := decode_json(line), dict):
            self.events += 1
            yield from self._read(record)
        else:
            self.skipped += 1
            self.first_garbage = self.first_garbage or line[:1000].decode(errors="replace")
