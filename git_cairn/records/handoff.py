"""The records of handoffs: see notes_schema/handoff.schema.json."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

from git_cairn.records.changes import Change
from git_cairn.records.format import JsonObject
from git_cairn.records.record import Record
from git_cairn.records.revision import Revision

BY_HAND = "by-hand"
LANDED = "landed"
# Only `resume` has a use for these parts of the git state, so they are never shown.
_HIDDEN_STATE = ("clone", "digests")

Item = TypeVar("Item", bound=NamedTuple)


class SectionStart(NamedTuple):
    name: str
    line: int


class UncommittedFile(NamedTuple):
    path: str
    status: str
    """The two letters of `git status --porcelain`."""


class RecentCommit(NamedTuple):
    id: str
    subject: str


class FilePatch(NamedTuple):
    """The uncommitted change to one file, as `git apply` takes it."""

    path: str
    diff: str


class Checkout(NamedTuple):
    """Another work tree of the same clone."""

    path: str
    branch: str | None
    head: str | None


class PullRequest(NamedTuple):
    number: int
    title: str
    url: str
    branch: str
    draft: bool


class WorkspaceFolder(NamedTuple):
    """A work tree or a pipeline that the handoff names, as it was found."""

    kind: str
    path: str
    exists: bool
    branch: str | None = None
    head: str | None = None

    def as_json(self) -> JsonObject:
        fields = self._asdict()
        if self.branch is None and self.head is None:
            del fields["branch"], fields["head"]
        return fields


class GitState(NamedTuple):
    """What git said when a handoff was saved. The lists are cut short; the counts are not."""

    branch: str | None = None
    head: str | None = None
    worktree: str | None = None
    upstream: str | None = None
    ahead: int | None = None
    behind: int | None = None
    unpushed: int = 0
    own_commits: int = 0
    """How many of HEAD's commits the default branch lacked."""
    stashes: Sequence[str] = ()
    stash_count: int = 0
    uncommitted: Sequence[UncommittedFile] = ()
    uncommitted_count: int = 0
    commits: Sequence[RecentCommit] = ()
    worktrees: Sequence[Checkout] = ()
    pull_requests: Sequence[PullRequest] | None = None
    """None if they could not be known."""
    clone: str | None = None
    """A hash that tells the saving clone from others."""
    digests: Mapping[str, str] | None = None
    """A hash of each uncommitted file."""

    @classmethod
    def read(cls, stored: JsonObject) -> "GitState":
        state = cls(**{name: stored[name] for name in cls._fields if name in stored})
        pull_requests = stored.get("pull_requests")
        if pull_requests is not None:
            pull_requests = _read_each(PullRequest, pull_requests)
        return state._replace(
            uncommitted=_read_each(UncommittedFile, stored.get("uncommitted", ())),
            commits=_read_each(RecentCommit, stored.get("commits", ())),
            worktrees=_read_each(Checkout, stored.get("worktrees", ())),
            pull_requests=pull_requests,
        )

    def as_json(self) -> JsonObject:
        fields = self._asdict()
        fields["stashes"] = list(self.stashes)
        fields["uncommitted"] = [file._asdict() for file in self.uncommitted]
        fields["commits"] = [commit._asdict() for commit in self.commits]
        fields["worktrees"] = [checkout._asdict() for checkout in self.worktrees]
        if self.pull_requests is not None:
            fields["pull_requests"] = [request._asdict() for request in self.pull_requests]
        for name in ("worktree", *_HIDDEN_STATE):
            if fields[name] is None:
                del fields[name]
        return fields


class HandoffRevision(Revision):
    """A handoff as it was saved. It is never revised: the next save has a new ID."""

    title: str

    def __init__(self, fields: JsonObject) -> None:
        super().__init__(fields)
        self.key: str = fields["key"]
        """Equal for handoffs that replace each other."""
        self.task: str | None = fields.get("task")
        self.push: bool = fields.get("push") is True
        """Whether it may be published before its branch is."""
        self.key_files: Mapping[str, str] = fields.get("files", {})
        """A hash of each file that is named under `Key files`."""

    @cached_property
    def sections(self) -> list[SectionStart]:
        return _read_each(SectionStart, self.fields.get("sections", ()))

    @cached_property
    def workspace(self) -> list[WorkspaceFolder]:
        return _read_each(WorkspaceFolder, self.fields.get("workspace", ()))

    @cached_property
    def patches(self) -> list[FilePatch]:
        """The uncommitted work that it carries."""
        return _read_each(FilePatch, self.fields.get("patches", ()))

    @cached_property
    def state(self) -> GitState | None:
        """None for a handoff that was saved outside git."""
        stored = self.fields.get("state")
        return GitState.read(stored) if stored else None

    def details_as_json(self) -> JsonObject:
        """Return the git state and the workspace in their public form."""
        stored = self.fields.get("state", {})
        state = {name: value for name, value in stored.items() if name not in _HIDDEN_STATE}
        return {"state": state or None, "workspace": self.fields.get("workspace", [])}


class NewHandoff(NamedTuple):
    """A handoff that is about to be written."""

    id: str
    key: str
    scope: str
    created: str
    title: str
    text: str
    sections: Sequence[SectionStart]
    task: str | None = None
    branch: str | None = None
    directory: str | None = None
    """Outside git, a hash of the directory that it belongs to."""
    agent: str | None = None
    session: str | None = None
    source: str | None = None
    push: bool = False
    key_files: Mapping[str, str] | None = None
    workspace: Sequence[WorkspaceFolder] = ()
    state: GitState | None = None
    patches: Sequence[FilePatch] = ()

    def as_change(self, time: str) -> Change:
        """Return its record.

        `time` is when it is written, which for an import is after `created`.
        """
        fields = self._asdict()
        fields["files"] = fields.pop("key_files")
        fields["sections"] = [section._asdict() for section in self.sections]
        fields["workspace"] = [folder.as_json() for folder in self.workspace]
        fields["state"] = self.state.as_json() if self.state else None
        fields["patches"] = [patch._asdict() for patch in self.patches] or None
        fields["push"] = self.push or None
        # A tag lets `recall` find it by its task.
        fields["tags"] = [self.task] if self.task else None
        return Change("handoff", {**fields, "time": time, "supersedes": []})


class Resume(Record):
    """Says that somebody took up the handoff that it is `about`, or that its work is done."""

    def __init__(self, fields: JsonObject) -> None:
        super().__init__(fields)
        self.done: str | None = fields.get("done")
        """How it was found to be done: BY_HAND or LANDED."""


def _read_each(item_type: type[Item], stored: Sequence[JsonObject]) -> list[Item]:
    """Parse JSON objects into named tuples. A field that an object lacks is None."""
    items = []
    for fields in stored:
        values: list[Any] = [fields.get(name) for name in item_type._fields]
        items.append(item_type._make(values))
    return items
