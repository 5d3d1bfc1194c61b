"""What cairn does, and says, at each moment of a conversation."""

import os
from typing import NamedTuple

from git_cairn.agents.dialect import Moment
from git_cairn.context import capture, conversation, inject, memories
from git_cairn.context.budget import Injection, Item
from git_cairn.context.conversation import Conversation
from git_cairn.context.quotes import CLOSE, OPEN
from git_cairn.git.repository import Surroundings, survey
from git_cairn.store import modes
from git_cairn.store.ledger.locations import data_folder
from git_cairn.store.store import Store

SUMMARY_GUIDANCE = (
    "In the summary, keep the goal, each decision with its reason, the attempts that failed and why,"
    " and the next steps. Leave out the text of cairn-context blocks, which will be given again."
)
UNSAVED_DECISIONS = (
    f"{OPEN}\nThe user has set git cairn to ask this once in each conversation. If it has made a decision, or found a"
    " constraint or a gotcha, that is not saved and that the code does not show, save it now with"
    f' `git cairn remember "WHAT AND WHY"`, and do so for any later one. If not, just stop.\n{CLOSE}'
)


class Reply(NamedTuple):
    context: str = ""
    summary_guidance: str = ""
    another_turn: str = ""


def respond(moment: Moment) -> Reply:
    here = survey(moment.cwd)
    repo = here.repository
    mode = modes.read_mode(repo) if repo else "on"
    if mode == "off":
        return Reply()
    folder = os.path.join(
        os.path.join(repo.common_dir, "cairn") if repo else data_folder(), "conversations"
    )
    if moment.event == "session-start":
        conversation.drop_old(folder)
    # The host is left out of the name, since two of them may report one conversation.
    with conversation.held(folder, moment.session + moment.subagent) as state:
        _follow(state, moment)
        if repo and mode == "on" and moment.session:
            capture.observe(repo, state, moment)
        if moment.event in ("stop", "session-end"):
            return _wind_down(here, state, moment)
        if moment.event in ("pre-compact", "post-compact"):
            guides = moment.event == "pre-compact" and moment.host.guides_summary
            return Reply(summary_guidance=SUMMARY_GUIDANCE if guides else "")
        with Store(here, nonblocking=True) as store:
            injection = _tell(store, state, moment)
        if moment.event in moment.host.listens:
            state.told, state.owed_opening, state.owed_memories = (
                [*state.told, *injection.keys],
                "",
                {},
            )
            return Reply(injection.text)
        state.owed_memories |= {
            verdict.id: verdict.why for verdict in injection.verdicts if verdict.injected
        }
        return Reply()


def _follow(state: Conversation, moment: Moment) -> None:
    event, host = moment.event, moment.host
    if event == "prompt" or (event == "pre-compact" and "post-compact" in host.events):
        # Whatever empties the conversation from here on is no echo of an earlier time.
        state.reports = {}
    elif event in ("pre-compact", "post-compact") or moment.source == "compact":
        state.emptied("compaction", event)
    elif moment.source == "clear":
        state.emptied("start", event)
    if event == "session-start" or (moment.session and not (host.always_starts or state.started)):
        state.start()


def _tell(store: Store, state: Conversation, moment: Moment) -> Injection:
    heard = moment.event in moment.host.listens
    session = moment.session_id
    items: list[Item] = []
    if heard and state.owed_opening:
        from git_cairn.context.session_start import opening
        from git_cairn.sync import background

        # An index that is behind raises here, and the opening stays owed. One that fails later is not tried again
        # at every event, which would cost the conversation all its other memories.
        _ = store.view
        owed, state.owed_opening = state.owed_opening, ""
        items += opening(store, session, compacted=owed == "compaction")
        state.owed_opening = owed
        background.fetch_if_old(store)
    if heard and state.owed_memories:
        items += memories.again(store, state.owed_memories)
    if moment.event == "prompt" and moment.prompt:
        items += memories.for_prompt(store, moment.prompt)
    if moment.event == "post-tool" and moment.tool and store.in_repository and store.repo.root:
        from git_cairn.context import tool_files

        if paths := tool_files.files(moment.tool, store.repo.cwd, store.repo.root):
            items += memories.for_files(store, paths, state.told)
    injection = inject.compose(store, items, state.told)
    if heard and injection.text:
        inject.note_last(store, injection, moment.host.name, moment.event, session)
    return injection


def _wind_down(here: Surroundings, state: Conversation, moment: Moment) -> Reply:
    from git_cairn.sync import background

    # Opening the store takes in whatever a sandboxed command had to leave in the spool.
    with Store(here, nonblocking=True) as store:
        background.publish(store)
        may_ask = (
            moment.event == "stop" and moment.may_continue and moment.session and store.mode == "on"
        )
    if may_ask and not state.asked_to_save and here.settings.switch("inject.askOnStop"):
        state.asked_to_save = True
        return Reply(another_turn=UNSAVED_DECISIONS)
    return Reply()
