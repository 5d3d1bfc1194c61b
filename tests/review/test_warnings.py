"""What a branch undoes."""

from tests.history.project import undo_on_a_branch


def test_a_review_names_reverted_code_and_stale_instructions(repo):
    attempt, revert, renamed = undo_on_a_branch(repo)
    review = repo.json("review", "main", "--exit-code")
    [setback], [line] = review["setbacks"], review["stale_lines"]
    assert (setback["commit"], setback["reverted"]) == (revert, attempt)
    assert (line["path"], line["name"], line["commit"]) == ("CLAUDE.md", "checksum", renamed)
    shown = repo.cairn("review", "main").stdout
    assert shown.startswith(
        "This change brings reverted code back and leaves 1 line of docs stale."
    )
    assert "It leaked one tenant's data" in shown and "CLAUDE.md:1 names checksum" in shown
