"""False alarms and misses for each language, with real formatters as the judge.

Usage: python -m benchmarks.drift_languages [--verbose] LANGUAGE=FOLDER...

Each FOLDER holds real code, and is only read. The formatters below must be on PATH, and prettier's
plugins for Java and PHP installed beside it. Every symbol of a sample of the files is anchored, the
files are reformatted with unusual settings, and an anchor that is then stale is a false alarm. Then
one operator, number, string or name in a function is changed at a time, and an anchor that is then
not stale is a miss. Pygments, not tree-sitter, picks what to change.
"""

import difflib
import random
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from pygments.lexers import get_lexer_by_name
from pygments.token import Comment, Name, Number, Operator, String

from git_cairn.code.anchors import builder
from git_cairn.code.anchors.finding import Finding
from git_cairn.code.anchors.source import Source
from git_cairn.code.drift import comparison, leads
from git_cairn.code.syntax.languages import language_of

FILES, MUTATIONS = 120, 1000
PRETTIER = (
    "prettier --write --no-config --no-editorconfig --log-level error --print-width 50 --use-tabs"
)
WEB = (
    f"{PRETTIER} --quote-props consistent --arrow-parens avoid --trailing-comma none "
    "--jsx-single-quote"
)
CLANG = (
    "clang-format -i --style='{BasedOnStyle: GNU, ColumnLimit: 60, PointerAlignment: Left, "
    "InsertBraces: true}'"
)
RUBOCOP = (
    "Layout,Style/StringLiterals,Style/TrailingCommaInArguments,Style/HashSyntax,"
    "Style/MethodDefParentheses"
)
FORMATTERS = {
    "Python": "ruff format -q --isolated --line-length 50 --config 'format.quote-style=\"single\"' "
    "--config 'format.indent-style=\"tab\"'",
    "JavaScript": f"{WEB} --no-semi",
    "TypeScript": WEB,
    "TSX": WEB,
    "Go": "gofmt -w",
    "Rust": "rustfmt --edition 2024 --config max_width=60,hard_tabs=true,"
    "match_block_trailing_comma=true,"
    "fn_params_layout=Vertical,match_arm_leading_pipes=Always",
    "Java": f"{PRETTIER} --plugin PLUGINS/prettier-plugin-java/dist/index.mjs",
    "C": CLANG,
    "C++": CLANG,
    "C#": "clang-format -i --style='{BasedOnStyle: Google, ColumnLimit: 70}'",
    "Ruby": f"rubocop -A --cache false --format quiet --out /dev/null --only {RUBOCOP}",
    "PHP": f"{PRETTIER} --plugin PLUGINS/@prettier/plugin-php/src/index.mjs --php-version 8.3",
    "Kotlin": "ktlint --format --log-level=none --reporter=plain,output=report",
    "Swift": "",
    "Bash": "shfmt -w -ln bash -i 3 -bn -ci -sr -fn",
}
SETTINGS = {
    ".rubocop.yml": "Layout/LineLength: {Max: 60}\nLayout/IndentationWidth: {Width: 4}\n"
    "Style/StringLiterals: {EnforcedStyle: double_quotes}\n"
    "Style/HashSyntax: {EnforcedStyle: hash_rockets}\n"
    "Style/TrailingCommaInArguments: {EnforcedStyleForMultiline: comma}\n",
    ".editorconfig": "root = true\n[*.{kt,kts}]\nindent_size = 4\n"
    "ktlint_code_style = intellij_idea\n"
    "ij_kotlin_allow_trailing_comma = false\nij_kotlin_allow_trailing_comma_on_call_site = false\n",
}
SWAPS = {
    "+": "-",
    "-": "+",
    "*": "/",
    "/": "*",
    "==": "!=",
    "!=": "==",
    "<": "<=",
    ">": ">=",
    "<=": "<",
    ">=": ">",
}
SWAPS |= {
    "&&": "||",
    "||": "&&",
    "and": "or",
    "or": "and",
    "+=": "-=",
    "!": "",
    "=": "+=",
    "===": "==",
}


def sample(language, folder, dice):
    paths = sorted(
        p
        for p in Path(folder).rglob("*")
        if p.is_file() and getattr(language_of(p.name), "name", "") == language
    )
    chosen = dice.sample(paths, min(FILES, len(paths)))
    return [Source(f"f{n}{path.suffix}", path.read_bytes()) for n, path in enumerate(chosen)]


def untidy(text):
    """gofmt has no settings, and real Go has been through it, so its judgement is taken on a worse
    layout.
    """
    tokens = get_lexer_by_name("go").get_tokens(text.decode())
    spread = {"(": "( ", ",": " ,\n", "&&": "&&\n", "||": "||\n", ":=": "  :=\n", "{": "{ "}
    return "".join(
        t if kind in String or kind in Comment else spread.get(t, t.replace("\t", " "))
        for kind, t in tokens
    )


def reformatted(language, sources):
    with tempfile.TemporaryDirectory() as scratch:
        for name, text in {
            **SETTINGS,
            **{source.path: source.text.decode() for source in sources},
        }.items():
            Path(scratch, name).write_text(text)
        if language == "Rust":
            for module in re.findall(rb"mod (\w+);", b"".join(source.text for source in sources)):
                for owner in ["", *(Path(source.path).stem for source in sources)]:
                    Path(scratch, owner).mkdir(exist_ok=True)
                    Path(scratch, owner, f"{module.decode()}.rs").touch()
        plugins = Path(shutil.which("prettier") or ".").parent.parent
        command = shlex.split(FORMATTERS[language].replace("PLUGINS", str(plugins)))
        subprocess.run(
            [*command, *(source.path for source in sources)],
            cwd=scratch,
            capture_output=True,
            check=False,
        )
        return [Source(source.path, Path(scratch, source.path).read_bytes()) for source in sources]


def judge(anchor, before, after):
    found = comparison.find_in_place(anchor, after)
    lead = None if found else leads.find_best_lead(anchor, after, lambda: before)
    return found or (lead.finding if lead else Finding.in_place(anchor, "gone"))


def false_alarms(language, sources, tally, verbose):
    if language == "Go":
        sources = [Source(source.path, untidy(source.text).encode()) for source in sources]
    for before, after in zip(sources, reformatted(language, sources), strict=True):
        for name in before.list_symbols():
            anchor = builder.build_symbol_anchor(before, name)
            found = judge(anchor, before, after)
            if found.stale or after.hash_lines(found.lines) != anchor.text:
                tally["reformatted"] += 1
                tally["false alarms"] += found.stale
            if found.stale and verbose:
                verbose("false alarm", name, before, after)


def edits(source):
    """Each small change to the code of a function, as (symbol, start, end, replacement)."""
    text = source.text.decode("latin-1")
    tokens = list(get_lexer_by_name(source.language.name).get_tokens_unprocessed(text))
    for name, group in source.tree.list_symbols(nested=False).items():
        for one in (
            one for one in group if source.language.functions.split().count(one.parts[-1].type)
        ):
            start, end = source.tree.map_to_file(one.parts[-1].start_byte, one.end)
            for at, kind, word in (token for token in tokens if start <= token[0] < end):
                line = text[text.rfind("\n", 0, at) + 1 : at + len(word)]
                if (
                    word in re.split(r"\.(?:operator)?", name)
                    or line.lstrip().startswith(("#", "//"))
                    or (kind in String and "\n" in word)
                ):
                    # A rename is no change, and Pygments takes some comments and code for strings.
                    continue
                if kind in Operator and word in SWAPS:
                    yield "operator", name, at, at + len(word), SWAPS[word]
                elif kind in Number and word.isdigit():
                    yield "number", name, at, at + len(word), str(int(word) + 1)
                elif (
                    kind in String
                    and kind not in (String.Doc, String.Other)
                    and (space := re.search(r"\w \w", word))
                ):
                    yield "string", name, at + space.start() + 1, at + space.start() + 1, " "
                elif kind in Name and word.isidentifier():
                    yield "name", name, at, at + len(word), word + "x"


def misses(sources, tally, dice, verbose):
    possible = [(source, *edit) for source in sources for edit in edits(source)]
    for kind in ("operator", "number", "string", "name"):
        of_kind = [edit for edit in possible if edit[1] == kind]
        for before, _, name, start, end, new in dice.sample(
            of_kind, min(MUTATIONS // 4, len(of_kind))
        ):
            after = Source(before.path, before.text[:start] + new.encode() + before.text[end:])
            missed = not judge(builder.build_symbol_anchor(before, name), before, after).stale
            tally["mutations"] += 1
            tally["misses"] += missed
            if missed and verbose:
                verbose("miss", name, before, after)


def explain(fault, name, before, after):
    print(f"--- {fault}: {before.path}::{name}", file=sys.stderr)
    old, new = (
        [t.decode(errors="replace") for t in side.tree.meaning(name)] for side in (before, after)
    )
    if old == new or before.is_broken(name) or after.is_broken(name):
        print(
            f"    broken before: {before.is_broken(name)}, after: {after.is_broken(name)}",
            file=sys.stderr,
        )
    if old == new:
        old, new = (
            side.read_lines(side.find_lines(name)).decode(errors="replace").split("\n")
            for side in (before, after)
        )
    print(
        "   ",
        repr(
            " ".join(
                list(difflib.unified_diff(old, new, n=0 if fault == "miss" else 3, lineterm=""))[
                    3:24
                ]
            )
        )[:300],
        file=sys.stderr,
    )


def main():
    if not (arguments := sys.argv[1:]):
        sys.exit(__doc__)
    verbose = explain if "--verbose" in arguments else None
    print(
        "| Language | Formatter | Symbols reformatted | False alarms | Mutations | Misses |\n"
        "|---|---|--:|--:|--:|--:|"
    )
    for language, _, folder in (
        argument.partition("=") for argument in arguments if "=" in argument
    ):
        dice, tally = random.Random(1), Counter()
        sources = sample(language, folder, dice)
        if FORMATTERS[language]:
            false_alarms(language, sources, tally, verbose)
        misses(sources, tally, dice, verbose)
        share = (
            f"{tally['false alarms']} ({tally['false alarms'] / tally['reformatted']:.1%})"
            if tally["reformatted"]
            else ""
        )
        cells = (
            language,
            FORMATTERS[language].partition(" ")[0],
            f"{tally['reformatted']:,}",
            share,
        )
        print(
            "|",
            " | ".join((*cells, f"{tally['mutations']:,}", str(tally["misses"]))),
            "|",
            flush=True,
        )


if __name__ == "__main__":
    main()
