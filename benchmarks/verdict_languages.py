"""How verdicts fare on real code in each language, when one thing in a function is changed.

    python -m benchmarks.verdict_languages LANGUAGE=FOLDER...

A memory is made up about one number, string or call that a function has just once. Changing that
should make it outdated. Changing such a thing on another line should leave it holding. Pygments
picks the places, so that the parser under test has no say in them.
"""

import random
import re
import sys
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from pygments.lexers import get_lexer_by_name
from pygments.token import Name, Number, String

from benchmarks import harness
from git_cairn.code.anchors.source import Source
from git_cairn.code.syntax.languages import language_of
from git_cairn.code.verdict.judge import Version, judge_memory
from git_cairn.code.verdict.reach import Code

MAX_FILES = 60
MAX_FILE_BYTES = 30_000
MAX_FUNCTIONS = 200


class Fact(NamedTuple):
    """Something that a function has just once, a memory of it, and what it may be changed to."""

    start: int
    end: int
    line: int
    memory: str
    replacement: str


def describe_token(kind, word, following):
    """Return a memory about a token and a replacement for it, or None if it is of no interest."""
    is_whole_number = kind in Number and word.isdigit() and not following.isalnum()
    if is_whole_number and word[0] != "0" and int(word) > 2:
        return f"It has to be {word} here.", str(int(word) + 7919)
    text = word.strip("\"'")
    if kind in String and kind not in String.Doc and re.fullmatch(r"[A-Za-z][\w .-]{3,40}\w", text):
        return f'Callers match on "{text}".', word.replace(text, "qqq")
    if kind in Name and following == "(" and word.isidentifier() and len(word) > 3:
        return f"It must go through `{word}`.", "qqq"
    return None


def list_facts(source, symbol, tokens):
    text = source.text.decode("latin-1")
    start, end = source.find_offsets(source.find_lines(symbol))
    for offset, kind, word in tokens:
        if not start <= offset < end or word in symbol.split("."):
            continue
        described = describe_token(kind, word, text[offset + len(word) : offset + len(word) + 1])
        if described and text.count(word.strip("\"'"), start, end) == 1:
            yield Fact(offset, offset + len(word), text.count("\n", 0, offset), *described)


def judge_change(source, symbol, memory, fact):
    """Return the judgement after changing a fact, or None if that changes no code or breaks it."""
    text = source.text[: fact.start] + fact.replacement.encode() + source.text[fact.end :]
    changed = Source(source.path, text)
    if not changed.find_lines(symbol) or changed.is_broken(symbol):
        return None
    if changed.fingerprint_symbol(symbol) == source.fingerprint_symbol(symbol):
        return None
    old, new = (Version(Code(version, symbol), lambda *_: []) for version in (source, changed))
    return judge_memory(memory, old, new)


def list_functions(language, folder, dice):
    paths = sorted(path for path in Path(folder).rglob("*") if path.is_file())
    paths = [path for path in paths if getattr(language_of(path.name), "name", "") == language]
    paths = [path for path in paths if path.stat().st_size < MAX_FILE_BYTES]
    functions = []
    for path in dice.sample(paths, min(len(paths), MAX_FILES)):
        source = Source(path.name, path.read_bytes())
        lexer = get_lexer_by_name(language)
        tokens = list(lexer.get_tokens_unprocessed(source.text.decode("latin-1")))
        for symbols in source.definitions_by_name.values():
            facts = list(list_facts(source, symbols[0], tokens))
            if facts and not source.is_broken(symbols[0]):
                functions.append((source, symbols[0], facts))
    return dice.sample(functions, min(len(functions), MAX_FUNCTIONS))


def score_language(language, folder):
    dice = random.Random(1)
    tally = Counter()
    for source, symbol, facts in list_functions(language, folder, dice):
        stated = dice.choice(facts)
        others = [fact for fact in facts if fact.line != stated.line]
        trials = [("outdated", stated)]
        if others:
            trials.append(("holds", dice.choice(others)))
        for expected, fact in trials:
            judgement = judge_change(source, symbol, stated.memory, fact)
            if judgement is None:
                continue
            tally[expected] += 1
            tally[expected, judgement.verdict] += 1
            if judgement.verdict != expected:
                place = f"{source.path}:{fact.line + 1}"
                print(
                    f"not {expected}: {place}: {stated.memory} {judgement.reason}", file=sys.stderr
                )
    outdated = (tally["outdated"], tally["outdated", "outdated"], tally["outdated", "holds"])
    return [language, *outdated, tally["holds"], tally["holds"] - tally["holds", "holds"]]


def main():
    header = ["Language", "Stated thing changed", "Outdated", "No alarm"]
    header += ["Another line changed", "Alarms"]
    harness.table(header, [score_language(*given.split("=", 1)) for given in sys.argv[1:]])


if __name__ == "__main__":
    main()
