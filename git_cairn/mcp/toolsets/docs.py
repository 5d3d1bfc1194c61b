"""Tools for docs. `recall` searches them without these."""

from collections.abc import Sequence

from git_cairn.docs import additions, library, tracked_folders
from git_cairn.docs.doc import Doc
from git_cairn.errors import WrongUsage
from git_cairn.mcp.results import MAX_BYTES, format_block, format_line, format_quote
from git_cairn.mcp.tool import SafeText, Tool
from git_cairn.mcp.tools import as_list
from git_cairn.store.modes import READ, needs
from git_cairn.store.store import Store
from git_cairn.text import pluralize

_MAX_LISTED = 200
_MAX_SECTIONS = 12


def doc_add(
    store: Store,
    text: str = "",
    url: str = "",
    path: str = "",
    title: str = "",
    type: str = "",
    tags: Sequence[str] = (),
    scope: str = "",
) -> SafeText:
    """Make a long document searchable. Give one of: text (Markdown), a public url, or the path of
    a tracked file or folder from the root. type: brief, prd, plan, primer, write-up or guide."""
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
        return format_line(f"{pluralize(len(added.docs), 'doc')}, {added.added} of them new")
    doc_id = added.docs[0].id
    if added.added:
        return format_line(f"added {doc_id}")
    if added.updated:
        return format_line(f"updated {doc_id}")
    return format_line(f"unchanged {doc_id}")


@needs(READ)
def doc_list(store: Store, type: str = "") -> SafeText:
    """List the docs, perhaps of one type."""
    docs = library.list_docs(store, store.view, types=as_list(type))
    parts = [
        format_quote(_format_heading(doc), f"{doc.title}\n{doc.source}")
        for doc in docs[:_MAX_LISTED]
    ]
    if len(docs) > _MAX_LISTED:
        parts.append(f"{len(docs) - _MAX_LISTED} more; search them with recall.")
    return format_block(parts, if_empty="there are no docs")


@needs(READ)
def doc_show(store: Store, id: str, start: int = 0) -> SafeText:
    """Read a doc, by its ID, a section's ID or its path. A long one comes in parts: pass start to
    go on."""
    doc = library.find(store, store.view, id)
    start = max(start, 0)
    end = start + _MAX_SECTIONS
    text = "".join(section.text for section in doc.sections[start:end])
    parts = [format_quote(_format_heading(doc), text, MAX_BYTES - 1000)]
    if len(doc.sections) > end:
        parts.append(f"It goes on: pass start={end}.")
    return format_block(parts)


def doc_rm(store: Store, id: str) -> SafeText:
    """Take a doc out of the search. No file is touched."""
    removed = library.remove(store, id)
    return format_line(f"removed {pluralize(len(removed), 'doc')}")


def _format_heading(doc: Doc) -> str:
    facts = [doc.type, doc.origin, f"by {doc.head.writer}"]
    if doc.superseded:
        facts.append("superseded")
    return f"{doc.id} ({', '.join(facts)})"


TOOLS = [
    Tool(doc_add, network=True),
    Tool(doc_list),
    Tool(doc_show),
    Tool(doc_rm, destructive=True),
]
