"""The two lines that `init` adds to the repository's git config."""

from __future__ import annotations

from functools import partial

from git_cairn.git import settings
from git_cairn.git.repository import Repository
from git_cairn.setup import receipt
from git_cairn.setup.steps import Step
from git_cairn.store.ledger.locations import FETCHED, NOTES, OWN
from git_cairn.sync import remote, state

# Git warns at every `git log` of a notes ref that is named exactly and does not exist yet.
_NOTES = ("notes.displayref", f"{NOTES}*")


def refspec_steps(repo: Repository) -> list[Step]:
    name = repo.settings.remote
    # `git remote rename` leaves a refspec outside refs/remotes/ as it was.
    outdated = [
        (key, value) for key, value in _refspecs(repo) if value != state.make_refspec(key[7:-6])
    ]
    steps = [
        Step(f"remove {value} from {key}", partial(_remove, repo, key, value))
        for key, value in outdated
    ]
    if remote.is_configured(repo.settings, name) and not state.has_refspec(repo.settings):
        key, value = f"remote.{name}.fetch", state.make_refspec(name)
        steps.append(Step(f"add {value} to {key}", partial(_add, repo, key, value)))
    return steps


def add_the_refspec_once(repo: Repository) -> None:
    """For a remote that came after `init`. A refspec that the user has taken out stays out."""
    if receipt.exists(repo) and f"remote.{repo.settings.remote}.fetch" not in receipt.read(
        repo, "config"
    ):
        for step in refspec_steps(repo):
            assert step.action
            step.action()


def notes_steps(repo: Repository) -> list[Step]:
    if {_NOTES[1], NOTES, "refs/notes/*"}.intersection(repo.settings.config.get(_NOTES[0], ())):
        return []
    return [Step("show memories in `git log` (notes.displayRef)", partial(_add, repo, *_NOTES))]


def undoing_steps(repo: Repository) -> list[Step]:
    local = settings.parse(repo.git.run(*settings.LIST, "--local"))
    added = [*_refspecs(repo), *([_NOTES] if _NOTES[0] in receipt.read(repo, "config") else [])]
    return [
        Step(f"remove {value} from {key}", partial(_remove, repo, key, value))
        for key, value in added
        if value in local.get(key, ())
    ]


def _refspecs(repo: Repository) -> list[tuple[str, str]]:
    fetches = {
        key: values for key, values in repo.settings.config.items() if key.startswith("remote.")
    }
    ours = f"+{OWN}*:{FETCHED}"
    return [
        (key, value)
        for key, values in fetches.items()
        for value in dict.fromkeys(values)
        if value.startswith(ours)
    ]


def _add(repo: Repository, key: str, value: str) -> None:
    repo.git.run("config", "--local", "--add", key.replace("displayref", "displayRef"), value)
    repo.settings.config.setdefault(key, []).append(value)
    receipt.note(repo, "config", key)


def _remove(repo: Repository, key: str, value: str) -> None:
    repo.git.run("config", "--local", "--fixed-value", "--unset-all", key, value)
    repo.settings.config[key] = [other for other in repo.settings.config[key] if other != value]
