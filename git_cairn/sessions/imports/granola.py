"""Granola's meeting notes, from its API into the personal store.

Nothing is asked of it unless the user has opted in.
"""

from __future__ import annotations

import os
import time
from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import Any, NamedTuple
from urllib.parse import quote, urlsplit

import httpx

from git_cairn.errors import CairnError
from git_cairn.git.settings import Settings
from git_cairn.records.format import JsonObject
from git_cairn.sessions.imports.intake import Intake
from git_cairn.sessions.imports.report import Failure
from git_cairn.transcripts.frames import SPEECH, Conversation
from git_cairn.transcripts.json_lines import read_small_file
from git_cairn.transcripts.limits import MAX_TOOL_LENGTH
from git_cairn.transcripts.recorder import Recorder
from git_cairn.transcripts.values import (
    as_object,
    as_objects,
    as_string,
    decode_json,
    parse_time,
    pick_string,
)

KEY_VARIABLE = "GRANOLA_API_KEY"
SOURCE = "Granola"
URL = "https://public-api.granola.ai/v1"

_MAX_BURST = 20
_MAX_REQUESTS_PER_SECOND = 5
_MAX_ATTEMPTS = 4
_MAX_WAIT_SECONDS = 60
_LOOPBACK = ("localhost", "127.0.0.1", "::1")


class _Turn(NamedTuple):
    speaker: str
    time: str | None
    text: str


def import_meetings(intake: Intake, since: str | None, *, again: bool) -> None:
    """Import the meetings that changed since that time, or since the last import."""
    try:
        url = _read_url(intake.store.settings)
        key = _read_key()
        writer = intake.personal
        mark_path = os.path.join(writer.store.home, "granola-mark")
        old_mark = parse_time(read_small_file(mark_path).strip())
        start = since if since or again else old_mark
        client = Client(url, key, start)
        for meeting in client.iter_meetings():
            writer.add(meeting, meeting.started)
    except CairnError as error:
        intake.failures.append(Failure(SOURCE, str(error)))
        return
    intake.skipped += client.skipped
    writer.flush()
    leaves_a_gap = since and since > (old_mark or "")
    if client.mark and writer.store.index.writable and not leaves_a_gap:
        with open(mark_path, "w", encoding="utf-8") as file:
            file.write(client.mark)


class Client:
    def __init__(self, url: str, key: str, mark: str | None) -> None:
        self.mark = mark
        """When the newest note changed. It moves only once every page has been read."""
        self.skipped = 0
        headers = {"Authorization": f"Bearer {key}"}
        self._http = httpx.Client(base_url=url, headers=headers, timeout=30)
        self._started = time.monotonic()
        self._request_count = 0

    def iter_meetings(self) -> Iterator[Conversation]:
        since = None
        if self.mark:
            # The overlap catches a note that changed in the same second as the last one seen.
            earlier = datetime.fromisoformat(self.mark) - timedelta(seconds=1)
            since = parse_time(earlier.isoformat())
        newest = self.mark or ""
        with self._http:
            for item in self._iter_pages("/notes", "notes", page_size=30, updated_after=since):
                newest = max(newest, parse_time(item.get("updated_at")) or "")
                note = self._fetch_note(as_string(item.get("id")))
                if note:
                    yield _parse_meeting(item | note)
                else:
                    self.skipped += 1
        self.mark = newest or None

    def _fetch_note(self, note_id: str) -> JsonObject:
        path = f"/notes/{quote(note_id, safe='')}"
        status, note = self._fetch_json(path, include="transcript")
        if status != httpx.codes.REQUEST_ENTITY_TOO_LARGE:
            return note
        _, note = self._fetch_json(path)
        if note:
            utterances = self._iter_pages(f"{path}/transcript", "transcript", page_size=100)
            note["transcript"] = list(utterances)
        return note

    def _iter_pages(self, path: str, key: str, **query: Any) -> Iterator[JsonObject]:
        cursors = [""]
        while True:
            status, page = self._fetch_json(path, cursor=cursors[-1], **query)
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

    def _fetch_json(self, path: str, **query: Any) -> tuple[int, JsonObject]:
        """Return the status and the body, which is empty for a note that is gone or too large."""
        parameters = {name: value for name, value in query.items() if value}
        for attempt in range(_MAX_ATTEMPTS):
            reply = self._send_request(path, parameters)
            status = reply.status_code
            if reply.is_success:
                return status, as_object(decode_json(reply.content))
            if status in (404, 413):
                return status, {}
            if status in (401, 403):
                raise CairnError(
                    f"Granola refused the key ({status}); check {KEY_VARIABLE}, and its expiry"
                )
            is_temporary = status == 429 or reply.is_server_error
            if not is_temporary or attempt == _MAX_ATTEMPTS - 1:
                break
            time.sleep(_choose_wait(reply, attempt))
        raise CairnError(f"Granola answered {status} to {path}; try again later")

    def _send_request(self, path: str, parameters: JsonObject) -> httpx.Response:
        self._request_count += 1
        allowed_at = self._started + (self._request_count - _MAX_BURST) / _MAX_REQUESTS_PER_SECOND
        time.sleep(max(0, allowed_at - time.monotonic()))
        try:
            return self._http.get(path, params=parameters)
        except httpx.HTTPError as error:
            cause = type(error).__name__
            raise CairnError(f"cannot reach Granola ({cause}); try again later") from None


def _choose_wait(reply: httpx.Response, attempt: int) -> float:
    seconds = decode_json(reply.headers.get("Retry-After"))
    if not (isinstance(seconds, int | float) and seconds >= 0):
        seconds = 2**attempt / 2
    return float(min(seconds, _MAX_WAIT_SECONDS))


def _parse_meeting(note: JsonObject) -> Conversation:
    recorder = Recorder()
    people = [pick_string(person, "name", "email") for person in as_objects(note.get("attendees"))]
    if people:
        recorder.aside(SPEECH, f"Attendees: {', '.join(people)}", None)
    for turn in _join_utterances(as_objects(note.get("transcript"))):
        recorder.aside(SPEECH, f"{turn.speaker}: {turn.text}", turn.time)
    recorder.answer(pick_string(note, "summary_markdown", "summary_text"), None)

    event = as_object(note.get("calendar_event"))
    started = parse_time(event.get("scheduled_start_time")) or parse_time(note.get("created_at"))
    title = as_string(note.get("title") or event.get("event_title")) or None
    name = as_string(note.get("id"))
    return Conversation("granola", name, recorder.frames, title=title, started=started)


def _join_utterances(utterances: list[JsonObject]) -> list[_Turn]:
    """Return what one speaker says at a stretch, in pieces that fit a frame."""
    turns: list[_Turn] = []
    for utterance in utterances:
        speaker = _name_speaker(as_object(utterance.get("speaker")))
        text = as_string(utterance.get("text"))
        last = turns[-1] if turns else None
        if last and last.speaker == speaker and len(last.text) + len(text) < MAX_TOOL_LENGTH // 2:
            turns[-1] = last._replace(text=f"{last.text} {text}")
        else:
            turns.append(_Turn(speaker, parse_time(utterance.get("start_time")), text))
    return turns


def _name_speaker(speaker: JsonObject) -> str:
    side = "me" if speaker.get("source") == "microphone" else "them"
    return pick_string(speaker, "name", "diarization_label", "attribution") or side


def _read_key() -> str:
    key = os.environ.get(KEY_VARIABLE, "").strip()
    if not (key and key.isascii() and key.isprintable()):
        raise CairnError(f"there is no key; put one in {KEY_VARIABLE}")
    return key


def _read_url(settings: Settings) -> str:
    url = settings.text("session.granolaUrl", URL)
    if not _is_safe_for_a_key(url):
        raise CairnError(
            "cairn.session.granolaUrl must be an https address, since the key is sent to it"
        )
    return url


def _is_safe_for_a_key(url: str) -> bool:
    try:
        parts = urlsplit(url)
        if parts.port == 0:
            return False
    except ValueError:
        return False
    return parts.scheme == "https" or (url.startswith("http://") and parts.hostname in _LOOPBACK)
