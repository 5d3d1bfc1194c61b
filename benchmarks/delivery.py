"""Whether a prompt or a read gets the memories that it needs, and little else.

    python -m benchmarks.delivery --set CASES CLONE ... [--model FOLDER] [--padding CLONE]...

CASES is a JSON file. `old` names a commit of CLONE, and `memories` have a `text` and the code that
they are `on`. `prompts` have a `text`, a `kind` ("chat" for small talk), and the positions of the
memories that must be told (`expect`) and may be (`allowed`). The commit messages of the padding
clones fill the largest store.
"""

import argparse
import json
import os
import subprocess
from collections import Counter
from contextlib import contextmanager
from functools import cache
from itertools import count
from pathlib import Path
from typing import NamedTuple
from unittest import mock

from benchmarks import harness
from git_cairn.context import inject, sources
from git_cairn.context.conversation import Conversation
from git_cairn.context.touches import Touch
from git_cairn.search import encoders, relevance
from git_cairn.search.embedder import load_embedder
from git_cairn.store.store import Store

SMALL, LARGE = 5, 5000
MARGIN = 5
"""How many lines a read takes in above and below a function."""
MIN_SILENCE = 0.9
THRESHOLD_FACTORS = [percent / 100 for percent in range(85, 116, 3)]
PROMPT_SHARES = ("wanted given", "given wanted", "unrelated silent", "small talk silent")
READ_SHARES = ("function's given", "given on its lines", "whole file's given")
_numbers = count()


class Cases(NamedTuple):
    name: str
    clone: str
    commit: str
    memories: list
    prompts: list


def read_cases(path, clone):
    cases = json.loads(Path(path).read_text(encoding="utf-8"))
    clone = os.path.abspath(clone)
    return Cases(Path(path).stem, clone, cases["old"], cases["memories"], cases["prompts"])


def read_padding(clones):
    messages = []
    for clone in clones:
        log = ["git", "-C", clone, "log", "--no-merges", "-n", "10000", "--format=%B%x00"]
        for message in subprocess.check_output(log, text=True, errors="replace").split("\0"):
            text = " ".join(message.split())
            if len(text) > 130:
                messages.append(text[:260])
    unique = list(dict.fromkeys(messages))
    return unique[:: max(len(unique) // LARGE, 1)]


class Project:
    """A clone with some of a set's memories."""

    def __init__(self, box, cases, positions, padding=()):
        name = f"repo{next(_numbers)}"
        box.git("-c", "safe.directory=*", "clone", "-q", "--shared", "-n", cases.clone, name)
        self.repo = type(box)(box.path / name)
        self.repo.git("checkout", "-q", "-B", "work", cases.commit)
        self.repo.git("config", "cairn.inject.history", "false")
        chosen = [(position, cases.memories[position]) for position in positions]
        rows = [{"text": one["text"], "on": [one["on"]], "source": str(n)} for n, one in chosen]
        harness.load(self.repo, [*rows, *({"text": text} for text in padding)], "--redact")
        self.memories = self.repo.json("drift", "--include-fresh")
        self.position_of = {memory["id"]: int(memory["source"]) for memory in self.memories}

    @contextmanager
    def open_store(self, model):
        with (
            mock.patch.dict(os.environ, CAIRN_MODEL=model),
            Store.open(str(self.repo.path)) as store,
        ):
            embedder = load_embedder(store)
            if embedder:
                embedder.embed_everything()
            yield store

    def count_prompts(self, prompts, model):
        tally = Counter()
        with self.open_store(model) as store:
            for prompt in prompts:
                items = sources.list_for_prompt(store, Conversation(), prompt["text"])
                told = [self.position_of.get(name) for name in list_told(store, items)]
                is_right = [position in prompt["expect"] + prompt["allowed"] for position in told]
                if prompt["expect"]:
                    add(tally, "wanted given", [wanted in told for wanted in prompt["expect"]])
                    add(tally, "given wanted", is_right)
                else:
                    add(tally, "unrelated silent", [all(is_right)])
                if prompt["kind"] == "chat":
                    add(tally, "small talk silent", [not told])
        return tally

    def count_reads(self):
        tally = Counter()
        places = {memory["id"]: memory["anchors"][0] for memory in self.memories}
        with self.open_store("none") as store:

            def read(touch):
                return list_told(store, sources.list_for_touches(store, Conversation(), [touch]))

            for name, place in places.items():
                first, last = place["lines"]
                touch = Touch(place["path"], lines=((first - MARGIN, last + MARGIN),))
                told = read(touch)
                add(tally, "function's given", [name in told])
                add(tally, "given on its lines", [is_in(places[other], touch) for other in told])
            for path in {place["path"] for place in places.values()}:
                told = read(Touch(path))
                on_file = [name for name, place in places.items() if place["path"] == path]
                add(tally, "whole file's given", [name in told for name in on_file])
        return tally


def list_told(store, items):
    decisions = inject.compose(store, items).decisions
    return [decision.id for decision in decisions if decision.injected and decision.id]


def is_in(place, touch):
    return place["path"] == touch.path and touch.overlaps(place["lines"])


def add(tally, name, marks):
    tally[name] += sum(marks)
    tally[name, "of"] += len(marks)


def get_share(tally, name):
    return tally[name] / (tally[name, "of"] or 1)


def format_row(label, tally, names=PROMPT_SHARES):
    cells = [f"{get_share(tally, name):.0%} of {tally[name, 'of']}" for name in names]
    return [label, *cells]


def count_small_stores(projects, cases, model):
    """Ask each store of five the prompts that it can answer, and all the unrelated ones."""
    tally = Counter()
    for project in projects:
        held = set(project.position_of.values())
        prompts = [prompt for prompt in cases.prompts if held.issuperset(prompt["expect"])]
        tally += project.count_prompts(prompts, model)
    return tally


def count_held_out(projects, sets, model):
    """Score each set with the threshold that is best on the others."""
    name = "BY_WORDS" if model == "none" else "WITH_MEANING"
    scale = getattr(relevance, name)
    tallies = []
    for factor in THRESHOLD_FACTORS:
        with mock.patch.object(relevance, name, scale._replace(threshold=scale.threshold * factor)):
            tallies.append(
                [p.count_prompts(c.prompts, model) for p, c in zip(projects, sets, strict=True)]
            )

    def rate(per_set, left_out):
        rest = sum((tally for n, tally in enumerate(per_set) if n != left_out), Counter())
        silence = get_share(rest, "unrelated silent")
        return min(silence, MIN_SILENCE), get_share(rest, "wanted given"), silence

    total = Counter()
    for left_out in range(len(sets)):
        total += max(tallies, key=lambda per_set, n=left_out: rate(per_set, n))[left_out]
    return total


def main(sets, model, padding):
    with harness.sandbox() as box:
        whole = [Project(box, cases, range(len(cases.memories))) for cases in sets]
        small = [
            [
                Project(box, cases, range(start, len(cases.memories), 10)[:SMALL])
                for start in range(10)
            ]
            for cases in sets
        ]
        large = [
            Project(box, cases, range(len(cases.memories)), padding[: LARGE - len(cases.memories)])
            for cases in sets
            if padding
        ]
        for name in filter(None, ("none", model)):
            per_set = [p.count_prompts(c.prompts, name) for p, c in zip(whole, sets, strict=True)]
            tallies = {cases.name: tally for cases, tally in zip(sets, per_set, strict=True)}
            tallies["together"] = sum(per_set, Counter())
            if len(sets) > 1:
                tallies["held out"] = count_held_out(whole, sets, name)
            tallies[f"{SMALL} memories"] = Counter()
            for projects, cases in zip(small, sets, strict=True):
                tallies[f"{SMALL} memories"] += count_small_stores(projects, cases, name)
            if large:
                tallies[f"{LARGE:,} memories"] = Counter()
                for project, cases in zip(large, sets, strict=True):
                    tallies[f"{LARGE:,} memories"] += project.count_prompts(cases.prompts, name)
            title = "no model" if name == "none" else "model"
            harness.table([title, *PROMPT_SHARES], (format_row(*row) for row in tallies.items()))
        reads = sum((project.count_reads() for project in whole), Counter())
        harness.table(["reads", *READ_SHARES], [format_row("together", reads, READ_SHARES)])


def embed_each_text_once():
    """The same prompts and padding go to many stores."""
    embed = encoders.embed
    embed_one = cache(lambda folder, graph, text: embed(folder, graph, [text])[0])

    def embed_cached(folder, graph, texts):
        return [embed_one(folder, graph, text) for text in texts]

    return mock.patch.object(encoders, "embed", embed_cached)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument(
        "--set", nargs=2, action="append", required=True, metavar=("CASES", "CLONE")
    )
    parser.add_argument("--model", type=os.path.abspath, metavar="FOLDER")
    parser.add_argument("--padding", action="append", default=[], metavar="CLONE")
    asked = parser.parse_args()
    with embed_each_text_once():
        main([read_cases(*pair) for pair in asked.set], asked.model, read_padding(asked.padding))
