"""How well search ranks on labelled sets, and how well the prompt hook's rule keeps silent.

    python -m benchmarks.retrieval SETS [--model FOLDER] [--reranker FOLDER] [--clone REPOSITORY]...

SETS holds a folder for each set, with `memories.jsonl` (id, text, ts) and `queries.jsonl` (query, relevant).
Sets whose names agree up to the first dash are of one domain. The commit messages of each clone serve as prompts
about other software.
"""

import argparse
import json
import random
import subprocess
import time
from collections import defaultdict
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from statistics import mean
from typing import NamedTuple

from benchmarks import harness
from git_cairn.recall.query import Query
from git_cairn.recall.search import recall
from git_cairn.search.prompt_match import find_relevant
from git_cairn.store.store import Store

SIZES = (2, 100)
STORES = 40
PROMPTS = 300
_names = count()


class Labelled(NamedTuple):
    name: str
    memories: list
    queries: list

    @property
    def domain(self):
        return self.name.partition("-")[0]


def read(folder):
    def rows(file):
        return [
            json.loads(line)
            for line in (folder / file).read_text(encoding="utf-8").split("\n")
            if line
        ]

    return Labelled(folder.name, rows("memories.jsonl"), rows("queries.jsonl"))


def loaded(box, memories):
    repo = box.init(f"repo{next(_names)}")
    repo.commit("start")
    harness.load(
        repo,
        ({"text": m["text"], "ts": m["ts"], "source": str(m["id"])} for m in memories),
        "--redact",
    )
    return repo


@contextmanager
def opened(box, memories):
    with Store.open(str(loaded(box, memories).path)) as store:
        yield store


def share_found(query, sources):
    wanted = set(map(str, query["relevant"]))
    return len(wanted.intersection(sources)) / len(wanted)


def ranking_scores(repo, queries, flags, env):
    """Recall@5, recall@10, MRR@10 and the seconds that a query takes."""
    asked = "".join(" ".join(query["query"].split()) + "\n" for query in queries)
    repo.run("git", "cairn", "recall", "warm the index", *flags, env=env)
    start = time.perf_counter()
    answers = repo.run(
        "git", "cairn", "recall", "--stdin", "--json", "-k", "10", *flags, stdin=asked, env=env
    ).stdout
    seconds, scores = (time.perf_counter() - start) / len(queries), []
    for query, answer in zip(queries, answers.splitlines(), strict=True):
        sources = [hit["source"] for hit in json.loads(answer)]
        first = next(
            (1 / rank for rank, source in enumerate(sources, 1) if share_found(query, [source])), 0
        )
        scores.append((share_found(query, sources[:5]), share_found(query, sources), first))
    return [mean(column) for column in zip(*scores, strict=True)], seconds


def ranking(box, sets, model, reranker):
    methods = {"no model": ([], {})}
    if model:
        methods |= {
            rank: (["--rank", rank], {"CAIRN_MODEL": model}) for rank in ("hybrid", "vector")
        }
    if reranker:
        methods["--rerank"] = (
            ["--rerank"],
            {"CAIRN_MODEL": model or "none", "CAIRN_RERANK_MODEL": reranker},
        )
    rows, seconds = [], defaultdict(list)
    for one in sets:
        repo, cells = loaded(box, one.memories), []
        for name, (flags, env) in methods.items():
            scores, taken = ranking_scores(repo, one.queries, flags, env)
            cells.append(" / ".join(f"{score:.3f}" for score in scores))
            seconds[name].append(taken)
        rows.append([f"{one.name} ({len(one.queries)} queries)", *cells])
    rows.append(
        [
            "time for a query",
            *(f"{mean(taken) / mean(seconds['no model']):.1f}×" for taken in seconds.values()),
        ]
    )
    harness.table(["recall@5 / recall@10 / MRR@10", *methods], rows)


def silence(box, sets, messages):
    dice = random.Random(1)
    subjects = [
        subject for message in messages if len((subject := message.partition("\n")[0]).split()) >= 5
    ]
    long = [message[:700] for message in messages if len(message) > 250]
    rows = []
    for one in sets:
        others = [
            (other.domain == one.domain, q["query"])
            for other in sets
            if other is not one
            for q in other.queries
        ]
        unrelated = {
            "other domain": [prompt for same, prompt in others if not same],
            "same domain": [prompt for same, prompt in others if same],
            "other software": subjects,
            "other software, long": long,
        }
        for size in (*SIZES, len(one.memories)):
            cells = defaultdict(list)
            stores = list(subsets(one, size, dice))
            for memories, queries in stores:
                with opened(box, memories) as store:
                    for query in queries:
                        for name, sources in answers(
                            store, query["query"], dice.choice(long or [""])
                        ).items():
                            cells[name].append(share_found(query, sources))
                    for name, prompts in unrelated.items():
                        some = dice.sample(prompts, min(len(prompts), PROMPTS // len(stores)))
                        cells[f"silent: {name}"] += (
                            not find_relevant(store, store.view, prompt) for prompt in some
                        )
            rows.append(
                [one.name, size, *(f"{mean(cell):.0%}" if cell else "" for cell in cells.values())]
            )
    harness.table(["set", "memories", *cells], rows)


def subsets(one, size, dice):
    """Stores of that size, each with the queries that it can answer."""
    if size == len(one.memories):
        yield one.memories, one.queries
        return
    answerable = [query for query in one.queries if len(query["relevant"]) == 1]
    chosen, each = dice.sample(answerable, min(STORES, len(answerable))), max(size // 10, 1)
    for queries in (chosen[start : start + each] for start in range(0, len(chosen), each)):
        kept = {query["relevant"][0] for query in queries}
        kept.update(
            dice.sample([m["id"] for m in one.memories if m["id"] not in kept], size - len(kept))
        )
        yield [memory for memory in one.memories if memory["id"] in kept], queries


def answers(store, prompt, padding):
    before, _, after = padding.partition("\n")
    found = {
        "recall@5": recall(store, store.view, Query(prompt, 5)),
        "kept": [one.entry for one in find_relevant(store, store.view, prompt)],
        "kept in a long prompt": [
            one.entry for one in find_relevant(store, store.view, f"{before}\n{prompt}\n{after}")
        ],
    }
    return {name: [entry.body["source"] for entry in entries] for name, entries in found.items()}


def commit_messages(clone):
    log = ["git", "-C", clone, "log", "--no-merges", "-n", "2500", "--format=%B%x00"]
    return map(
        str.strip, subprocess.check_output(log, encoding="utf-8", errors="replace").split("\0")
    )


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("sets", type=Path)
    for flag in ("--model", "--reranker"):
        parser.add_argument(flag, type=lambda typed: str(Path(typed).resolve()))
    parser.add_argument("--clone", action="append", default=[])
    parser.add_argument("--only", choices=["ranking", "silence"])
    asked = parser.parse_args()
    sets = [read(path.parent) for path in sorted(asked.sets.glob("*/queries.jsonl"))]
    if not sets:
        parser.error(f"no folder in {asked.sets} has a queries.jsonl")
    messages = [message for clone in asked.clone for message in commit_messages(clone)]
    with harness.sandbox() as box:
        if asked.only != "silence":
            ranking(box, sets, asked.model, asked.reranker)
        if asked.only != "ranking":
            silence(box, sets, messages)


if __name__ == "__main__":
    main()
