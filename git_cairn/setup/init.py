"""`init` and `deinit`."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from git_cairn.agents import hosts
from git_cairn.errors import CairnError, WrongUsage
from git_cairn.search import model
from git_cairn.setup import gitconfig, githooks, github, receipt, shims
from git_cairn.setup.agents import checks, install, launcher, targets
from git_cairn.setup.agents.install import Outcome
from git_cairn.setup.hook_upkeep import tend_hooks
from git_cairn.setup.steps import Step
from git_cairn.store.store import Store
from git_cairn.sync import arrivals, background, exchange, remote
from git_cairn.upkeep import warm_or_detach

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
    indexing: bool = False
    """Whether there are so many entries that the search index is built in the background."""

    def take_steps(self, steps: Iterable[Step]) -> None:
        for step in steps:
            if step.action is None:
                self.advice.append(step.message)
                continue
            if not self.dry_run:
                step.action()
            if step.message:
                self.changes.append(step.message)

    def add_outcomes(self, outcomes: Iterable[Outcome]) -> None:
        lists = {"changed": self.changes, "advice": self.advice, "refused": self.refused}
        for outcome in outcomes:
            lists[outcome.kind].append(outcome.message)


def init(store: Store, wishes: Wishes) -> Report:
    """Set this clone up. A remote or a hub that cannot be reached is advice, not a failure."""
    if not wishes.user:
        store.check_in_repository()
        if not store.index.writable:
            raise CairnError(
                f"cannot write to {store.home}; run `git cairn init` outside the sandbox"
            )
    elif not wishes.agents or github.NAME in wishes.agents:
        example = f"git cairn init --global --for {hosts.DEFAULT}"
        raise WrongUsage(f"--global sets up agents only; name them, as in `{example}`")
    report = Report(wishes.dry_run)
    _set_up_agents(store, wishes, report)
    if not wishes.user:
        _set_up_git(store, wishes, report)
        _fetch_ledgers(store, report)
    report.take_steps(_plan_launcher(store, wishes))
    if wishes.model:
        _download_model(store, report)
    if not (wishes.dry_run or wishes.user):
        choice = "wanted" if wishes.model else "declined"
        receipt.note(store.repo, "model", choice)
        arrivals.take_new(store)
        report.indexing = warm_or_detach(store)
        if not report.indexing:
            tend_hooks(store, thorough=True)
    return report


def deinit(store: Store, *, user: bool = False, dry_run: bool = False) -> Report:
    """Undo `init`. Every ledger stays, and so does the model, which other repositories share."""
    report = Report(dry_run)
    if user:
        report.add_outcomes(install.uninstall(_get_root(store), user=True, dry_run=dry_run))
        report.take_steps(launcher.plan_undoing(None))
        return report
    repo = store.repo
    for topic, uninstall in (("agents", install.uninstall), ("github", github.uninstall)):
        for root in map(Path, receipt.read(repo, topic)):
            if root.is_dir():
                report.add_outcomes(uninstall(root, dry_run=dry_run))
    steps = [*githooks.plan_undoing(repo), *shims.plan_undoing(repo), *gitconfig.plan_undoing(repo)]
    report.take_steps(steps + launcher.plan_undoing(repo.cwd))
    if not (dry_run or report.refused):
        receipt.discard(repo)
    return report


def _set_up_agents(store: Store, wishes: Wishes, report: Report) -> None:
    root = _get_root(store)
    names = [name for name in wishes.agents if name != github.NAME]
    if github.NAME in wishes.agents and root is None:
        raise CairnError("--for github needs a work tree; run it in a clone that is not bare")
    outcomes_by_topic = {}
    if names:
        outcomes_by_topic["agents"] = install.install(
            names, root, user=wishes.user, force=wishes.force, dry_run=wishes.dry_run
        )
    if github.NAME in wishes.agents:
        outcomes_by_topic["github"] = github.install(
            root, force=wishes.force, dry_run=wishes.dry_run
        )
    for topic, outcomes in outcomes_by_topic.items():
        report.add_outcomes(outcomes)
        has_changed = any(outcome.kind == "changed" for outcome in outcomes)
        if has_changed and not (wishes.user or wishes.dry_run):
            receipt.note(store.repo, topic, str(root))


def _plan_launcher(store: Store, wishes: Wishes) -> list[Step]:
    if wishes.user:
        return launcher.plan_alias(None)
    names_an_agent = any(name != github.NAME for name in wishes.agents)
    if names_an_agent or checks.has_any_agent(_get_root(store)):
        return launcher.plan_alias(store.repo.cwd)
    return []


def _set_up_git(store: Store, wishes: Wishes, report: Report) -> None:
    repo = store.repo
    report.take_steps([*gitconfig.plan_refspecs(repo), *gitconfig.plan_notes(repo)])
    if not wishes.dry_run:
        choice = "hooks" if wishes.hooks else "no hooks"
        receipt.note(repo, "asked", choice)
    if not wishes.hooks:
        return
    steps = shims.plan_copy(repo)
    for place in githooks.list_places(repo):
        steps += githooks.plan_install(repo, place, force=wishes.force)
        steps += githooks.plan_rewrapping(repo, place)
    report.take_steps(steps)
    if any(step.edits_the_project for step in steps):
        report.advice.append(
            "commit the changed hooks: cairn's line does nothing in a clone"
            " where `init` has not run"
        )


def _download_model(store: Store, report: Report) -> None:
    model_state = model.get_state(store.settings)
    if model_state.state != "missing":
        return
    step = Step(f"download the model {model_state.name}", lambda: model.install(store.settings))
    try:
        report.take_steps([step])
    except CairnError as error:
        report.advice.append(str(error))


def _fetch_ledgers(store: Store, report: Report) -> None:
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


def _get_root(store: Store) -> Path | None:
    return Path(store.repo.root) if store.in_repository and store.repo.root else None
