import json
import shutil

import pytest

from git_cairn.docs import tracked_folders
from git_cairn.records.changes import Change
from git_cairn.store import placement
from git_cairn.store.store import Store
from tests.schemas import records_in

MYSQL = "# 1. Use MySQL\n\n## Status\n\nAccepted\n\n## Decision\n\nThe orders database is MySQL.\n"
POSTGRES = (
    "# 2. Use Postgres\n\n## Status\n\nAccepted\n\nSupersedes [1. Use MySQL](0001-mysql.md)\n\n"
    "## Decision\n\nThe orders database is Postgres, whose migrations can be rolled back.\n"
)
PLAN = "# Billing rewrite\n\nInvoices move to the ledger.\n\n## Rollout\n\nOne region a week.\n"
KEY = "AKIA" + "Q7RT2LMN5WXZ4BVC"


def sources(repo, *query):
    return [found["source"] for found in repo.json("recall", *query)]


def test_tracked_docs_are_searched_as_each_revision_has_them(repo):
    first = repo.commit("adr", {"docs/adr/0001-mysql.md": MYSQL, "docs/adr/logo.png": b"\x89PNG\0"})
    assert repo.json("doc", "add", "adr", cwd="docs")["source"] == "docs/adr/0001-mysql.md"
    repo.git("switch", "-qc", "postgres")
    repo.commit("adr", {"docs/adr/0002-postgres.md": POSTGRES})

    new, old = repo.json("recall", "orders database")
    assert (new["kind"], new["title"], new["line"]) == ("doc", "2. Use Postgres › Decision", 9)
    assert (old["superseded"], new["superseded"]) == (True, False)
    assert "[superseded]" in repo.cairn("recall", "orders database", "--in", "docs").stdout
    assert repo.cairn("doc", "show", new["id"]).stdout == POSTGRES
    assert sources(repo, "orders", "--path", "docs/adr/0001-mysql.md") == ["docs/adr/0001-mysql.md"]
    assert sources(repo, "orders", "--in", "memories") == sources(repo) == []
    assert [one["superseded"] for one in repo.json("recall", "orders", "--at", first)] == [False]

    repo.git("switch", "-q", "main")
    assert sources(repo, "orders") == ["docs/adr/0001-mysql.md"]
    repo.commit("edit", {"docs/adr/0001-mysql.md": MYSQL.replace("orders", "parcels")})
    shutil.rmtree(repo.path / ".git/cairn/index")
    assert (sources(repo, "orders"), sources(repo, "parcels")) == ([], ["docs/adr/0001-mysql.md"])


def test_only_the_name_of_a_tracked_folder_is_stored_and_a_clone_indexes_its_own(box, repo):
    repo.commit("adr", {"docs/0001-mysql.md": MYSQL})
    repo.cairn("doc", "add", "docs", "--type", "Guide")
    assert repo.json("doc", "add", "docs")["counts"] == {
        "added": 0,
        "updated": 0,
        "unchanged": 1,
        "removed": 0,
    }
    assert [(one["kind"], one["path"]) for one in records_in(repo, "refs/cairn/memories")] == [
        ("folder", "docs")
    ]
    assert "orders" not in repo.cairn("export", "--all").stdout

    clone = box.clone(repo, "clone")
    clone.git("fetch", "-q", "origin", "refs/cairn/*:refs/cairn-remotes/origin/*")
    assert clone.json("doc", "list", "--type", "guide") == repo.json("doc", "list") != []

    assert "doc rm docs" in repo.cairn("doc", "rm", "docs/0001-mysql.md", code=1).stderr
    assert len(repo.json("doc", "rm", "docs")) == 1
    assert sources(repo, "orders") == []
    assert repo.json("doc", "add", "docs")["counts"]["added"] == 1


def test_old_versions_of_a_tracked_doc_leave_the_index(repo):
    repo.cairn("doc", "add", "README.md")
    for n in range(12):
        repo.commit("edit", {"README.md": f"Version {n} of the project\n"})
        assert [one["text"] for one in repo.json("recall", "version")] == [
            f"Version {n} of the project\n"
        ]
    with Store.open(repo.path) as store:
        assert (
            store.db.execute("SELECT count(*) FROM records WHERE kind = 'doc'").fetchone()[0] <= 8
        )
    assert repo.json("recall", "version", "--at", "HEAD~11")[0]["text"].startswith("Version 0")


@pytest.mark.posix
def test_neither_a_link_nor_a_record_leads_outside_the_repository(box, repo):
    box.write({"outside/diary.md": "The combination is zebra\n"})
    repo.write({"docs/a.md": "Plain\n", "docs/latin.md": b"caf\xe9\n"})
    (repo.path / "docs/link.md").symlink_to(box.path / "outside/diary.md")
    repo.commit("docs")
    assert "docs/latin.md" in repo.cairn("doc", "add", "docs").stderr
    with Store.open(repo.path) as store:
        for n, path in enumerate(
            ("../outside", str(box.path / "outside"), ":(top)../outside", "--help", "")
        ):
            fields = {"id": f"f{n}", "path": path, "text": "", "scope": "shared", "supersedes": []}
            placement.write(
                store,
                [Change("folder", {**fields, "created": "2026-01-01T00:00:00.000000Z"})],
                placement.EVERYWHERE,
            )
    assert [one["source"] for one in repo.json("doc", "list")] == ["docs/a.md"]


def test_the_folders_that_look_like_docs_are_offered_until_they_are_added(repo):
    names = (
        "docs/a.md",
        "docs/adr/1.md",
        "services/api/adr/1.md",
        "node_modules/x/docs/a.md",
        "src/notes.md",
    )
    repo.commit("docs", dict.fromkeys(names, "Text\n"))
    with Store.open(repo.path) as store:
        assert tracked_folders.suggest_folders(store) == [("docs", 2), ("services/api/adr", 1)]
        tracked_folders.track(store, ["docs"])
        assert tracked_folders.suggest_folders(store) == [("services/api/adr", 1)]


def test_an_outside_folder_is_mirrored_privately_and_followed(box, repo):
    notes = {
        "notes/kafka.md": "# Kafka\n\nLag pages at 10k.\n",
        "notes/old.md": "Zookeeper\n",
        "notes/.hid/a.md": "x",
    }
    box.write(
        {**notes, "notes/z-copy.md": "# Kafka\r\n\r\nLag pages at 10k.", "notes/bad.txt": b"\xff"}
    )
    added = repo.json("doc", "add", "../notes")
    assert [(one["source"], one["scope"]) for one in added["docs"]] == [
        ("notes/kafka.md", "mirrors"),
        ("notes/old.md", "mirrors"),
    ]
    assert [why.partition(":")[0] for why in added["skipped"]] == [
        "notes/bad.txt",
        "notes/z-copy.md",
    ]
    assert sources(repo, "lag") == ["notes/kafka.md"]
    assert repo.git("for-each-ref", "refs/cairn", "refs/notes") == ""

    (box.path / "notes/z-copy.md").unlink()
    (box.path / "notes/old.md").rename(box.path / "notes/new.md")
    box.write({"notes/kafka.md": "# Kafka\n\nBacklog pages at 20k.\n"})
    assert repo.json("doc", "refresh")["counts"] == {
        "added": 1,
        "updated": 1,
        "unchanged": 0,
        "removed": 1,
    }
    assert (sources(repo, "lag"), sources(repo, "zookeeper")) == ([], ["notes/new.md"])

    (box.path / "notes").rename(box.path / "away")
    assert "missing" in repo.cairn("doc", "refresh").stderr
    assert len(repo.json("doc", "rm", "../notes")) == 2
    assert repo.json("doc", "list") == repo.json("doc", "refresh")["skipped"] == []


def test_a_shared_mirror_carries_no_path_of_this_machine_and_no_secret(box, repo):
    box.write({"notes/a.md": "Fine\n", "notes/b.md": f"# Keys\n\nUse {KEY}\n"})
    refused = repo.cairn("doc", "add", "../notes", "--scope", "shared", code=3).stderr
    assert refused.startswith("line 3: secret: notes/b.md") and repo.json("doc", "list") == []
    repo.cairn("doc", "add", "../notes", "--scope", "shared", "--redact")
    stored = json.dumps(records_in(repo, "refs/cairn/memories"))
    assert "REDACTED" in stored and KEY not in stored and str(box.path) not in stored


def test_a_mirror_gives_way_once_git_tracks_its_folder(repo):
    repo.write({"docs/plan.md": PLAN})
    assert repo.json("doc", "add", "docs")["origin"] == "mirror"
    repo.commit("docs")
    repo.cairn("doc", "add", "docs")
    assert [one["origin"] for one in repo.json("doc", "list")] == ["tracked"]


def test_pasted_text_is_stored_in_sections_and_only_once(repo):
    text = PLAN + "\n## Risks\n\n" + "Refunds may be paid twice.\n\n" * 200
    added = repo.json("doc", "add", "-", "--type", "PRD", stdin=text)
    assert (added["title"], added["type"], added["scope"], added["sections"]) == (
        "Billing rewrite",
        "prd",
        "shared",
        5,
    )
    again = repo.json("doc", "add", "-", stdin="\ufeff" + text.replace("\n", "\r\n") + "\n\n")
    assert (again["id"], again["type"], again["counts"]["unchanged"]) == (added["id"], "prd", 1)
    assert len(records_in(repo, "refs/cairn/memories")) == 5
    assert repo.json("doc", "show", added["id"][:5])["text"] == text

    [found] = repo.json("recall", "region")
    assert (found["doc"], found["title"]) == (added["id"], "Billing rewrite › Rollout")
    repo.remember("Regions go west to east", "--relates", f"implements:{added['id']}")
    repo.cairn("doc", "rm", found["id"])
    assert repo.json("recall", "refunds") == []
    repo.cairn("doc", "show", added["id"], code=4)


def test_purging_a_doc_erases_every_section(repo):
    doc = repo.json("doc", "add", "-", stdin=PLAN)["id"]
    repo.cairn("purge", doc, "--yes")
    assert "region" not in json.dumps(records_in(repo, "refs/cairn/memories"))


def test_what_is_no_doc_is_refused_with_the_cause(repo):
    repo.commit("code", {"src/a.py": "pass\n"})
    for args, stdin, code, cause in (
        (["-"], " \n", 3, "empty"),
        (["-"], "a\0b", 3, "binary"),
        (["-"], "x" * (3 << 20), 3, "size"),
        (["-"], f"Use {KEY}", 3, "secret"),
        (["-", "--title", KEY], "Text", 3, "secret"),
        (["-", "--type", "novel"], "Text", 2, "write-up"),
        (["-", "--scope", "nowhere"], "Text", 1, "no scope"),
        (["missing.md"], "", 1, "no file or folder"),
        (["src"], "", 1, "no doc in src"),
        (["ftp://localhost/a"], "", 3, "http or https"),
    ):
        assert cause in repo.cairn("doc", "add", *args, stdin=stdin, code=code).stderr
    assert repo.json("doc", "list") == []


def test_outside_a_repository_docs_are_personal(box, repo):
    box.write({"notes/plan.md": PLAN})
    assert box.json("doc", "add", "notes")["scope"] == "personal"
    assert sources(repo, "region") == ["notes/plan.md"]


def test_adding_a_tracked_folder_names_the_docs_in_it_that_are_not_committed(repo):
    repo.commit("adr", {"docs/0001-mysql.md": MYSQL})
    repo.write({"docs/0002-postgres.md": POSTGRES, "docs/logo.svg": "<svg/>"})
    assert (
        "1 doc will be searched once committed: docs/0002-postgres.md"
        in repo.cairn("doc", "add", "docs").stderr
    )
