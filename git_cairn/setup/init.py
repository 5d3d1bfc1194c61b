"""`init` and `deinit`."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from git_cairn.agents import hosts
from git_cairn.errors import CairnError, WrongUsage
from git_cairn.search import model
from git_cairn.setup import gitconfig, githooks, github, receipt, shims
from git_cairn.setup.agents import install, targets
from git_cairn.setup.agents.install import Outcome
from git_cairn.setup.steps import Step
from git_cairn.store.store import Store
from git_cairn.sync import arrivals, background, exchange, remote
from git_cairn.upkeep import warm

AGENTS = (*targets.NAMES, github.NAME)


@dataclass(frozen=True)
class Wishes:
    agents: Sequence[str] = ()
    user: bool = False
    """Set the agents up for every repository, and leave this one alone."""
    model: bool = True
    hooks: bool = True
    force: bool = False
    dry_run: bool = False


@dataclass
class Report:
    dry_run: bool
    changes: list[str] = field(default_factory=list)
    advice: list[str] = field(default_factory=list)
    refused: list[str] = field(default_factory=list)
    remote: str | None = None
    fetched: dict[str, int] = field(default_factory=dict)
    """How many entries of each kind."""

    def take(self, steps: Iterable[Step]) -> None:
        for step in steps:
            if step.action and not self.dry_run:
                step.action()
            if step.message:
                (self.changes if step.action else self.advice).append(step.message)

    def hear(self, outcomes: Iterable[Outcome]) -> None:
        for outcome in outcomes:
            {"changed": self.changes, "advice": self.advice, "refused": self.refused}[
                outcome.kind
            ].append(outcome.message)


def init(store: Store, wishes: Wishes) -> Report:
    """A remote or a hub that cannot be reached is advice, not a failure: the rest works without."""
    report = Report(wishes.dry_run)
    if wishes.user and (not wishes.agents or github.NAME in wishes.agents):
        raise WrongUsage(
            f"--global sets up agents only; name them, as in `git cairn init --global --for {hosts.DEFAULT}`"
        )
    if not wishes.user and not (store.repo and store.index.writable):
        raise CairnError(f"cannot write to {store.home}; run `git cairn init` outside the sandbox")
    _set_up_agents(store, wishes, report)
    if not wishes.user:
        _set_up_git(store, wishes, report)
        _fetch(store, report)
    if wishes.model and model.get_state(store.settings).state == "missing":
        try:
            report.take(
                [
                    Step(
                        f"download the model {model.get_state(store.settings).name}",
                        lambda: model.install(store.settings),
                    )
                ]
            )
        except CairnError as error:
            report.advice.append(str(error))
    if not (wishes.dry_run or wishes.user):
        warm(store)
        arrivals.take_new(store)
    return report


def deinit(store: Store, *, user: bool = False, dry_run: bool = False) -> Report:
    """Every ledger stays, and so does the model, which other repositories share."""
    report = Report(dry_run)
    if user:
        report.hear(install.uninstall(_root(store), user=True, dry_run=dry_run))
        return report
    repo = store.repo
    for root in filter(Path.is_dir, map(Path, receipt.read(repo, "agents"))):
        report.hear(install.uninstall(root, dry_run=dry_run))
    for root in filter(Path.is_dir, map(Path, receipt.read(repo, "github"))):
        report.hear(github.uninstall(root, dry_run=dry_run))
    report.take(
        [*githooks.undoing_steps(repo), *shims.undoing_steps(repo), *gitconfig.undoing_steps(repo)]
    )
    if not (dry_run or report.refused):
        receipt.discard(repo)
    return report


def _set_up_agents(store: Store, wishes: Wishes, report: Report) -> None:
    root, names = _root(store), [name for name in wishes.agents if name != github.NAME]
    if github.NAME in wishes.agents and root is None:
        raise CairnError("--for github needs a work tree; run it in a clone that is not bare")
    outcomes = {}
    if names:
        outcomes["agents"] = install.install(
            names, root, user=wishes.user, force=wishes.force, dry_run=wishes.dry_run
        )
    if root and github.NAME in wishes.agents:
        outcomes["github"] = github.install(root, force=wishes.force, dry_run=wishes.dry_run)
    for topic, heard in outcomes.items():
        report.hear(heard)
        if not (wishes.user or wishes.dry_run) and any(
            outcome.kind == "changed" for outcome in heard
        ):
            receipt.note(store.repo, topic, str(root))


def _set_up_git(store: Store, wishes: Wishes, report: Report) -> None:
    repo = store.repo
    report.take([*gitconfig.refspec_steps(repo), *gitconfig.notes_steps(repo)])
    if not wishes.dry_run:
        receipt.note(repo, "asked", "hooks" if wishes.hooks else "no hooks")
    if not wishes.hooks:
        return
    steps = [
        step
        for place in githooks.places(repo)
        for step in githooks.steps(repo, place, force=wishes.force)
    ]
    report.take([*shims.steps(repo), *steps])
    if any(step.edits_the_project for step in steps):
        report.advice.append(
            "commit the changed hooks: cairn's line does nothing in a clone where `init` has not run"
        )


def _fetch(store: Store, report: Report) -> None:
    try:
        report.remote = remote.choose_remote(store.settings, None)
    except CairnError as error:
        report.advice.append(f"{error}; until then, memories stay in this clone")
        return
    if report.dry_run:
        return
    background.note_attempt(store)
    try:
        report.fetched = dict(exchange.sync(store, fetch_only=True, prompt=True).fetched_kinds)
    except CairnError as error:
        report.advice.append(f"the first fetch failed: {error}, then run `git cairn sync`")


def _root(store: Store) -> Path | None:
    return Path(store.repo.root) if store.in_repository and store.repo.root else None
