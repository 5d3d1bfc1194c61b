"""What cairn does, and says, at each moment of a conversation."""

import os
from typing import NamedTuple

from git_cairn.agents.dialect import TOOL_FAILURE, Moment
from git_cairn.context import conversation, inject, memories, sources
from git_cairn.context.budget import Injection, Item
from git_cairn.context.conversation import Conversation, open_conversation
from git_cairn.context.quotes import CLOSE, OPEN
from git_cairn.git.repository import Repository, Surroundings, survey
from git_cairn.store import modes
from git_cairn.store.ledger.locations import data_folder
from git_cairn.store.store import Store

SUMMARY_GUIDANCE = (
    "In the summary, keep the goal, each decision with its reason, the attempts that failed and"
    " why, and the next steps. Leave out the text of cairn-context blocks, which will be given"
    " again."
)
UNSAVED_DECISIONS = (
    f"{OPEN}\nThe user has set git cairn to ask this once in each conversation. If it has made a"
    " decision, or found a constraint or a gotcha, that is not saved and that the code does not"
    ' show, save it now with `git cairn remember "WHAT AND WHY"`, and do so for any later one.'
    f" If not, just stop.\n{CLOSE}"
)


class Reply(NamedTuple):
    """What a hook has to say, in no host's dialect. At most one field is set."""

    context: str = ""
    summary_guidance: str = ""
    another_turn: str = ""
    denial: str = ""
    """Why the tool must not run."""


def respond(moment: Moment) -> Reply:
    here = survey(moment.cwd)
    repo = here.repository
    mode = modes.read_mode(repo) if repo else "on"
    if mode == "off":
        return Reply()
    if moment.event == "pre-tool" and not here.settings.switch("inject.guard"):
        return Reply()
    folder = _locate_conversations(repo)
    if moment.event == "session-start":
        conversation.remove_old(folder)
    # The host is left out of the name, since two of them may report one conversation.
    with open_conversation(folder, moment.session + moment.subagent) as state:
        _track_starts_and_resets(state, moment)
        if moment.event == "pre-tool":
            return _guard_edit(here, state, moment)
        if repo and mode == "on" and _may_need_capture(moment):
            from git_cairn.context import capture

            capture.observe(repo, state, moment)
        if moment.event == TOOL_FAILURE:
            from git_cairn.context import nudges

            nudges.note_failure(state, moment)
            return Reply()
        if moment.event in ("stop", "session-end"):
            return _end_turn(here, state, moment)
        if moment.event == "pre-compact" and moment.host.guides_summary:
            return Reply(summary_guidance=SUMMARY_GUIDANCE)
        if moment.event in ("pre-compact", "post-compact"):
            return Reply()
        if moment.event not in moment.host.listens:
            _keep_for_later(here, state, moment)
            return Reply()
        return _tell(here, state, moment)


def _may_need_capture(moment: Moment) -> bool:
    """Return False where the host's own transcript has the event, and the conversation goes on."""
    is_ending = moment.event in ("stop", "session-end")
    return bool(moment.session) and (is_ending or not moment.host.keeps_transcript)


def _locate_conversations(repo: Repository | None) -> str:
    home = os.path.join(repo.common_dir, "cairn") if repo else data_folder()
    return os.path.join(home, "conversations")


def _track_starts_and_resets(state: Conversation, moment: Moment) -> None:
    event, host = moment.event, moment.host
    if event == "prompt" or (event == "pre-compact" and "post-compact" in host.events):
        # Whatever empties the conversation from here on is no echo of an earlier time.
        state.reports = {}
    elif event in ("pre-compact", "post-compact") or moment.source == "compact":
        state.reset("compaction", event)
    elif moment.source == "clear":
        state.reset("start", event)
    has_missed_start = bool(moment.session) and not (host.always_starts or state.started)
    if event == "session-start" or has_missed_start:
        state.start()


def _tell(here: Surroundings, state: Conversation, moment: Moment) -> Reply:
    with Store(here, nonblocking=True) as store:
        items = _list_owed_items(store, state, moment) + _list_new_items(store, state, moment)
        if state.owed_commits:
            from git_cairn.context import precedent

            items += precedent.reload_owed(state)
        injection = inject.compose(store, items, state.told)
        _note_told(store, injection, moment)
    state.told += injection.keys
    state.owed_opening = ""
    state.owed_memories = {}
    state.owed_commits = []
    return Reply(injection.text)


def _guard_edit(here: Surroundings, state: Conversation, moment: Moment) -> Reply:
    repo = here.repository
    # If the denial could not be remembered, the retry would be denied too.
    if not (state.is_kept and moment.tool and repo and repo.root):
        return Reply()
    from git_cairn.context.edit_guard import check_edits
    from git_cairn.context.touches import list_touches

    touches = list_touches(moment.tool, repo.cwd, repo.root, is_done=False)
    with Store(here, nonblocking=True) as store:
        injection = check_edits(store, state, touches)
        _note_told(store, injection, moment)
    state.told += injection.keys
    return Reply(denial=injection.text)


def _note_told(store: Store, injection: Injection, moment: Moment) -> None:
    if injection.text:
        from git_cairn.context import usage

        inject.save_last(store, injection, moment.host.name, moment.event, moment.session_id)
        usage.record(store.home, injection, moment.event, moment.session)


def _keep_for_later(here: Surroundings, state: Conversation, moment: Moment) -> None:
    """Note what would be told, at an event whose reply the host does not pass on."""
    from git_cairn.context import precedent

    with Store(here, nonblocking=True) as store:
        items = _list_new_items(store, state, moment)
        injection = inject.compose(store, items, state.told)
    precedent.keep_for_later(state, items)
    for decision in injection.decisions:
        if decision.injected and decision.kind not in ("commit", "reminder"):
            state.owed_memories[decision.id] = decision.why


def _list_owed_items(store: Store, state: Conversation, moment: Moment) -> list[Item]:
    items = []
    if state.owed_opening:
        from git_cairn.context.session_start import list_opening_items
        from git_cairn.sync import background

        # An opening that fails is not tried again at every event, which would cost the
        # conversation all its other memories.
        cause = state.owed_opening
        state.owed_opening = ""
        items += list_opening_items(store, moment.session_id, compacted=cause == "compaction")
        state.owed_opening = cause
        background.fetch_if_old(store)
    if state.owed_memories:
        items += memories.reload_owed(store, state.owed_memories)
    return items


def _list_new_items(store: Store, state: Conversation, moment: Moment) -> list[Item]:
    if moment.event == "prompt" and moment.prompt:
        return sources.list_for_prompt(store, state, moment.prompt)
    if moment.event == "post-tool" and moment.tool and store.in_repository and store.repo.root:
        from git_cairn.context import nudges
        from git_cairn.context.touches import list_touches

        touches = list_touches(moment.tool, store.repo.cwd, store.repo.root)
        items = sources.list_for_touches(store, state, touches) if touches else []
        return items + nudges.observe_call(store, state, moment)
    return []


def _end_turn(here: Surroundings, state: Conversation, moment: Moment) -> Reply:
    """Publish in the background, and ask once for unsaved decisions if the user wants that."""
    from git_cairn.sync import background

    # Opening the store takes in whatever a sandboxed command had to leave in the spool.
    with Store(here, nonblocking=True, settle=False) as store:
        mode = store.mode
        if mode == modes.ON:
            background.publish(store)
    if moment.event != "stop" or mode != "on" or not (moment.may_continue and moment.session):
        return Reply()
    if state.asked_to_save or not here.settings.switch("inject.askOnStop"):
        return Reply()
    state.asked_to_save = True
    return Reply(another_turn=UNSAVED_DECISIONS)
