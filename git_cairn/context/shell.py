"""Which lines of which files a shell command reads or writes. Codex has no other way to read."""

import os
import re
import shlex
from collections.abc import Sequence
from itertools import pairwise, takewhile
from typing import NamedTuple

from git_cairn.records.anchor import Lines
from git_cairn.transcripts.values import format_output

MAX_COMMAND_LENGTH = 4_000
_MAX_COUNTED_BYTES = 4 * 2**20
_MAX_FILES = 20
_MAX_MATCHES = 200

_PRINTERS = {"cat", "nl", "less", "more", "bat", "head", "tail", "sed", "awk", "get-content"}
_SEARCHERS = {"grep", "rg"}
_REMOVERS = {"rm", "mv"}
_PROGRAMS = _PRINTERS | _SEARCHERS | _REMOVERS | {"perl", "tee", "echo", "printf"}
_PREFIXES = ("git", "sudo", "command", "time")


class Access(NamedTuple):
    path: str
    is_write: bool = False
    lines: tuple[Lines, ...] | None = None
    """None for the whole file, or where the command does not say."""


def list_accesses(command: str, cwd: str, output: object = None) -> list[Access]:
    """Return the files that a command reads or writes. `output` says what a search matched."""
    # What follows `<<` is a here-document, and no command.
    command = command[:MAX_COMMAND_LENGTH].partition("<<")[0]
    if _PROGRAMS.isdisjoint(command.lower().replace("(", " ").replace(";", " ").split()):
        return []
    accesses: list[Access] = []
    for pipeline in _split_pipelines(command):
        if pipeline[0][0] == "cd":
            cwd = os.path.join(cwd, pipeline[0][-1])
        else:
            accesses += _list_pipeline_accesses(pipeline, cwd, output)
    return accesses


def _split_pipelines(command: str) -> list[list[list[str]]]:
    """Return the words of each command of each pipeline. Bad quoting gives none."""
    lexer = shlex.shlex(command.replace("\\\n", " "), posix=True, punctuation_chars="();<>|&\n")
    if os.sep == "\\":
        lexer.escape = ""  # there a backslash is far more often part of a path
    lexer.whitespace = " \t\r"
    lexer.whitespace_split = True
    try:
        words = list(lexer)
    except ValueError:
        return []
    pipelines: list[list[list[str]]] = [[[]]]
    for word in words:
        stage = pipelines[-1][-1]
        if word.rstrip("\n") in ("|", "|&"):
            pipelines[-1].append([])
        elif word and not word.strip("();|&\n"):
            pipelines.append([[]])
        elif word.isprintable() and (stage or word not in _PREFIXES):
            stage.append(word)
    return [pipeline for pipeline in pipelines if all(pipeline)]


def _list_pipeline_accesses(pipeline: list[list[str]], cwd: str, output: object) -> list[Access]:
    accesses: list[Access] = []
    for number, words in enumerate(pipeline):
        program = words[0].lower()
        if program not in _PROGRAMS:
            continue
        for previous, word in pairwise(words):
            path = os.path.join(cwd, word)
            # What was just removed is no longer there to be recognised as a file.
            was_removed = program in _REMOVERS and os.path.splitext(word)[1]
            if not (was_removed or os.path.isfile(path)):
                continue
            if len(accesses) == _MAX_FILES:
                return accesses
            if previous in (">", ">>") or _writes_arguments(program, words):
                accesses.append(Access(path, is_write=True))
            elif program in _SEARCHERS:
                accesses.append(Access(path, lines=_find_matched_lines(word, output)))
            elif program in _PRINTERS:
                accesses.append(Access(path, lines=_find_printed_lines(path, pipeline[number:])))
    return accesses


def _writes_arguments(program: str, words: Sequence[str]) -> bool:
    if program in ("sed", "perl"):
        return any(re.match(r"--in-place|-[nEprs0]*i", word) for word in words)
    return program == "tee" or program in _REMOVERS


def _find_matched_lines(name: str, output: object) -> tuple[Lines, ...] | None:
    """Return the lines that a search printed with their numbers."""
    prefixes = (f"{name}:", f"{name}-")
    numbers = []
    is_numbered = False
    for line in format_output(output).split("\n", _MAX_MATCHES)[:_MAX_MATCHES]:
        if line.startswith(prefixes):
            line = line[len(name) + 1 :]
        match = re.match(r"([^\s:]+:)??(\d{1,8})[:-]", line)
        if match:
            is_numbered = True
        if match and not match[1]:
            numbers.append(int(match[2]))
    return _join_into_ranges(numbers) if is_numbered else None


def _find_printed_lines(path: str, stages: Sequence[Sequence[str]]) -> tuple[Lines, ...] | None:
    """Return the lines of a file that are left after each command has cut some away."""
    selections = takewhile(lambda slices: slices is not None, map(_parse_selection, stages))
    cuts = [slices or [] for slices in selections if slices != [slice(None)]]
    if not cuts or os.path.getsize(path) > _MAX_COUNTED_BYTES or not os.access(path, os.R_OK):
        return None
    with open(path, "rb") as file:
        total = sum(1 for _ in file)
    numbers: Sequence[int] = range(1, total + 1)
    for slices in cuts:
        numbers = sorted({number for part in slices for number in numbers[part]})
    return _join_into_ranges(numbers) if len(numbers) < total else None


def _parse_selection(words: Sequence[str]) -> list[slice] | None:
    """Return the parts of its input that a command passes on, or None if that cannot be told."""
    program = words[0].lower()
    arguments = " " + " ".join(words[1:]) + " "
    if program in ("head", "tail"):
        return _parse_head_or_tail(program, arguments)
    if program == "sed":
        return _parse_sed(words)
    if program == "awk":
        return _parse_awk(arguments)
    if program == "bat":
        ranges = re.findall(r" (?:-r ?|--line-range[ =])(\d{0,9}):(\d{0,9})(?= )", arguments)
        return [_make_slice(first, last) for first, last in ranges] or [slice(None)]
    if program in ("get-content", "select-object"):
        return _parse_powershell(arguments.lower())
    return [slice(None)] if program in _PRINTERS else None


def _parse_head_or_tail(program: str, arguments: str) -> list[slice] | None:
    if " -c" in arguments or " --bytes" in arguments:
        return None
    match = re.search(r" (?:-n ?|--lines[ =]|-)([+-]?)(\d{1,9}) ", arguments)
    sign = match[1] if match else ""
    count = int(match[2]) if match else 10
    if program == "head":
        return [slice(-count or None)] if sign == "-" else [slice(count)]
    if sign == "+":
        return [slice(max(count - 1, 0), None)]
    return [slice(-count, None)] if count else []


def _parse_sed(words: Sequence[str]) -> list[slice] | None:
    """Understand `-n` with scripts such as `10,20p;30,+5p;40,$p`, and `20q`."""
    is_quiet = any(re.fullmatch(r"-[Er]*n[Ere]*|--quiet|--silent", word) for word in words)
    slices = []
    for script in ";".join(words[1:]).replace(" ", "").split(";"):
        match = re.fullmatch(r"(\d{1,9})(?:,(\+?)(\d{1,9}|\$))?([pq])", script)
        if not match:
            continue
        first, plus, last, action = match.groups()
        if action == "q" and not is_quiet:
            slices.append(slice(int(first)))
        elif action == "p" and is_quiet:
            if plus and last != "$":
                last = str(int(first) + int(last))
            slices.append(_make_slice(first, (last or first).removesuffix("$")))
    return slices or None


def _parse_awk(arguments: str) -> list[slice] | None:
    """Understand `NR>=10 && NR<=20`, `NR==10,NR==20` and their kin."""
    conditions = re.findall(r"NR *([<>=]=?) *(\d{1,9})", arguments)
    if not conditions or "||" in arguments:
        return None
    exact = [int(number) for operator, number in conditions if operator == "=="]
    start = min(exact, default=1) - 1
    stop = max(exact, default=None)
    for operator, number in conditions:
        if operator == ">=":
            start = int(number) - 1
        elif operator == ">":
            start = int(number)
        elif operator == "<=":
            stop = int(number)
        elif operator == "<":
            stop = max(int(number) - 1, 0)
    return [slice(max(start, 0), stop)]


def _parse_powershell(arguments: str) -> list[slice]:
    counts = {name: int(count) for name, count in re.findall(r" -(\w+) (\d{1,9})(?= )", arguments)}
    from_end = counts.get("tail") or counts.get("last")
    if from_end:
        return [slice(-from_end, None)]
    start = counts.get("skip", 0)
    length = counts.get("first") or counts.get("head") or counts.get("totalcount")
    stop = start + length if length else None
    return [slice(start, stop)]


def _make_slice(first: str, last: str) -> slice:
    """Return the slice for two line numbers, of which either may be empty."""
    stop = int(last) if last else None
    return slice(max(int(first or 1) - 1, 0), stop)


def _join_into_ranges(numbers: Sequence[int]) -> tuple[Lines, ...]:
    ranges: list[Lines] = []
    for number in numbers:
        if ranges and ranges[-1][1] == number - 1:
            ranges[-1] = (ranges[-1][0], number)
        else:
            ranges.append((number, number))
    return tuple(ranges)
