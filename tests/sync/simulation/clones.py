"""Clones whose hooks run in this process, and whose background work runs when it is told to."""

import io
import os
import signal
import subprocess
import sys
import time
from contextlib import ExitStack, chdir, contextmanager
from importlib import import_module
from unittest import mock

from git_cairn import system
from git_cairn.git.process import Git
from git_cairn.hooks import pre_push
from git_cairn.store import entries
from git_cairn.store.entries import Filters
from git_cairn.store.store import Store
from tests.sandbox import Repo

# It is above the largest id that a process can have, so the publisher finds the push over.
_ENDED_PUSH = 2**22 + 1
_SLOW_DOWNLOAD = '#!/bin/sh\n: >"$0.started"\nread -r _ <"$0.go"\nexec "$@"\n'


class CurrentClone(Repo):
    is_current = True

    def __init__(self, path, env):
        super().__init__(path, env)
        self.jobs = []
        """The background work that hooks have started."""

    def run_hook(self, name, *args):
        with ExitStack() as stack:
            stack.enter_context(chdir(self.path))
            stack.enter_context(mock.patch.dict(os.environ, self.env))
            stack.enter_context(mock.patch.object(system, "detach", self._queue_job))
            stack.enter_context(mock.patch.object(sys, "stdin", io.TextIOWrapper(io.BytesIO())))
            stack.enter_context(mock.patch.object(sys, "stderr", io.StringIO()))
            import_module(f"git_cairn.hooks.{name.replace('-', '_')}").run(list(args))

    def list_memories(self):
        """Return the IDs of the memories on any branch, and of those that are visible here."""
        with mock.patch.dict(os.environ, self.env), Store.open(str(self.path)) as store:
            return [
                {entry.id for entry in entries.iter_newest(store, view, Filters())}
                for view in (store.view_everything(), store.view)
            ]

    def push(self, remote, *words):
        with mock.patch.object(pre_push, "_find_push", lambda: (_ENDED_PUSH, list(words))):
            self.run_hook("pre-push", remote)
        self.git("push", "-q", remote, *words)

    def run_jobs(self):
        while self.jobs:
            self.run_hook(*self.jobs.pop(0))
            failure = self.path / ".git/cairn/failure-sync.json"
            assert not failure.exists(), f"background work failed: {failure.read_text()}"

    def kill_during(self, processes, *args):
        """Run a command, and kill it as it is about to start one git process more than this."""
        child = os.fork()
        if child:
            return os.waitpid(child, 0)
        start = Git.start
        remaining = iter(range(processes))

        def start_or_die(*arguments, **options):
            if next(remaining, None) is None:
                os.kill(os.getpid(), signal.SIGKILL)
            return start(*arguments, **options)

        try:
            Git.start = start_or_die
            self.cairn(*args, code=None)
        finally:
            os._exit(0)

    @contextmanager
    def fetch_slowly(self, remote):
        """Run the block while a plain `git fetch` is downloading. The fetch must succeed."""
        hook = self.path / ".git/slow"
        started = hook.with_suffix(".started")
        if not hook.exists():
            hook.write_text(_SLOW_DOWNLOAD)
            hook.chmod(0o755)
            os.mkfifo(hook.with_suffix(".go"))
        started.unlink(missing_ok=True)
        server = f"git -c uploadpack.packObjectsHook={hook} upload-pack"
        command = ["git", "fetch", "-q", "--prune", "--upload-pack", server, remote]
        with subprocess.Popen(command, cwd=self.path, stderr=subprocess.PIPE, text=True) as fetch:
            while fetch.poll() is None and not started.exists():
                time.sleep(0.003)
            try:
                yield
            finally:
                if started.exists():
                    hook.with_suffix(".go").write_text("\n")
            complaint = fetch.stderr.read()
        assert fetch.returncode == 0, f"in the way: git fetch failed: {complaint}"

    def _queue_job(self, argv, *_):
        job = argv[argv.index("hook") + 1 :]
        if job[0] in ("publish", "fetch") and job not in self.jobs:
            self.jobs.append(job)


class ReleasedClone(Repo):
    """It has no hooks, and runs `sync` after each push."""

    is_current = False

    def __init__(self, path, env, run_release):
        super().__init__(path, env)
        self._run_release = run_release
        self.kept = set()
        """The memories that it had at its last sync."""

    def cairn(self, *args):
        done = self._run_release(args, self.env, self.path)
        assert done.returncode == 0, f"the last release failed on {args}: {done.stderr}"
        if args[0] == "sync":
            self.kept = set(self.cairn("list", "--ids", "--all-branches").stdout.split())
        return done

    def run_hook(self, name, *args):
        pass

    def run_jobs(self):
        pass

    def list_memories(self):
        return [
            set(self.cairn("list", "--ids", *flags).stdout.split())
            for flags in (["--all-branches"], [])
        ]

    def push(self, remote, *words):
        self.git("push", "-q", remote, *words)
        self.cairn("sync")
