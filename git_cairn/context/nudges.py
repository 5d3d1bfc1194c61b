"""Asking an agent what it decided or learned, at the moments when it has most likely done so.

The question joins a tool's result, so it costs no extra turn.
"""

import re
from zlib import crc32

from git_cairn.agents.dialect import Moment
from git_cairn.context.budget import Item
from git_cairn.context.conversation import Conversation
from git_cairn.store.store import Store
from git_cairn.transcripts.calls import parse_call

MAX_NUDGES = 2
MIN_FAILURES = 2
_MAX_COMMANDS_TRACKED = 50
_AFTER_COMMIT = (
    "You have just committed. Did this work settle a decision, or hit a dead end or a gotcha, that"
    " the code does not show and that would matter in a different task?"
)
_AFTER_RECOVERY = (
    "That command passes now, after failing {failures} times. Was the cause a gotcha or a dead end"
    " that the next person would meet too?"
)
_HOW = (
    'If so, save it with `git cairn remember "WHAT AND WHY" --type decision|gotcha|dead-end`.'
    " If not, carry on without a word about this."
)
_GIT = r"(?:^|[;&|(\n])\s*(?:\w+=\S*\s+)*git(?:\s+-[cC]\s+\S+|\s+--\S+)*"
_COMMITS = _GIT + r"\s+commit(?![\w-])(?!.*--dry-run)"
_WRITES_MEMORY = _GIT + r"[\s-]+cairn\s+(?:remember|revise)\b"


def observe_call(store: Store, state: Conversation, moment: Moment) -> list[Item]:
    """Note how a tool call went, and return the question if this is a moment for it."""
    tool = moment.tool
    if tool is None or moment.subagent or state.has_written or state.nudges >= MAX_NUDGES:
        return []
    if "cairn" in tool.name and "remember" in tool.name:
        state.has_written = True
        return []
    command = parse_call(tool.name, tool.arguments).command
    if not command:
        return []
    if tool.failed:
        note_failure(state, moment)
        return []
    question = _choose_question(state, command, tool.output)
    if moment.event not in moment.host.listens:
        return []
    if not question or store.mode != "on" or not store.settings.switch("inject.nudge", True):
        return []
    if _has_written(store, moment):
        state.has_written = True
        return []
    state.nudges += 1
    why = "it is a good moment to write something down"
    return [Item("", "reminder", why, f"{question} {_HOW}", keys=(f"nudge:{state.nudges}",))]


def _choose_question(state: Conversation, command: str, output: object) -> str | None:
    failures = state.failures.pop(_hash_command(command), 0)
    if "cairn" in command and re.search(_WRITES_MEMORY, command):
        state.has_written = True
        return None
    if failures >= MIN_FAILURES:
        return _AFTER_RECOVERY.format(failures=failures)
    if "commit" in command and re.search(_COMMITS, command):
        return None if "nothing to commit" in str(output) else _AFTER_COMMIT
    return None


def note_failure(state: Conversation, moment: Moment) -> None:
    command = parse_call(moment.tool.name, moment.tool.arguments).command if moment.tool else ""
    if not command:
        return
    key = _hash_command(command)
    state.failures[key] = state.failures.pop(key, 0) + 1
    if len(state.failures) > _MAX_COMMANDS_TRACKED:
        del state.failures[next(iter(state.failures))]


def _hash_command(command: str) -> str:
    """Return a hash, since a command may hold a secret.

    How its output is cut makes no difference.
    """
    without_filters = re.split(r"\s2>&1|\s\|\s", command)[0]
    return f"{crc32(' '.join(without_filters.split()).encode(errors='replace')):x}"


def _has_written(store: Store, moment: Moment) -> bool:
    from git_cairn.store.queries import memories

    return bool(moment.session_id) and memories.was_written_in(store, moment.session_id or "")
