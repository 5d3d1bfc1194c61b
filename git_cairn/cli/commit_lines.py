"""How commits from the history, and warnings drawn from it, look in a terminal."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import TYPE_CHECKING

from click import style

from git_cairn import when
from git_cairn.cli import listing
from git_cairn.cli.progress import show_progress
from git_cairn.text import one_line

if TYPE_CHECKING:
    from git_cairn.docs.stale.finder import StaleLine
    from git_cairn.history.search import Hit
    from git_cairn.history.setbacks import Setback
    from git_cairn.recall.commits import CommitStory

_MAX_PATHS = 20


@contextmanager
def show_indexing() -> Iterator[Callable[[int, int], None]]:
    """Give a function that shows how far the index of the history is. Unused, it shows nothing."""
    with ExitStack() as stack:
        start = cache(lambda: stack.enter_context(show_progress()))
        yield lambda done, total: start()("indexing the history", done, total)


def format_hits(hits: Iterable[Hit], *, whole: bool = False) -> Iterator[str]:
    for hit in hits:
        commit = hit.commit
        about = f"commit · {when.format_age(commit.created)} · {one_line(commit.author_name, 60)}"
        parts = [listing.format_id(commit.short_id), style(about, dim=True)]
        if hit.reverted_by:
            parts.append(style(f"[tried and reverted in {hit.reverted_by.short_id}]", fg="red"))
        if hit.reverts:
            parts.append(style(f"[reverts {hit.reverts.short_id}]", fg="red"))
        yield "  ".join(parts)
        text = commit.message if whole else f"{commit.subject}\n{commit.reason}"
        yield from listing.indent_text(text)
        if hit.reverted_by and hit.reverted_by.reason:
            yield "  reverted, because:"
            yield from listing.indent_text(hit.reverted_by.reason)


def format_section(title: str, hits: Sequence[Hit]) -> list[str]:
    """Return the commits under a title that follows other output, or nothing if there are none."""
    if not hits:
        return []
    return ["", style(title, bold=True), *format_hits(hits)]


def format_story(story: CommitStory) -> Iterator[str]:
    yield from format_hits([story.hit], whole=True)
    for path in story.paths[:_MAX_PATHS]:
        yield f"  in {style(one_line(path), fg='green')}"
    if len(story.paths) > _MAX_PATHS:
        yield f"  and {len(story.paths) - _MAX_PATHS:,} more files"


def format_setbacks(setbacks: Iterable[Setback]) -> Iterator[str]:
    for setback in setbacks:
        yield f"{style(one_line(setback.path), fg='green')} {setback.headline}"
        yield from listing.indent_text(f"{setback.subject}\n{setback.reason}")


def format_stale_lines(lines: Iterable[StaleLine]) -> Iterator[str]:
    for line in lines:
        place = style(f"{one_line(line.path)}:{line.line}", fg="green")
        cause = "which is being removed"
        if line.commit:
            cause = f"which was removed in {listing.format_id(line.commit[:9])}"
        yield f"{place} names {style(one_line(line.name), bold=True)}, {cause}"
        yield from listing.indent_text(line.text, whole=False)
