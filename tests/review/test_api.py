import os
import time
from contextlib import closing

import pytest

from git_cairn.review.action import checkout, event
from git_cairn.review.action.api import Comments, Failed, Refused
from git_cairn.review.comment import MARKER
from tests.review.github_api import BOT, TOKEN, serving

BODY = f"{MARKER}\nNew"


@pytest.fixture
def pauses(monkeypatch):
    asked = []
    monkeypatch.setattr("git_cairn.review.action.api.time.sleep", asked.append)
    return asked


def put(api, **options):
    with closing(Comments(api.url, TOKEN, "Codertocat/Hello-World", 2)) as comments:
        return comments.put(BODY, **options)


def test_each_kind_of_token_updates_only_its_own_comment(api):
    for login in (BOT, "a-person", "an-app[bot]"):
        api.add(login, f"{MARKER}\nOld")
    api.login = "A-Person"
    assert put(api) == "comment-2"
    api.login = "an-app[bot]"
    assert put(api, author="an-app[bot]") == "comment-3"
    assert [one["body"] == BODY for one in api.comments] == [False, True, True]
    put(api, author="an-app[bot]")
    assert api.methods.count("PATCH") == 2


def test_each_form_of_rate_limit_is_obeyed(api, pauses):
    spent = {"X-RateLimit-Remaining": 0, "X-RateLimit-Reset": int(time.time()) + 40}
    secondary = {"message": "You have exceeded a secondary rate limit."}
    api.faults = {
        "GET": [(403, secondary, {}), (429, {}, {})],
        "POST": [(403, {}, spent), (429, {}, {**spent, "Retry-After": 7})],
    }
    assert put(api) == "comment-1"
    assert pauses == [60, 120, pytest.approx(38, abs=3), 7]


def test_it_gives_up_on_a_long_wait_and_never_repeats_a_refusal_or_a_doubtful_post(api, pauses):
    api.faults = {"GET": [(429, {}, {"Retry-After": 3600})]}
    with pytest.raises(Failed, match="3600 s"):
        put(api)
    api.faults = {"GET": [(502, {}, {})], "POST": [(502, {}, {})]}
    with pytest.raises(Failed, match="502"):
        put(api)
    api.read_only = True
    with pytest.raises(Refused):
        put(api)
    assert (api.methods, pauses) == (["GET", "GET", "GET", "POST", "GET", "POST"], [1])


def test_git_sends_the_token_once_whatever_the_checkout_left(repo):
    sent = []

    def answer(method, address, headers, body):
        sent.extend(headers.get_all("Authorization"))
        return 404, {}, {}

    request = event.PullRequest(
        "o/r", 2, False, False, False, "main", None, None, None, None, "main"
    )
    with serving(answer) as server:
        repo.git(
            "config", f"http.{server}/.extraheader", "AUTHORIZATION: basic left-by-the-checkout"
        )
        env = checkout.make_environment({**os.environ, "GITHUB_SERVER_URL": server}, "t", request)
        repo.git("ls-remote", f"{server}/o/r", env=env, code=128)
    assert sent == ["basic eC1hY2Nlc3MtdG9rZW46dA=="]


def test_an_empty_payload_is_filled_in_from_the_runners_variables(tmp_path):
    (tmp_path / "event").write_text("{}")
    env = {"GITHUB_EVENT_PATH": str(tmp_path / "event"), "GITHUB_REF": "refs/pull/7/merge"}
    env |= {"GITHUB_REPOSITORY": "o/r", "GITHUB_BASE_REF": "main", "GITHUB_HEAD_REF": "changes"}
    request = event.read_pull_request(env)
    assert (request.number, request.base_branch, request.head_branch, request.closed) == (
        7,
        "main",
        "changes",
        False,
    )
    assert event.read_pull_request({**env, "GITHUB_EVENT_NAME": "push"}) is None
