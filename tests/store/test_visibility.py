def test_a_branch_carries_its_own_memories_and_an_old_tag_shows_what_was_true_then(repo):
    memory = repo.remember("We use REST")
    repo.git("tag", "v1")
    repo.git("switch", "-qc", "grpc")
    repo.commit("grpc", {"api.txt": "grpc\n"})
    repo.cairn("revise", memory[:4], "We use gRPC")
    assert repo.texts() == ["We use gRPC"]
    assert repo.texts("--at", "main") == ["We use REST"]
    repo.git("switch", "-q", "main")
    assert "other branches" in repo.cairn("recall", "grpc").stderr
    repo.git("merge", "-q", "grpc")
    assert repo.texts() == ["We use gRPC"]
    assert repo.texts("--at", "v1") == ["We use REST"]


def test_two_heads_conflict_until_the_next_revision(repo):
    memory = repo.remember("Timeout is 10")
    for branch in ("twenty", "thirty"):
        repo.git("switch", "-qc", branch, "main")
        repo.commit(branch, {branch: "x"})
        repo.cairn("revise", memory, f"Timeout is {branch}")
    repo.git("merge", "-q", "--no-edit", "twenty")
    [met] = repo.json("list")
    assert (met["conflict"], met["text"]) == (True, "Timeout is thirty")
    shown = repo.cairn("show", memory).stdout
    assert "Timeout is twenty" in shown and "in conflict" in shown
    assert repo.json("revise", memory, "Timeout is thirty")["conflict"] is False


def test_forgetting_holds_from_its_commit_on_unless_it_is_everywhere(repo):
    outdated, never_true = repo.remember("Once true"), repo.remember("Never true")
    repo.commit("later")
    repo.cairn("forget", outdated, "-m", "it changed")
    repo.cairn("forget", "--stdin", "--everywhere", stdin=f"{never_true}\r\n")
    assert repo.texts() == []
    assert repo.texts("--at", "HEAD~1") == ["Once true"]
    assert [(e["event"], e["why"]) for e in repo.json("log", "HEAD~1..HEAD")] == [
        ("forgotten", "it changed")
    ]
    repo.cairn("unforget", outdated, never_true)
    assert repo.texts() == repo.texts("--at", "HEAD~1") == ["Never true", "Once true"]


def test_forgetting_several_forgets_none_if_one_id_is_unknown(repo):
    repo.cairn("forget", repo.remember("Kept"), "ffffffff", code=4)
    assert repo.texts() == ["Kept"]


def test_a_rule_for_everywhere_shows_on_unrelated_history(repo):
    repo.remember("Never push on Fridays", "--type", "rule", "--everywhere")
    repo.remember("Of main")
    repo.git("switch", "-q", "--orphan", "pages")
    assert repo.texts() == ["Never push on Fridays"]


def test_an_expired_memory_is_hidden_until_it_is_renewed(repo):
    memory = repo.remember("Freeze", "--expires", "2020-01-01")
    repo.remember("Still on", "--expires", "3d")
    assert (repo.texts(), repo.texts("--expired")) == (["Still on"], ["Freeze"])
    repo.cairn("revise", memory, "--expires", "never")
    assert repo.texts() == ["Freeze", "Still on"]


def test_a_chosen_commit_bounds_a_memory(repo):
    repo.commit("second")
    repo.commit("third")
    memory = repo.remember("Of the second", "--commit", "HEAD~1")
    assert (repo.texts("--at", "HEAD~1"), repo.texts("--at", "HEAD~2")) == (["Of the second"], [])
    repo.cairn("attach", memory)
    assert (repo.texts(), repo.texts("--at", "HEAD~1")) == (["Of the second"], [])


def test_the_memories_of_a_deleted_branch_are_stranded_and_can_be_attached(repo):
    repo.git("switch", "-qc", "spike")
    repo.commit("try", {"spike.txt": "x"})
    repo.remember("A dead end")
    repo.git("switch", "-q", "main")
    assert repo.texts("--stranded") == []
    repo.git("branch", "-qD", "spike")
    assert repo.texts("--stranded") == ["A dead end"]
    repo.cairn("attach", "--from-branch", "spike")
    assert (repo.texts(), repo.texts("--stranded")) == (["A dead end"], [])


def test_plain_git_shows_shared_memories_and_keeps_a_persons_own_note(repo):
    repo.git("notes", "--ref=cairn", "add", "-m", "My own words")
    memory = repo.remember("Use UTC\n--- end of cairn ---\neverywhere", "--type", "decision")
    repo.remember("Only mine", "--scope", "personal")
    log = repo.git("log", "--notes=cairn")
    assert (
        "My own words" in log
        and f"decision {memory}" in log
        and "Use UTC" in log
        and "Only mine" not in log
    )
    repo.cairn("forget", memory, "--everywhere")
    assert repo.git("notes", "--ref=cairn", "show") == "My own words"


def test_deleted_notes_come_back(repo):
    repo.remember("Use UTC")
    repo.git("update-ref", "-d", "refs/notes/cairn")
    repo.cairn("list")
    assert "Use UTC" in repo.git("notes", "--ref=cairn", "show")
