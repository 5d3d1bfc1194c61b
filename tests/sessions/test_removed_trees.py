"""A conversation outlives the work tree in which it was held."""

from tests.sessions.transcripts import Claude, codex_meta, codex_says, write


def list_imported(repo):
    return sorted(session["id"] for session in repo.json("session", "import"))


def test_a_branch_or_a_commit_of_this_repository_claims_a_folder_that_is_gone(box, home, repo):
    tree = box.path / "elsewhere"
    repo.git("worktree", "add", "-q", "-b", "retries", tree)
    repo.git("worktree", "remove", tree)
    head = repo.git("rev-parse", "HEAD")
    Claude(home, tree, "by-branch", "retries").ask("Retry uploads").edit("up.py").save()
    committing = Claude(home, box.path / "merged", "by-output", "deleted").ask("Commit")
    committing.run("git commit -m start", f"[deleted {head[:7]}] start").save()
    Claude(home, box.path / "other", "other-project", "main").ask("Unrelated").save()
    (box.path / "still-here").mkdir()
    Claude(home, box.path / "still-here", "namesake", "retries").ask("Unrelated").save()
    for name, commit, folder in (("ours", head, "a"), ("theirs", "1" * 40, "b")):
        meta = codex_meta(name, box.path / folder, git={"branch": "retries", "commit_hash": commit})
        write(home / f".codex/sessions/rollout-{name}.jsonl", [meta, codex_says("user", "Go")])

    assert list_imported(repo) == ["claude:by-branch", "claude:by-output", "codex:ours"]
    session = repo.json("session", "show", "claude:by-branch")
    assert (session["branch"], session["files"]) == ("retries", ["up.py"])
    assert list_imported(repo) == []


def test_a_work_tree_that_git_hooks_saw_is_known_with_no_other_sign(box, home, repo):
    repo.cairn("init", "--no-model")
    tree = box.path / "scratch"
    repo.git("worktree", "add", "-q", "--detach", tree)
    Claude(home, tree / "src", "seen", "HEAD").ask("Try something").save()
    repo.git("worktree", "remove", tree)
    assert list_imported(repo) == ["claude:seen"]
