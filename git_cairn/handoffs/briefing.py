"""A handoff in words, for whoever takes it up.

`quote` marks what somebody wrote, as opposed to what cairn says.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING

from git_cairn import when
from git_cairn.handoffs import abridgement
from git_cairn.handoffs.abridgement import Part
from git_cairn.handoffs.handoff import GOAL, Handoff, describe_position
from git_cairn.records.handoff import GitState, PullRequest
from git_cairn.text import one_line, pluralize

if TYPE_CHECKING:
    from git_cairn.handoffs.differences import Difference
    from git_cairn.handoffs.resumption import Resumption

Quote = Callable[[str], str]

INSTRUCTIONS = (
    "You are taking over unfinished work. Read the handoff and what has changed since it was saved;"
    " where they differ, the repository is right. Tell the user in two lines what the goal is and"
    " what you will do first. Do not repeat what was tried and did not work."
)
GO_ON = "Then start on the next steps."
WAIT = "Tell the user about each warning, and wait for a go-ahead before you change anything."
_MAX_PATHS_SHOWN = 30


def format_heading(handoff: Handoff) -> str:
    writer = _escape_name(handoff.writer)
    heading = f"[{handoff.id}] handoff by {writer}, {when.format_age(handoff.created)}"
    if handoff.task:
        heading += f"; task {_escape_name(handoff.task)}"
    if handoff.branch:
        heading += f"; branch {_escape_name(handoff.branch)}"
    return heading


def format_notice(handoff: Handoff) -> str:
    """Return the line with which a git hook points to a handoff."""
    title = one_line(handoff.title, 70)
    byline = f"{one_line(handoff.writer, 40)}, {when.format_age(handoff.created)}"
    return (
        f"cairn: this branch has an open handoff: {title} ({byline});"
        f" see `git cairn handoff resume {handoff.id[:8]}`"
    )


def format_in_full(resumption: Resumption, quote: Quote, *, brief: bool = False) -> str:
    """Return the prompt that `resume` prints. A `brief` one leaves out the saved git state."""
    handoff = resumption.handoff
    advice = WAIT if resumption.warnings else GO_ON
    paragraphs = [f"{INSTRUCTIONS} {advice}", f"{format_heading(handoff)}\n{quote(handoff.text)}"]
    if resumption.earlier:
        age = when.format_age(resumption.earlier.time)
        writer = _escape_name(resumption.earlier.writer)
        paragraphs.append(f"It was already resumed {age}, by {writer}.")
    if resumption.left_open:
        paragraphs.append("It stays open, since this is not its branch; resume it again there.")
    if resumption.changes:
        paragraphs.append(f"Since it was saved:\n{_format_changes(resumption.changes, quote)}")
    else:
        paragraphs.append("Nothing has changed since it was saved.")
    state = "\n".join(describe_recorded_state(handoff))
    if state and not brief:
        paragraphs.append(f"Git state when it was saved:\n{quote(state)}")
    return "\n\n".join(paragraphs)


def format_within(resumption: Resumption, quote: Quote, room: int) -> str:
    """Return the handoff in at most `room` bytes, or nothing if not even its outline fits."""
    handoff = resumption.handoff
    advice = f"To continue this work, run `git cairn handoff resume {handoff.id}`."
    if resumption.warnings:
        advice += f" {WAIT}"
    lines = [quote(handoff.text)]
    if resumption.changes:
        lines += ["Since it was saved:", _format_changes(resumption.changes, quote)]
    whole = "\n".join([*lines, advice])
    if len(whole.encode()) <= room:
        return whole

    warnings = "\n".join(f"- warning: {change.summary}" for change in resumption.warnings)
    other_changes = [change for change in resumption.changes if not change.warning]
    parts = [Part(part.name, quote(part.text)) for part in _split_sections(handoff)]
    parts.append(Part(abridgement.WARNINGS, warnings))
    parts.append(Part(abridgement.CHANGES, _format_changes(other_changes, quote)))
    return abridgement.abridge(parts, f"This is cut short. {advice}", room)


def read_section(handoff: Handoff, name: str) -> str:
    """Return what is written under that heading."""
    bodies = [
        part.text.partition("\n")[2] for part in _split_sections(handoff) if part.name == name
    ]
    return "\n".join(bodies).strip()


def describe_recorded_state(handoff: Handoff) -> list[str]:
    """Return lines for the git state and the workspace that were recorded."""
    lines = describe_state(handoff.state) if handoff.state else []
    carried = [patch.path for patch in handoff.revision.patches]
    lines += _format_list("carried", _add_remainder(carried[:_MAX_PATHS_SHOWN], len(carried)))
    for folder in handoff.revision.workspace:
        if folder.head:
            standing = describe_position(folder.branch, folder.head)
        elif folder.exists:
            standing = "there"
        else:
            standing = "missing"
        lines.append(one_line(f"{folder.kind} {folder.path}: {standing}"))
    return lines


def describe_state(state: GitState) -> list[str]:
    upstream = "none"
    if state.upstream:
        upstream = f"{state.upstream}, {state.ahead or 0} ahead, {state.behind or 0} behind"
    paths = [f"{file.status} {file.path}" for file in state.uncommitted[:_MAX_PATHS_SHOWN]]
    commits = [f"{commit.id[:9]} {commit.subject}" for commit in state.commits]
    trees = [
        f"{tree.path}: {describe_position(tree.branch, tree.head)}" for tree in state.worktrees
    ]
    requests = [_describe_pull_request(request) for request in state.pull_requests or ()]
    return [
        one_line(f"on {describe_position(state.branch, state.head)}"),
        one_line(f"upstream: {upstream}"),
        *_format_list("uncommitted", _add_remainder(paths, state.uncommitted_count)),
        *_format_list("stashes", _add_remainder(state.stashes, state.stash_count)),
        *_format_list("recent commits", commits),
        *_format_list("other work trees", trees),
        *_format_list("open pull requests", requests),
    ]


def describe_unshared_work(handoff: Handoff) -> list[str]:
    """Return a line for each kind of work that another clone will lack when it resumes this."""
    state = handoff.state or GitState()
    lines = []
    if state.unpushed:
        commits = [f"{commit.id[:9]} {commit.subject}" for commit in state.commits]
        examples = _list_examples(commits[: state.unpushed], state.unpushed)
        lines.append(f"{pluralize(state.unpushed, 'commit')} not pushed: {examples}")
    carried = {patch.path for patch in handoff.revision.patches}
    left_behind = state.uncommitted_count - len(carried)
    if left_behind:
        paths = [file.path for file in state.uncommitted if file.path not in carried]
        examples = _list_examples(paths[:10], left_behind)
        lines.append(f"{pluralize(left_behind, 'file')} uncommitted, and so not pushed: {examples}")
    if state.stash_count:
        stashes = pluralize(state.stash_count, "stash", "stashes")
        lines.append(f"{stashes}, which git does not push")
    return lines


def _list_examples(names: list[str], total: int) -> str:
    shown = [one_line(name, 80) for name in names]
    if total > len(names):
        shown.append("…")
    return ", ".join(shown)


def _describe_pull_request(request: PullRequest) -> str:
    where = f"draft, {request.branch}" if request.draft else request.branch
    return f"#{request.number} {request.title} ({where}) {request.url}"


def _format_list(heading: str, items: Sequence[str]) -> list[str]:
    if not items:
        return []
    return [f"{heading}:", *(f"  {one_line(item, 300)}" for item in items)]


def _add_remainder(items: Sequence[str], total: int) -> list[str]:
    """Return the items, and a last one that counts those that were left out."""
    if items and total > len(items):
        return [*items, f"… and {total - len(items):,} more"]
    return list(items)


def _format_changes(changes: Iterable[Difference], quote: Quote) -> str:
    lines = []
    for change in changes:
        summary = f"warning: {change.summary}" if change.warning else change.summary
        if change.details:
            details = "\n".join(_add_remainder(change.details, change.total))
            lines += [f"- {summary}:", quote(details)]
        else:
            lines.append(f"- {summary}")
    return "\n".join(lines)


def _split_sections(handoff: Handoff) -> list[Part]:
    """Split the text by the outline that the save recorded."""
    lines = handoff.text.split("\n")
    sections = handoff.revision.sections
    title = Part(abridgement.TITLE, f"# {handoff.title}")
    if not sections:
        return [title, Part(GOAL, "\n".join(lines[1:]))]
    starts = [int(section.line) - 1 for section in sections]
    ends = [*starts[1:], len(lines)]
    # Whatever precedes the first section has no name, and so is cut before any of them.
    parts = [title, Part("", "\n".join(lines[1 : starts[0]]))]
    for section, start, end in zip(sections, starts, ends, strict=True):
        name = "" if section.name in abridgement.RESERVED_NAMES else section.name
        parts.append(Part(name, "\n".join(lines[start:end])))
    return parts


def _escape_name(name: str) -> str:
    """Return a stored name for cairn's own line, where it must not open a tag."""
    return one_line(name, 60).replace("<", "‹").replace("＜", "‹")
