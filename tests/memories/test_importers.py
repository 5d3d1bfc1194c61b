import json
import re

FACT = """\
---
name: real-database
description: Integration tests use a real database
metadata:
  type: feedback
---

Never mock the database.

**Why:** a mocked test hid a broken migration.
"""
CLAUDE = {
    "MEMORY.md": (
        "# Memory\n\n- [Real database](real-database.md) — no mocks\n\n## Build\n\n"
        "- Run make twice\n"
    ),
    "real-database.md": FACT,
    "user_role.md": (
        "---\nname: Role\ndescription: Role: new to React\ntype: user\n---\nWrites Go.\n"
    ),
    "debugging.md": (
        "# Debugging\n\n## Hangs\n\nLook at the pool.\n\n## Crashes\n\nLook at the core.\n"
    ),
}


def memory(number, content, **fields):
    times = {
        "created_at": "2026-02-01T10:00:00.123456+01:00",
        "updated_at": "2026-02-02T10:00:00+00:00",
    }
    empty = {
        "summary": None,
        "tags": [],
        "auto_tags": None,
        "related_files": [],
        "session_name": None,
    }
    return {
        "id": number,
        "content": content,
        "memory_type": "note",
        "project": "shop",
        **empty,
        **times,
        **fields,
    }


def test_claude_codes_memory_is_found_imported_once_and_revised_when_it_changes(box, repo, home):
    assert "keeps no memory" in repo.cairn("import", "--from", "claude-memory", code=1).stderr
    folder = home / ".claude/projects" / re.sub(r"[^A-Za-z0-9]", "-", str(repo.path)) / "memory"
    box.write({folder / name: text for name, text in CLAUDE.items()})
    assert repo.json("import", "--from", "claude-memory")["added"] == 5
    found = {one["text"]: one for one in repo.json("list")}
    fact = "Integration tests use a real database\n\n" + FACT.split("---\n")[2].strip()
    assert (found[fact]["type"], found[fact]["source"]) == (
        "learning",
        "claude-memory:real-database.md",
    )
    assert found["Role: new to React\n\nWrites Go."]["scope"] == "personal"
    assert {"## Build\n\n- Run make twice", "## Crashes\n\nLook at the core."} < found.keys()

    box.write(
        {folder / name: "\ufeff" + text.replace("\n", "\r\n") for name, text in CLAUDE.items()}
    )
    assert repo.json("import", folder, "--from", "claude-memory")["added"] == 0
    box.write({folder / "real-database.md": FACT.replace("Never mock", "Do not mock")})
    assert repo.json("import", folder.parent, "--from", "claude-memory")["added"] == 1
    assert "Do not mock" in repo.json("show", found[fact]["id"])["text"] and len(repo.texts()) == 5


def test_a_secret_in_claude_codes_memory_is_refused_by_file(box, repo):
    box.write(
        {
            "memory/a.md": "Fine\n",
            "memory/keys.md": "Intro\n\n## Staging\n\npassword = hunter2hunter2\n",
        }
    )
    refused = repo.cairn("import", "../memory", "--from", "claude-memory", code=3).stderr
    assert refused.startswith("line 3: secret: keys.md") and repo.texts() == []


def test_an_export_of_cairn_mcp_keeps_types_tags_times_and_files(box, repo):
    repo.commit("code", {"src/pay.py": "rate = 1\n"})
    labels = {
        "tags": ["billing"],
        "auto_tags": ["billing", "money"],
        "related_files": ["src/pay.py", "/srv/gone.py"],
    }
    memories = [
        memory(7, "Amounts are in cents", memory_type="decision", **labels),
        memory(8, "Perhaps the clock drifts", memory_type="hypothesis"),
        memory(9, "A long report.\n\n" * 3000),
    ]
    export = json.dumps(
        {"project": "shop", "exported_at": "2026-03-01T00:00:00+00:00", "memories": memories},
        indent=2,
    )
    box.write({"shop.json": export})
    done = repo.cairn("import", "../shop.json", "--from", "cairn-mcp")
    assert "4 memories" in done.stdout and "related_files" in done.stderr
    found = {one["source"]: one for one in repo.json("list")}
    cents, clock = found["cairn-mcp:shop/7"], found["cairn-mcp:shop/8"]
    assert (cents["type"], cents["tags"], cents["created"]) == (
        "decision",
        ["billing", "money"],
        "2026-02-01T09:00:00Z",
    )
    assert [anchor["path"] for anchor in cents["anchors"]] == ["src/pay.py"]
    assert (clock["type"], clock["tags"]) == ("learning", ["hypothesis"])
    assert sum(text.count("A long report.") for text in repo.texts()) == 3000
    assert repo.json("import", "-", "--from", "cairn-mcp", stdin=export, cwd="src")["added"] == 0


def test_what_is_no_export_of_cairn_mcp_is_refused_whole(repo):
    for text, cause in (
        ("# shop — Memory Export", "format=json"),
        ('{"detail": "Not Found"}', "no list of `memories`"),
        (
            json.dumps({"memories": [memory(1, "Fine"), {"id": 2}]}),
            "line 2: json: this memory has no `content`",
        ),
    ):
        assert cause in repo.cairn("import", "-", "--from", "cairn-mcp", stdin=text, code=3).stderr
    assert repo.texts() == []


def test_a_file_of_the_same_name_in_another_memory_folder_replaces_nothing(box, repo):
    box.write(
        {
            "a/memory/testing.md": FACT,
            "b/memory/testing.md": FACT.replace("Never mock", "Always seed"),
        }
    )
    for folder in ("../a", "../b", "../a"):
        repo.cairn("import", folder, "--from", "claude-memory")
    assert sorted("Never mock" in text for text in repo.texts()) == [False, True]


def test_listed_rules_in_claude_codes_memory_stay_apart_and_one_fact_stays_whole(box, repo):
    fact = (
        "---\nname: db\ntype: feedback\n---\nUse a real database.\n\n- Why: mocks lied\n"
        "- How to apply: always\n"
    )
    rules = "## Style\n\n- Never add orjson\n- Keep lines short\n  - even in tests\n"
    steps = "## Release\n\nIn order:\n\n1. Tag it\n2. Push it\n"
    box.write({"memory/MEMORY.md": f"{rules}\n{steps}", "memory/db.md": fact})
    repo.cairn("import", "../memory", "--from", "claude-memory")
    assert repo.texts() == [
        steps.strip(),
        "## Style\n\n- Keep lines short\n  - even in tests",
        "## Style\n\n- Never add orjson",
        fact.split("---\n")[2].strip(),
    ]
