"""`recall`."""

from __future__ import annotations

import sys
from collections.abc import Iterable, Iterator
from typing import Any

import click

from git_cairn.cli import commit_lines, listing, terminal
from git_cairn.cli.options import COUNT, TakesText, filter_flags, json_flag, view_flags
from git_cairn.memories import selection
from git_cairn.recall import commits
from git_cairn.recall.commits import Answer
from git_cairn.recall.query import DEFAULT_LIMIT, HISTORY, KINDS, RANKS, Query
from git_cairn.store.entries import Filters
from git_cairn.store.modes import READ, needs
from git_cairn.store.store import Store
from git_cairn.store.view import View
from git_cairn.text import one_line

# The line being answered. A command runs again after a damaged index is deleted, and must not skip
# that line.
_unanswered: list[str] = []


@click.command(cls=TakesText)
@click.argument("words", nargs=-1, metavar="[QUERY]")
@click.option(
    "-k",
    "-n",
    "--limit",
    type=COUNT,
    default=DEFAULT_LIMIT,
    metavar="N",
    help="The best N (default 8).",
)
@view_flags
@click.option(
    "--in",
    "places",
    type=click.Choice([*KINDS, HISTORY], case_sensitive=False),
    multiple=True,
    help="Only entries of this kind, or commits. Repeat it for more.",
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
    type=COUNT,
    metavar="TOKENS",
    help="Only what fits in about this many tokens.",
)
@click.option("--rerank", is_flag=True, help="Reorder the best 20 with a cross-encoder.")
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

    It searches the memories, handoffs, sessions and docs that this branch sees, and adds the best
    few commits; `--in history` searches commits alone. With no QUERY it shows the newest. Put --
    before a QUERY that starts with a dash.
    """
    if exact and regex:
        raise click.UsageError("give --exact or --regex, not both")
    if from_stdin and words:
        raise click.UsageError("give a QUERY or --stdin, not both")
    if HISTORY in places and (repos or all_repos):
        raise click.UsageError("--in history searches this repository only; run it in the other")
    kinds = tuple(kind for name, kind in KINDS.items() if name in places or not places)
    match = _choose_match(exact, regex)
    query = Query(" ".join(words), limit, Filters(kinds), rank, match, budget, rerank)
    with terminal.open_store() as store:
        if repos or all_repos or not (store.in_repository or HISTORY in places):
            from git_cairn.recall.cross_repo import choose_repos

            names = choose_repos(repos, all_repos, at)
            if names is not None:
                for asked in _iter_queries(query, from_stdin):
                    _answer_across(store, names, asked, typed, all_branches, from_stdin, as_json)
                return
        view = selection.choose_view(store, at, all_branches)
        query = query._replace(filters=selection.build_filters(store, kinds=kinds, **typed))
        if from_stdin:
            _answer_stream(store, view, query, HISTORY in places, as_json)
            return
        answer = _ask(store, view, query, HISTORY in places, as_json)
        remark = commits.explain_answer(store, view, query, answer)
    if remark:
        terminal.hint(remark)
    if as_json:
        terminal.print_json(answer.as_json())
    else:
        terminal.page(_format_answer(query, answer))


def _ask(store: Store, view: View, query: Query, in_history: bool, as_json: bool) -> Answer:
    if not in_history:
        return commits.answer_query(store, view, query, in_history=False, may_offer=not as_json)
    with commit_lines.show_indexing() as progress:
        return commits.answer_query(
            store, view, query, in_history=True, may_offer=False, progress=progress
        )


def _format_answer(query: Query, answer: Answer) -> list[str]:
    whole = query.budget is not None
    if not query.filters.kinds:
        return list(commit_lines.format_hits(answer.commits, whole=whole))
    lines = list(listing.format_entries(answer.entries, whole=whole))
    section = commit_lines.format_section("From the history", answer.commits)
    return lines + section if lines else section[1:]


def _choose_match(exact: bool, regex: bool) -> str:
    if exact:
        return "exact"
    return "regex" if regex else "words"


def _answer_stream(
    store: Store, view: View, template: Query, in_history: bool, as_json: bool
) -> None:
    for query in _iter_queries(template, from_stdin=True):
        answer = _ask(store, view, query, in_history, as_json)
        if as_json:
            terminal.say(terminal.format_json(answer.as_json()))
        else:
            _print_answer(query, _format_answer(query, answer))


def _answer_across(
    store: Store,
    names: list[str],
    query: Query,
    filters: dict[str, Any],
    all_branches: bool,
    from_stdin: bool,
    as_json: bool,
) -> None:
    from git_cairn.recall import cross_repo

    matches = cross_repo.recall(store, names, query, filters, all_branches)
    if as_json:
        terminal.say(terminal.format_json([match.as_json() for match in matches]))
        return
    lines = []
    for match in matches:
        heading, *rest = listing.format_entry(match.entry, whole=query.budget is not None)
        if match.repo:
            heading = f"{click.style(match.repo, bold=True)}  {heading}"
        lines += [heading, *rest]
    if from_stdin:
        _print_answer(query, lines)
    elif lines:
        terminal.page(lines)
    else:
        terminal.hint(f"no match in {', '.join(names) or 'any repository'}")


def _print_answer(query: Query, lines: Iterable[str]) -> None:
    heading = click.style(f"? {one_line(query.text)}", bold=True)
    terminal.say("\n".join([heading, *lines]))


def _iter_queries(query: Query, from_stdin: bool) -> Iterator[Query]:
    """Yield the query, or one for each line as it comes, so that a program can keep asking."""
    if not from_stdin:
        yield query
        return
    while True:
        if not _unanswered:
            line = sys.stdin.buffer.readline()
            if not line:
                return
            _unanswered.append(line.decode("utf-8-sig", errors="replace").rstrip("\r\n"))
        yield query._replace(text=_unanswered[0])
        _unanswered.clear()
