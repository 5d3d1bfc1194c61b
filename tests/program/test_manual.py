import re
import shutil

import click
import pytest

from git_cairn.cli.catalogue import COMMANDS, GUESSES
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


def test_help_lists_the_daily_commands_and_the_rest_on_request(box):
    def list_commands(*args):
        return re.findall(r"(?m)^  ([a-z]+)  ", box.cairn(*args).stdout)

    daily = list_commands()
    assert daily[:3] == ["init", "remember", "recall"] and len(daily) < 10
    assert list_commands("help", "--all") == list(COMMANDS)
    assert box.cairn("help", "handoff", "save").stdout.startswith("Usage: git cairn handoff save")


@pytest.mark.parametrize(
    ("typed", "meant"),
    [("recal", "recall"), ("search", "recall"), ("add", "remember"), ("Push", "sync")],
)
def test_a_guess_at_a_command_is_answered_with_the_right_one(box, typed, meant):
    assert f"did you mean {meant}" in box.cairn(typed, code=2).stderr
    assert f"did you mean {meant}" in box.cairn("help", typed, code=2).stderr


def test_guesses_lead_to_commands_and_are_none_themselves():
    paths = {ctx.command_path for ctx in manual.contexts(COMMANDS)}
    for meant, guesses in GUESSES.items():
        assert f"git cairn {meant}" in paths and not set(guesses) & set(COMMANDS)


def test_no_flag_takes_a_number_that_the_index_cannot_hold():
    flags = [
        (ctx, param)
        for ctx in manual.contexts(COMMANDS)
        for param in ctx.command.params
        if isinstance(param.type, click.types.IntParamType)
    ]
    assert len(flags) > 15
    for ctx, param in flags:
        with pytest.raises(click.BadParameter):
            param.type.convert("9" * 23, param, ctx)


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
