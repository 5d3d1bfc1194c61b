"""The one comment on a pull request, over GitHub's REST API."""

from __future__ import annotations

import time
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

import httpx

from git_cairn import __version__
from git_cairn.errors import CairnError
from git_cairn.records.format import JsonObject
from git_cairn.review.comment import MARKER

ACTIONS_BOT = "github-actions[bot]"
MAX_WAIT = 300
"""Seconds in all that a run spends waiting for rate limits."""
_MAX_ATTEMPTS = 5
_MAX_ATTEMPTS_AFTER_ERRORS = 3
_MAX_PAGES = 100
_SECONDARY_LIMIT_SECONDS = 60


class Failed(CairnError):
    pass


class Refused(Failed):
    """The token may not do this, and asking again will not help."""


class _Setback(NamedTuple):
    """A failure after which asking again may help."""

    cause: str
    pause: float
    is_rate_limit: bool = False


class Client:
    """Makes requests, and waits as rate limits ask."""

    def __init__(self, url: str, token: str) -> None:
        headers = {
            "Authorization": f"Bearer {token}",
            "Accept": "application/vnd.github+json",
            "X-GitHub-Api-Version": "2022-11-28",
            "User-Agent": f"git-cairn/{__version__}",
        }
        self._client = httpx.Client(base_url=url, headers=headers, timeout=30)
        self._waited = 0.0

    def close(self) -> None:
        self._client.close()

    def list_pull_requests(self, repository: str, head: str) -> list[JsonObject]:
        """Return the latest pull requests from a branch, which is given as `owner:name`."""
        query = {"head": head, "state": "all", "per_page": 100}
        answer = self._request("GET", f"/repos/{repository}/pulls", params=query)
        return [item for item in _parse_answer(answer, list) if isinstance(item, dict)]

    def _request(self, method: str, path: str, **options: Any) -> httpx.Response:
        attempt = 0
        while True:
            attempt += 1
            try:
                answer = self._client.request(method, path, **options)
            except httpx.HTTPError as error:
                cause = f"GitHub did not answer ({type(error).__name__})"
                setback = _Setback(cause, _back_off(attempt))
            else:
                if answer.is_success:
                    return answer
                setback = _classify_failure(answer, attempt)
            self._wait_or_give_up(method, attempt, setback)

    def _wait_or_give_up(self, method: str, attempt: int, setback: _Setback) -> None:
        cause, pause, is_rate_limit = setback
        # A POST that failed in any other way may have taken effect, and would make two comments.
        if not is_rate_limit and (method == "POST" or attempt >= _MAX_ATTEMPTS_AFTER_ERRORS):
            raise Failed(cause)
        if attempt == _MAX_ATTEMPTS or self._waited + pause > MAX_WAIT:
            raise Failed(f"{cause}; its rate limit asks for a wait of {pause:.0f} s more")
        self._waited += pause
        time.sleep(pause)


class Comments(Client):
    def __init__(self, url: str, token: str, repository: str, number: int) -> None:
        super().__init__(url, token)
        self._issues_path = f"/repos/{repository}/issues"
        self._comments_path = f"{self._issues_path}/{number}/comments"

    def put(self, body: str, *, author: str = "", only_update: bool = False) -> str:
        """Post or update the comment, and return its address; empty if there is none."""
        ours = self._find_ours(author)
        if ours is None and only_update:
            return ""
        if ours is None:
            answer = self._request("POST", self._comments_path, json={"body": body})
            ours = _parse_answer(answer, dict)
        elif ours["body"].strip() != body.strip():
            path = f"{self._issues_path}/comments/{ours['id']}"
            self._request("PATCH", path, json={"body": body})
        return str(ours.get("html_url") or "")

    def _find_ours(self, author: str) -> JsonObject | None:
        """Return the marked comment of this token's own account. Anybody can post the marker."""
        for comment in self._iter_comments():
            if str(comment.get("body")).startswith(MARKER) and isinstance(comment.get("id"), int):
                author = author or self._fetch_login()
                user = comment.get("user") or {}
                if str(user.get("login")).casefold() == author.casefold():
                    return comment
        return None

    def _fetch_login(self) -> str:
        # Only a person's token may ask who it is.
        with suppress(Refused):
            user = _parse_answer(self._request("GET", "/user"), dict)
            return str(user.get("login") or ACTIONS_BOT)
        return ACTIONS_BOT

    def _iter_comments(self) -> Iterator[JsonObject]:
        # The pages are counted here, so that the token goes to no address that a response names.
        for page in range(1, _MAX_PAGES + 1):
            answer = self._request(
                "GET", self._comments_path, params={"per_page": 100, "page": page}
            )
            yield from (item for item in _parse_answer(answer, list) if isinstance(item, dict))
            if "next" not in answer.links:
                return


def _parse_answer(answer: httpx.Response, expected: type) -> Any:
    with suppress(ValueError):
        parsed = answer.json()
        if isinstance(parsed, expected):
            return parsed
    raise Failed("the answer is not that of GitHub's API; check GITHUB_API_URL")


def _classify_failure(answer: httpx.Response, attempt: int) -> _Setback:
    """Return the setback that an answer is. Raises Failed if asking again will not help."""
    cause = f"GitHub answered {answer.status_code}: {_read_message(answer)}"
    pause = _read_rate_limit(answer, attempt)
    if pause is not None:
        return _Setback(cause, pause, is_rate_limit=True)
    if answer.status_code >= 500:
        return _Setback(cause, _back_off(attempt))
    if answer.status_code in (401, 403, 404):
        raise Refused(cause)
    raise Failed(cause)


def _read_rate_limit(answer: httpx.Response, attempt: int) -> float | None:
    """Return how long a rate limit asks us to wait, or None if the answer is no rate limit."""
    if answer.status_code not in (403, 429):
        return None
    retry_after = answer.headers.get("retry-after", "")
    if retry_after.isdecimal():
        return float(retry_after)
    reset = answer.headers.get("x-ratelimit-reset", "")
    if answer.headers.get("x-ratelimit-remaining") == "0" and reset.isdecimal():
        return max(float(reset) - time.time(), 0) + 1
    if answer.status_code == 429 or "secondary rate limit" in _read_message(answer).lower():
        return _SECONDARY_LIMIT_SECONDS * _back_off(attempt)
    return None


def _back_off(attempt: int) -> float:
    return 2.0 ** (attempt - 1)


def _read_message(answer: httpx.Response) -> str:
    with suppress(ValueError, KeyError, TypeError):
        return str(answer.json()["message"])[:200]
    return answer.reason_phrase
