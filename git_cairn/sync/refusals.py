"""Turning a failed fetch or push into an error that names its cause and its remedy.

Git exits with 1 or 128 for all of these, and passes on the server's own words, so those are read.
"""

import re

from git_cairn.errors import CairnError
from git_cairn.store.ledger.locations import OWN
from git_cairn.text import one_line

_NO_CREDENTIALS = (
    r"Authentication failed|could not read (Username|Password)|Permission denied \(|error: 401"
)
_NO_PERMISSION = r"error: 403|Permission to .* denied|not allowed to push"
_WANTS_SIGNATURE = r"(?i)\b(un)?signed\b|signature"
_CONTENDED = (
    r"stale info|fetch first|(cannot|failed to) (lock|update|write)"
    r"|incorrect old value|already exists"
)
_PROGRESS = (
    r"(remote: )?(Enumerating|Counting|Compressing|Writing|Receiving|Resolving|Unpacking"
    r"|Total|Delta|To |From )"
)


class Refused(CairnError):
    """The remote answers, but will not take cairn's refs."""


class Contended(Refused):
    """Somebody else may have published at the same moment."""


def explain_fetch_failure(name: str, stderr: str) -> CairnError:
    return _explain_failure("fetch from", name, stderr)


def explain_signing_failure(name: str, stderr: str) -> CairnError:
    return CairnError(
        f"{name} refused an unsigned commit on {OWN}*, and signing one failed"
        f" ({_find_cause(stderr)}); unlock your key, and run `git cairn sync` in a terminal"
    )


def explain_push_failure(name: str, stdout: str, stderr: str) -> CairnError:
    """Return the error for a failed `git push --porcelain`."""
    rejections = [line.split("\t")[-1] for line in stdout.splitlines() if line.startswith("!")]
    is_refusal = rejections or re.search(_NO_PERMISSION, stderr)
    if not is_refusal or re.search(_NO_CREDENTIALS, stderr):
        return _explain_failure("push to", name, stderr)
    lines = _list_messages(stderr)
    reasons = [line.removeprefix("remote: ") for line in lines if line.startswith("remote: ")]
    summary = rejections[0] if rejections else _find_cause(stderr)
    cause = one_line("; ".join([summary, *reasons[:2]]), 300)
    remedy = "get the right to push those refs"
    if re.search(_WANTS_SIGNATURE, cause):
        remedy = "set user.signingKey to a key that it accepts"
    message = (
        f"{name} refused {OWN}* ({cause}); {remedy},"
        " or send the memories with your branch: `git cairn sync --outbox`"
    )
    if re.search(_CONTENDED, " ".join([*rejections, *reasons])):
        return Contended(message)
    return Refused(message)


def _explain_failure(verb: str, name: str, stderr: str) -> CairnError:
    cause = _find_cause(stderr)
    if re.search(_NO_CREDENTIALS, stderr):
        remedy = "mend the credentials that `git push` uses"
        return CairnError(f"authentication with {name} failed ({cause}); {remedy}")
    return CairnError(f"could not {verb} {name} ({cause}); check `git remote -v`")


def _list_messages(stderr: str) -> list[str]:
    """Return git's lines, without its progress and without any password in a URL."""
    lines = [line.strip() for line in re.sub(r"//[^/@\s]+@", "//", stderr).splitlines()]
    return [line for line in lines if line not in ("", "remote:") and not re.match(_PROGRESS, line)]


def _find_cause(stderr: str) -> str:
    lines = _list_messages(stderr)
    errors = [line.partition(": ")[2] for line in lines if line.startswith(("fatal: ", "error: "))]
    causes = [*errors, *lines, "git gave no reason"]
    return one_line(causes[0], 200)
