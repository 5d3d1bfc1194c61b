"""A team at work: three clones on this code, one on the last release, a hub and its fork."""

import os
import random
import re
import shutil
from contextlib import contextmanager

from tests.sandbox import Repo
from tests.sync.simulation.clones import CurrentClone, ReleasedClone
from tests.sync.simulation.developer import Developer
from tests.sync.simulation.model import Model

WEIGHTS = {
    "stage": 6,
    "commit": 12,
    "remember_everywhere": 2,
    "remember_privately": 2,
    "correct": 4,
    "amend": 4,
    "fold": 3,
    "drop": 2,
    "rebase": 3,
    "start_branch": 2,
    "fetch": 10,
    "push": 10,
    "sync": 4,
    "land": 2,
    "purge": 0.5,
    "lose_index": 1,
    "wipe_ledger": 1,
}
# The last release is known to break a promise on each of these, or has no part in it.
WEIGHTS_FOR_THIS_CODE = {
    "run_background": 6,
    "make_private": 4,
    "fetch_during_publishing": 1.5,
    "push_mirror": 2,
    "rearrange_remotes": 4,
    "get_killed": 4,
}
_PUBLISHING = {
    "push",
    "sync",
    "land",
    "purge",
    "run_background",
    "fetch_during_publishing",
    "push_mirror",
    "get_killed",
}
_RECORD_TEXT = r'"text":"(zz\d+zz)"'
_TEXT_IN_RECORD_OR_NOTE = r'(?:"text":"|\n  )(zz\d+zz)'


class World:
    def __init__(self, box, seed, run_release):
        # Python tries each folder in turn for every process that it starts.
        os.environ["PATH"] = os.pathsep.join([os.path.dirname(shutil.which("git")), os.defpath])
        self.box = box
        self.dice = random.Random(seed)
        self.steps = 0
        self.log = []
        self.servers = {
            name: box.init(f"{name}.git", "--bare", "--template=") for name in ("hub", "fork")
        }
        self.model = Model(self.servers)
        self.button = box.init("button", "--template=")
        self.button.commit("Start", {"README.md": "A project\n"})
        for server in self.servers.values():
            self.button.git("push", "-q", server.path, "main")
        self.button.git("remote", "add", "origin", self.servers["hub"].path)
        clones = {name: CurrentClone(*self._clone_hub(name)) for name in ("ann", "bob", "cy")}
        clones["old"] = ReleasedClone(*self._clone_hub("old"), run_release)
        self.developers = [Developer(self, name, clone) for name, clone in clones.items()]

    def play(self, steps):
        """Take random steps, and check the promises after each and at the end."""
        try:
            for _ in range(steps):
                self._take_step()
            self.log.append("everybody syncs")
            self._check_convergence()
        except AssertionError as failure:
            failure.add_note("\n".join(self.log))
            raise

    def merge(self, branch, how):
        """Merge as a forge does: elsewhere, with its own message and committer."""
        git = self.button.git
        git("fetch", "-q", "origin")
        git("switch", "-q", "--detach", "origin/main")
        if how == "squash":
            git("merge", "-q", "--squash", f"origin/{branch}")
            git("commit", "-q", "-m", f"Merge {branch} (#1)")
        elif how == "rebase":
            git("rebase", "-q", "--force-rebase", "origin/main", f"origin/{branch}")
        else:
            git("merge", "-q", "--no-ff", "-m", f"Merge {branch}", f"origin/{branch}")
        git("push", "-q", "origin", "HEAD:main", f":{branch}")

    def publish_something_else(self, busy):
        """Have another developer move the hub's ledger."""
        others = [dev for dev in self.developers if dev is not busy and dev.layout == "plain"]
        developer = self.dice.choice(others)
        developer.remember_everywhere()
        developer.clone.cairn("sync")
        self._check_servers()

    @contextmanager
    def keep_branches(self, name):
        """Put a server's branches back after a mirror push, as its owner would."""
        git = self.servers[name].git
        before = git("for-each-ref", "--format=update %(refname) %(objectname)", "refs/heads")
        yield
        paths = git("rev-list", "--objects", "--branches", "--remotes")
        self.model.servers[name].files |= set(re.findall(r"zz\d+zz", paths))
        git("update-ref", "--stdin", stdin=f"{before}\n")

    def _clone_hub(self, name):
        identity = ("-c", f"user.name={name.title()}", "-c", f"user.email={name}@example.com")
        self.box.git(
            "clone", "-q", "--template=", "--no-local", *identity, self.servers["hub"].path, name
        )
        return self.box.path / name, {"XDG_DATA_HOME": str(self.box.path / f"{name}-data")}

    def _take_step(self):
        developer = self.dice.choice(self.developers)
        weights = WEIGHTS | WEIGHTS_FOR_THIS_CODE if developer.clone.is_current else WEIGHTS
        (action,) = self.dice.choices(list(weights), list(weights.values()))
        self.steps += 1
        self.log.append(
            f"{self.steps}: {developer.name} ({developer.layout}) {action}, next text "
            f"{len(self.model.texts)}"
        )
        getattr(developer, action)()
        developer.check()
        # No other step starts a process that could reach a server.
        if action in _PUBLISHING:
            self._check_servers()

    def _check_servers(self):
        for name, server in self.servers.items():
            objects = server.git("cat-file", "--batch-all-objects", "--batch", "--unordered")
            words = set(re.findall(_TEXT_IN_RECORD_OR_NOTE, objects))
            if not words <= self.model.servers[name].words:
                self.model.servers[name].published |= self._read_ledger(server)
            self.model.check_nothing_leaks(name, words)

    def _read_ledger(self, server):
        listing = server.git("grep", "-h", "zz", "refs/cairn/memories", code=None)
        return set(re.findall(_RECORD_TEXT, listing))

    def _check_convergence(self):
        """Once all have synced, the hub has lost nothing, and a new clone sees what it should."""
        model = self.model
        for developer in self.developers:
            developer.come_back()
            developer.fetch()
            developer.clone.cairn("sync")
        for developer in self.developers:
            developer.clone.cairn("sync")
            developer.check()
            assert not developer.listed & model.purged, "a purge was not obeyed"
        self._check_servers()
        ledger = self._read_ledger(self.servers["hub"])
        for word in ledger:
            assert model.texts[word].memory not in model.purged, f"the purged {word} is on the hub"
        for word in model.servers["hub"].published - ledger:
            memory = model.texts[word].memory
            is_excused = memory is None or memory in model.purged | model.unsure
            assert is_excused, f"lost: the hub no longer has {word}"
        newcomer = Repo(*self._clone_hub("newcomer"))
        newcomer.cairn("sync", "--fetch-only")
        visible = set(newcomer.cairn("list", "--ids").stdout.split())
        files = {path.name for path in newcomer.path.glob("zz*")}
        for developer in self.developers:
            model.check_visible(developer.name, visible, files)
