"""What the history has to tell an agent: the commits that explain a task or some code, the
changes that were tried and reverted, and the edits that undo earlier work."""

import sqlite3
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, NamedTuple

from git_cairn import when
from git_cairn.context.budget import BYTES_PER_TOKEN, DEFAULT_BUDGET, Item
from git_cairn.context.conversation import Conversation
from git_cairn.context.quotes import quote
from git_cairn.errors import CairnError
from git_cairn.history import access, precedent, terms
from git_cairn.history.commit import Commit, DeadEnd
from git_cairn.history.index import History
from git_cairn.history.terms import Word
from git_cairn.store import failures
from git_cairn.store.store import Store
from git_cairn.text import one_line

if TYPE_CHECKING:
    from git_cairn.context.touches import Touch

DEFAULT_SHARE = 25
"""Per cent of cairn.inject.budget."""
MAX_DEAD_ENDS = 2
MAX_DEAD_ENDS_PER_TASK = 3
MAX_SETBACKS = 3
# Of one tool call, this many files or edits are explained. All are checked for setbacks.
MAX_PLACES = 4
# An agent that works on without a new prompt is on to other things after this many tool calls.
CALLS_PER_TASK = 40
# A prompt with fewer words of its own, such as "fix that too", carries on the task before it.
MIN_TASK_WORDS = 2
_MAX_SUBJECT_LENGTH = 120
_MAX_REASON_LENGTH = 200
_MAX_OWED = 8
_TOLD = "commit:"


class _Note(NamedTuple):
    """An item in a form that can be saved, for a host that does not listen at this event."""

    id: str
    why: str
    heading: str
    body: str
    """Quoted already."""
    keys: Sequence[str]


def find_for_prompt(store: Store, state: Conversation, prompt: str) -> list[Item]:
    from git_cairn.search.small_talk import is_small_talk

    _renew_allowance(state)
    if is_small_talk(prompt):
        return []
    return _consult(store, state, lambda teller: teller.answer_prompt(store, prompt))


def find_for_touches(store: Store, state: Conversation, touches: "Sequence[Touch]") -> list[Item]:
    state.task_calls += 1
    if state.task_calls > CALLS_PER_TASK:
        _renew_allowance(state)
    return _consult(store, state, lambda teller: teller.answer_touches(touches))


def keep_for_later(state: Conversation, items: Sequence[Item]) -> None:
    """Keep the commits among these items for the next event at which the host listens."""
    for item in items:
        if item.kind == "commit" and item.fit and not item.withheld:
            state.owed_commits.append([item.id, item.why, item.heading, item.fit(0), item.keys])
    del state.owed_commits[:-_MAX_OWED]


def reload_owed(state: Conversation) -> list[Item]:
    return [_make_item(_Note(*fields)) for fields in state.owed_commits]


def _renew_allowance(state: Conversation) -> None:
    state.task_commits = state.task_dead_ends = state.task_calls = 0


def _consult(
    store: Store, state: Conversation, ask: Callable[["_Teller"], list[_Note]]
) -> list[Item]:
    if not store.in_repository:
        return []
    settings = store.settings
    try:
        if not settings.switch("inject.history", True):
            return []
        share = min(100, settings.number("inject.historyShare", DEFAULT_SHARE))
        room = settings.number("inject.budget", DEFAULT_BUDGET) * BYTES_PER_TOKEN * share // 100
        seconds = access.HOOK_SECONDS if store.index.nonblocking else access.COMMAND_SECONDS
        notes = access.consult_history(store.repo, lambda h: ask(_Teller(h, state)), seconds)
    except (CairnError, sqlite3.Error, OSError) as error:
        # The memories of this event are still told.
        failures.note(store.home, "hook", "history", str(error))
        return []
    items = []
    for note in notes:
        size = len(f"{note.heading}\n{note.body}\n\n".encode())
        if size <= room:
            room -= size
            items.append(_make_item(note))
        else:
            items.append(_make_item(note)._replace(withheld="it is over cairn.inject.historyShare"))
    return items


def _make_item(note: _Note) -> Item:
    return Item(
        note.id, "commit", note.why, note.heading, keys=tuple(note.keys), fit=lambda _: note.body
    )


class _Teller:
    """Chooses what one event tells, and keeps the conversation's account of its task."""

    def __init__(self, history: History, state: Conversation) -> None:
        self._history = history
        self._state = state
        known = [key.removeprefix(_TOLD) for key in state.told if key.startswith(_TOLD)]
        self._allowance = precedent.Allowance(known, state.task_commits)

    def answer_prompt(self, store: Store, prompt: str) -> list[_Note]:
        history = self._history
        asked = terms.look_up_terms(history, terms.split_question(prompt))
        sets_task = sum(term.word.is_telling for term in asked) >= MIN_TASK_WORDS
        if sets_task or not self._state.task_words:
            self._state.task_words = [list(word) for word in terms.keep_known_words(asked)]
        why = "it matches the prompt"
        notes = []
        if history.dead_pairs:
            from git_cairn.history import dead_ends, meaning

            similarities = meaning.measure_similarities(store, history, prompt)
            notes = self._tell_dead_ends(
                dead_ends.find_for_prompt(history, asked, similarities), why
            )
        commits = precedent.choose_for_prompt(history, asked, self._allowance)
        return notes + self._tell_commits(commits, why)

    def answer_touches(self, touches: "Sequence[Touch]") -> list[_Note]:
        from git_cairn.context.touched_code import list_edits, read_touched_text

        history, state = self._history, self._state
        asked = terms.look_up_terms(history, [Word(*fields) for fields in state.task_words])
        edits = [edit for touch in touches for edit in list_edits(history.repo, touch)]
        notes = self._warn_of_setbacks(edits)
        for path, old, new in edits[:MAX_PLACES]:
            why = f"it bears on the edit to {path}"
            notes += self._tell_dead_ends(self._find_tried(path, old, False, asked), why)
            commits = precedent.choose_for_edit(history, path, old, new, asked, self._allowance)
            notes += self._tell_commits(commits, why)
        for touch in touches[:MAX_PLACES]:
            if not touch.is_edit and history.list_changes(touch.path):
                text, is_whole_file = read_touched_text(history.repo, touch)
                notes += self._answer_read(touch.path, text, is_whole_file, asked)
        return notes

    def _answer_read(
        self, path: str, text: str, is_whole_file: bool, asked: Sequence[terms.Term]
    ) -> list[_Note]:
        history = self._history
        why = f"it changed what was read of {path}"
        notes = self._tell_dead_ends(self._find_tried(path, text, is_whole_file, asked), why)
        commits = precedent.choose_for_read(
            history, path, text, asked, self._allowance, is_whole_file=is_whole_file
        )
        return notes + self._tell_commits(commits, why)

    def _find_tried(
        self, path: str, text: str, is_whole_file: bool, asked: Sequence[terms.Term]
    ) -> list[DeadEnd]:
        from git_cairn.history.dead_ends import find_for_code

        return find_for_code(self._history, path, text, asked, is_whole_file=is_whole_file)

    def _warn_of_setbacks(self, edits: Sequence[tuple[str, str, str]]) -> list[_Note]:
        """Warn even of a commit that was told before: the edit shows that it was not heeded."""
        if not edits:
            return []
        from git_cairn.history import setbacks

        notes = []
        for setback in setbacks.find_setbacks(self._history, setbacks.hash_edits(edits)):
            key = f"setback:{setback.commit.id}"
            if key in self._state.told:
                continue
            ids = _list_ids(setback.dead_end) if setback.dead_end else [setback.commit.id]
            self._allowance.known.update(ids)
            heading = f"Warning: this edit {setback.headline}. Tell the user, or undo it."
            body = _quote_commit(setback.subject, setback.reason)
            keys = [key, *(_TOLD + commit for commit in ids)]
            notes.append(_Note(setback.commit.short_id, "the edit undoes it", heading, body, keys))
        return notes[:MAX_SETBACKS]

    def _tell_dead_ends(self, tried: Sequence[DeadEnd], why: str) -> list[_Note]:
        notes = []
        for dead_end in tried[:MAX_DEAD_ENDS]:
            has_room = self._state.task_dead_ends < MAX_DEAD_ENDS_PER_TASK
            if has_room and dead_end.revert.id not in self._allowance.known:
                self._state.task_dead_ends += 1
                self._allowance.known.update(_list_ids(dead_end))
                notes.append(_describe_dead_end(dead_end, why))
        return notes

    def _tell_commits(self, commits: Sequence[Commit], why: str) -> list[_Note]:
        self._state.task_commits = self._allowance.spent
        # A revert is best understood with what it undid.
        pairs = {pair.revert: pair for pair in self._history.dead_pairs}
        notes = []
        for commit in commits:
            pair = pairs.get(commit.number)
            tried = self._history.load_dead_ends([pair]) if pair else []
            if tried:
                notes.append(_describe_dead_end(tried[0], why))
            else:
                body = _quote_commit(commit.subject, commit.reason)
                keys = [_TOLD + commit.id]
                notes.append(_Note(commit.short_id, why, _format_heading(commit), body, keys))
        return notes


def _format_heading(commit: Commit) -> str:
    return f"[{commit.short_id}] commit, {when.format_age(commit.created)}"


def _describe_dead_end(dead_end: DeadEnd, why: str) -> _Note:
    revert = dead_end.revert
    first = dead_end.attempt or revert
    outcome = "tried and partly reverted" if dead_end.is_partial else "tried and reverted"
    if dead_end.reason:
        ending = f"This was {outcome}, because (says {revert.short_id}):"
        ending += f"\n{quote(one_line(dead_end.reason, _MAX_SUBJECT_LENGTH + _MAX_REASON_LENGTH))}"
    else:
        ending = f"This was {outcome} in {revert.short_id}, which gives no reason."
    body = f"{_quote_commit(dead_end.subject, '')}\n{ending}"
    keys = [_TOLD + commit for commit in _list_ids(dead_end)]
    return _Note(first.short_id, f"{why}, and was reverted", _format_heading(first), body, keys)


def _quote_commit(subject: str, reason: str) -> str:
    rows = [one_line(subject, _MAX_SUBJECT_LENGTH), one_line(reason, _MAX_REASON_LENGTH)]
    return quote("\n".join(rows))


def _list_ids(dead_end: DeadEnd) -> list[str]:
    return [commit.id for commit in (dead_end.revert, dead_end.attempt) if commit]
