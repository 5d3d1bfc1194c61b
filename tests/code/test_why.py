import pytest

from git_cairn import when
from git_cairn.recall.why import explain_code
from git_cairn.sessions.imports.writer import store_conversation
from git_cairn.transcripts.frames import Conversation
from git_cairn.transcripts.recorder import Recorder
from tests.code.projects import CHECKSUM, GATEWAY, WITHOUT_CHECKSUM, edit, note, opened


@pytest.fixture
def project(repo):
    repo.commit("Add the gateway\n\nThe vendor has no client.", {"src/gateway.py": GATEWAY})
    return repo


def asked(repo, typed, **options):
    with opened(repo) as store:
        return explain_code(store, typed, **options)


def subjects(found):
    return [commit.subject for commit in found.commits]


def texts(entries):
    return [entry.text for entry in entries]


def test_with_an_empty_store_it_gives_the_messages_of_the_commits_that_wrote_the_line(project):
    edit(project, "src/gateway.py", "timeout=5", "timeout=60")
    project.commit("Wait longer\x1b[2J\n\nThe vendor is slow at night.")
    project.commit(
        "Elsewhere", {"src/gateway.py": "# a\n" + GATEWAY.replace("=5", "=60").replace("31", "33")}
    )
    shown = project.cairn("why", "gateway.py:11", cwd="src").stdout
    assert shown.index("slow at night") < shown.index("has no client")
    assert "Elsewhere" not in shown and "\x1b" not in shown
    assert subjects(asked(project, "src/gateway.py::checksum")) == ["Elsewhere", "Add the gateway"]
    assert subjects(asked(project, "src", limit=1)) == ["Elsewhere"]


def test_what_is_anchored_there_comes_first_and_the_narrowest_before_the_rest(project):
    project.commit("Unrelated")
    for spec in (
        "src/gateway.py::refresh",
        "src",
        "src/gateway.py::checksum",
        "src/gateway.py",
        "src/gateway.py::Gateway",
    ):
        note(project, spec)
    note(project, text="Chosen for its price", commit="HEAD~")
    found = project.json("why", "src/gateway.py:10")
    assert [(one["via"], one["text"]) for one in found["memories"]] == [
        *(
            ("anchor", f"src{place}")
            for place in ("/gateway.py::refresh", "/gateway.py::Gateway", "/gateway.py", "")
        ),
        ("commit", "Chosen for its price"),
    ]
    assert asked(project, "src/gateway.py:10", limit=1).more == 3
    assert len(asked(project, "src").anchored) == 5


def test_it_follows_links_after_a_squash(project):
    project.git("switch", "-qc", "topic")
    project.commit("Try 33", {"src/gateway.py": GATEWAY.replace("31", "33")})
    note(project, text="The firmware wants it")
    project.commit("Describe it", {"README.md": "Sums\n"})
    project.git("switch", "-q", "main")
    project.git("merge", "-q", "--squash", "topic")
    project.commit("New sums")
    found = asked(project, "src/gateway.py:23")
    assert (texts(found.from_commits), subjects(found)[0]) == (
        ["The firmware wants it"],
        "New sums",
    )


def test_it_leads_to_the_session_that_made_the_commit_even_after_an_amend(project):
    commit = project.commit("Try 33", {"src/gateway.py": GATEWAY.replace("31", "33")})
    recorder, now = Recorder(), when.format_shown(when.now())
    recorder.prompt("Match the firmware's sums", now)
    recorder.call("Bash", {"command": "git commit -am 'Try 33'"}, now, "1")
    recorder.result("1", f"[main {commit[:7]}] Try 33\n 1 file changed", False)
    with opened(project) as store:
        store_conversation(
            store, Conversation("claude", "one", recorder.frames, cwd=str(project.path))
        )
    project.git("commit", "-q", "--amend", "-m", "Use 33")
    assert "Match the firmware's sums" in project.cairn("why", "src/gateway.py:23").stdout
    assert [
        session["id"] for session in asked(project, "src/gateway.py:23").as_json()["sessions"]
    ] == ["claude:one"]
    assert not asked(project, "src/gateway.py:10").sessions


def test_it_finds_memories_whose_code_has_moved_there(project):
    note(project, "src/gateway.py::checksum")
    project.write({"src/gateway.py": WITHOUT_CHECKSUM, "sums.py": CHECKSUM})
    found = asked(project, "sums.py:2")
    assert (texts(found.anchored), found.uncommitted, found.commits) == (
        ["src/gateway.py::checksum"],
        True,
        [],
    )
    project.commit("Move")
    assert subjects(asked(project, "sums.py:4")) == ["Move", "Add the gateway"]


def test_it_sees_through_the_reformats_that_the_project_lists(project):
    reformat = project.commit("Reformat", {"src/gateway.py": GATEWAY.replace('"both"', "'both'")})
    for listed, first in (
        (f"# black\n{reformat}\n", "Add the gateway"),
        (f"\ufeff{reformat.upper()}\r\n", "Add the gateway"),
        (f"Reformats\n\n{reformat}\n{'1' * 40}\n{'2' * 64}\n", "Add the gateway"),
        ("nonsense\n", "Reformat"),
    ):
        project.write({".git-blame-ignore-revs": listed})
        assert subjects(asked(project, "src/gateway.py:17"))[0] == first


def test_it_sees_through_the_reformats_that_git_config_lists(project):
    reformat = project.commit("Reformat", {"src/gateway.py": GATEWAY.replace('"both"', "'both'")})
    project.write({"reformats": f"\ufeff{reformat}\n"})
    project.git("config", "--add", "blame.ignoreRevsFile", "missing")
    project.git("config", "--add", "blame.ignoreRevsFile", "reformats")
    assert subjects(asked(project, "src/gateway.py:17"))[0] == "Add the gateway"


def test_an_uncommitted_line_leads_to_the_memories_that_wait(project):
    edit(project, "src/gateway.py", "31", "33")
    note(project, text="The firmware wants it")
    assert texts(asked(project, "src/gateway.py:23").from_commits) == ["The firmware wants it"]
    assert not asked(project, "src/gateway.py:10").from_commits


def test_a_partial_clone_gets_the_commits_of_the_file_and_fetches_nothing(box, project):
    project.commit("Try 33", {"src/gateway.py": GATEWAY.replace("31", "33")})
    project.git("config", "uploadpack.allowFilter", "true")
    clone = box.clone(project, "partial", "--filter=blob:none")
    before = clone.git("count-objects", "-v")
    done = clone.cairn("why", "src/gateway.py:23")
    assert (
        "Try 33" in done.stdout
        and "the whole file's" in done.stderr
        and "not committed" not in done.stderr
    )
    assert clone.git("count-objects", "-v") == before


def test_a_place_that_is_not_there_is_refused(project, box):
    assert "did you mean src/gateway.py" in project.cairn("why", "gateway.py:1", code=3).stderr
    box.cairn("why", "a.py", code=5)


def test_a_deleted_file_has_its_history_and_the_memories_of_its_removal(project):
    project.git("rm", "-q", "src/gateway.py")
    project.commit("Drop the gateway")
    note(project, text="The vendor has a client now")
    for typed in ("src/gateway.py", "src/gateway.py:12", "src"):
        found = asked(project, typed)
        assert subjects(found) == ["Drop the gateway", "Add the gateway"]
        assert (
            texts(found.from_commits) == ["The vendor has a client now"] and not found.uncommitted
        )
