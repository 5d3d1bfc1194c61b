"""Importing: from the files that are named, or from wherever the agents keep this repository's conversations."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple
from zlib import crc32

from git_cairn import when
from git_cairn.agents import history
from git_cairn.agents.history import Source
from git_cairn.errors import WrongUsage
from git_cairn.sessions import catalogue, queue
from git_cairn.sessions.checkouts import work_trees
from git_cairn.sessions.imports import lock
from git_cairn.sessions.imports.report import Report
from git_cairn.sessions.sources import AGENTS, GRANOLA, is_on
from git_cairn.store.index import database
from git_cairn.store.store import Store
from git_cairn.transcripts.project import Project

# Indexing more than these is too slow to leave to the next search.
_FEW = 50

Progress = Callable[[str, int, int], None]


class Wanted(NamedTuple):
    agent: str | None = None
    since: str | None = None
    """A WHEN: only what has been active since."""
    again: bool = False
    """Also read the sources that have not changed."""
    all_projects: bool = False
    local_only: bool = False
    """Leave out what comes through the network."""


def import_paths(
    store: Store, paths: Sequence[str], wanted: Wanted, progress: Progress | None = None
) -> Report:
    """Into this store, wherever they were recorded. The report has the unchanged ones too."""
    from git_cairn.sessions.imports.intake import Intake

    if wanted.agent == GRANOLA:
        raise WrongUsage(
            "Granola's meetings come through its API; give --agent granola with no FILE"
        )
    with (
        lock.writing(store),
        Intake(store, _project(store, everything=True), again=wanted.again) as intake,
    ):
        for done, path in enumerate(paths):
            if progress:
                progress("importing", done, len(paths))
            intake.take_named(os.path.abspath(path), wanted.agent, _since(wanted))
    return intake.report(with_unchanged=True)


def import_discovered(store: Store, wanted: Wanted, progress: Progress | None = None) -> Report:
    """What is new or has grown, and whatever the hooks have queued. Outside a repository, every project's."""
    everything = wanted.all_projects or not store.in_repository
    project = _project(store, everything=everything)
    agents = (
        [wanted.agent]
        if wanted.agent
        else [agent for agent in AGENTS if is_on(store.settings, agent)]
    )
    agents = [agent for agent in agents if agent != GRANOLA or not wanted.local_only]
    # A source of which something was passed over must be read again when more is wanted.
    only = f"{crc32(ascii([project.roots, everything, wanted.since]).encode()):08x}"
    catalogue.level(store)
    changed = list(_changed(store, project, agents, wanted, only))
    captured = store.in_repository and queue.has_work(store.repo.common_dir)
    if not (changed or captured or GRANOLA in agents):
        return Report()
    from git_cairn.sessions.imports import worker
    from git_cairn.sessions.imports.intake import Intake

    with lock.writing(store), Intake(store, project, again=wanted.again) as intake:
        read: list[tuple[str, bytes, str]] = []
        # A fork is known by its parent's frames, so the older goes first.
        for done, source in enumerate(sorted(changed, key=lambda source: source.modified)):
            if progress:
                progress("importing", done, len(changed))
            if (whole := intake.take_found(source, _since(wanted))) is not None:
                read.append(("" if whole else only, os.fsencode(source.path), source.stamp))
        if GRANOLA in agents:
            from git_cairn.sessions.imports import granola

            granola.take(intake, _since(wanted), again=wanted.again)
        if captured:
            worker.retry(intake, wanted.agent)
    with database.transaction(store.db):
        store.db.executemany("INSERT OR REPLACE INTO sessions_sources VALUES (?, ?, ?)", read)
    report = intake.report()
    if len(report.imported) > _FEW:
        from git_cairn.search import warmup
        from git_cairn.sessions import frame_index

        if progress:
            progress("indexing", 0, 0)
        warmup.warm(store)
        frame_index.catch_up(store)
    return report


def _changed(
    store: Store, project: Project, agents: Sequence[str], wanted: Wanted, only: str
) -> Iterator[Source]:
    query = "SELECT path, stamp FROM sessions_sources WHERE only IN ('', ?)"
    seen = set() if wanted.again else set(store.db.execute(query, [only]))
    earliest = _seconds(since) if (since := _since(wanted)) else 0
    for agent in filter(history.READABLE.__contains__, agents):
        for source in history.list_sources(agent, project):
            if source.modified >= earliest and (os.fsencode(source.path), source.stamp) not in seen:
                yield source


def _project(store: Store, *, everything: bool) -> Project:
    return Project(work_trees(store.repo) if store.in_repository else (), everything=everything)


def _since(wanted: Wanted) -> str | None:
    return when.format_shown(when.parse_span(wanted.since).start) if wanted.since else None


def _seconds(time: str) -> float:
    from datetime import datetime

    return datetime.fromisoformat(time).timestamp()
