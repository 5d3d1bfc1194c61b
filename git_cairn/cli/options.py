"""Flags that several commands share."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeVar

import click

from git_cairn.records.entry import VERDICTS
from git_cairn.records.revision import TAGGED_TYPES, TYPES

Command = TypeVar("Command", bound=Callable[..., Any])

MAX_NUMBER = 2**63 - 1


class Number(click.IntRange):
    """A whole number that SQLite can hold. The help does not mention so high a limit."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        number = super().convert(value, param, ctx)
        if number > MAX_NUMBER:
            self.fail(f"give a number of at most {MAX_NUMBER:,}", param, ctx)
        return number


COUNT = Number(1)
OFFSET = Number(0)
TYPE = click.Choice(TYPES + TAGGED_TYPES, case_sensitive=False)
verdict_option = click.option(
    "--verdict",
    "verdicts",
    type=click.Choice(VERDICTS, case_sensitive=False),
    multiple=True,
    help="Only those with this verdict; may be repeated.",
)
json_flag = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
redact_flag = click.option(
    "--redact", is_flag=True, help="Replace likely secrets instead of refusing them."
)


class TakesText(click.Command):
    """A command that takes `"--force is banned"` and `"- a point"` as text, and not as flags."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        end = args.index("--") if "--" in args else len(args)
        others = []
        texts = []
        previous = ""
        for arg in args[:end]:
            # No flag has a space in its name.
            has_space = len(arg.partition("=")[0].split()) > 1
            if arg.startswith("-") and has_space and not self._takes_value(previous):
                texts.append(arg)
            else:
                others.append(arg)
            previous = arg
        if texts:
            args = [*others, "--", *texts, *args[end + 1 :]]
        return super().parse_args(ctx, args)

    def _takes_value(self, flag: str) -> bool:
        options = [param for param in self.params if isinstance(param, click.Option)]
        return any(flag in option.opts and not option.is_flag for option in options)


def drop_unused(flags: dict[str, Any]) -> dict[str, Any]:
    """Return the flags without the repeatable ones that were not given."""
    return {name: value for name, value in flags.items() if value != ()}


def combine_flags(*options: Callable[[Command], Command]) -> Callable[[Command], Command]:
    def apply(command: Command) -> Command:
        for option in reversed(options):
            command = option(command)
        return command

    return apply


def filter_flags(command: Command) -> Command:
    """Add the flags that are the keyword arguments of `selection.build_filters`."""
    return combine_flags(
        click.option(
            "--type", "types", type=TYPE, multiple=True, metavar="T", help="Only of this type."
        ),
        click.option("--tag", "tags", multiple=True, metavar="T", help="Only with this tag."),
        click.option(
            "--path",
            "paths",
            multiple=True,
            metavar="P",
            help="Only anchored to this file or folder.",
        ),
        click.option("--scope", "scopes", multiple=True, metavar="S", help="Only in this scope."),
        click.option(
            "--author", metavar="A", help="Only by an author whose name or address holds this."
        ),
        click.option("--agent", metavar="A", help="Only written by this agent."),
        click.option("--session", metavar="ID", help="Only written in this conversation."),
        click.option("--since", metavar="WHEN", help="Only written or revised since then."),
        click.option("--until", metavar="WHEN", help="Only written or revised up to then."),
    )(command)


def view_flags(command: Command) -> Command:
    """Add the flags that are the arguments of `selection.choose_view`."""
    return combine_flags(
        click.option("--at", metavar="REV", help="As things stood at this revision."),
        click.option("--all-branches", is_flag=True, help="From every branch."),
    )(command)
