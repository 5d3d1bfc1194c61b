"""Turns whatever a tool returns into text that is safe to put before a model."""

import json
from collections.abc import Iterable

from git_cairn.context.memories import format_heading
from git_cairn.context.quotes import clip, defuse, quote, wrap_in_block
from git_cairn.history.search import Hit
from git_cairn.mcp.tool import SafeText
from git_cairn.records.entry import Entry
from git_cairn.text import one_line

# Claude Code cuts a result at 25,000 tokens, which would take the end of the block with it.
MAX_BYTES = 60_000
_MAX_LISTED_BYTES = 2_000


def format_line(words: str) -> SafeText:
    """Return one line in cairn's own voice."""
    return SafeText(defuse(one_line(words)))


def format_quote(source: str, text: str, max_bytes: int = _MAX_LISTED_BYTES) -> str:
    """Return somebody's text, under a line that says where it comes from."""
    return f"{format_line(source)}\n{clip(quote(text), max_bytes)}".rstrip()


def format_entry(entry: Entry, max_bytes: int = _MAX_LISTED_BYTES) -> str:
    title = entry.revision.title or ""
    text = entry.text
    if title not in text[: len(title) + 8]:
        text = f"{title}\n{text}"
    tags = "".join(f" #{tag}" for tag in entry.tags)
    return format_quote(f"{format_heading(entry)} {one_line(tags, 200)}", text, max_bytes)


def format_commit(hit: Hit, *, whole: bool = False) -> str:
    commit = hit.commit
    heading = f"[{commit.short_id}] commit by {commit.author_name}, {commit.created[:10]}"
    if hit.reverts:
        heading += f"; it reverts {hit.reverts.short_id}"
    if whole:
        parts = [format_quote(heading, commit.message, MAX_BYTES // 2)]
    else:
        parts = [format_quote(heading, f"{commit.subject}\n{commit.reason}")]
    revert = hit.reverted_by
    if revert:
        source = f"This was tried and reverted, because (says {revert.short_id}):"
        parts.append(format_quote(source, revert.reason or revert.subject))
    return "\n".join(parts)


def format_block(parts: Iterable[str], if_empty: str = "") -> SafeText:
    """Return the parts in one marked block or, if there are none, the line `if_empty`."""
    text = "\n\n".join(parts)
    if not text:
        return format_line(if_empty)
    return SafeText(wrap_in_block(clip(text, MAX_BYTES)))


def render_result(result: object) -> str:
    if isinstance(result, SafeText):
        return str(result)
    if isinstance(result, list) and result and all(isinstance(item, Entry) for item in result):
        return str(format_block(map(format_entry, result)))
    if not isinstance(result, str):
        result = json.dumps(result, ensure_ascii=False)
    return str(format_block([quote(result)]))
