"""The rules that find a memory doubtful: the code that it speaks of has changed."""

from collections.abc import Iterator

from git_cairn.code.syntax import statements as syntax
from git_cairn.code.syntax.statements import Term
from git_cairn.code.verdict.edits import Edit, Line
from git_cairn.code.verdict.reasons import Judgement, blame_edit, quote_line
from git_cairn.code.verdict.subject import Subject
from git_cairn.code.verdict.words import find_stems
from git_cairn.records.entry import DOUBTFUL

_NEGATIONS_AND_JOINS = {"not", "!", "and", "&&", "or", "||", "unless", "until"}
_LOGIC = _NEGATIONS_AND_JOINS | {"==", "!=", "===", "!==", "<", "<=", ">", ">=", "in", "is"}
_CONDITIONS = frozenset(
    ["if", "elif", "elsif", "unless", "guard", "while", "until", "when", "case"]
)
_EXITS = frozenset(["return", "raise", "throw", "panic", "exit", "break", "continue", "next"])
_FALLBACKS = {"||", "or", "??", "?:"}
_NAMES = (syntax.NAME, syntax.MEMBER)
# Code that has lost this share of its terms, and at least so many, has been written anew.
_REWRITTEN_SHARE = 0.4
_REWRITTEN_TERMS = 6
# A new line with this many of a memory's words has to do with what it says.
_ADDED_WORDS = 2


def find_doubts(subject: Subject) -> Iterator[Judgement]:
    """Yield what the rules find, with the most telling reasons first."""
    if subject.new is None:
        return  # a definition that is no longer used shows as an edit of the code that used it
    yield from find_rewritten_lines(subject)
    yield from find_lost_words(subject)
    yield from find_removed_lines(subject)
    yield from find_added_lines(subject)
    yield from find_moved_lines(subject)
    yield from find_new_branches_in_helpers(subject)
    yield from find_rewrite(subject)


def find_lost_words(subject: Subject) -> Iterator[Judgement]:
    """A plain word that the memory shares with the old code is not in the new."""
    for edit in subject.comparison.edits:
        if edit.old is None or not subject.speaks_of(edit.old):
            continue
        stems = _collect_stems(edit.lost) & subject.telling_stems
        if not stems <= subject.remaining_stems:
            yield blame_edit(DOUBTFUL, "", edit)


def find_rewritten_lines(subject: Subject) -> Iterator[Judgement]:
    """A line that the memory speaks of does something else now."""
    for edit in subject.comparison.edits:
        if not (edit.old and edit.new):
            continue
        if _is_condition(edit.old):
            is_spoken_of = subject.speaks_of_branch(edit.old)
        else:
            is_spoken_of = subject.speaks_of(edit.old)
        if not is_spoken_of or _changes_another_value(subject, edit):
            continue
        if _only_widens(subject, edit):
            continue
        if _changes_logic(edit) or _replaces_name(subject, edit):
            yield blame_edit(DOUBTFUL, "", edit)


def _only_widens(subject: Subject, edit: Edit) -> bool:
    """Whether it changes a signature but none of its defaults, or only gives a value a fallback."""
    assert edit.old
    if subject.is_signature(edit.old):
        return not any(map(_is_value, edit.lost))
    if edit.lost or not edit.gained or _is_condition(edit.old):
        return False
    return edit.gained[0].text in _FALLBACKS and len(edit.gained) == 2 and _is_value(edit.gained[1])


def _changes_another_value(subject: Subject, edit: Edit) -> bool:
    """Whether only a value has changed, and the memory is about something else on its line."""
    assert edit.old and edit.new
    if not edit.lost or not all(map(_is_value, (*edit.lost, *edit.gained))):
        return False
    label = edit.old.terms[max(0, edit.old.terms.index(edit.lost[0]) - 1)]
    is_labelled = label.role in _NAMES
    if is_labelled and not find_stems(label.text).isdisjoint(subject.claims.stems):
        return False
    if 0 < subject.count_stated_values(edit.old) == subject.count_stated_values(edit.new):
        return True
    return is_labelled and subject.anchor is None and subject.score_line(edit.old) == 1


def _changes_logic(edit: Edit) -> bool:
    assert edit.old and edit.new
    changed = [*edit.lost, *edit.gained]
    if not changed:
        # The same terms in another order, as when `a - b` becomes `b - a`.
        is_shuffled = sorted(edit.old.keys) == sorted(edit.new.keys)
        return is_shuffled and edit.old.statement.parent is not None
    if all(term.role in (syntax.OPERATOR, syntax.NUMBER, syntax.CONSTANT) for term in changed):
        return True
    if any(term.role == syntax.OPERATOR and term.text in _LOGIC for term in changed):
        return True
    lost_values = {term.role for term in edit.lost if _is_value(term)}
    return any(term.role in lost_values for term in edit.gained if _is_value(term))


def _is_value(term: Term) -> bool:
    """A string of several words is a message, and rewording one changes no behaviour."""
    if term.role == syntax.STRING:
        return " " not in term.text.strip()
    return term.role in (syntax.NUMBER, syntax.CONSTANT)


def _replaces_name(subject: Subject, edit: Edit) -> bool:
    """Whether it drops a name that the memory gives, or swaps one for something unrelated."""
    assert edit.old and edit.new
    if any(term.text in subject.claims.names for term in edit.lost):
        return not edit.new.names.issuperset(term.text for term in edit.lost)
    if not (len(edit.lost) == len(edit.gained) == 1):
        return False
    lost, gained = edit.lost[0], edit.gained[0]
    if lost.role not in _NAMES or gained.role not in _NAMES:
        return False
    return find_stems(lost.text).isdisjoint(find_stems(gained.text))


def find_removed_lines(subject: Subject) -> Iterator[Judgement]:
    """A line that the memory speaks of has gone, or the condition under which it ran."""
    for edit in subject.comparison.edits:
        if edit.old is None or edit.new or not edit.lost:
            continue
        if _is_condition(edit.old):
            matters = subject.speaks_of_branch(edit.old)
        else:
            matters = subject.speaks_of(edit.old) and _loses_what_is_spoken(subject, edit)
        if matters:
            yield blame_edit(DOUBTFUL, "", edit)


def _loses_what_is_spoken(subject: Subject, edit: Edit) -> bool:
    """Not if a line that came in its place has the same words of the memory."""
    assert edit.old
    stems = edit.old.stems & subject.claims.stems
    return not any(stems <= arrived for arrived in subject.arrivals)


def find_added_lines(subject: Subject) -> Iterator[Judgement]:
    """New code does what the memory rules out, or bears on what it describes."""
    old_stems = frozenset().union(*(line.stems for line in subject.comparison.old))
    for edit in subject.comparison.edits:
        if edit.new is None or not edit.gained:
            continue
        is_denied = (_collect_stems(edit.gained) - old_stems) & subject.claims.denied_stems
        if is_denied or (edit.old is None and _bears_on_memory(subject, edit.new)):
            yield blame_edit(DOUBTFUL, "", edit)


def _bears_on_memory(subject: Subject, new_line: Line) -> bool:
    if _is_condition(new_line) and subject.guards_old_lines(new_line):
        return True
    if subject.anchor:
        return False
    if _is_exit(new_line) and _is_new_case(subject, new_line):
        return True
    stems = new_line.stems & subject.telling_stems
    return len(stems) >= _ADDED_WORDS or not stems.isdisjoint(subject.claims.exclusive_stems)


def _is_new_case(subject: Subject, exit_line: Line) -> bool:
    """Whether a new way out is an exception to what the memory says."""
    condition = subject.find_parent(exit_line)
    if condition is None or not _is_condition(condition) or condition not in subject.added_lines:
        return False
    if subject.claims.is_absolute:
        return True
    return subject.score_line(condition) + subject.score_line(exit_line) > 1


def find_new_branches_in_helpers(subject: Subject) -> Iterator[Judgement]:
    """A line that is said always to run has moved to a helper that has a condition of its own."""
    if not subject.claims.is_absolute:
        return
    successors = subject.comparison.successors
    homes = {new.code for old, new in successors.items() if subject.speaks_of(old)}
    inherited = set(successors.values())
    for line in subject.comparison.moved_out:
        if line.code in homes and line not in inherited and _is_condition(line):
            yield blame_edit(DOUBTFUL, "", Edit(None, line, [], line.terms))


def find_rewrite(subject: Subject) -> Iterator[Judgement]:
    """So much of the anchored code has changed that nothing said of it can be relied on."""
    if subject.anchor or not subject.comparison.edits:
        return
    edits = subject.comparison.edits
    lost = sum(len(edit.lost) for edit in edits)
    total = sum(len(line.terms) for line in subject.comparison.old)
    if lost >= max(_REWRITTEN_TERMS, _REWRITTEN_SHARE * total):
        judgement = blame_edit(DOUBTFUL, "", max(edits, key=lambda edit: len(edit.lost)))
        yield judgement._replace(change=f"{subject.old.name} was largely rewritten")


def find_moved_lines(subject: Subject) -> Iterator[Judgement]:
    """A line that the memory speaks of has moved into or out of a block that was there before."""
    for line in _list_moved_lines(subject):
        if subject.speaks_of(line):
            yield Judgement(DOUBTFUL, "", f"{quote_line(line)} moved to another block")


def _list_moved_lines(subject: Subject) -> Iterator[Line]:
    successors = subject.comparison.successors
    kept = set(successors.values())
    for old, new in successors.items():
        old_parent = subject.find_parent(old)
        new_parent = subject.find_parent(new)
        if new.is_in_helper or old_parent not in successors or new_parent not in kept:
            continue
        # Equal lines may have been paired crosswise, so their parents are compared by their keys.
        if old_parent and new_parent and successors[old_parent].keys != new_parent.keys:
            yield old


def find_any_change(subject: Subject) -> Iterator[Judgement]:
    """A memory that points at no line of a piece of code is about all of it.

    Not so for a long file, about which a memory says something that few edits can touch.
    """
    if subject.is_large and subject.old.lines is None and subject.claims.stems:
        return
    overlap = subject.measure_overlap()
    if overlap > 1 or (overlap and not subject.old.symbol):
        return
    for edit in subject.comparison.edits:
        # One shared word may be chance, but it is enough to excuse what only adds or tidies.
        if overlap and not (edit.old and (edit.new is None or _changes_logic(edit))):
            continue
        changed = [*edit.lost, *edit.gained]
        is_annotation = not edit.lost and all(term.role == syntax.ATTRIBUTE for term in changed)
        if not is_annotation or (edit.old and edit.new and _changes_logic(edit)):
            yield blame_edit(DOUBTFUL, "", edit)
    for line in _list_moved_lines(subject):
        yield Judgement(DOUBTFUL, "", f"{quote_line(line)} moved to another block")
    if subject.is_reordered:
        yield Judgement(DOUBTFUL, "", f"the lines of {subject.old.name} changed their order")


def _is_condition(line: Line) -> bool:
    return not _CONDITIONS.isdisjoint(line.keys[:2])


def _is_exit(line: Line) -> bool:
    return line.keys[0] in _EXITS


def _collect_stems(terms: list[Term]) -> frozenset[str]:
    return frozenset().union(*(find_stems(term.text) for term in terms))
