"""The one comment on a pull request, over GitHub's REST API."""

from __future__ import annotations

import time
from collections.abc import Iterator
from contextlib import suppress
from itertools import count
from typing import Any

import httpx

from git_cairn import __version__
from git_cairn.errors import CairnError
from git_cairn.review.comment import MARKER

ACTIONS_BOT = "github-actions[bot]"
MAX_WAIT = 300
"""Seconds in all that a run spends waiting for rate limits."""
_ATTEMPTS, _MAX_PAGES, _SECONDARY_WAIT = 5, 100, 60


class Failed(CairnError):
    pass


class Refused(Failed):
    """The token may not do this, and asking again will not help."""


class Comments:
    def __init__(self, url: str, token: str, repository: str, number: int) -> None:
        headers = {
            "Authorization": f"Bearer {token}",
            "Accept": "application/vnd.github+json",
            "X-GitHub-Api-Version": "2022-11-28",
            "User-Agent": f"git-cairn/{__version__}",
        }
        self._client = httpx.Client(base_url=url, headers=headers, timeout=30)
        self._issues, self._number = f"/repos/{repository}/issues", number
        self._waited = 0.0

    def close(self) -> None:
        self._client.close()

    def put(self, body: str, *, author: str = "", only_update: bool = False) -> str:
        """Returns the comment's address; empty if there is none."""
        ours = self._ours(author)
        if ours is None and only_update:
            return ""
        if ours is None:
            ours = self._json(
                self._ask("POST", f"{self._issues}/{self._number}/comments", json={"body": body}),
                dict,
            )
        elif ours["body"].strip() != body.strip():
            self._ask("PATCH", f"{self._issues}/comments/{ours['id']}", json={"body": body})
        return str(ours.get("html_url") or "")

    def _ours(self, author: str) -> dict[str, Any] | None:
        """Anybody can post the marker, so it counts only in a comment by this token's own account."""
        for one in self._all():
            if str(one.get("body")).startswith(MARKER) and isinstance(one.get("id"), int):
                author = author or self._login()
                if str((one.get("user") or {}).get("login")).casefold() == author.casefold():
                    return one
        return None

    def _login(self) -> str:
        """Only a person's token may ask who it is."""
        with suppress(Refused):
            return str(self._json(self._ask("GET", "/user"), dict).get("login") or ACTIONS_BOT)
        return ACTIONS_BOT

    def _all(self) -> Iterator[dict[str, Any]]:
        # The pages are counted here, so that the token goes to no address that a response names.
        for page in range(1, _MAX_PAGES + 1):
            answer = self._ask(
                "GET",
                f"{self._issues}/{self._number}/comments",
                params={"per_page": 100, "page": page},
            )
            yield from (one for one in self._json(answer, list) if isinstance(one, dict))
            if "next" not in answer.links:
                return

    def _ask(self, method: str, path: str, **options: Any) -> httpx.Response:
        for attempt in count(1):
            try:
                answer = self._client.request(method, path, **options)
            except httpx.HTTPError as error:
                failure, pause, is_limit = (
                    f"GitHub did not answer ({type(error).__name__})",
                    2.0 ** (attempt - 1),
                    False,
                )
            else:
                if answer.is_success:
                    break
                failure, limit = (
                    f"GitHub answered {answer.status_code}: {_message(answer)}",
                    _limit(answer, attempt),
                )
                if limit is None and answer.status_code < 500:
                    raise (Refused if answer.status_code in (401, 403, 404) else Failed)(failure)
                pause, is_limit = (
                    2.0 ** (attempt - 1) if limit is None else limit,
                    limit is not None,
                )
            # A POST that failed in any other way may have taken effect, and a second would make two comments.
            if not is_limit and (method == "POST" or attempt > 2):
                raise Failed(failure)
            if attempt == _ATTEMPTS or self._waited + pause > MAX_WAIT:
                raise Failed(f"{failure}; its rate limit asks for a wait of {pause:.0f} s more")
            self._waited += pause
            time.sleep(pause)
        return answer

    @staticmethod
    def _json(answer: httpx.Response, kind: type) -> Any:
        with suppress(ValueError):
            if isinstance(found := answer.json(), kind):
                return found
        raise Failed("the answer is not that of GitHub's API; check GITHUB_API_URL")


def _limit(answer: httpx.Response, attempt: int) -> float | None:
    """How long a rate limit asks us to wait. None if the answer is no rate limit."""
    headers = answer.headers
    if answer.status_code not in (403, 429):
        return None
    if headers.get("retry-after", "").isdecimal():
        return float(headers["retry-after"])
    if (
        headers.get("x-ratelimit-remaining") == "0"
        and headers.get("x-ratelimit-reset", "").isdecimal()
    ):
        return max(float(headers["x-ratelimit-reset"]) - time.time(), 0) + 1
    is_secondary = answer.status_code == 429 or "secondary rate limit" in _message(answer).lower()
    return _SECONDARY_WAIT * 2.0 ** (attempt - 1) if is_secondary else None


def _message(answer: httpx.Response) -> str:
    with suppress(ValueError, KeyError, TypeError):
        return str(answer.json()["message"])[:200]
    return answer.reason_phrase
