"""What hooks and reviews say and do about the memories that a change affects."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from git_cairn.records.entry import DOUBTFUL, OUTDATED, STALE, Entry
from git_cairn.text import one_line, pluralize

MAX_NAMED_IN_A_NOTICE = 5
# What a commit or a pull request may be stopped for.
STOP_STALE = "stale"
STOP_OUTDATED = OUTDATED


def sort_by_urgency(memories: Iterable[Entry]) -> list[Entry]:
    """Put the outdated first, then the doubtful, and otherwise keep the order."""
    return sorted(memories, key=lambda entry: -entry.urgency)


def should_stop(affected: Iterable[Entry], level: str | None) -> bool:
    """Whether a change that affects these memories is to be stopped, at this level."""
    if level == STOP_OUTDATED:
        return any(entry.verdict == OUTDATED for entry in affected)
    return level == STOP_STALE and any(entry.stale for entry in affected)


def format_notice(
    affected: Sequence[Entry],
    cause: str,
    command: str = "git cairn drift",
    *,
    all_stale: bool = False,
) -> str:
    """Return what a git hook prints. `cause` is such as "this merge".

    A memory that holds is left out, unless `all_stale` asks for it.
    """
    named = [entry for entry in sort_by_urgency(affected) if entry.alarming or all_stale]
    if not named:
        return ""
    lines = [f"cairn: {cause} {describe_effect(named)}:"]
    for entry in named[:MAX_NAMED_IN_A_NOTICE]:
        anchor = max(entry.anchors, key=lambda anchor: anchor.state in STALE)
        place = one_line(anchor.spec, 100)
        if entry.stale:
            place += f" (stale: {anchor.state})"
        lines.append(f"  {entry.id}  {entry.verdict}: {entry.reason}")
        lines.append(f"    {place}: {one_line(entry.text, 80)}")
    if len(named) > MAX_NAMED_IN_A_NOTICE:
        lines.append(f"  … and {len(named) - MAX_NAMED_IN_A_NOTICE:,} more")
    memory_id = named[0].id if len(named) == 1 else "ID"
    choices = f"`git cairn revise {memory_id} TEXT`, `confirm {memory_id}` or `forget {memory_id}`"
    lines.append(f"  `{command}` shows what changed; then {choices}")
    return "\n".join(lines)


def describe_effect(affected: Sequence[Entry]) -> str:
    """Return what a change does, such as "makes 1 memory outdated and 2 doubtful"."""
    alarms = describe_alarms(affected)
    if alarms:
        return f"makes {alarms}"
    stale_count = sum(entry.stale for entry in affected)
    if not stale_count:
        return "makes no memory outdated or doubtful"
    holding = "which still holds" if stale_count == 1 else "which still hold"
    return f"changes the code of {pluralize(stale_count, 'memory', 'memories')}, {holding}"


def describe_alarms(memories: Sequence[Entry]) -> str:
    """Return words such as "1 memory outdated and 2 doubtful", or "" if all of them hold."""
    parts: list[str] = []
    for verdict in (OUTDATED, DOUBTFUL):
        number = sum(entry.verdict == verdict for entry in memories)
        if number and parts:
            parts.append(f"{number:,} {verdict}")
        elif number:
            parts.append(f"{pluralize(number, 'memory', 'memories')} {verdict}")
    return " and ".join(parts)
