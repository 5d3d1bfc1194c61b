import pytest
from hypothesis import given
from hypothesis import strategies as st

from git_cairn.docs import adr
from git_cairn.markdown import front_matter, headings, sections

GUIDE = """\
---
title: "Deploys: a guide"
---
# Deploys

## Rollout

One region a week.

```sh
# not a heading
```

### Canary

Five percent first.

Rollback
--------

Use `make undo`.
"""


def test_a_doc_is_cut_at_its_headings_and_each_piece_says_where_it_is():
    assert [(one.title, one.line) for one in sections.split(GUIDE, "deploys.md")] == [
        ("Deploys: a guide", 1),
        ("Deploys: a guide › Deploys › Rollout › Canary", 14),
        ("Deploys: a guide › Deploys › Rollback", 18),
    ]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.rst", "=====\nCache\n=====\n\nIntro.\n\nExpiry\n------\n\nAn hour.\n\n----\n\nMore.\n"),
        ("a.adoc", "= Cache\n\nIntro.\n\n== Expiry\n\n----\n== code\n----\n"),
        (
            "A.MD",
            "# [Cache](index.md)\n\nIntro.\n\n## `Expiry` {#expiry}\n\nAn hour.\n\n> # quoted\n",
        ),
        ("Cache.txt", "Intro.\n\n## Expiry\n\nAn hour."),
        ("", "Cache\n\n## Expiry\n\nAn hour."),
    ],
)
def test_each_markup_gives_the_same_outline(name, text):
    assert [one.title for one in sections.split(text, name)] == ["Cache", "Cache › Expiry"]


@given(
    st.lists(
        st.sampled_from(
            [
                "# A\n",
                "## B\n",
                "\n",
                "---\n",
                "a: b\n",
                "word " * 300,
                "x" * 2500,
                " " * 3000,
                "```\n",
                "===\n",
            ]
        )
    ),
    st.sampled_from(["", "a.md", "a.rst", "a.adoc"]),
)
def test_the_sections_are_short_and_join_to_the_doc(parts, name):
    text = "".join(parts)
    found = sections.split(text, name)
    assert "".join(one.text for one in found) == text
    assert all(len(one.text) <= sections.MAX_LENGTH + 100 for one in found)
    assert [one.line for one in found] == [
        1 + sum(s.text.count("\n") for s in found[:n]) for n in range(len(found))
    ]


@pytest.mark.parametrize(
    ("text", "retired"),
    [
        ("# 1. X\n\n## Status\n\nSuperseded by [2. Y](0002-y.md)\n\n## Context\n", True),
        ("# 1. X\n\n## Status\n\nAccepted\n\nSuperceded by [2. Y](0002-y.md)\n", True),
        ('---\nstatus: "superseded by ADR-0123"\n---\n# X\n', True),
        ("# X\n\n* Status: deprecated\n* Date: 2020-01-01\n", True),
        ("# X\n\n**Status:** SUPERSEDED\n", True),
        ("# X\n\n| Status | Rejected |\n", True),
        ("X\n=\n\nStatus\n------\n\nSuperseded\n", True),
        (":Status: Superseded\n", True),
        ("# X\n\n## Status\n\nAccepted on 2024-01-02, superseded by [ADR 5](5.md)\n", True),
        ("# X\n\n## 1. Status\n\n2024-01-02 superseded\n", True),
        ("# X [SUPERSEDED]\n", True),
        ("# X\n\n> **Superseded** by ADR-9\n", True),
        ("# X\n\nDate: 2020-01-01 | Status: Superseded\n", True),
        ("# X\n\n> **Note:** This ADR has been superseded by ADR-0004.\n", True),
        (
            "# Retry uploads (rejected ones too)\n\nStatus: accepted, partly superseded by 4\n",
            False,
        ),
        ("# 2. Y\n\n## Status\n\nAccepted\n\nSupersedes [1. X](0001-x.md)\n", False),
        ("# Y\n\n## Status\n\nAccepted\n\n## Context\n\nDeprecated calls must go.\n", False),
        ("# X\n\n## Status\n\n2 Jan 2020: Superseded\n", True),
        ("# X\n\n## Status\n\nJanuary 2nd, 2020 - Deprecated\n", True),
        ("# X\n\nStatus: Accepted on 2nd of May 2020, superseded in 2021\n", True),
        ("# Y\n\nStatus: Accepted on 2 May 2020, may be superseded\n", False),
        ("# Y\n\nStatus: proposed | accepted | superseded\n", False),
        ("# Y\n\nStatus: accepted\nSuperseded by: none\n", False),
        ("# Errors\n\nThe status 410 means that a route is deprecated.\n", False),
    ],
)
def test_a_decision_record_says_whether_it_stands(text, retired):
    assert adr.read_status(text).retired == retired


@pytest.mark.parametrize("date", ["2020-01-02", "2 January 2020"])
def test_a_dated_proposal_supersedes_nothing(date):
    assert adr.read_status(f"# Y\n\nStatus: {date} proposed\nSupersedes: 2\n") == (False, [])


def test_a_record_is_superseded_by_an_accepted_one_in_its_folder():
    texts = {
        "adr/0001-a.md": "Status: accepted",
        "adr/0002-b.md": "Status: accepted\nSupersedes ADR-0001",
        "adr/0003-c.md": "Status: proposed\nSupersedes: 2",
        "other/0001-d.md": "Status: accepted",
    }
    assert adr.find_superseded({path: adr.read_status(text) for path, text in texts.items()}) == {
        "adr/0001-a.md"
    }


@pytest.mark.parametrize(
    "line",
    [
        "Status: Accepted, supersedes ADR-0001",
        "Accepted. Supersedes [ADR-0001](0001-x.md).",
        "Supersedes [Use MySQL 8](./0001-x.md)",
        "This decision replaces ADR 1.",
    ],
)
def test_a_record_names_the_one_that_it_supersedes_in_words_or_by_a_link(line):
    assert adr.read_status(f"# Y\n\n{line}\n") == (False, [1])


def test_headings_are_found_after_a_list_of_any_depth_but_not_past_the_most_lines():
    deep = "".join(f"{'  ' * depth}- x\n" for depth in range(30)) + "- " * 30 + "x\n"
    text = f"# A\n\n{deep}\n## B\n" + "x\n" * headings.MAX_LINES + "\n## C\n\nx\n"
    assert {one.title for one in sections.split(text, "a.md")} == {"A", "A › B"}


def test_front_matter_is_read_as_people_write_it_and_a_rule_is_not_front_matter():
    assert front_matter.split("\n---\nName: a: b\nmetadata:\n  type: user\n---\nText") == (
        {"name": "a: b", "type": "user"},
        "Text",
    )
    assert front_matter.split("---\nJust prose.\n---\nMore") == ({}, "---\nJust prose.\n---\nMore")
