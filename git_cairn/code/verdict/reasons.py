"""A verdict, and the one line that gives its reason."""

from collections.abc import Sequence
from typing import NamedTuple

from git_cairn.code.anchors.finding import Evidence
from git_cairn.code.syntax import statements as syntax
from git_cairn.code.syntax.statements import Term
from git_cairn.code.verdict.edits import Edit, Line
from git_cairn.text import one_line

MAX_QUOTE = 60
_MAX_EVIDENCE = 300
_SELF_EXPLAINING_TERMS = 3
_NEED_CONTEXT = (syntax.OPERATOR, syntax.MEMBER)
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


def blame_edit(verdict: str, claim: str, edit: Edit, culprits: Sequence[Term] = ()) -> Judgement:
    """Return a verdict for which this edit is the ground.

    `culprits` are the lost terms that matter, if not all do.
    """
    focus = culprits[0] if culprits else None
    return Judgement(verdict, claim, _describe_edit(edit, focus), _find_evidence(edit, focus))


def _describe_edit(edit: Edit, focus: Term | None) -> str:
    """Return words such as "retries=3 became retries=0"."""
    if edit.old is None:
        assert edit.new
        return f"{quote_line(edit.new)} was added"
    if edit.new is None:
        return f"{quote_line(edit.old)} was removed"
    old_span, new_span = _find_difference(edit.old, edit.new, focus)
    old_terms, new_terms = _add_context(edit.old.terms, old_span, edit.new.terms, new_span)
    return f"{_quote_terms(edit.old, old_terms)} became {_quote_terms(edit.new, new_terms)}"


def quote_line(line: Line) -> str:
    return _quote_terms(line, line.terms)


def _find_difference(old: Line, new: Line, focus: Term | None) -> tuple[range, range]:
    """Return the positions of the run of terms that has the focus, or else of all that differ."""
    from rapidfuzz.distance import Levenshtein

    runs = [run for run in Levenshtein.opcodes(old.keys, new.keys) if run.tag != "equal"]
    runs = [run for run in runs if focus in old.terms[run.src_start : run.src_end]] or runs
    if not runs:
        return range(len(old.terms)), range(len(new.terms))
    return range(runs[0].src_start, runs[-1].src_end), range(runs[0].dest_start, runs[-1].dest_end)


def _add_context(
    old: list[Term], old_span: range, new: list[Term], new_span: range
) -> tuple[list[Term], list[Term]]:
    """Widen both spans until they can be read: back to a name, and on past an operator."""
    room_before = min(old_span.start, new_span.start)
    before = 0
    if room_before and min(len(old_span), len(new_span)) < _SELF_EXPLAINING_TERMS:
        before = 1
    while before < room_before and old[old_span.start - before].role in _NEED_CONTEXT:
        before += 1
    after = 0
    for terms, span in ((old, old_span), (new, new_span)):
        if len(span) + before < 2 or terms[span.stop - 1].role == syntax.OPERATOR:
            after = 1
    return (
        old[old_span.start - before : old_span.stop + after] or old,
        new[new_span.start - before : new_span.stop + after] or new,
    )


def _quote_terms(line: Line, terms: list[Term]) -> str:
    end = max(term.end for term in terms)
    text = line.code.quote_redacted(terms[0].start, end)
    has_secret = text != line.code.quote(terms[0].start, end)
    if len(terms) == 1 and terms[0].role == syntax.STRING and not has_secret:
        return f'"{one_line(terms[0].text, MAX_QUOTE)}"'
    text = text[: 20 * MAX_QUOTE]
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


def _find_evidence(edit: Edit, focus: Term | None) -> Evidence:
    if edit.new and (edit.old is None or (edit.gained and not edit.lost)):
        return _locate_term(edit.new, (edit.gained or edit.new.terms)[0], added=True)
    assert edit.old
    return _locate_term(edit.old, focus or (edit.lost or edit.old.terms)[0], added=False)


def _locate_term(line: Line, term: Term, *, added: bool) -> Evidence:
    """Quote the term with its neighbour, which tells it from others of its kind."""
    start = max(0, line.terms.index(term) - 1)
    phrase = line.terms[start : start + 2]
    texts = [
        line.code.quote(terms[0].start, max(term.end for term in terms))[:_MAX_EVIDENCE]
        for terms in (phrase, line.terms)
    ]
    return Evidence(line.code.source.path, texts[0], texts[1], added)
