"""What reaches a remote, read from the remote's own objects."""

import json

import pytest

from git_cairn.records.quotations import find_quotations
from tests.agents.conftest import HANDOFF
from tests.sessions.transcripts import Claude

PRIVATE = "I am interviewing at Zebracorp on Monday"
TOKEN = "ghp_" + "Zq7Lm2Xc9Vb4Nn8Kd3Fs6Gh1Jp5Rt0Wy2Ua7"


def publish(repo, origin):
    """Pushes and syncs, and returns the content of every object that the remote then has."""
    repo.git("push", "-q", "origin", "main")
    repo.cairn("sync")
    return origin.git("cat-file", "--batch-all-objects", "--batch")


def list_quoted(text, source, common=()):
    [spans] = find_quotations([text], [source], common)
    return [text[start:end] for start, end in spans]


@pytest.mark.parametrize(
    ("text", "source", "quoted"),
    [
        (f"Noted: *{PRIVATE.upper()}*. Next", PRIVATE, [PRIVATE.upper()]),
        ("so I am interviewing at Zebracorp, then", PRIVATE, ["I am interviewing at Zebracorp"]),
        ("`x 'I am interviewing at Zebracorp on Mon…`", PRIVATE, [PRIVATE[:-3]]),
        (r'{"text": "one\ntwo three"}', "one\ntwo three", [r"one\ntwo three"]),
        ("好的，我下周要去别的公司面试。", "我下周要去别的公司面试", ["我下周要去别的公司面试"]),
        ("in the case of a retry", "Ask Ann in the case of doubt about pay", []),
        ("ok, done", "ok", []),
    ],
)
def test_a_quotation_is_found_however_it_is_dressed(text, source, quoted):
    assert list_quoted(text, source) == quoted


def test_what_the_team_has_too_is_no_private_quotation():
    assert list_quoted(PRIVATE, PRIVATE, common=[PRIVATE]) == []


@pytest.fixture(params=["personal", "spike"])
def session(request, repo, home):
    """A conversation that writes a private memory and a shared one, and repeats both."""
    repo.cairn("scope", "add", "spike")
    talk = Claude(home, repo.path).ask(f"Make uploads retry. And note that {PRIVATE}")
    as_agent = {"CLAUDECODE": "1", "CLAUDE_CODE_SESSION_ID": talk.id.removeprefix("claude:")}
    for text, scope in ((PRIVATE, request.param), ("Uploads retry three times", "shared")):
        done = repo.cairn("remember", text, "--scope", scope, env=as_agent)
        talk.run(f"git cairn remember '{text}' --scope {scope}", done.stdout)
    talk.run("git cairn remember 'Okapi pays me more' --scope persnal", "no scope", failed=True)
    talk.run("git cairn list", repo.cairn("list").stdout)
    talk.say(f"Uploads retry now. I also noted: {PRIVATE}.")
    repo.cairn("session", "import", talk.save())
    return talk.id


@pytest.mark.parametrize(
    "command",
    [
        ("handoff", "save", "--no-gh", "--from-session"),
        ("session", "publish"),
        ("session", "publish", "--full"),
    ],
)
def test_a_conversation_leaves_without_what_it_quotes_of_private_memories(
    box, repo, origin, session, command
):
    repo.cairn(*command, session)
    published = publish(repo, origin)
    assert "Uploads retry now" in published and "[WITHHELD:private]" in published
    assert "Zebracorp" not in published and "Okapi" not in published
    assert "Zebracorp" in repo.cairn("session", "show", session).stdout
    if "--full" in command:
        teammate = box.clone(origin, "teammate")
        teammate.cairn("sync")
        frames = [clone.json("session", "show", session)["frames"] for clone in (repo, teammate)]
        assert len(frames[0]) == len(frames[1])
        assert "published already" in repo.cairn(*command, session).stdout


def test_a_private_draft_keeps_everything_and_takes_nothing_from_a_shared_one(repo, session):
    draft = ("handoff", "save", "--no-gh", "--from-session", session)
    assert "Zebracorp" in repo.json(*draft, "--private", "--task", "mine")["text"]
    shared = repo.json(*draft)["text"]
    assert "Make uploads retry" in shared and "Uploads retry three times" in shared


def test_a_summary_takes_no_label_or_anchor_from_a_private_memory(repo, origin):
    repo.commit("code", {"zebracorp.py": "x = 1\n"})
    repo.cairn("scope", "add", "spike")
    labels = ("--scope", "spike", "--tag", "zebracorp", "--on", "zebracorp.py")
    ids = [repo.remember(PRIVATE, *labels), repo.remember("Uploads retry")]
    repo.cairn("consolidate", *ids, "--summary", "Uploads retry twice", "--apply")
    [summary] = repo.json("list")
    assert (summary["scope"], summary["tags"], summary["anchors"]) == ("shared", [], [])
    assert "Zebracorp" not in publish(repo, origin)


def test_the_reason_for_forgetting_a_private_memory_stays_with_it(repo, origin):
    memory = repo.remember("Uploads retry")
    publish(repo, origin)
    repo.cairn("revise", memory, "--scope", "personal")
    repo.cairn("forget", memory, "-m", PRIVATE)
    assert "Zebracorp" not in publish(repo, origin)
    assert PRIVATE in repo.cairn("show", memory).stdout


def test_no_report_for_the_team_holds_a_private_entry(repo, origin):
    repo.cairn("scope", "add", "spike")
    repo.commit("code", {"a.py": "def f():\n    return 1\n"})
    repo.remember(PRIVATE, "--scope", "spike", "--on", "a.py::f")
    repo.git("switch", "-qc", "topic")
    repo.commit("change", {"a.py": "def f():\n    return 2\n"})
    repo.remember("f returns two", "--on", "a.py::f")
    repo.remember(f"{PRIVATE} too", "--scope", "personal")
    repo.cairn("handoff", "save", "--no-gh", "--private", stdin=HANDOFF.replace("Retry", PRIVATE))
    reasoning = repo.json("think", "start", "Which queue?")["id"]
    repo.cairn("think", "conclude", reasoning, f"None: {PRIVATE}", "--scope", "spike")
    reports = [
        repo.cairn("review", "main", "--format", "markdown").stdout,
        repo.cairn("review", "main", "--json").stdout,
        repo.cairn("export").stdout,
        repo.git("log", "--notes=cairn"),
    ]
    repo.git("push", "-q", "origin", "topic")
    for report in [*reports, publish(repo, origin)]:
        assert "f returns two" in report and "Zebracorp" not in report


def test_a_secret_that_git_supplies_is_redacted(repo, origin):
    repo.git("config", "cairn.secret.pattern", r"acme-\d{6}|[0-9a-f]{32}")
    repo.git("switch", "-qc", f"rotate-{TOKEN}")
    repo.write({"README.md": "changed\n"})
    repo.remember("This one waits for its commit")
    repo.commit("Use acme-123456")
    repo.remember("Keys rotate monthly", "--on", "README.md")
    repo.cairn("handoff", "save", "--no-gh", "--push", stdin=HANDOFF)
    repo.git("commit", "-q", "--amend", "-m", "Use the new key")
    repo.git("branch", "-M", "main")
    published = publish(repo, origin)
    assert "Keys rotate monthly" in published and "This one waits" in published
    assert "rotate-[REDACTED:github-token]" in published
    assert TOKEN not in published and "acme-123456" not in published


def test_a_secret_in_any_field_that_the_writer_chose_is_refused(repo):
    repo.commit("keys", {f"keys/{TOKEN}.txt": "x\n"})
    refused = repo.cairn("remember", "A key", "--on", f"keys/{TOKEN}.txt", code=3)
    assert "anchors" in refused.stderr and TOKEN not in refused.stderr
    repo.cairn("import", "-", stdin=json.dumps({"text": "Imported", "id": TOKEN}), code=3)
    assert repo.texts() == []


def test_a_record_stays_if_a_pattern_that_was_added_since_finds_a_secret_in_it(repo, origin):
    held = repo.remember("The licence is acme-123456")
    repo.remember("Uploads retry")
    repo.git("config", "cairn.secret.pattern", r"acme-\d{6}")
    assert f"{held} stays in this clone" in repo.cairn("sync").stderr
    published = publish(repo, origin)
    assert "Uploads retry" in published and "acme-123456" not in published
    repo.git("config", "cairn.secret.allow", "acme-123456")
    assert "acme-123456" in publish(repo, origin)
