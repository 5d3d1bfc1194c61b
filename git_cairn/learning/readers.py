"""The language model that reads for `learn`: the user's own agent program, or `cairn.llm`."""

import json
import tempfile
from importlib.resources import files

from git_cairn import system
from git_cairn.errors import CairnError, WrongUsage
from git_cairn.llm import client
from git_cairn.peers import launcher, monitor
from git_cairn.peers.programs import AGENTS, require_program
from git_cairn.peers.threads import DONE, INTERRUPTED
from git_cairn.records.format import JsonObject
from git_cairn.store.store import Store

LLM = "llm"
"""The name, in place of an agent's, for the server at `cairn.llm.url`."""
NAMES = (*(name for name, agent in AGENTS.items() if agent.runs_without_tools), LLM)
TIMEOUT_SECONDS = 300


def choose_reader(store: Store, typed: str | None, *, is_needed: bool) -> str | None:
    """Return the reader that was named or configured. Raises if it could not be used.

    If one `is_needed` and none was chosen, `cairn.llm` does, where that is set up.
    """
    name = (typed or store.settings.text("learn.with")).strip().lower()
    if not name and is_needed and store.settings.text("llm.url"):
        name = LLM
    if not name and is_needed:
        raise WrongUsage(f"reading conversations takes a model; add --with {'|'.join(NAMES)}")
    if not name:
        return None
    if name not in NAMES:
        raise WrongUsage(f"{name[:40]!r} cannot read for `learn`; use {', '.join(NAMES)}")
    if name == LLM:
        client.check_configured(store)
    else:
        require_program(AGENTS[name], store.settings)
    return name


def read_instructions() -> str:
    return files(__package__).joinpath("prompt.md").read_text(encoding="utf-8")


def ask(store: Store, reader: str, sources: list[JsonObject]) -> JsonObject:
    """Return the reader's answer about sources that are already redacted. Raises CairnError."""
    question = json.dumps({"sources": sources}, ensure_ascii=False, indent=1)
    if reader == LLM:
        return client.request_object(store, read_instructions(), question, TIMEOUT_SECONDS)
    return client.parse_object(_ask_agent(store, reader, f"{read_instructions()}\n{question}"))


def _ask_agent(store: Store, agent: str, prompt: str) -> str:
    # An empty folder keeps the project's own instructions, hooks and files out of the reading.
    with (
        tempfile.TemporaryDirectory(prefix="git-cairn-learn-") as folder,
        system.defer_interrupts() as interrupted,
    ):
        request = launcher.Request(
            agent=agent,
            prompt=prompt,
            model=store.settings.text("learn.model") or None,
            timeout=TIMEOUT_SECONDS,
            owner="learn",
            with_context=False,
            without_tools=True,
            cwd=folder,
        )
        started = launcher.start(store.repo, request)
        ended = monitor.follow_to_end(store.repo, started, interrupted)
    monitor.remove([started.thread])
    if ended.state == INTERRUPTED:
        raise KeyboardInterrupt
    if ended.state != DONE:
        raise CairnError(ended.error)
    return ended.answer
