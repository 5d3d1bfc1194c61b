"""From whatever a tool returns to text that is safe before a model."""

import json
from collections.abc import Iterable

from git_cairn.context.memories import format_heading
from git_cairn.context.quotes import clip, defuse, quote, wrap_in_block
from git_cairn.mcp.tool import Ready
from git_cairn.records.entry import Entry
from git_cairn.text import one_line

# Claude Code cuts a result at 25,000 tokens, which would take the end of the block with it.
MAX_BYTES = 60_000
_LISTED_BYTES = 2_000


def line(words: str) -> Ready:
    """In cairn's own voice."""
    return Ready(defuse(one_line(words)))


def attributed(source: str, text: str, room: int = _LISTED_BYTES) -> str:
    """Somebody's text, under a line that says where it comes from."""
    return f"{line(source)}\n{clip(quote(text), room)}".rstrip()


def entry(found: Entry, room: int = _LISTED_BYTES) -> str:
    title = found.body.get("title", "")
    text = found.text if title in found.text[: len(title) + 8] else f"{title}\n{found.text}"
    tags = "".join(f" #{tag}" for tag in found.tags)
    return attributed(f"{format_heading(found)} {one_line(tags, 200)}", text, room)


def enclosed(parts: Iterable[str]) -> Ready:
    return Ready(wrap_in_block(clip("\n\n".join(parts), MAX_BYTES)))


def rendered(result: object) -> str:
    if isinstance(result, Ready):
        return str(result)
    if isinstance(result, list) and result and all(isinstance(one, Entry) for one in result):
        return str(enclosed(map(entry, result)))
    return str(
        enclosed(
            [quote(result if isinstance(result, str) else json.dumps(result, ensure_ascii=False))]
        )
    )
