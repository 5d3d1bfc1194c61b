"""Throwaway repositories of a given size, and timing commands against Python's start-up."""

import json
import os
import random
import subprocess
import sys
import tempfile
from collections import defaultdict
from contextlib import contextmanager
from itertools import accumulate
from pathlib import Path
from statistics import median
from typing import NamedTuple
from unittest import mock

from tests.sandbox import Sandbox, sealed_environment

FLOOR = [sys.executable, "-c", "import json, sqlite3, subprocess"]


class Cost(NamedTuple):
    seconds: float
    megabytes: float
    ratio: float = 0

    def __str__(self):
        return f"{self.ratio:.1f}× ({self.megabytes:.0f} MB)"


@contextmanager
def sandbox(model="none"):
    with tempfile.TemporaryDirectory(
        prefix="cairn-benchmark-", ignore_cleanup_errors=True
    ) as folder:
        root = Path(folder).resolve()
        (root / "home").mkdir()
        with mock.patch.dict(
            os.environ, {**sealed_environment(root / "home"), "CAIRN_MODEL": model}, clear=True
        ):
            yield Sandbox(root)


def prose(seed=1):
    """A function of a number of words.

    They are drawn from 20,000 by Zipf's law, as those of real text are.
    """
    dice = random.Random(0)
    syllables = [a + b for a in "bdfgklmnprstvz" for b in "aeiou"]
    words = ["".join(dice.choices(syllables, k=dice.randint(2, 4))) for _ in range(20_000)]
    # The first ranks are left out: in English they are stop words.
    weights = list(accumulate(1 / (rank + 30) for rank in range(len(words))))
    dice.seed(seed)
    return lambda count: " ".join(dice.choices(words, cum_weights=weights, k=count))


def long_history(repo, commits=20_000):
    script = (
        f"commit refs/heads/main\ncommitter T <t@example.com> {1_600_000_000 + 600 * n} +0000\n"
        "data 1\nc\n"
        f"M 644 inline f{n % 200}.txt\ndata {len(str(n))}\n{n}\n"
        for n in range(commits)
    )
    repo.git("fast-import", "--quiet", stdin="".join(script))
    repo.git("reset", "-q", "--hard")


def load(repo, memories, *flags):
    repo.cairn(
        "import", "-", *flags, stdin="".join(json.dumps(memory) + "\n" for memory in memories)
    )


def fill(repo, memories, commits=20_000, batches=20):
    """Memories of about 300 characters, spread along the history."""
    words = prose()
    for batch in range(batches):
        texts = ({"text": words(42)} for _ in range(memories // batches))
        load(repo, texts, "--commit", f"main~{batch * commits // batches}")


def fill_vectors(repo, model):
    """Give every memory a vector, without the half hour that a real model takes for 100,000.

    The model embeds the 500 that it would take first. Each of the others gets the mean of three of
    those vectors, which costs a search what a real one does.
    """
    import numpy as np

    from git_cairn.search import vectors
    from git_cairn.search.embedder import load_embedder
    from git_cairn.search.vector_index import stack
    from git_cairn.store.index import database
    from git_cairn.store.store import Store

    with mock.patch.dict(os.environ, CAIRN_MODEL=model), Store.open(str(repo.path)) as store:
        embedder = load_embedder(store)
        missing = vectors.list_missing(store.db, -1) if embedder.count_missing() else []
        embedder.embed_records(missing[:500])
        real = stack(list(vectors.load(store.db, missing[:500]).values()))
        dice = np.random.default_rng(1)
        with database.transaction(store.db):
            for seq in missing[500:]:
                mean = real[dice.integers(len(real), size=3)].mean(axis=0)
                vectors.save(store.db, {seq: mean.astype(np.int8).tobytes()})
        embedder.embed_everything()


def once(repo, argv, stdin=""):
    """The wall time and the peak memory of one run, which must succeed."""
    with tempfile.TemporaryFile() as given, tempfile.NamedTemporaryFile("r") as report:
        given.write(stdin.encode())
        given.seek(0)
        # A child inherits its parent's peak, so a small process starts the command and reports on
        # it.
        starter = [sys.executable, "-S", "-c", _STARTER, report.name, *map(str, argv)]
        done = subprocess.run(starter, cwd=repo.path, stdin=given, capture_output=True, check=False)
        assert done.returncode == 0, f"{argv}: {done.stderr.decode()}"
        seconds, peak = map(float, report.read().split())
    return Cost(seconds, peak / (2**20 if sys.platform == "darwin" else 2**10))


_STARTER = """
import os, sys, time
start = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawnp(sys.argv[2], sys.argv[2:], os.environ), 0)
with open(sys.argv[1], "w") as report:
    print(time.perf_counter() - start, usage.ru_maxrss, file=report)
sys.exit(os.waitstatus_to_exitcode(status))
"""


def ratios(repo, commands, runs=15):
    """`commands(n)` yields `(name, argv)` or `(name, argv, stdin)` for round n.

    Gives each name's median Cost.
    """
    costs = defaultdict(list)
    for n in range(runs):
        costs[None].append(once(repo, FLOOR))
        for name, *command in commands(n):
            costs[name].append(once(repo, *command))
    floor = median(cost.seconds for cost in costs.pop(None))
    times = {name: median(cost.seconds for cost in found) for name, found in costs.items()}
    return {
        name: Cost(t, max(cost.megabytes for cost in costs[name]), t / floor)
        for name, t in times.items()
    }


def table(header, rows):
    for row in (header, ["---"] * len(header), *rows):
        print("| " + " | ".join(map(str, row)) + " |")
    print(flush=True)
