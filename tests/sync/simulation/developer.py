"""The things that a developer does. Each changes the real clone and the model alike."""

import shutil

_MAX_PROCESSES_BEFORE_A_KILL = {"sync": 60, "remember": 14, "revise": 30, "purge": 110}


class Developer:
    def __init__(self, world, name, clone):
        self.world = world
        self.model = world.model
        self.dice = world.dice
        self.name = name
        self.clone = clone
        self.git = clone.git
        self.layout = "plain"
        self.branches = 0
        self.ahead = 0
        """How many commits its branch has that `main` lacks."""
        self.staged = []
        self.listed = set()
        self.visible = set()
        self.model.servers["hub"].writers.add(name)
        self.model.shown[name] = set()
        clone.cairn("init", "--no-hooks")
        self.start_branch()

    @property
    def branch(self):
        return f"{self.name}{self.branches}"

    @property
    def hub_remote(self):
        return {"forked": "upstream", "moved": None}.get(self.layout, "origin")

    @property
    def destination(self):
        return "hub" if self.layout == "plain" else "fork"

    # Writing

    def stage(self):
        text = self._stage_file()
        self._remember(text)

    def commit(self):
        if not self.staged:
            self.stage()
        self._commit_staged()

    def remember_everywhere(self):
        self._remember(self.model.add_text(self.name, has_file=False), "--everywhere")

    def remember_privately(self):
        text = self.model.add_text(self.name, has_file=False, is_secret=True)
        self._remember(text, "--scope", "personal")
        self.model.private[text.memory] = self.name

    def correct(self):
        memories = [
            m for m in self._list_plain(self.visible) if self.model.list_texts(m)[0].has_file
        ]
        if memories:
            text = self._stage_file()
            text.memory = self.dice.choice(memories)
            self.clone.cairn("revise", text.memory, text.word)

    def make_private(self):
        memory = self._choose_own_memory()
        if memory:
            scope = self.dice.choice(["personal", "mine"])
            if scope == "mine":
                self.clone.cairn("scope", "add", "mine", code=None)
            self.clone.cairn("revise", memory, "--scope", scope)
            self.model.make_private(self.name, memory)

    def purge(self):
        memories = self._list_plain(self.model.shown[self.name])
        # A clone that pushes to the fork could not erase it from the hub, and would say so.
        if memories and self.layout != "pushing to the fork":
            memory = self.dice.choice(memories)
            self.clone.cairn("purge", memory, "--yes")
            self.model.purged.add(memory)

    # Rewriting

    def amend(self):
        if self.ahead:
            self.stage()
            self.git("commit", "-q", "--amend", "--no-edit")
            self.staged = []

    def fold(self):
        self._commit_staged()
        if self.ahead > 1:
            self.git("reset", "-q", "--soft", "HEAD~2")
            self.git("commit", "-q", "-m", f"Fold at step {self.world.steps}")
            self.ahead -= 1

    def drop(self):
        self._commit_staged()
        if self.ahead:
            self.git("reset", "-q", "--hard", "HEAD~")
            self.ahead -= 1

    def rebase(self):
        self._commit_staged()
        self._update_main()
        self.git("rebase", "-q", "main")
        self.clone.run_hook("post-rewrite", "rebase")

    def start_branch(self):
        self._commit_staged()
        if self.branches:
            self._update_main()
        self.branches += 1
        self.ahead = 0
        self.git("switch", "-q", "--no-track", "-c", self.branch, "main")

    # Exchanging

    def fetch(self):
        self.git("fetch", "-q", "--all", *self.dice.choice([[], ["--prune"]]))

    def push(self):
        self.model.servers[self.destination].files |= self.list_files() - set(self.staged)
        self.clone.push("origin", "--force", self.branch)

    def sync(self):
        self.clone.cairn("sync", *self.dice.choice([[], [], ["--fetch-only"]]))

    def run_background(self):
        self.clone.run_jobs()

    def land(self):
        self._commit_staged()
        if self.ahead and self.layout == "plain":
            self.push()
            self.clone.run_jobs()
            self.world.merge(self.branch, self.dice.choice(["squash", "rebase", "merge"]))
            landed = self.branch
            self.start_branch()
            self.git("branch", "-q", "-D", landed)

    def fetch_during_publishing(self):
        """The publisher of a push runs while the next fetch waits for a slow download."""
        if self.hub_remote:
            self.world.publish_something_else(self)
            self.push()
            with self.clone.fetch_slowly(self.hub_remote):
                self.clone.run_jobs()

    def push_mirror(self):
        self._commit_staged()
        server = self.model.servers[self.destination]
        for text in self.model.texts.values():
            if text.writer == self.name or text.memory in self.model.shown[self.name]:
                server.mirrored.add(text.word)
        # The clone's other refs go too, with whatever a fetch has just brought into them.
        for other in self.model.servers.values():
            server.mirrored |= other.words
        with self.world.keep_branches(self.destination):
            self.clone.push("origin", "--mirror")

    def rearrange_remotes(self):
        """Turn to the fork in one of the three usual ways, or come back."""
        fork = self.world.servers["fork"].path
        if self.layout != "plain":
            self.come_back()
            return
        self.model.servers["fork"].writers.add(self.name)
        self.layout = self.dice.choice(["forked", "moved", "pushing to the fork"])
        if self.layout == "forked":
            self.git("remote", "rename", "origin", "upstream")
            self.git("remote", "add", "origin", fork)
        elif self.layout == "moved":
            self.git("remote", "set-url", "origin", fork)
        else:
            self.git("remote", "set-url", "--push", "origin", fork)

    def come_back(self):
        if self.layout == "forked":
            self.git("remote", "remove", "origin")
            self.git("remote", "rename", "upstream", "origin")
        elif self.layout == "moved":
            self.git("remote", "set-url", "origin", self.world.servers["hub"].path)
        elif self.layout == "pushing to the fork":
            self.git("config", "--unset", "remote.origin.pushurl")
        self.layout = "plain"

    # Accidents

    def lose_index(self):
        shutil.rmtree(self.clone.path / ".git/cairn/index", ignore_errors=True)

    def wipe_ledger(self):
        self.world.servers[self.destination].git("update-ref", "-d", "refs/cairn/memories")

    def get_killed(self):
        command = self.dice.choice(["sync", "sync", "sync", "remember", "revise", "purge"])
        arguments = []
        if command == "remember":
            arguments = [self._stage_file().word]
        elif command != "sync":
            memory = self._choose_own_memory()
            if not memory:
                return
            self.model.unsure.add(memory)
            arguments = [memory, "--yes" if command == "purge" else "--scope=personal"]
        processes = self.dice.randrange(2, _MAX_PROCESSES_BEFORE_A_KILL[command])
        self.clone.kill_during(processes, command, *arguments)

    # Looking

    def list_files(self):
        return {path.name for path in self.clone.path.glob("zz*")}

    def check(self):
        self.listed, self.visible = self.clone.list_memories()
        if not self.clone.is_current:
            # That release keeps what plain git has fetched only from its next sync on.
            texts = self.model.texts.values()
            written = {text.memory for text in texts if text.writer == self.name}
            self.model.shown[self.name] &= self.listed | self.clone.kept | written
        self.model.check_nothing_is_lost(self.name, self.listed)
        self.model.check_visible(self.name, self.visible, self.list_files())

    def _stage_file(self):
        text = self.model.add_text(self.name, has_file=True)
        # The file's content and the commit's subject must not pass for the memory's text.
        self.clone.write({text.word: f"work {len(self.model.texts)}\n"})
        self.git("add", text.word)
        self.staged.append(text.word)
        return text

    def _remember(self, text, *flags):
        text.memory = self.clone.json("remember", text.word, *flags)["id"]
        self.model.shown[self.name].add(text.memory)

    def _commit_staged(self):
        if self.staged:
            self.git("commit", "-q", "-m", f"Work at step {self.world.steps} of {self.name}")
            self.staged = []
            self.ahead += 1

    def _update_main(self):
        if self.hub_remote:
            self.git("fetch", "-q", "--prune", self.hub_remote)
            self.git("branch", "-q", "-f", "main", f"{self.hub_remote}/main")

    def _list_plain(self, memories):
        """Return them in the order of writing, which unlike their IDs is the same in every run."""
        ordered = dict.fromkeys(text.memory for text in self.model.texts.values())
        return [memory for memory in ordered if memory in memories and self.model.is_plain(memory)]

    def _choose_own_memory(self):
        """Choose one of the latest, which are the likeliest not to have been published."""
        memories = self._list_plain(self.visible)
        own = [
            memory for memory in memories if self.model.list_texts(memory)[0].writer == self.name
        ]
        return self.dice.choice(own[-2:]) if own else None
