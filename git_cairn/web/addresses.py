"""The addresses of pages."""

from __future__ import annotations

from urllib.parse import quote, urlencode

from git_cairn.records.doc import DocSection
from git_cairn.records.entry import Entry

_PAGES_BY_KIND = {
    "handoff": "handoffs",
    "session": "sessions",
    "doc": "documents",
    "thought": "thinking",
}
# These show the work tree alone, or are no pages, so a branch that was picked ends at them.
_WITHOUT_BRANCH = frozenset(
    {"stale", "tidy", "inbox", "health", "tasks", "thinking", "docs", "capture", "openapi.json"}
)


def quote_segment(text: str) -> str:
    return quote(text, safe=":", errors="replace")


def build_address(entry: Entry) -> str:
    """Return the address of an entry's page, with the frame or the section that it stands for."""
    if entry.kind == "folder":
        return "/documents"
    address = f"/{_PAGES_BY_KIND.get(entry.kind, 'memories')}/{quote_segment(entry.id)}"
    if entry.frame is not None:
        return build_frame_address(entry.id, entry.frame)
    record = entry.row.record
    if isinstance(record, DocSection) and record.part:
        return f"{address}#part-{quote_segment(entry.id)}"
    return address


def build_frame_address(session_id: str, frame: int) -> str:
    return f"/sessions/{quote_segment(session_id)}?frame={frame}#frame-{frame}"


def build_file_address(path: str) -> str:
    return "/files?" + urlencode({"path": path}, safe="/", errors="replace")


def follows_branch(address: str) -> bool:
    """Say whether a page shows, or passes on, the branch that was picked."""
    first_segment = address.partition("?")[0].partition("#")[0].split("/")[1]
    return first_segment not in _WITHOUT_BRANCH


def add_branch(address: str, at: str | None) -> str:
    """Return an address that keeps to the branch that was picked, unless it names one itself."""
    path, hash_sign, fragment = address.partition("#")
    if not at or not follows_branch(path) or "?at=" in path or "&at=" in path:
        return address
    separator = "&" if "?" in path else "?"
    return f"{path}{separator}at={quote_segment(at)}{hash_sign}{fragment}"
