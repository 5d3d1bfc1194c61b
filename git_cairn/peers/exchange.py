"""What a round's events come to, in bounded memory however many there are."""

from __future__ import annotations

import re
from collections import OrderedDict, deque
from dataclasses import replace

from git_cairn import when
from git_cairn.agents.program import Began, Called, Ended, Event, Returned, Said, Trouble
from git_cairn.peers.threads import Round
from git_cairn.records.session import Frame
from git_cairn.text import one_line
from git_cairn.transcripts import calls
from git_cairn.transcripts.frames import NOTICE
from git_cairn.transcripts.recorder import Recorder, replace_surrogates

MAX_ANSWER = 1_000_000
# The session keeps the start and the end of a longer round; the log keeps it all.
_HEAD_CHARACTERS = 300_000
_TAIL_CHARACTERS = 700_000
_FRAME_OVERHEAD = 400
MAX_OPEN_CALLS = 200


def describe_call(call: Called) -> str:
    return _shorten_text(calls.parse_call(call.tool, call.arguments).heading)


def _shorten_text(text: str) -> str:
    return replace_surrogates(one_line(text[:2000], 300))


class _Slot(Recorder):
    """A recorder for one frame, since one for all could not let go of the middle."""

    size = 0
    in_tail = False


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
        self._open: OrderedDict[str, _Slot] = OrderedDict()
        self._head: list[_Slot] = []
        self._tail: deque[_Slot] = deque()
        self._head_size = self._tail_size = self._dropped = 0

    @property
    def answer(self) -> str:
        """The last thing that the agent has said."""
        return replace_surrogates("".join(self._pieces).strip() or self._answer)

    def add_event(self, event: Event) -> None:
        self.trouble = _shorten_text(event.text) if isinstance(event, Trouble) else None
        match event:
            case Began():
                self.began = event
            case Said(text, is_piece=True):
                if text and self._pieces_size < MAX_ANSWER:
                    self._pieces.append(text[: MAX_ANSWER - self._pieces_size])
                    self._pieces_size += len(text)
            case Said(text):
                self._join_pieces()
                self._add_answer(text)
            case Called() if event.id not in self._open:
                self._join_pieces()
                self._add_call(event)
            case Returned(name, output, failed) if name in self._open:
                slot = self._open.pop(name)
                slot.result(name, output, failed)
                self._update_sizes(slot)
            case Ended():
                self._join_pieces()
                if event.answer.strip()[:MAX_ANSWER] != self._answer:
                    self._add_answer(event.answer)
                self.ending = event._replace(answer="")

    def update_round(self, round_: Round) -> Round:
        """Return the round with what the events so far say of it."""
        began = self.began or Began("")
        ending = self.ending or Ended()
        # The ID becomes an argument and a file's name.
        if re.fullmatch(r"\w[\w.-]{0,119}", began.conversation, re.ASCII):
            round_ = replace(round_, conversation=began.conversation)
        return replace(
            round_,
            reported_model=replace_surrogates(one_line(began.model[:200])) or None,
            tool_calls=self.tool_calls,
            last_call=self._last_call,
            trouble=self.trouble,
            answer=self.answer,
            cost_usd=ending.cost,
            input_tokens=ending.input_tokens,
            output_tokens=ending.output_tokens,
        )

    def list_frames(self) -> list[Frame]:
        self._join_pieces()
        gap = Recorder()
        if self._dropped:
            gap.aside(
                NOTICE,
                f"{self._dropped:,} frames are left out here; the thread's event log has them.",
                None,
            )
        return [frame for slot in (*self._head, gap, *self._tail) for frame in slot.frames]

    def _join_pieces(self) -> None:
        self._add_answer("".join(self._pieces))
        self._pieces = []
        self._pieces_size = 0

    def _add_answer(self, text: str) -> None:
        text = text.strip()
        if text:
            self._answer = text[:MAX_ANSWER]
            slot = self._add_slot()
            slot.answer(text, when.format_shown(when.now()))
            self._update_sizes(slot)

    def _add_call(self, call: Called) -> None:
        self.tool_calls += 1
        self._last_call = describe_call(call)
        slot = self._open[call.id] = self._add_slot()
        slot.call(call.tool[:200], call.arguments, when.format_shown(when.now()), call.id)
        if call.files:
            slot.set_edited_files(call.id, list(call.files))
        self._update_sizes(slot)
        if len(self._open) > MAX_OPEN_CALLS:
            self._open.popitem(last=False)

    def _add_slot(self) -> _Slot:
        slot = _Slot()
        slot.in_tail = self._head_size >= _HEAD_CHARACTERS
        if slot.in_tail:
            self._tail.append(slot)
        else:
            self._head.append(slot)
        return slot

    def _update_sizes(self, slot: _Slot) -> None:
        """Count a slot at its present size, and drop the tail's oldest if it is now too long."""
        size = _FRAME_OVERHEAD
        for frame in slot.frames:
            size += len(frame.text) + len(frame.command) + sum(map(len, frame.files))
        grown = size - slot.size
        slot.size = size
        if slot.in_tail:
            self._tail_size += grown
        else:
            self._head_size += grown
        while self._tail_size > _TAIL_CHARACTERS:
            oldest = self._tail.popleft()
            oldest.in_tail = False
            self._tail_size -= oldest.size
            self._dropped += 1
