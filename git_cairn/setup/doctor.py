"""`doctor`: what is wrong with this clone's set-up, what mends it, and mending what is safe to."""

from __future__ import annotations

import re
import sqlite3
from collections.abc import Iterator
from pathlib import Path

from git_cairn import when
from git_cairn.errors import CairnError
from git_cairn.git.process import Git, clean_environment
from git_cairn.memories import attach
from git_cairn.search import model
from git_cairn.setup import gitconfig, githooks, receipt, shims
from git_cairn.setup.agents import checks
from git_cairn.setup.agents.checks import Finding
from git_cairn.setup.steps import Step
from git_cairn.store import failures
from git_cairn.store.index.intake import UNKNOWN
from git_cairn.store.store import Store
from git_cairn.sync import erasure, exchange, ledgers, quarantine, remote, state, status
from git_cairn.sync.remote import Remote
from git_cairn.text import one_line, pluralize
from git_cairn.upkeep import warm

OLDEST_GIT = (2, 31)
_FIX = "run `git cairn doctor --fix`"
_NAMED_FAULTS = 20


def check_git_version() -> Finding:
    """Apart from the rest, which cannot run with a git that is too old."""
    said = Git(".", clean_environment()).text("version").removeprefix("git version ")
    if tuple(map(int, re.findall(r"\d+", said)[:2])) < OLDEST_GIT:
        return Finding("git", "fail", f"{said} is too old", "install git 2.31 or later")
    return Finding("git", "ok", said)


def examine(store: Store, *, network: bool = False) -> list[Finding]:
    """It mends nothing, and asks the remote only if told to."""
    root = Path(store.repo.root) if store.repo.root else None
    return [
        check_git_version(),
        *_hooks(store),
        _refspec(store),
        *_remote(store, network),
        *_ledgers(store),
        _index(store),
        _model(store),
        _stranded(store),
        _last_failure(store),
        *checks.check_agents(root),
    ]


def mend(store: Store) -> list[str]:
    """Returns what it did. It publishes nothing, and edits no file of the project's."""
    repo = store.repo
    steps = [
        *gitconfig.refspec_steps(repo),
        *([] if receipt.exists(repo) else gitconfig.notes_steps(repo)),
    ]
    if _wants_hooks(store):
        steps += [
            *shims.steps(repo),
            *(step for place in githooks.places(repo) for step in githooks.steps(repo, place)),
        ]
    if not _is_sound(store.db):
        steps.append(Step("rebuild the index", store.index.rebuild))
    if (state := model.get_state(store.settings)).state == "missing":
        steps.append(
            Step(f"download the model {state.name}", lambda: model.install(store.settings))
        )
    if store.never_fetched or _incomplete(store) or erasure.are_due(store):
        steps.append(
            Step("fetch the ledgers", lambda: exchange.sync(store, fetch_only=True, prompt=True))
        )
    if failure := failures.load_last(store.home, "hook"):
        steps.append(
            Step(
                f"clear the last hook failure ({failure})",
                lambda: failures.clear(store.home, "hook"),
            )
        )
    done = []
    for step in steps:
        try:
            if step.action and not step.edits_the_project:
                step.action()
                done.append(step.message)
        except CairnError as error:
            store.warnings.append(f"could not {step.message}: {error}")
    store.changed()
    warm(store)
    return done


def _wants_hooks(store: Store) -> bool:
    return receipt.read(store.repo, "asked") != ["no hooks"]


def _hooks(store: Store) -> Iterator[Finding]:
    repo = store.repo
    if not _wants_hooks(store):
        yield Finding(
            "hooks",
            "ok",
            "none, by choice: `git cairn sync` publishes, and `git cairn init` adds them",
        )
        return
    if not (receipt.exists(repo) or shims.folder(repo).exists()):
        yield Finding(
            "hooks",
            "warn",
            "not installed, so nothing is published by itself",
            "run `git cairn init`",
        )
        return
    if shims.steps(repo):
        yield Finding(
            "hooks", "fail", "the shims are missing or out of date, or cannot find git-cairn", _FIX
        )
    for place in githooks.places(repo):
        steps, folder = githooks.steps(repo, place), shims.shown(repo, place.folder)
        if needed := [step for step in steps if step.action]:
            names = ", ".join(dict.fromkeys(step.message.rpartition("/")[2] for step in needed))
            remedy = (
                "run `git cairn init`" if any(step.edits_the_project for step in needed) else _FIX
            )
            yield Finding("hooks", "fail", f"in {folder}, these do not run cairn: {names}", remedy)
        elif steps:
            remedy = "`git cairn init` prints the lines to add"
            yield Finding(
                "hooks",
                "warn",
                f"some hooks in {folder} do not run cairn, and are not its to edit",
                remedy,
            )
        else:
            yield Finding("hooks", "ok", folder)


def _refspec(store: Store) -> Finding:
    name = store.settings.remote
    there = remote.is_configured(store.settings, name)
    if gitconfig.refspec_steps(store.repo):
        is_missing = there and not state.has_refspec(store.settings)
        detail = (
            f"`git fetch` does not bring the memories of {name}"
            if is_missing
            else "it has a remote's former name"
        )
        return Finding("refspec", "fail" if receipt.exists(store.repo) else "warn", detail, _FIX)
    return Finding(
        "refspec", "ok", f"`git fetch` brings the memories of {name}" if there else "none is needed"
    )


def _remote(store: Store, network: bool) -> Iterator[Finding]:
    now = status.load_status(store)
    try:
        name = remote.choose_remote(store.settings, None)
        if network:
            Remote(store.repo.git, store.settings, name, "script").listing()
    except CairnError as error:
        detail, _, remedy = str(error).rpartition("; ")
        yield Finding("remote", "fail" if now.remote else "warn", detail or remedy, remedy)
        return
    fetched = (
        f"last fetched {when.format_age(now.last_fetch)}" if now.last_fetch else "never synced"
    )
    detail = f"{name}{' answers' if network else ''}, {fetched}, {now.unpublished:,} unpublished"
    yield Finding(
        "remote",
        *(("warn", detail, "run `git cairn sync`") if now.never_fetched else ("ok", detail)),
    )
    if now.failure:
        yield Finding("sync", "warn", str(now.failure), "run `git cairn sync`")


def _ledgers(store: Store) -> Iterator[Finding]:
    db, found = store.db, []
    faults = db.execute(
        "SELECT min(name), path, why FROM faults JOIN sources USING (source) GROUP BY path, why"
    ).fetchall()
    for source, path, why in faults[:_NAMED_FAULTS]:
        detail = one_line(f"{source.removeprefix('shared:')} {path} is skipped: {why}")
        found.append(
            Finding("ledgers", "warn", detail, "the rest is read; whoever wrote it can remove it")
        )
    if faults[_NAMED_FAULTS:]:
        found.append(
            Finding(
                "ledgers",
                "warn",
                f"at least {len(faults) - _NAMED_FAULTS:,} more items are skipped",
                "as above",
            )
        )
    if _incomplete(store):
        found.append(
            Finding(
                "ledgers",
                "warn",
                "a fetched ledger lacks some of its records",
                "run `git cairn sync`",
            )
        )
    if unknown := db.execute("SELECT count(*) FROM records WHERE kind = ?", [UNKNOWN]).fetchone()[
        0
    ]:
        detail = (
            f"{pluralize(unknown, 'record')} of a newer format: kept and passed on, but not read"
        )
        found.append(Finding("ledgers", "warn", detail, "upgrade git-cairn"))
    if kept := sum(1 for _ in quarantine.iter_records(store)):
        detail = f"somebody else purged {pluralize(kept, 'record')} of this clone's"
        remedy = f"they stay in {shims.shown(store.repo, quarantine.folder(store))} for {quarantine.DAYS} days"
        found.append(
            Finding("ledgers", "warn", detail, f"{remedy}; `git cairn purge ID` erases one now")
        )
    query = "SELECT count(DISTINCT seq) FROM held JOIN sources USING (source) WHERE name LIKE '%:refs/%'"
    (records,) = db.execute(query).fetchone()
    refs = len(ledgers.read_tips(store.repo.git))
    yield from found or [
        Finding("ledgers", "ok", f"{pluralize(records, 'record')}, {pluralize(refs, 'ref')}")
    ]


def _incomplete(store: Store) -> bool:
    return (
        store.db.execute("SELECT 1 FROM sources WHERE NOT whole AND tip IS NOT NULL").fetchone()
        is not None
    )


def _index(store: Store) -> Finding:
    if not store.index.writable:
        return Finding(
            "index",
            "warn",
            f"{store.home} is read-only, so writes go to the spool",
            "check its permissions",
        )
    if not _is_sound(store.db):
        return Finding("index", "fail", "it is damaged", _FIX)
    return Finding("index", "ok", "level with the ledgers")


def _is_sound(db: sqlite3.Connection) -> bool:
    return bool(db.execute("PRAGMA quick_check(1)").fetchone()[0] == "ok")


def _model(store: Store) -> Finding:
    state = model.get_state(store.settings)
    detail, _, remedy = state.line.partition("; ")
    return (
        Finding("model", "warn", detail, remedy)
        if state.state == "missing"
        else Finding("model", "ok", state.line)
    )


def _stranded(store: Store) -> Finding:
    if not (count := len(attach.list_stranded(store))):
        return Finding("stranded", "ok", "none")
    remedy = "`git cairn list --stranded` shows them, and `git cairn attach ID` brings one here"
    return Finding(
        "stranded", "warn", f"{pluralize(count, 'memory is', 'memories are')} on no branch", remedy
    )


def _last_failure(store: Store) -> Finding:
    if failure := failures.load_last(store.home, "hook"):
        remedy = "run that hook with CAIRN_DEBUG=1 to see why; `git cairn doctor --fix` clears this"
        return Finding("hook failure", "warn", str(failure), remedy)
    return Finding("hook failure", "ok", "none")
