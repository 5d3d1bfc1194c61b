"""The two lines that `init` adds to the repository's git config."""

from __future__ import annotations

from functools import partial

from git_cairn.git import settings
from git_cairn.git.repository import Repository
from git_cairn.setup import receipt
from git_cairn.setup.steps import Step
from git_cairn.store.ledger.locations import FETCHED, NOTES, OWN
from git_cairn.sync import remote, state

_NOTES_KEY = "notes.displayref"
# Git warns at every `git log` of a notes ref that is named exactly and does not exist yet.
_NOTES_PATTERN = f"{NOTES}*"


def plan_refspecs(repo: Repository) -> list[Step]:
    steps = []
    # `git remote rename` leaves a refspec outside refs/remotes/ as it was.
    for key, value in _list_refspecs(repo):
        if value != state.make_refspec(key.removeprefix("remote.").removesuffix(".fetch")):
            steps.append(_plan_removal(repo, key, value))
    name = repo.settings.remote
    if remote.is_configured(repo.settings, name) and not state.has_refspec(repo.settings):
        key = f"remote.{name}.fetch"
        value = state.make_refspec(name)
        steps.append(Step(f"add {value} to {key}", partial(_add_value, repo, key, value)))
    return steps


def add_refspec_once(repo: Repository) -> None:
    """Add the refspec of a remote that came after `init`. One that the user took out stays out."""
    was_added = f"remote.{repo.settings.remote}.fetch" in receipt.read(repo, "config")
    if receipt.exists(repo) and not was_added:
        for step in plan_refspecs(repo):
            assert step.action
            step.action()


def plan_notes(repo: Repository) -> list[Step]:
    shown = repo.settings.config.get(_NOTES_KEY, ())
    if {_NOTES_PATTERN, NOTES, "refs/notes/*"}.intersection(shown):
        return []
    add = partial(_add_value, repo, _NOTES_KEY, _NOTES_PATTERN)
    return [Step("show memories in `git log` (notes.displayRef)", add)]


def plan_undoing(repo: Repository) -> list[Step]:
    local = settings.parse(repo.git.run(*settings.LIST, "--local"))
    added = _list_refspecs(repo)
    if _NOTES_KEY in receipt.read(repo, "config"):
        added.append((_NOTES_KEY, _NOTES_PATTERN))
    return [_plan_removal(repo, key, value) for key, value in added if value in local.get(key, ())]


def _list_refspecs(repo: Repository) -> list[tuple[str, str]]:
    """Return each refspec of cairn's, with its key."""
    return [
        (key, value)
        for key, values in repo.settings.config.items()
        for value in dict.fromkeys(values)
        if key.startswith("remote.") and value.startswith(f"+{OWN}*:{FETCHED}")
    ]


def _plan_removal(repo: Repository, key: str, value: str) -> Step:
    return Step(f"remove {value} from {key}", partial(_remove_value, repo, key, value))


def _add_value(repo: Repository, key: str, value: str) -> None:
    repo.git.run("config", "--local", "--add", key.replace("displayref", "displayRef"), value)
    repo.settings.config.setdefault(key, []).append(value)
    receipt.note(repo, "config", key)


def _remove_value(repo: Repository, key: str, value: str) -> None:
    repo.git.run("config", "--local", "--fixed-value", "--unset-all", key, value)
    repo.settings.config[key] = [other for other in repo.settings.config[key] if other != value]
