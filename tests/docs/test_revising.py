def add(repo, text, *flags):
    return repo.json("doc", "add", "-", *flags, stdin=text)["id"]


def test_a_doc_keeps_its_id_and_its_given_title_and_takes_new_spacing(repo):
    doc_id = add(repo, "pool:\nsize: 5\n", "--title", "Settings", "--type", "guide")
    repo.write({"new.md": b"\xef\xbb\xbfpool:\r\n  size: 5\r\n"})
    assert repo.cairn("doc", "revise", doc_id[:6], "new.md").stdout.startswith("updated")
    shown = repo.json("doc", "show", doc_id)
    assert (shown["text"], shown["title"], shown["type"]) == (
        "pool:\n  size: 5\n",
        "Settings",
        "guide",
    )
    assert repo.cairn("doc", "revise", doc_id, "new.md").stdout.startswith("unchanged")
    assert repo.cairn("doc", "add", "-", stdin="pool:\nsize: 5").stdout.startswith("unchanged")
    assert len(repo.json("doc", "list")) == 1


def test_adding_a_doc_with_a_known_title_points_to_revising_that_one(repo):
    doc_id = add(repo, "# Plan\n\nOne.\n")
    assert f"doc revise {doc_id}" in repo.cairn("doc", "add", "-", stdin="# Plan\n\nTwo.\n").stderr


def test_an_edit_is_refused_for_a_file_for_no_text_and_for_a_secret(repo):
    repo.commit("docs", {"docs/a.md": "# A\n\nText\n"})
    repo.cairn("doc", "add", "docs")
    assert "commit it" in repo.cairn("doc", "revise", "docs/a.md", "-", stdin="New", code=1).stderr
    doc_id = add(repo, "Pasted")
    for text in (" \n", "AKIA" + "Q7R2M4X9B3T6W8ZP"):
        repo.cairn("doc", "revise", doc_id, "-", stdin=text, code=3)
    assert repo.json("doc", "show", doc_id)["text"] == "Pasted"


def test_of_two_edits_made_at_once_the_later_is_shown_whole(repo):
    doc_id = add(repo, "# Plan\n\nStart.\n\n## A\n\nOld.\n")
    edits = {
        "long": "# Plan\n\nStart.\n\n## A\n\nLong.\n\n## B\n\nMore.\n",
        "short": "# Plan\n\nBegin.\n\n## A\n\nOld.\n",
    }
    for branch, text in edits.items():
        repo.git("switch", "-qc", branch, "main")
        repo.commit(branch)
        repo.cairn("doc", "revise", doc_id, "-", stdin=text)
    repo.git("merge", "-q", "--no-edit", "long")
    assert repo.json("doc", "show", doc_id)["text"] == edits["short"]
    repo.cairn("doc", "revise", doc_id, "-", stdin=edits["short"])
    assert repo.json("recall", "more", "--exact") == []
