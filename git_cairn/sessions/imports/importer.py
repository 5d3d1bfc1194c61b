"""Importing: from the files that are named, or from wherever the agents keep conversations."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from datetime import datetime
from typing import NamedTuple
from zlib import crc32

from git_cairn import when
from git_cairn.agents import history
from git_cairn.agents.history import Source
from git_cairn.errors import WrongUsage
from git_cairn.sessions import catalogue, queue, work_tree_log
from git_cairn.sessions.catalogue import ReadSource
from git_cairn.sessions.checkouts import make_project
from git_cairn.sessions.imports.lock import lock_sessions
from git_cairn.sessions.imports.report import Report
from git_cairn.sessions.sources import AGENTS, GRANOLA, is_on
from git_cairn.store.store import Store
from git_cairn.transcripts.project import Project

# Indexing more sessions than this is too slow to leave to the next search.
_MAX_LEFT_UNINDEXED = 50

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

    @property
    def earliest(self) -> str | None:
        """The time that `since` stands for, as frames give theirs."""
        if not self.since:
            return None
        return when.format_shown(when.parse_span(self.since).start)


def import_paths(
    store: Store, paths: Sequence[str], wanted: Wanted, progress: Progress | None = None
) -> Report:
    """Import these files and folders into this store, wherever they were recorded.

    The report has the unchanged sessions too.
    """
    from git_cairn.sessions.imports.intake import Intake

    if wanted.agent == GRANOLA:
        raise WrongUsage(
            "Granola's meetings come through its API; give --agent granola with no FILE"
        )
    project = make_project(store, everything=True)
    with lock_sessions(store), Intake(store, project, again=wanted.again) as intake:
        for done, path in enumerate(paths):
            if progress:
                progress("importing", done, len(paths))
            intake.import_path(os.path.abspath(path), wanted.agent, wanted.earliest)
    return intake.make_report(with_unchanged=True)


def import_discovered(store: Store, wanted: Wanted, progress: Progress | None = None) -> Report:
    """Import what is new or has grown, and whatever the hooks have queued.

    Outside a repository, that is every project's.
    """
    project = make_project(store, everything=wanted.all_projects or not store.in_repository)
    if store.in_repository:
        work_tree_log.note_roots(store.repo.common_dir, project.roots)
    agents = _choose_agents(store, wanted)
    catalogue.catch_up(store)
    # A source of which something was passed over must be read again when more is wanted.
    selection = f"{crc32(ascii([project.roots, project.everything, wanted.since]).encode()):08x}"
    sources = _list_changed_sources(store, project, agents, wanted, selection)
    has_captures = store.in_repository and queue.has_work(store.repo.common_dir)
    if not (sources or has_captures or GRANOLA in agents):
        return Report()
    from git_cairn.sessions.imports import worker
    from git_cairn.sessions.imports.intake import Coverage, Intake

    read_sources = []
    with lock_sessions(store), Intake(store, project, again=wanted.again) as intake:
        for done, source in enumerate(sources):
            if progress:
                progress("importing", done, len(sources))
            coverage = intake.import_source(source, wanted.earliest)
            if coverage is Coverage.WHOLE:
                read_sources.append(ReadSource("", os.fsencode(source.path), source.stamp))
            elif coverage is Coverage.PARTIAL:
                read_sources.append(ReadSource(selection, os.fsencode(source.path), source.stamp))
        if GRANOLA in agents:
            from git_cairn.sessions.imports import granola

            granola.import_meetings(intake, wanted.earliest, again=wanted.again)
        if has_captures:
            worker.retry_jobs(intake, wanted.agent)
    catalogue.save_read_sources(store, read_sources)

    report = intake.make_report()
    if len(report.imported) > _MAX_LEFT_UNINDEXED:
        if progress:
            progress("indexing", 0, 0)
        _update_indexes(store)
    return report


def _choose_agents(store: Store, wanted: Wanted) -> list[str]:
    if wanted.agent:
        agents = [wanted.agent]
    else:
        agents = [agent for agent in AGENTS if is_on(store.settings, agent)]
    if wanted.local_only and GRANOLA in agents:
        agents.remove(GRANOLA)
    return agents


def _list_changed_sources(
    store: Store, project: Project, agents: Sequence[str], wanted: Wanted, selection: str
) -> list[Source]:
    """Return the sources to read, oldest first, since a fork is known by its parent's frames."""
    already_read = set()
    if not wanted.again:
        already_read = catalogue.load_read_sources(store, selection)
    earliest = 0.0
    if wanted.earliest:
        earliest = datetime.fromisoformat(wanted.earliest).timestamp()

    sources = []
    for agent in agents:
        if agent not in history.READABLE:
            continue
        for source in history.iter_sources(agent, project):
            is_new = (os.fsencode(source.path), source.stamp) not in already_read
            if is_new and source.modified >= earliest:
                sources.append(source)
    return sorted(sources, key=lambda source: source.modified)


def _update_indexes(store: Store) -> None:
    from git_cairn.search import warmup
    from git_cairn.sessions import frame_index

    warmup.warm(store)
    frame_index.catch_up(store)
