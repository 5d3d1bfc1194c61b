def texts(repo, *flags):
    return [task["text"] for task in repo.json("task", "list", *flags)]


def test_a_task_is_added_linked_completed_and_reopened(repo):
    reason, other = (
        repo.remember("Version 1 leaks account numbers"),
        repo.remember("Clients moved in May"),
    )
    task = repo.json("task", "add", "Drop the v1 endpoint", "--link", reason[:6], "--tag", "api")[
        "id"
    ]
    repo.remember("Write the changelog", "--type", "task")
    assert texts(repo) == ["Drop the v1 endpoint", "Write the changelog"]

    [done] = repo.json("task", "done", task)
    assert (done["status"], done["tags"]) == ("done", ["api", "done"]) and done["completed"]
    assert (texts(repo), texts(repo, "--status", "done")) == (
        ["Write the changelog"],
        ["Drop the v1 endpoint"],
    )
    linked = repo.json("task", "link", task, other, other, "--relation", "depends_on")
    assert [(one["id"], one["relation"]) for one in linked["links"]] == [
        (reason, "related"),
        (other, "depends_on"),
    ]
    assert [one["id"] for one in repo.json("show", reason)["relations"]] == [task]
    assert "[x]" in repo.cairn("task", "list", "--all").stdout

    repo.cairn("task", "done", task)
    assert len(repo.json("show", task)["revisions"]) == 3
    [reopened] = repo.json("task", "done", task, "--undo")
    assert (reopened["status"], reopened["completed"], reopened["tags"]) == ("open", None, ["api"])


def test_a_task_is_done_where_the_work_has_been_merged(repo):
    task = repo.json("task", "add", "Add retries")["id"]
    repo.git("switch", "-qc", "retries")
    repo.write({"README.md": "With retries\n"})
    repo.cairn("task", "done", task)
    repo.commit("Add retries")
    assert texts(repo) == []
    repo.git("switch", "-q", "main")
    assert texts(repo) == ["Add retries"]
    repo.git("merge", "-q", "retries")
    assert texts(repo) == []


def test_one_wrong_id_completes_and_links_nothing(repo):
    task, note = repo.json("task", "add", "Add retries")["id"], repo.remember("A note")
    assert "not a task" in repo.cairn("task", "done", task, note, code=1).stderr
    repo.cairn("task", "link", task, note, "ffffffff", code=4)
    repo.cairn("task", "link", task, task, code=2)
    repo.cairn("task", "add", " ", code=3)
    assert [(one["status"], one["links"]) for one in repo.json("task", "list")] == [("open", [])]


def test_tidying_keeps_an_open_task_open_and_its_links_alive(repo):
    repo.commit("code", {"a.py": "rate = 1\n"})
    reason = repo.remember("Version 1 leaks account numbers")
    task = repo.json("task", "add", "Drop v1", "--link", reason, "--on", "a.py")["id"]
    repo.commit("change", {"a.py": "rate = 2\n"})
    for text in ("Version 1 leaks", "It leaks"):
        [folded] = repo.json("consolidate", reason, "--summary", text, "--apply")
        reason = folded["into"]
    assert [one["action"] for one in repo.json("consolidate", "--apply")] == ["review"]
    assert repo.json("task", "list")[0]["links"] == [
        {"id": reason, "relation": "related", "text": "It leaks"}
    ]

    [finished] = repo.json("task", "done", repo.json("task", "add", "Warn the clients")["id"])
    repo.cairn("consolidate", task, finished["id"], "--summary", "Retire v1", "--apply")
    assert texts(repo) == ["Retire v1"]
