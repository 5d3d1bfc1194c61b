import pytest

from git_cairn.history import messages
from git_cairn.history.patches import parse_patches


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        ("Move the call. We do so because DNS blocks.", "We do so because DNS blocks."),
        ("It moves the call up.\nAnd then\nsome more.", "It moves the call up."),
        ("The old way\r\nleaked a socket.\r\n\r\nCloses #12", "The old way leaked a socket."),
        (
            "- tidy the imports up\n- lock first, otherwise it races",
            "lock first, otherwise it races",
        ),
        (
            "```\nit fails because of this\n```\n\nUse the newer call here.",
            "Use the newer call here.",
        ),
        ("This reverts commit 0123abc.\n\nIt broke the build.", "It broke the build."),
        ("Fixes #12\nReviewed-by: Some Body Else <x@example.com>", ""),
        ("网关会在六秒后断开连接。其他内容。", "网关会在六秒后断开连接。"),
    ],
)
def test_the_reason_is_the_sentence_that_says_why(body, reason):
    assert messages.parse_message(f"Change the resolver\n\n{body}").reason == reason


@pytest.mark.parametrize(
    "subject", ["wip", "fix", "Update README.md", "more fixes and cleanup", "Merge branch 'x' of y"]
)
def test_some_messages_explain_nothing(subject):
    assert not messages.parse_message(subject).explains
    assert messages.parse_message(f"{subject}\n\nThe proxy fails on long headers.").explains


@pytest.mark.parametrize(
    ("text", "claims"),
    [
        ("This reverts commit 0123abcd.", [("0123abcd", False)]),
        ("This partially reverts commit 0123ABCD", [("0123abcd", True)]),
        ("Reverts part of 0123abcd", [("0123abcd", True)]),
        ("A regression from when somebody reverted 0123abcd", []),
    ],
)
def test_a_message_claims_only_its_own_reverts(text, claims):
    assert messages.find_revert_claims(text) == claims


def test_code_that_looks_like_a_patch_is_parsed_as_code(repo):
    odd = 'a "b"\tü.txt'
    repo.commit("one", {odd: "-- a/x\ndiff --git a/y b/y\n" + "f" * 40 + "\n"})
    commit = repo.commit("two", {odd: "++ b/x\n@@ -1 +1 @@ here\nno newline", "bin": b"\0\1"})
    output = repo.run("git", "diff-tree", "-p", commit).stdout.encode().splitlines(keepends=True)
    [(name, files)] = parse_patches(output)
    assert name == commit
    assert [(f.path, len(f.removed), len(f.added)) for f in files] == [(odd, 3, 3), ("bin", 0, 0)]
