"""A review as Markdown for a pull request, within a size."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from git_cairn.code.drift.alarms import describe_alarms
from git_cairn.handoffs import briefing
from git_cairn.handoffs.handoff import GOAL, STEPS, Handoff
from git_cairn.records.entry import Anchor, Entry
from git_cairn.records.session import SessionRevision
from git_cairn.review.markdown import format_code, format_fence, format_inline, format_quote
from git_cairn.review.report import Forgetting, Review, Revision
from git_cairn.text import pluralize

if TYPE_CHECKING:
    from git_cairn.code.drift.explanation import Change, Stale
    from git_cairn.docs.stale.finder import StaleLine
    from git_cairn.history.setbacks import Setback

MARKER = "<!-- git-cairn review -->"
MAX_SIZE = 65_536
MIN_SIZE = 1_000
RELATED_SHOWN = 10
NOTHING = f"{MARKER}\n**git cairn**: this change no longer bears on any memory.\n"
_MAX_TEXT = 1_000
_MAX_PLACES = 3
# When space is short, every section gets one item, then three, before any gets the rest.
_ROUNDS = (1, 3, None)
HOLDING_HEADING = "Code changed, but they still hold"
_OUTDATED_ADVICE = (
    "If the change is meant, run `git cairn revise ID` or `git cairn forget ID`."
    " If the memory is true after all, `git cairn confirm ID`."
)
_DOUBTFUL_ADVICE = (
    "If it still holds, run `git cairn confirm ID`."
    " If not, `git cairn revise ID` or `git cairn forget ID`."
)
_STRANDED_ADVICE = (
    "Dead ends are worth keeping. To keep one, run `git cairn attach ID` on the default branch."
)
SETBACKS = "Earlier work undone"
STALE_LINES = "Docs that name what this removes"
UNAPPROVED = "Waiting for a second person"
_UNAPPROVED_ADVICE = (
    "Other people's agents get these once somebody else has checked out this branch and run"
    " `git cairn inbox accept ID`."
)


class Section(NamedTuple):
    heading: str
    noun: str
    items: Sequence[Any]
    render: Callable[[Any], str]
    advice: str = ""
    limit: int | None = None


def render_comment(review: Review, size: int = MAX_SIZE) -> str:
    """Return the comment, which is empty if there is nothing to say."""
    if review.is_empty:
        return ""
    still_valid = "Still valid, about this code"
    sections = [
        Section("Outdated", "outdated", review.outdated, _render_stale, _OUTDATED_ADVICE),
        Section("Doubtful", "doubtful", review.doubtful, _render_stale, _DOUBTFUL_ADVICE),
        Section(SETBACKS, "undone", review.warnings.setbacks, _render_setback),
        Section(STALE_LINES, "in docs", review.warnings.stale_lines, _render_stale_line),
        Section(UNAPPROVED, "unapproved", review.unapproved, _render_memory, _UNAPPROVED_ADVICE),
        Section("Added", "added", review.added, _render_memory),
        Section("Revised", "revised", review.revised, _render_revision),
        Section("Forgotten", "forgotten", review.forgotten, _render_forgetting),
        Section(HOLDING_HEADING, "that hold", review.holding, _render_memory, limit=RELATED_SHOWN),
        Section(still_valid, "related", review.related, _render_memory, limit=RELATED_SHOWN),
        Section("Handoff", "handoff", review.handoffs, _render_handoff),
        Section("Conversations", "conversation", review.sessions, _render_session),
    ]
    command = f"`git cairn review {review.base[:12]}..{review.head[:12]} --json`"
    return _fit_sections(render_headline(review), sections, size, command)


def render_stranded(stranded: Sequence[Entry], size: int = MAX_SIZE) -> str:
    """Return the comment for a pull request that was closed unmerged."""
    if not stranded:
        return ""
    amount = pluralize(len(stranded), "memory", "memories")
    headline = f"this pull request was closed unmerged, which strands {amount}."
    section = Section("Stranded", "stranded", stranded, _render_memory, _STRANDED_ADVICE)
    return _fit_sections(headline, [section], size, "`git cairn list --all-branches`")


def render_headline(review: Review) -> str:
    counts = review.counts
    clauses = []
    alarms = describe_alarms([item.entry for item in review.affected])
    if alarms:
        clauses.append(f"makes {alarms}")
    for verb, name in (("adds", "added"), ("revises", "revised"), ("forgets", "forgotten")):
        if counts[name] and clauses:
            clauses.append(f"{verb} {counts[name]:,}")
        elif counts[name]:
            clauses.append(f"{verb} {pluralize(counts[name], 'memory', 'memories')}")
    clauses += review.warnings.list_clauses()
    if not clauses:
        return "this change makes no memory outdated or doubtful."
    if len(clauses) == 1:
        return f"this change {clauses[0]}."
    return f"this change {', '.join(clauses[:-1])} and {clauses[-1]}."


def describe_fate(anchor: Anchor) -> str:
    return "is gone" if anchor.state == "gone" else "changed"


def _fit_sections(headline: str, sections: list[Section], size: int, command: str) -> str:
    """Return as much as fits in `size`, and name the `command` that shows the rest."""
    opening = f"{MARKER}\n**git cairn**: {headline}"
    shown: list[list[str]] = [[] for _ in sections]
    room = size - _measure(opening) - _measure(_describe_left_out(sections, shown, command))
    for count in _ROUNDS:
        for section, texts in zip(sections, shown, strict=True):
            items = section.items[: section.limit]
            for item in items[len(texts) : count]:
                text = section.render(item)
                cost = _measure(text)
                if not texts:
                    cost += _measure(f"### {section.heading}") + _measure(section.advice)
                if cost > room:
                    break
                room -= cost
                texts.append(text)
    blocks = [opening]
    for section, texts in zip(sections, shown, strict=True):
        if texts:
            blocks += [f"### {section.heading}", *texts, section.advice]
    blocks.append(_describe_left_out(sections, shown, command))
    return "\n\n".join(filter(None, blocks)) + "\n"


def _describe_left_out(sections: list[Section], shown: list[list[str]], command: str) -> str:
    counts = []
    for section, texts in zip(sections, shown, strict=True):
        missing = len(section.items) - len(texts)
        if missing and section.noun in ("handoff", "conversation"):
            counts.append(pluralize(missing, section.noun))
        elif missing:
            counts.append(f"{missing:,} {section.noun}")
    if not counts:
        return ""
    return f"Left out for size: {', '.join(counts)}. {command} has everything."


def _measure(block: str) -> int:
    """Return a block's size in bytes, which are never fewer than GitHub's characters."""
    return len(block.encode(errors="replace")) + 2


def _render_byline(entry: Entry) -> str:
    what = f"**{format_inline(entry.type)}** {format_code(entry.id)}"
    byline = f"{what} by {format_inline(entry.writer, 80)}, {entry.updated[:10]}"
    if entry.revision.everywhere:
        byline += ", for every branch"
    return byline


def _render_place(anchor: Anchor) -> str:
    if anchor.state in (None, "fresh"):
        return format_code(anchor.spec)
    return f"{format_code(anchor.spec)} ({anchor.state})"


def _render_places(entry: Entry) -> str:
    if entry.applies_to and not entry.anchors:
        return f", about {', '.join(map(format_code, entry.applies_to[:_MAX_PLACES]))}"
    if not entry.anchors:
        return ""
    places = [_render_place(anchor) for anchor in entry.anchors[:_MAX_PLACES]]
    if len(entry.anchors) > _MAX_PLACES:
        places.append("…")
    return f", on {', '.join(places)}"


def _render_memory(entry: Entry) -> str:
    return _quote_under(_render_byline(entry) + _render_places(entry), entry)


def _quote_under(byline: str, entry: Entry) -> str:
    return f"{byline}\n{format_quote(entry.text, _MAX_TEXT)}"


def _render_stale(stale: Stale) -> str:
    blocks = [_quote_under(_render_byline(stale.entry), stale.entry)]
    blocks.append(f"Why: {format_code(stale.entry.reason or '')}")
    blocks += [_render_change(change) for change in stale.changes[:_MAX_PLACES]]
    if len(stale.changes) > _MAX_PLACES:
        blocks.append(f"… and {pluralize(len(stale.changes) - _MAX_PLACES, 'more place')}")
    return "\n\n".join(blocks)


def _render_change(change: Change) -> str:
    text = f"{format_code(change.anchor.spec)} {describe_fate(change.anchor)}"
    if change.commit:
        text += f" in {change.commit.id[:9]} ({format_inline(change.commit.subject, 100)})"
    if change.note:
        text += f": {format_inline(change.note, 200)}"
    if change.diff:
        text += f"\n{format_fence(change.diff, 'diff')}"
    return text


def _render_setback(setback: Setback) -> str:
    quoted = format_quote(f"{setback.subject}\n{setback.reason}", _MAX_TEXT)
    return f"{format_code(setback.path)} {setback.headline}\n{quoted}"


def _render_stale_line(line: StaleLine) -> str:
    text = f"{format_code(f'{line.path}:{line.line}')} names {format_code(line.name)}"
    if line.commit:
        text += f", which was removed in {line.commit[:9]}"
    return f"{text}\n{format_quote(line.text, _MAX_TEXT // 2)}"


def _render_revision(revision: Revision) -> str:
    entry = revision.entry
    if not revision.reworded:
        return _quote_under(f"{_render_byline(entry)}{_render_places(entry)}; same words", entry)
    before = format_quote(revision.before.text, _MAX_TEXT // 2)
    return f"{_render_memory(entry)}\n\nIt said:\n{before}"


def _render_forgetting(forgetting: Forgetting) -> str:
    memory = _quote_under(_render_byline(forgetting.entry), forgetting.entry)
    text = f"{memory}\n\nForgotten by {format_inline(forgetting.by.writer, 80)}"
    if forgetting.why:
        text += f": {format_inline(forgetting.why, 300)}"
    return text


def _render_handoff(handoff: Handoff) -> str:
    byline = f"**handoff** {format_code(handoff.id)} by {format_inline(handoff.writer, 80)}"
    title = format_inline(handoff.title, 200)
    blocks = [f"{byline}, {handoff.created[:10]}, {handoff.status}: {title}"]
    for name in (GOAL, STEPS):
        text = briefing.read_section(handoff, name)
        if text:
            blocks.append(f"{name}:\n{format_quote(text, _MAX_TEXT // 2)}")
    return "\n\n".join(blocks)


def _render_session(entry: Entry) -> str:
    session = entry.row.record_as(SessionRevision)
    byline = f"**session** {format_code(entry.id)} by {format_inline(entry.writer, 80)}"
    if session.title:
        byline += f": {format_inline(session.title, 200)}"
    text = session.summary if session.summary.strip() else session.text
    return f"{byline}\n{format_quote(text, _MAX_TEXT // 2, 6)}"
