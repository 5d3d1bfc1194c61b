"""How an entry looks in a terminal."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from click import style

from git_cairn import when
from git_cairn.records.doc import DocSection
from git_cairn.records.entry import OUTDATED, STALE, Anchor, Entry
from git_cairn.records.revision import SHARED
from git_cairn.text import one_line, pluralize, strip_controls

_MAX_LINES = 6
_MAX_CHARACTERS = 700


def format_id(entry_id: str | None) -> str:
    return style(entry_id, fg="yellow")


def format_heading(entry: Entry) -> str:
    """Return the ID, type, age and writer, and then whatever a reader should be wary of."""
    facts = [one_line(entry.type), when.format_age(entry.updated), one_line(entry.writer, 60)]
    parts = [format_id(entry.id), style(" · ".join(facts), dim=True)]
    labels = _list_labels(entry)
    if labels:
        parts.append(style(" ".join(labels), fg="cyan"))
    parts += [style(f"[{alarm}]", fg="red") for alarm in _list_alarms(entry)]
    return "  ".join(parts)


def _list_labels(entry: Entry) -> list[str]:
    labels = []
    if entry.scope != SHARED:
        labels.append(entry.scope)
    if entry.revision.pinned:
        labels.append("pinned")
    if entry.waiting:
        labels.append("waiting")
    return labels + [f"#{one_line(tag, 40)}" for tag in entry.tags]


def _list_alarms(entry: Entry) -> list[str]:
    revision = entry.revision
    alarms = []
    if entry.verdict and entry.alarming:
        alarms.append(entry.verdict)
    if isinstance(revision, DocSection) and revision.superseded:
        alarms.append("superseded")
    if entry.rivals:
        alarms.append("conflict")
    if entry.forgotten:
        alarms.append("forgotten")
    if entry.expired:
        alarms.append("expired")
    if entry.contradicted_by:
        alarms.append(f"contradicted by {', '.join(entry.contradicted_by)}")
    return alarms


def format_anchor(anchor: Anchor) -> str:
    text = one_line(anchor.spec)
    if anchor.state not in (None, "fresh"):
        text += f" ({anchor.state})"
    colour = "yellow" if anchor.state in STALE else "green"
    return style(text, fg=colour)


def format_reason(entry: Entry) -> str:
    """Return the verdict of a memory that is outdated or doubtful, with its reason."""
    colour = "red" if entry.verdict == OUTDATED else "yellow"
    return f"{style(f'{entry.verdict}:', fg=colour)} {one_line(entry.reason or '')}"


def indent_text(text: str, *, whole: bool = True) -> list[str]:
    """Return the lines of stored text, indented so that none can pass for a heading."""
    text = strip_controls(text).strip("\n")
    if not whole:
        start = "\n".join(text[:_MAX_CHARACTERS].split("\n")[:_MAX_LINES])
        if start != text:
            text = f"{start.rstrip()} …"
    return [f"    {line}".rstrip() for line in text.split("\n")]


def format_entry(entry: Entry, *, whole: bool = False) -> list[str]:
    lines = [format_heading(entry), *indent_text(entry.text, whole=whole)]
    if isinstance(entry.revision, DocSection):
        lines.append(_format_doc_source(entry.revision))
    if entry.anchors:
        lines.append(f"    on {', '.join(map(format_anchor, entry.anchors))}")
    if entry.applies_to:
        patterns = style(one_line(", ".join(entry.applies_to)), fg="green")
        lines.append(f"    about {patterns}")
    if entry.alarming:
        lines.append(f"    {format_reason(entry)}")
    return lines


def _format_doc_source(section: DocSection) -> str:
    title = style(one_line(section.title or "", 100), fg="green")
    source = section.source
    if section.tracked is not None:
        source += f":{section.line}"
    return f"    in {title}  {one_line(source)}".rstrip()


def format_entries(entries: Iterable[Entry], *, whole: bool = False) -> Iterator[str]:
    for entry in entries:
        yield from format_entry(entry, whole=whole)


def format_facts(facts: Iterable[tuple[str, str | None]]) -> Iterator[str]:
    """Yield a line for each name that has a value."""
    for name, value in facts:
        if value:
            yield f"{style(name.ljust(8), dim=True)} {one_line(value)}"


def count_memories(count: int) -> str:
    return pluralize(count, "memory", "memories")
