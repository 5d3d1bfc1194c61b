"""`drift`: what is stale, which change made it so, and what to type."""

import shutil

import pytest

from git_cairn.code.drift import alarms, culprits, diffs, stale
from git_cairn.memories.confirm import confirm
from tests.code.projects import CHECKSUM, GATEWAY, WITHOUT_CHECKSUM, edit, note, opened, report

REFRESH, SUM = "gateway.py::Gateway.refresh", "gateway.py::checksum"


@pytest.fixture
def project(repo):
    repo.commit("Add the gateway", {"gateway.py": GATEWAY})
    repo.ids = {spec: note(repo, spec) for spec in (REFRESH, SUM)}
    return repo


def change(repo, old, new, path="gateway.py"):
    edit(repo, path, old, new)
    return repo.commit(f"Make it {new}")


def test_drift_shows_the_diff_the_commit_and_what_to_type(project):
    assert project.cairn("drift", "--exit-code").stdout == ""
    commit = change(project, "timeout=5", "timeout=60")
    shown = project.cairn("drift", "--exit-code", code=6).stdout
    assert '- reply = self.send("refresh", token, timeout=5)' in " ".join(shown.split())
    assert f"{REFRESH} changed in {commit[:8]} Make it timeout=60" in shown
    assert all(
        f"git cairn {verb} {project.ids[REFRESH]}" in shown
        for verb in ("confirm", "revise", "forget")
    )
    (memory,) = project.json("drift")
    assert (memory["drift"], memory["changes"][0]["changed_lines"]) == ("changed", [10, 10])
    assert {one["text"]: one["drift"] for one in project.json("drift", "--include-fresh")} == {
        REFRESH: "changed",
        SUM: "fresh",
    }
    assert (
        project.json("drift", "--at", "HEAD~") == project.json("drift", "--path", "README.md") == []
    )


def test_wrong_usage_of_drift_is_named(project, box):
    assert "only one of" in project.cairn("drift", "main", "--staged", code=2).stderr
    assert "is not a commit" in project.cairn("drift", "nowhere..", code=1).stderr
    box.cairn("drift", code=5)


def test_the_commit_that_is_named_is_the_one_that_changed_the_meaning(project):
    change(project, "* 31", "*31")
    change(project, "*31", "*32")
    change(project, "*32", "*31")
    guilty = change(project, "*31", "*33")
    other = change(project, "timeout=5", "timeout=6")
    change(project, "total = seed", "total = seed + 1")
    edit(project, "gateway.py", "LIMIT = 3", "LIMIT = 4")
    assert {text: one.changes[0].commit.id for text, one in report(project).items()} == {
        SUM: guilty,
        REFRESH: other,
    }


def test_a_commit_that_only_adds_to_the_code_is_named(project):
    project.commit("Before", {"gateway.py": GATEWAY.replace("def close", "def stop")})
    guilty = change(project, "(token)\n", "(token)\n\n        self.fail()\n")
    change(project, "TimeoutError", "OSError")
    assert report(project)[REFRESH].changes[0].commit.id == guilty


def test_a_merged_commit_is_named_rather_than_the_merge(project):
    project.git("switch", "-qc", "side")
    guilty = change(project, "31", "33")
    project.git("switch", "-q", "main")
    change(project, "LIMIT = 3", "LIMIT = 4")
    project.git("merge", "-q", "--no-edit", "side")
    assert report(project)[SUM].changes[0].commit.id == guilty


def test_after_a_move_the_commit_that_edited_it_is_named(project):
    project.commit("Move", {"gateway.py": WITHOUT_CHECKSUM, "sums.py": CHECKSUM})
    guilty = change(project, "31", "33", "sums.py")
    (found,) = report(project)[SUM].changes
    assert (found.was.spec, found.anchor.spec, found.commit.id) == (
        SUM,
        "sums.py::checksum",
        guilty,
    )


def test_past_its_allowance_the_search_names_no_commit_rather_than_a_wrong_one(
    project, monkeypatch
):
    change(project, "31", "33"), change(project, "LIMIT = 3", "LIMIT = 4")
    monkeypatch.setattr(culprits, "MAX_SECONDS", 0)
    (found,) = report(project)[SUM].changes
    assert found.commit is None and found.diff and not found.uncommitted


def test_code_that_git_never_had_still_has_a_diff(project):
    project.write({"new.py": "def wait():\n    return 1\n"})
    note(project, "new.py::wait")
    edit(project, "new.py", "1", "2\x1b[31m")
    (found,) = report(project)["new.py::wait"].changes
    assert (found.diff, found.uncommitted) == (
        ["  def wait():", "-     return 1", "+     return 2"],
        True,
    )
    commit = project.commit()
    change(project, "wait():", "wait(a):", "new.py")
    assert report(project)["new.py::wait"].changes[0].commit.id == commit


def test_a_long_diff_is_cut_to_the_lines_that_changed_the_meaning(project):
    code = "def long():\n" + "".join(f"    a{n} = 'v'\n    keep({n})\n" for n in range(30))
    project.commit("Add", {"long.py": code})
    note(project, "long.py::long")
    project.write({"long.py": code.replace("'", '"').replace("a25", "b25")})
    (found,) = report(project)["long.py::long"].changes
    assert (found.diff, found.lines) == (["  keep(24)", "- a25 = 'v'", '+ b25 = "v"'], (52, 52))
    project.write({"long.py": code.replace("'v'", "'w'")})
    (found,) = report(project)["long.py::long"].changes
    assert len(found.diff) <= diffs.MAX_ROWS + 1 and found.diff[-1].endswith("more lines")


def test_a_directory_lists_the_files_whose_meaning_changed(repo):
    repo.commit("Add", {"src/a.py": "A = 1\n", "src/b.py": "B = 1\n", "src/c.py": "C = 1\n"})
    note(repo, "src")
    repo.commit("Tidy", {"src/a.py": "A=1  # one\n", "src/b.py": "B=1\n"})
    assert not report(repo)
    guilty = repo.commit("Edit", {"src/b.py": "B = 2\n"})
    repo.write({"src/d.py": ""})
    (found,) = report(repo)["src"].changes
    assert (found.diff, found.commit.id) == (["+ src/d.py", "~ src/b.py"], guilty)


def test_a_range_answers_only_for_what_it_made_stale(project):
    change(project, "31", "33")
    project.git("switch", "-qc", "topic")
    project.commit("Add", {"new.py": "def wait():\n    return 1\n"})
    note(project, "new.py::wait")
    project.cairn("revise", project.ids[SUM], "--tag", "sums")
    (
        change(project, "return 1", "return 2", "new.py"),
        change(project, "33", "35"),
        change(project, "=5", "=6"),
    )
    assert set(report(project, "main")) == {REFRESH, "new.py::wait"}
    assert set(report(project, "HEAD~..HEAD")) == {REFRESH}
    with opened(project) as store:
        confirm(store, [project.ids[REFRESH]])
    assert set(report(project, "main")) == {"new.py::wait"}


def test_incoming_changes_are_judged_like_a_range_and_absent_commits_are_no_error(project):
    old = change(project, "31", "33")
    change(project, "33", "35"), change(project, "=5", "=6")
    with opened(project) as store:
        found = stale.list_incoming(store, old, "HEAD")
        assert [entry.text for entry in found] == [REFRESH]
        assert (
            stale.list_incoming(store, "0" * 40, "HEAD")
            == stale.list_incoming(store, "ORIG_HEAD", "HEAD")
            == []
        )
        assert stale.count(store) == 2
    assert "this merge makes 1 memory doubtful" in alarms.format_notice(found, "this merge")
    assert "… and 2 more" in alarms.format_notice(found * 7, "this merge")


def test_an_edit_answers_only_for_what_it_made_stale(project):
    change(project, "31", "33")
    edit(project, "gateway.py", "=5", "=6")
    with opened(project) as store:
        assert [entry.text for entry in stale.list_edited(store, ["gateway.py"])] == [REFRESH]
        (excerpt,) = stale.read_excerpts(
            store, store.view, stale.list_edited(store, ["gateway.py"])[0], limit=4
        )
    assert (excerpt.first_line, excerpt.cut) == (7, True) and excerpt.text.endswith("timeout=6)")


def test_staged_reads_only_what_is_staged(project):
    edit(project, "gateway.py", "31", "33")
    assert not report(project, staged=True)
    project.git("add", "-u")
    project.write({"gateway.py": GATEWAY.replace("=5", "=6")})
    ((text, found),) = report(project, staged=True).items()
    assert (text, found.changes[0].uncommitted) == (SUM, True) and "* 33" in found.changes[0].diff[
        -1
    ]


def test_a_waiting_memory_counts_only_if_the_commit_holds_other_code_for_it(project):
    project.write({"gateway.py": GATEWAY.replace("LIMIT = 3", "LIMIT = 4")})
    project.git("add", "-u")
    edit(project, "gateway.py", "both", "read")
    note(project, "gateway.py::close")
    assert not report(project, staged=True)
    edit(project, "gateway.py", "read", "write")
    project.git("add", "-u")
    assert list(report(project, staged=True)) == ["gateway.py::close"]


def test_before_the_first_commit_staged_code_is_checked(box):
    repo = box.init("unborn")
    repo.write({"gateway.py": GATEWAY})
    note(repo, SUM)
    repo.git("add", ".")
    assert not report(repo, staged=True)
    edit(repo, "gateway.py", "31", "33")
    repo.git("add", ".")
    assert list(report(repo, staged=True)) == list(report(repo)) == [SUM]


@pytest.mark.parametrize("index", ["kept", "deleted"])
def test_a_staged_edit_is_noticed_in_code_that_moved_while_nobody_looked(project, index):
    report(project, staged=True)
    project.commit("Move", {"gateway.py": WITHOUT_CHECKSUM, "sums.py": CHECKSUM})
    if index == "deleted":
        shutil.rmtree(project.path / ".git/cairn/index")
    project.write({"README.md": "More\n"})
    project.git("add", "-u")
    assert not report(project, staged=True)
    edit(project, "sums.py", "31", "33")
    project.git("add", "-u")
    assert list(report(project, staged=True)) == [SUM]


def test_a_commit_that_was_pruned_since_the_last_look_is_no_obstacle(project):
    lost = change(project, "LIMIT = 3", "LIMIT = 4")
    with opened(project) as store:
        stale.warm(store)
    project.git("reset", "-q", "--hard", "HEAD~")
    project.commit("Move", {"gateway.py": WITHOUT_CHECKSUM, "sums.py": CHECKSUM})
    (project.path / ".git/objects" / lost[:2] / lost[2:]).unlink()
    edit(project, "sums.py", "31", "33")
    project.git("add", "-u")
    assert list(report(project, staged=True)) == [SUM]


@pytest.mark.parametrize("how", ["--no-ff", "--squash"])
def test_a_merge_brings_its_own_confirmations(project, how):
    project.git("switch", "-qc", "side")
    change(project, "31", "33"), change(project, "=5", "=6")
    with opened(project) as store:
        confirm(store, [project.ids[SUM]])
    project.git("switch", "-q", "main")
    project.git("merge", "-q", "--no-commit", how, "side")
    assert list(report(project, staged=True)) == [REFRESH]


def test_no_parser_is_loaded_when_no_anchored_file_is_staged(project):
    change(project, "31", "33")
    project.write({"other.py": "A = 1\n"})
    project.git("add", ".")
    timed = {"PYTHONPROFILEIMPORTTIME": "1"}
    assert "tree_sitter" not in project.run("git", "cairn", "drift", "--staged", env=timed).stderr
    edit(project, "gateway.py", "=5", "=6")
    project.git("add", ".")
    assert "tree_sitter" in project.run("git", "cairn", "drift", "--staged", env=timed).stderr


def test_recall_marks_a_stale_memory_and_ranks_it_lower(project):
    texts = {SUM: "Vendor limits apply here", REFRESH: "Vendor limits apply there"}
    ids = {spec: note(project, spec, text=text) for spec, text in texts.items()}
    for spec, old, new in ((SUM, "31", "33"), (REFRESH, "=5", "=6")):
        project.write({"gateway.py": GATEWAY.replace(old, new)})
        found = project.json("recall", "vendor limits")
        assert [one["drift"] for one in found] == ["fresh", "changed"] and found[1]["id"] == ids[
            spec
        ]


def test_a_mistyped_path_is_named_but_one_whose_code_is_gone_is_not(project):
    assert "there is no gatway.py" in project.cairn("drift", "--path", "gatway.py").stderr
    project.git("rm", "-q", "gateway.py")
    said = project.cairn("drift", "--path", "gateway.py", "--path", "README.md").stderr
    assert "there is no" not in said and "2 outdated, 0 doubtful" in said
