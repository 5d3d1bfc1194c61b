"""Finding handoffs. They are read from every branch, since the work may have to be picked up from another."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import islice

from git_cairn import when
from git_cairn.errors import NoMatch
from git_cairn.handoffs.handoff import Handoff
from git_cairn.records.entry import Entry, Row, time_order
from git_cairn.records.format import derive_id
from git_cairn.store import rows
from git_cairn.store.index.database import IN_JSON_ARRAY, to_json_array
from git_cairn.store.store import Store
from git_cairn.text import one_line

RESUMED_DAYS, OPEN_DAYS, DEFAULT_LIMIT = 7, 30, 20
KEY, BRANCH = "json_extract(r.body, '$.key')", "json_extract(r.body, '$.branch')"
_NOT_ENDED = "NOT EXISTS (SELECT 1 FROM records f WHERE f.id = r.id AND +f.kind = 'forget')"
_MIN_PREFIX, _MAX_DAYS_LENGTH = 4, 36_500


def key_of(store: Store, task: str | None, branch: str | None = None) -> str:
    """Equal for handoffs that replace each other. With neither a task nor a branch, each writer has their own."""
    if task:
        from unicodedata import normalize

        parts = ("task", normalize("NFKC", one_line(task)).casefold())
    else:
        parts = (
            ("branch", branch)
            if branch
            else ("writer", store.settings.email.casefold() * store.in_repository)
        )
    return derive_id(*parts) if store.in_repository else derive_id(directory(store), *parts)


def directory(store: Store) -> str:
    from git_cairn.handoffs.places import Places

    return Places(store).identity


def list_handoffs(
    store: Store,
    *,
    status: str | None = None,
    branch: str | None = None,
    limit: int | None = DEFAULT_LIMIT,
    expired: bool = False,
) -> list[Handoff]:
    """Newest first. With `expired`, those that have left the list instead."""
    found = _of_branch(store, branch, expired) if branch else iter_current(store, expired=expired)
    return list(islice((handoff for handoff in found if status in (None, handoff.status)), limit))


def find_open_on(store: Store, branch: str) -> Handoff | None:
    return next(iter(list_handoffs(store, status="open", branch=branch, limit=1)), None)


def choose(store: Store, typed: str | None = None, *, any_branch: bool = False) -> Handoff:
    """One that is named is found even if it has expired or was replaced."""
    if typed is not None:
        return next(iter(of_task(store, typed)), None) or _by_id(store, typed)
    if found := next(_likeliest(store, any_branch), None):
        return found
    if next(iter_current(store), None):
        raise NoMatch(
            "there is no handoff of this branch or of yours; name one from `git cairn handoff list`"
        )
    if next(iter_current(store, expired=True), None):
        raise NoMatch(
            "every handoff here has expired; name one from `git cairn handoff list --expired`"
        )
    raise NoMatch(
        "there is no handoff here; `git cairn handoff save` writes one, and `git cairn sync` fetches others'"
    )


def of_task(store: Store, task: str) -> list[Handoff]:
    """The current one, if there is one."""
    return (
        list(iter_current(store, f"{KEY} = ?", [key_of(store, task)], expired=None))
        if task.strip()
        else []
    )


def iter_current(
    store: Store, where: str = "1", values: Sequence[object] = (), *, expired: bool | None = False
) -> Iterator[Handoff]:
    """Lazily and newest first, the one handoff of each task or branch. `where` is more SQL about `records r`."""
    if not store.in_repository:
        where, values = (
            f"({where}) AND json_extract(r.body, '$.directory') = ?",
            [*values, directory(store)],
        )
    query = f"SELECT seq FROM records r WHERE r.kind = 'handoff' AND {_NOT_ENDED} AND ({where})"
    seqs = [
        seq for (seq,) in store.db.execute(f"{query} ORDER BY r.created DESC, r.name DESC", values)
    ]
    start, size = 0, 32
    while batch := seqs[start : start + size]:
        start, size = start + size, 4 * size
        found = {
            row.seq: row
            for row in rows.select(store.db, f"r.seq {IN_JSON_ARRAY}", [to_json_array(batch)])
        }
        groups = _living(store, list(found.values()))
        for seq in batch:
            newest, *others = groups[found[seq].body["key"]]
            if newest.entry.row.seq == seq and expired in (None, newest.expired):
                yield newest._replace(rivals=tuple(others))


def _of_branch(store: Store, branch: str, expired: bool = False) -> Iterator[Handoff]:
    """The branch that is checked out also has those saved under its former names, which are older."""
    yield from iter_current(store, f"{BRANCH} = ?", [branch], expired=expired)
    if store.in_repository and branch == store.repo.branch and store.has("handoff"):
        yield from iter_current(
            store,
            f"{BRANCH} {IN_JSON_ARRAY}",
            [to_json_array(store.repo.former_names)],
            expired=expired,
        )


def _likeliest(store: Store, any_branch: bool) -> Iterator[Handoff]:
    """This branch's, then the user's own."""
    if any_branch or not store.in_repository:
        yield from iter_current(store)
        return
    if store.repo.branch:
        yield from _of_branch(store, store.repo.branch)
    mine = f"<{store.settings.email}>"
    yield from iter_current(
        store, "instr(lower(json_extract(r.body, '$.author')), lower(?))", [mine]
    )


def _by_id(store: Store, typed: str) -> Handoff:
    shown = one_line(typed.encode(errors="replace").decode(), 80)
    prefix = shown.lower()
    where = "r.id >= ? AND r.id < ? AND +r.kind = 'handoff' ORDER BY r.id LIMIT 10"
    candidates = (
        rows.select(store.db, where, [prefix, prefix + "\x7f"])
        if len(prefix) >= _MIN_PREFIX
        else []
    )
    found = [handoff for handoff in _read(store, candidates) if handoff.status != "removed"]
    if len(found) > 1:
        choices = "".join(f"\n  {handoff.id}  {one_line(handoff.title, 70)}" for handoff in found)
        raise NoMatch(f"{shown} could be more than one handoff; type more of it:{choices}")
    if not found:
        remedy = "`git cairn handoff list` shows what there is"
        remedy = (
            "this clone has fetched none yet, so run `git cairn sync`"
            if store.never_fetched
            else remedy
        )
        raise NoMatch(f"no handoff has the task or ID {shown!r}; {remedy}")
    if (named := found[0]).ending:
        return named
    [group] = _living(store, [named.entry.row]).values()
    return named._replace(rivals=tuple(one for one in group if one.id != named.id))


def _living(store: Store, found: list[Row]) -> dict[str, list[Handoff]]:
    """These and their rivals, by key and newest first."""
    # As a join, since with `IN` SQLite passes over the index of keys and reads every handoff.
    query = f"SELECT r.seq FROM json_each(?) k CROSS JOIN records r WHERE r.kind = 'handoff' AND {KEY} = +k.value"
    seqs = {
        seq
        for (seq,) in store.db.execute(query, [to_json_array({row.body["key"] for row in found})])
    }
    rivals = rows.select(
        store.db,
        f"r.seq {IN_JSON_ARRAY} AND {_NOT_ENDED}",
        [to_json_array(seqs - {row.seq for row in found})],
    )
    ordered = sorted(
        [*found, *rivals], key=lambda row: (row.body["created"], row.name), reverse=True
    )
    groups: dict[str, list[Handoff]] = {}
    for handoff in _read(store, ordered):
        groups.setdefault(handoff.body["key"], []).append(handoff)
    return groups


def _read(store: Store, found: list[Row]) -> Iterator[Handoff]:
    ids = to_json_array(row.body["id"] for row in found)
    marks: dict[str, list[Row]] = {}
    where = f"(r.about {IN_JSON_ARRAY} AND +r.kind = 'resume') OR (r.id {IN_JSON_ARRAY} AND +r.kind = 'forget')"
    for mark in sorted(rows.select(store.db, where, [ids, ids]), key=time_order):
        marks.setdefault(mark.body["id" if mark.kind == "forget" else "about"], []).append(mark)
    unclaimed, claimed = (
        _horizon(store, "openDays", OPEN_DAYS),
        _horizon(store, "resumedDays", RESUMED_DAYS),
    )
    for row in found:
        own = marks.get(row.body["id"], [])
        resumes = tuple(mark for mark in own if mark.kind == "resume")
        ending = next((mark for mark in reversed(own) if mark.kind == "forget"), None)
        # An imported handoff counts its days from the import, which is its record's time.
        touched = max(one.body["time"] for one in (row, *resumes))
        yield Handoff(
            Entry(row, commit=row.commit or None),
            resumes,
            ending,
            touched <= (claimed if resumes else unclaimed),
        )


def _horizon(store: Store, setting: str, default: int) -> str:
    return when.now(
        -86_400 * min(store.settings.number(f"handoff.{setting}", default), _MAX_DAYS_LENGTH)
    )
