"""A review as Markdown for a pull request, within a size."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from git_cairn.handoffs import briefing
from git_cairn.handoffs.handoff import GOAL, STEPS, Handoff
from git_cairn.records.entry import Anchor, Entry
from git_cairn.review.markdown import code, fenced, inline, quotation
from git_cairn.review.report import Forgetting, Review, Revision
from git_cairn.text import pluralize

if TYPE_CHECKING:
    from git_cairn.code.drift.explanation import Change, Stale

MARKER = "<!-- git-cairn review -->"
MAX_SIZE, MIN_SIZE, RELATED_SHOWN = 65_536, 1_000, 10
NOTHING = f"{MARKER}\n**git cairn**: this change no longer bears on any memory.\n"
_TEXT, _PLACES = 1_000, 3
# Every section gets this many items before any gets more.
_FIRST_ROUND = 3


class Section(NamedTuple):
    heading: str
    noun: str
    items: Sequence[Any]
    render: Callable[[Any], str]
    advice: str = ""
    most: int | None = None


def render_comment(review: Review, size: int = MAX_SIZE) -> str:
    """Empty if there is nothing to say."""
    sections = [
        Section(
            *("Made stale", "stale", review.stale, _stale),
            "If it still holds, run `git cairn confirm ID`. If not, `git cairn revise ID` or `git cairn forget ID`.",
        ),
        Section("Added", "added", review.added, _memory),
        Section("Revised", "revised", review.revised, _revision),
        Section("Forgotten", "forgotten", review.forgotten, _forgetting),
        Section(
            "Still valid, about this code", "related", review.related, _memory, most=RELATED_SHOWN
        ),
        Section("Handoff", "handoff", review.handoffs, _handoff),
        Section("Conversations", "conversation", review.sessions, _digest),
    ]
    rest = f"`git cairn review {review.base[:12]}..{review.head[:12]} --json`"
    return "" if review.is_empty else _packed(render_headline(review), sections, size, rest)


def stranded(found: Sequence[Entry], size: int = MAX_SIZE) -> str:
    lead = f"this pull request was closed unmerged, which strands {pluralize(len(found), 'memory', 'memories')}."
    advice = (
        "Dead ends are worth keeping. To keep one, run `git cairn attach ID` on the default branch."
    )
    section = Section("Stranded", "stranded", found, _memory, advice)
    return _packed(lead, [section], size, "`git cairn list --all-branches`") if found else ""


def render_headline(review: Review) -> str:
    counts = review.counts
    said = (
        [f"makes {pluralize(counts['stale'], 'memory', 'memories')} stale"] if review.stale else []
    )
    for verb, name in (("adds", "added"), ("revises", "revised"), ("forgets", "forgotten")):
        if counts[name]:
            said.append(
                f"{verb} {counts[name]:,}"
                if said
                else f"{verb} {pluralize(counts[name], 'memory', 'memories')}"
            )
    if not said:
        return "this change makes no memory stale."
    return f"this change {', '.join(said[:-1])}{' and ' * (len(said) > 1)}{said[-1]}."


def _packed(lead: str, sections: list[Section], size: int, rest: str) -> str:
    """The size is counted in bytes, which are never fewer than GitHub's characters."""
    opening = f"{MARKER}\n**git cairn**: {lead}"
    shown: list[list[str]] = [[] for _ in sections]
    room = size - _cost(opening) - _cost(_left_out(sections, shown, rest))
    for most in (1, _FIRST_ROUND, None):
        for section, texts in zip(sections, shown, strict=True):
            for item in section.items[: section.most][len(texts) : most]:
                text = section.render(item)
                cost = _cost(text) + (
                    0 if texts else _cost(f"### {section.heading}") + _cost(section.advice)
                )
                if cost > room:
                    break
                room -= cost
                texts.append(text)
    blocks = [opening]
    for section, texts in zip(sections, shown, strict=True):
        blocks += [f"### {section.heading}", *texts, section.advice] if texts else []
    return "\n\n".join(filter(None, (*blocks, _left_out(sections, shown, rest)))) + "\n"


def _left_out(sections: list[Section], shown: list[list[str]], rest: str) -> str:
    missing = (
        (len(section.items) - len(texts), section.noun)
        for section, texts in zip(sections, shown, strict=True)
    )
    counts = [
        pluralize(count, noun) if noun in ("handoff", "conversation") else f"{count:,} {noun}"
        for count, noun in missing
        if count
    ]
    return f"Left out for size: {', '.join(counts)}. {rest} has everything." if counts else ""


def _cost(block: str) -> int:
    return len(block.encode(errors="replace")) + 2


def _byline(entry: Entry) -> str:
    reach = ", for every branch" if entry.body.get("everywhere") else ""
    return f"**{inline(entry.type)}** {code(entry.id)} by {inline(entry.writer, 80)}, {entry.updated[:10]}{reach}"


def _place(anchor: Anchor) -> str:
    return code(anchor.spec) + (f" ({anchor.state})" if anchor.state not in (None, "fresh") else "")


def _places(entry: Entry) -> str:
    more = ", …" * (len(entry.anchors) > _PLACES)
    return f", on {', '.join(map(_place, entry.anchors[:_PLACES]))}{more}" if entry.anchors else ""


def _memory(entry: Entry) -> str:
    return f"{_byline(entry)}{_places(entry)}\n{quotation(entry.text, _TEXT)}"


def _stale(found: Stale) -> str:
    more = (
        [f"… and {pluralize(len(found.changes) - _PLACES, 'more place')}"]
        if found.changes[_PLACES:]
        else []
    )
    memory = f"{_byline(found.entry)}\n{quotation(found.entry.text, _TEXT)}"
    return "\n\n".join([memory, *map(_change, found.changes[:_PLACES]), *more])


def _change(change: Change) -> str:
    line = f"{code(change.anchor.spec)} {'is gone' if change.anchor.state == 'gone' else 'changed'}"
    if commit := change.commit:
        line += f" in {commit.id[:9]} ({inline(commit.subject, 100)})"
    line += f": {inline(change.note, 200)}" if change.note else ""
    return f"{line}\n{fenced(change.diff, 'diff')}" if change.diff else line


def _revision(revision: Revision) -> str:
    if not revision.reworded:
        return f"{_byline(revision.entry)}{_places(revision.entry)}; same words\n{quotation(revision.entry.text, _TEXT)}"
    return f"{_memory(revision.entry)}\n\nIt said:\n{quotation(revision.before.text, _TEXT // 2)}"


def _forgetting(found: Forgetting) -> str:
    why = f": {inline(found.why, 300)}" if found.why else ""
    memory = f"{_byline(found.entry)}\n{quotation(found.entry.text, _TEXT)}"
    return f"{memory}\n\nForgotten by {inline(found.by.writer, 80)}{why}"


def _handoff(handoff: Handoff) -> str:
    about = f"{code(handoff.id)} by {inline(handoff.writer, 80)}, {handoff.created[:10]}, {handoff.status}"
    essentials = (
        f"{name}:\n{quotation(text, _TEXT // 2)}"
        for name in (GOAL, STEPS)
        if (text := briefing.read_section(handoff, name))
    )
    return "\n\n".join([f"**handoff** {about}: {inline(handoff.title, 200)}", *essentials])


def _digest(entry: Entry) -> str:
    title = f": {inline(entry.body['title'], 200)}" if entry.body.get("title") else ""
    summary = entry.body.get("summary")
    text = summary if isinstance(summary, str) and summary.strip() else entry.text
    return f"**session** {code(entry.id)} by {inline(entry.writer, 80)}{title}\n{quotation(text, _TEXT // 2, 6)}"
