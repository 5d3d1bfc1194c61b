"""How an entry looks in a terminal."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from click import style

from git_cairn import when
from git_cairn.records.entry import STALE, Anchor, Entry
from git_cairn.records.revision import SHARED
from git_cairn.text import one_line, strip_controls

_LINES, _CHARACTERS = 6, 700


def heading(entry: Entry) -> str:
    """ID, type, age and writer, then whatever a reader should be wary of."""
    about = [one_line(entry.type), when.format_age(entry.updated), one_line(entry.writer, 60)]
    notes = [
        *([entry.scope] if entry.scope != SHARED else []),
        *(["pinned"] if entry.body.get("pinned") else []),
        *(["waiting"] if entry.waiting else []),
        *(f"#{one_line(tag, 40)}" for tag in entry.tags),
    ]
    alarms = [
        *([f"stale: {entry.drift}"] if entry.stale else []),
        *(["superseded"] if entry.body.get("superseded") else []),
        *(["conflict"] if entry.rivals else []),
        *(["forgotten"] if entry.forgotten else []),
        *(["expired"] if entry.expired else []),
        *([f"contradicted by {', '.join(entry.contradicted_by)}"] if entry.contradicted_by else []),
    ]
    parts = [style(entry.id, fg="yellow"), style(" · ".join(about), dim=True)]
    parts += [style(" ".join(notes), fg="cyan")] if notes else []
    return "  ".join([*parts, *(style(f"[{alarm}]", fg="red") for alarm in alarms)])


def place(anchor: Anchor) -> str:
    state = f" ({anchor.state})" if anchor.state not in (None, "fresh") else ""
    return style(one_line(anchor.spec) + state, fg="red" if anchor.state in STALE else "green")


def indented(text: str, *, whole: bool = True) -> list[str]:
    """Stored text never starts at the margin, so it cannot pass for a heading."""
    full = strip_controls(text).strip("\n")
    cut = full if whole else "\n".join(full[:_CHARACTERS].split("\n")[:_LINES])
    return [
        f"    {line}".rstrip() for line in (cut if cut == full else f"{cut.rstrip()} …").split("\n")
    ]


def entry_lines(entry: Entry, *, whole: bool = False) -> list[str]:
    lines = [heading(entry), *indented(entry.text, whole=whole)]
    if entry.kind == "doc":
        source = entry.body.get("source", "") + (
            f":{entry.body['line']}" if "tracked" in entry.body else ""
        )
        lines.append(
            f"    in {style(one_line(entry.body['title'], 100), fg='green')}  {one_line(source)}".rstrip()
        )
    return lines + ([f"    on {', '.join(map(place, entry.anchors))}"] if entry.anchors else [])


def entries_lines(entries: Iterable[Entry], *, whole: bool = False) -> Iterator[str]:
    for entry in entries:
        yield from entry_lines(entry, whole=whole)
