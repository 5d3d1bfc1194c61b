"""`--about`: shown with some code, and never checked against it."""

import json

import pytest

from git_cairn.records.patterns import covers
from tests.agents.hosts import payload

FILES = {
    "src/api.py": "def send():\n    return 1\n",
    "src/db/schema.sql": "create table a (n int);\n",
    "web/[id].tsx": "export {}\n",
    "docs/说明.md": "# 说明\n",
}


@pytest.fixture
def project(repo):
    repo.commit("Add files", FILES)
    return repo


@pytest.mark.parametrize(
    ("pattern", "covered", "uncovered"),
    [
        ("src", "src/a/b.py", "srcs/a.py"),
        ("src/*.py", "src/a.py", "src/a/b.py"),
        ("src/**/*.py", "src/a.py", "lib/a.py"),
        ("**/*.sql", "a/b/c.sql", "a/b/c.sql.txt"),
        ("src/*/db", "src/a/db/x.sql", "src/db/x.sql"),
        ("web/[id]/*.tsx", "web/[id]/page.tsx", "web/id/page.tsx"),
        ("**/" * 50 + "*a" * 30, "x/" * 90 + "a" * 30, "x/" * 90 + "a" * 200 + "b"),
    ],
)
def test_a_pattern_covers_what_git_would_match(pattern, covered, uncovered):
    assert covers(pattern, covered) and not covers(pattern, uncovered)


@pytest.mark.parametrize(
    ("cwd", "typed", "stored"),
    [
        (".", "./src/", ["src"]),
        (".", "*.sql", ["**/*.sql"]),
        ("src", "*.sql", ["src/**/*.sql"]),
        ("src", "../web/[id].tsx", ["web/[id].tsx"]),
        (".", "src/**/*.{py,sql}", ["src/**/*.py", "src/**/*.sql"]),
    ],
)
def test_what_is_typed_is_stored_from_the_root(project, cwd, typed, stored):
    done = project.cairn("remember", "A rule", "--about", typed, "--json", cwd=cwd)
    assert (json.loads(done.stdout)["about"], done.stderr) == (stored, "")


@pytest.mark.parametrize(
    ("typed", "advice"),
    [
        ("src/apl.py", "did you mean src/api.py"),
        ("src/api.py::send", "use --on"),
        ("../elsewhere", "outside the repository"),
        ("!*.py", "cannot leave files out"),
        ("{a,b}" * 20, "more than 50"),
    ],
)
def test_what_cannot_be_meant_is_refused(project, typed, advice):
    assert advice in project.cairn("remember", "A rule", "--about", typed, code=3).stderr
    assert project.texts() == []


def test_a_glob_that_matches_nothing_is_kept_with_a_warning(project):
    assert "no file matches **/*.rs" in project.cairn("remember", "A", "--about", "*.rs").stderr


def test_it_is_shown_with_its_code_and_with_no_other(project):
    project.remember("Migrations are append-only", "--about", "*.sql")
    for path, expected in {"src/db/schema.sql": 1, "src/db": 1, "src/api.py": 0, "web": 0}.items():
        assert len(project.texts("--path", path)) == expected
        assert len(project.json("why", path)["memories"]) >= expected
    for name, is_told in {"src/db/schema.sql": True, "src/api.py": False}.items():
        sent = json.dumps(payload("claude", project, name, read=name))
        reply = project.run("git", "cairn", "hook", "agent", "claude", "post-tool", stdin=sent)
        assert ("about **/*.sql" in reply.stdout) == is_told
    base = project.git("rev-parse", "HEAD")
    project.commit("Edit", {"src/db/schema.sql": "drop table a;\n"})
    assert "Migrations are append-only" in project.cairn("review", base).stdout
    assert project.texts("--unanchored") == []


def test_it_is_never_stale(project):
    project.remember("`send` returns 1", "--about", "src/api.py")
    project.git("rm", "-q", "src/api.py")
    project.commit("Drop it")
    [memory] = project.json("list")
    assert (memory["drift"], memory["verdict"], memory["anchors"]) == (None, None, [])
    assert project.json("drift", "--exit-code") == []


def test_revise_turns_an_anchor_into_a_path_and_back(project):
    def revise(*args):
        memory = project.json("revise", memory_id, *args)
        return [anchor["path"] for anchor in memory["anchors"]], memory["about"]

    memory_id = project.remember("Keep it simple", "--on", "src/api.py")
    assert revise("--about", "src") == ([], ["src"])
    assert revise("Keep `send` simple") == ([], ["src"])
    assert revise("--on", "src") == (["src"], [])
    assert revise("--on", "send", "--about", "web") == (["src/api.py"], ["web"])
    assert revise("--about", "") == (["src/api.py"], [])


def test_it_survives_export_and_import(box, project):
    project.remember("A rule", "--about", "src", "--about", "*.sql")
    other = box.init("other")
    other.commit()
    other.cairn("import", "-", stdin=project.cairn("export").stdout)
    assert other.json("list")[0]["about"] == ["src", "**/*.sql"]
    other.cairn("import", "-", stdin='{"text": "x", "about": ["../up"]}', code=3)


def test_one_about_an_untracked_file_waits_for_its_commit(project):
    project.write({"plans/new.md": "x"})
    assert project.json("remember", "A plan", "--about", "plans/new.md")["waiting"]


@pytest.mark.parametrize(
    ("text", "symbols", "about"),
    [
        ("Retrying lives in api.py, and tables in src/db/", [], ["src/api.py", "src/db"]),
        ("send() in api.py never retries", ["send"], []),
        ("重试逻辑在 api.py，不要改", [], ["src/api.py"]),
        ("リトライはsrc/api.pyにある。", [], ["src/api.py"]),
        ("재시도는 api.py에서 한다", [], ["src/api.py"]),
        ("最多重试三次的是send（）", ["send"], []),
        ("「`send`」を使う", ["send"], []),
        ("请先看docs/说明.md再改", [], ["docs/说明.md"]),
        ("不要用send（发送）这个词", [], []),
    ],
)
def test_a_file_that_is_only_mentioned_gets_no_anchor(project, text, symbols, about):
    memory = project.json("remember", text)
    assert ([anchor["symbol"] for anchor in memory["anchors"]], memory["about"]) == (symbols, about)


def test_a_task_and_a_conclusion_take_it_too(project):
    assert project.json("task", "add", "Split it", "--about", "src")["about"] == ["src"]
    reasoning = project.json("think", "start", "Which database?")["id"]
    project.cairn("think", "conclude", reasoning, "SQLite", "--about", "src/db")
    assert project.texts("--path", "src/db") == ["SQLite", "Split it"]
