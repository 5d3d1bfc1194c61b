"""Talking to one remote through git, with a limit on silence and failures that name their cause."""

import re
import subprocess
import time
from collections.abc import Collection, Mapping
from typing import Literal, NamedTuple

from git_cairn import system
from git_cairn.errors import CairnError
from git_cairn.git.process import Git, join_lines
from git_cairn.git.settings import Settings
from git_cairn.store.ledger.locations import FETCHED, NOTES, OWN, PUBLISHED, SEEN
from git_cairn.text import one_line

SILENCE_SECONDS = 30
_TRANSFER_SECONDS = 1800
_TYPING_SECONDS = 90
INCOMING = "refs/cairn-incoming/"
"""Where a fetch leaves each ledger for a moment, so that it never contends with a plain `git fetch` for a ref."""

Attendance = Literal["terminal", "script", "background"]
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
    *("fetch", "--progress", "--refmap=", "--no-tags", "--no-prune", "--no-prune-tags"),
    *(
        "--no-write-fetch-head",
        "--no-recurse-submodules",
        "--no-auto-gc",
        "--no-write-commit-graph",
    ),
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
_NO_CREDENTIALS = (
    r"Authentication failed|could not read (Username|Password)|Permission denied \(|error: 401"
)
_NO_PERMISSION = r"error: 403|Permission to .* denied|not allowed to push"
_CONTENDED = r"stale info|fetch first|(cannot|failed to) (lock|update|write)|incorrect old value|already exists"
_PROGRESS = r"(remote: )?(Enumerating|Counting|Compressing|Writing|Receiving|Resolving|Unpacking|Total|Delta|To |From )"


class Refused(CairnError):
    """The remote answers, but will not take cairn's refs."""


class Contended(Refused):
    """Somebody else may have published at the same moment."""


class Listing(NamedTuple):
    branches: dict[str, str]
    tags: list[str]
    ledgers: dict[str, str]
    mirrored: list[str]
    """Refs of some clone's own, which only a `push --mirror` puts on a remote."""


class Remote:
    """`name` is what this clone's refs call it, and `address` is what git is given."""

    def __init__(
        self, git: Git, settings: Settings, name: str, attendance: Attendance, address: str = ""
    ) -> None:
        self.git, self.name, self.address = git, name, address or name
        self._online = git.online(**_PROMPTS[attendance])
        self._has_push_url = not address and f"remote.{name}.pushurl" in settings.config
        self._may_prompt, self.unattended = attendance == "terminal", attendance == "background"
        self._silence = (
            max(1, settings.number("sync.timeout", SILENCE_SECONDS))
            + _TYPING_SECONDS * self._may_prompt
        )

    def fetched(self, ledger: str) -> str:
        return f"{FETCHED}{self.name}/{ledger}"

    def seen(self, ledger: str) -> str:
        return f"{SEEN}{self.name}/{ledger}"

    def listing(self) -> Listing:
        patterns = ("refs/heads/*", "refs/tags/*", "refs/cairn*", NOTES)
        found = Listing({}, [], {}, [])
        for line in self._run("ls-remote", "--", self.address, *patterns).splitlines():
            tip, _, ref = line.partition("\t")
            if ref.startswith("refs/heads/"):
                found.branches[ref.removeprefix("refs/heads/")] = tip
            elif ref.startswith("refs/tags/"):
                found.tags.append(tip)
            elif ref.removeprefix(OWN) in PUBLISHED:
                found.ledgers[ref.removeprefix(OWN)] = tip
            elif ref.startswith((FETCHED, SEEN, INCOMING, NOTES)) and not ref.endswith("^{}"):
                found.mirrored.append(ref)
        return found

    def fetch(self, ledgers: Collection[str]) -> None:
        refspecs = (f"+{OWN}{ledger}:{INCOMING}{ledger}" for ledger in ledgers)
        self._run(*_FETCH, "--no-filter", "--", self.address, *refspecs)

    def fetch_objects(self, ids: Collection[str]) -> None:
        """What a partial clone was promised, in one batch."""
        options = ("-c", "fetch.negotiationAlgorithm=noop", *_FETCH, "--no-filter", "--stdin")
        self._run(*options, "--", self.address, input=join_lines(ids))

    def push(self, moves: Mapping[str, tuple[str | None, str]]) -> None:
        """Move each ledger from the commit that it is known to be at to another."""
        leases = (
            f"--force-with-lease={OWN}{ledger}:{old or ''}" for ledger, (old, _) in moves.items()
        )
        self._push(
            *leases,
            "--",
            self.address,
            *(f"{new}:{OWN}{ledger}" for ledger, (_, new) in moves.items()),
        )

    def delete(self, refs: Collection[str]) -> None:
        self._push("--", self.address, *(f":{ref}" for ref in refs))

    def _push(self, *args: str) -> None:
        self._run(
            "-c", f"remote.{self.name}.mirror=false", "-c", "push.negotiate=false", *_PUSH, *args
        )

    def _run(self, *args: str, input: str = "") -> str:
        from tempfile import TemporaryFile

        with TemporaryFile() as given:
            given.write(input.encode())
            given.seek(0)
            with self._online.start(
                *args, stdin=given, start_new_session=not self._may_prompt
            ) as process:
                try:
                    stdout, stderr = self._outcome(process)
                except BaseException:
                    process.terminate()
                    system.end_group(process.pid, gently=True)
                    raise
        if process.returncode:
            raise self._failure(
                "push" in args, stdout.decode(errors="replace"), stderr.decode(errors="replace")
            )
        return stdout.decode(errors="replace")

    def _outcome(self, process: subprocess.Popen[bytes]) -> tuple[bytes, bytes]:
        """A transfer may be long, so git reports its progress, and only silence counts as hanging."""
        began = last_heard = time.monotonic()
        heard = 0
        while time.monotonic() < min(last_heard + self._silence, began + _TRANSFER_SECONDS):
            try:
                return process.communicate(timeout=0.5)
            except subprocess.TimeoutExpired as partial:
                if (total := len(partial.stdout or b"") + len(partial.stderr or b"")) > heard:
                    heard, last_heard = total, time.monotonic()
        raise CairnError(
            f"{self.name} timed out: no answer for {self._silence} s; try again later, or raise cairn.sync.timeout"
        )

    def _failure(self, pushing: bool, stdout: str, stderr: str) -> CairnError:
        said = [line.strip() for line in re.sub(r"//[^/@\s]+@", "//", stderr).splitlines()]
        said = [
            line for line in said if line.removeprefix("remote:") and not re.match(_PROGRESS, line)
        ]
        errors = [
            line.partition(": ")[2] for line in said if line.startswith(("fatal: ", "error: "))
        ]
        cause = one_line((errors or said or ["git gave no reason"])[0], 200)
        if re.search(_NO_CREDENTIALS, stderr):
            return CairnError(
                f"authentication with {self.name} failed ({cause}); mend the credentials that `git push` uses"
            )
        rejections = [line.split("\t")[-1] for line in stdout.splitlines() if line.startswith("!")]
        if self._has_push_url and any("stale info" in rejection for rejection in rejections):
            # A lost race looks the same, but is retried. This is shown only if the fetched ledgers have not moved.
            return Contended(
                f"the push URL of {self.name} does not hold the memories that its fetch URL does; give each"
                " repository a remote of its own, or send the memories with your branch: `git cairn sync --outbox`"
            )
        if pushing and (rejections or re.search(_NO_PERMISSION, stderr)):
            explained = [
                line.removeprefix("remote: ") for line in said if line.startswith("remote: ")
            ]
            cause = one_line("; ".join([*(rejections[:1] or [cause]), *explained[:2]]), 300)
            kind = (
                Contended if re.search(_CONTENDED, " ".join([*rejections, *explained])) else Refused
            )
            return kind(
                f"{self.name} refused {OWN}* ({cause}); get the right to push those refs,"
                " or send the memories with your branch: `git cairn sync --outbox`"
            )
        return CairnError(
            f"could not {'push to' if pushing else 'fetch from'} {self.name} ({cause}); check `git remote -v`"
        )


def is_configured(settings: Settings, name: str) -> bool:
    return f"remote.{name}.url" in settings.config


def choose_remote(settings: Settings, typed: str | None) -> str:
    name = typed or settings.remote
    if is_configured(settings, name):
        return name
    others = [
        key[7:-4] for key in settings.config if key.startswith("remote.") and key.endswith(".url")
    ]
    if not others:
        raise CairnError("this repository has no remote; add one with `git remote add origin URL`")
    remedy = (
        f"name one of {', '.join(others)}"
        if typed
        else f"choose one with `git config cairn.remote {others[0]}`"
    )
    raise CairnError(f"there is no remote {name!r}; {remedy}")
