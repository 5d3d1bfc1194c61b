"""Flags that several commands share."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeVar

import click

from git_cairn.records.revision import TYPES

Command = TypeVar("Command", bound=Callable[..., Any])

TYPE = click.Choice(TYPES, case_sensitive=False)
json_flag = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


class TakesText(click.Command):
    """No flag has a space in its name, so `"--force is banned"` and `"- a point"` are text."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        valued = {
            name
            for one in self.params
            if isinstance(one, click.Option) and not one.is_flag
            for name in one.opts
        }
        end = args.index("--") if "--" in args else len(args)
        flags, texts = list[str](), list[str]()
        for before, arg in zip(["", *args], args[:end], strict=False):
            is_text = (
                arg.startswith("-")
                and len(arg.partition("=")[0].split()) > 1
                and before not in valued
            )
            (texts if is_text else flags).append(arg)
        return super().parse_args(ctx, [*flags, "--", *texts, *args[end + 1 :]] if texts else args)


def together(*options: Callable[[Command], Command]) -> Callable[[Command], Command]:
    def apply(command: Command) -> Command:
        for option in reversed(options):
            command = option(command)
        return command

    return apply


def filter_flags(command: Command) -> Command:
    """They arrive as the keyword arguments of `memories.selecting.filters`."""
    return together(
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
    """They arrive as the arguments of `memories.selecting.view`."""
    return together(
        click.option("--at", metavar="REV", help="As things stood at this revision."),
        click.option("--all-branches", is_flag=True, help="From every branch."),
    )(command)
