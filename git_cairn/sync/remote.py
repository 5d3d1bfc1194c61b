"""Talking to one remote through git, with a limit on how long it may stay silent."""

import subprocess
import time
from collections.abc import Collection, Iterable, Mapping
from typing import Literal, NamedTuple

from git_cairn import system
from git_cairn.errors import CairnError
from git_cairn.git.process import Git, join_lines
from git_cairn.git.settings import Settings
from git_cairn.store.ledger.locations import FETCHED, NOTES, OWN, PUBLISHED, SEEN
from git_cairn.sync import refusals

SILENCE_SECONDS = 30
_MAX_TRANSFER_SECONDS = 1800
_TYPING_SECONDS = 90
INCOMING = "refs/cairn-incoming/"
"""Where a fetch leaves each ledger for a moment, so as not to contend with a plain `git fetch`."""

Attendance = Literal["terminal", "script", "background"]
"""Who is there to answer a prompt: a person, a credential helper alone, or nobody."""
_PROMPTS: dict[Attendance, dict[str, str]] = {
    "terminal": {},
    "script": {"GIT_TERMINAL_PROMPT": "0"},
    "background": {
        "GIT_TERMINAL_PROMPT": "0",
        "GIT_ASKPASS": "",
        "SSH_ASKPASS_REQUIRE": "never",
        "GCM_INTERACTIVE": "never",
    },
}
_FETCH = (
    "fetch",
    "--progress",
    "--refmap=",
    "--no-tags",
    "--no-prune",
    "--no-prune-tags",
    "--no-filter",
    "--no-write-fetch-head",
    "--no-recurse-submodules",
    "--no-auto-gc",
    "--no-write-commit-graph",
)
_PUSH = (
    "push",
    "--progress",
    "--porcelain",
    "--no-verify",
    "--no-follow-tags",
    "--no-signed",
    "--no-recurse-submodules",
)


class Listing(NamedTuple):
    """The refs that a remote has."""

    branches: dict[str, str]
    tags: list[str]
    ledgers: dict[str, str]
    mirrored: list[str]
    """Refs of some clone's own, which only a `push --mirror` puts on a remote."""


class Move(NamedTuple):
    """Of a remote's ledger, from the commit that it is known to be at."""

    old: str | None
    new: str


class _Result(NamedTuple):
    code: int
    stdout: str
    stderr: str


class Remote:
    """`name` is what this clone's refs call the remote, and `address` is what git is given."""

    def __init__(
        self, git: Git, settings: Settings, name: str, attendance: Attendance, address: str = ""
    ) -> None:
        self.git = git
        self.name = name
        self.address = address or name
        self.unattended = attendance == "background"
        self._online = git.online(**_PROMPTS[attendance])
        self._has_push_url = not address and f"remote.{name}.pushurl" in settings.config
        self._may_prompt = attendance == "terminal"
        self._silence = max(1, settings.number("sync.timeout", SILENCE_SECONDS))
        if self._may_prompt:
            self._silence += _TYPING_SECONDS

    def fetched_ref(self, ledger: str) -> str:
        return f"{FETCHED}{self.name}/{ledger}"

    def seen_ref(self, ledger: str) -> str:
        return f"{SEEN}{self.name}/{ledger}"

    def list_refs(self) -> Listing:
        patterns = ("refs/heads/*", "refs/tags/*", "refs/cairn*", NOTES)
        listing = Listing({}, [], {}, [])
        for line in self._read("ls-remote", "--", self.address, *patterns).splitlines():
            tip, _, ref = line.partition("\t")
            if ref.startswith("refs/heads/"):
                listing.branches[ref.removeprefix("refs/heads/")] = tip
            elif ref.startswith("refs/tags/"):
                listing.tags.append(tip)
            elif ref.removeprefix(OWN) in PUBLISHED:
                listing.ledgers[ref.removeprefix(OWN)] = tip
            elif ref.startswith((FETCHED, SEEN, INCOMING, NOTES)) and not ref.endswith("^{}"):
                listing.mirrored.append(ref)
        return listing

    def fetch(self, ledgers: Collection[str]) -> None:
        refspecs = [f"+{OWN}{ledger}:{INCOMING}{ledger}" for ledger in ledgers]
        self._read(*_FETCH, "--", self.address, *refspecs)

    def fetch_objects(self, ids: Collection[str]) -> None:
        """Fetch what a partial clone was promised, in one batch."""
        command = ("-c", "fetch.negotiationAlgorithm=noop", *_FETCH, "--stdin")
        self._read(*command, "--", self.address, input=join_lines(ids))

    def push(self, moves: Mapping[str, Move]) -> None:
        """Move each ledger, unless somebody else has moved it first."""
        leases = [
            f"--force-with-lease={OWN}{name}:{move.old or ''}" for name, move in moves.items()
        ]
        refspecs = [f"{move.new}:{OWN}{name}" for name, move in moves.items()]
        self._push(*leases, "--", self.address, *refspecs)

    def delete(self, refs: Collection[str]) -> None:
        self._push("--", self.address, *(f":{ref}" for ref in refs))

    def _read(self, *args: str, input: str = "") -> str:
        result = self._run(*args, input=input)
        if result.code:
            raise refusals.explain_fetch_failure(self.name, result.stderr)
        return result.stdout

    def _push(self, *args: str) -> None:
        config = ("-c", f"remote.{self.name}.mirror=false", "-c", "push.negotiate=false")
        result = self._run(*config, *_PUSH, *args)
        if result.code:
            raise refusals.explain_push_failure(
                self.name, result.stdout, result.stderr, self._has_push_url
            )

    def _run(self, *args: str, input: str = "") -> _Result:
        from tempfile import TemporaryFile

        with TemporaryFile() as stdin:
            stdin.write(input.encode())
            stdin.seek(0)
            process = self._online.start(*args, stdin=stdin, start_new_session=not self._may_prompt)
            with process:
                try:
                    stdout, stderr = self._wait_for(process)
                except BaseException:
                    process.terminate()
                    system.end_group(process.pid, gently=True)
                    raise
        return _Result(
            process.returncode, stdout.decode(errors="replace"), stderr.decode(errors="replace")
        )

    def _wait_for(self, process: subprocess.Popen[bytes]) -> tuple[bytes, bytes]:
        """Return git's output. It reports its progress, so only silence counts as hanging."""
        began = last_heard = time.monotonic()
        bytes_heard = 0
        while time.monotonic() < min(last_heard + self._silence, began + _MAX_TRANSFER_SECONDS):
            try:
                return process.communicate(timeout=0.5)
            except subprocess.TimeoutExpired as partial:
                total = len(partial.stdout or b"") + len(partial.stderr or b"")
                if total > bytes_heard:
                    bytes_heard = total
                    last_heard = time.monotonic()
        raise CairnError(
            f"{self.name} timed out: no answer for {self._silence} s;"
            " try again later, or raise cairn.sync.timeout"
        )


def encode_config(env: Mapping[str, str], config: Iterable[tuple[str, str]]) -> dict[str, str]:
    """Return the variables that give git this config, on top of what `env` gives it.

    A value may be a password, which a command line would show to other users.
    """
    count = int(env.get("GIT_CONFIG_COUNT") or 0)
    variables = {}
    for key, value in config:
        variables[f"GIT_CONFIG_KEY_{count}"] = key
        variables[f"GIT_CONFIG_VALUE_{count}"] = value
        count += 1
    return {**variables, "GIT_CONFIG_COUNT": str(count)}


def is_configured(settings: Settings, name: str) -> bool:
    return f"remote.{name}.url" in settings.config


def choose_remote(settings: Settings, typed: str | None) -> str:
    """Return the remote that was typed, or the usual one. Raises CairnError if it is not there."""
    name = typed or settings.remote
    if is_configured(settings, name):
        return name
    others = [
        key.removeprefix("remote.").removesuffix(".url")
        for key in settings.config
        if key.startswith("remote.") and key.endswith(".url")
    ]
    if not others:
        raise CairnError("this repository has no remote; add one with `git remote add origin URL`")
    remedy = f"choose one with `git config cairn.remote {others[0]}`"
    if typed:
        remedy = f"name one of {', '.join(others)}"
    raise CairnError(f"there is no remote {name!r}; {remedy}")
