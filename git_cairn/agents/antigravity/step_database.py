"""Antigravity's SQLite store, whose steps are protobuf."""

from __future__ import annotations

import os
from collections.abc import Iterator

from git_cairn.agents.antigravity.step_log import paths_in, workspace
from git_cairn.transcripts import database
from git_cairn.transcripts.frames import PARTIAL, Conversation
from git_cairn.transcripts.project import Project
from git_cairn.transcripts.protobuf import Message
from git_cairn.transcripts.recorder import Recorder
from git_cairn.transcripts.values import (
    as_object,
    as_string,
    decode_json,
    parse_time,
    to_local_path,
)

_PROMPT, _ANSWER, _CHECKPOINT = 14, 15, 23
_CANCELLED, _ERROR = 6, 7


def read(path: str, project: Project) -> Iterator[Conversation]:
    recorder, title, paths = Recorder(), "", list[str]()
    with database.open_database(path) as db:
        known = database.table_names(db)
        named = (
            "trajectory_meta" in known
            and db.execute("SELECT cascade_id FROM trajectory_meta").fetchone()
        )
        about = (
            "trajectory_metadata_blob" in known
            and db.execute("SELECT data FROM trajectory_metadata_blob").fetchone()
        )
        for kind, payload in db.execute("SELECT step_type, step_payload FROM steps ORDER BY idx"):
            step = Message(payload)
            time = parse_time(step.child(5).child(1).number(1))
            if kind == _PROMPT:
                recorder.prompt(step.child(19).text(2) or step.child(19).child(3).text(1), time)
            elif kind == _ANSWER:
                recorder.answer(step.child(20).text(1), time)
                for call in step.child(20).children(7):
                    recorder.call(call.text(2), call.text(3), time, call.text(1))
                    paths += paths_in(as_object(decode_json(call.text(3))))
            elif kind == _CHECKPOINT:
                title = step.child(30).text(4).partition("\n")[0] or title
            elif call_id := step.child(5).child(4).text(1):
                command = step.child(28)
                failed = step.number(4) in (_CANCELLED, _ERROR) or command.number(6) != 0
                recorder.result(call_id, command.child(21).text(1), failed)
    name = as_string(named and named[0]) or os.path.splitext(os.path.basename(path))[0]
    place = Message(about and about[0]).child(1)
    cwd = to_local_path(place.text(1)) or workspace(
        os.path.dirname(os.path.dirname(path)), name, paths, project
    )
    yield Conversation(
        "antigravity",
        name,
        recorder.frames,
        cwd,
        place.text(4) or None,
        title or None,
        fidelity=PARTIAL,
    )
