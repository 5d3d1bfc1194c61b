"""Three clones do random things. Each memory comes with a file of its own, so a commit's tree says what it must see."""

import random
import shutil

import pytest

from git_cairn.store import entries
from git_cairn.store.entries import Filters
from git_cairn.store.store import Store


class Developer:
    def __init__(self, team, name, dice, written):
        self.team, self.name, self.dice, self.written = team, name, dice, written
        self.clone = team.clone(name)
        self.clone.cairn("init", "--no-hooks")
        self.git, self.branches = self.clone.git, 0
        self.start_a_branch()

    @property
    def branch(self):
        return f"{self.name}{self.branches}"

    @property
    def ahead(self):
        return int(self.git("rev-list", "--count", "--no-merges", "origin/main..HEAD"))

    def start_a_branch(self):
        self.branches += 1
        self.git("fetch", "-q", "--prune")
        self.git("switch", "-q", "--no-track", "-c", self.branch, "origin/main")

    def stage(self):
        name = f"m{len(self.written)}"
        self.clone.write({name: f"{name}\n"})
        self.git("add", name)
        self.written.append(name)
        self.clone.remember(name)
        return name

    def commit(self):
        self.git("commit", "-q", "-m", f"Add {self.stage()}")

    def amend(self):
        if self.ahead:
            self.stage()
            self.git("commit", "-q", "--amend", "--no-edit")

    def rebase(self):
        self.git("fetch", "-q", "--prune")
        self.git("rebase", "-q", "origin/main")

    def fold(self):
        if self.ahead > 1:
            self.git("reset", "-q", "--soft", "HEAD~2")
            self.git("commit", "-q", "-m", f"Fold at {len(self.written)}")

    def push(self):
        self.clone.share()

    def land(self):
        if self.ahead:
            self.push()
            self.team.merge(self.branch, self.dice.choice(["squash", "rebase", "merge"]))
            landed = self.branch
            self.start_a_branch()
            self.git("branch", "-q", "-D", landed)

    def set_aside(self):
        self.start_a_branch()

    def sync(self):
        self.clone.cairn("sync", *self.dice.choice([[], ["--fetch-only"]]))

    def lose_the_index(self):
        shutil.rmtree(self.clone.path / ".git/cairn/index", ignore_errors=True)

    def wipe_the_remote(self):
        self.team.forge.git("update-ref", "-d", "refs/cairn/memories")

    def seen_at(self, commits):
        with Store.open(str(self.clone.path)) as store:
            return {
                c: {entry.text for entry in entries.iter_newest(store, store.view_at(c), Filters())}
                for c in commits
            }


WEIGHTS = {
    "commit": 8,
    "amend": 2,
    "rebase": 2,
    "fold": 2,
    "push": 2,
    "land": 3,
    "set_aside": 1,
    "sync": 2,
    "lose_the_index": 1,
    "wipe_the_remote": 1,
}


@pytest.mark.parametrize("seed", [1])
def test_after_syncing_all_clones_see_at_every_commit_exactly_the_memories_of_its_work(team, seed):
    dice, written = random.Random(seed), []
    developers = [Developer(team, name, dice, written) for name in ("ann", "bob", "cy")]
    for action in dice.choices(list(WEIGHTS), list(WEIGHTS.values()), k=45):
        developer = dice.choice(developers)
        print(developer.name, action, len(written))
        getattr(developer, action)()
    for developer in developers:
        developer.clone.share(f"refs/heads/{developer.name}*:refs/heads/{developer.name}*")
    commits = team.forge.git("rev-list", "--branches").split()
    expected = {
        c: set(team.forge.git("ls-tree", "--name-only", c).split()) - {"README.md"} for c in commits
    }
    assert set().union(*expected.values()) == set(written)
    for developer in developers:
        developer.git("fetch", "-q", "--prune")
        developer.clone.cairn("sync")
        assert developer.seen_at(commits) == expected
