"""The rules that find a memory outdated: something that it states is gone or different.

Each takes a subject and yields judgements. Where the evidence is weaker, they are only doubts.
"""

from collections.abc import Callable, Iterator
from itertools import combinations

from git_cairn.code.syntax import statements as syntax
from git_cairn.code.syntax.statements import CONSTANTS, Statement, Term
from git_cairn.code.verdict.claims import Claims, Number
from git_cairn.code.verdict.edits import (
    MAX_PAIRS,
    Edit,
    Line,
    find_numbers,
    has_literal,
    list_lines,
)
from git_cairn.code.verdict.reasons import Judgement, blame_edit, quote_line
from git_cairn.code.verdict.subject import Subject
from git_cairn.code.verdict.words import find_stems
from git_cairn.records.entry import DOUBTFUL, OUTDATED

_MAX_ORDERED_LINES = 60
_SIBLING_LIKENESS = 0.6


def find_contradictions(subject: Subject) -> Iterator[Judgement]:
    """Yield what the rules find, with the most telling reasons first."""
    yield from find_changed_numbers(subject)
    yield from find_lost_parameters(subject)
    yield from find_lost_names(subject)
    yield from find_lost_literals(subject)
    yield from find_flipped_constants(subject)
    yield from find_swapped_steps(subject)
    yield from find_longer_lists(subject)
    yield from find_new_cases(subject)
    yield from find_lost_steps(subject)


def find_lost_parameters(subject: Subject) -> Iterator[Judgement]:
    """The memory names a parameter that the function no longer takes."""
    if subject.new is None or subject.anchor:
        return
    old, new = subject.old.block.parameters, subject.new.block.parameters
    for name in (old - new).intersection(subject.claims.names):
        if name in subject.claims.keywords or new < old:
            yield Judgement(OUTDATED, f"names {name}", f"{subject.new.name} lost that parameter")


def find_lost_names(subject: Subject) -> Iterator[Judgement]:
    """A name that the memory gives was in the code, and is not now."""
    claims = subject.claims
    for name in (*claims.names, *claims.capitalized):
        edit = _find_loss(subject, Line.has_name, name)
        if edit is None:
            continue
        verdict = _weigh_lost_name(subject, name, edit)
        if verdict:
            culprits = [term for term in edit.lost if name in term.text]
            yield blame_edit(verdict, f"names {name}", edit, culprits)


def _weigh_lost_name(subject: Subject, name: str, edit: Edit) -> str | None:
    block = subject.old.block
    if name in block.variables or name in block.parameters:
        return None  # renaming a local variable changes nothing, and other rules see the rest
    if name in subject.claims.names:
        is_respelled = any(
            term.role != syntax.STRING and _flatten_name(term.text) == _flatten_name(name)
            for term in edit.gained
        )
        return DOUBTFUL if is_respelled else OUTDATED
    # A capital may only open a sentence, or belong to a word that the code still has.
    if find_stems(name) <= subject.remaining_stems:
        return None
    is_whole_term = any(term.text == name for term in edit.lost)
    return OUTDATED if is_whole_term and not subject.anchor else DOUBTFUL


def _flatten_name(name: str) -> str:
    return name.replace("_", "").lower()


def find_lost_literals(subject: Subject) -> Iterator[Judgement]:
    """A string that the memory quotes was in the code, and is not now."""
    for literal in subject.claims.literals:
        edit = _find_loss(subject, Line.has_literal, literal)
        if edit:
            # A mark such as "-" is in many strings by chance.
            verdict = OUTDATED if any(map(str.isalnum, literal)) else DOUBTFUL
            culprits = [term for term in edit.lost if has_literal(term, literal)]
            yield blame_edit(verdict, f'says "{literal}"', edit, culprits)


def _find_loss(subject: Subject, has: Callable[[Line, str], bool], word: str) -> Edit | None:
    """Return the edit that took something away, if the old code held it and no new code does."""
    edits = [edit for edit in subject.comparison.edits if edit.old and has(edit.old, word)]
    if not edits or any(has(line, word) for line in subject.remaining):
        return None
    # What the anchored code itself held is for the anchored code to keep.
    if subject.anchor and any(has(line, word) for line in subject.anchor.comparison.old):
        return None
    return min(edits, key=lambda edit: edit.new is None)


def find_changed_numbers(subject: Subject) -> Iterator[Judgement]:
    """A number that the memory gives has left the line that it most likely means."""
    for number in subject.claims.numbers:
        edits = [edit for edit in subject.comparison.edits if _takes_number(edit, number)]
        if not edits:
            continue
        meant = _list_statements_meant(subject, number)
        edits = [edit for edit in edits if edit.old and edit.old.statement in meant]
        for edit in edits[:1]:
            verdict = _weigh_lost_number(subject, number, edit, len(edits) == len(meant))
            if verdict:
                yield blame_edit(
                    verdict, f"says {number.phrase}", edit, _filter_number(edit.lost, number)
                )


def _weigh_lost_number(subject: Subject, number: Number, edit: Edit, is_sure: bool) -> str | None:
    assert edit.old
    is_rare = not number.is_common
    is_spoken_of = subject.speaks_of(edit.old)
    if any(term.role != syntax.MEMBER and find_numbers(term) for term in edit.gained):
        # "One" is in much prose, and 1 in much code, so the two meet by chance unless it is short.
        is_deliberate = is_rare or number.phrase[0].isdigit() or subject.is_short
        if is_spoken_of or (is_deliberate and not subject.anchor):
            return OUTDATED if is_sure else DOUBTFUL
        return None
    is_kept = any(not number.values.isdisjoint(line.numbers) for line in subject.remaining)
    if not (is_spoken_of and is_rare) or (is_kept and subject.anchor):
        return None
    return DOUBTFUL if is_kept else OUTDATED


def _list_statements_meant(subject: Subject, number: Number) -> list[Statement]:
    """Return those that have the number and, among them, the most of the words around it.

    So "5 retries" means `MAX_RETRIES = 5`, wherever that is, and not `timeout=5`.
    """
    nearby_stems = find_stems(number.phrase)

    def rank_line(line: Line) -> tuple[int, int]:
        return len(line.stems & nearby_stems), len(line.stems & subject.claims.stems)

    lines = list((subject.anchor or subject).comparison.old)
    for definition in subject.definitions.values():
        if not number.values.isdisjoint(definition.numbers):
            lines += list_lines(definition)
    lines = [line for line in lines if not number.values.isdisjoint(line.numbers)]
    best = max(map(rank_line, lines), default=None)
    return [line.statement for line in lines if rank_line(line) == best]


def _takes_number(edit: Edit, number: Number) -> bool:
    return bool(_filter_number(edit.lost, number)) and not _filter_number(edit.gained, number)


def _filter_number(terms: list[Term], number: Number) -> list[Term]:
    return [term for term in terms if not number.values.isdisjoint(find_numbers(term))]


def find_flipped_constants(subject: Subject) -> Iterator[Judgement]:
    """The memory says true, false or null where the code now has something else."""
    stated = subject.claims.constants
    for edit in subject.comparison.edits if stated else ():
        if not (edit.old and len(edit.lost) == len(edit.gained) == 1):
            continue
        lost, gained = edit.lost[0], edit.gained[0]
        if CONSTANTS.get(lost.text) not in stated or gained.role in (syntax.NAME, syntax.MEMBER):
            continue
        is_only_one = sum(lost.text in line.keys for line in subject.comparison.old) == 1
        if subject.speaks_of_branch(edit.old) or (is_only_one and not subject.anchor):
            verdict = DOUBTFUL if CONSTANTS.get(gained.text) in stated else OUTDATED
            yield blame_edit(verdict, f"says {lost.text}", edit)


def find_swapped_steps(subject: Subject) -> Iterator[Judgement]:
    """Two steps that the memory tells apart have changed places."""
    if not subject.is_reordered:
        return
    successors = subject.comparison.successors
    new_positions = subject.new_positions
    steps = list(filter(subject.speaks_of, new_positions))[:_MAX_ORDERED_LINES]
    for first, second in combinations(steps, 2):
        if new_positions[first] < new_positions[second]:
            continue
        first_stems = first.stems & subject.claims.stems
        second_stems = second.stems & subject.claims.stems
        if first_stems <= second_stems or second_stems <= first_stems:
            continue
        moved = f"{quote_line(second)} moved ahead of {quote_line(first)}"
        is_exact = all(line.keys == successors[line].keys for line in (first, second))
        are_siblings = subject.find_parent(first) is subject.find_parent(second)
        if subject.claims.states_order and is_exact and are_siblings:
            yield Judgement(OUTDATED, "gives an order", moved)
        elif subject.claims.states_order or (
            is_exact and are_siblings and "case" not in first.keys
        ):
            yield Judgement(DOUBTFUL, "", moved)


def find_longer_lists(subject: Subject) -> Iterator[Judgement]:
    """The memory lists the items of a line, and the line has gained one."""
    claims = subject.claims
    for edit in subject.comparison.edits:
        if edit.old is None or edit.lost or not edit.gained:
            continue
        roles = set(map(_get_item_role, edit.gained))
        if len(roles) > 1 or syntax.OPERATOR in roles:
            continue
        if any(_is_listed(claims, term) for term in edit.gained):
            continue
        items = [term for term in edit.old.terms if _get_item_role(term) in roles]
        listed = [term for term in items if _is_listed(claims, term)]
        if len(listed) < 2:
            continue
        follows_only = any(find_stems(term.text) & claims.exclusive_stems for term in listed)
        if follows_only or (claims.is_exclusive and listed == items):
            yield blame_edit(OUTDATED, "gives a whole list", edit)
        elif len(listed) >= len(items) - 1:
            yield blame_edit(DOUBTFUL, "gives a list", edit)


def _get_item_role(term: Term) -> str:
    return syntax.NAME if term.role == syntax.MEMBER else term.role


def _is_listed(claims: Claims, term: Term) -> bool:
    if term.text in claims.names or term.text in claims.capitalized:
        return True
    if term.role == syntax.NUMBER:
        return any(term.text in number.values for number in claims.numbers)
    return any(has_literal(term, literal) for literal in claims.literals)


def find_lost_steps(subject: Subject) -> Iterator[Judgement]:
    """A line has gone that had several of the memory's plain words, and no other line has them."""
    if subject.anchor:
        return
    for edit in subject.comparison.edits:
        if edit.old is None or edit.new or len(edit.old.stems & subject.telling_stems) < 2:
            continue
        code_terms = [term for term in edit.lost if " " not in term.text]
        stems = frozenset().union(*(find_stems(term.text) for term in code_terms))
        stems &= subject.telling_stems
        if len(stems - subject.remaining_stems) >= 2:
            yield blame_edit(OUTDATED, "describes a step", edit)


def find_new_cases(subject: Subject) -> Iterator[Judgement]:
    """The memory goes through a run of like lines, and the run has gained one."""
    from rapidfuzz.distance import Indel

    additions = [edit for edit in subject.comparison.edits if edit.old is None and edit.gained]
    if len(additions) * len(subject.comparison.old) > MAX_PAIRS:
        return
    for edit in additions:
        assert edit.new
        siblings = [
            line
            for line in subject.comparison.old
            if Indel.normalized_similarity(line.keys, edit.new.keys) >= _SIBLING_LIKENESS
            and subject.comparison.successors.get(line)
        ]
        if len(siblings) < 2:
            continue
        own_stems = [line.stems - edit.new.stems for line in siblings]
        if not all(stems & subject.claims.stems for stems in own_stems):
            continue
        counts = [n for n in subject.claims.numbers if str(len(siblings)) in n.values]
        if counts:
            yield blame_edit(OUTDATED, f"says {counts[0].phrase}", edit)
        elif len(siblings) > 2 or subject.claims.is_exclusive:
            yield blame_edit(DOUBTFUL, "gives a list", edit)
