"""Verdicts on real repositories, and what each command and hook makes of them."""

import contextlib
import os
import shutil
import subprocess

import pytest

from git_cairn.code.drift import stale
from tests.agents.test_hooks import told
from tests.code.projects import CHECKSUM, GATEWAY, WITHOUT_CHECKSUM, edit, note, opened, report
from tests.code.test_hooks import install_natively, said

REFRESH = "gateway.py::Gateway.refresh"
TIMEOUT = "The vendor drops calls after 5 s, hence the timeout."
BACKOFF = "It sleeps longer after each attempt."
TRIES = "It gives up after 3 attempts."
ERROR = "It raises TimeoutError when the token never comes."


@pytest.fixture
def project(repo):
    repo.commit("Add the gateway", {"gateway.py": GATEWAY})
    repo.ids = {text: note(repo, REFRESH, text=text) for text in (TIMEOUT, BACKOFF, ERROR)}
    return repo


@pytest.fixture
def split(repo):
    """A memory whose number is in another file than its code."""
    gateway = GATEWAY.replace("LIMIT = 3", "from settings import LIMIT")
    repo.commit("Add the gateway", {"gateway.py": gateway, "conf/settings.py": "LIMIT = 3\n"})
    repo.memory = note(repo, REFRESH, text=TRIES)
    return repo


def verdicts(repo, *args, **options):
    shown = report(repo, *args, include_fresh=True, **options)
    return {text: item.entry.verdict for text, item in shown.items()}


def change(repo, old, new, path="gateway.py"):
    edit(repo, path, old, new)
    return repo.commit(f"Make it {new}")[:8]


def test_drift_leads_with_the_outdated_and_gives_a_line_to_what_holds(project):
    change(project, "2 * attempt", "2 / attempt")
    guilty = change(project, "timeout=5", "timeout=60")
    change(project, '"refresh"', '"renew"')
    found = project.json("drift")
    assert [(memory["text"], memory["verdict"]) for memory in found] == [
        (TIMEOUT, "outdated"),
        (BACKOFF, "doubtful"),
        (ERROR, "holds"),
    ]
    assert found[0]["reason"] == f"says 5 s; timeout=5 became timeout=60 in {guilty}"
    assert {memory["drift"] for memory in found} == {"changed"}
    shown = project.cairn("drift", "--exit-code", code=6).stdout
    assert f"outdated: {found[0]['reason']}" in shown
    assert shown.count(project.ids[ERROR]) == 1 and project.ids[ERROR] in shown.splitlines()[-1]
    status = project.json("status")
    assert (status["outdated"], status["doubtful"], status["stale"]) == (1, 1, 3)
    assert project.texts("--verdict", "holds", "--verdict", "doubtful") == [ERROR, BACKOFF]


def test_the_exit_code_follows_the_verdicts_that_are_asked_for(project):
    change(project, "2 * attempt", "2 / attempt")
    assert project.json("drift", "--verdict", "outdated", "--exit-code") == []
    project.cairn("drift", "--verdict", "doubtful", "--exit-code", code=6)
    assert "outdated" in project.cairn("drift", "--verdict", "wrong", code=2).stderr


def test_a_memory_with_no_anchor_has_no_verdict(project):
    memory = project.json("remember", "Deploys are on Mondays.")
    assert (memory["verdict"], memory["reason"]) == (None, None)


def test_a_memory_that_holds_loses_no_rank(project):
    def score():
        return {memory["text"]: memory["score"] for memory in project.json("recall", "timeout")}

    before = score()
    change(project, '"refresh"', '"renew"')
    assert score()[TIMEOUT] == pytest.approx(before[TIMEOUT], rel=0.01)
    change(project, "timeout=5", "timeout=60")
    assert score()[TIMEOUT] < 0.8 * before[TIMEOUT]


def test_consolidate_retires_only_what_is_outdated(project):
    change(project, "2 * attempt", "2 / attempt")
    change(project, "timeout=5", "timeout=60")
    proposals = {
        item["memories"][0]["text"]: item["action"] for item in project.json("consolidate")
    }
    assert proposals == {TIMEOUT: "retire", BACKOFF: "review"}


@pytest.mark.parametrize("keeps_index", [True, False])
def test_a_constant_in_another_file_counts(split, keeps_index):
    guilty = change(split, "3", "8", "conf/settings.py")
    split.commit("Later", {"conf/settings.py": "LIMIT = 8\nOTHER = 3\n"})
    if not keeps_index:
        shutil.rmtree(split.path / ".git/cairn/index")
    (memory,) = split.json("drift", "--exit-code")
    assert (memory["verdict"], memory["drift"]) == ("outdated", "fresh")
    assert memory["reason"] == f"says 3 attempts; LIMIT = 3 became LIMIT = 8 in {guilty}"
    assert list(report(split, "HEAD~2..HEAD~")) == [TRIES] and not report(split, "HEAD~..HEAD")
    split.git("revert", "--no-edit", "HEAD", "HEAD~")
    assert verdicts(split) == {TRIES: "holds"}


@pytest.mark.parametrize("settle", [("confirm",), ("revise", "It gives up after 8 attempts.")])
def test_settling_takes_in_a_constant_that_is_not_committed_yet(split, settle):
    edit(split, "conf/settings.py", "3", "8")
    assert split.json(settle[0], split.memory, *settle[1:])
    assert set(verdicts(split).values()) == {"holds"}
    split.commit("More attempts")
    shutil.rmtree(split.path / ".git/cairn/index")
    assert set(verdicts(split).values()) == {"holds"}


def test_a_field_that_the_constructor_sets_counts(repo):
    pool = "class Pool:\n    def __init__(self):\n        self.size = 8\n\n"
    repo.commit("Add", {"pool.py": pool + "    def fill(self):\n        return spawn(self.size)\n"})
    note(repo, "pool.py::Pool.fill", text="It spawns 8 workers, the pool's size.")
    edit(repo, "pool.py", "8", "16")
    assert set(verdicts(repo).values()) == {"outdated"}


def test_a_helper_that_is_extracted_to_another_file_is_followed(project):
    call = 'self.send("refresh", token, timeout=5)'
    edit(project, "gateway.py", call, "ask(self, token)")
    project.write({"asking.py": f"def ask(self, token):\n    return {call}\n"})
    assert verdicts(project)[TIMEOUT] == "holds"
    edit(project, "asking.py", "5", "9")
    assert verdicts(project)[TIMEOUT] == "outdated"


def test_a_commit_is_stopped_only_for_what_was_asked(project):
    install_natively(project)
    project.git("config", "cairn.drift.block", "outdated")
    edit(project, "gateway.py", '"refresh"', '"renew"')
    assert said(project, "commit", "-qam", "Harmless") == ""
    edit(project, "gateway.py", "2 * attempt", "2 / attempt")
    assert "makes 1 memory doubtful" in said(project, "commit", "-qam", "Doubtful")
    # It has been stale since the first commit, and that must not hide this one.
    edit(project, "gateway.py", "timeout=5", "timeout=60")
    stopped = said(project, "commit", "-qam", "Untrue", code=1)
    assert f"{project.ids[TIMEOUT]}  outdated: says 5 s" in stopped and BACKOFF not in stopped


def test_blocking_on_any_change_names_a_memory_that_holds(project):
    install_natively(project)
    project.git("config", "cairn.drift.block", "true")
    edit(project, "gateway.py", '"refresh"', '"renew"')
    assert "3 memories, which still hold" in said(project, "commit", "-qam", "Harmless", code=1)


def test_a_staged_constant_is_reported_in_a_clone_that_has_never_shown_the_memory(split):
    install_natively(split)
    shutil.rmtree(split.path / ".git/cairn/index")
    edit(split, "conf/settings.py", "3", "8")
    assert "LIMIT = 3 became LIMIT = 8" in said(split, "commit", "-qam", "More attempts")


def test_an_agent_is_told_at_its_edit_with_the_call_that_settles_it(split):
    path = split.path / "conf/settings.py"
    event = {"tool_name": "Edit", "tool_input": {"file_path": str(path)}}
    edit(split, "conf/settings.py", "\n", "\nOTHER = 1\n")
    assert split.memory not in told(split, "post-tool", **event)
    edit(split, "conf/settings.py", "3", "8")
    notice = told(split, "post-tool", **event)
    assert "OUTDATED «says 3 attempts; LIMIT = 3 became LIMIT = 8»" in notice
    assert f"`git cairn revise {split.memory} " in notice and TRIES in notice
    assert split.memory not in told(split, "post-tool", **event)


def test_without_the_old_code_a_change_is_doubtful(project):
    project.write({"gateway.py": GATEWAY + "\n\ndef pause():\n    return 5\n"})
    note(project, "gateway.py::pause", text="It gives 5.")
    edit(project, "gateway.py", "return 5", "return 6")
    assert verdicts(project)["It gives 5."] == "outdated"
    shutil.rmtree(project.path / ".git/cairn/index")
    assert verdicts(project)["It gives 5."] == "doubtful"


def test_half_an_edit_is_only_doubtful(project):
    edit(project, "gateway.py", "raise TimeoutError(token)", "raise ((")
    assert verdicts(project)[ERROR] == "doubtful"


def test_a_rename_matters_only_to_a_memory_that_gives_the_name(project):
    note(project, REFRESH, text="Call `refresh` from one thread.")
    change(project, "def refresh", "def renew")
    assert {text for text, verdict in verdicts(project).items() if verdict != "holds"} == {
        "Call `refresh` from one thread."
    }


def test_files_and_folders_are_judged_by_what_the_memory_states(repo):
    repo.commit("Add", {"ops/deploy.yml": "replicas: 4\nregion: north\n", "ops/run.sh": "start\n"})
    texts = {
        "We run 4 replicas.": "ops/deploy.yml",
        "The region is chosen for latency.": "ops/deploy.yml",
        "Start everything with run.sh, never by hand.": "ops",
        "Operations owns this folder.": "ops",
    }
    for text, place in texts.items():
        note(repo, place, text=text)
    edit(repo, "ops/deploy.yml", "4", "6")
    repo.git("rm", "-q", "ops/run.sh")
    assert list(map(verdicts(repo).get, texts)) == ["outdated", "holds", "outdated", "holds"]


def test_a_known_verdict_costs_no_parser(project):
    change(project, "timeout=5", "timeout=60")
    timed = {"PYTHONPROFILEIMPORTTIME": "1"}
    assert "tree_sitter" in project.run("git", "cairn", "list", env=timed).stderr
    assert "tree_sitter" not in project.run("git", "cairn", "list", env=timed).stderr


def test_a_long_report_says_how_many_it_did_not_judge(project, monkeypatch):
    monkeypatch.setattr(stale, "MAX_IN_BRIEF_REPORT", 2)
    change(project, "timeout=5", "timeout=60")
    with opened(project) as store:
        assert len(stale.build_report(store, is_brief=True)) == 2
        assert store.warnings[0].startswith("1 more")
        assert len(stale.build_report(store)) == 3


def test_review_settles_each_with_a_key(project):
    change(project, "2 * attempt", "2 / attempt")
    change(project, "TimeoutError", "OSError")
    change(project, "timeout=5", "timeout=60")
    editor = {"GIT_EDITOR": "sed -i.old s/TimeoutError/OSError/"}
    done = project.run("git", "cairn", "drift", "--review", stdin="x\nr\nf\n", env=editor)
    assert "1 revised, 1 forgot, 1 left" in done.stderr
    assert project.texts() == [ERROR.replace("TimeoutError", "OSError"), BACKOFF]
    assert project.texts("--verdict", "doubtful") == [BACKOFF]


@pytest.mark.posix
def test_review_takes_a_key_from_a_terminal_without_enter(project):
    change(project, "2 * attempt", "2 / attempt")
    controller, terminal = os.openpty()
    streams = {"stdin": terminal, "stdout": terminal, "stderr": terminal}
    with subprocess.Popen(
        ["git", "cairn", "drift", "--review"], cwd=project.path, **streams
    ) as run:
        os.close(terminal)
        shown = b""
        while b"[q]uit?" not in shown:
            shown += os.read(controller, 4096)
        # A key that comes before the terminal is switched to single keys is thrown away.
        for _ in range(300):
            with contextlib.suppress(OSError, subprocess.TimeoutExpired):
                os.write(controller, b"c")
                run.wait(0.2)
            if run.poll() is not None:
                break
        run.kill()
    os.close(controller)
    assert set(verdicts(project).values()) == {"holds"}


def test_the_commit_that_removed_code_is_named_and_not_one_that_edited_it(project):
    note(project, "gateway.py::checksum")
    project.git("switch", "-qc", "side")
    project.commit("Move", {"gateway.py": WITHOUT_CHECKSUM, "sums.py": CHECKSUM})
    guilty = project.commit("Remove", {"sums.py": "# Empty.\n"})
    project.git("switch", "-q", "main")
    change(project, "31", "33")
    project.git("merge", "-q", "--no-edit", "-X", "theirs", "side")
    shown = project.cairn("drift").stdout
    assert f"gateway.py::checksum was removed in {guilty[:8]} Remove" in shown
    assert f"outdated: checksum was removed in {guilty[:8]}" in shown


def test_a_docstring_does_not_push_the_code_out_of_the_diff(project):
    prose = "".join(f"\n        Line {number} of the story." for number in range(30))
    edit(project, "gateway.py", 'token."""', f'token.{prose}\n        """')
    edit(project, "gateway.py", "range(LIMIT)", "range(LIMIT + 1)")
    rows = [" ".join(row.split()) for row in report(project)[TIMEOUT].changes[0].diff]
    assert "+ for attempt in range(LIMIT + 1):" in rows and "story" not in "".join(rows)
