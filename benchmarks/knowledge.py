"""What `insights`, `consolidate` and tracked docs cost, and how well topics match known subjects.

    python -m benchmarks.knowledge [--model FOLDER] [--memories N] [--only speed|topics]

The known subjects are modules of Python's standard library, and their docstrings are the memories.
"""

import argparse
import ast
import random
import sysconfig
from collections import Counter
from pathlib import Path

from benchmarks import harness

MODULES = (
    *("imaplib", "ipaddress", "tarfile", "threading", "calendar", "statistics", "pdb", "gettext"),
    *("difflib", "turtle", "mailbox", "ssl", "_pydecimal", "pickle", "random"),
)
SUBJECTS, FILES, DOCS = 60, 200, 500
CAIRN = ["git", "cairn"]


def memories(count):
    """A quarter of each one's words are its subject's own.

    One in ten is anchored, and one in fifty repeats another.
    """
    words, dice = harness.prose(), random.Random(2)
    subjects = [
        [f"{word}{chr(97 + n % 26)}" for word in words(30).split()] for n in range(SUBJECTS)
    ]
    text = ""
    for n in range(count):
        text = (
            f"{text} too"
            if n % 50 == 49
            else f"{' '.join(dice.sample(dice.choice(subjects), 10))} {words(32)}"
        )
        yield {"text": text, **({"on": f"src/m{n // 10 % FILES}.py::run"} if n % 10 == 0 else {})}


def code(value, files):
    return {f"src/m{n}.py": f"def run():\n    return {n} + {value}\n" for n in range(files)}


def docs():
    words = harness.prose(3)
    return {
        f"docs/{n:04}.md": "".join(f"## {words(3)}\n\n{words(120)}\n\n" for _ in range(8))
        for n in range(DOCS)
    }


def speed(model, count):
    with harness.sandbox(model) as box:
        repo = box.init("repo")
        repo.commit("start", code(0, FILES) | docs())
        harness.load(repo, memories(count))
        repo.commit("change", code(1, FILES // 4))
        words = harness.prose(4)

        def recall():
            return harness.ratios(repo, lambda _: [("recall", [*CAIRN, "recall", words(4)])], 9)[
                "recall"
            ]

        costs = {
            "`insights`, first run": harness.once(repo, [*CAIRN, "insights"]),
            "`insights`, again": harness.once(repo, [*CAIRN, "insights"]),
            "`consolidate`": harness.once(repo, [*CAIRN, "consolidate"]),
            "`recall`, no docs": (plain := recall()),
            f"`doc add`, {DOCS} tracked files of 8 sections": harness.once(
                repo, [*CAIRN, "doc", "add", "docs"]
            ),
            "`recall`, with those docs": recall(),
        }
        repo.commit("edit", {"docs/0000.md": words(100)})
        costs["`recall`, first after a commit to one doc"] = harness.once(
            repo, [*CAIRN, "recall", words(4)]
        )
        found = repo.json("insights")
    floor = plain.seconds / plain.ratio
    harness.table(
        [f"At {count:,} memories", "Seconds", "Times Python's start", "Peak MB"],
        (
            [name, f"{one.seconds:.2f}", f"{one.seconds / floor:.1f}", f"{one.megabytes:.0f}"]
            for name, one in costs.items()
        ),
    )
    print(
        f"{len(found['topics'])} topics for {SUBJECTS} planted; "
        f"{len(found['unclustered']):,} memories in none.\n"
    )


def docstrings():
    for module in MODULES:
        tree = ast.parse(Path(sysconfig.get_path("stdlib"), f"{module}.py").read_bytes())
        defined = (
            node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef | ast.ClassDef)
        )
        texts = dict.fromkeys((ast.get_docstring(node) or "")[:400] for node in defined)
        yield from (
            {"id": f"{module}.{n}", "text": text} for n, text in enumerate(texts) if len(text) > 60
        )


def topics(model):
    """Purity is the share of the grouped memories that are from their topic's commonest module."""
    with harness.sandbox(model) as box:
        repo = box.init("repo")
        repo.commit("start")
        harness.load(repo, docstrings(), "--redact")
        answers = [
            repo.json("insights", env={"CAIRN_MODEL": one})
            for one in dict.fromkeys((model, "none"))
        ]
    rows = []
    for found in answers:
        modules = [
            Counter(one["id"].partition(".")[0] for one in topic["members"])
            for topic in found["topics"]
        ]
        grouped = sum(counts.total() for counts in modules)
        purity = sum(max(counts.values()) for counts in modules) / grouped
        rows.append(
            [
                found["vectors"],
                found["memories"],
                len(modules),
                f"{grouped / found['memories']:.0%}",
                f"{purity:.0%}",
            ]
        )
    harness.table(["Vectors", "Memories", "Topics", "Grouped", "Purity"], rows)


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument(
        "--model",
        default="none",
        type=lambda name: name if name == "none" else str(Path(name).resolve()),
    )
    parser.add_argument("--memories", type=int, default=10_000)
    parser.add_argument("--only", choices=("speed", "topics"))
    given = parser.parse_args()
    if given.only != "topics":
        speed(given.model, given.memories)
    if given.only != "speed":
        topics(given.model)


if __name__ == "__main__":
    main()
