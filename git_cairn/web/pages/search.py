"""Search, and the picker with which one memory is related to another."""

from typing import Annotated

from fastapi import Query
from pydantic import Field
from starlette.requests import Request

from git_cairn.errors import CairnError
from git_cairn.history.index import is_enabled
from git_cairn.history.summary import load_summary
from git_cairn.recall import commits
from git_cairn.recall import search as recall_search
from git_cairn.recall.commits import Answer
from git_cairn.recall.query import Query as RecallQuery
from git_cairn.store import entries
from git_cairn.store.store import Store
from git_cairn.web.pages.routes import Context, Pages
from git_cairn.web.params import MAX_RESULTS, Search, Word, Words

page = Pages()
_FIRST_RESULTS = 25
_CHOICES_IN_PICKER = 6
_MAX_INDEXING_SECONDS = 2
# Each of these has a control in the form, which holds its first value.
_CONTROLS = ("q", "kind", "type", "at", "path", "author", "since", "scope", "match", "forgotten")
_NOT_FILTERS = ("tag", "limit", "key", "all_branches")


class SearchPageParams(Search):
    limit: int = Field(_FIRST_RESULTS, ge=1, le=MAX_RESULTS)


@page("/", "search")
def show_search(
    store: Store, request: Request, params: Annotated[SearchPageParams, Query()]
) -> Context:
    return {**_run_search(store, params), "extra_filters": _list_extra_filters(request)}


@page("/results", "results")
def show_results(store: Store, params: Annotated[SearchPageParams, Query()]) -> Context:
    return _run_search(store, params)


@page("/picker", "picker")
def list_choices(store: Store, q: Word = "", besides: Word = "") -> Context:
    try:
        choices = [entries.find(store, q.strip(), anywhere=True)]
    except CairnError:
        choices = recall_search.recall(store, store.view, RecallQuery(q, _CHOICES_IN_PICKER + 1))
    return {"choices": [entry for entry in choices if entry.id != besides][:_CHOICES_IN_PICKER]}


@page("/picker/chosen", "chosen")
def list_chosen(store: Store, relates: Annotated[Words, Query()] = []) -> Context:  # noqa: B006
    pairs = [typed.partition(":")[::2] for typed in relates]
    ids = [target_id for _, target_id in pairs]
    targets = entries.load_by_ids(store, store.view_everything(), ids)
    return {"pairs": pairs, "targets": targets | entries.load_by_ids(store, store.view, ids)}


def _run_search(store: Store, params: SearchPageParams) -> Context:
    try:
        answer, why = _find_results(store, params)
    except CairnError as error:
        # A half-typed regex or date is no reason to leave the page.
        answer, why = Answer([], []), str(error)
    longest = max(len(answer.entries), len(answer.commits))
    next_limit = None
    if params.limit < min(longest, MAX_RESULTS):
        next_limit = min(2 * params.limit, MAX_RESULTS)
    is_first_visit = not (params.q or params.kind or params.path or store.has("memory"))
    history = load_summary(store.repo) if is_first_visit and store.in_repository else None
    return {
        "params": params,
        "found": answer.entries[: params.limit],
        "commits": answer.commits[: params.limit],
        "why": why,
        "more": next_limit,
        "is_first_visit": is_first_visit,
        "history": history,
    }


def _find_results(store: Store, params: SearchPageParams) -> tuple[Answer, str]:
    """Return the results and, if they hold no entry, the reason for that."""
    view = params.choose_view(store)
    query = params.build_query(store)._replace(limit=params.limit + 1)
    is_about_a_path = bool(params.path) and not params.kind and is_enabled(store.repo)
    in_history = params.wants_commits or is_about_a_path
    answer = commits.answer_query(
        store, view, query, in_history=in_history, may_offer=True, seconds=_MAX_INDEXING_SECONDS
    )
    return answer, commits.explain_answer(store, view, query, answer)


def _list_extra_filters(request: Request) -> list[tuple[str, str]]:
    """Return the filters in the address that no control holds, so that they can be kept too."""
    free_controls = set(_CONTROLS)
    extras = []
    for name, value in request.query_params.multi_items():
        if not value or name in _NOT_FILTERS or name not in SearchPageParams.model_fields:
            continue
        if name in free_controls:
            free_controls.remove(name)
        else:
            extras.append((name, value))
    return extras
