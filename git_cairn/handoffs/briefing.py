"""A handoff in words for whoever takes it up. `quoted` marks what somebody wrote, as opposed to what cairn says."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

from git_cairn import when
from git_cairn.handoffs.handoff import (
    DECISIONS,
    FILES,
    GOAL,
    QUESTIONS,
    STATE,
    STEPS,
    TRIED,
    Handoff,
    position,
)
from git_cairn.records.entry import Entry
from git_cairn.text import one_line

if TYPE_CHECKING:
    from git_cairn.handoffs.changes import Change
    from git_cairn.handoffs.resumption import Resumption

Quote = Callable[[str], str]

INSTRUCTIONS = (
    "You are taking over unfinished work. Read the handoff and what has changed since it was saved; where they differ,"
    " the repository is right. Tell the user in two lines what the goal is and what you will do first."
    " Do not repeat what was tried and did not work."
)
GO_ON = "Then start on the next steps."
WAIT = "Tell the user about each warning, and wait for a go-ahead before you change anything."
_AFTER_THE_ESSENTIALS = (STATE, TRIED, DECISIONS, QUESTIONS, FILES)
_WORTH_SHOWING, _PATHS_SHOWN = 80, 30


def format_heading(handoff: Handoff) -> str:
    about = [
        f"{word} {_own(name)}"
        for word, name in (("task", handoff.task), ("branch", handoff.branch))
        if name
    ]
    return "; ".join(
        [
            f"[{handoff.id}] handoff by {_own(handoff.writer)}, {when.format_age(handoff.created)}",
            *about,
        ]
    )


def format_notice(handoff: Handoff) -> str:
    """For a git hook."""
    about = f"{one_line(handoff.title, 70)} ({one_line(handoff.writer, 40)}, {when.format_age(handoff.created)})"
    return f"cairn: this branch has an open handoff: {about}; see `git cairn handoff resume {handoff.id[:8]}`"


def format_in_full(resumption: Resumption, quoted: Quote, *, brief: bool = False) -> str:
    handoff, earlier = resumption.handoff, resumption.earlier
    parts = [
        f"{INSTRUCTIONS} {WAIT if resumption.warnings else GO_ON}",
        f"{format_heading(handoff)}\n{quoted(handoff.text)}",
    ]
    if earlier:
        parts.append(
            f"It was already resumed {when.format_age(earlier.body['time'])}, by {_own(Entry(earlier).writer)}."
        )
    changes = _told(resumption.changes, quoted)
    parts.append(
        f"Since it was saved:\n{changes}" if changes else "Nothing has changed since it was saved."
    )
    if not brief and (state := "\n".join(describe_recorded_state(handoff))):
        parts.append(f"Git state when it was saved:\n{quoted(state)}")
    return "\n\n".join(parts)


def format_within(resumption: Resumption, quoted: Quote, room: int) -> str:
    """In at most `room` bytes. What matters most takes its room first, and the order stays the writer's."""
    handoff, warnings = resumption.handoff, resumption.warnings
    advice = f"To continue this work, run `git cairn handoff resume {handoff.id}`."
    advice += f" {WAIT}" if warnings else ""
    changes = _told(resumption.changes, quoted)
    full = "\n".join(
        filter(None, (quoted(handoff.text), changes and f"Since it was saved:\n{changes}", advice))
    )
    if _size(full) <= room:
        return full
    advice = f"This is cut short. {advice}"
    alarm = "\n".join(f"- warning: {change.summary}" for change in warnings)
    parts = [(name, quoted(text)) for name, text in _sections(handoff)]
    parts += [
        ("warnings", alarm),
        ("changes", _told((c for c in resumption.changes if not c.warning), quoted)),
    ]
    left, kept = room - _size(advice), dict[int, str]()
    # The essentials share the room evenly, the shortest first, so that a long goal cannot crowd out the next steps.
    essentials = [
        n
        for n, (name, text) in enumerate(parts)
        if text and name in ("title", GOAL, STEPS, "warnings")
    ]
    for done, n in enumerate(sorted(essentials, key=lambda n: _size(parts[n][1]))):
        kept[n] = _cut(parts[n][1], left // (len(essentials) - done) - 1)
        left -= _size(kept[n]) + 1
    order = (*_AFTER_THE_ESSENTIALS[:3], "changes", *_AFTER_THE_ESSENTIALS[3:])
    rest = sorted(
        set(range(len(parts))) - set(kept), key=lambda n: (*order, parts[n][0]).index(parts[n][0])
    )
    for n in rest:
        share = left - 1 if n == rest[-1] or _size(parts[n][1]) < left * 0.6 else int(left * 0.6)
        if parts[n][1] and share >= min(_WORTH_SHOWING, _size(parts[n][1])):
            kept[n] = _cut(parts[n][1], share)
            left -= _size(kept[n]) + 1
    text = "\n".join([*filter(None, map(kept.get, range(len(parts)))), advice])
    return text if _size(text) <= room else ""


def read_section(handoff: Handoff, name: str) -> str:
    """What is written under that heading."""
    return "\n".join(
        text.partition("\n")[2] for its_name, text in _sections(handoff) if its_name == name
    ).strip()


def describe_recorded_state(handoff: Handoff) -> list[str]:
    """The git state and the workspace that were recorded."""
    lines = describe_state(handoff.state)
    for place in handoff.body.get("workspace", ()):
        found = position(place) if place.get("head") else "there" if place["exists"] else "missing"
        lines.append(one_line(f"{place['kind']} {place['path']}: {found}"))
    return lines


def describe_state(state: dict[str, Any]) -> list[str]:
    if not state:
        return []
    upstream = state.get("upstream")
    tracking = (
        f"{upstream}, {state.get('ahead') or 0} ahead, {state.get('behind') or 0} behind"
        if upstream
        else "none"
    )
    lines = [f"on {position(state)}", f"upstream: {tracking}"]
    paths = [f"{change['status']} {change['path']}" for change in state.get("uncommitted", ())]
    requests = [
        f"#{one['number']} {one['title']} ({'draft, ' * one['draft']}{one['branch']}) {one['url']}"
        for one in state.get("pull_requests") or ()
    ]
    for name, items, count in (
        ("uncommitted", paths[:_PATHS_SHOWN], state.get("uncommitted_count")),
        ("stashes", state.get("stashes", ()), state.get("stash_count")),
        (
            "recent commits",
            [f"{one['id'][:9]} {one['subject']}" for one in state.get("commits", ())],
            0,
        ),
        (
            "other work trees",
            [f"{one['path']}: {position(one)}" for one in state.get("worktrees", ())],
            0,
        ),
        ("open pull requests", requests, 0),
    ):
        if items:
            lines += [
                f"{name}:",
                *(f"  {one_line(item, 300)}" for item in _with_rest(items, count or 0)),
            ]
    return [line if line.startswith("  ") else one_line(line) for line in lines]


def _with_rest(items: Sequence[str], count: int) -> list[str]:
    return [*items, *([f"… and {count - len(items):,} more"] if count > len(items) else [])]


def _told(changes: Iterable[Change], quoted: Quote) -> str:
    lines = []
    for change in changes:
        lines.append(
            f"- {'warning: ' * change.warning}{change.summary}{':' * bool(change.details)}"
        )
        lines += (
            [quoted("\n".join(_with_rest(change.details, change.total)))] if change.details else []
        )
    return "\n".join(lines)


def _sections(handoff: Handoff) -> Iterator[tuple[str, str]]:
    """By the outline that the save recorded. Whatever precedes the first section is cut before any of them."""
    lines, outline = handoff.text.split("\n"), handoff.body.get("sections", [])
    starts = [int(section["line"]) - 1 for section in outline]
    yield "title", f"# {handoff.title}"
    yield "" if outline else GOAL, "\n".join(lines[1 : starts[0] if starts else None])
    for section, start, end in zip(outline, starts, [*starts[1:], None], strict=False):
        name = section["name"]
        yield "" if name in ("title", "warnings", "changes") else name, "\n".join(lines[start:end])


def _cut(text: str, room: int) -> str:
    if _size(text) <= room:
        return text
    kept = text.encode()[: max(room - 4, 0)].decode(errors="ignore").rstrip("|\n ")
    return f"{kept} …" if kept else ""


def _size(text: str) -> int:
    return len(text.encode())


def _own(name: str) -> str:
    """A stored name inside cairn's own line, where it must not open a tag."""
    return one_line(name, 60).replace("<", "‹").replace("＜", "‹")
