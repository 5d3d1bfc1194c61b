"""Writes docs/commands.md and the man page from the help: `python -m scripts.manual`."""

import inspect
import re
from pathlib import Path

import click

from git_cairn.cli.catalogue import GROUPS
from git_cairn.cli.main import PROGRAM, cairn

PROJECT = Path(__file__).resolve().parents[1]
CONVENTIONS = [
    "Data goes to stdout; progress, hints and warnings go to stderr. Colour and a pager are used "
    "only on a terminal,"
    " and `NO_COLOR` is honoured. Nothing prompts off a terminal.",
    "Every command that reports takes `--json`: an array for a list, an object for one thing. "
    "Times are ISO 8601 in"
    " UTC. Paths are typed relative to the current directory and reported relative to the root.",
    "An `ID` may be any unique prefix of 4 or more characters. `WHEN` is `today`, `yesterday`, "
    "`last week`, `3d`,"
    " `2w`, a date or an ISO time. A `RANGE` is git's; a lone `BASE` means from its merge base "
    "with HEAD to HEAD.",
    "Commands, flags, JSON fields and exit codes are only ever added to. The Python modules are "
    "not a public API.",
]
EXITS = {
    0: "Success, including a search with no result.",
    1: "An error: one line names the cause and the remedy. `CAIRN_DEBUG=1` shows the traceback.",
    2: "Wrong usage.",
    3: "The input was rejected and nothing was written. Each problem is printed as `rule: message`,"
    " after `line N: ` if it lies on one line of several.",
    4: "Nothing matches that ID, or it is ambiguous.",
    5: "The command needs a git repository.",
    6: "Drift was found, with `--exit-code`.",
}


def contexts(names, parent=None):
    """That of each of these commands, followed by those of its subcommands."""
    parent = parent or click.Context(cairn, info_name=PROGRAM)
    for name in names:
        ctx = click.Context(parent.command.get_command(parent, name), parent, name)
        if not ctx.command.hidden:
            yield ctx
            if isinstance(ctx.command, click.Group):
                yield from contexts(ctx.command.commands, ctx)


def usage(ctx):
    return " ".join([ctx.command_path, *ctx.command.collect_usage_pieces(ctx)])


def paragraphs(ctx):
    """Each with whether it is to be kept as it is laid out, which click marks with a backspace."""
    text = "\n\n".join(
        inspect.cleandoc(part) for part in (ctx.command.help, ctx.command.epilog) if part
    )
    for part in text.split("\n\n"):
        kept = part.startswith("\b")
        yield kept, part.removeprefix("\b\n") if kept else " ".join(part.split())


def options(ctx):
    return [
        row
        for one in ctx.command.params
        if isinstance(one, click.Option) and (row := one.get_help_record(ctx))
    ]


def markdown():
    def prose(text):
        return re.sub(r"(`[^`]*`)|[<*_\[]", lambda found: found[1] or f"\\{found[0]}", text)

    yield from (
        "# Commands",
        "",
        "<!-- Written by scripts/manual.py from the commands' own help. -->",
        "",
    )
    yield from (f"- {line}" for line in CONVENTIONS)
    yield from (
        "",
        "| Exit | Meaning |",
        "|---|---|",
        *(f"| {code} | {meaning} |" for code, meaning in EXITS.items()),
    )
    for heading, names in GROUPS.items():
        yield from ("", f"## {heading}")
        for ctx in contexts(names):
            yield from (
                "",
                f"### {ctx.command_path.removeprefix(PROGRAM + ' ')}",
                "",
                f"`{usage(ctx)}`",
            )
            for kept, text in paragraphs(ctx):
                yield from ("", f"```\n{text}\n```" if kept else prose(text))
            if rows := [[cell.replace("|", "\\|") for cell in row] for row in options(ctx)]:
                yield from ("", "| Option | Meaning |", "|---|---|")
                yield from (f"| `{flags}` | {prose(meaning)} |" for flags, meaning in rows)


def roff():
    def escaped(text):
        text = re.sub(r"`([^`]*)`", r"\\fB\1\\fR", text.replace("\\", "\\e").replace("-", "\\-"))
        text = re.sub(r"[^\x00-\x7f]", lambda found: f"\\[u{ord(found[0]):04X}]", text)
        return re.sub(r"(?m)^(?=[.'])", r"\\&", text)

    yield from (
        ".\\\" Written by scripts/manual.py from the commands' own help.",
        '.TH GIT\\-CAIRN 1 "" "git cairn"',
    )
    yield from (".nh", ".ad l", ".SH NAME", "git\\-cairn \\- project memory kept in git")
    yield from (
        ".SH SYNOPSIS",
        escaped("`git cairn` COMMAND [OPTIONS] [ARGS]"),
        ".SH DESCRIPTION",
        escaped(cairn.help),
    )
    for line in CONVENTIONS:
        yield from (".PP", escaped(line))
    for heading, names in GROUPS.items():
        yield f".SH {heading.upper()}"
        for ctx in contexts(names):
            yield f".SS {escaped(usage(ctx))}"
            for kept, text in paragraphs(ctx):
                yield from (".PP", f".nf\n{escaped(text)}\n.fi" if kept else escaped(text))
            for flags, meaning in options(ctx):
                yield from (".TP", escaped(f"`{flags}`"), escaped(meaning) or "\\&")
    yield ".SH EXIT STATUS"
    for code, meaning in EXITS.items():
        yield from (".TP", str(code), escaped(meaning))
    yield from (".SH SEE ALSO", escaped("`git`(1), `git-notes`(1), `githooks`(5)"))


def pages():
    made = {"docs/commands.md": markdown(), "man/git-cairn.1": roff()}
    return {PROJECT / path: "".join(f"{line}\n" for line in lines) for path, lines in made.items()}


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text, encoding="utf-8")
