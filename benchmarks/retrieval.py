"""How well `recall` ranks on labelled sets.

    python -m benchmarks.retrieval SETS [--model FOLDER] [--reranker FOLDER]

SETS holds a folder for each set, with `memories.jsonl` (id, text, ts) and `queries.jsonl` (query,
relevant).
"""

import argparse
import json
import os
from pathlib import Path
from statistics import mean

from benchmarks import harness


def read_rows(path):
    return [json.loads(line) for line in path.read_text(encoding="utf-8").split("\n") if line]


def load_set(box, folder, model):
    repo = box.init(folder.name)
    repo.commit("start")
    memories = [
        {"text": memory["text"], "ts": memory["ts"], "source": str(memory["id"])}
        for memory in read_rows(folder / "memories.jsonl")
    ]
    harness.load(repo, memories, "--redact")
    if model:
        # What a search would leave to the background is done here, and waited for.
        repo.run("git", "cairn", "hook", "embed", env={"CAIRN_MODEL": model})
    return repo


def score(repo, queries, flags, env):
    """Return recall@5, recall@10 and MRR@10."""
    asked = "".join(" ".join(query["query"].split()) + "\n" for query in queries)
    done = repo.cairn("recall", "--stdin", "--json", "-k", "10", *flags, stdin=asked, env=env)
    scores = []
    for query, answer in zip(queries, done.stdout.splitlines(), strict=True):
        wanted = set(map(str, query["relevant"]))
        is_hit = [result["source"] in wanted for result in json.loads(answer)]
        reciprocal_rank = 1 / (is_hit.index(True) + 1) if any(is_hit) else 0
        scores.append((sum(is_hit[:5]) / len(wanted), sum(is_hit) / len(wanted), reciprocal_rank))
    return [mean(column) for column in zip(*scores, strict=True)]


def list_methods(model, reranker):
    """Return the flags and the environment of each way to search."""
    methods = {"no model": ([], {})}
    if model:
        for rank in ("hybrid", "vector"):
            methods[rank] = ["--rank", rank], {"CAIRN_MODEL": model}
    if reranker:
        env = {"CAIRN_MODEL": model or "none", "CAIRN_RERANK_MODEL": reranker}
        methods["--rerank"] = ["--rerank"], env
    return methods


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("sets", type=Path)
    parser.add_argument("--model", type=os.path.abspath)
    parser.add_argument("--reranker", type=os.path.abspath)
    asked = parser.parse_args()
    folders = [path.parent for path in sorted(asked.sets.resolve().glob("*/queries.jsonl"))]
    if not folders:
        parser.error(f"no folder in {asked.sets} has a queries.jsonl")
    methods = list_methods(asked.model, asked.reranker)
    rows = []
    with harness.sandbox() as box:
        for folder in folders:
            repo = load_set(box, folder, asked.model)
            queries = read_rows(folder / "queries.jsonl")
            row = [f"{folder.name} ({len(queries)} queries)"]
            for flags, env in methods.values():
                row.append(" / ".join(f"{value:.3f}" for value in score(repo, queries, flags, env)))
            rows.append(row)
    harness.table(["recall@5 / recall@10 / MRR@10", *methods], rows)


if __name__ == "__main__":
    main()
