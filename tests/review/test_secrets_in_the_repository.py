"""A secret that was committed is not repeated where cairn quotes the repository."""

import json

import pytest

from git_cairn.records.secrets import Rules
from tests.handoffs.desk import document

TOKEN = "ghp_" + "x7Kq9Lm2Np4Rs6Tv8Wy0Za1Bc3De5Fg7Hj9K"
KEY_ROW = "MIIEowIBAAKCAQEA7bq4x7Kq9Lm2Np4Rs6Tv8Wy0"
KEY = f"-----BEGIN RSA {'PRIVATE'} KEY-----\n{KEY_ROW}\n-----END RSA PRIVATE KEY-----"
RULES = f"# Uploads\n\n```\n{KEY}\n```\n\n# Deploys\n\nCall `sign_upload()` with {TOKEN} first.\n"


@pytest.mark.parametrize(
    "statement",
    [
        f'post(token="{TOKEN}", retries=3)',
        f'post(address="https://example.com/up", token="{TOKEN}", retries=3)',
        'post(password="x7Kq9Lm2!", retries=3)',
        'post("acme-x7Kq9Lm2", retries=3)',
        f'post("""{KEY}""", retries=3)',
    ],
    ids=["whole", "cut short", "labelled", "own pattern", "private key"],
)
def test_a_reason_a_diff_and_a_subject_are_redacted(repo, statement):
    repo.git("config", "cairn.secret.pattern", r"acme-\w{8}")
    repo.commit("Send", {"net.py": f"def send():\n    {statement}\n    return 1\n"})
    repo.remember("send() posts with 3 retries", "--on", "net.py::send")
    repo.commit(f"Drop {TOKEN}", {"net.py": "def send():\n    return 1\n"})
    [stale] = repo.json("review", "HEAD~..HEAD")["stale"]
    assert "x7Kq" not in json.dumps(stale)
    assert "post(" in stale["reason"] or "retries" in stale["reason"]
    [change] = stale["changes"]
    assert "[REDACTED:" in "".join(change["diff"])
    assert change["commit"]["subject"] == "Drop [REDACTED:github-token]"


def test_a_pattern_that_is_added_later_reaches_a_known_reason(repo):
    code = 'def send():\n    return post("%s")\n'
    repo.commit("Send", {"net.py": code % "fast"})
    repo.remember('send() posts "fast"', "--on", "net.py::send")
    repo.commit("Change", {"net.py": code % "acme-x7Kq9Lm2"})
    assert "acme-x7Kq9Lm2" in repo.json("list")[0]["reason"]
    repo.git("config", "cairn.secret.pattern", r"acme-\w{8}")
    assert '"[REDACTED:custom]"' in repo.json("list")[0]["reason"]


def test_an_instruction_file_is_redacted_and_keeps_its_line_numbers(repo):
    code = f'def sign_upload():\n    return "{TOKEN}"\n'
    repo.commit("Rules", {"AGENTS.md": RULES, "net.py": code})
    repo.cairn("init")
    found = repo.cairn("recall", "deploys uploads").stdout
    assert "[REDACTED:github-token]" in found and "x7Kq" not in found
    repo.commit("Remove", {"net.py": "pass\n"})
    [line] = repo.json("review", "HEAD~..HEAD")["stale_lines"]
    assert (line["line"], line["name"]) == (11, "sign_upload")
    assert line["text"] == "Call `sign_upload()` with [REDACTED:github-token] first."
    assert "x7Kq" not in repo.cairn("drift", "--docs", "--json").stdout
    assert Rules().redact_in_place(RULES).split("\n")[8] == "# Deploys"


def test_purge_clears_the_index_of_a_text_that_no_record_holds(repo):
    def list_holders():
        files = (path for path in (repo.path / ".git/cairn/index").rglob("*") if path.is_file())
        return {path.name.partition(".")[0] for path in files if b"zebrafinch" in path.read_bytes()}

    repo.cairn("init")
    repo.commit("Use zebrafinch", {"AGENTS.md": "Uploads go to zebrafinch.\n"})
    repo.cairn("recall", "uploads")
    repo.cairn("recall", "--in", "history", "use")
    assert list_holders() == {"index", "history"}
    repo.git("reset", "-q", "--hard", "HEAD~")
    repo.cairn("purge", "--containing", "zebrafinch", "--yes")
    assert list_holders() == set()


def test_the_commits_since_a_handoff_are_redacted(repo):
    repo.cairn("handoff", "save", "--no-gh", "--task", "T-1", stdin=document())
    repo.commit(f"Use {TOKEN}", {"a.txt": "a\n"})
    assert "Use [REDACTED:github-token]" in repo.cairn("handoff", "resume", "T-1").stdout
