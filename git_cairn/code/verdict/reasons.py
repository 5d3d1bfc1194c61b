"""A verdict, and the one line that gives its reason."""

from typing import NamedTuple

from git_cairn.code.anchors.finding import Evidence
from git_cairn.code.syntax import statements as syntax
from git_cairn.code.syntax.statements import Term
from git_cairn.code.verdict.edits import Edit, Line
from git_cairn.text import one_line

MAX_QUOTE = 60
_MAX_EVIDENCE = 300
_SELF_EXPLAINING_TERMS = 3
_CLOSERS = {"(": ")", "[": "]", "{": "}"}


class Judgement(NamedTuple):
    verdict: str
    claim: str = ""
    """What the memory states, such as "says 3 retries"."""
    change: str = ""
    evidence: Evidence | None = None

    @property
    def reason(self) -> str:
        return "; ".join(filter(None, (one_line(self.claim, MAX_QUOTE), self.change)))


def blame_edit(verdict: str, claim: str, edit: Edit) -> Judgement:
    """Return a verdict for which this edit is the ground."""
    return Judgement(verdict, claim, describe_edit(edit), _find_evidence(edit))


def describe_edit(edit: Edit) -> str:
    """Return words such as "retries=3 became retries=0"."""
    if edit.old and edit.new:
        start, end = _count_shared_terms(edit.old, edit.new)
        old = _quote_terms(edit.old, edit.old.terms[start : len(edit.old.terms) - end])
        new = _quote_terms(edit.new, edit.new.terms[start : len(edit.new.terms) - end])
        return f"{old} became {new}"
    if edit.old:
        return f"{quote_line(edit.old)} was removed"
    assert edit.new
    return f"{quote_line(edit.new)} was added"


def quote_line(line: Line) -> str:
    return _quote_terms(line, line.terms)


def _count_shared_terms(old: Line, new: Line) -> tuple[int, int]:
    """Return how many terms to leave out at each end, keeping enough to read the rest by."""
    shortest = min(len(old.keys), len(new.keys))
    start = 0
    while start < shortest and old.keys[start] == new.keys[start]:
        start += 1
    end = 0
    while end < shortest - start and old.keys[-1 - end] == new.keys[-1 - end]:
        end += 1
    if start > 0 and shortest - start - end < _SELF_EXPLAINING_TERMS:
        start -= 1
    while start > 0 and old.terms[start].role in (syntax.OPERATOR, syntax.MEMBER):
        start -= 1
    ends_in_operator = any(
        line.terms[-1 - end].role == syntax.OPERATOR for line in (old, new) if end < len(line.terms)
    )
    if end > 0 and (ends_in_operator or shortest - start - end < 2):
        end -= 1
    return start, end


def _quote_terms(line: Line, terms: list[Term]) -> str:
    if len(terms) == 1 and terms[0].role == syntax.STRING:
        return f'"{one_line(terms[0].text, MAX_QUOTE)}"'
    end = max(term.end for term in terms)
    text = line.code.quote(terms[0].start, end)[: 20 * MAX_QUOTE]
    return one_line(_close_brackets(text, line.code.read_after(end)), MAX_QUOTE)


def _close_brackets(text: str, following: str) -> str:
    """Terms are quoted without the punctuation after them, which leaves `range(3` open."""
    closers = []
    for character in text:
        if character in _CLOSERS:
            closers.append(_CLOSERS[character])
        elif closers and character == closers[-1]:
            closers.pop()
    ending = "".join(reversed(closers))
    following = "".join(following.split())
    if following.startswith("()"):
        text += "()"
    if not following.removeprefix("()").lstrip(",").startswith(ending):
        text += "…"
    return text + ending


def _find_evidence(edit: Edit) -> Evidence:
    if edit.new and (edit.old is None or (edit.gained and not edit.lost)):
        return _locate_term(edit.new, (edit.gained or edit.new.terms)[0], added=True)
    assert edit.old
    return _locate_term(edit.old, (edit.lost or edit.old.terms)[0], added=False)


def _locate_term(line: Line, term: Term, *, added: bool) -> Evidence:
    """Quote the term with its neighbour, which tells it from others of its kind."""
    start = max(0, line.terms.index(term) - 1)
    phrase = line.terms[start : start + 2]
    texts = [
        line.code.quote(terms[0].start, max(term.end for term in terms))[:_MAX_EVIDENCE]
        for terms in (phrase, line.terms)
    ]
    return Evidence(line.code.source.path, texts[0], texts[1], added)
