"""`init --for github`: the workflow that runs the Action."""

import json
import re
import shutil
from contextlib import suppress
from importlib import metadata
from pathlib import Path

from git_cairn.errors import NeedsRepository
from git_cairn.setup.agents import files
from git_cairn.setup.agents.install import Outcome

NAME = "github"
PATH = ".github/workflows/cairn.yml"
# Nobody can sign up with an underscore in their name, so a workflow that is committed unedited
# runs nobody's code.
PLACEHOLDER = "OWNER_OF/git-cairn@main"
_GITHUB_URL = r"\w+://(?:[^/]*@)?github\.com/([\w.-]+/[\w.-]+?)(?:\.git)?/?"
WORKFLOW = """\
# Written by `git cairn init --for github`.
name: git cairn

on:
  pull_request:
    types: [opened, synchronize, reopened, closed]

permissions:
  contents: write # to publish what a merge links, under refs/cairn/
  pull-requests: write # to comment

# One run at a time for each pull request, so that it gets one comment.
concurrency:
  group: git-cairn-${{ github.event.pull_request.number }}

jobs:
  review:
    runs-on: ubuntu-latest
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v7
      - uses: ACTION
"""


def install(root: Path | None, *, force: bool = False, dry_run: bool = False) -> list[Outcome]:
    if root is None:
        raise NeedsRepository("--for github writes to a work tree; change to one")
    path = root / PATH
    if files.is_outside(path, root):
        cause = "it links out of the work tree; remove the link"
        return [Outcome("refused", f"left {PATH} alone: {cause}")]
    outcomes = []
    if path.exists():
        if _is_ours(path):
            return []
        if not force:
            cause = "it has been edited; --force replaces it and keeps a .bak"
            return [Outcome("advice", f"left {PATH} alone: {cause}")]
        backup = files.choose_backup_path(path)
        outcomes.append(Outcome("changed", f"keep the old {PATH} as {backup.name}"))
        if not dry_run:
            shutil.copy2(path, backup)
    source = find_action_source()
    if not dry_run:
        files.write(path, WORKFLOW.replace("ACTION", source))
    outcomes.append(Outcome("changed", f"add the workflow {PATH}"))
    if source == PLACEHOLDER:
        advice = f"in {PATH}, replace {PLACEHOLDER} with the repository that has git cairn"
        outcomes.append(Outcome("advice", advice))
    return outcomes


def uninstall(root: Path | None, *, dry_run: bool = False) -> list[Outcome]:
    if root is None or files.is_outside(root / PATH, root) or not (root / PATH).is_file():
        return []
    if not _is_ours(root / PATH):
        cause = "it has been edited; delete it if it is not needed"
        return [Outcome("advice", f"left {PATH} alone: {cause}")]
    if not dry_run:
        files.delete(root / PATH, root)
    return [Outcome("changed", f"remove the workflow {PATH}")]


def find_action_source() -> str:
    """Return the commit on GitHub that this copy was installed from, as PEP 610 records it."""
    with suppress(metadata.PackageNotFoundError, ValueError, KeyError, TypeError):
        origin = json.loads(metadata.distribution("git-cairn").read_text("direct_url.json") or "")
        repository = re.fullmatch(_GITHUB_URL, origin["url"])
        commit = origin["vcs_info"]["commit_id"]
        if repository and re.fullmatch("[0-9a-f]+", commit):
            return f"{repository[1]}@{commit}"
    return PLACEHOLDER


def _is_ours(path: Path) -> bool:
    try:
        return _strip_versions(files.read(path)) == _strip_versions(WORKFLOW)
    except (OSError, ValueError):
        return False


def _strip_versions(workflow: str) -> str:
    """Leave out the `uses:` lines, which people and Dependabot move on."""
    return re.sub(r"(?m)uses: .*", "", workflow).strip()
