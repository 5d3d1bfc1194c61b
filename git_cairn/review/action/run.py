"""One run of the Action, for one event of one pull request."""

from __future__ import annotations

import os
from contextlib import closing
from typing import NamedTuple

from git_cairn.errors import CairnError, NeedsRepository
from git_cairn.git import history
from git_cairn.git.repository import survey
from git_cairn.records.entry import Entry
from git_cairn.review import comment, report
from git_cairn.review.action import api, checkout, event, runner
from git_cairn.review.action.checkout import REMOTE, Ends
from git_cairn.review.action.event import Inputs, PullRequest
from git_cairn.review.report import Review
from git_cairn.store.store import Store
from git_cairn.sync import exchange, merge_records, outbox
from git_cairn.text import pluralize


class Outcome(NamedTuple):
    log: list[str]
    """Lines for the runner's log, safe to print as they are."""
    fails: bool = False


def run() -> Outcome:
    env = os.environ
    given, request = event.inputs(env), event.pull_request(env)
    outputs: dict[str, object] = {
        **dict.fromkeys((*report.COUNTED, "stranded"), 0),
        "comment-url": "",
    }
    if request is None:
        runner.set_outputs(env, outputs)
        return Outcome(
            [
                runner.logged(
                    f"there is nothing to do on {env['GITHUB_EVENT_NAME']}; run this on pull_request"
                )
            ]
        )
    env.update(checkout.environment(env, given.token, request))
    workspace = env.get("GITHUB_WORKSPACE") or os.getcwd()
    if (repo := survey(workspace).repository) is None:
        raise NeedsRepository(
            "there is no repository in the workspace; put `uses: actions/checkout` before this step"
        )
    ends, log = checkout.deepen(repo, request), list[str]()
    with Store.open(workspace) as store:
        exchange.sync(store, REMOTE, fetch_only=True)
        landed = _landed(store, request, ends)
        if landed:
            outbox.take_in(store, landed)
        review = _review(store, request, ends)
        stranded = (
            _stranded(store, request, review) if request.closed and not request.merged else []
        )
        if request.merged:
            log += _publish(store, request, ends.head, landed)
        log += [runner.logged(f"warning: {warning}") for warning in dict.fromkeys(store.warnings)]

    def markdown(size: int) -> str:
        is_abandoned = request.closed and not request.merged
        return (
            comment.stranded(stranded, size)
            if is_abandoned
            else comment.render_comment(review, size)
        )

    runner.add_summary(
        env, markdown(runner.MAX_SUMMARY) or "**git cairn** has nothing to say of this change.\n"
    )
    outputs |= {**review.counts, "stranded": len(stranded)}
    # What was said while it was open stays as the record of a merged pull request.
    if given.comment and (stranded or not request.closed):
        outputs["comment-url"] = _comment(given, request, markdown(given.max_size), log)
    if not request.closed:
        log += runner.drift_annotations(review.stale, "error" if given.fail_on_drift else "warning")
    runner.set_outputs(env, outputs)
    log.append(
        runner.logged(
            ", ".join(f"{outputs[name]} {name}" for name in (*report.COUNTED, "stranded"))
        )
    )
    return Outcome(log, given.fail_on_drift and bool(review.stale) and not request.closed)


def _landed(store: Store, request: PullRequest, ends: Ends) -> str | None:
    """The commit of the base branch that the merge ended on."""
    commit = request.merge_commit
    return commit if commit and history.is_ancestor(store.repo.git, commit, ends.target) else None


def _review(store: Store, request: PullRequest, ends: Ends) -> Review:
    git, target = store.repo.git, ends.target
    # Once the base branch has the work, only the event says where that branch stood before.
    if request.base and (request.merged or history.is_ancestor(git, ends.head, target)):
        target = request.base if history.filter_present(git, [request.base]) else target
    # A fork's branch may have the name of one of ours.
    return report.of_branch(
        store, target, ends.head, None if request.from_fork else request.head_branch
    )


def _stranded(store: Store, request: PullRequest, review: Review) -> list[Entry]:
    """What it added or revised, and no branch but its own has."""
    theirs = f"refs/remotes/{REMOTE}/"
    own = {f"{theirs}HEAD", *([] if request.from_fork else [f"{theirs}{request.head_branch}"])}
    others = store.view_of([tip for ref, tip in store.repo.refs(theirs).items() if ref not in own])
    written = [*review.added, *(revision.entry for revision in review.revised if revision.reworded)]
    return [entry for entry in written if not others.sees(entry.row.commit, None)]


def _publish(store: Store, request: PullRequest, head: str, landed: str | None) -> list[str]:
    """The merge has happened whatever comes of this, and any clone's next sync does the same, so it fails nothing."""
    links = merge_records.link_merged_commits(store, head, landed) if landed else 0
    try:
        exchange.sync(store, REMOTE)
    except CairnError as error:
        cause = (
            "a fork's token is read-only"
            if request.from_fork
            else f"does it have `contents: write`? {error}"
        )
        level = "notice" if request.from_fork else "warning"
        return [
            runner.format_command(
                level, f"The merge is not published ({cause}).", title="git cairn"
            )
        ]
    return [runner.logged(f"published the merge, with {pluralize(links, 'link')}")]


def _comment(given: Inputs, request: PullRequest, body: str, log: list[str]) -> str:
    """Returns its address. The job summary says the same, so a failure here fails nothing."""
    url = os.environ.get("GITHUB_API_URL")
    try:
        if not (given.token and url):
            raise api.Failed("there is no token, or no GITHUB_API_URL")
        with closing(
            api.Comments(url, given.token, request.repository, request.number)
        ) as comments:
            return comments.put(
                body or comment.NOTHING, author=given.comment_author, only_update=not body
            )
    except api.Failed as error:
        is_expected = isinstance(error, api.Refused) and request.from_fork
        advice = "; does it have `pull-requests: write`?" if isinstance(error, api.Refused) else ""
        cause = "a fork's token is read-only" if is_expected else f"{error}{advice}"
        message = f"The review is in the job summary, but not in a comment ({cause})."
        log += (
            [
                runner.format_command(
                    "notice" if is_expected else "warning", message, title="git cairn"
                )
            ]
            if body
            else []
        )
    return ""
