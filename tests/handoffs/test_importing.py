import json

import pytest

from git_cairn.errors import CairnError, Rejected
from git_cairn.handoffs.importer import import_store
from tests.handoffs.desk import changes, choose, document, opened, save, titles


def stored(name, body, head="", **more):
    """A file as cairn-handoff writes one."""
    meta = {
        "id": name,
        "schema": 1,
        "created_at": "2025-03-01T09:30:00Z",
        "title": '"T"',
        "status": "open",
    }
    meta |= {
        "worktree": "/home/someone/app",
        "branch": "main",
        "head": head or '""',
        "agent": "unknown",
        **more,
    }
    captured = json.dumps({"schema": 1, "current": {"changes": ["a.py"]}, "resources": []})
    return (
        "---\n" + "".join(f"{key}: {value}\n" for key, value in meta.items()) + f"---\n{body}\n"
        "<!-- cairn:captured -->\n## Captured state\n- path: /home/someone/app\n"
        f"<!-- cairn:captured-json {captured} -->\n"
    )


def imported(repo, path, **options):
    with opened(repo) as store:
        return import_store(store, str(path), **options)


def test_a_store_is_imported_once_and_privately(box, repo):
    head = repo.git("rev-parse", "HEAD")
    later = "2025-03-02 10:00"
    box.write(
        {
            "cairn/app-1/.project.json": json.dumps({"path": str(repo.path)}),
            "cairn/app-1/a.md": stored("a", document("Old"), head, task="UP-1"),
            "cairn/app-1/b.md": stored(
                "b", document("New"), head, task="up-1", created_at=later, agent="claude"
            ),
            "cairn/app-1/c.MD": "\ufeff"
            + stored("c", document("Done"), "f" * 40, status="resumed", branch="1.10").replace(
                "\n", "\r\n"
            ),
            "cairn/other-2/.project.json": json.dumps({"path": "/elsewhere"}),
            "cairn/other-2/d.md": stored("d", document("Another project's")),
        }
    )
    assert imported(repo, box.path / "cairn", dry_run=True) == (3, 0)
    assert (
        "imported 3 handoffs" in repo.cairn("import", "--from", "cairn-handoff", "../cairn").stdout
    )
    assert imported(repo, box.path / "cairn/app-1") == (0, 3)
    assert titles(repo) == ["New", "Done"]
    assert titles(repo, status="resumed", branch="1.10") == ["Done"]
    new = choose(repo, "UP-1").as_json()
    assert (new["text"], new["created"]) == (document("New").strip(), "2025-03-02T10:00:00Z")
    assert (new["commit"], new["agent"], new["conflict"]) == (head, "claude", False)
    assert "/home/someone" not in str(choose(repo, "UP-1").revision.fields)
    assert repo.git("for-each-ref", "refs/cairn") == ""
    repo.write({"a.py": ""})
    assert changes(repo, "UP-1") == {"still-modified": ["a.py"]}


def test_an_older_import_does_not_displace_what_was_saved_here(box, repo):
    save(repo, document("Here"), task="UP-1")
    box.write({"store/a.md": stored("a", document("Old"), task="UP-1")})
    assert imported(repo, box.path / "store") == (1, 0)
    assert (choose(repo, "UP-1").title, choose(repo, "UP-1").rivals) == ("Here", ())


def test_one_bad_file_stops_the_import_and_is_named_with_its_line(box, repo):
    key = "ghp_" + "a1B2" * 9
    box.write(
        {
            "store/good.md": stored("good", document()),
            "store/bare.md": document(),
            "store/broken.md": stored("broken", document(), task="[unclosed"),
            "store/date.md": stored("date", document(), created_at="01/02/2025"),
            "store/empty.md": stored("empty", document().replace("- Add backoff", "")),
            "store/secret.md": stored("secret", document(extra=f"- Use {key}"), task="S"),
        }
    )
    with pytest.raises(Rejected) as caught:
        imported(repo, box.path / "store")
    found = {one.message.partition(":")[0]: (one.rule, one.line) for one in caught.value.problems}
    assert [rule for rule, _ in found.values()] == [
        "front-matter",
        "front-matter",
        "time",
        "empty-section",
        "secret",
    ]
    assert (found["empty.md"][1], found["secret.md"][1]) == (20, 23)
    assert titles(repo) == []
    assert imported(repo, box.path / "store/secret.md", redact=True) == (1, 0)
    assert "Use [REDACTED:github-token]" in choose(repo, "S").text
    with pytest.raises(CairnError, match="no handoff in"):
        imported(repo, repo.path)
