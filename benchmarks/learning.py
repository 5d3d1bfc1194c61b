"""How long `learn` takes with no model, on a clone whose history has been indexed.

python -m benchmarks.learning CLONE
"""

import sys
from pathlib import Path

from benchmarks import harness
from tests.sandbox import Repo


def main(clone):
    with harness.sandbox() as box:
        box.git("clone", "-q", "--shared", clone.resolve(), "repo")
        repo = Repo(box.path / "repo", box.env)
        repo.run("git", "cairn", "learn", "--dry-run")
        costs = harness.ratios(
            repo, lambda _: [("learn", ["git", "cairn", "learn", "--dry-run"])], 5
        )
    harness.table(["Command", "Cost"], costs.items())


if __name__ == "__main__":
    main(Path(sys.argv[1]))
