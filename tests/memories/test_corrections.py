"""A confirmation is weaker than a correction, and a correction shows wherever the old words do."""

import pytest

CODE = "def send():\n    return 1\n"
BOB = {"GIT_AUTHOR_NAME": "Bob"}
AGENT = {"CAIRN_AGENT": "codex"}


@pytest.fixture
def memory(repo):
    repo.commit("Add a", {"a.py": CODE})
    memory_id = repo.json("remember", "It returns 1", "--on", "a.py::send", env=AGENT)["id"]
    repo.commit("Edit a", {"a.py": CODE.replace("1", "2")})
    return memory_id


def run_apart(repo, first, second):
    """Run two commands on branches that do not see each other, and merge the branches."""
    repo.git("branch", "side")
    for branch, command in (("side", first), ("main", second)):
        repo.git("switch", "-q", branch)
        repo.commit(f"On {branch}", {branch: ""})
        repo.cairn(*command, env=BOB)
    repo.git("merge", "-q", "--no-edit", "side")
    return repo.json("list")


@pytest.mark.parametrize("weak", [["confirm"], ["revise", "--on", "a.py"]])
def test_a_correction_beats_a_later_confirmation(repo, memory, weak):
    [shown] = run_apart(repo, ["revise", memory, "It returns 2"], [*weak, memory])
    assert (shown["text"], shown["conflict"]) == ("It returns 2", False)


def test_a_forgetting_beats_a_later_confirmation_until_it_is_undone(repo, memory):
    assert run_apart(repo, ["forget", memory], ["confirm", memory]) == []
    repo.cairn("unforget", memory)
    assert repo.json("list")[0]["drift"] == "fresh"


def test_two_confirmations_are_no_conflict(repo, memory):
    [shown] = run_apart(repo, ["confirm", memory], ["confirm", memory, "--on", "a.py"])
    assert not shown["conflict"]


def test_two_corrections_are_listed_as_a_conflict_and_marked_in_the_notes(repo, memory):
    repo.remember("Undisputed")
    run_apart(repo, ["revise", memory, "It returns 2"], ["revise", memory, "It returns two"])
    assert repo.json("list", "--conflict", "--ids") == [memory]
    assert "[in conflict with" in repo.git("notes", "--ref=cairn", "show", "side")
    repo.cairn("revise", memory, "It returns 2")
    assert repo.json("list", "--conflict") == []


def test_confirming_keeps_the_author_and_names_the_confirmer(repo, memory):
    [shown] = repo.json("confirm", memory, env=BOB)
    assert shown["author"].startswith("Test User") and shown["agent"] == "codex"
    assert shown["confirmed_by"] == "Bob"
    assert repo.json("log")[0]["author"].startswith("Bob")
    assert "confirmed  just now · Bob" in repo.cairn("log").stdout
    assert repo.json("revise", memory, "It returns 2")["confirmed_by"] is None


def test_a_persons_confirmation_outlasts_an_agents(repo, memory):
    def is_told():
        return "It returns 1" in repo.cairn("context", "--path", "a.py").stdout

    repo.git("config", "cairn.inject.requireConfirm", "true")
    repo.cairn("confirm", memory, env=AGENT)
    assert not is_told()
    repo.cairn("confirm", memory)
    repo.commit("Edit again", {"a.py": CODE.replace("1", "3")})
    assert repo.json("confirm", memory, env=AGENT)[0]["added"] and is_told()


def test_the_note_on_the_old_commit_says_what_became_of_its_words(repo, memory):
    def read_note():
        return repo.git("notes", "--ref=cairn", "show", "HEAD~1")

    repo.cairn("confirm", memory)
    assert "since" not in read_note()
    repo.cairn("revise", memory, "It returns 2")
    assert f"[corrected since: see `git cairn show {memory}`]\n  It returns 1" in read_note()
    repo.cairn("forget", memory)
    assert "[forgotten since" in read_note()


def test_rules_that_are_said_to_contradict_are_told_as_such(repo):
    first = repo.remember("Indent with tabs", "--type", "rule")
    second = repo.remember("Follow PEP 8", "--type", "rule", "--relates", f"contradicts:{first}")
    told = repo.cairn("context").stdout
    assert f"CONTRADICTS [{first}]" in told and f"CONTRADICTS [{second}]" in told
    repo.cairn("forget", first)
    assert "CONTRADICT" not in repo.cairn("context").stdout


@pytest.mark.parametrize(
    ("first", "second", "is_marked"),
    [
        ("Always squash merges, it keeps history short", "Never squash merges", True),
        ("Use tabs", "Don't use tabs because of the linter", True),
        ("Retry uploads 3 times", "Retry uploads 5 times", True),
        ("Never squash merges", "Do not squash merges", False),
        ("Retry uploads 3 times", "Retry downloads 5 times", False),
        ("Ticket 12 is frozen", "Ticket 13 is frozen", False),
    ],
)
def test_rules_that_differ_only_in_a_negation_or_a_value_are_too(repo, first, second, is_marked):
    for text in (first, second):
        repo.remember(text, "--type", "rule")
    assert ("MAY CONTRADICT" in repo.cairn("context").stdout) == is_marked
