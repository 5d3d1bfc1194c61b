"""Anchors to keys and headings, and files whose layout means nothing."""

import json

import pytest

from git_cairn.code.anchors.source import Source
from tests.schemas import records_in

TOML = """\
[tool.ruff]
line-length = 100
select = ["E", "F"]

# Types
[tool.mypy]
strict = true

[[jobs]]
name = "a"
[[jobs]]
name = "b"
env = { "a.b" = 1 }
"""
YAML = """\
defaults: &defaults
  retries: 3
jobs:
  test:
    <<: *defaults
    steps:
      - run: |
          make
      - run: check

  # Slow
  deploy: {timeout: 30}
"""
JSON = '{\n  // Note\n  "scripts": {\n    "test:unit": "jest",\n    "lint": "eslint",\n  }\n}\n'
MARKDOWN = """\
---
title: Guide
---
# Guide

## Set up `v1.2`

Run the *installer*, and then
wait.

* one
* two

### Linux

```sh
# Not a heading
```

## Remove

### Linux

Delete it.
"""
FILES = {"a.toml": TOML, "a.yml": YAML, "a.json": JSON, "a.md": MARKDOWN}


@pytest.fixture
def project(repo):
    repo.commit("Add files", FILES)
    return repo


def check_after(project, name, old, new):
    assert old in FILES[name]
    project.write({name: FILES[name].replace(old, new)})
    [memory] = project.json("list")
    return memory["drift"], memory["verdict"]


@pytest.mark.parametrize(
    ("typed", "symbol", "lines"),
    [
        ("a.toml::tool.ruff", "tool.ruff", [1, 3]),
        ("a.toml::line-length", "tool.ruff.line-length", [2, 2]),
        ('a.toml::jobs[1].env."a.b"', "jobs.1.env.a.b", [13, 13]),
        ("a.yml::jobs.test", "jobs.test", [4, 9]),
        ("a.yml::steps[0].run", "jobs.test.steps.0.run", [7, 8]),
        ("a.json::scripts.test:unit", "scripts.test:unit", [4, 4]),
        ("a.md::## set up v1.2", "Set up v1.2", [6, 18]),
        ("a.md#remove", "Remove", [20, 24]),
        ("a.md::Remove.Linux", "Remove.Linux", [22, 24]),
    ],
)
def test_a_key_or_heading_is_found_however_it_is_typed(project, typed, symbol, lines):
    [anchor] = project.json("remember", "A fact", "--on", typed)["anchors"]
    assert (anchor["symbol"], anchor["lines"]) == (symbol, lines)
    assert project.json("why", typed)["memories"][0]["via"] == "anchor"


@pytest.mark.parametrize(
    ("typed", "advice"),
    [
        ("a.toml::line-lenght", "has no key line-lenght; the nearest are tool.ruff.line-length"),
        ("a.toml::name", "could be more than one key"),
        ("a.md::Linux", "give one of Set up v1.2.Linux, Remove.Linux"),
        ("a.md::Not a heading", "has no heading"),
        ("broken.yml::a", "does not parse as YAML"),
        ("latin.yml::a", "latin.yml is not UTF-8, so its keys cannot be read"),
        ("wide.yml::a", "wide.yml is UTF-16 and not UTF-8"),
    ],
)
def test_an_unknown_or_ambiguous_one_is_refused(project, typed, advice):
    project.write({"broken.yml": "a: [\n"})
    project.write({"latin.yml": "a: café\n".encode("cp1252"), "wide.yml": "a: 1".encode("utf-16")})
    assert advice in project.cairn("remember", "A fact", "--on", typed, code=3).stderr


@pytest.mark.parametrize(
    ("anchor", "old", "new", "state"),
    [
        ("a.toml::tool.ruff", "strict = true", "strict = false", "fresh"),
        ("a.toml::tool.ruff", '["E", "F"]', "[\n  'E',\n  'F',\n]", "fresh"),
        ("a.toml::line-length", "[tool.ruff]", "[tool.black]", "moved"),
        ("a.toml::line-length", "100", "120", "changed"),
        ("a.toml::strict", "strict = true", "pretty = true", "gone"),
        ("a.yml::deploy", "{timeout: 30}", '\n    "timeout":   30', "fresh"),
        ("a.yml::deploy", "30", "'30'", "changed"),
        ("a.yml::jobs.test", "retries: 3", "retries: 4", "changed"),
        ("a.yml::jobs.test", "{timeout: 30}", "{timeout", "fresh"),
        ("a.json::lint", "jest", "vitest", "fresh"),
        ("a.json::lint", '"eslint"', '"biome"', "changed"),
        ("a.md::Set up v1.2", "Delete it.", "Keep it.", "fresh"),
        ("a.md::Set up v1.2", "installer", "script", "changed"),
        ("a.md::Set up v1.2", "Set up `v1.2`", "Installing", "moved"),
        ("a.md", "* one\n* two", "-   one\n\n-   two", "fresh"),
        ("a.md", "*installer*, and then\nwait", "_installer_,\nand then wait", "fresh"),
        ("a.md:8-9", "*installer*, and then\nwait", "_installer_,\nand then wait", "fresh"),
        ("a.md", "# Not a heading", "# Not  a heading", "changed"),
        ("a.yml", "      - run: check", "      -   run: 'check'", "fresh"),
        ("a.yml:12", "{timeout: 30}", "\n    timeout: 30", "fresh"),
        ("a.yml:11", "# Slow", "# Slow, and flaky", "changed"),
    ],
)
def test_only_a_change_of_meaning_counts(project, anchor, old, new, state):
    project.remember("The timeout is 30, and `installer` runs on 100 hosts", "--on", anchor)
    drift, verdict = check_after(project, anchor.partition(":")[0], old, new)
    assert drift == state
    assert verdict == "holds" or state in ("changed", "gone")


def test_a_changed_value_is_outdated_and_can_be_confirmed(project):
    memory = project.remember("`line-length` is 100", "--on", "a.toml::line-length")
    assert check_after(project, "a.toml", "100", "120") == ("changed", "outdated")
    assert "120" in project.cairn("drift").stdout
    [confirmed] = project.json("confirm", memory)
    assert confirmed["anchors"][0]["symbol"] == "tool.ruff.line-length"
    assert confirmed["drift"] == "fresh"


def test_a_key_that_the_text_names_with_its_file_is_anchored(project):
    [anchor] = project.json("remember", "a.toml sets `strict` on purpose")["anchors"]
    assert anchor["symbol"] == "tool.mypy.strict"


def test_to_a_reader_that_knows_no_keys_it_is_an_anchor_to_lines(box, project):
    project.remember("A fact", "--on", "a.toml::tool.ruff")
    [anchor] = records_in(project, "refs/cairn/memories")[0]["anchors"]
    assert anchor.pop("key") == "tool.ruff" and anchor.pop("meaning")
    project.cairn("import", "-", stdin=json.dumps({"text": "Lines", "stored_anchors": [anchor]}))
    project.write({"a.toml": "# Moved down\n" + TOML})
    assert [memory["anchors"][0]["lines"] for memory in project.json("list")] == [[2, 4]] * 2


@pytest.mark.parametrize("name", FILES)
def test_line_ends_and_a_byte_order_mark_make_no_difference(name):
    saved = b"\xef\xbb\xbf" + FILES[name].replace("\n", "\r\n").encode()
    assert Source(name, saved).document == Source(name, FILES[name].encode()).document != None  # noqa: E711


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.yml", "[" * 5000),
        ("a.json", "[" * 5000 + "]" * 5000),
        ("a.toml", "a." * 5000 + "a = 1"),
        ("a.toml", "a = " + "[" * 5000 + "]" * 5000),
        ("a.toml", '[[jobs]]\nname = "a"\n[#[jobs]]\nname = "b"\n'),
        ("a.md", "# \r\r\r\r\rA\n\n## B\n\n## C"),
    ],
)
def test_a_file_that_is_too_deep_or_broken_is_compared_as_text(name, text):
    assert Source(name, text.encode()).document is None


def test_aliases_are_not_expanded():
    rows = ["a0: &a0 x", *(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]" for n in range(200))]
    assert len(Source("a.yml", "\n".join(rows).encode()).document.parts) == 201
