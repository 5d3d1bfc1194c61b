"""The timeline, the map and health."""

from itertools import groupby
from typing import Annotated

from fastapi import Query

from git_cairn import status
from git_cairn.insights import graph, timeline, topics
from git_cairn.setup import doctor
from git_cairn.store.store import Store
from git_cairn.web.pages import chart
from git_cairn.web.pages.routes import Facts, Pages
from git_cairn.web.params import Offset, Where, Word

page = Pages()
_MOMENTS, _DAYS = 50, 91


class Looking(Where):
    until: Word | None = None
    offset: Offset = 0


class Exploring(Where):
    topic: int | None = None


@page("/timeline", "timeline")
def timeline_(store: Store, asked: Annotated[Looking, Query()]) -> Facts:
    view, end = asked.view(store), asked.offset + _MOMENTS
    found = timeline.list_moments(store, view, end + 1, until=asked.until)
    days = groupby(found[asked.offset : end], lambda moment: timeline.day_of(moment.time))
    return {
        "asked": asked,
        "days": [(day, list(moments)) for day, moments in days],
        "activity": timeline.count_by_day(store, view, _DAYS),
        "total": len(found),
        "offset": asked.offset,
        "step": _MOMENTS,
    }


@page("/map", "map")
def map_(store: Store, asked: Annotated[Exploring, Query()]) -> Facts:
    view = asked.view(store)
    found = topics.compute_insights(store, view)
    groups = chart.groups(found)
    chosen = next((group for group in groups if group.id == asked.topic), None)
    drawn = chart.draw(groups, graph.build_graph(store, view).edges, chosen)
    return {
        "asked": asked,
        "memories": found.memories,
        "groups": groups,
        "chosen": chosen,
        "chart": drawn,
    }


@page("/health", "health")
def health(store: Store) -> Facts:
    return {
        "status": status.build_report(store),
        "checks": doctor.examine(store) if store.in_repository else [doctor.check_git_version()],
    }
