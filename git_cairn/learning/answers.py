"""Turning a model's answer into proposals. Nothing in it is believed until it has been checked."""

from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

from git_cairn.errors import CairnError
from git_cairn.learning import reverts
from git_cairn.learning.sources import ASSISTANT, MAX_PER_SOURCE, TOOL, Passage, Source
from git_cairn.llm.client import clean_text, get_list
from git_cairn.records.format import JsonObject, derive_id
from git_cairn.records.proposal import COMMIT, SESSION, Evidence, Proposal
from git_cairn.store import privacy
from git_cairn.store.store import Store
from git_cairn.text import one_line

SESSIONS = "sessions"
TYPES = ("rule", "decision", "dead-end", "gotcha")
MAX_TEXT = 1000
_MIN_QUOTE_BYTES = 12
_MAX_QUOTE = 600
_MAX_EVIDENCE = 3


class Checked(NamedTuple):
    proposals: list[Proposal]
    unfounded: int
    """How many were dropped because the source does not bear them out."""


def check_answer(store: Store, answer: JsonObject, sources: Mapping[str, Source]) -> Checked:
    """Return the proposals whose evidence is really there. `sources` are by their labels."""
    if not isinstance(answer.get("proposals"), list):
        raise CairnError('its answer has no list of "proposals"')
    proposals = []
    unfounded = 0
    counts = Counter[str]()
    for fields in answer["proposals"]:
        label = str(fields.get("source")) if isinstance(fields, dict) else ""
        proposal = None
        if label in sources:
            proposal = _check_proposal(store, fields, sources[label], counts[label])
        if proposal is None:
            unfounded += 1
        elif counts[label] < MAX_PER_SOURCE and not _quotes_private_text(store, proposal):
            counts[label] += 1
            proposals.append(proposal)
    return Checked(proposals, unfounded)


def _check_proposal(
    store: Store, fields: JsonObject, source: Source, position: int
) -> Proposal | None:
    text = clean_text(store, fields.get("text"), MAX_TEXT)
    memory_type = clean_text(store, fields.get("type"), 20).lower().replace("_", "-")
    evidence = _check_evidence(get_list(fields, "evidence")[:_MAX_EVIDENCE], source)
    if not text or not evidence or not _has_standing(memory_type, evidence[0]):
        return None
    if memory_type not in TYPES:
        memory_type = "learning"
    revises = next((known.id for known in source.known if known.id == fields.get("revises")), None)
    if source.commit:
        paths = reverts.list_living_paths(store, [source.commit])[source.commit]
        about = paths if len(paths) <= reverts.MAX_PATHS else []
        proposal_id = reverts.make_id(source.commit, position)
        return Proposal(proposal_id, text, memory_type, reverts.ORIGIN, evidence, about, revises)
    first = evidence[0]
    proposal_id = derive_id(SESSIONS, str(first.session), str(first.frame), first.quote)
    return Proposal(proposal_id, text, memory_type, SESSIONS, evidence, revises=revises)


def _check_evidence(cited: list[object], source: Source) -> list[Evidence]:
    """Return the evidence with people's words first, or none if any of it is not in the source."""
    passages = {passage.n: passage for passage in source.passages}
    evidence = []
    for fields in cited:
        if not isinstance(fields, dict) or not str(fields.get("n")).isdecimal():
            return []
        passage = passages.get(int(fields["n"]))
        quote = one_line(str(fields.get("quote", "")))
        if passage is None or not _is_quoted_from(quote, passage):
            return []
        quote = one_line(quote, _MAX_QUOTE)
        if source.commit:
            evidence.append(Evidence(COMMIT, quote, commit=source.commit))
        else:
            evidence.append(
                Evidence(SESSION, quote, session=source.session, frame=passage.n, role=passage.role)
            )
    return sorted(evidence, key=lambda item: (item.role == TOOL, item.role == ASSISTANT))


def _is_quoted_from(quote: str, passage: Passage) -> bool:
    """Whether the words are there, however the lines were broken. A scrap proves nothing."""
    text = one_line(passage.text)
    is_substantial = len(quote.encode(errors="replace")) >= _MIN_QUOTE_BYTES or quote == text
    return bool(quote) and is_substantial and quote in text


def _has_standing(memory_type: str, best: Evidence) -> bool:
    """Whether the best witness may say this. A tool's output alone counts for nothing."""
    if memory_type == "rule":
        return best.role not in (TOOL, ASSISTANT)
    return best.role != TOOL


def _quotes_private_text(store: Store, proposal: Proposal) -> bool:
    """Whether accepting it would share a private memory that the conversation was told."""
    if proposal.origin != SESSIONS:
        return False
    return privacy.quotes_private_text(store, proposal.text)
