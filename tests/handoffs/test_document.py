import pytest

from git_cairn.errors import NO_LINE, Rejected
from git_cairn.handoffs import document as documents
from git_cairn.handoffs import writer
from git_cairn.handoffs.places import Places
from tests.handoffs.desk import document, opened

CLEAN = document(
    extra="\n## Decisions\n- Three tries\n\n## Tried / didn't work\n- One try\n\n"
    "## Open questions\n"
    "- None\n\n"
    "## Key files\n- README.md\n"
)
KEY = "ghp_" + "a1B2" * 9


@pytest.fixture
def check(repo):
    with opened(repo) as store:

        def build(text, **options):
            """The fields that would be stored, the parsed text and the warnings."""
            checked = writer.check_text(store, Places(store), text, writer.Options(**options))
            handoff = writer.build_handoff(store, checked, None, private=False)
            return handoff.as_change(handoff.created).fields, checked.parsed, checked.warnings

        yield build


def faults(check, text, **options):
    with pytest.raises(Rejected) as caught:
        check(text, **options)
    return [(problem.line, problem.rule) for problem in caught.value.problems]


def test_the_spelling_of_a_document_makes_no_difference(check):
    names = [section["name"] for section in check(CLEAN)[0]["sections"]]
    assert names == [
        "Goal",
        "Current state",
        "Next steps",
        "Decisions",
        "Tried / didn't work",
        "Open questions",
        "Key files",
    ]
    for text in (
        CLEAN.replace("\n", "\r\n"),
        "\ufeff\n\n" + CLEAN,
        CLEAN.replace("Goal", "GOAL:")
        .replace("Next steps", "next  Steps :")
        .replace("Key files", "**Key Files**"),
        CLEAN.replace("didn't", "didn’t").replace(" / ", "/"),
        CLEAN.replace("- Add", "1) Add").replace("- One", "* [ ] One"),
        CLEAN.replace("## ", "### "),
        CLEAN.replace("## ", "# "),
        CLEAN.replace("## Goal", "Goal\n----").replace("# Retry uploads", "Retry uploads\n====="),
        CLEAN.replace("## Goal", "## 1. 🎯 Goal (short)"),
        CLEAN.replace("The loop works.\n", "The loop works.\n---\n"),
        CLEAN.replace("The loop works.", "```sh\n# Not a title\n## Next steps\n```"),
        CLEAN.replace("The loop works.\n\n", "<details>\nThe loop works.\n\n</details>\n"),
        CLEAN.replace("- Add backoff", "1. ```\n   make backoff\n   ```"),
        CLEAN.replace("- Add backoff", "### Today\n- Add backoff"),
    ):
        content, _, warnings = check(text)
        assert (content["title"], [one["name"] for one in content["sections"]], warnings) == (
            "Retry uploads",
            names,
            [],
        ), text
        assert "\r" not in content["text"]


def test_every_problem_is_named_with_its_line(check):
    text = f"## Goal\n<!-- later -->\n\n## Next steps\nAdd backoff with {KEY}\n"
    assert faults(check, text) == [
        (1, "title"),
        (1, "empty-section"),
        (1, "missing-section"),
        (4, "next-steps"),
        (5, "secret"),
    ]


def test_a_heading_in_a_fence_or_an_empty_item_does_not_count(check):
    assert faults(check, document().replace("## Goal", "```\n## Goal\n```")) == [
        (3, "missing-section")
    ]
    assert faults(check, document().replace("works.", "works.\n```")) == [(8, "missing-section")]
    assert faults(check, document().replace("- Add backoff", "- [ ]\n-\n### Later")) == [
        (9, "empty-section")
    ]
    assert faults(check, document().replace("- Add backoff", "```\n- Add backoff\n```")) == [
        (9, "next-steps")
    ]


def test_the_template_is_refused_until_it_is_filled_in(check):
    assert [rule for _, rule in faults(check, documents.TEMPLATE)] == [
        "title",
        *["empty-section"] * 3,
    ]
    assert (
        check(documents.TEMPLATE.replace("-->\n\n", "-->\n- Yes\n\n"), title="Uploads")[0]["title"]
        == "Uploads"
    )


def test_a_title_that_is_given_replaces_or_supplies_the_line(check):
    for text in (document(), document().partition("\n\n")[2]):
        content = check(text, title="Fix __init__ of List<T>")[0]
        assert content["text"] == document("Fix __init__ of List<T>").strip()
        assert content["title"] == "Fix __init__ of List<T>"


def test_the_title_is_the_first_line_whatever_it_says_and_never_a_later_one(check):
    assert [check(document(title))[0]["title"] for title in ("Workspace", "Goal")] == [
        "Workspace",
        "Goal",
    ]
    untitled = document(extra="\n# Appendix\nMore\n").partition("\n\n")[2]
    assert faults(check, untitled) == [(1, "title")]
    assert check(untitled, title="Uploads")[0]["text"] == f"# Uploads\n\n{untitled.strip()}"


def test_a_key_file_may_have_spaces_in_its_name():
    parsed = documents.parse(
        document(extra="\n## Key files\n- my notes.md: why\n- a b.py - the loop\n")
    )
    assert {"my notes.md", "a b.py"} <= set(parsed.key_files)


def test_size_is_a_warning_above_6000_characters_and_an_error_above_12000(check):
    assert check(CLEAN.ljust(6_000, "é"))[2] == []
    assert [one.rule for one in check(CLEAN.ljust(12_000, "é"))[2]] == ["size"]
    assert [rule for _, rule in faults(check, CLEAN.ljust(12_001, "é"))] == ["size"]
    assert [rule for _, rule in faults(check, "> " * 500_000)] == ["size"]
    assert (
        "`Decisions`, `Tried / didn't work`, `Open questions`, `Key files`"
        in check(document())[2][0].message
    )


def test_a_secret_is_refused_or_redacted_wherever_it_is(check):
    assert (
        faults(check, document(), task=KEY)
        == faults(check, document(), title=KEY)
        == [(NO_LINE, "secret")]
    )
    content = check(document(KEY, f"- Use {KEY}"), task=KEY, redact=True)[0]
    assert KEY not in str(content)
    assert content["task"] == content["title"] == "[REDACTED:github-token]"


def test_workspace_lines_are_read_however_they_are_dressed():
    lines = (
        "- worktree: `my trees/app` (the UI)\n- **Pipeline:** .pipeline/e2e - nightly\n"
        "1. ticket: UP-12\n"
    )
    parsed = documents.parse(document(extra=f"\n## Workspace\n{lines}"))
    assert list(parsed.workspace) == [("worktree", "my trees/app"), ("pipeline", ".pipeline/e2e")]


def test_a_heading_below_repeated_sections_is_not_taken_for_the_title():
    text = "## Goal\nA\n## Goal\nB\n## Next steps\nC\n# Next steps\nD\n"
    assert documents.set_title(text, "New") == f"# New\n\n{text}"
