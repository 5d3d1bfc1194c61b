import json
import os
from concurrent.futures import ThreadPoolExecutor

import pytest

from git_cairn import when
from git_cairn.errors import NoMatch
from git_cairn.handoffs import git_state, lookup, pull_requests
from git_cairn.handoffs.places import Places
from tests.handoffs.desk import choose, document, opened, resume, save, titles
from tests.schemas import records_in


def program(folder, name, script, monkeypatch):
    folder.mkdir(exist_ok=True)
    (folder / name).write_text(f"#!/bin/sh\n{script}\n")
    (folder / name).chmod(0o755)
    monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{os.environ['PATH']}")


def test_a_handoff_is_saved_listed_found_noted_and_removed(repo):
    repo.write({"README.md": "uncommitted\n"})
    saved = repo.cairn(
        "handoff", "save", "--task", "UP-12", "--agent", "codex", "--no-gh", stdin=document()
    )
    verb, handoff_id = saved.stdout.split()
    assert verb == "saved"
    assert "published once main is on origin, even ahead of uncommitted work" in saved.stderr
    [listed] = repo.json("handoff", "list", "--here", "--status", "open")
    assert listed["text"] == document().strip()
    assert (listed["id"], listed["task"], listed["branch"], listed["agent"]) == (
        handoff_id,
        "UP-12",
        "main",
        "codex",
    )
    assert listed["commit"] == repo.git("rev-parse", "HEAD")
    assert [found["id"] for found in repo.json("recall", "dropped connection")] == [handoff_id]
    assert "Add backoff" in repo.git("log", "--notes=cairn")

    assert "--yes" in repo.cairn("handoff", "rm", "up-12", code=2).stderr
    repo.cairn("handoff", "rm", "up-12", "other", "--yes", code=4)
    assert " M README.md" in repo.cairn("handoff", "show", handoff_id[:4]).stdout
    assert repo.cairn("handoff", "rm", "up-12", "--yes").stdout.startswith(f"removed {handoff_id}")
    repo.cairn("handoff", "show", handoff_id, code=4)
    assert repo.json("recall", "dropped connection") == repo.json("log") == []
    assert sorted(body["kind"] for body in records_in(repo, "refs/cairn/handoffs")) == [
        "forget",
        "handoff",
    ]


def test_bad_input_and_a_dry_run_write_nothing(repo):
    refused = repo.cairn("handoff", "save", stdin="# Title\n\n## Goal\n", code=3)
    assert "line 3: empty-section: " in refused.stderr
    repo.write({"h.md": document(), "latin.md": document("é").encode("latin-1")})
    assert "encoding" in repo.cairn("handoff", "save", "--file", "latin.md", code=3).stderr
    repo.cairn("handoff", "save", "--file", "h.md", "--private", "--push", code=2)
    assert (
        "?? h.md" in repo.cairn("handoff", "save", "--file", "h.md", "--dry-run", "--no-gh").stdout
    )
    assert repo.git("for-each-ref", "refs/cairn") == ""


def test_saving_again_replaces_that_of_the_task_or_else_of_the_branch(repo):
    first = save(repo, document("Task one"), task="Straße-1")
    save(repo, document("Main one"))
    repo.git("switch", "-qc", "feature")
    save(repo, document("Feature one"))
    second = save(repo, document("Task two"), task="STRASSE-1")
    save(repo, document("Feature two"))
    assert titles(repo) == ["Feature two", "Task two", "Main one"]
    assert titles(repo, branch="main") == ["Main one"]
    assert titles(repo, limit=1) == ["Feature two"]
    assert choose(repo, first.id).replaced_by == second.id
    assert [change.kind for change in resume(repo, first.id).warnings] == ["replaced", "branch"]


def test_saves_that_race_in_one_clone_leave_one_current(repo):
    save(repo, task="T")
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(lambda n: save(repo, document(f"Save {n}"), task="T"), range(3)))
    assert choose(repo, "t").rivals == ()


def test_with_no_name_it_is_this_branchs_and_then_ones_own(repo):
    save(repo, document("Mine"))
    repo.git("switch", "-qc", "theirs")
    repo.git("config", "user.email", "other@example.com")
    save(repo, document("Theirs"))
    repo.git("config", "user.email", "TEST@example.com")
    assert choose(repo).title == "Theirs"
    repo.git("switch", "-qc", "third")
    assert (choose(repo).title, choose(repo, any_branch=True).title) == ("Mine", "Theirs")
    repo.git("config", "user.email", "est@example.com")
    with pytest.raises(NoMatch, match="no handoff of this branch or of yours"):
        choose(repo)


def test_an_ambiguous_prefix_lists_the_choices(repo, monkeypatch):
    for n in "12":
        monkeypatch.setattr("git_cairn.handoffs.writer.new_id", lambda n=n: f"abcd{n}0000000")
        save(repo, document(f"Number {n}"), task=f"T{n}")
    with pytest.raises(NoMatch, match=r"(?s)more than one.*Number 1.*Number 2"):
        choose(repo, "abcd")
    assert choose(repo, "ABCD2").title == "Number 2"


def test_resumed_ones_leave_the_list_after_7_days_and_open_ones_after_30(repo, monkeypatch):
    save(repo, document("Open"), task="a")
    save(repo, document("Resumed"), task="b")
    resume(repo, "b", peek=False)
    assert (titles(repo, status="open"), titles(repo, status="resumed")) == (["Open"], ["Resumed"])
    now = when.now
    for days, left in ((6.9, ["Resumed", "Open"]), (7.1, ["Open"]), (30.1, [])):
        monkeypatch.setattr(when, "now", lambda offset=0, days=days: now(offset + days * 86_400))
        assert titles(repo) == left
    assert titles(repo, expired=True) == ["Resumed", "Open"]
    assert choose(repo, "a").expired
    repo.write({".cairnconfig": '[cairn "handoff"]\nopenDays = 31\nresumedDays = 999999999\n'})
    assert titles(repo) == ["Resumed", "Open"]


def test_capture_has_the_state_of_git_but_no_content_and_no_absolute_path(box, repo, origin, home):
    repo.git("worktree", "add", "-q", "-b", "side", "../side")
    repo.commit(f"Read {repo.path}/conf with password=hunter2x9", {"a.py": "one\n"})
    repo.write({"a.py": "stashed\n"})
    repo.git("stash", "push", "-qm", "half done")
    repo.write({"a.py": "unsaved words\n", "new dir/é.txt": "more unsaved words\n"})
    extra = (
        f"- Edit {repo.path}/a.py, not {home}/.rc or /etc/hosts\n\n## Workspace\n"
        f"- worktree: {box.path}/side\n"
    )
    handoff = save(repo, document(extra=extra))
    state = handoff.revision.fields["state"]
    assert (state["upstream"], state["ahead"], state["behind"], state["unpushed"]) == (
        "origin/main",
        1,
        0,
        1,
    )
    assert state["stashes"] == ["On main: half done"]
    assert state["uncommitted"] == [
        {"path": "a.py", "status": " M"},
        {"path": "new dir/é.txt", "status": "??"},
    ]
    assert [one["subject"] for one in state["commits"]] == [
        "Read conf with password=[REDACTED:password]",
        "start",
    ]
    assert [(one["path"], one["branch"]) for one in state["worktrees"]] == [("../side", "side")]
    assert (
        "- Edit a.py, not ~/.rc or /etc/hosts\n\n## Workspace\n- worktree: ../side" in handoff.text
    )
    [body] = records_in(repo, "refs/cairn/handoffs")
    stored = json.dumps({**body, "commit": None})
    assert str(box.path) not in stored and str(home) not in stored and "unsaved words" not in stored


def test_a_route_is_not_taken_for_a_path_where_the_repository_is_at_the_top(repo):
    with opened(repo) as store:
        places = Places(store)
    places.root = "/usr"
    assert (
        places.make_relative("GET /usr/login, in /usr/bin/x or /usr. Not /usr2")
        == "GET /usr/login, in bin/x or .. Not /usr2"
    )


def test_purge_erases_a_save_and_its_task_can_be_saved_again(repo):
    first = save(repo, document("Too frank"), task="T")
    resume(repo, peek=False)
    repo.cairn("purge", first.id, "--yes")
    assert "frank" not in repo.git("log", "--all", "-p") and titles(repo) == []
    assert save(repo, task="T").id == choose(repo, "T").id


@pytest.mark.posix
def test_pull_requests_come_from_gh_unless_it_fails_or_hangs(repo, tmp_path, monkeypatch):
    answer = json.dumps(
        [
            {"number": n, "title": "T", "url": "u", "headRefName": b}
            for n, b in ((1, "x"), (2, "main"))
        ]
    )
    monkeypatch.setattr(pull_requests, "TIMEOUT_SECONDS", 1)
    for script, numbers in (
        (f"echo '{answer}'", [2, 1]),
        ("exit 4", []),
        ("echo '[3]'", []),
        ("sleep 100", []),
    ):
        program(tmp_path / "bin", "gh", script, monkeypatch)
        with opened(repo) as store:
            assert [
                one.number for one in git_state.read_git_state(store).pull_requests or ()
            ] == numbers
            assert bool(store.warnings) == script.startswith("sleep")
            assert git_state.read_git_state(store, gh=False).pull_requests is None


def test_it_works_with_no_commit_a_detached_head_and_a_rebase_under_way(box):
    repo = box.init("new")
    repo.write({"a": "0\n"})
    assert save(repo, document("Unborn")).branch == "main"
    repo.commit("first")
    assert [change.kind for change in resume(repo).changes] == ["commits", "no-longer-modified"]
    repo.git("switch", "-qc", "feature")
    repo.commit("ours", {"a": "1\n"})
    repo.git("switch", "-q", "--detach", "main")
    repo.commit("theirs", {"a": "2\n"})
    assert save(repo, document("Detached")).branch is None
    repo.git("rebase", "HEAD", "feature", code=1)
    assert save(repo, document("Rebasing")).branch == "feature"
    assert resume(repo).changes[0].kind == "still-modified"


def test_outside_git_each_directory_has_its_own(box):
    for name in ("one", "two"):
        box.write({f"{name}/notes.txt": "a\n"})
        text = document(name, "\n## Key files\n- notes.txt\n")
        assert (
            "personal store"
            in box.cairn("handoff", "save", "--task", "T", stdin=text, cwd=name).stderr
        )
    box.write({"one/notes.txt": "b\n"})
    resumed = box.json("handoff", "resume", cwd="one")
    assert (resumed["title"], resumed["status"], resumed["changes"][0]["kind"]) == (
        "one",
        "resumed",
        "key-files",
    )
    assert [(one["title"], one["status"]) for one in box.json("handoff", "list", cwd="two")] == [
        ("two", "open")
    ]
    box.cairn("handoff", "capture", code=5)


@pytest.mark.posix
def test_resume_copies_to_the_clipboard_and_can_leave_out_the_git_state(
    repo, tmp_path, monkeypatch
):
    save(repo)
    program(tmp_path / "bin", "pbcopy", f"cat > '{tmp_path}/copied'", monkeypatch)
    brief = repo.cairn("handoff", "resume", "--peek", "--brief", "--copy").stdout
    assert (tmp_path / "copied").read_text() == brief.rstrip("\n")
    assert "| - Add backoff" in brief and "recent commits" not in brief
    with opened(repo) as store:
        assert lookup.find_open_on(store, "main")
    assert "recent commits" in repo.cairn("handoff", "resume").stdout
    assert "already resumed just now, by Test User" in repo.cairn("handoff", "resume").stdout
    with opened(repo) as store:
        assert lookup.find_open_on(store, "main") is None


def test_a_secret_given_as_the_session_is_refused_or_redacted(repo):
    token = "ghp_" + "a1B2c3D4e5F6" * 3
    assert (
        token
        not in repo.cairn("handoff", "save", "--session", token, stdin=document(), code=3).stderr
    )
    assert (
        save(repo, session=token, redact=True).revision.fields["session"].startswith("[REDACTED:")
    )


def test_a_command_for_memories_says_which_command_takes_the_id_of_a_handoff(repo):
    assert "git cairn help handoff" in repo.cairn("forget", save(repo).id, code=4).stderr
