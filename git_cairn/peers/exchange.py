"""What a round's events come to, in bounded memory however many there are."""

from __future__ import annotations

import re
from collections import OrderedDict, deque
from dataclasses import replace

from git_cairn import when
from git_cairn.peers.events import Began, Called, Ended, Event, Returned, Said, Trouble
from git_cairn.peers.threads import Round
from git_cairn.sessions import clipping
from git_cairn.sessions.model import NOTICE, Frame
from git_cairn.sessions.readers import calls
from git_cairn.sessions.readers.recorder import Recorder, storable
from git_cairn.text import one_line

MAX_ANSWER = 1_000_000
# In characters. The session keeps the start and the end of a longer round; the log keeps it all.
_HEAD, _TAIL = 300_000, 700_000
_CALL = 2 * clipping.TOOL_LIMIT
_MOST_OPEN_CALLS = 200


def described(call: Called) -> str:
    return storable(one_line(calls.understand(call.tool, call.arguments).heading[:2000], 300))


class Exchange:
    def __init__(self) -> None:
        self.began: Began | None = None
        self.ending: Ended | None = None
        self.trouble: str | None = None
        self.tool_calls = 0
        self._last_call: str | None = None
        self._answer = ""
        self._pieces: list[str] = []
        self._pieces_size = 0
        # A recorder for each frame, since one for all could not let go of the middle.
        self._open: OrderedDict[str, Recorder] = OrderedDict()
        self._head: list[Recorder] = []
        self._tail: deque[tuple[Recorder, int]] = deque()
        self._head_size = self._tail_size = self._dropped = 0

    @property
    def answer(self) -> str:
        """The last thing that the agent has said."""
        return storable("".join(self._pieces).strip() or self._answer)

    def take(self, event: Event) -> None:
        self.trouble = storable(one_line(event.text[:2000], 300)) if isinstance(event, Trouble) else None
        match event:
            case Began():
                self.began = event
            case Said(text, True):
                if text and self._pieces_size < MAX_ANSWER:
                    self._pieces.append(text[: MAX_ANSWER - self._pieces_size])
                    self._pieces_size += len(text)
            case Said(text):
                self._join_pieces()
                self._say(text)
            case Called() if event.id not in self._open:
                self._join_pieces()
                self._call(event)
            case Returned(name, output, failed) if name in self._open:
                self._open.pop(name).result(name, output, failed)
            case Ended():
                self._join_pieces()
                if event.answer.strip() and event.answer.strip()[:MAX_ANSWER] != self._answer:
                    self._say(event.answer)
                self.ending = event._replace(answer="")

    def applied(self, round_: Round) -> Round:
        began, ending = self.began or Began(""), self.ending or Ended()
        # It becomes an argument and a file's name.
        is_fit = re.fullmatch(r"\w[\w.-]{0,119}", began.conversation, re.ASCII)
        return replace(
            round_,
            conversation=began.conversation if is_fit else round_.conversation,
            reported_model=storable(one_line(began.model[:200])) or None,
            tool_calls=self.tool_calls,
            last_call=self._last_call,
            trouble=self.trouble,
            answer=self.answer,
            cost_usd=ending.cost,
            input_tokens=ending.input_tokens,
            output_tokens=ending.output_tokens,
        )

    def frames(self) -> list[Frame]:
        self._join_pieces()
        gap = Recorder()
        if self._dropped:
            gap.aside(NOTICE, f"{self._dropped:,} frames are left out here; the thread's event log has them.", None)
        return [frame for one in (*self._head, gap, *(one for one, _ in self._tail)) for frame in one.frames]

    def _join_pieces(self) -> None:
        text, self._pieces, self._pieces_size = "".join(self._pieces), [], 0
        self._say(text)

    def _say(self, text: str) -> None:
        if text := text.strip():
            self._answer = text[:MAX_ANSWER]
            self._recorder(min(len(text), clipping.MESSAGE_LIMIT) + _CALL).answer(text, when.shown(when.now()))

    def _call(self, call: Called) -> None:
        self.tool_calls += 1
        self._last_call = described(call)
        recorder = self._open[call.id] = self._recorder(_CALL)
        recorder.call(call.tool[:200], call.arguments, when.shown(when.now()), call.id)
        if call.files:
            recorder.edited(call.id, list(call.files))
        if len(self._open) > _MOST_OPEN_CALLS:
            self._open.popitem(last=False)

    def _recorder(self, size: int) -> Recorder:
        recorder = Recorder()
        if self._head_size < _HEAD:
            self._head.append(recorder)
            self._head_size += size
            return recorder
        self._tail.append((recorder, size))
        self._tail_size += size
        while self._tail_size > _TAIL:
            self._tail_size -= self._tail.popleft()[1]
            self._dropped += 1
        return recorder
