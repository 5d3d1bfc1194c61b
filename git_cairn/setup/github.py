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

NAME, PATH = "github", ".github/workflows/cairn.yml"
# Nobody can sign up with an underscore in their name, so a workflow that is committed unedited runs nobody's code.
PLACEHOLDER = "OWNER_OF/git-cairn@main"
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
    path, source = root / PATH, action_source()
    if files.is_outside(path, root):
        return [
            Outcome("refused", f"left {PATH} alone: it links out of the work tree; remove the link")
        ]
    outcomes = []
    if path.exists():
        if _is_ours(path):
            return []
        if not force:
            return [
                Outcome(
                    "advice",
                    f"left {PATH} alone: it has been edited; --force replaces it and keeps a .bak",
                )
            ]
        backup = files.choose_backup_path(path)
        outcomes.append(Outcome("changed", f"keep the old {PATH} as {backup.name}"))
        if not dry_run:
            shutil.copy2(path, backup)
    if not dry_run:
        files.write(path, WORKFLOW.replace("ACTION", source))
    outcomes.append(Outcome("changed", f"add the workflow {PATH}"))
    if source == PLACEHOLDER:
        outcomes.append(
            Outcome(
                "advice", f"in {PATH}, replace {PLACEHOLDER} with the repository that has git cairn"
            )
        )
    return outcomes


def uninstall(root: Path | None, *, dry_run: bool = False) -> list[Outcome]:
    if root is None or files.is_outside(root / PATH, root) or not (root / PATH).is_file():
        return []
    if not _is_ours(root / PATH):
        return [
            Outcome(
                "advice", f"left {PATH} alone: it has been edited; delete it if it is not needed"
            )
        ]
    if not dry_run:
        files.delete(root / PATH, root)
    return [Outcome("changed", f"remove the workflow {PATH}")]


def action_source() -> str:
    """The commit on GitHub that this copy was installed from, if it was; installers record that (PEP 610)."""
    with suppress(metadata.PackageNotFoundError, ValueError, KeyError, TypeError):
        origin = json.loads(metadata.distribution("git-cairn").read_text("direct_url.json") or "")
        place = re.fullmatch(
            r"\w+://(?:[^/]*@)?github\.com/([\w.-]+/[\w.-]+?)(?:\.git)?/?", origin["url"]
        )
        if place and re.fullmatch("[0-9a-f]+", commit := origin["vcs_info"]["commit_id"]):
            return f"{place[1]}@{commit}"
    return PLACEHOLDER


def _is_ours(path: Path) -> bool:
    """The `uses:` lines may differ, since people and Dependabot move them on."""

    def without_versions(text: str) -> str:
        return re.sub(r"(?m)uses: .*", "", text).strip()

    try:
        return without_versions(files.read(path)) == without_versions(WORKFLOW)
    except (OSError, ValueError):
        return False
