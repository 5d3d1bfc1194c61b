import pytest

from tests.history.project import CACHE, edit, read, replace, start_project, told, try_and_revert
from tests.tiny_model import tiny_model

SEND = "def send(data):\n"
GUARD = "    if not data:\n        raise ValueError('nothing to send')\n"


def find_revert(repo, commit):
    return repo.json("show", commit)["reverted_by"]


def test_a_prompt_and_a_read_hear_what_was_tried_and_why_it_was_reverted(repo):
    start_project(repo)
    attempt, revert = try_and_revert(repo)
    expected = (
        "| Cache the responses of uploads\n"
        f"This was tried and reverted, because (says {revert[:9]}):\n"
        "| It leaked one tenant's data to another."
    )
    for reply in (
        told(repo, "prompt", "a", prompt="Let's add caching to the upload path"),
        read(repo, "b"),
        read(repo, "c", offset=4, limit=3),
    ):
        assert reply.count(expected) == 1 and attempt[:9] in reply
    assert "reverted" not in read(repo, "d", offset=9, limit=2)


def test_with_a_model_other_words_find_a_dead_end(repo, tmp_path):
    attempt = repo.commit("Postgres schema migration", {"a.sql": "ALTER TABLE users;\n"})
    repo.git("revert", "--no-edit", attempt)
    model = {"CAIRN_MODEL": tiny_model(tmp_path / "model")}
    assert repo.cairn("context", "--prompt", "database table").stdout == ""
    assert attempt[:7] in repo.cairn("context", "--prompt", "database table", env=model).stdout
    assert repo.cairn("context", "--prompt", "invoice refund", env=model).stdout == ""


@pytest.mark.parametrize(
    "message",
    [
        "Stop keeping responses\n\nThey leaked between tenants.",
        f'Revert "Cache the responses"\n\nThis reverts commit {"1" * 40}.',
    ],
)
def test_a_revert_is_paired_by_its_patch_when_it_names_no_commit_that_is_here(repo, message):
    start_project(repo)
    attempt = replace(repo, "Cache the responses", SEND, CACHE)
    assert find_revert(repo, attempt) is None
    revert = replace(repo, message, CACHE, SEND)
    assert find_revert(repo, attempt) == revert


@pytest.mark.parametrize("how", ["revert", "cherry-pick", "rewrite", "rename and rewrite"])
def test_a_change_that_landed_again_is_no_dead_end(repo, how):
    start_project(repo)
    attempt, revert = try_and_revert(repo)
    assert find_revert(repo, attempt) == revert
    path = "upload.py"
    if how == "revert":
        repo.git("revert", "--no-edit", revert)
    elif how == "cherry-pick":
        repo.git("cherry-pick", attempt)
    else:
        if how != "rewrite":
            path = "transfer.py"
            repo.git("mv", "upload.py", path)
            repo.commit("move")
        replace(repo, "Keep responses for each tenant", SEND, f"{CACHE}    check_tenant()\n", path)
    assert find_revert(repo, attempt) is None
    assert repo.json("status")["history"]["dead_ends"] == 0
    assert "tried and reverted" not in read(repo, "one", path)
    repo.git("checkout", "-q", revert)
    assert find_revert(repo, attempt) == revert


def test_undoing_a_revert_that_names_no_commit_is_no_dead_end(repo):
    start_project(repo)
    loose_revert = replace(repo, "revert the short timeout for now", "timeout=5", "timeout=25")
    repo.git("revert", "--no-edit", loose_revert)
    assert repo.json("status")["history"]["dead_ends"] == 0


def test_a_change_that_is_reverted_a_second_time_is_a_dead_end_again(repo):
    start_project(repo)
    try_and_revert(repo)
    repo.git("revert", "--no-edit", "HEAD")
    repo.git("revert", "--no-edit", "HEAD")
    assert repo.json("status")["history"]["dead_ends"] == 1


def test_an_edit_that_brings_reverted_code_back_is_warned_even_after_a_read(repo):
    start_project(repo)
    attempt, revert = try_and_revert(repo)
    assert "tried and reverted" in read(repo, "one")
    reply = edit(repo, "one", SEND, CACHE.replace("    ", "\t"))
    assert f"Warning: this edit brings back {attempt[:9]}" in reply and revert[:9] in reply
    assert "| It leaked one tenant's data" in reply
    assert "Warning" not in edit(repo, "two", SEND, f"{SEND}    log.debug('sending')\n")


def test_an_edit_by_a_shell_command_is_compared_with_the_last_commit(repo):
    start_project(repo)
    try_and_revert(repo)
    repo.write({"upload.py": (repo.path / "upload.py").read_text().replace(SEND, CACHE)})
    call = {"tool_name": "Bash", "tool_input": {"command": "sed -i -f add-cache.sed upload.py"}}
    assert "Warning: this edit brings back" in told(repo, "post-tool", **call)


def test_an_edit_that_takes_a_fix_out_is_warned_and_one_that_changes_it_is_not(repo):
    start_project(repo)
    added = replace(repo, "Fix a crash on empty uploads", SEND, SEND + GUARD)
    changed = replace(repo, "Fix the wrong status after a redirect", ".status", ".final_status")
    assert f"takes out the fix {added[:9]}" in edit(repo, "a", GUARD, "")
    assert f"takes out the fix {changed[:9]}" in edit(repo, "b", "final_status", "status")
    assert "Warning" not in edit(repo, "c", "final_status", "last_status")
    assert "Warning" not in edit(repo, "d", GUARD, "    require_data(data)\n")


def test_the_pre_commit_hook_warns_and_lets_the_commit_through(repo):
    start_project(repo)
    attempt, _ = try_and_revert(repo)
    repo.commit("wip", {"AGENTS.md": "Verify uploads with `checksum()`.\n"})
    repo.cairn("init", "--no-model")
    repo.git("config", "cairn.drift.block", "true")
    text = (repo.path / "upload.py").read_text()
    repo.write({"upload.py": text.replace(SEND, CACHE).replace("checksum", "digest")})
    said = repo.run("git", "commit", "-qam", "Speed up").stderr
    assert f"in upload.py, this commit brings back {attempt[:9]}" in said
    assert "It leaked one tenant's data" in said
    assert "this commit removes checksum, which AGENTS.md:1 still names" in said
    repo.write({"upload.py": (repo.path / "upload.py").read_text() + "RETRIES = 3\n"})
    assert repo.run("git", "commit", "-qam", "Retry").stderr == ""
