"""Talking to one remote through git, with a limit on how long it may stay silent."""

import os
import subprocess
import time
from collections.abc import Collection, Iterable, Mapping
from typing import Literal, NamedTuple

from git_cairn import system
from git_cairn.errors import CairnError
from git_cairn.git.process import Git, join_lines
from git_cairn.git.remotes import Endpoint
from git_cairn.git.settings import Settings
from git_cairn.store.ledger.locations import NOTES, OWN, PUBLISHED
from git_cairn.sync import refusals

SILENCE_SECONDS = 30
_MAX_TRANSFER_SECONDS = 1800
_TYPING_SECONDS = 90
_ALIAS = "git-cairn-alias"
"""The name of a remote that exists only in the environment of one git process."""
_NOT_FOR_THE_ALIAS = ("url", "pushurl", "fetch", "push", "mirror", "promisor", "partialclonefilter")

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
    def __init__(
        self, git: Git, settings: Settings, endpoint: Endpoint, attendance: Attendance
    ) -> None:
        self.git = git
        self.endpoint = endpoint
        self.title = endpoint.remote
        """What messages call it."""
        is_push_url = endpoint.label != endpoint.remote
        if is_push_url:
            self.title = f"the push URL of {endpoint.remote}"
        # A partial clone may fetch only from its remote's own name.
        has_name = is_configured(settings, endpoint.remote) and not is_push_url
        self._source = endpoint.remote if has_name else _ALIAS
        self.unattended = attendance == "background"
        self.can_sign = _has_signing_key(settings)
        alias = encode_config(git.env, _configure_alias(settings, endpoint))
        self._online = git.online(**_PROMPTS[attendance], **alias)
        self._may_prompt = attendance == "terminal"
        self._silence = max(1, settings.number("sync.timeout", SILENCE_SECONDS))
        if self._may_prompt:
            self._silence += _TYPING_SECONDS

    def list_refs(self) -> Listing:
        patterns = ("refs/heads/*", "refs/tags/*", "refs/cairn*", NOTES)
        listing = Listing({}, [], {}, [])
        for line in self._read("ls-remote", "--", self._source, *patterns).splitlines():
            tip, _, ref = line.partition("\t")
            if ref.startswith("refs/heads/"):
                listing.branches[ref.removeprefix("refs/heads/")] = tip
            elif ref.startswith("refs/tags/"):
                listing.tags.append(tip)
            elif ref.removeprefix(OWN) in PUBLISHED:
                listing.ledgers[ref.removeprefix(OWN)] = tip
            elif ref.startswith(("refs/cairn-", NOTES)) and not ref.endswith("^{}"):
                listing.mirrored.append(ref)
        return listing

    def fetch(self, refs: Mapping[str, str]) -> None:
        """Fetch each of these ledgers into its ref, and into no other."""
        refspecs = [f"+{OWN}{ledger}:{ref}" for ledger, ref in refs.items()]
        self._read(*_FETCH, "--", self._source, *refspecs)

    def fetch_objects(self, ids: Collection[str]) -> None:
        """Fetch what a partial clone was promised, in one batch."""
        command = ("-c", "fetch.negotiationAlgorithm=noop", *_FETCH, "--stdin")
        self._read(*command, "--", self._source, input=join_lines(ids))

    def push(self, moves: Mapping[str, Move]) -> None:
        """Move each ledger, unless somebody else has moved it first."""
        leases = [
            f"--force-with-lease={OWN}{name}:{move.old or ''}" for name, move in moves.items()
        ]
        refspecs = [f"{move.new}:{OWN}{name}" for name, move in moves.items()]
        self._push(*leases, "--", _ALIAS, *refspecs)

    def delete(self, refs: Collection[str]) -> None:
        self._push("--", _ALIAS, *(f":{ref}" for ref in refs))

    def sign(self, commit: str) -> str:
        """Return the same commit, signed with the user's key."""
        layout = ("-1", "--no-show-signature", "--format=%T %P%n%s")
        ids, _, subject = self.git.text("log", *layout, commit, "--").partition("\n")
        tree, *parents = ids.split()
        options = [option for parent in parents for option in ("-p", parent)]
        result = self._run("commit-tree", "-S", *options, "-m", subject, tree)
        if result.code:
            raise refusals.explain_signing_failure(self.title, result.stderr)
        return result.stdout.strip()

    def _read(self, *args: str, input: str = "") -> str:
        result = self._run(*args, input=input)
        if result.code:
            raise refusals.explain_fetch_failure(self.title, result.stderr)
        return result.stdout

    def _push(self, *args: str) -> None:
        result = self._run("-c", "push.negotiate=false", *_PUSH, *args)
        if result.code:
            raise refusals.explain_push_failure(self.title, result.stdout, result.stderr)

    def _run(self, *args: str, input: str = "") -> _Result:
        from tempfile import TemporaryFile

        # Progress goes to a file, since Windows shows nothing of a pipe until it is closed.
        with TemporaryFile() as stdin, TemporaryFile() as progress:
            stdin.write(input.encode())
            stdin.seek(0)
            process = self._online.start(
                *args, stdin=stdin, stderr=progress, apart=not self._may_prompt
            )
            with process:
                try:
                    stdout = self._wait_for(process, progress.fileno())
                except BaseException:
                    system.end_group(process.pid, gently=True)
                    process.terminate()
                    raise
            progress.seek(0)
            stderr = progress.read()
        return _Result(
            process.returncode, stdout.decode(errors="replace"), stderr.decode(errors="replace")
        )

    def _wait_for(self, process: subprocess.Popen[bytes], progress: int) -> bytes:
        """Return git's output. It reports its progress, so only silence counts as hanging."""
        began = last_heard = time.monotonic()
        bytes_heard = 0
        while time.monotonic() < min(last_heard + self._silence, began + _MAX_TRANSFER_SECONDS):
            try:
                return process.communicate(timeout=0.5)[0]
            except subprocess.TimeoutExpired as partial:
                total = len(partial.stdout or b"") + os.fstat(progress).st_size
                if total > bytes_heard:
                    bytes_heard = total
                    last_heard = time.monotonic()
        raise CairnError(
            f"{self.title} timed out: no answer for {self._silence} s;"
            " try again later, or raise cairn.sync.timeout"
        )


def _configure_alias(settings: Settings, endpoint: Endpoint) -> list[tuple[str, str]]:
    """Return the config of a remote like the user's, but with one URL and no refspec.

    After a push to the user's own remote, git would move the fetched refs, and so fail a
    `git pull` that is under way.
    """
    url = endpoint.push_url or endpoint.url
    # The URL has been rewritten already, and the longest match keeps that from happening twice.
    config = [(f"url.{url}.{rule}", url) for rule in ("insteadOf", "pushInsteadOf")]
    config.append((f"remote.{_ALIAS}.url", url))
    for key, values in settings.config.items():
        section, _, name = key.rpartition(".")
        if section == f"remote.{endpoint.remote}" and name not in _NOT_FOR_THE_ALIAS:
            config += [(f"remote.{_ALIAS}.{name}", value) for value in values]
    return config


def _has_signing_key(settings: Settings) -> bool:
    signs_commits = (settings.git_value("commit.gpgsign") or "").lower() in (
        "true",
        "yes",
        "on",
        "1",
    )
    return signs_commits or bool(settings.git_value("user.signingkey"))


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
