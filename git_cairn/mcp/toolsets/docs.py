"""Tools for docs. `recall` searches them without these."""

from collections.abc import Sequence

from git_cairn.docs import additions, library, tracked_folders
from git_cairn.docs.doc import Doc
from git_cairn.errors import WrongUsage
from git_cairn.mcp import results
from git_cairn.mcp.tool import Ready, Tool
from git_cairn.store.store import Store
from git_cairn.text import pluralize

_MAX_LISTED, _SECTIONS_AT_ONCE = 200, 12


def doc_add(
    store: Store,
    text: str = "",
    url: str = "",
    path: str = "",
    title: str = "",
    type: str = "",
    tags: Sequence[str] = (),
    scope: str = "",
) -> Ready:
    """Make a long document searchable. Give one of: text (Markdown), a public url, or the path of a tracked file or
    folder from the root. type: brief, prd, plan, primer, write-up or guide."""
    if sum(map(bool, (text, url, path))) != 1:
        raise WrongUsage("give one of text, url and path")
    if path:
        added = tracked_folders.track(store, [path], type=type, tags=tags, scope=scope or None)
    else:
        add = additions.add_url if url else additions.add_text
        added = add(
            store, url or text, title=title or None, type=type, tags=tags, scope=scope or None
        )
    if len(added.docs) != 1:
        return results.line(f"{pluralize(len(added.docs), 'doc')}, {added.added} of them new")
    return results.line(
        f"{'added' if added.added else 'updated' if added.updated else 'unchanged'} {added.docs[0].id}"
    )


def doc_list(store: Store, type: str = "") -> Ready:
    """List the docs, perhaps of one type."""
    docs = library.list_docs(store, store.view, types=[type] if type else [])
    parts = [
        results.attributed(_heading(doc), f"{doc.title}\n{doc.source}")
        for doc in docs[:_MAX_LISTED]
    ]
    parts += (
        [f"{len(docs) - _MAX_LISTED} more; search them with recall."] if docs[_MAX_LISTED:] else []
    )
    return results.enclosed(parts) if docs else results.line("there are no docs")


def doc_show(store: Store, id: str, start: int = 0) -> Ready:
    """Read a doc, by its ID, a section's ID or its path. A long one comes in parts: pass start to go on."""
    doc = library.find(store, store.view, id)
    end = max(start, 0) + _SECTIONS_AT_ONCE
    text = "".join(section.text for section in doc.sections[max(start, 0) : end])
    rest = [f"It goes on: pass start={end}."] if doc.sections[end:] else []
    return results.enclosed(
        [results.attributed(_heading(doc), text, results.MAX_BYTES - 1000), *rest]
    )


def doc_rm(store: Store, id: str) -> Ready:
    """Take a doc out of the search. No file is touched."""
    return results.line(f"removed {pluralize(len(library.remove(store, id)), 'doc')}")


def _heading(doc: Doc) -> str:
    facts = [
        doc.type,
        doc.origin,
        f"by {doc.head.writer}",
        *(["superseded"] if doc.superseded else []),
    ]
    return f"{doc.id} ({', '.join(facts)})"


TOOLS = [
    Tool(doc_add, writes=True, network=True),
    Tool(doc_list),
    Tool(doc_show),
    Tool(doc_rm, writes=True, destructive=True),
]
