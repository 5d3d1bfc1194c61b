import json

import pytest

from git_cairn.docs.decision_text import read_decision
from git_cairn.docs.project_files import classify_path
from tests.agents.hosts import told
from tests.history.project import start_project, try_and_revert

RECORD = """\
---
deciders: the team
---
# {title}

Date: 2024-02-01

## Status

{status}

## Context

Work is lost whenever a web process restarts.

## Decision

{decision}
"""
QUEUE = {"title": "1. Use RabbitMQ for jobs", "decision": "We hand work to a broker."}
RULES = "# Notes\n\nMakefiles in the billing folder are indented with tabs.\n"


@pytest.mark.parametrize(
    ("kind", "paths"),
    [
        ("instructions", "CLAUDE.md src/AGENTS.md .cursorrules .cursor/rules/a/b.mdc"),
        ("instructions", ".github/copilot-instructions.md .github/instructions/py.instructions.md"),
        ("decision", "doc/adr/0001-x.md docs/architecture/decisions/x.rst docs/ADR-007-x.md"),
        ("memory bank", "memory-bank/activeContext.md"),
        (None, "README.md docs/agents.md doc/adr/README.md doc/adr/0000-template.md adr/x.py"),
    ],
)
def test_a_project_file_is_known_by_its_path(kind, paths):
    assert {classify_path(path) for path in paths.split()} == {kind}


def test_init_makes_them_searchable_stores_nothing_and_ends_with_a_command_to_try(repo):
    start_project(repo)
    attempt, _ = try_and_revert(repo)
    record = RECORD.format(status="Accepted", **QUEUE)
    repo.commit("wip", {"CLAUDE.md": RULES, "adr/0001-q.md": record, "vendor/x/AGENTS.md": RULES})
    assert repo.json("recall", "tabs") == []
    *_, history, files, suggestion = repo.cairn("init", "--no-model").stdout.splitlines()
    assert history == "  history: 7 commits: 3 with a reason, and 1 dead end"
    assert files == "  now searchable: CLAUDE.md, 1 decision record in adr"
    assert attempt[:7] in repo.cairn(*suggestion.split()[3:]).stdout
    assert [hit["source"] for hit in repo.json("recall", "tabs")] == ["CLAUDE.md"]
    assert repo.git("for-each-ref", "refs/cairn*") == ""
    repo.commit("wip", {".cursor/rules/db.mdc": "---\nglobs: '*.sql'\n---\nNever drop a column.\n"})
    assert repo.json("recall", "column")[0]["source"] == ".cursor/rules/db.mdc"


def test_doc_rm_and_deinit_take_them_out_again(repo):
    repo.commit("wip", {"CLAUDE.md": RULES, "AGENTS.md": RULES})
    repo.cairn("init", "--no-model")
    repo.cairn("doc", "rm", "CLAUDE.md")
    assert repo.json("init", "--no-model")["found"]["files"] == [
        {"path": "AGENTS.md", "kind": "instructions"}
    ]
    assert [doc["source"] for doc in repo.json("doc", "list")] == ["AGENTS.md"]
    repo.cairn("deinit")
    assert repo.json("doc", "list") == []


def test_a_hook_tells_a_decision_record_but_never_a_file_that_the_host_loads(repo):
    record = RECORD.format(status="Accepted", **QUEUE)
    repo.commit("wip", {"CLAUDE.md": RULES, "adr/0001-q.md": record})
    repo.cairn("init", "--no-model")
    repo.commit("wip", {"other.py": "x = 1\n"})
    assert told(repo, "prompt", prompt="Are the billing Makefiles indented with tabs?") == ""
    assert "hand work to a broker" in told(repo, "prompt", prompt="Why use RabbitMQ for jobs?")


@pytest.mark.parametrize(
    ("old_status", "new_status"),
    [("Superseded by [2. Use SQS](0002-sqs.md)", "Accepted"), ("Accepted", "Supersedes ADR-1")],
)
def test_a_hit_on_a_record_is_its_decision_its_reason_and_its_successor(
    repo, old_status, new_status
):
    newer = RECORD.format(title="2. Use SQS", status=new_status, decision="We rent a queue.")
    older = RECORD.format(status=old_status, **QUEUE).replace("\n", "\r\n")
    repo.commit("wip", {"adr/0001-queue.md": older, "adr/0002-sqs.md": newer})
    repo.cairn("doc", "add", "adr")
    [hit] = repo.json("recall", "RabbitMQ")
    assert hit["successor"] == "adr/0002-sqs.md"
    assert hit["text"].splitlines() == [
        "Superseded by adr/0002-sqs.md (2. Use SQS).",
        "We hand work to a broker.",
        "Why: Work is lost whenever a web process restarts.",
    ]


@pytest.mark.parametrize(
    "text",
    [
        "# T\n* Status: accepted\n## Context and Problem Statement\nSlow.\n"
        "## Decision Outcome\nGo.",
        "T\n===\n\nContext\n-------\nSlow.\n\nDecision\n--------\nGo.\n",
        "# T\n**Status:** Accepted\n**Decision:** Go.\n**Rationale:** Slow.\n**Context:** Other.",
        "# T\n## 1. Context\nSlow.\n## 2. Decision\n### Language\nGo.\n",
    ],
)
def test_the_usual_forms_of_a_record_are_read(text):
    assert read_decision(text) == ("Go.", "Slow.")


def test_beads_issues_come_in_as_tasks_and_a_second_import_brings_their_changes(repo):
    def write(**changes):
        issue = {"id": "bd-1", "title": "Drop the export", "description": "Nobody opens it."}
        issue |= {"status": "open", "priority": 0, "issue_type": "bug", "labels": ["ui"]}
        issue |= {"created_at": "2025-03-01T10:00:00.123456789-07:00", **changes}
        deleted = {"id": "bd-2", "title": "Gone", "status": "tombstone"}
        repo.write({".beads/issues.jsonl": f"{json.dumps(issue)}\r\n{json.dumps(deleted)}\r\n"})

    write()
    assert repo.json("import", ".beads/issues.jsonl")["added"] == 1
    assert repo.json("import", "--from", "beads")["added"] == 0
    [task] = repo.json("task", "list")
    assert (task["id"], task["text"]) == ("bd-1", "Drop the export\n\nNobody opens it.")
    assert set(task["tags"]) == {"bug", "p0", "ui"}
    write(status="closed")
    repo.cairn("import", "--from", "beads")
    assert repo.json("task", "list") == []
    assert len(repo.json("list")) == 1


def test_import_answers_markdown_with_the_command_that_takes_it(repo):
    repo.write({"my notes.md": RULES})
    assert (
        "git cairn doc add 'my notes.md'" in repo.cairn("import", "my notes.md", code=None).stderr
    )
    assert "git cairn doc add -" in repo.cairn("import", "-", stdin=RULES, code=None).stderr
    assert repo.texts() == []
