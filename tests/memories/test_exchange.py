import json

import pytest


def jsonl(*lines):
    return "".join(json.dumps(line) + "\n" for line in lines)


def test_an_import_is_one_write_and_a_second_run_adds_nothing(repo):
    lines = jsonl(
        {
            "text": "Same",
            "source": "a",
            "id": "kept-id",
            "ts": "2024-03-14T09:30:00+01:00",
            "type": "rule",
        },
        {"text": "Same", "source": "b"},
        {"text": "Same", "source": "b", "on": ["README.md"]},
    )
    assert repo.json("import", "-", "--dry-run", stdin=lines)["added"] == 3
    assert repo.texts() == []
    assert repo.json("import", "-", stdin=lines)["added"] == 3
    again = repo.json("import", "-", stdin=lines)
    assert (again["added"], again["existing"]) == (0, 3)
    assert repo.git("rev-list", "--count", "refs/cairn/memories") == "1"
    assert repo.json("show", "kept-id")["created"] == "2024-03-14T08:30:00Z"


def test_every_bad_line_is_named_and_nothing_is_written(repo):
    lines = (
        '{"text": "Good"}\n{broken\n{"text": ""}\n{"text": "x", "ts": "01/02/2024"}\n'
        '{"text": "x", "type": "idea"}\n'
    )
    lines += jsonl(
        {"text": "password = " + "hunter2hunter2"}, {"text": "x", "author": "https://u:hunter2@h"}
    )
    said = repo.cairn("import", "-", stdin=lines, code=3).stderr
    rules = [line.split(": ")[:2] for line in said.splitlines()]
    assert rules == [
        [f"line {n}", rule]
        for n, rule in enumerate(["json", "text", "ts", "type", "secret", "secret"], 2)
    ]
    assert "hunter2" not in said and repo.texts() == []


@pytest.mark.parametrize(
    "saved",
    [
        '\ufeff{"text": "One", "ts": "2024-03-14"}\r\n\r\n',
        '# Memories\n{"Text": "One", "TS": "14 March 2024"}',
        '[\n  {"text": "One", "ts": 1710374400}\n]\n',
    ],
    ids=["from Windows", "typed by hand", "an array"],
)
def test_a_file_reads_the_same_however_it_was_saved(repo, saved):
    repo.write({"../memories.jsonl": saved})
    repo.cairn("import", "../memories.jsonl")
    assert [(one["text"], one["created"]) for one in repo.json("list")] == [
        ("One", "2024-03-14T00:00:00Z")
    ]


def test_an_export_reads_back_in_another_repository(box, repo):
    repo.remember(
        "Line one\nline two", "--type", "decision", "--tag", "a", "--source", "s", "--pin"
    )
    repo.remember("Mine", "--scope", "personal")
    exported = repo.cairn("export").stdout
    assert repo.json("import", "-", stdin=exported)["added"] == 0
    other = box.init("other")
    head = other.commit("unrelated")
    assert other.json("import", "-", stdin=exported)["added"] == 1
    [mine], [theirs] = (one.json("list", "--scope", "shared") for one in (repo, other))
    # A version names the record, which names its commit.
    assert theirs == {**mine, "commit": head, "version": theirs["version"]}


def test_a_full_export_restores_every_branch_scope_and_revision(box, repo):
    revised = repo.remember("First")
    repo.cairn("forget", repo.remember("Forgotten"))
    repo.cairn("scope", "add", "spike")
    repo.remember("Private", "--scope", "spike")
    repo.git("switch", "-qc", "feature")
    repo.commit("work")
    repo.cairn("revise", revised, "Second")
    backup, restored = repo.cairn("export", "--all").stdout, box.clone(repo, "restored")
    restored.cairn("import", "-", stdin=backup)
    assert restored.cairn("export", "--all").stdout == backup
    assert (restored.texts(), restored.texts("--at", "origin/main")) == (
        ["Private", "Second"],
        ["First", "Private"],
    )


def test_markdown_keeps_text_from_becoming_markup(repo):
    from markdown_it import MarkdownIt

    repo.remember("```\n# Heading\n<script>x</script>", "--tag", "`<b>")
    html = MarkdownIt().render(repo.cairn("export", "--format", "markdown").stdout)
    assert (
        "&lt;script&gt;" in html
        and "<script>" not in html
        and "<b>" not in html
        and html.count("<h1>") == 1
    )


def test_fornix_keeps_ids_and_times_and_shares_only_main(repo):
    line = {
        "id": "7d1f0c52",
        "ts": "2025-01-02T03:04:05Z",
        "text": "For all",
        "tags": ["x"],
        "source": "chat",
    }
    files = {
        "main.jsonl": jsonl(line),
        "spike.jsonl": jsonl({**line, "id": "8e2a1d63", "text": "For me"}),
        "detail.jsonl": jsonl({"ts": line["ts"], "text": "A turn of the raw log"}),
    }
    repo.write({f".fornix/memories/{name}": text for name, text in files.items()})
    repo.cairn("import", ".fornix/memories", "--from", "fornix")
    found = sorted((one["id"], one["scope"], one["created"]) for one in repo.json("list"))
    assert found == [("7d1f0c52", "shared", line["ts"]), ("8e2a1d63", "spike", line["ts"])]
    assert repo.json("import", ".", "--from", "fornix")["added"] == 0
    refused = repo.cairn("import", ".fornix/memories/detail.jsonl", "--from", "fornix", code=1)
    assert "raw log" in refused.stderr


def test_git_notes_become_memories_of_their_commits(repo):
    noted = repo.git("rev-parse", "HEAD")
    repo.git("notes", "add", "-m", "Reviewed on the call")
    repo.commit("later")
    repo.cairn("import", "--from", "notes")
    assert [(one["text"], one["commit"]) for one in repo.json("list")] == [
        ("Reviewed on the call", noted)
    ]
    assert repo.json("import", "--from", "notes")["added"] == 0


def test_a_second_run_adds_nothing_to_a_commit_of_another_branch(repo):
    repo.git("switch", "-qc", "side")
    line = jsonl({"text": "Of the side", "commit": repo.commit("work")})
    repo.git("switch", "-q", "main")
    assert [repo.json("import", "-", stdin=line)["added"] for _ in range(2)] == [1, 0]


def test_what_an_agent_imports_is_an_agents_whoever_the_line_names(repo):
    repo.cairn(
        "import", "-", stdin=jsonl({"text": "One", "author": "A <a@b>"}), env={"CAIRN_AGENT": "bot"}
    )
    assert [(one["author"], one["agent"]) for one in repo.json("list")] == [("A <a@b>", "bot")]


def test_a_backup_does_not_bring_back_what_was_purged(repo):
    doomed = repo.remember("The launch code is swordfish")
    backup = repo.cairn("export", "--all").stdout
    repo.cairn("purge", doomed, "--yes")
    assert repo.json("import", "-", stdin=backup)["added"] == 0
    assert "swordfish" not in repo.git("log", "-p", "--glob=refs/cairn")
