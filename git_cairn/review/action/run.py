"""One run of the Action, for one event of one pull request."""

from __future__ import annotations

import os
from contextlib import closing
from functools import partial
from typing import NamedTuple

from git_cairn.code.drift.alarms import should_stop
from git_cairn.errors import CairnError, NeedsRepository
from git_cairn.git import history
from git_cairn.git.repository import survey
from git_cairn.records.entry import Entry
from git_cairn.records.format import JsonObject
from git_cairn.review import comment, report
from git_cairn.review.action import api, checkout, event, runner
from git_cairn.review.action.checkout import REMOTE, Ends
from git_cairn.review.action.event import Inputs, PullRequest
from git_cairn.review.report import Review
from git_cairn.store.store import Store
from git_cairn.sync import exchange, merge_records, outbox
from git_cairn.text import pluralize

_READ_ONLY = "a fork's token is read-only"


class Outcome(NamedTuple):
    log: list[str]
    """Lines for the runner's log, safe to print as they are."""
    fails: bool = False


class _Findings(NamedTuple):
    review: Review
    stranded: list[Entry]


def run() -> Outcome:
    env = os.environ
    inputs = event.read_inputs(env)
    request = event.read_pull_request(env, partial(_look_up_request, inputs))
    if request is None:
        runner.set_outputs(
            env, {**dict.fromkeys(report.COUNTED, 0), "stranded": 0, "comment-url": ""}
        )
        message = f"there is nothing to do on {env['GITHUB_EVENT_NAME']}; run this on pull_request"
        return Outcome([runner.format_log(message)])
    env.update(checkout.make_environment(env, inputs.token, request))
    log: list[str] = []
    findings = _examine_request(env.get("GITHUB_WORKSPACE") or os.getcwd(), request, log)
    summary = _render_findings(request, findings, runner.MAX_SUMMARY)
    runner.add_summary(env, summary or "**git cairn** has nothing to say of this change.\n")
    comment_url = ""
    # What was said while it was open stays as the record of a merged pull request.
    if inputs.comment and (findings.stranded or not request.closed):
        body = _render_findings(request, findings, inputs.max_size)
        comment_url = _post_comment(inputs, request, body, log)
    affected = [] if request.closed else findings.review.affected
    log += runner.format_annotations(affected, inputs.fail_on_drift)
    if not request.closed:
        log += runner.format_warnings(findings.review.warnings)
    counts = {**findings.review.counts, "stranded": len(findings.stranded)}
    runner.set_outputs(env, {**counts, "comment-url": comment_url})
    log.append(runner.format_log(", ".join(f"{count} {name}" for name, count in counts.items())))
    memories = [item.entry for item in affected]
    return Outcome(log, fails=should_stop(memories, inputs.fail_on_drift))


def _look_up_request(inputs: Inputs, repository: str, head: str) -> list[JsonObject]:
    url = os.environ.get("GITHUB_API_URL")
    if not (inputs.token and url):
        raise CairnError("on workflow_run the Action needs a token and GITHUB_API_URL")
    with closing(api.Client(url, inputs.token)) as client:
        return client.list_pull_requests(repository, head)


def _examine_request(workspace: str, request: PullRequest, log: list[str]) -> _Findings:
    """Fetch the pull request and review it. If it was merged, publish that too."""
    repo = survey(workspace).repository
    if repo is None:
        raise NeedsRepository(
            "there is no repository in the workspace; put `uses: actions/checkout` before this step"
        )
    ends = checkout.fetch_history(repo, request)
    with Store.open(workspace) as store:
        exchange.sync(store, REMOTE, fetch_only=True)
        landing = _find_landing(store, request, ends)
        if landing:
            outbox.take_in(store, landing)
        elif not request.merged:
            outbox.look_into(store, ends.head)
        review = _review_request(store, request, ends)
        stranded = _list_stranded(store, request, review) if request.is_abandoned else []
        if request.merged:
            log.append(_publish_merge(store, request, ends.head, landing))
        for warning in dict.fromkeys(store.warnings):
            log.append(runner.format_log(f"warning: {warning}"))
    return _Findings(review, stranded)


def _render_findings(request: PullRequest, findings: _Findings, size: int) -> str:
    if request.is_abandoned:
        return comment.render_stranded(findings.stranded, size)
    return comment.render_comment(findings.review, size)


def _find_landing(store: Store, request: PullRequest, ends: Ends) -> str | None:
    """Return the commit of the base branch that the merge ended on."""
    commit = request.merge_commit
    return commit if commit and history.is_ancestor(store.repo.git, commit, ends.target) else None


def _review_request(store: Store, request: PullRequest, ends: Ends) -> Review:
    git = store.repo.git
    target = ends.target
    # Once the base branch has the work, only the event says where that branch stood before.
    has_landed = request.merged or history.is_ancestor(git, ends.head, target)
    if has_landed and request.base and history.filter_present(git, [request.base]):
        target = request.base
    # A fork's branch may have the name of one of ours.
    branch = None if request.from_fork else request.head_branch
    return report.review_branch(store, target, ends.head, branch)


def _list_stranded(store: Store, request: PullRequest, review: Review) -> list[Entry]:
    """Return what it added or revised, and no branch but its own has."""
    tracking = f"refs/remotes/{REMOTE}/"
    own_refs = {f"{tracking}HEAD"}
    if not request.from_fork:
        own_refs.add(f"{tracking}{request.head_branch}")
    other_tips = [tip for ref, tip in store.repo.refs(tracking).items() if ref not in own_refs]
    others = store.view_of(other_tips)
    reworded = [revision.entry for revision in review.revised if revision.reworded]
    return [entry for entry in review.added + reworded if not others.sees(entry.row.commit, None)]


def _publish_merge(store: Store, request: PullRequest, head: str, landing: str | None) -> str:
    """Publish the merge's links, and return a line for the log.

    The merge has happened whatever comes of this, and any clone's next sync does the same, so a
    failure here fails nothing.
    """
    links = merge_records.link_merged_commits(store, head, landing) if landing else 0
    try:
        exchange.sync(store, REMOTE)
    except CairnError as error:
        if request.from_fork:
            return _format_trouble("notice", f"The merge is not published ({_READ_ONLY}).")
        cause = f"does it have `contents: write`? {error}"
        return _format_trouble("warning", f"The merge is not published ({cause}).")
    return runner.format_log(f"published the merge, with {pluralize(links, 'link')}")


def _post_comment(inputs: Inputs, request: PullRequest, body: str, log: list[str]) -> str:
    """Return the comment's address. The job summary says the same, so a failure fails nothing."""
    url = os.environ.get("GITHUB_API_URL")
    try:
        if not (inputs.token and url):
            raise api.Failed("there is no token, or no GITHUB_API_URL")
        comments = api.Comments(url, inputs.token, request.repository, request.number)
        with closing(comments):
            text = body or comment.NOTHING
            return comments.put(text, author=inputs.comment_author, only_update=not body)
    except api.Failed as error:
        if body:
            log.append(_explain_missing_comment(request, error))
        return ""


def _explain_missing_comment(request: PullRequest, error: api.Failed) -> str:
    level = "warning"
    cause = str(error)
    if isinstance(error, api.Refused) and request.from_fork:
        level = "notice"
        cause = _READ_ONLY
    elif isinstance(error, api.Refused):
        cause += "; does it have `pull-requests: write`?"
    return _format_trouble(
        level, f"The review is in the job summary, but not in a comment ({cause})."
    )


def _format_trouble(level: str, message: str) -> str:
    return runner.format_command(level, message, title="git cairn")
