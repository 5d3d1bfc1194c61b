"""Lines up the statements of old and new code, and says what each lost and gained."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

from git_cairn.code.syntax import statements as syntax
from git_cairn.code.syntax.statements import Statement, Term
from git_cairn.code.verdict.claims import IDENTIFIER, normalize_number
from git_cairn.code.verdict.reach import Code
from git_cairn.code.verdict.words import find_stems

# Pairing edited statements takes time as the product of their numbers.
MAX_PAIRS = 250_000
_MIN_LIKENESS = 0.4
_ASSIGNING = frozenset(("+=", "-=", "*=", "/=", "|=", "&="))
_DIGITS = re.compile(r"\d+(?:\.\d+)*")
LOCAL = "\0"
"""Stands for a local variable whose name does not matter."""


class Line:
    """A statement, with a key for each term that two spellings of the same thing share."""

    def __init__(self, code: Code, statement: Statement, masked: Collection[str]) -> None:
        self.code = code
        self.statement = statement
        self.is_in_helper = False
        self.terms = [term for term in statement.terms if term.role != syntax.HINT]
        self.keys = tuple(_make_key(term, masked) for term in self.terms)

    @cached_property
    def stems(self) -> frozenset[str]:
        return frozenset().union(*(find_stems(term.text) for term in self.terms))

    @cached_property
    def names(self) -> set[str]:
        """Its identifiers, with those inside its strings."""
        return set(IDENTIFIER.findall(" ".join(term.text for term in self.terms)))

    @cached_property
    def numbers(self) -> set[str]:
        return {number for term in self.terms for number in find_numbers(term)}

    def has_name(self, name: str) -> bool:
        return name in self.names

    def has_literal(self, literal: str) -> bool:
        return any(has_literal(term, literal) for term in self.terms)

    @cached_property
    def shape(self) -> tuple[str, ...]:
        """Its keys with every local variable masked, as it would be in another function."""
        block = self.code.block
        masked = block.variables | block.parameters
        return tuple(_make_key(term, masked) for term in self.terms)


class Edit(NamedTuple):
    """A statement that went, came or was rewritten."""

    old: Line | None
    new: Line | None
    lost: list[Term]
    gained: list[Term]


class Comparison(NamedTuple):
    old: list[Line]
    new: list[Line]
    moved_out: list[Line]
    """The statements that helpers have gained, to which old code may have moved."""
    successors: dict[Line, Line]
    edits: list[Edit]


def compare_code(old: Code, new: Code, helpers: dict[str, list[Line]]) -> Comparison:
    """Compare two versions. `helpers` has the statements that each name newly leads to."""
    old_locals = old.block.variables | old.block.parameters
    new_locals = new.block.variables | new.block.parameters
    renamed = old_locals ^ new_locals
    if old.name != new.name:
        renamed |= {old.name, new.name}
    old_lines = list_lines(old, renamed)
    new_lines = list_lines(new, renamed)
    moved_out = [line for lines in helpers.values() for line in lines]

    for line in moved_out:
        line.is_in_helper = True

    successors = _pair_equal_lines(old_lines, new_lines)
    removed = _list_unpaired(old_lines, successors)
    added = _list_unpaired(new_lines, successors.values())
    successors |= _pair_by_shape(removed, moved_out)
    removed = _list_unpaired(removed, successors)
    rewritten = _pair_similar_lines(
        removed, [*added, *_list_unpaired(moved_out, successors.values())]
    )
    successors |= rewritten
    added = _list_unpaired(added, rewritten.values())

    spare = _list_unpaired(moved_out, successors.values())
    carried = {key for line in spare for key in line.keys}
    for line in added:
        carried.update(term.text for term in line.terms if term.role != syntax.OPERATOR)
    # A call of the helper is no gain, and nor is the `return` that hands its result back.
    plumbing = {*helpers, "return"} if helpers else set()
    carried |= plumbing
    edits = [_make_edit(line, rewritten.get(line), carried, plumbing) for line in removed]
    edits += [_make_edit(None, line, carried, plumbing) for line in added]
    return Comparison(old_lines, new_lines, moved_out, successors, edits)


def excuse_inlined_constants(comparison: Comparison, definitions: dict[str, Code]) -> Comparison:
    """Return it without the losses and gains that only put a constant's value for its name."""
    edits = []
    for edit in comparison.edits:
        gained = [_make_key(term, ()) for term in edit.gained]
        if gained and len(edit.lost) == 1 and edit.lost[0].text in definitions:
            keys = [key for line in list_lines(definitions[edit.lost[0].text]) for key in line.keys]
            if keys[-len(gained) :] == gained:
                edits.append(edit._replace(lost=[], gained=[]))
                continue
        edits.append(edit)
    return comparison._replace(edits=edits)


def compare_with_nothing(old: Code) -> Comparison:
    """Compare a definition that is gone, or no longer used, with its absence."""
    lines = list_lines(old)
    return Comparison(lines, [], [], {}, [Edit(line, None, line.terms, []) for line in lines])


def list_lines(code: Code, masked: Collection[str] = ()) -> list[Line]:
    lines = (Line(code, statement, masked) for statement in code.block.statements)
    return [line for line in lines if line.keys]


def find_numbers(term: Term) -> list[str]:
    """Return its value, or the numbers that are part of it, as in "30s" and `sha256`."""
    if term.role == syntax.NUMBER:
        return [normalize_number(term.text)]
    return [normalize_number(digits) for digits in _DIGITS.findall(term.text)]


def has_literal(term: Term, literal: str) -> bool:
    """Whether it is a string that holds this text, other than as part of a longer word."""
    if term.role not in (syntax.STRING, syntax.ATTRIBUTE) or literal not in term.text:
        return False
    return re.search(rf"(?:\b|(?=\W)){re.escape(literal)}(?:\b|(?<=\W))", term.text) is not None


def _make_key(term: Term, masked: Collection[str]) -> str:
    if term.role == syntax.NAME and term.text in masked:
        return LOCAL
    if term.role == syntax.NUMBER:
        return normalize_number(term.text)
    if term.role == syntax.OPERATOR and term.text in _ASSIGNING:
        return term.text[:-1]  # `a += b` is `a = a + b`
    return term.text


def _list_unpaired(lines: Iterable[Line], paired: Iterable[Line]) -> list[Line]:
    taken = set(paired)
    return [line for line in lines if line not in taken]


def _pair_equal_lines(old: Sequence[Line], new: Sequence[Line]) -> dict[Line, Line]:
    """Pair in order as far as possible, so that one of two equal statements keeps its place."""
    from rapidfuzz.distance import Indel

    pairs: dict[Line, Line] = {}
    if len(old) * len(new) <= 100 * MAX_PAIRS:
        steps = Indel.editops([line.keys for line in old], [line.keys for line in new])
        for run in steps.as_matching_blocks():
            pairs.update(zip(old[run.a : run.a + run.size], new[run.b :], strict=False))
    waiting: dict[tuple[str, ...], list[Line]] = {}
    for line in reversed(_list_unpaired(new, pairs.values())):
        waiting.setdefault(line.keys, []).append(line)
    for line in _list_unpaired(old, pairs):
        if waiting.get(line.keys):
            pairs[line] = waiting[line.keys].pop()
    return pairs


def _pair_by_shape(old: Sequence[Line], new: Sequence[Line]) -> dict[Line, Line]:
    by_shape = {line.shape: line for line in new}
    if not by_shape:
        return {}
    return {line: by_shape[line.shape] for line in old if line.shape in by_shape}


def _pair_similar_lines(old: Sequence[Line], new: Sequence[Line]) -> dict[Line, Line]:
    from rapidfuzz.distance import Indel

    if len(old) * len(new) > MAX_PAIRS:
        return {}
    candidates = []
    for old_position, old_line in enumerate(old):
        for new_position, new_line in enumerate(new):
            likeness = Indel.normalized_similarity(old_line.keys, new_line.keys)
            if likeness >= _MIN_LIKENESS:
                candidates.append((-likeness, old_position, new_position))
    pairs: dict[Line, Line] = {}
    taken = set()
    for _, old_position, new_position in sorted(candidates):
        if old[old_position] not in pairs and new_position not in taken:
            pairs[old[old_position]] = new[new_position]
            taken.add(new_position)
    return pairs


def _make_edit(old: Line | None, new: Line | None, carried: set[str], plumbing: set[str]) -> Edit:
    """What has only moved to another statement is not lost."""
    lost = _subtract_terms(old, new, carried)
    gained = _subtract_terms(new, old, plumbing)
    return Edit(old, new, lost, gained)


def _subtract_terms(line: Line | None, other: Line | None, excused: set[str]) -> list[Term]:
    if line is None:
        return []
    keys, matches = line.keys, Counter(other.keys if other else ())
    if other and (line.is_in_helper or other.is_in_helper):
        keys, matches = line.shape, Counter(other.shape)
    terms = []
    for term, key in zip(line.terms, keys, strict=True):
        if matches[key]:
            matches[key] -= 1
        elif key != LOCAL and key not in excused:
            terms.append(term)
    return terms
