"""Finding the repository, and where it stands."""

import os
from functools import cached_property
from typing import NamedTuple

from git_cairn import system
from git_cairn.errors import CairnError, make_rejection
from git_cairn.git import settings
from git_cairn.git.process import Git, GitError, clean_environment, inherited_environment

_REFS = ("--glob=refs/cairn*", "--glob=refs/notes/cairn*", "HEAD")
# One process answers all of this, since a hook has time for only a few.
_FOLDERS = ("--path-format=absolute", "--git-dir", "--git-common-dir")
_WORK_TREE = ("--is-inside-work-tree", "--show-cdup")
_SURVEY = (
    "rev-parse",
    *_FOLDERS,
    *_WORK_TREE,
    "--revs-only",
    *_REFS,
    "--symbolic-full-name",
    *_REFS,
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
        """Return git with the HEAD of any work tree, if that still exists."""
        git_dir = self.common_dir
        if worktree:
            git_dir = os.path.join(git_dir, "worktrees", worktree)
        if not os.path.isdir(git_dir):
            return None
        return Git(git_dir, {**clean_environment(), "GIT_DIR": git_dir})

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
        """What this branch was called before `git branch -m`, but for names taken again since."""
        from git_cairn.git import reflog

        if not self.branch:
            return []
        steps = reflog.read(self.git, f"refs/heads/{self.branch}")
        refs = [f"refs/heads/{step.renamed[0]}" for step in steps if step.renamed]
        taken = self.refs(*refs) if refs else {}
        return [ref.removeprefix("refs/heads/") for ref in dict.fromkeys(refs) if ref not in taken]

    def refs(self, *prefixes: str) -> dict[str, str]:
        listing = self.git.text("for-each-ref", "--format=%(refname) %(objectname)", *prefixes)
        return dict(line.split(" ") for line in listing.split("\n") if line)

    def cairn_refs(self) -> dict[str, str]:
        return self.refs("refs/cairn", "refs/cairn-*/**", "refs/notes/cairn")

    def find_commit(self, rev: str) -> str | None:
        """Return the commit that `rev` names, if it names one."""
        options = ("-q", "--verify", "--end-of-options")
        commit = self.git.maybe("rev-parse", *options, f"{rev}^{{commit}}")
        if not commit or commit.startswith("^"):
            return None
        return commit

    def resolve(self, rev: str) -> str:
        """Return the commit that `rev` names. Raises CairnError."""
        commit = self.find_commit(rev)
        if commit is None:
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
        """Return the two ends of `A..B`.

        For `A...B`, or a lone `A` that runs up to HEAD, the first is their merge base.
        """
        left, dots, right = split_range(typed)
        old = self.resolve(left)
        new = self.resolve(right)
        base = old if dots == ".." else self.git.maybe("merge-base", old, new)
        if not base:
            raise CairnError(
                f"the ends of {typed!r} share no history here; if this clone is shallow, deepen it"
            )
        return base, new

    def path_from_root(self, typed: str) -> str:
        """Return a typed path as git names it, or `.` for the root."""
        root = self.root or self.cwd
        path = os.path.normpath(os.path.join(self.cwd, typed))
        if not system.is_inside(path, root):
            path = os.path.realpath(path)
        if not system.is_inside(path, root):
            raise make_rejection(
                "path", f"{typed} is outside the repository; give a path inside it"
            )
        return system.make_git_path(path, root)

    @property
    def default_branch(self) -> str | None:
        return self._default[0]

    @property
    def default_tips(self) -> list[str]:
        """The commits of the default branch: on the remote, then here, where those exist."""
        return self._default[1]

    @cached_property
    def _default(self) -> tuple[str | None, list[str]]:
        remote_prefix = f"refs/remotes/{self.settings.remote}/"
        prefixes = (remote_prefix, "refs/heads/")
        layout = "--format=%(refname) %(objectname) %(symref)"
        commits = {}
        chosen = self.settings.text("defaultBranch")
        for line in filter(None, self.git.text("for-each-ref", layout, *prefixes).split("\n")):
            ref, commit, symbolic_target = line.split(" ")
            commits[ref] = commit
            if ref == remote_prefix + "HEAD" and not chosen:
                chosen = symbolic_target.removeprefix(remote_prefix)
        usual = [self.settings.git_value("init.defaultbranch"), "main", "master"]
        names = [chosen] if chosen else [name for name in usual if name]
        for name in names:
            tips = [commits[prefix + name] for prefix in prefixes if prefix + name in commits]
            if tips or chosen:
                return name, list(dict.fromkeys(tips))
        return None, []


class Surroundings(NamedTuple):
    repository: Repository | None
    settings: settings.Settings
    refs: dict[str, str]
    """The refs under `refs/cairn*` and `refs/notes/cairn*`, as they were a moment ago."""


def survey(directory: str | None = None) -> Surroundings:
    """Return what git knows from `directory`, by default the current one."""
    cwd = os.path.realpath(directory or os.curdir)
    env = clean_environment() if directory else inherited_environment()
    git = Git(cwd, env)
    with git.start(*settings.LIST) as listing:
        result = git.call(*_SURVEY)
        config, complaint = listing.communicate()
    if listing.returncode:
        raise GitError("config", complaint)
    if result.returncode == 0:
        return _parse_survey(os.fsdecode(result.stdout).split("\n")[:-1], cwd, env, config)
    # Git exits with 128 both where there is no repository and where it refuses to use one.
    if b"not a git repository" not in result.stderr.lower():
        raise GitError("rev-parse", result.stderr)
    return Surroundings(None, settings.Settings(settings.parse(config), git, None), {})


def _parse_survey(lines: list[str], cwd: str, env: dict[str, str], config: bytes) -> Surroundings:
    git_dir, common_dir, is_in_work_tree, *rest = lines
    if not os.path.isabs(git_dir):
        raise CairnError("this git is too old; install git 2.31 or later")
    # Git writes forward slashes on Windows too.
    git_dir = os.path.normpath(git_dir)
    common_dir = os.path.normpath(common_dir)
    root = None
    if is_in_work_tree == "true":
        root = os.path.normpath(os.path.join(cwd, rest.pop(0)))
    repository = Repository(Git(root or cwd, env), cwd, root, git_dir, common_dir, config)
    # The values of the refs and of HEAD come first, then their names. An unborn HEAD ends the
    # answer after the values.
    names = [line for line in rest if line.startswith("refs/") or line == "HEAD"]
    values = [line for line in rest if line.isalnum() and line != "HEAD"]
    if names:
        repository.head = values.pop()
        head_ref = names.pop()
    else:
        head_ref = repository.git.maybe("symbolic-ref", "-q", "HEAD") or "HEAD"
    if head_ref != "HEAD":
        repository.branch = head_ref.removeprefix("refs/heads/")
    if len(names) == len(values):
        refs = dict(zip(names, values, strict=True))
    else:
        refs = repository.cairn_refs()
    return Surroundings(repository, repository.settings, refs)


def split_range(typed: str) -> tuple[str, str, str]:
    """Return the two ends of a range as typed, and the dots between them, if any.

    `A^!` and `A^-N` run from A's parent.
    """
    commit, caret, suffix = typed.rpartition("^")
    names_a_parent = suffix in ("!", "-") or (suffix.startswith("-") and suffix[1:].isdecimal())
    if commit and names_a_parent:
        return commit + caret + suffix[1:], "..", commit
    separator = "..." if "..." in typed else ".."
    left, dots, right = typed.partition(separator)
    return left or "HEAD", dots, right or "HEAD"
