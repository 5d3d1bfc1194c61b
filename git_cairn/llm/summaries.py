"""Prose from the language model: what a session came to, and what a topic is about."""

from __future__ import annotations

from collections.abc import Sequence

from git_cairn.llm import client
from git_cairn.llm.switches import is_on
from git_cairn.store.store import Store

_NARRATE = (
    "This is the digest of a conversation with a coding agent. In at most five plain sentences,"
    " tell a teammate what was attempted, what was decided and why, and what is left. Add nothing."
    ' Answer as {"narrative": "…"}.'
)
_SUMMARIZE = (
    "These notes were grouped as one topic. Name it in at most five words, and say in one or two"
    ' sentences what they establish. Answer as {"label": "…", "summary": "…"}.'
)


def summarize_session(store: Store, digest: str) -> str | None:
    if not (is_on(store, "narrate") and digest.strip()):
        return None
    answer = client.ask(store, _NARRATE, {"digest": digest}, 12_000)
    return client.clean_text(store, answer.get("narrative"), 1000) or None


def summarize_topic(store: Store, texts: Sequence[str]) -> tuple[str, str] | None:
    """Return a label, which may be empty, and a summary."""
    if not is_on(store, "summarize"):
        return None
    answer = client.ask(store, _SUMMARIZE, {"notes": list(texts)}, 600)
    summary = client.clean_text(store, answer.get("summary"), 500)
    if not summary:
        return None
    return client.clean_text(store, answer.get("label"), 60), summary
