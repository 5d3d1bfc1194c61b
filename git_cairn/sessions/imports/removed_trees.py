"""Recognising a conversation that was held in a work tree which has since been removed."""

from __future__ import annotations

import os
import re
from functools import cached_property

from git_cairn.git.repository import Repository
from git_cairn.sessions import work_tree_log
from git_cairn.sessions.imports.commit_finder import CommitFinder
from git_cairn.transcripts.frames import Conversation
from git_cairn.transcripts.project import Project, is_gone

# Any project may have a branch of one of these names.
_COMMON_BRANCHES = {"HEAD", "main", "master", "trunk", "develop", "development", "dev", "staging"}


class RemovedTrees:
    def __init__(self, repo: Repository) -> None:
        self._repo = repo
        self._logged = Project(work_tree_log.list_roots(repo.common_dir))

    def find_root(self, conversation: Conversation) -> str | None:
        """Return the removed work tree of this repository in which a conversation was held."""
        if not is_gone(conversation.cwd):
            return None
        root = self._logged.find_root(conversation.cwd)
        if root and is_gone(root):
            return root
        if self._has_signs(conversation):
            return os.path.realpath(conversation.cwd or "")
        return None

    def _has_signs(self, conversation: Conversation) -> bool:
        """Return whether it names a commit or a branch that this repository has."""
        if conversation.commit and re.fullmatch(r"[0-9a-f]{40,64}", conversation.commit):
            name = f"{conversation.commit}^{{commit}}"
            return self._repo.git.maybe("rev-parse", "--verify", "--quiet", name) is not None
        if {conversation.branch, conversation.last_branch} & self._telling_branches:
            return True
        return CommitFinder(self._repo).has_reported_commit(conversation.frames)

    @cached_property
    def _telling_branches(self) -> set[str]:
        refs = self._repo.git.text(
            "for-each-ref", "--format=%(refname)", "refs/heads", "refs/remotes"
        )
        names = re.findall(r"^refs/(?:heads|remotes/[^/]+)/(.+)", refs, re.MULTILINE)
        return set(names) - _COMMON_BRANCHES - {self._repo.default_branch}
