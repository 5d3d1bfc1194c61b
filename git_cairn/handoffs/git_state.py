"""What git can say of the work in hand: names and counts, never a diff or a file's content."""

from __future__ import annotations

from git_cairn.git.repository import Repository
from git_cairn.git.worktree import OWN_FOLDER
from git_cairn.handoffs.places import Places
from git_cairn.records.handoff import Checkout, GitState, RecentCommit, UncommittedFile
from git_cairn.store.store import Store
from git_cairn.text import one_line

MAX_PATHS = 200
MAX_TREES = 20
MAX_STASHES = 10
RECENT_COMMITS = 5


def read_git_state(store: Store, *, gh: bool = True) -> GitState:
    """Return the state that a save attaches. With `gh`, it has the open pull requests too."""
    repo = store.repo
    places = Places(store)
    uncommitted = list_uncommitted(repo)
    stashes = _list_stashes(repo)
    upstream, ahead, behind = _compare_with_upstream(repo)
    other_trees = [
        Checkout(places.name_folder(tree.folder), tree.branch, tree.head)
        for tree in places.trees
        if tree.folder != places.root
    ]
    state = GitState(
        branch=repo.branch,
        head=repo.head,
        worktree=places.name_folder(places.root),
        upstream=upstream,
        ahead=ahead,
        behind=behind,
        unpushed=count_unpushed(repo),
        own_commits=_count_own_commits(repo),
        stashes=stashes[:MAX_STASHES],
        stash_count=len(stashes),
        uncommitted=uncommitted[:MAX_PATHS],
        uncommitted_count=len(uncommitted),
        commits=_list_recent_commits(repo),
        worktrees=other_trees[:MAX_TREES],
    )
    if gh:
        from git_cairn.handoffs.pull_requests import list_open_pull_requests

        state = state._replace(pull_requests=list_open_pull_requests(store))
    return _redact_state(store, places, state)


def list_uncommitted(repo: Repository) -> list[UncommittedFile]:
    """Return the changed files, and then the untracked ones."""
    if not repo.root:
        return []
    lines = repo.git.fields(
        "status",
        "--porcelain",
        "-z",
        "--no-renames",
        "--untracked-files=all",
        "--ignore-submodules=dirty",
    )
    # A file that was taken out of the index and is still on disk is listed twice.
    statuses = {line[3:].rstrip("/"): line[:2] for line in lines}
    return [
        UncommittedFile(path, status)
        for path, status in statuses.items()
        if not path.startswith(f"{OWN_FOLDER}/")
    ]


def count_unpushed(repo: Repository) -> int:
    """Count the commits of HEAD that no remote is known to have."""
    if not repo.head:
        return 0
    return int(repo.git.text("rev-list", "--count", repo.head, "--not", "--remotes", "--"))


def _count_own_commits(repo: Repository) -> int:
    if not (repo.head and repo.default_tips):
        return 0
    return int(repo.git.text("rev-list", "--count", repo.head, "--not", *repo.default_tips, "--"))


def _list_stashes(repo: Repository) -> list[str]:
    listing = repo.git.maybe("log", "-g", "--no-show-signature", "--format=%gs", "refs/stash", "--")
    return (listing or "").splitlines()


def _compare_with_upstream(repo: Repository) -> tuple[str | None, int | None, int | None]:
    """Return the upstream's name, and by how many commits HEAD is ahead of it and behind it."""
    if not (repo.branch and repo.head):
        return None, None, None
    name = repo.git.maybe("rev-parse", "--abbrev-ref", "@{upstream}")
    if not name:
        return None, None, None
    counts = repo.git.maybe("rev-list", "--left-right", "--count", "HEAD...@{upstream}", "--")
    if not counts:
        return name, None, None
    ahead, behind = counts.split()
    return name, int(ahead), int(behind)


def _list_recent_commits(repo: Repository) -> list[RecentCommit]:
    if not repo.head:
        return []
    options = ("-z", "--no-show-signature", "--encoding=UTF-8", "--format=%H %s")
    commits = []
    for line in repo.git.fields("log", f"-n{RECENT_COMMITS}", *options, repo.head, "--"):
        commit, _, subject = line.partition(" ")
        commits.append(RecentCommit(commit, subject))
    return commits


def _redact_state(store: Store, places: Places, state: GitState) -> GitState:
    """Redact the free text. The writer cannot edit what is attached, so refusing would not help."""

    def redact_line(text: str) -> str:
        return one_line(store.secrets.redact(places.make_relative(text[:2000])), 200)

    def redact_path(path: str) -> str:
        return store.secrets.redact(path)[:1000]

    if state.pull_requests:
        titled = [pull._replace(title=redact_line(pull.title)) for pull in state.pull_requests]
        state = state._replace(pull_requests=titled)
    return state._replace(
        stashes=[redact_line(stash) for stash in state.stashes],
        commits=[commit._replace(subject=redact_line(commit.subject)) for commit in state.commits],
        uncommitted=[file._replace(path=redact_path(file.path)) for file in state.uncommitted],
        worktrees=[tree._replace(path=redact_path(tree.path)) for tree in state.worktrees],
    )
