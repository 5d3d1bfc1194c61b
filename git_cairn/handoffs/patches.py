"""The uncommitted work that a handoff carries: taking it as patches, and applying it elsewhere."""

from __future__ import annotations

import os
import stat
from collections.abc import Sequence
from typing import NamedTuple

from git_cairn.errors import CairnError, Problem, Rejected, make_rejection
from git_cairn.git.repository import Repository
from git_cairn.handoffs import git_state
from git_cairn.handoffs.handoff import Handoff
from git_cairn.records.handoff import FilePatch
from git_cairn.store.ledger import scanner
from git_cairn.store.store import Store
from git_cairn.text import one_line, pluralize

MAX_BYTES = 400_000
MAX_FILES = git_state.MAX_PATHS
# Whatever the user's settings, the patch must be one that `git apply` takes in another clone.
_PLAIN_DIFF = (
    "--patch",
    "--unified=3",
    "--full-index",
    "--no-color",
    "--no-ext-diff",
    "--no-textconv",
    "--no-renames",
    "--src-prefix=a/",
    "--dst-prefix=b/",
)
_APPLY = ("apply", "--whitespace=nowarn")


class Applied(NamedTuple):
    applied: list[str]
    already_here: list[str]


def take_patches(store: Store, *, redact: bool) -> list[FilePatch]:
    """Return a patch for each uncommitted file that git does not ignore. Raises Rejected.

    A file that cannot be checked for secrets is left out, with a warning. With `redact`, so is one
    that seems to hold a secret, since replacing that would break the code.
    """
    files = git_state.list_uncommitted(store.repo)
    if len(files) > MAX_FILES:
        raise _make_size_error(f"{len(files):,} files are uncommitted")
    patches = []
    problems: list[Problem] = []
    size = 0
    for file in files:
        text = _diff_file(store.repo, file.path, is_new=file.status == "??")
        if text is None:
            _warn_left_out(store, file.path, "it is not UTF-8 text")
            continue
        size += len(text.encode())
        if size > MAX_BYTES:
            raise _make_size_error(f"the changes are too large by the time of {file.path}")
        secrets = _find_secrets(store, file.path, text)
        if secrets and redact:
            _warn_left_out(store, file.path, "it seems to hold a secret")
        elif secrets:
            problems += secrets
        elif text:
            patches.append(FilePatch(file.path, text))
    if problems:
        raise Rejected(problems)
    if not files:
        store.warnings.append("nothing is uncommitted, so it carries no changes")
    return patches


def apply_patches(store: Store, handoff: Handoff) -> Applied:
    """Apply to the work tree all that a handoff carries and that is not here yet, or nothing."""
    patches = require_patches(handoff)
    repo = store.repo
    if not repo.root:
        raise CairnError("there is no work tree here to apply the changes to")
    for patch in patches:
        _check_touches_only_named_files(repo, [patch])
    present = [patch for patch in patches if is_applied(repo, patch)]
    missing = [patch for patch in patches if patch not in present]
    clashing = [patch.path for patch in missing if not _would_apply(repo, patch)]
    if clashing:
        names = ", ".join(one_line(path, 80) for path in clashing[:10])
        raise CairnError(
            f"nothing was applied, since the changes do not fit {names} as they are here;"
            " check out the handoff's branch, or merge them with"
            f" `git cairn handoff show {handoff.id} --changes | git apply --3way`"
        )
    if missing:
        # A header that one patch leaves unfinished would be finished by the next.
        _check_touches_only_named_files(repo, missing)
        repo.git.run(*_APPLY, input=join_patches(missing))
    return Applied([patch.path for patch in missing], [patch.path for patch in present])


def require_patches(handoff: Handoff) -> list[FilePatch]:
    if not handoff.revision.patches:
        raise CairnError(
            f"{handoff.id} carries no changes; its writer can save it again with --with-changes"
        )
    return handoff.revision.patches


def join_patches(patches: Sequence[FilePatch]) -> str:
    return "".join(patch.diff for patch in patches)


def is_applied(repo: Repository, patch: FilePatch) -> bool:
    """Whether the work tree has this change already, which it has if it could be undone."""
    if not _would_apply(repo, patch, "--reverse"):
        return False
    # Git would undo a change of mode alone, whichever mode the file has.
    last_line = patch.diff.rstrip("\n").rpartition("\n")[2]
    if not last_line.startswith("new mode "):
        return True
    if repo.git.maybe("config", "--type=bool", "core.fileMode") == "false":
        return True
    path = os.path.join(repo.root or "", patch.path)
    is_executable = os.path.isfile(path) and bool(os.stat(path).st_mode & stat.S_IXUSR)
    return is_executable == last_line.endswith("755")


def _would_apply(repo: Repository, patch: FilePatch, *options: str) -> bool:
    return repo.git.maybe(*_APPLY, "--check", *options, input=patch.diff) is not None


def _diff_file(repo: Repository, path: str, *, is_new: bool) -> str | None:
    """Return the patch from HEAD to the work tree, or None if the file is not text."""
    full_path = os.path.join(repo.root or "", path)
    if os.path.isdir(full_path) and not os.path.islink(full_path):
        return None  # a submodule, or another repository
    if is_new or not repo.head:
        if os.path.isfile(full_path) and _is_large_text(full_path):
            raise _make_size_error(f"{path} is too large")
        # This exits with 1 when the files differ, as they do.
        data = repo.git.call("diff", "--no-index", *_PLAIN_DIFF, "--", "/dev/null", path).stdout
    else:
        data = repo.git.run(
            "--literal-pathspecs", "diff-index", *_PLAIN_DIFF, repo.head, "--", path
        )
    # In place of line counts, `--numstat` gives dashes for what git takes to be binary.
    if data and repo.git.call("apply", "--numstat", input=data).stdout.startswith(b"-\t-\t"):
        return None
    try:
        return data.decode()
    except UnicodeDecodeError:
        return None


def _is_large_text(path: str) -> bool:
    """Whether a file is over the limit, unless it is binary by git's own test: an early NUL."""
    if os.path.getsize(path) <= MAX_BYTES:
        return False
    with open(path, "rb") as file:
        return b"\0" not in file.read(8000)


def _find_secrets(store: Store, path: str, diff: str) -> list[Problem]:
    problems = []
    for finding in scanner.find(store.secrets, diff):
        line = diff.count("\n", 0, finding.start) + 1
        message = (
            f"the diff of {one_line(path, 200)} seems to hold a secret ({finding.kind});"
            " take it out, or pass --redact to leave that file behind"
        )
        problems.append(Problem(line, "secret", message))
    return problems


def _check_touches_only_named_files(repo: Repository, patches: Sequence[FilePatch]) -> None:
    """Raise unless these patches together change just the files that the user was told of."""
    diff = join_patches(patches)
    for direction in ((), ("--reverse",)):
        # A rename shows only the path that it ends at, so both directions are asked about.
        listing = repo.git.maybe("apply", "--numstat", "-z", *direction, input=diff) or ""
        paths = {line.split("\t", 2)[-1] for line in listing.split("\0") if line}
        if paths != {patch.path for patch in patches}:
            names = ", ".join(one_line(patch.path, 80) for patch in patches[:10])
            raise CairnError(
                f"nothing was applied: the patch for {names} is damaged, or"
                " changes other files; read it with `git cairn handoff show ID --changes`"
            )


def _warn_left_out(store: Store, path: str, reason: str) -> None:
    store.warnings.append(f"{one_line(path, 200)} is not carried, since {reason}")


def _make_size_error(cause: str) -> Rejected:
    limit = f"{pluralize(MAX_FILES, 'file')} and {MAX_BYTES // 1000} kB of changes"
    message = f"{cause}; a handoff carries at most {limit}, so commit and push some of it"
    return make_rejection("size", message)
