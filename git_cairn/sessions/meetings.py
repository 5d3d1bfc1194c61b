"""Granola's meetings, into the personal store. Nothing is asked of its API unless the user has opted in."""

from __future__ import annotations

import os
from urllib.parse import urlsplit

from git_cairn.errors import CairnError
from git_cairn.git.settings import Settings
from git_cairn.sessions.intake import Intake
from git_cairn.sessions.readers.granola import KEY_VARIABLE, Granola
from git_cairn.sessions.readers.lines import contents
from git_cairn.sessions.readers.values import moment
from git_cairn.sessions.report import Failure

SOURCE = "Granola"
URL = "https://public-api.granola.ai/v1"


def take(intake: Intake, since: str | None, *, again: bool) -> None:
    try:
        url, key = _url(intake.store.settings), _key()
        keeper = intake.personal
        path = os.path.join(keeper.store.home, "granola-mark")
        mark = moment(contents(path).strip())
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
        if parts.port != 0 and (parts.scheme == "https" or (url.startswith("http://") and _is_local(parts.hostname))):
            return url
    except ValueError:
        pass
    raise CairnError("cairn.session.granolaUrl must be an https address, since the key is sent to it")


def _is_local(host: str | None) -> bool:
    return host in ("localhost", "127.0.0.1", "::1")
