"""`doctor`: what is wrong with this clone's set-up, what mends it, and mending what is safe to."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from git_cairn import when
from git_cairn.errors import CairnError
from git_cairn.git import remotes
from git_cairn.git.process import Git, clean_environment
from git_cairn.git.repository import Repository
from git_cairn.memories import attach
from git_cairn.search import hub, model
from git_cairn.setup import gitconfig, githooks, receipt, shims
from git_cairn.setup.agents import launcher
from git_cairn.setup.agents.checks import Finding, check_agents, has_any_agent
from git_cairn.setup.steps import Step
from git_cairn.store import failures
from git_cairn.store.ledger import commits
from git_cairn.store.queries import sync as queries
from git_cairn.store.store import Store
from git_cairn.sync import erasure, exchange, quarantine, remote, state, status
from git_cairn.sync.remote import Remote
from git_cairn.text import one_line, pluralize
from git_cairn.upkeep import warm

OLDEST_GIT = (2, 31)
_FIX = "run `git cairn doctor --fix`"
_INIT = "run `git cairn init`"
_SYNC = "run `git cairn sync`"
_MAX_NAMED_FAULTS = 20


def check_git_version() -> Finding:
    """Check git itself. The other checks cannot run with one that is too old."""
    version = Git(".", clean_environment()).text("version").removeprefix("git version ")
    numbers = tuple(int(number) for number in re.findall(r"\d+", version)[:2])
    if numbers < OLDEST_GIT:
        return Finding("git", "fail", f"{version} is too old", "install git 2.31 or later")
    return Finding("git", "ok", version)


def examine(store: Store, *, network: bool = False) -> list[Finding]:
    """Run every check. It mends nothing, and asks the remote only if told to."""
    root = Path(store.repo.root) if store.repo.root else None
    return [
        check_git_version(),
        *_check_hooks(store.repo),
        _check_refspec(store),
        *_check_remote(store, network),
        *_check_ledgers(store),
        _check_index(store),
        _check_model(store),
        _check_stranded(store),
        _check_last_failure(store),
        *check_agents(root),
    ]


def mend(store: Store) -> list[str]:
    """Mend what is safe to, and return what was done. It publishes nothing."""
    done = []
    for step in _plan_repairs(store):
        if step.action is None or step.edits_the_project:
            continue
        try:
            step.action()
        except CairnError as error:
            store.warnings.append(f"could not {step.message}: {error}")
        else:
            done.append(step.message)
    store.changed()
    warm(store)
    return done


def _plan_repairs(store: Store) -> list[Step]:
    repo = store.repo
    steps = gitconfig.plan_refspecs(repo)
    if not receipt.exists(repo):
        steps += gitconfig.plan_notes(repo)
    if _wants_hooks(repo):
        steps += shims.plan_copy(repo)
        for place in githooks.list_places(repo):
            steps += githooks.plan_install(repo, place) + githooks.plan_rewrapping(repo, place)
    if repo.root and has_any_agent(Path(repo.root)):
        steps += launcher.plan_alias(repo.root)
    if not queries.is_index_sound(store):
        steps.append(Step("rebuild the index", store.index.rebuild))
    model_state = model.check(store.settings)
    if model_state.state == "missing":
        download = partial(model.install, store.settings)
        steps.append(Step(f"download the model {model_state.name}", download))
    if store.never_fetched or queries.list_incomplete(store) or erasure.is_due(store):
        fetch = partial(exchange.sync, store, fetch_only=True, prompt=True)
        steps.append(Step("fetch the ledgers", fetch))
    failure = failures.load_last(store.home, "hook")
    if failure:
        clear = partial(failures.clear, store.home, "hook")
        steps.append(Step(f"clear the last hook failure ({failure})", clear))
    return steps


def _wants_hooks(repo: Repository) -> bool:
    return receipt.read(repo, "asked") != ["no hooks"]


def _check_hooks(repo: Repository) -> Iterator[Finding]:
    if not _wants_hooks(repo):
        detail = "none, by choice: `git cairn sync` publishes, and `git cairn init` adds them"
        yield Finding("hooks", "ok", detail)
        return
    if not (receipt.exists(repo) or shims.get_folder(repo).exists()):
        yield Finding("hooks", "warn", "not installed, so nothing is published by itself", _INIT)
        return
    yield from _check_shims(repo)
    for place in githooks.list_places(repo):
        yield _check_hooks_folder(repo, place)


def _check_shims(repo: Repository) -> Iterator[Finding]:
    """Try what the hooks really run: from this terminal, and as a desktop program would."""
    if not shims.are_complete(repo):
        yield Finding("hooks", "fail", "the shims are missing", _FIX)
        return
    if not shims.are_current(repo):
        yield Finding("hooks", "warn", "the shims are those of another release", _FIX)
    trouble = shims.try_shims(repo, os.environ.get("PATH", os.defpath))
    if trouble:
        remedy = f"repair or remove the git-cairn that is first on PATH, or {_FIX}"
        yield Finding("hooks", "fail", trouble, remedy)
        return
    trouble = shims.try_shims(repo, os.defpath)
    if trouble:
        yield Finding("hooks", "fail", f"from a desktop program, {trouble}", _FIX)
    if os.environ.get("CAIRN_HOOK", "").lower() == "off":
        yield Finding("hooks", "warn", "CAIRN_HOOK=off turns them off here", "unset it")


def _check_hooks_folder(repo: Repository, place: githooks.Place) -> Finding:
    steps = githooks.plan_install(repo, place)
    folder = shims.format_path(repo, place.folder)
    needed = [step for step in steps if step.action]
    if needed:
        names = ", ".join(dict.fromkeys(step.message.rpartition("/")[2] for step in needed))
        remedy = _INIT if any(step.edits_the_project for step in needed) else _FIX
        return Finding("hooks", "fail", f"in {folder}, these do not run cairn: {names}", remedy)
    if steps:
        detail = f"some hooks in {folder} do not run cairn, and are not its to edit"
        return Finding("hooks", "warn", detail, "`git cairn init` prints the lines to add")
    if githooks.plan_rewrapping(repo, place):
        detail = f"a linked hook in {folder} cannot find its own files with `readlink`"
        return Finding("hooks", "warn", detail, _FIX)
    return Finding("hooks", "ok", folder)


def _check_refspec(store: Store) -> Finding:
    name = store.settings.remote
    has_remote = remote.is_configured(store.settings, name)
    if not gitconfig.plan_refspecs(store.repo):
        if has_remote:
            return Finding("refspec", "ok", f"`git fetch` brings the memories of {name}")
        return Finding("refspec", "ok", "none is needed")
    detail = "it has a remote's former name"
    if has_remote and not state.has_refspec(store.settings):
        detail = f"`git fetch` does not bring the memories of {name}"
    if receipt.exists(store.repo):
        return Finding("refspec", "fail", detail, _FIX)
    return Finding("refspec", "warn", detail, _FIX)


def _check_remote(store: Store, network: bool) -> Iterator[Finding]:
    standing = status.load_status(store)
    try:
        name = remote.choose_remote(store.settings, None)
        if network:
            _ask_endpoints(store, name)
    except CairnError as error:
        cause, _, remedy = str(error).rpartition("; ")
        if standing.remote:
            yield Finding("remote", "fail", cause or remedy, remedy)
        else:
            yield Finding("remote", "warn", cause or remedy, remedy)
        return
    subject = f"{name} answers" if network else name
    fetched = "never synced"
    if standing.last_fetch:
        fetched = f"last fetched {when.format_age(standing.last_fetch)}"
    detail = f"{subject}, {fetched}, {standing.unpublished:,} unpublished"
    if standing.never_fetched:
        yield Finding("remote", "warn", detail, _SYNC)
    else:
        yield Finding("remote", "ok", detail)
    if standing.failure:
        yield Finding("sync", "warn", str(standing.failure), _SYNC)


def _ask_endpoints(store: Store, name: str) -> None:
    for endpoint in remotes.list_endpoints(store.repo.git).values():
        if endpoint.remote == name:
            Remote(store.repo.git, store.settings, endpoint, "script").list_refs()


def _check_ledgers(store: Store) -> list[Finding]:
    troubles = [Finding("ledgers", "warn", *trouble) for trouble in _iter_ledger_troubles(store)]
    if troubles:
        return troubles
    records = pluralize(queries.count_in_ledgers(store), "record")
    refs = pluralize(len(commits.read_tips(store.repo.git)), "ref")
    return [Finding("ledgers", "ok", f"{records}, {refs}")]


def _iter_ledger_troubles(store: Store) -> Iterator[tuple[str, str]]:
    """Yield each trouble with its remedy."""
    faults = queries.list_faults(store)
    for source, path, why in faults[:_MAX_NAMED_FAULTS]:
        detail = one_line(f"{source.removeprefix('shared:')} {path} is skipped: {why}")
        yield detail, "the rest is read; whoever wrote it can remove it"
    if len(faults) > _MAX_NAMED_FAULTS:
        yield f"at least {len(faults) - _MAX_NAMED_FAULTS:,} more items are skipped", "as above"
    if queries.list_incomplete(store):
        yield "a fetched ledger lacks some of its records", _SYNC
    unknown = queries.count_unknown(store)
    if unknown:
        amount = pluralize(unknown, "record")
        yield f"{amount} of a newer format: kept and passed on, but not read", "upgrade git-cairn"
    kept = len(list(quarantine.iter_records(store)))
    if kept:
        folder = shims.format_path(store.repo, quarantine.get_folder(store))
        stay = f"they stay in {folder} for {quarantine.DAYS} days"
        detail = f"somebody else purged {pluralize(kept, 'record')} of this clone's"
        yield detail, f"{stay}; `git cairn purge ID` erases one now"


def _check_index(store: Store) -> Finding:
    if not store.index.writable:
        detail = f"{store.home} is read-only, so writes go to the spool"
        return Finding("index", "warn", detail, "check its permissions")
    if not queries.is_index_sound(store):
        return Finding("index", "fail", "it is damaged", _FIX)
    return Finding("index", "ok", "level with the ledgers")


def _check_model(store: Store) -> Finding:
    model_state = model.check(store.settings)
    if model_state.state != "missing":
        return Finding("model", "ok", model_state.line)
    is_declined = receipt.read(store.repo, "model") == ["declined"]
    is_absent = model.get_state(store.settings).state == "missing"
    if is_declined and is_absent and hub.is_hub_name(model_state.name):
        detail = "none, by choice, so search is by keyword; `git cairn init` downloads one"
        return Finding("model", "ok", detail)
    detail, _, remedy = model_state.line.partition("; ")
    return Finding("model", "warn", detail, remedy)


def _check_stranded(store: Store) -> Finding:
    count = len(attach.list_stranded(store))
    if not count:
        return Finding("stranded", "ok", "none")
    detail = f"{pluralize(count, 'memory is', 'memories are')} on no branch"
    remedy = "`git cairn list --stranded` shows them, and `git cairn attach ID` brings one here"
    return Finding("stranded", "warn", detail, remedy)


def _check_last_failure(store: Store) -> Finding:
    failure = failures.load_last(store.home, "hook")
    if not failure:
        return Finding("hook failure", "ok", "none")
    remedy = "run that hook with CAIRN_DEBUG=1 to see why; `git cairn doctor --fix` clears this"
    return Finding("hook failure", "warn", str(failure), remedy)
