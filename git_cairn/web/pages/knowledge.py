"""Docs, tasks, reasoning, and what the bookmarklet brings."""

from importlib.resources import files
from typing import Annotated
from urllib.parse import quote

from fastapi import Query
from starlette.requests import Request

from git_cairn import reasoning as reasoning_module
from git_cairn import tasks
from git_cairn.docs import library
from git_cairn.markdown.sections import TYPES
from git_cairn.store.store import Store
from git_cairn.web.pages.routes import Facts, Pages
from git_cairn.web.params import Id, Offset, Where

page = Pages()
_LISTED = 100


class Shelf(Where):
    offset: Offset = 0


@page("/documents", "documents")
def documents(store: Store, request: Request, asked: Annotated[Shelf, Query()]) -> Facts:
    found = library.list_docs(store, asked.view(store))
    return {
        "asked": asked,
        "docs": found[asked.offset : asked.offset + _LISTED],
        "types": TYPES,
        "bookmarklet": _bookmarklet(f"{request.url.scheme}://{request.headers['host']}"),
        "total": len(found),
        "offset": asked.offset,
        "step": _LISTED,
    }


@page("/documents/{id}", "document")
def document(store: Store, id: Id, asked: Annotated[Where, Query()]) -> Facts:
    return {"doc": library.find(store, asked.view(store), id)}


@page("/capture", "capture")
def capture(store: Store) -> Facts:
    return {}


@page("/tasks", "tasks")
def tasks_(store: Store, done: bool = False, offset: Offset = 0) -> Facts:
    found = tasks.list_tasks(store, store.view, "done" if done else "open")
    return {
        "done": done,
        "tasks": found[offset : offset + _LISTED],
        "total": len(found),
        "offset": offset,
        "step": _LISTED,
    }


@page("/thinking", "thinking")
def thinking_(store: Store, offset: Offset = 0) -> Facts:
    found = reasoning_module.list_reasonings(store, store.view, "all")
    return {
        "sequences": found[offset : offset + _LISTED],
        "total": len(found),
        "offset": offset,
        "step": _LISTED,
    }


@page("/thinking/{id}", "reasoning")
def reasoning(store: Store, id: Id) -> Facts:
    return {"reasoning": reasoning_module.find(store, id)}


def _bookmarklet(origin: str) -> str:
    """It holds no key, since the page that it runs in could read one. The guards have checked `origin`."""
    source = files("git_cairn.web").joinpath("static/bookmarklet.js").read_text("utf-8")
    code = " ".join(
        line.strip() for line in source.splitlines() if not line.strip().startswith("//")
    )
    return "javascript:" + quote(code.replace("CAIRN_ORIGIN", f'"{origin}"'), safe="(){}[];:,=>./")
