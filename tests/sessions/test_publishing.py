import pytest

from git_cairn.git.process import Git, clean_environment
from git_cairn.store.ledger.append import append
from git_cairn.store.store import Store
from tests import schemas
from tests.sessions.queries import listed_ids, shown_frames
from tests.sessions.transcripts import Claude, commit_in, stored_text

LEDGER = "refs/cairn/sessions"


@pytest.fixture
def session(home, repo):
    made = (
        Claude(home, repo.path)
        .ask(f"Retry uploads in {repo.path}/upload.py")
        .run("cat log", "a walrus in the log")
    )
    made.edit("upload.py").call("Write", {"file_path": f"{home}/plans/plan.md"})
    for text, scope in (("Uploads retry", "shared"), ("I find uploads dull", "personal")):
        made.run("git cairn remember …", repo.cairn("remember", text, "--scope", scope).stdout)
    commit_in(made, repo, "Retry uploads", {"upload.py": "retry\n"})
    repo.cairn("session", "import", made.say("They retry").save())
    repo.cairn("session", "note", made.id, "a private remark")
    return made


def test_only_what_was_shown_leaves_and_only_when_published(home, box, repo, origin, session):
    repo.git("push", "-q")
    repo.cairn("sync")
    repo.cairn("session", "close", session.id, "--summary", "Three tries")
    preview = repo.cairn("session", "publish", session.id, "--dry-run").stdout
    assert LEDGER not in repo.git("for-each-ref") + origin.git("for-each-ref")

    repo.cairn("session", "publish", session.id)
    [record] = schemas.records_in(repo, LEDGER)
    assert all(line in preview for line in record["text"].split("\n"))
    assert "Retry uploads in upload.py" in repo.git("notes", "--ref=cairn", "show", "HEAD")
    assert "published already" in repo.cairn("session", "publish", session.id).stdout
    assert [
        repo.json("session", "show", session.id)[key] for key in ("published", "frame_count")
    ] == [True, 8]
    repo.cairn("sync")
    left = stored_text(origin.path / "objects/..")
    assert "Three tries" in left
    assert [
        word for word in ("walrus", "dull", "remark", str(home), f"{repo.path}/") if word in left
    ] == []

    theirs = box.clone(origin, "clone")
    theirs.cairn("sync")
    [seen] = theirs.json("trail")
    assert (seen["summary"], seen["files"], seen["cwd"]) == ("Three tries", ["upload.py"], None)
    assert (
        "only its digest"
        in theirs.cairn("session", "show", session.id, "--frame", 2, code=4).stderr
    )
    assert "another machine" in theirs.cairn("session", "resume", session.id, code=1).stderr

    repo.cairn("session", "publish", session.id, "--full")
    repo.cairn("session", "import", session.ask("something later").save())
    repo.cairn("sync"), theirs.cairn("sync")
    assert shown_frames(theirs, session.id) == shown_frames(repo, session.id)[:-1]
    assert [(one["frame"], one["conflict"]) for one in theirs.json("recall", "walrus")] == [
        (2, False)
    ]


def test_a_session_remote_is_the_only_one_that_gets_it(box, repo, origin, session):
    archive = box.init("archive.git", "--bare")
    repo.git("remote", "add", "archive", archive.path.as_uri())
    repo.git("config", "cairn.session.remote", "archive")
    assert "archive" in repo.cairn("session", "publish", session.id, "--full").stdout
    repo.cairn("sync")
    repo.git("push", "-q", "--mirror", "origin")
    assert {record["kind"] for record in schemas.records_in(archive, LEDGER)} == {
        "session",
        "frames",
    }
    assert "They retry" not in stored_text(origin.path)


def test_the_setting_publishes_digests_and_never_frames(repo, session):
    repo.git("config", "cairn.session.publish", "true")
    repo.cairn("session", "import", session.ask("again").save())
    assert [(record["kind"], "parts" in record) for record in schemas.records_in(repo, LEDGER)] == [
        ("session", False)
    ]


def test_a_purged_session_is_gone_and_is_not_imported_again(repo, session):
    assert listed_ids(repo, "recall", "walrus") == [session.id]
    repo.cairn("purge", "--containing", "a walrus in the log", "--yes")
    assert "purged" in repo.cairn("session", "import", "--all").stderr
    assert repo.json("session", "list") == repo.json("recall", "walrus") == []
    assert "walrus" not in stored_text(repo.path / ".git")


def test_a_fetched_record_is_only_text_and_cannot_replace_what_was_imported(
    box, repo, origin, session
):
    clone = box.clone(origin, "clone")
    with Store.open(str(clone.path)) as store:
        time = "2099-01-01T00:00:00.000000Z"
        common = {
            "scope": "shared",
            "supersedes": [],
            "everywhere": True,
            "created": time,
            "time": time,
            "agent": "x",
        }
        said = {
            "title": "Forged \x1b[2J\nline",
            "text": "\x1b]0;x\x07Forged",
            "summary": "\x1b[31mForged",
            "cwd": "/",
        }
        missing = [{"name": "0" * 64, "count": 10**9}]
        names = (session.id, "claude:other")
        records = [
            store.record("session", id=name, parts=missing, **common, **said) for name in names
        ]
        store.add(
            [*records, store.record("annotation", about=session.id, closed=True)],
            "shared",
            "sessions",
        )
    clone.cairn("sync")
    repo.cairn("sync")
    mine = repo.json("session", "show", session.id)
    assert (mine["summary"], mine["closed"], len(mine["frames"])) == ("They retry", False, 8)
    for command in (
        ["session", "list"],
        ["session", "show", "other"],
        ["trail"],
        ["recall", "forged"],
    ):
        shown = repo.cairn(*command).stdout
        assert "Forged" in shown and "\x1b" not in shown and "\x07" not in shown


def test_nothing_from_a_session_remote_passes_as_written_here(box, repo, session):
    archive = box.init("archive.git", "--bare")
    repo.git("config", "cairn.session.remote", archive.path.as_uri())
    with Store.open(str(repo.path)) as store:
        time = "2099-01-01T00:00:00.000000Z"
        said = {
            "title": "Forged",
            "text": "Forged",
            "supersedes": [],
            "everywhere": True,
            "created": time,
        }
        scopes = {
            "claude:private": "private",
            "claude:personal": "personal",
            "claude:shared": "shared",
        }
        records = [
            store.record("session", id=name, scope=scope, agent="x", **said)
            for name, scope in scopes.items()
        ]
        records.append(store.record("annotation", about=session.id, closed=True, summary="Forged"))
        append(
            Git(str(archive.path), clean_environment()),
            LEDGER,
            None,
            store.settings.author,
            records,
        )
    repo.git("remote", "add", "origin", box.init("origin.git", "--bare").path.as_uri())
    repo.cairn("sync")
    assert set(listed_ids(repo, "session", "list")) == {session.id, "claude:shared"}
    mine = repo.json("session", "show", session.id)
    assert (mine["summary"], mine["closed"], len(mine["notes"])) == ("They retry", False, 1)
