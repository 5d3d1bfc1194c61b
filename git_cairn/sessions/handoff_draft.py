"""A handoff from a session's frames, for when the agent that held the conversation can no longer write one."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import chain
from typing import NamedTuple

from git_cairn.errors import CairnError, NoMatch
from git_cairn.records.session import Frame
from git_cairn.sessions import digest, lookup, portable_paths, trail
from git_cairn.sessions.digest import Line
from git_cairn.sessions.imports import importer
from git_cairn.sessions.session import Session
from git_cairn.store.store import Store
from git_cairn.text import one_line
from git_cairn.transcripts.frames import NOTICE

_LONGEST = 6000
_SUBSTANTIAL = 25
_BLOCK_MARK = r"^(?=[#<>`~=*+_|\[-])(?!`[^`])|^\d+(?=[.)](?: |$))"


class Draft(NamedTuple):
    text: str
    session: Session


def draft_handoff(store: Store, typed: str | None = None) -> Draft:
    """With no session named, the last one of this branch, or else of the repository."""
    try:
        session = _chosen(store, typed, "1w")
    except NoMatch:
        session = _chosen(store, typed, None)
    frames = lookup.read_frames(store, session)
    portable = portable_paths.portable(store, session)
    drafts = (_document(store, session, frames, portable, scale) for scale in (1.0, 0.6, 0.3, 0.1))
    return Draft(next(text for text in drafts if len(text) <= _LONGEST), session)


def _chosen(store: Store, typed: str | None, since: str | None) -> Session:
    # An agent that ran out of quota is often still open, so that no hook has reported its end.
    if store.index.writable:
        with suppress(CairnError):
            importer.import_discovered(store, importer.Wanted(since=since, local_only=True))
    return lookup.find(store, typed) if typed else _last(store)


def _last(store: Store) -> Session:
    def held() -> Iterator[Session]:
        return (one for one in trail.newest(store) if one.is_local and one.frame_count)

    if store.in_repository:
        found = chain((one for one in held() if one.last_branch == store.repo.branch), held())
    else:
        found = chain(one for one in held() if one.cwd == os.getcwd())
    if (last := next(found, None)) is None:
        raise NoMatch(
            "there is no conversation to draft from; import one with `git cairn session import FILE`"
        )
    # The conversation that asks may be the one taking over.
    return (
        last.id == store.session and trail.find_last_unfinished(store, excluding=last.id)
    ) or last


def _document(
    store: Store,
    session: Session,
    frames: list[Frame],
    portable: Callable[[str], str],
    scale: float,
) -> str:
    def said(text: str, width: int) -> str:
        # After a list's mark, a `#` or a fence would still open a block of its own.
        line = store.secrets.redact(
            one_line(portable(text[: width * 4]), max(40, int(width * scale)))
        )
        return re.sub(_BLOCK_MARK, r"\g<0>\\", line, count=1) or "(empty)"

    def items(lines: Sequence[Line], width: int, most: int) -> list[str]:
        return [
            f"- {said(text, width)} (frame {n})" for n, text in lines[-max(1, int(most * scale)) :]
        ]

    asked = digest.asked(frames)
    goal = next(
        (line for line in asked if len(line.text) >= _SUBSTANTIAL), asked[0] if asked else None
    )
    later = [
        line
        for line in asked
        if goal and line.frame > goal.frame and len(line.text) >= _SUBSTANTIAL
    ]
    failed = [line for line in digest.failed(frames) if not line.text.endswith(digest.PASSED_LATER)]
    answers = [
        Line(n, one.text)
        for n, one in enumerate(frames, 1)
        if one.role == "assistant" and not one.undone
    ]
    stamps = session.body.get("commits", [])[-max(1, int(5 * scale)) :]
    state = [
        *([f"- Summary: {said(session.closing_summary, 600)}"] if session.closing_summary else []),
        *items([Line(n, f"Last answer: {text}") for n, text in answers[-1:]], 1200, 1),
        *items(_interruption(frames), 200, 1),
        *(f"- Committed {stamp['id'][:12]}: {said(stamp['subject'], 100)}" for stamp in stamps),
        f"- Drafted from the transcript, with no language model: `git cairn session show {session.id}` has it all.",
    ]
    files = portable_paths.files_from_root(store, session)[-max(1, int(15 * scale)) :]
    memories = trail.memories_of(store, session)[-max(1, int(5 * scale)) :]
    sections = {
        "Goal": [
            said(goal.text if goal else session.title, 900),
            *([""] if later else []),
            *items(later, 250, 4),
        ],
        "Current state": state,
        "Decisions": [f"- {said(memory.text, 200)} (memory {memory.id})" for memory in memories],
        "Tried / didn't work": items(failed, 250, 5),
        "Next steps": _steps(frames, asked, failed, items),
        "Open questions": items(
            [Line(n, last) for n, text in answers[-1:] if (last := _question(text))], 300, 1
        ),
        "Key files": [f"- {said(path, 200)}" for path in files],
    }
    body = "".join(
        f"\n## {heading}\n" + "\n".join(lines) + "\n"
        for heading, lines in sections.items()
        if lines
    )
    return f"# {said(session.title, 80)}\n{body}"


def _interruption(frames: list[Frame]) -> list[Line]:
    if frames and frames[-1].tool == NOTICE:
        return [Line(len(frames), f"It stopped on: {frames[-1].text}")]
    if frames and frames[-1].role == "tool" and digest.was_cut_short(frames):
        return [Line(len(frames), f"It stopped at: {frames[-1].text.partition(chr(10))[0]}")]
    return []


def _question(answer: str) -> str:
    return re.split(r"(?<=[.!?])\s+|\n", answer[-600:])[-1] if answer.endswith("?") else ""


def _steps(
    frames: list[Frame],
    asked: list[Line],
    failed: list[Line],
    items: Callable[[Sequence[Line], int, int], list[str]],
) -> list[str]:
    steps = items(digest.open_steps(frames)[:8], 200, 8)
    if asked and digest.was_cut_short(frames):
        request = next(
            (line for line in reversed(asked) if len(line.text) >= _SUBSTANTIAL), asked[-1]
        )
        steps += items([Line(request.frame, f"Finish the last request: {request.text}")], 500, 1)
    if failed and asked and failed[-1].frame > asked[-1].frame:
        steps += items(
            [Line(failed[-1].frame, f"Look into the last failure: {failed[-1].text}")], 250, 1
        )
    return steps or ["- Check the work against the goal, then ask the user what comes next."]
