"""The timeline and the map."""

from itertools import groupby
from typing import Annotated

from fastapi import Query
from pydantic import Field

from git_cairn.insights import graph, timeline, topics
from git_cairn.store.store import Store
from git_cairn.web.pages import chart
from git_cairn.web.pages.routes import Context, Pager, Pages
from git_cairn.web.params import Offset, ViewParams, Word, Words

page = Pages()
_PAGE_SIZE = 50
_DAYS_IN_CHART = 91


class TimelineParams(ViewParams):
    type: Words = Field([])
    until: Word | None = None
    offset: Offset = 0


class MapParams(ViewParams):
    topic: int | None = None


@page("/timeline", "timeline")
def show_timeline(store: Store, params: Annotated[TimelineParams, Query()]) -> Context:
    view = params.choose_view(store)
    moments = timeline.list_moments(
        store, view, params.offset + _PAGE_SIZE + 1, until=params.until, types=params.type
    )
    pager = Pager(params.offset, _PAGE_SIZE, len(moments))
    days = groupby(pager.select(moments), lambda moment: timeline.to_local_day(moment.time))
    return {
        "params": params,
        "days": [(day, list(moments_of_day)) for day, moments_of_day in days],
        "activity": timeline.count_by_day(store, view, _DAYS_IN_CHART),
        "pager": pager,
    }


@page("/map", "map")
def show_map(store: Store, params: Annotated[MapParams, Query()]) -> Context:
    view = params.choose_view(store)
    insights = topics.compute_insights(store, view)
    groups = chart.list_groups(insights)
    chosen = next((group for group in groups if group.id == params.topic), None)
    return {
        "params": params,
        "memories": insights.memories,
        "groups": groups,
        "chosen": chosen,
        "chart": chart.draw_chart(groups, graph.list_stated_edges(store, view), chosen),
    }
