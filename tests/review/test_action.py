"""The steps of the real action.yml, against a bare remote and a loopback API."""

import pytest

from git_cairn.review.comment import MARKER, NOTHING
from tests.handoffs.desk import keep
from tests.history.project import undo_on_a_branch
from tests.review import project, runner
from tests.review.github_api import BOT
from tests.schemas import records_in


@pytest.fixture(scope="session")
def installed(tmp_path_factory):
    return runner.install(tmp_path_factory.mktemp("runner"))


@pytest.fixture
def forge(box, origin, api, installed):
    return runner.Forge(box, origin, api, installed)


@pytest.fixture
def known(repo, forge):
    """The pull request is open, its memories are published, and `main` has moved on since it was
    cut.
    """
    ids = project.start(repo)
    project.branch(repo, ids)
    repo.git("switch", "-q", "main")
    repo.commit("Meanwhile", {"README.md": "A busy project\n"})
    repo.git("push", "-q")
    repo.git("switch", "-q", "changes")
    forge.open(repo)
    project.sync(repo)
    return ids


def refuse_pushes(origin):
    (origin.path / "hooks/pre-receive").write_text(
        "#!/bin/sh\necho 'Permission denied' >&2\nexit 1\n"
    )
    (origin.path / "hooks/pre-receive").chmod(0o755)


def test_one_comment_is_posted_and_then_kept_up_to_date_among_150_others(repo, forge, api, known):
    for n in range(150):
        api.add(
            "someone" if n % 2 else BOT,
            f"{MARKER} is not mine" if n % 2 else f"Another workflow quotes {MARKER}",
        )
    others = [dict(one) for one in api.comments]
    opened = forge.run("opened")
    assert opened.code == 0, opened.log
    counts = dict.fromkeys(("stale", "added", "revised", "forgotten", "related", "handoffs"), "1")
    assert opened.outputs == {
        **counts,
        "outdated": "1",
        "doubtful": "0",
        "sessions": "0",
        "stranded": "0",
        "comment-url": "comment-151",
    }
    body = api.comments[150]["body"]
    assert body == opened.summary
    assert [name for name, one in known.items() if one not in body] == ["apart"]
    commit = repo.git("log", "-1", "--format=%H", "--", "src/gateway.py")
    assert opened.commands == [
        "::warning file=src/gateway.py,line=2,endLine=2,"
        f"title=This makes decision {known['stale']} outdated"
        f"::says once; retries=1 became retries=3 in {commit[:8]}."
        f" Test User wrote of src/gateway.py::refresh: {project.ONCE}"
    ]

    repo.commit("Retry once after all", {"src/gateway.py": project.GATEWAY})
    forge.open(repo)
    updated = forge.run("synchronize", inputs={"fail-on-drift": "true"})
    assert (updated.code, updated.outputs["stale"], updated.commands) == (0, "0", [])
    assert api.comments[:-1] == others and "Outdated" not in api.comments[150]["body"]

    repo.git("reset", "-q", "--hard", "main")
    repo.commit("Start again", {"other": "1"})
    forge.open(repo)
    forge.run(
        "synchronize", edit=lambda payload: payload["pull_request"]["head"].update(ref="renamed")
    )
    assert [one["body"] for one in api.comments[150:]] == [NOTHING]


@pytest.mark.parametrize("method", ["merge", "squash", "rebase"])
def test_after_a_merge_even_a_shallow_clone_has_the_branchs_memories(
    box, repo, origin, forge, api, known, method
):
    # The last commit is pushed without a sync, so that no recorded diff can match the squash.
    repo.commit("Answer the review", {"NOTES": "Retries, three\n"})
    forge.open(repo)
    forge.merge(method)
    # Newer versions of the API leave this field out.
    edit = (
        (lambda payload: payload["pull_request"].pop("merge_commit_sha"))
        if method == "rebase"
        else None
    )
    merged = forge.run("closed", merged=True, inputs={"fail-on-drift": "true"}, edit=edit)
    assert (merged.code, merged.commands, merged.outputs["added"], api.comments) == (
        0,
        [],
        "1",
        [],
    ), merged.log
    written = [
        body for body in records_in(origin, "refs/cairn/memories") if body["author"].startswith(BOT)
    ]
    assert {body["kind"] for body in written} - {"branch"} == (
        {"landing"} if method == "merge" else {"landing", "link"}
    )
    forge.desk.commit("Later")
    forge.desk.git("push", "-q", "origin", "HEAD:main")
    shallow = box.clone(origin, "shallow", "--depth=1")
    shallow.git("fetch", "-q", "origin", "+refs/cairn/*:refs/cairn-remotes/origin/*")
    assert {one["id"] for one in shallow.json("list")} == {
        one for name, one in known.items() if name not in ("forgotten", "handoff")
    }


def test_closing_it_unmerged_lists_what_no_other_branch_has(repo, forge, api, known):
    repo.git("push", "-q", "origin", "HEAD^:refs/heads/kept")
    api.add(BOT, f"{MARKER}\nEarlier")
    closed = forge.run("closed", inputs={"fail-on-drift": "true"})
    assert (closed.code, closed.outputs["stranded"]) == (0, "1"), closed.log
    [body] = (one["body"] for one in api.comments)
    assert (
        "git cairn attach" in body
        and "Deploys happen daily." in body
        and known["added"] not in body
    )


def test_a_fork_gets_the_summary_and_its_outbox_is_taken_in_on_the_merge(repo, origin, forge, api):
    repo.git("switch", "-qc", "changes")
    planted = "open(__file__ + '.ran', 'w')"
    repo.commit(
        "Add files",
        dict.fromkeys(("git_cairn/__init__.py", "sitecustomize.py", "click.py"), planted),
    )
    repo.commit("Add settings", {".cairnconfig": '[cairn "handoff"]\nopenDays = never\n'})
    added = keep(repo, "A contributor's lesson.")
    rule = keep(repo, "A contributor's rule.", everywhere=True)
    repo.cairn("sync", "--outbox")
    repo.commit("Add the outbox")
    forge.open(repo, fork=True)
    api.read_only = True
    opened = forge.run("opened", fork=True)
    assert (opened.code, api.methods) == (0, ["GET", "POST"]), opened.log
    assert added in opened.summary and rule in opened.summary
    assert [line.split()[0] for line in opened.commands] == ["::notice"]

    forge.merge("squash")
    refuse_pushes(origin)
    refused = forge.run("closed", merged=True, fork=True)
    assert (refused.code, [line.split()[0] for line in refused.commands]) == (0, ["::notice"]), (
        refused.log
    )
    (origin.path / "hooks/pre-receive").unlink()
    assert forge.run("closed", merged=True, fork=True).commands == []
    assert added in {body.get("id") for body in records_in(origin, "refs/cairn/memories")}


def test_on_pull_request_target_it_reviews_a_rebased_head_that_is_not_checked_out(
    repo, forge, api, known
):
    repo.git("rebase", "-q", "main")
    forge.open(repo, fork=True)
    ran = forge.run("synchronize", fork=True, event="pull_request_target")
    assert (ran.code, ran.outputs["stale"], ran.outputs["added"]) == (0, "1", "1"), ran.log
    assert known["added"] in api.comments[0]["body"]


def test_the_step_can_fail_only_for_a_memory_that_is_outdated(repo, forge, api, known):
    failed = forge.run("opened", inputs={"fail-on-drift": "outdated"})
    assert failed.code == 6 and failed.commands[0].startswith("::error "), failed.log
    logging = project.GATEWAY.replace("    return send", "    trace()\n    return send")
    repo.commit("Only trace it", {"src/gateway.py": logging})
    forge.open(repo)
    passed = forge.run("synchronize", inputs={"fail-on-drift": "outdated"})
    assert (passed.code, passed.commands) == (0, []), passed.log
    assert (passed.outputs["outdated"], passed.outputs["stale"]) == ("0", "1")
    assert forge.run("synchronize", inputs={"fail-on-drift": "true"}).code == 6


def test_rate_limits_are_waited_out_drift_can_fail_and_text_stays_text(repo, forge, api, known):
    repo.git("switch", "-q", "main")
    keep(
        repo,
        "50%0A\n::error::forged\n  ::stop-commands::x ##[error]old @everyone",
        on=["src/gateway.py::refresh"],
    )
    project.sync(repo)
    api.faults = {
        "GET": [(403, {"message": "You have exceeded a secondary rate limit"}, {"Retry-After": 1})],
        "POST": [(429, {}, {"Retry-After": 1})],
    }
    failed = forge.run("opened", inputs={"fail-on-drift": "True", "max-size": "1000"})
    assert (failed.code, failed.outputs["stale"], api.methods) == (
        6,
        "2",
        ["GET", "GET", "POST", "POST"],
    ), failed.log
    times = [time for _, time in api.requests]
    assert times[1] - times[0] >= 1 and times[3] - times[2] >= 1
    assert [line.startswith("::error file=src/gateway.py,") for line in failed.commands] == [
        True,
        True,
    ]
    assert "##[" not in failed.log and "50%250A" in failed.log
    [body] = (one["body"] for one in api.comments)
    assert len(body) <= 1000 and "Left out for size" in body and "Left out" not in failed.summary
    assert "@everyone" not in body + failed.summary


def test_a_repository_with_no_cairn_refs_gets_no_comment(repo, origin, forge, api):
    repo.git("switch", "-qc", "changes")
    repo.commit("Change it", {"README.md": "Changed\n"})
    forge.open(repo)
    opened = forge.run("opened")
    assert (opened.code, opened.commands, api.methods) == (0, [], ["GET"]), opened.log
    assert set(opened.outputs.values()) == {"0", ""}
    assert origin.git("for-each-ref", "refs/cairn") == ""
    wrong = forge.run("opened", inputs={"max-size": "##[big"})
    assert wrong.code == 2 and "max-size" in wrong.commands[0] and "##[" not in wrong.log


def test_reverted_code_and_stale_instructions_are_warned_of_and_fail_nothing(repo, forge, api):
    attempt, _, _ = undo_on_a_branch(repo)
    repo.git("push", "-q", "origin", "main")
    forge.open(repo)
    run = forge.run("opened")
    assert run.code == 0, run.log
    [comment] = [one["body"] for one in api.comments]
    assert f"`upload.py` brings back {attempt[:9]}" in comment
    assert "`CLAUDE.md:1` names `checksum`" in comment and "@everyone" not in comment
    assert "::warning file=CLAUDE.md,line=1," in run.log and "::warning file=upload.py," in run.log


def test_on_workflow_run_a_fork_gets_its_comment_and_its_merge_is_published(
    repo, origin, forge, api
):
    repo.git("switch", "-qc", "changes")
    repo.commit("Change it", {"README.md": "Changed\n"})
    added = keep(repo, "A contributor's lesson.")
    repo.cairn("sync", "--outbox")
    repo.commit("Add the outbox")
    forge.open(repo, fork=True)
    opened = forge.run("opened", fork=True, event="workflow_run")
    assert (opened.code, opened.commands) == (0, []), opened.log
    assert added in api.comments[0]["body"]
    assert origin.git("for-each-ref", "refs/cairn") == ""
    forge.merge("squash")
    merged = forge.run("closed", merged=True, fork=True, event="workflow_run")
    assert (merged.code, merged.commands) == (0, []), merged.log
    assert added in {body.get("id") for body in records_in(origin, "refs/cairn/memories")}


@pytest.mark.parametrize("form", ["text", "markdown", "json"])
def test_review_needs_only_what_the_action_installs(repo, installed, form):
    """The other tests here show the same of the Action, since they run it in that environment."""
    known = project.start(repo)
    project.branch(repo, known)
    python = installed / "git-cairn/bin/python"
    repo.run(python, "-I", "-c", "import numpy", code=1)
    done = repo.run(python, "-I", "-m", "git_cairn", "review", "main", "--format", form)
    assert known["stale"] in done.stdout and known["handoff"] in done.stdout
    assert done.stderr == ""


def test_the_action_installs_under_150_megabytes(installed):
    assert 30 < runner.measure_megabytes(installed) < 150
