"""Checking a handoff, attaching what git knows, and writing it."""

from __future__ import annotations

import os
from typing import NamedTuple

from git_cairn import system, when
from git_cairn.errors import NO_LINE, NeedsRepository, Problem, Rejected, WrongUsage
from git_cairn.git.repository import Repository
from git_cairn.handoffs import document, git_state, lookup, removal, workspace
from git_cairn.handoffs.handoff import PRIVATE, Handoff
from git_cairn.handoffs.places import ABSENT, FOLDER, Places
from git_cairn.records.changes import Change
from git_cairn.records.entry import Entry, Row
from git_cairn.records.format import JsonObject, new_id
from git_cairn.records.handoff import GitState, HandoffRevision, NewHandoff, SectionStart
from git_cairn.records.revision import PERSONAL, SHARED
from git_cairn.search.warmup import warm
from git_cairn.store import placement
from git_cairn.store.ledger.locations import HANDOFFS
from git_cairn.store.placement import PlacedChange
from git_cairn.store.store import Store
from git_cairn.text import one_line, strip_controls

MAX_TASK = 200
MAX_KEY_FILES = 100


class Options(NamedTuple):
    task: str | None = None
    title: str | None = None
    private: bool = False
    push: bool = False
    with_changes: bool = False
    redact: bool = False
    dry_run: bool = False
    gh: bool = True
    agent: str | None = None
    session: str | None = None
    """These two are the store's unless they are given."""

    def check(self) -> None:
        if self.private and self.push:
            raise WrongUsage("give --private or --push, not both")


class CheckedText(NamedTuple):
    """What the writer gave, once it has passed the rules and is fit to store."""

    text: str
    task: str | None
    parsed: document.Document
    warnings: list[Problem]


class Saved(NamedTuple):
    handoff: Handoff
    warnings: list[Problem]
    replaced: list[Handoff]

    def as_json(self) -> JsonObject:
        return {
            **self.handoff.as_json(),
            "replaced": [handoff.id for handoff in self.replaced],
            "warnings": [str(warning) for warning in self.warnings],
        }


def save(store: Store, text: str, options: Options) -> Saved:
    """Write a handoff in place of the earlier ones of its task or branch. Raises Rejected."""
    options.check()
    store.check_may_write()
    if (options.push or options.with_changes) and not store.in_repository:
        raise NeedsRepository
    places = Places(store)
    checked = check_text(store, places, text, options)
    new = _build_with_state(store, places, checked, options)
    if options.with_changes:
        from git_cairn.handoffs.patches import take_patches

        new = new._replace(patches=take_patches(store, redact=options.redact))
    change = new.as_change(new.created)
    place = placement.place_at_head(store)._replace(branch=new.branch)
    keys = _list_keys_to_replace(store, new)
    with store.index.lock():
        # Another process may have saved this task since the store was opened.
        store.refresh()
        replaced = _list_current(store, keys)
        if options.dry_run:
            return Saved(_preview(store, change, place), checked.warnings, replaced)
        writes = [PlacedChange(change, place)]
        for key in keys:
            endings = removal.plan_replacement(store, key, new, new.created)
            writes += [PlacedChange(ending, placement.EVERYWHERE) for ending in endings]
        placement.write_each(store, writes, HANDOFFS)
        saved = lookup.choose(store, new.id)
    warm(store)
    return Saved(saved, checked.warnings, replaced)


def check_text(store: Store, places: Places, text: str, options: Options) -> CheckedText:
    """Hold a handoff's Markdown to the rules, and make it fit to store. Raises Rejected."""
    text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    text = strip_controls(text)
    problems = document.check_size(text)
    # What is only a little too long has its other problems named in the same round.
    if len(text) > 4 * document.MAX_CHARACTERS:
        raise Rejected(problems)
    task = one_line(options.task or "")
    title = one_line(options.title or "")
    as_typed = document.parse(text)
    problems += document.find_problems(as_typed, title)
    if len(task) > MAX_TASK:
        problems.append(
            Problem(NO_LINE, "task", f"a task's name has at most {MAX_TASK} characters")
        )
    if not options.redact:
        labels = "\n".join((task, title, options.agent or "", options.session or ""))
        problems += store.secrets.problems(text)
        problems += [item._replace(line=NO_LINE) for item in store.secrets.problems(labels)]
    if problems:
        raise Rejected(sorted(problems, key=lambda problem: problem.line))

    warnings = document.find_warnings(as_typed, text)
    if title:
        text = document.set_title(text, one_line(title, 10 * document.MAX_TITLE))
    text = store.secrets.redact(places.make_relative(text))
    text = text.lstrip("\n").rstrip()
    return CheckedText(text, store.secrets.redact(task) or None, document.parse(text), warnings)


def build_handoff(
    store: Store, checked: CheckedText, branch: str | None, *, private: bool
) -> NewHandoff:
    """Return a new handoff with this text, and nothing attached."""
    scope = PRIVATE if private else SHARED
    if not store.in_repository:
        scope = PERSONAL
    sections = [
        SectionStart(one_line(section.name, 100), section.line)
        for section in checked.parsed.sections
    ]
    return NewHandoff(
        id=new_id(),
        key=lookup.make_key(store, checked.task, branch),
        scope=scope,
        created=when.now(),
        title=one_line(checked.parsed.title, document.MAX_TITLE),
        text=checked.text,
        sections=sections,
        task=checked.task,
        branch=branch,
        directory=lookup.identify_directory(store),
    )


def _build_with_state(
    store: Store, places: Places, checked: CheckedText, options: Options
) -> NewHandoff:
    branch, state, cwd = None, None, places.root
    if store.in_repository:
        branch = store.repo.branch or _find_branch_being_rebased(store.repo)
        state = _read_state(store, places, options)
        cwd = store.repo.cwd
    return build_handoff(store, checked, branch, private=options.private)._replace(
        agent=store.secrets.redact(one_line(options.agent or "", 200)) or store.agent,
        session=store.secrets.redact(one_line(options.session or "", 200)) or store.session,
        push=options.push,
        key_files=_hash_key_files(places, checked.parsed, cwd),
        workspace=workspace.inspect_folders(places, checked.parsed.workspace, store.warnings),
        state=state,
    )


def _read_state(store: Store, places: Places, options: Options) -> GitState:
    state = git_state.read_git_state(store, gh=options.gh)
    digests = {file.path: places.hash_file(file.path) for file in state.uncommitted}
    return state._replace(clone=places.identity, digests=digests)


def _list_keys_to_replace(store: Store, new: NewHandoff) -> list[str]:
    """Return its own key and, for a branch's handoff, those of the branch's former names."""
    keys = [new.key]
    if store.in_repository and not new.task:
        keys += [lookup.make_key(store, None, name) for name in store.repo.former_names]
    return keys


def _list_current(store: Store, keys: list[str]) -> list[Handoff]:
    handoffs = []
    for key in keys:
        newest = lookup.find_by_key(store, key)
        if newest:
            handoffs += [newest, *newest.rivals]
    return handoffs


def _preview(store: Store, change: Change, place: placement.Place) -> Handoff:
    """Return the handoff that this change would store."""
    record = store.record(change.kind, **{**change.fields, **place.fields()})
    commit = place.stamp.id if place.stamp else None
    row = Row(0, record.name, commit, None, HandoffRevision(record.fields))
    return Handoff(Entry(row, commit=commit))


def _hash_key_files(places: Places, parsed: document.Document, cwd: str) -> dict[str, str]:
    """Return the hash of each key file. Its path may start at the root or the current directory."""
    hashes = {}
    for word in filter(None, parsed.key_files):
        from_root = os.path.normpath(word).replace(os.sep, "/")
        from_cwd = system.make_git_path(os.path.join(cwd, word), places.root)
        for path in (from_root, from_cwd):
            file_hash = ABSENT if os.path.isabs(path) else places.hash_file(path)
            if file_hash not in (ABSENT, FOLDER):
                hashes[path] = file_hash
                break
        if len(hashes) == MAX_KEY_FILES:
            break
    return hashes


def _find_branch_being_rebased(repo: Repository) -> str | None:
    """Return the branch that a rebase has detached HEAD from."""
    for folder in ("rebase-merge", "rebase-apply"):
        path = os.path.join(repo.git_dir, folder, "head-name")
        if os.path.isfile(path):
            with open(path, encoding="utf-8", errors="replace") as file:
                return file.read().strip().partition("refs/heads/")[2] or None
    return None
