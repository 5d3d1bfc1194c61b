"""Holds a memory's text against the old and new versions of its code."""

from collections.abc import Collection
from typing import NamedTuple

from git_cairn.code.verdict import contradictions, doubts
from git_cairn.code.verdict.claims import Claims
from git_cairn.code.verdict.edits import (
    Line,
    compare_code,
    compare_with_nothing,
    excuse_inlined_constants,
    list_lines,
)
from git_cairn.code.verdict.reach import (
    CONSTRUCTORS,
    Code,
    FindFiles,
    find_definitions,
    list_distant_names,
    list_nearby_names,
)
from git_cairn.code.verdict.reasons import Judgement
from git_cairn.code.verdict.subject import Subject
from git_cairn.records.entry import HOLDS, OUTDATED


class Version(NamedTuple):
    """The anchored code at one time, and a way to read the files around it then."""

    code: Code
    find_files: FindFiles


def judge_memory(text: str, old: Version, new: Version, *, is_whole: bool = True) -> Judgement:
    """Return whether a memory that was true of `old` still is of `new`, and if not, why.

    Unless `is_whole`, the code is only one file of an anchored directory, and may be beside the
    memory's point.
    """
    claims = Claims(text, old.code.symbol)
    subjects = _list_subjects(claims, old, new)
    doubt = None
    for subject in subjects:
        for judgement in contradictions.find_contradictions(subject):
            if judgement.verdict == OUTDATED:
                return _say_where(judgement, subject)
            doubt = doubt or _say_where(judgement, subject)
    if doubt:
        return doubt
    for subject in subjects:
        for judgement in doubts.find_doubts(subject):
            return _say_where(judgement, subject)
    if subjects and (is_whole or not claims.stems):
        return next(doubts.find_any_change(subjects[0]), Judgement(HOLDS))
    return Judgement(HOLDS)


def _say_where(judgement: Judgement, subject: Subject) -> Judgement:
    """Name the definition that changed, if it is not the anchored one."""
    if subject.anchor is None or subject.old.name in judgement.change:
        return judgement
    return judgement._replace(change=f"in {subject.old.name}, {judgement.change}")


def _list_subjects(claims: Claims, old: Version, new: Version) -> list[Subject]:
    """Return the anchored code, then each changed definition that it or the memory names.

    Texts are compared first, so no statement is read if none of them differs.
    """
    distant_names = list_distant_names(claims, old.code)
    old_definitions = _find_relied_on(claims, old, distant_names)
    new_definitions = _find_relied_on(claims, new, distant_names)
    changed = [
        name
        for name, definition in old_definitions.items()
        if name not in new_definitions or definition.text != new_definitions[name].text
    ]
    if old.code.text == new.code.text and not changed:
        return []

    helpers = _find_new_helpers(old.code, new.code, new.find_files)
    for name in changed:
        if name in new_definitions and name in old.code.used_names:
            helpers[name] = _list_gained_lines(old_definitions[name], new_definitions[name])
    comparison = compare_code(old.code, new.code, helpers)
    comparison = excuse_inlined_constants(comparison, old_definitions)
    anchored = Subject(claims, old.code, new.code, comparison, old_definitions)

    relied_on = [
        _compare_definition(old_definitions[name], new_definitions.get(name), new, anchored)
        for name in changed
        if name in old.code.used_names or name in (*claims.names, *CONSTRUCTORS)
    ]
    if relied_on:
        # What one definition has lost may have moved to any other.
        # A constructor has so much in it that it would seem to have taken in whatever was lost.
        helping = [subject for subject in relied_on if subject.old.name not in CONSTRUCTORS]
        others = [code for code in new_definitions.values() if code.name not in CONSTRUCTORS]
        reachable = _list_reachable_lines([anchored, *helping], others)
        for subject in relied_on:
            subject.remaining += reachable
    return [anchored, *relied_on]


def _find_relied_on(claims: Claims, version: Version, distant_names: list[str]) -> dict[str, Code]:
    names = list_nearby_names(claims, version.code)
    visible = set(names)
    wanted = [name for name in distant_names if name in visible]
    return find_definitions(version.code, names, wanted, version.find_files)


def _compare_definition(old: Code, new: Code | None, now: Version, anchored: Subject) -> Subject:
    if new is None:
        comparison = compare_with_nothing(old)
    else:
        comparison = compare_code(old, new, _find_new_helpers(old, new, now.find_files))
    return Subject(anchored.claims, old, new, comparison, anchored.definitions, anchored)


def _find_new_helpers(old: Code, new: Code, find_files: FindFiles) -> dict[str, list[Line]]:
    """Return, for each name that the new code has begun to use, the lines that it leads to."""
    if old.text == new.text:
        return {}
    names = [name for name in new.used_names if name not in old.used_names]
    helpers = {}
    for name, helper in find_definitions(new, names, names, find_files).items():
        helpers[name] = list_lines(helper)
        # One extraction may make several helpers, each calling the next.
        inner_names = [n for n in helper.used_names if n not in old.source.definitions_by_name]
        for inner in find_definitions(helper, inner_names).values():
            helpers[name] += list_lines(inner)
    return helpers


def _list_gained_lines(old: Code, new: Code) -> list[Line]:
    old_shapes = {line.shape for line in list_lines(old)}
    return [line for line in list_lines(new) if line.shape not in old_shapes]


def _list_reachable_lines(subjects: list[Subject], definitions: Collection[Code]) -> list[Line]:
    """Return the lines of the subjects, of these definitions, and of what the changed ones call."""
    lines = [line for subject in subjects for line in subject.remaining]
    further = list(definitions)
    for subject in subjects[1:]:
        if subject.new and len(subject.comparison.old) > 1:
            further += find_definitions(subject.new, subject.new.used_names).values()
    return lines + [line for code in further for line in list_lines(code)]
