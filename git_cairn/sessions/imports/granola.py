"""Granola's meeting notes, from its API into the personal store. Nothing is asked unless the user has opted in."""

from __future__ import annotations

import os
import time
from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import Any
from urllib.parse import quote, urlsplit

import httpx

from git_cairn.errors import CairnError
from git_cairn.git.settings import Settings
from git_cairn.sessions.imports.intake import Intake
from git_cairn.sessions.imports.report import Failure
from git_cairn.transcripts.frames import SPEECH, Conversation
from git_cairn.transcripts.json_lines import read_small_file
from git_cairn.transcripts.limits import TOOL_LIMIT
from git_cairn.transcripts.recorder import Recorder
from git_cairn.transcripts.values import (
    Record,
    as_object,
    as_objects,
    as_string,
    decode_json,
    parse_time,
)

KEY_VARIABLE = "GRANOLA_API_KEY"
_BURST, _PER_SECOND = 20, 5
_TRIES, _MAX_WAIT_LENGTH = 4, 60

SOURCE = "Granola"
URL = "https://public-api.granola.ai/v1"


class Granola:
    def __init__(self, url: str, key: str, mark: str | None) -> None:
        self.mark = mark
        """When the newest note changed. It moves only once every page has been read."""
        self.skipped = 0
        self._client = httpx.Client(
            base_url=url, headers={"Authorization": f"Bearer {key}"}, timeout=30
        )
        self._began, self._requests = time.monotonic(), 0

    def meetings(self) -> Iterator[Conversation]:
        # A second's overlap catches a note that changed in the same second as the last one seen.
        since = self.mark and parse_time(
            (datetime.fromisoformat(self.mark) - timedelta(seconds=1)).isoformat()
        )
        newest = self.mark or ""
        with self._client:
            for listed in self._pages("/notes", "notes", page_size=30, updated_after=since):
                newest = max(newest, parse_time(listed.get("updated_at")) or "")
                if note := self._note(f"/notes/{quote(as_string(listed.get('id')), safe='')}"):
                    yield _meeting(listed | note)
                else:
                    self.skipped += 1
        self.mark = newest or None

    def _note(self, path: str) -> Record:
        status, note = self._get(path, include="transcript")
        if status == httpx.codes.REQUEST_ENTITY_TOO_LARGE and (note := self._get(path)[1]):
            note["transcript"] = list(
                self._pages(f"{path}/transcript", "transcript", page_size=100)
            )
        return note

    def _pages(self, path: str, key: str, **query: Any) -> Iterator[Record]:
        cursors = [""]
        while True:
            status, page = self._get(path, cursor=cursors[-1], **query)
            if key not in page:
                raise CairnError(
                    f"Granola's answer to {path} (status {status}) has no {key}; try again later"
                )
            yield from as_objects(page[key])
            if not page.get("hasMore"):
                return
            if as_string(page.get("cursor")) in cursors:
                raise CairnError(f"Granola's pages of {path} go round in a circle; try again later")
            cursors.append(page["cursor"])

    def _get(self, path: str, **query: Any) -> tuple[int, Record]:
        """The body is empty for a note that is gone or too large."""
        for attempt in range(_TRIES):
            self._requests += 1
            time.sleep(
                max(0, self._began + (self._requests - _BURST) / _PER_SECOND - time.monotonic())
            )
            try:
                reply = self._client.get(
                    path, params={name: value for name, value in query.items() if value}
                )
            except httpx.HTTPError as error:
                raise CairnError(
                    f"cannot reach Granola ({type(error).__name__}); try again later"
                ) from None
            if reply.is_success or reply.status_code in (404, 413):
                return reply.status_code, as_object(
                    decode_json(reply.content)
                ) if reply.is_success else {}
            if reply.status_code in (401, 403):
                raise CairnError(
                    f"Granola refused the key ({reply.status_code}); check {KEY_VARIABLE}, and its expiry"
                )
            if not (reply.status_code == 429 or reply.is_server_error) or attempt == _TRIES - 1:
                break
            asked = decode_json(reply.headers.get("Retry-After"))
            time.sleep(
                min(
                    asked if isinstance(asked, int | float) and asked >= 0 else 2**attempt / 2,
                    _MAX_WAIT_LENGTH,
                )
            )
        raise CairnError(f"Granola answered {reply.status_code} to {path}; try again later")


def _meeting(note: Record) -> Conversation:
    recorder, event = Recorder(), as_object(note.get("calendar_event"))
    started = parse_time(event.get("scheduled_start_time")) or parse_time(note.get("created_at"))
    people = [
        as_string(person.get("name") or person.get("email"))
        for person in as_objects(note.get("attendees"))
    ]
    if people:
        recorder.aside(SPEECH, f"Attendees: {', '.join(people)}", None)
    for speaker, time_of_day, text in _turns(as_objects(note.get("transcript"))):
        recorder.aside(SPEECH, f"{speaker}: {text}", time_of_day)
    recorder.answer(as_string(note.get("summary_markdown") or note.get("summary_text")), None)
    title = as_string(note.get("title") or event.get("event_title")) or None
    return Conversation(
        "granola", as_string(note.get("id")), recorder.frames, title=title, started=started
    )


def _turns(utterances: list[Record]) -> list[tuple[str, str | None, str]]:
    """What one speaker says at a stretch, in pieces that fit a frame."""
    turns: list[tuple[str, str | None, str]] = []
    for utterance in utterances:
        who, text = as_object(utterance.get("speaker")), as_string(utterance.get("text"))
        side = "me" if who.get("source") == "microphone" else "them"
        speaker = (
            as_string(who.get("name") or who.get("diarization_label") or who.get("attribution"))
            or side
        )
        if turns and turns[-1][0] == speaker and len(turns[-1][2]) + len(text) < TOOL_LIMIT // 2:
            turns[-1] = speaker, turns[-1][1], f"{turns[-1][2]} {text}"
        else:
            turns.append((speaker, parse_time(utterance.get("start_time")), text))
    return turns


def take(intake: Intake, since: str | None, *, again: bool) -> None:
    try:
        url, key = _url(intake.store.settings), _key()
        keeper = intake.personal
        path = os.path.join(keeper.store.home, "granola-mark")
        mark = parse_time(read_small_file(path).strip())
        client = Granola(url, key, since or (None if again else mark))
        for meeting in client.meetings():
            keeper.take(meeting, meeting.started)
    except CairnError as error:
        intake.failures.append(Failure(SOURCE, str(error)))
        return
    intake.skipped += client.skipped
    keeper.flush()
    # With a later start than the mark's, what lies between the two has not been seen.
    if client.mark and keeper.store.index.writable and not (since and since > (mark or "")):
        with open(path, "w", encoding="utf-8") as file:
            file.write(client.mark)


def _key() -> str:
    key = os.environ.get(KEY_VARIABLE, "").strip()
    if not (key.isascii() and key.isprintable() and key):
        raise CairnError(f"there is no key; put one in {KEY_VARIABLE}")
    return key


def _url(settings: Settings) -> str:
    url = settings.text("session.granolaUrl", URL)
    try:
        parts = urlsplit(url)
        if parts.port != 0 and (
            parts.scheme == "https" or (url.startswith("http://") and _is_local(parts.hostname))
        ):
            return url
    except ValueError:
        pass
    raise CairnError(
        "cairn.session.granolaUrl must be an https address, since the key is sent to it"
    )


def _is_local(host: str | None) -> bool:
    return host in ("localhost", "127.0.0.1", "::1")
