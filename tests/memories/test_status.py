def test_status_counts_what_needs_attention(repo):
    repo.commit("code", {"a.py": "LIMIT = 1\n"})
    repo.remember("The limit is one", "--on", "a.py")
    repo.git("switch", "-qc", "doomed")
    repo.commit("work")
    stranded = repo.remember("On a branch that goes")
    repo.git("switch", "-q", "main")
    repo.git("branch", "-qD", "doomed")
    repo.write({"a.py": "LIMIT = 2\n"})
    repo.remember("Raising it", "--on", "")
    repo.run("git", "cairn", "hook", "agent", "claude", "prompt", stdin="not JSON")

    status = repo.json("status")
    assert [status[name] for name in ("visible", "waiting", "stale", "stranded")] == [2, 1, 1, 1]
    assert "no JSON object" in status["last_hook_failure"]["cause"]
    named = {line.split()[0] for line in repo.cairn("status").stdout.splitlines()}
    assert named >= {"visible", "waiting", "outdated", "stranded", "model", "failed"}
    assert repo.json("list", "--stranded", "--ids") == [stranded]
    assert repo.json("list", "--stranded", "--stale") == []


def test_outside_a_repository_status_counts_the_personal_store(box):
    box.remember("Mine")
    status = box.json("status")
    assert (status["repository"], status["visible"]) == (False, 1)
