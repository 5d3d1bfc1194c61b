"""The records of sessions: a conversation's digest, its frames, and what was noted on it."""

from functools import cached_property
from typing import NamedTuple

from git_cairn.records.format import JsonObject, RawRecord, encode_record
from git_cairn.records.record import Record
from git_cairn.records.revision import Revision
from git_cairn.records.stamp import Stamp

SUBAGENT = "subagent"


class Frame(NamedTuple):
    """A prompt, an answer, or a tool call with its result. Frames are numbered from 1."""

    role: str
    time: str | None
    text: str
    tool: str = ""
    command: str = ""
    failed: bool = False
    files: tuple[str, ...] = ()
    """What the call edits, unless it failed."""
    undone: bool = False
    """The person rewound the conversation to before it."""
    key: str = ""
    """The agent's own id for the message or turn, which a fork's copy shares."""

    def as_json(self) -> JsonObject:
        """Return the fields that are set."""
        return {name: value for name, value in zip(self._fields, self, strict=True) if value}


def parse_frame(stored: JsonObject) -> Frame:
    return Frame(
        role=stored["role"],
        time=stored.get("time"),
        text=stored.get("text", ""),
        tool=stored.get("tool", ""),
        command=stored.get("command", ""),
        failed=stored.get("failed", False),
        files=tuple(stored.get("files", ())),
        undone=stored.get("undone", False),
        key=stored.get("key", ""),
    )


class Part(NamedTuple):
    """A session's reference to one of its `frames` records."""

    name: str
    frame_count: int
    fingerprint: str | None = None
    """A hash of the frames before redaction, by which a later import knows them."""

    def as_json(self) -> JsonObject:
        stored: JsonObject = {"name": self.name, "count": self.frame_count}
        if self.fingerprint is not None:
            stored["read"] = self.fingerprint
        return stored


class Spell(NamedTuple):
    """The first and last time of a stretch of activity."""

    start: str
    end: str


class SessionDetails(NamedTuple):
    """What a revision says of its conversation. `notes_schema/session.schema.json` has more."""

    title: str
    text: str
    created: str
    time: str
    summary: str | None = None
    subagent: bool = False
    parent: str | None = None
    branch: str | None = None
    ended_on: str | None = None
    """The branch on which it ended, if that is not `branch`. It is empty for a detached HEAD."""
    head: str | None = None
    prompts: int | None = None
    spells: tuple[Spell, ...] = ()
    files: tuple[str, ...] = ()
    commits: tuple[Stamp, ...] = ()
    memories: tuple[str, ...] = ()
    parts: tuple[Part, ...] = ()
    unfinished: bool = False
    cwd: str | None = None
    fidelity: int | None = None
    skipped: int = 0
    forked_from: str | None = None
    inherited: int = 0
    origins: tuple[str, ...] = ()

    def as_fields(self) -> JsonObject:
        """Return the fields to store. Those that are None are left out of the record."""
        fields: JsonObject = {
            "title": self.title,
            "text": self.text,
            "created": self.created,
            "time": self.time,
            "summary": self.summary,
            "parent": self.parent,
            "branch": self.branch,
            "ended_on": self.ended_on,
            "head": self.head,
            "prompts": self.prompts,
            "cwd": self.cwd,
            "fidelity": self.fidelity,
            "forked_from": self.forked_from,
        }
        left_out_if_empty = {
            "spells": [list(spell) for spell in self.spells],
            "files": list(self.files),
            "commits": [stamp.as_json() for stamp in self.commits],
            "memories": list(self.memories),
            "parts": [part.as_json() for part in self.parts],
            "unfinished": self.unfinished,
            "skipped": self.skipped,
            "inherited": self.inherited,
            "origins": list(self.origins),
        }
        fields |= {name: value for name, value in left_out_if_empty.items() if value}
        if self.subagent:
            fields["type"] = SUBAGENT
        return fields


class SessionRevision(Revision):
    """The digest of a conversation."""

    def __init__(self, fields: JsonObject) -> None:
        super().__init__(fields)
        self.summary: str = fields.get("summary", "")

    @cached_property
    def details(self) -> SessionDetails:
        fields = self.fields
        parts = [
            Part(part["name"], int(part["count"]), part.get("read"))
            for part in fields.get("parts", ())
        ]
        return SessionDetails(
            title=fields["title"],
            text=self.text,
            created=self.created,
            time=self.time,
            summary=fields.get("summary"),
            subagent=self.type == SUBAGENT,
            parent=fields.get("parent"),
            branch=self.branch,
            ended_on=fields.get("ended_on"),
            head=fields.get("head"),
            prompts=fields.get("prompts"),
            spells=tuple(Spell(*spell) for spell in fields.get("spells", ())),
            files=tuple(fields.get("files", ())),
            commits=tuple(self.commits),
            memories=tuple(fields.get("memories", ())),
            parts=tuple(parts),
            unfinished="unfinished" in fields,
            cwd=fields.get("cwd"),
            fidelity=fields.get("fidelity"),
            skipped=fields.get("skipped", 0),
            forked_from=fields.get("forked_from"),
            inherited=fields.get("inherited", 0),
            origins=tuple(fields.get("origins", ())),
        )


class Annotation(Record):
    """A note on a session, or its closing."""

    def __init__(self, fields: JsonObject) -> None:
        super().__init__(fields)
        self.note: str | None = fields.get("note")
        self.closed: bool = "closed" in fields
        self.summary: str | None = fields.get("summary")


class Frames(Record):
    """Some consecutive frames of a session."""

    @cached_property
    def frames(self) -> list[Frame]:
        return [parse_frame(stored) for stored in self.fields["frames"]]

    def encode_with_words(self, frames: list[Frame]) -> RawRecord:
        """Return this record with the text and the command of each of these frames."""
        rewritten = []
        for stored, frame in zip(self.fields["frames"], frames, strict=True):
            words = {"text": frame.text, "command": frame.command}
            rewritten.append({name: words.get(name, value) for name, value in stored.items()})
        return encode_record({**self.fields, "frames": rewritten})
