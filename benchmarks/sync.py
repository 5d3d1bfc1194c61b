"""What the git hooks add to git, and what a sync and a new clone's `init` cost, as the store grows.

Usage: python -m benchmarks.sync [MEMORIES]...
"""

import sys

from benchmarks import harness
from tests.sync.team import settle

RUNS = 9


def build(box, size):
    forge, repo = box.init("forge.git", "--bare"), box.init("repo")
    harness.long_history(repo)
    repo.git("remote", "add", "origin", forge.path.as_uri())
    repo.git("push", "-q", "-u", "origin", "main")
    repo.cairn("init")
    harness.fill(repo, size)
    # Without an anchor, the hooks would have no drift to look for.
    repo.remember("An anchored memory", "--on", "f7.txt")
    return forge, repo


def git_commands(repo):
    def commands(n):
        for suffix, options in (("", []), (", no hooks", ["-c", "core.hooksPath=/dev/null"])):
            repo.write({"f1.txt": f"{n}{suffix}\n"})
            yield f"git commit{suffix}", ["git", *options, "commit", "-qam", "Timed"]
            yield f"git switch{suffix}", ["git", *options, "switch", "-q", "-C", "old", "main~50"]
            repo.git(*options, "switch", "-q", "main")
            yield f"git push{suffix}", ["git", *options, "push", "-q"]
            settle(repo)

    return harness.ratios(repo, commands, RUNS)


def syncs(repo, teammate):
    def commands(n):
        yield "sync, nothing to do", ["git", "cairn", "sync"]
        repo.remember(f"Timing run {n}")
        yield "sync, one to publish", ["git", "cairn", "sync"]
        yield "sync, one to fetch", ["git", "-C", teammate.path, "cairn", "sync"]

    return harness.ratios(repo, commands, RUNS)


def measure(size):
    with harness.sandbox() as box:
        forge, repo = build(box, size)
        first = harness.ratios(
            repo, lambda _: [("the first sync, of all", ["git", "cairn", "sync"])], 1
        )
        teammate = box.clone(forge, "teammate")
        init = harness.ratios(
            teammate, lambda _: [("a new clone's init", ["git", "cairn", "init"])], 1
        )
        # A large `init` leaves indexing to the background, which would slow all that follows.
        settle(teammate)
        return {**git_commands(repo), **syncs(repo, teammate), **first, **init}


def main():
    sizes = [int(size) for size in sys.argv[1:]] or [10_000, 100_000]
    costs = [measure(size) for size in sizes]
    rows = (
        [name, *(one[name] for one in costs)]
        for name in sorted(costs[0], key=lambda name: name[:4] != "git ")
    )
    harness.table(["Times Python's start-up", *(f"{size:,} memories" for size in sizes)], rows)


if __name__ == "__main__":
    main()
