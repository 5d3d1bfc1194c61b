"""The two lines that `init` adds to the repository's git config."""

from __future__ import annotations

from functools import partial

from git_cairn.git import settings
from git_cairn.git.repository import Repository
from git_cairn.setup import receipt
from git_cairn.setup.steps import Step
from git_cairn.store.ledger.locations import FETCHED, NOTES, OWN
from git_cairn.store.store import Store
from git_cairn.sync import remote, state

_NOTES_KEY = "notes.displayref"
# Git warns at every `git log` of a notes ref that is named exactly and does not exist yet.
_NOTES_PATTERN = f"{NOTES}*"


def plan_refspecs(repo: Repository) -> list[Step]:
    """Return the steps after which the usual remote, and any renamed one, has its own refspec."""
    steps = []
    wanted = [repo.settings.remote]
    # `git remote rename` leaves a refspec outside refs/remotes/ as it was.
    for name, value in _list_outdated(repo):
        steps.append(_plan_removal(repo, f"remote.{name}.fetch", value))
        wanted.append(name)
    for name in dict.fromkeys(wanted):
        key = f"remote.{name}.fetch"
        value = state.make_refspec(name)
        if remote.is_configured(repo.settings, name) and value not in repo.settings.config.get(
            key, ()
        ):
            steps.append(Step(f"add {value} to {key}", partial(_add_value, repo, key, value)))
    return steps


def follow_remotes(repo: Repository) -> None:
    """Mend the refspecs after a remote was renamed, or added after `init`.

    A refspec that the user has taken out stays out.
    """
    was_added = f"remote.{repo.settings.remote}.fetch" in receipt.read(repo, "config")
    if not receipt.exists(repo) or (was_added and not _list_outdated(repo)):
        return
    # Opening the store sorts what was fetched by the refspecs that it was fetched with.
    with Store.open(nonblocking=True, settle=False):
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


def _list_outdated(repo: Repository) -> list[tuple[str, str]]:
    """Return each remote that has the refspec of another name, with that refspec."""
    named = [
        (key.removeprefix("remote.").removesuffix(".fetch"), value)
        for key, value in _list_refspecs(repo)
    ]
    return [(name, value) for name, value in named if value != state.make_refspec(name)]


def _plan_removal(repo: Repository, key: str, value: str) -> Step:
    return Step(f"remove {value} from {key}", partial(_remove_value, repo, key, value))


def _add_value(repo: Repository, key: str, value: str) -> None:
    repo.git.run("config", "--local", "--add", key.replace("displayref", "displayRef"), value)
    repo.settings.config.setdefault(key, []).append(value)
    receipt.note(repo, "config", key)


def _remove_value(repo: Repository, key: str, value: str) -> None:
    repo.git.run("config", "--local", "--fixed-value", "--unset-all", key, value)
    repo.settings.config[key] = [other for other in repo.settings.config[key] if other != value]
