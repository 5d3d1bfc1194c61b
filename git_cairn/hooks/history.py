"""In the background: indexing the commits for which a hook or a command had no time."""

import os

from git_cairn.git.repository import survey
from git_cairn.history import access


def run(args: list[str]) -> None:
    repo = survey().repository
    if repo and not access.is_being_built(repo):
        # The user's own work comes first.
        os.nice(10)
        access.consult_history(repo, lambda history: None, seconds=None)
