"""The server at 10,000 memories: a warm search, twenty clients at once, and the pages.

`python -m benchmarks.web [--memories N] [--model FOLDER]`
"""

import argparse
import json
import shutil
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from statistics import median

import httpx

from benchmarks import harness

CLIENTS, WRITES, RUNS = 20, 10, 25
PAGES = ("/", "/timeline", "/inbox", "/stale", "/map", "/tidy", "/health")


@contextmanager
def served(repo):
    argv = ["git-cairn", "serve", "--port", "0", "--json"]
    with subprocess.Popen(argv, cwd=repo.path, stdout=subprocess.PIPE) as process:
        try:
            printed = json.loads(process.stdout.readline())
            with httpx.Client(
                base_url=printed["url"], headers={"X-API-Key": printed["key"]}, timeout=300
            ) as client:
                yield client
        finally:
            process.terminate()


def timed(client, address, **query):
    start = time.perf_counter()
    client.get(address, params=query).raise_for_status()
    return time.perf_counter() - start


def searches(repo, client):
    """The median seconds of each, for the same queries. The server is asked each only once."""
    words, pairs = harness.prose(2), []
    for _ in range(RUNS + 1):
        query = words(3)
        over_http = timed(client, "/api/search", q=query)
        pairs.append(
            (over_http, harness.once(repo, ["git", "cairn", "recall", query, "--json"]).seconds)
        )
    return map(median, zip(*pairs[1:], strict=True))


def crowd(repo, client):
    """Each client writes a memory and searches for it, again and again."""
    words = harness.prose(3)
    texts = [f"marker{n}x {words(30)}" for n in range(CLIENTS * WRITES)]

    def write_and_find(text):
        client.post("/api/memories", json={"text": text, "tags": ["crowd"]}).raise_for_status()
        found = client.get("/api/search", params={"q": text.split()[0]}).raise_for_status().json()
        return text in [one["text"] for one in found]

    with ThreadPoolExecutor(CLIENTS) as pool:
        seen = sum(pool.map(write_and_find, texts))
    # With the index gone, only what reached the ledger is counted.
    shutil.rmtree(repo.path / ".git/cairn/index")
    return len(texts), seen, len(set(texts) & set(repo.texts("--tag", "crowd")))


def measure_pages(repo, client):
    """Each page's first load and its later ones, as multiples of Python's start-up around them."""
    rows = []
    for page in PAGES:
        floors = [harness.once(repo, harness.FLOOR).seconds for _ in range(4)]
        first, *later = [timed(client, page) for _ in range(4)]
        floors += [harness.once(repo, harness.FLOOR).seconds for _ in range(5)]
        floor = median(floors)
        target = " (target: under 30)" if page == "/map" else ""
        rows.append((f"`{page}`{target}", f"{first / floor:.1f}×", f"{median(later) / floor:.1f}×"))
    return rows


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--memories", type=int, default=10_000)
    parser.add_argument("--model", default="none")
    asked = parser.parse_args()
    with harness.sandbox(asked.model) as box:
        repo = box.init("repo")
        harness.long_history(repo, 2000)
        harness.fill(repo, asked.memories, 2000, batches=5)
        with served(repo) as client:
            over_http, command = searches(repo, client)
            print(f"A warm search takes {over_http / command:.2f}× `recall` (target: under 0.5).\n")
            title = f"Page, at {asked.memories:,} memories, against Python's start-up"
            harness.table([title, "First", "Then"], measure_pages(repo, client))
            header = [
                "Clients at once",
                "Memories written",
                "Found by their writer's next search",
                "In the ledger",
            ]
            harness.table(header, [(CLIENTS, *crowd(repo, client))])
            repo.remember("Written on the command line, about zeppelins")
            found = client.get("/api/search", params={"q": "zeppelins"}).json()
            shown = "yes" if any("zeppelins" in one["text"] for one in found) else "NO"
            print(f"A memory written on the command line shows without a restart: {shown}")


if __name__ == "__main__":
    main()
