"""Health: the counts of `status` and the checks of `doctor`, each with the way to mend it."""

from typing import NamedTuple

from git_cairn import status
from git_cairn.consolidation.consolidate import count_contradictions
from git_cairn.memories import attach
from git_cairn.setup import doctor
from git_cairn.status import Status
from git_cairn.store import entries
from git_cairn.store.store import Store
from git_cairn.sync import status as sync_status
from git_cairn.text import pluralize
from git_cairn.web.pages.routes import Context, Pager, Pages
from git_cairn.web.params import Offset

page = Pages()
_PAGE_SIZE = 50


class Check(NamedTuple):
    name: str
    state: str
    detail: str
    remedy: str = ""
    address: str = ""
    """The page that lists what it is about."""


@page("/health", "health")
def show_health(store: Store) -> Context:
    report = status.build_report(store)
    contradictions = count_contradictions(store)
    checks = [_check_verdicts(report), _check_conflicts(report, contradictions)]
    checks += _list_setup_checks(store, report)
    checks.sort(key=lambda check: ("fail", "warn", "ok").index(check.state))
    named = [*dict(report.told.most_told), *report.told.never_told]
    memories = entries.load_by_ids(store, store.view, named)
    return {
        "status": report,
        "checks": checks,
        "memories": memories,
        "contradictions": contradictions,
    }


@page("/health/unpublished", "unpublished")
def list_unpublished(store: Store, offset: Offset = 0) -> Context:
    ids = sync_status.list_unpublished_ids(store)
    held_back = entries.load_by_ids(store, store.view_everything(), ids).values()
    newest_first = sorted(held_back, key=lambda entry: entry.updated, reverse=True)
    pager = Pager(offset, _PAGE_SIZE, len(newest_first))
    return {"listed": pager.select(newest_first), "pager": pager, "remote": store.settings.remote}


@page("/health/stranded", "stranded")
def list_stranded(store: Store, offset: Offset = 0) -> Context:
    stranded = attach.list_stranded(store)
    pager = Pager(offset, _PAGE_SIZE, len(stranded))
    return {"listed": pager.select(stranded), "pager": pager}


def _check_verdicts(report: Status) -> Check:
    if report.outdated or report.doubtful:
        detail = f"{report.outdated:,} outdated and {report.doubtful:,} doubtful"
        remedy = "confirm what is still true, and revise or forget the rest"
        return Check("stale", "warn", detail, remedy, "/stale")
    if report.holding:
        count = pluralize(report.holding, "memory still holds", "memories still hold")
        remedy = "nothing is needed, but confirming one takes it off the list"
        return Check("stale", "ok", f"{count}, though the code has changed", remedy, "/stale")
    return Check("stale", "ok", "none")


def _check_conflicts(report: Status, contradictions: int) -> Check:
    details = []
    if report.conflicts:
        count = pluralize(report.conflicts, "memory was", "memories were")
        details.append(f"{count} revised twice at once")
    if contradictions:
        details.append(f"{pluralize(contradictions, 'pair')} of memories in contradiction")
    if not details:
        return Check("conflicts", "ok", "none")
    remedy = "choose which to keep"
    return Check("conflicts", "warn", ", and ".join(details), remedy, "/tidy?conflicts=1")


def _list_setup_checks(store: Store, report: Status) -> list[Check]:
    if not store.in_repository:
        return [Check(*doctor.check_git_version())]
    has_unpublished = report.sync is not None and report.sync.unpublished > 0
    checks = []
    for finding in doctor.examine(store):
        check = Check(finding.name, finding.state, finding.detail, finding.remedy)
        if check.name == "stranded" and report.stranded:
            check = check._replace(address="/health/stranded")
        if check.name == "remote" and has_unpublished:
            check = check._replace(address="/health/unpublished")
            if check.state == "ok":
                remedy = "push the commits that they belong to, or run `git cairn sync`"
                check = check._replace(state="warn", remedy=remedy)
        checks.append(check)
    return checks
