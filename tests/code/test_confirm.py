import pytest

from git_cairn.errors import CairnError, Rejected
from git_cairn.memories.confirm import confirm
from tests.code.projects import (
    CHECKSUM,
    GATEWAY,
    WITHOUT_CHECKSUM,
    anchors,
    edit,
    note,
    only,
    opened,
    report,
)

SUM = "gateway.py::checksum"


@pytest.fixture
def project(repo):
    repo.commit(
        "Add the gateway",
        {"gateway.py": GATEWAY, "notes.txt": "one a\ntwo b\nthree c\nfour d\nfive e\n"},
    )
    return repo


def confirmed(repo, *ids, on=None):
    with opened(repo) as store:
        return [one.added for one in confirm(store, ids, on)]


def test_confirm_anchors_a_memory_to_its_code_wherever_that_is_now(project):
    memory = note(project, SUM, "notes.txt:3", "gateway.py:10-10", ".", text="Sums")
    project.write({"gateway.py": WITHOUT_CHECKSUM, "sums.py": CHECKSUM.replace("31", "33")})
    edit(project, "notes.txt", "three c", "three x")
    assert (
        f"confirmed {memory} on sums.py::checksum, notes.txt:3"
        in project.cairn("confirm", memory[:4]).stdout
    )
    project.commit()
    assert [state for state, _ in anchors(project)["Sums"]] == ["fresh"] * 4
    assert confirmed(project, memory) == [False]
    edit(project, "sums.py", "33", "31")
    assert list(report(project)) == ["Sums"]


def test_a_confirmation_stays_on_its_branch(project):
    memory = note(project, SUM)
    project.git("switch", "-qc", "side")
    project.commit("Edit", {"gateway.py": GATEWAY.replace("31", "33")})
    assert confirmed(project, memory) == [True]
    project.git("switch", "-q", "main")
    assert only(project) == ("fresh", SUM)


def test_a_memory_whose_code_is_gone_needs_a_new_place_and_nothing_else_is_written(project):
    gone, changed = note(project, SUM), note(project, "gateway.py")
    project.commit("Drop it", {"gateway.py": WITHOUT_CHECKSUM})
    with pytest.raises(Rejected, match="--on ANCHOR"):
        confirmed(project, changed, gone)
    assert len(report(project)) == 2
    confirmed(project, gone, on=["gateway.py::close"]), confirmed(project, changed, on=[""])
    assert only(project) == ("fresh", "gateway.py::Gateway.close")


def test_one_anchor_of_several_that_is_gone_is_dropped_with_a_warning(project):
    memory = note(project, SUM, "notes.txt")
    project.write({"gateway.py": WITHOUT_CHECKSUM})
    assert f"no longer anchored to {SUM}" in project.cairn("confirm", memory).stderr
    assert only(project) == ("fresh", "notes.txt")


def test_a_person_confirms_what_an_agent_wrote_even_with_no_anchor(project):
    agent = {"CAIRN_AGENT": "codex"}
    memory = project.json("remember", "Deploy on Fridays", env=agent)["id"]
    assert [(one["added"], one["agent"]) for one in project.json("confirm", memory, env=agent)] == [
        (False, "codex")
    ]
    [confirmed] = project.json("confirm", memory)
    assert confirmed["added"] and confirmed["confirmed_by"] == "Test User"
    assert confirmed["agent"] == "codex"


def test_confirm_does_not_choose_between_two_texts(project):
    memory = note(project, SUM)
    project.git("branch", "side")
    for branch in ("side", "main"):
        project.git("switch", "-q", branch)
        project.commit(f"On {branch}", {branch: ""})
        project.cairn("revise", memory, f"As {branch} has it")
    project.git("merge", "-q", "--no-edit", "side")
    with pytest.raises(CairnError, match="disagree"):
        confirmed(project, memory)


def test_new_text_is_anchored_to_the_code_as_it_is_now_and_a_new_tag_is_not(project):
    memory = note(project, SUM)
    project.commit("Edit", {"gateway.py": GATEWAY.replace("31", "33")})
    assert project.json("revise", memory, "--tag", "sums")["drift"] == "changed"
    assert project.json("revise", memory, "It multiplies by 33")["drift"] == "fresh"
