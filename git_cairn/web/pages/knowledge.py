"""Docs, tasks, reasoning, and what the bookmarklet brings."""

from importlib.resources import files
from typing import Annotated
from urllib.parse import quote

from fastapi import Query
from starlette.requests import Request

from git_cairn import reasoning, tasks
from git_cairn.docs import library, revisions
from git_cairn.markdown import front_matter
from git_cairn.markdown.sections import TYPES
from git_cairn.store.store import Store
from git_cairn.web.pages.routes import Context, Pager, Pages
from git_cairn.web.params import Id, Offset, ViewParams

page = Pages()
_PAGE_SIZE = 100


class DocsParams(ViewParams):
    removed: bool = False
    offset: Offset = 0


@page("/documents", "documents")
def list_docs(store: Store, request: Request, params: Annotated[DocsParams, Query()]) -> Context:
    view = params.choose_view(store)
    docs = revisions.list_removed(store, view) if params.removed else library.list_docs(store, view)
    pager = Pager(params.offset, _PAGE_SIZE, len(docs))
    return {
        "params": params,
        "docs": pager.select(docs),
        "types": TYPES,
        "bookmarklet": _build_bookmarklet(f"{request.url.scheme}://{request.headers['host']}"),
        "pager": pager,
    }


@page("/documents/{id}", "document")
def show_doc(store: Store, id: Id, params: Annotated[ViewParams, Query()]) -> Context:
    view = params.choose_view(store)
    doc = library.find(store, view, id)
    return {
        "doc": doc,
        "front_matter": front_matter.split(doc.text)[0],
        "editions": revisions.list_editions(store, view, doc),
        "types": TYPES,
    }


@page("/capture", "capture")
def show_capture_form(store: Store) -> Context:
    return {}


@page("/tasks", "tasks")
def list_tasks(store: Store, done: bool = False, offset: Offset = 0) -> Context:
    status = tasks.DONE if done else tasks.OPEN
    listed = tasks.list_tasks(store, store.view, status)
    pager = Pager.within(offset, _PAGE_SIZE, len(listed))
    return {"done": done, "tasks": pager.select(listed), "pager": pager}


@page("/thinking", "thinking")
def list_reasonings(store: Store, offset: Offset = 0) -> Context:
    reasonings = reasoning.list_reasonings(store, store.view, "all")
    pager = Pager(offset, _PAGE_SIZE, len(reasonings))
    return {"sequences": pager.select(reasonings), "pager": pager}


@page("/thinking/{id}", "reasoning")
def show_reasoning(store: Store, id: Id) -> Context:
    return {"reasoning": reasoning.find(store, id)}


def _build_bookmarklet(origin: str) -> str:
    """Return the bookmarklet's address. The guards have checked `origin`.

    It holds no key, since the page that it runs in could read one.
    """
    source = files("git_cairn.web").joinpath("static/bookmarklet.js").read_text("utf-8")
    lines = [line.strip() for line in source.splitlines()]
    code = " ".join(line for line in lines if not line.startswith("//"))
    return "javascript:" + quote(code.replace("CAIRN_ORIGIN", f'"{origin}"'), safe="(){}[];:,=>./")
