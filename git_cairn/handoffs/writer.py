"""Checking a handoff, attaching what git knows, and writing it."""

from __future__ import annotations

import os
from typing import NamedTuple

from git_cairn import when
from git_cairn.errors import Problem, Rejected, WrongUsage
from git_cairn.handoffs import capture, document, lookup, removal, workspace
from git_cairn.handoffs.handoff import PRIVATE, Handoff
from git_cairn.handoffs.places import ABSENT, FOLDER, Places
from git_cairn.records.entry import Entry, Row
from git_cairn.records.format import JsonObject, new_id
from git_cairn.records.kinds import parse_record
from git_cairn.records.revision import PERSONAL, SHARED
from git_cairn.search.warmup import warm
from git_cairn.store import placement
from git_cairn.store.ledger.locations import HANDOFFS
from git_cairn.store.store import Store
from git_cairn.text import one_line, pluralize, strip_controls

MAX_TASK, MAX_KEY_FILES = 200, 100


class Options(NamedTuple):
    task: str | None = None
    title: str | None = None
    private: bool = False
    push: bool = False
    redact: bool = False
    dry_run: bool = False
    gh: bool = True
    agent: str | None = None
    session: str | None = None
    """These two are the store's unless they are given."""

    def check(self) -> None:
        if self.private and self.push:
            raise WrongUsage("give --private or --push, not both")


class Saved(NamedTuple):
    handoff: Handoff
    warnings: list[Problem]
    replaced: list[Handoff]

    def as_json(self) -> JsonObject:
        replaced = [handoff.id for handoff in self.replaced]
        return {
            **self.handoff.as_json(),
            "replaced": replaced,
            "warnings": list(map(str, self.warnings)),
        }


def save(store: Store, text: str, options: Options) -> Saved:
    options.check()
    store.check_may_write()
    repo = store.repo if store.in_repository or options.push else None
    places = Places(store)
    content, parsed, warnings = checked(store, places, text, options)
    branch, now = repo.branch or _being_rebased(repo.git_dir) if repo else None, when.now()
    fields = {
        **content,
        **new_fields(store, content["task"], branch, private=options.private),
        "created": now,
        "time": now,
        "agent": store.secrets.redact(one_line(options.agent or "", 200)) or store.agent,
        "session": store.secrets.redact(one_line(options.session or "", 200)) or store.session,
        "push": options.push or None,
        "files": _key_files(places, parsed, repo.cwd if repo else places.root),
        "workspace": workspace.record(places, parsed.workspace, store.warnings),
    }
    if repo:
        state = capture.capture(store, gh=options.gh)
        digests = {change["path"]: places.digest(change["path"]) for change in state["uncommitted"]}
        fields["state"] = {**state, "clone": places.identity, "digests": digests}
    place = placement.place_at_head(store)._replace(branch=branch)
    renamed = repo.former_names if repo and not content["task"] else []
    keys = [fields["key"], *(lookup.key_of(store, None, name) for name in renamed)]
    with store.index.lock():
        # Another process may have saved this task since the store was opened.
        store.refresh()
        earlier = (
            lookup.iter_current(store, f"{lookup.KEY} = ?", [key], expired=None) for key in keys
        )
        replaced = [
            one for found in earlier for newest in found for one in (newest, *newest.rivals)
        ]
        if options.dry_run:
            record = store.record("handoff", **{**fields, **place.fields()})
            row = Row(
                0,
                record.name,
                place.stamp.id if place.stamp else None,
                None,
                parse_record(record.body),
            )
            return Saved(Handoff(Entry(row, commit=row.commit)), warnings, replaced)
        endings = [
            ending for key in keys for ending in removal.replacements(store, {**fields, "key": key})
        ]
        placement.write_each(store, [("handoff", fields, place), *endings], HANDOFFS)
        saved = lookup.choose(store, fields["id"])
    warm(store)
    return Saved(saved, warnings, replaced)


def checked(
    store: Store, places: Places, text: str, options: Options
) -> tuple[JsonObject, document.Document, list[Problem]]:
    """What the writer gave, as fields of the record, with its parse and its warnings. Raises Rejected."""
    text = strip_controls(text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n"))
    problems = document.too_long(text)
    # What is only a little too long has its other problems named in the same round.
    if len(text) > 4 * document.MAX_CHARACTERS:
        raise Rejected(problems)
    task, title = one_line(options.task or ""), one_line(options.title or "")
    typed = document.parse(text)
    problems += document.problems(typed, title)
    if len(task) > MAX_TASK:
        problems.append(Problem(1, "task", f"a task's name has at most {MAX_TASK} characters"))
    if not options.redact:
        labels = "\n".join((task, title, options.agent or "", options.session or ""))
        problems += [*store.secrets.problems(text), *store.secrets.problems(labels, 1)]
    if problems:
        raise Rejected(sorted(problems, key=lambda problem: problem.line))
    warnings = list(document.warnings(typed, text))
    text = document.with_title(text, one_line(title, 10 * document.MAX_TITLE)) if title else text
    text = store.secrets.redact(places.relative(text)).lstrip("\n").rstrip()
    parsed = document.parse(text)
    content = {
        "text": text,
        "title": one_line(parsed.title, document.MAX_TITLE),
        "task": store.secrets.redact(task) or None,
        "sections": [
            {"name": one_line(section.name, 100), "line": section.line}
            for section in parsed.sections
        ],
    }
    return content, parsed, warnings


def new_fields(store: Store, task: str | None, branch: str | None, *, private: bool) -> JsonObject:
    return {
        "id": new_id(),
        "key": lookup.key_of(store, task, branch),
        "scope": PERSONAL if not store.in_repository else PRIVATE if private else SHARED,
        "directory": None if store.in_repository else lookup.directory(store),
        "branch": branch,
        # A tag lets `recall` find it by its task.
        "tags": [task] if task else None,
        "supersedes": [],
    }


def describe_publication(store: Store, handoff: Handoff) -> str:
    """When it leaves this machine, which may be ahead of the code that it is about."""
    if not store.in_repository:
        return "it is in your personal store, for this directory, and stays on this machine"
    if handoff.private:
        return "it is private, and never leaves this clone"
    remote, branch = store.settings.remote, handoff.branch
    if handoff.body.get("push"):
        return f"it is published to {remote} at once"
    if branch and store.repo.git.maybe(
        "rev-parse", "-q", "--verify", f"refs/remotes/{remote}/{branch}"
    ):
        moment = f"at the next sync, since {remote} has {branch}"
    else:
        moment = f"once {branch or 'its commit'} is on {remote}"
    return (
        f"it will be published {moment}, even ahead of uncommitted work; --private keeps one here"
    )


def describe_unshared_work(handoff: Handoff) -> list[str]:
    """The work that another clone will lack when it resumes this handoff."""
    state, found = handoff.state, []
    if count := state.get("unpushed"):
        subjects = [
            f"{commit['id'][:9]} {commit['subject']}" for commit in state["commits"][:count]
        ]
        found.append(f"{pluralize(count, 'commit')} not pushed: {_some(subjects, count)}")
    if count := state.get("uncommitted_count"):
        paths = [change["path"] for change in state["uncommitted"][:10]]
        found.append(
            f"{pluralize(count, 'file')} uncommitted, and so not pushed: {_some(paths, count)}"
        )
    if count := state.get("stash_count"):
        found.append(f"{pluralize(count, 'stash', 'stashes')}, which git does not push")
    return found


def _some(names: list[str], count: int) -> str:
    return ", ".join(one_line(name, 80) for name in names) + ", …" * (count > len(names))


def _key_files(places: Places, parsed: document.Document, cwd: str) -> dict[str, str]:
    """A path may be written from the root or from the current directory."""
    found = {}
    for word in parsed.key_files:
        paths = (
            (os.path.normpath(word), os.path.relpath(os.path.join(cwd, word), places.root))
            if word
            else ()
        )
        digests = ((path, places.digest(path)) for path in paths if not os.path.isabs(path))
        if known := next((pair for pair in digests if pair[1] not in (ABSENT, FOLDER)), None):
            found[known[0]] = known[1]
        if len(found) == MAX_KEY_FILES:
            break
    return found


def _being_rebased(git_dir: str) -> str | None:
    """HEAD is detached in the middle of a rebase, which is a likely moment to run out of time."""
    for folder in ("rebase-merge", "rebase-apply"):
        if os.path.isfile(path := os.path.join(git_dir, folder, "head-name")):
            with open(path, encoding="utf-8", errors="replace") as file:
                return file.read().strip().partition("refs/heads/")[2] or None
    return None
