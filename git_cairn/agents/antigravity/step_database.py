"""Antigravity's SQLite store, whose steps are protobuf."""

from __future__ import annotations

import os
from collections.abc import Iterator

from git_cairn.agents.antigravity.step_log import find_workspace, list_paths
from git_cairn.transcripts.database import open_database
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

_PROMPT = 14
_ANSWER = 15
_CHECKPOINT = 23
_FAILED_STATES = (6, 7)


def read(path: str, project: Project) -> Iterator[Conversation]:
    recorder = Recorder()
    title = None
    paths: list[str] = []
    with open_database(path) as db:
        name = as_string(db.read_first_value("trajectory_meta", "cascade_id"))
        place = Message(db.read_first_value("trajectory_metadata_blob", "data")).get_child(1)
        for kind, payload in db.iter_rows("steps", ["step_type", "step_payload"], order_by=["idx"]):
            step = Message(payload)
            metadata = step.get_child(5)
            time = parse_time(metadata.get_child(1).get_number(1))
            call_id = metadata.get_child(4).get_text(1)
            if kind == _PROMPT:
                prompt = step.get_child(19)
                recorder.prompt(prompt.get_text(2) or prompt.get_child(3).get_text(1), time)
            elif kind == _ANSWER:
                answer = step.get_child(20)
                recorder.answer(answer.get_text(1), time)
                for call in answer.list_children(7):
                    arguments = call.get_text(3)
                    recorder.call(call.get_text(2), arguments, time, call.get_text(1))
                    paths += list_paths(as_object(decode_json(arguments)))
            elif kind == _CHECKPOINT:
                title = step.get_child(30).get_text(4).partition("\n")[0] or title
            elif call_id:
                command = step.get_child(28)
                failed = step.get_number(4) in _FAILED_STATES or command.get_number(6) != 0
                recorder.result(call_id, command.get_child(21).get_text(1), failed)

    name = name or os.path.splitext(os.path.basename(path))[0]
    home = os.path.dirname(os.path.dirname(path))
    cwd = to_local_path(place.get_text(1)) or find_workspace(home, name, paths, project)
    branch = place.get_text(4) or None
    yield Conversation("antigravity", name, recorder.frames, cwd, branch, title, fidelity=PARTIAL)
