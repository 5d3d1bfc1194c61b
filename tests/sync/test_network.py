import pytest

from tests.sync.server import serving
from tests.sync.team import holds, reaches, settle


@pytest.fixture
def http(team, ann):
    with serving(team.forge.path) as forge:
        ann.git("remote", "set-url", "origin", forge.url())
        ann.cairn("init")
        ann.work("a", "sent over HTTP")
        yield forge
    settle(ann)


def test_a_push_publishes_over_http_and_a_purge_rewrites_there(team, http, ann, bob):
    ann.git("push", "-q")
    settle(ann)
    bob.git("remote", "set-url", "origin", http.url())
    assert bob.json("sync")["fetched"] == 1
    bob.cairn("purge", "--containing", "over HTTP", "--yes")
    assert not reaches(team.forge, "over HTTP")


@pytest.mark.parametrize("password", ["wrong-word", None])
def test_wrong_credentials_are_named_without_a_prompt_and_lose_nothing(team, http, ann, password):
    ann.git("push", "-q", "--no-verify")
    ann.git("remote", "set-url", "origin", http.url(password))
    said = ann.cairn("sync", code=1).stderr
    assert (
        "authentication with origin failed" in said
        and "wrong-word" not in said
        and said.count("\n") == 1
    )
    assert "authentication" in ann.cairn("status").stdout
    assert "authentication" in ann.cairn("doctor", code=1).stdout
    ann.git("remote", "set-url", "origin", http.url())
    assert ann.json("sync")["published"] == 1
    assert "authentication" not in ann.cairn("status").stdout


@pytest.mark.posix
def test_the_background_never_asks_for_a_password(http, ann, tmp_path):
    asker = tmp_path / "ask"
    asker.write_text(f"#!/bin/sh\ntouch {tmp_path}/asked\n")
    asker.chmod(0o755)
    ann.git("remote", "set-url", "origin", http.url(None))
    ann.git("config", "core.askPass", asker)
    ann.run(
        "git", "cairn", "hook", "fetch", env={"GIT_ASKPASS": str(asker), "SSH_ASKPASS": str(asker)}
    )
    assert "authentication" in ann.cairn("status").stdout
    assert not (tmp_path / "asked").exists()


def test_a_remote_that_refuses_custom_refs_still_takes_the_code(team, http, ann):
    http.refuse_custom_refs()
    assert ann.run("git", "push", "-q").stderr == ""
    settle(ann)
    assert team.forge.git("rev-parse", "main") == ann.git("rev-parse", "HEAD")
    assert "refused" in ann.cairn("status").stdout
    said = ann.cairn("sync", code=1).stderr
    assert "only branches here" in said and "--outbox" in said
    assert ann.texts() == ["sent over HTTP"]


def test_a_remote_that_hangs_holds_up_neither_the_push_nor_any_other_command(team, http, ann):
    ann.git("config", "cairn.sync.timeout", "100")
    http.hangs = lambda environ: "upload-pack" in environ["QUERY_STRING"]
    ann.git("push", "-q")
    ann.remember("written meanwhile")
    assert not holds(team.forge, "over HTTP")
    http.released.set()
    settle(ann)
    assert reaches(team.forge, "over HTTP")


@pytest.mark.parametrize("service", ["upload-pack", "receive-pack"])
def test_sync_gives_up_on_a_silent_remote(http, ann, service):
    ann.git("push", "-q", "--no-verify")
    ann.git("config", "cairn.sync.timeout", "2")
    http.hangs = lambda environ: service in environ["QUERY_STRING"]
    assert "no answer for 2 s" in ann.cairn("sync", code=1).stderr
