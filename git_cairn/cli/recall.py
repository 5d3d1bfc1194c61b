"""`recall`."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from typing import Any

import click

from git_cairn.cli import listing, terminal
from git_cairn.cli.options import TakesText, filter_flags, json_flag, view_flags
from git_cairn.memories import selection
from git_cairn.recall import search as recalling
from git_cairn.recall.query import DEFAULT_LIMIT, KINDS, RANKS, Query
from git_cairn.store.entries import Filters
from git_cairn.store.modes import READ, needs
from git_cairn.text import one_line

# The line being answered. A command is run again after a damaged index has been thrown away, and must not skip it.
_unanswered: list[str] = []


@click.command(cls=TakesText)
@click.argument("words", nargs=-1, metavar="[QUERY]")
@click.option(
    "-k",
    "-n",
    "--limit",
    type=click.IntRange(1),
    default=DEFAULT_LIMIT,
    metavar="N",
    help="The best N (default 8).",
)
@view_flags
@click.option(
    "--in",
    "places",
    type=click.Choice(list(KINDS), case_sensitive=False),
    multiple=True,
    help="Only entries of this kind. Repeat it for more.",
)
@click.option(
    "--repo",
    "repos",
    multiple=True,
    metavar="NAME",
    help="In this repository of `repo list`; may be repeated.",
)
@click.option("--all-repos", is_flag=True, help="In every repository of `repo list`.")
@filter_flags
@click.option(
    "--rank",
    type=click.Choice(RANKS, case_sensitive=False),
    default=RANKS[0],
    help="By words and meaning (the default), by words alone, or by meaning alone.",
)
@click.option(
    "-F",
    "--exact",
    is_flag=True,
    help="Match this very text; in any case, unless it has a capital.",
)
@click.option(
    "-E",
    "--regex",
    is_flag=True,
    help="Match a Python regular expression, with the same rule for case.",
)
@click.option(
    "--budget",
    type=click.IntRange(1),
    metavar="TOKENS",
    help="Only what fits in about this many tokens.",
)
@click.option(
    "--rerank", is_flag=True, help="Reorder the best 20 with a cross-encoder (the `rerank` extra)."
)
@click.option(
    "--stdin",
    "from_stdin",
    is_flag=True,
    help="Answer a query per line; with --json, an array per line.",
)
@json_flag
@needs(READ)
def recall(
    *,
    words: tuple[str, ...],
    limit: int,
    at: str | None,
    all_branches: bool,
    places: tuple[str, ...],
    repos: tuple[str, ...],
    all_repos: bool,
    rank: str,
    exact: bool,
    regex: bool,
    budget: int | None,
    rerank: bool,
    from_stdin: bool,
    as_json: bool,
    **typed: Any,
) -> None:
    """Find what is known about something.

    It searches the memories, handoffs, sessions and docs that this branch sees. With no QUERY it
    shows the newest. Put -- before a QUERY that starts with a dash.
    """
    if exact and regex:
        raise click.UsageError("give --exact or --regex, not both")
    if from_stdin and words:
        raise click.UsageError("give a QUERY or --stdin, not both")
    with terminal.open_store() as store:
        kinds = tuple(kind for name, kind in KINDS.items() if name in places or not places)
        match = "exact" if exact else "regex" if regex else "words"
        query = Query(" ".join(words), limit, Filters(kinds), rank, match, budget, rerank)
        if repos or all_repos or not store.in_repository:
            from git_cairn.cli import repo

            if (names := repo.chosen(repos, all_repos, at)) is not None:
                queries = (query._replace(text=line) for line in _lines()) if from_stdin else query
                repo.recall_across(store, names, queries, typed, all_branches, as_json)
                return
        view = selection.choose_view(store, at, all_branches)
        query = query._replace(filters=selection.build_filters(store, kinds=kinds, **typed))
        if from_stdin:
            for line in _lines():
                found = recalling.recall(store, view, query._replace(text=line))
                if as_json:
                    terminal.say(terminal.format_json([entry.as_json() for entry in found]))
                else:
                    heading = click.style(f"? {one_line(line)}", bold=True)
                    terminal.say(
                        "\n".join(
                            [heading, *listing.format_entries(found, whole=budget is not None)]
                        )
                    )
            return
        found = recalling.recall(store, view, query)
        if not found:
            terminal.hint(recalling.explain_no_results(store, view, query))
    if as_json:
        terminal.print_json([entry.as_json() for entry in found])
    else:
        terminal.page(listing.format_entries(found, whole=budget is not None))


def _lines() -> Iterator[str]:
    """One at a time, so that a program can keep this running and talk to it."""
    while _unanswered or (read := sys.stdin.buffer.readline()):
        if not _unanswered:
            _unanswered.append(read.decode("utf-8-sig", errors="replace").rstrip("\r\n"))
        yield _unanswered[0]
        _unanswered.clear()
