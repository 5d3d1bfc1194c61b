import re
import shutil

import pytest

from git_cairn.cli.catalogue import COMMANDS
from scripts import manual
from tests.sandbox import PROJECT, need

PAGES = [PROJECT / "README.md", *sorted((PROJECT / "docs").glob("*.md"))]


def test_the_page_of_commands_and_the_man_page_are_up_to_date():
    for path, text in manual.pages().items():
        assert path.read_text(encoding="utf-8") == text, "run `python -m scripts.manual`"


def test_every_command_and_option_is_explained():
    unexplained = [ctx.command_path for ctx in manual.contexts(COMMANDS) if not ctx.command.help]
    for ctx in manual.contexts(COMMANDS):
        unexplained += [
            f"{ctx.command_path} {flags}" for flags, meaning in manual.options(ctx) if not meaning
        ]
    assert unexplained == []


def test_help_lists_the_daily_commands_first_and_needs_no_repository(box):
    listed = re.findall(r"(?m)^  ([a-z]+)  ", box.cairn().stdout)
    assert listed[:2] == ["remember", "recall"] and set(listed) == set(COMMANDS)
    assert box.cairn("help", "handoff", "save").stdout.startswith("Usage: git cairn handoff save")
    assert "did you mean recall" in box.cairn("recal", code=2).stderr


def test_the_man_page_renders_without_warnings(box):
    need(shutil.which("man"), "needs man")
    shown = box.run("man", "--warnings", "-l", PROJECT / "man/git-cairn.1", env={"MANWIDTH": "120"})
    assert "git cairn remember" in shown.stdout and shown.stderr == ""


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_in_the_docs_lead_somewhere(page):
    prose = re.sub(r"(?ms)^(`{3,}).*?^\1|`[^`\n]*`", "", page.read_text(encoding="utf-8"))
    for path, _, section in (
        link.partition("#") for link in re.findall(r"\]\((?!https?:)([^)]+)\)", prose)
    ):
        target = page.parent / path if path else page
        assert target.exists(), path
        if section:
            headings = re.findall(r"(?m)^#+ (.+)", target.read_text(encoding="utf-8"))
            assert section in [
                re.sub(r"[^\w -]", "", one.lower()).replace(" ", "-") for one in headings
            ]
