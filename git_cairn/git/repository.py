"""Finding the repository, and where it stands."""

import os
from functools import cached_property
from typing import NamedTuple

from git_cairn.errors import CairnError, make_rejection
from git_cairn.git import settings
from git_cairn.git.process import Git, GitError, clean_environment, inherited_environment

_REFS = ("--glob=refs/cairn*", "--glob=refs/notes/cairn*", "HEAD")
# One process answers all of this, since a hook has time for only a few.
_SURVEY = (
    *(
        "rev-parse",
        "--path-format=absolute",
        "--git-dir",
        "--git-common-dir",
        "--is-inside-work-tree",
        "--show-cdup",
    ),
    *("--revs-only", *_REFS, "--symbolic-full-name", *_REFS),
)


class Repository:
    def __init__(
        self, git: Git, cwd: str, root: str | None, git_dir: str, common_dir: str, config: bytes
    ) -> None:
        self.git = git
        """Runs at the root."""
        self.cwd = cwd
        """The directory to which typed paths are relative."""
        self.root = root
        """None in a bare repository."""
        self.git_dir = git_dir
        self.common_dir = common_dir
        self.settings = settings.Settings(settings.parse(config), git, root)
        self.head: str | None = None
        self.branch: str | None = None

    @property
    def worktree(self) -> str:
        """Git's own name for this work tree; empty for the main one."""
        return "" if self.git_dir == self.common_dir else os.path.basename(self.git_dir)

    def worktree_git(self, worktree: str) -> Git | None:
        """Git with the HEAD of any work tree, if it still exists."""
        git_dir = (
            os.path.join(self.common_dir, "worktrees", worktree) if worktree else self.common_dir
        )
        return (
            Git(git_dir, {**clean_environment(), "GIT_DIR": git_dir})
            if os.path.isdir(git_dir)
            else None
        )

    @property
    def shallowness(self) -> str:
        """Empty in a full clone; otherwise something that changes when the clone is deepened."""
        try:
            status = os.stat(os.path.join(self.common_dir, "shallow"))
        except OSError:
            return ""
        return f"{status.st_mtime_ns}:{status.st_size}"

    @cached_property
    def former_names(self) -> list[str]:
        """What this branch was called before `git branch -m`, unless another branch has that name now."""
        from git_cairn.git import reflog

        steps = reflog.read(self.git, f"refs/heads/{self.branch}") if self.branch else []
        refs = [f"refs/heads/{step.renamed[0]}" for step in steps if step.renamed]
        taken = self.refs(*refs) if refs else {}
        return [ref.removeprefix("refs/heads/") for ref in dict.fromkeys(refs) if ref not in taken]

    def refs(self, *prefixes: str) -> dict[str, str]:
        listing = self.git.text("for-each-ref", "--format=%(refname) %(objectname)", *prefixes)
        return dict(line.split(" ") for line in listing.split("\n") if line)

    def cairn_refs(self) -> dict[str, str]:
        return self.refs("refs/cairn", "refs/cairn-*/**", "refs/notes/cairn")

    def resolve(self, rev: str) -> str:
        commit = self.git.maybe(
            "rev-parse", "-q", "--verify", "--end-of-options", f"{rev}^{{commit}}"
        )
        if not commit or commit.startswith("^"):
            raise CairnError(f"{rev!r} is not a commit here; see `git log --oneline`, or fetch it")
        return commit

    def expand_ref(self, rev: str) -> str:
        """Return the full name of the ref that `rev` names, or "" if it names none."""
        options = ("-q", "--verify", "--symbolic-full-name", "--end-of-options")
        return self.git.maybe("rev-parse", *options, rev) or ""

    def branch_named_by(self, rev: str) -> str | None:
        ref = self.expand_ref(rev)
        if not ref.startswith("refs/heads/"):
            return None
        return ref.removeprefix("refs/heads/")

    def range(self, typed: str) -> tuple[str, str]:
        """The two ends of `A..B`; for `A...B` or a lone `A` (up to HEAD), the first is their merge base."""
        left, dots, right = split_range(typed)
        old, new = self.resolve(left), self.resolve(right)
        base = old if dots == ".." else self.git.maybe("merge-base", old, new)
        if not base:
            raise CairnError(
                f"the ends of {typed!r} share no history here; if this clone is shallow, deepen it"
            )
        return base, new

    def path_from_root(self, typed: str) -> str:
        """A path as typed, as git names it; `.` for the root."""
        root = self.root or self.cwd
        path = os.path.normpath(os.path.join(self.cwd, typed))
        if os.path.commonpath([root, path]) != root:
            path = os.path.realpath(path)
        if os.path.commonpath([root, path]) != root:
            raise make_rejection(
                "path", f"{typed} is outside the repository; give a path inside it"
            )
        return os.path.relpath(path, root)

    @property
    def default_branch(self) -> str | None:
        return self._default[0]

    @property
    def default_tips(self) -> list[str]:
        """The commits of the default branch: on the remote, then here, where those exist."""
        return self._default[1]

    @cached_property
    def _default(self) -> tuple[str | None, list[str]]:
        theirs, ours = f"refs/remotes/{self.settings.remote}/", "refs/heads/"
        listing = self.git.text(
            "for-each-ref", "--format=%(refname) %(objectname) %(symref)", theirs, ours
        )
        refs = {
            ref: rest for ref, *rest in (line.split(" ") for line in listing.split("\n") if line)
        }
        chosen = self.settings.text("defaultBranch") or refs.get(theirs + "HEAD", ["", ""])[
            1
        ].removeprefix(theirs)
        for name in (
            [chosen]
            if chosen
            else [self.settings.git_value("init.defaultbranch"), "main", "master"]
        ):
            tips = [
                refs[place + name][0] for place in (theirs, ours) if name and place + name in refs
            ]
            if tips or chosen:
                return name, list(dict.fromkeys(tips))
        return None, []


class Surroundings(NamedTuple):
    repository: Repository | None
    settings: settings.Settings
    refs: dict[str, str]
    """The refs under `refs/cairn*` and `refs/notes/cairn*`, as they were a moment ago."""


def survey(directory: str | None = None) -> Surroundings:
    """What git knows from `directory`, by default the current one."""
    cwd = os.path.realpath(directory) if directory else os.getcwd()
    env = clean_environment() if directory else inherited_environment()
    git = Git(cwd, env)
    with git.start(*settings.LIST) as listing:
        found = git.call(*_SURVEY)
        config, complaint = listing.communicate()
    if listing.returncode:
        raise GitError("config", complaint)
    if found.returncode:
        if b"not a git repository" not in found.stderr.lower():
            raise GitError("rev-parse", found.stderr)
        return Surroundings(None, settings.Settings(settings.parse(config), git, None), {})
    return _located(os.fsdecode(found.stdout).split("\n")[:-1], cwd, env, config)


def _located(answers: list[str], cwd: str, env: dict[str, str], config: bytes) -> Surroundings:
    git_dir, common_dir, inside, *rest = answers
    if not os.path.isabs(git_dir):
        raise CairnError("this git is too old; install git 2.31 or later")
    root = os.path.normpath(os.path.join(cwd, rest.pop(0))) if inside == "true" else None
    repository = Repository(Git(root or cwd, env), cwd, root, git_dir, common_dir, config)
    # The values of the refs and of HEAD come first, then their names. An unborn HEAD ends the answer after the values.
    names = [answer for answer in rest if answer.startswith("refs/") or answer == "HEAD"]
    values = [answer for answer in rest if answer.isalnum() and answer != "HEAD"]
    if names:
        repository.head, head_ref = values.pop(), names.pop()
    else:
        head_ref = repository.git.maybe("symbolic-ref", "-q", "HEAD") or "HEAD"
    repository.branch = None if head_ref == "HEAD" else head_ref.removeprefix("refs/heads/")
    refs = (
        dict(zip(names, values, strict=True))
        if len(names) == len(values)
        else repository.cairn_refs()
    )
    return Surroundings(repository, repository.settings, refs)


def split_range(typed: str) -> tuple[str, str, str]:
    """Its two ends as typed, and the dots between them, if any. `A^!` and `A^-N` run from A's parent."""
    commit, caret, suffix = typed.rpartition("^")
    if commit and (suffix in ("!", "-") or (suffix[:1] == "-" and suffix[1:].isdecimal())):
        return commit + caret + suffix[1:], "..", commit
    left, dots, right = typed.partition("..." if "..." in typed else "..")
    return left or "HEAD", dots, right or "HEAD"
