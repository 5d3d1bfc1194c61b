"""Questions about the records that a range of commits brings."""

from collections.abc import Collection, Iterable

from git_cairn.records.entry import Row
from git_cairn.records.format import derive_id
from git_cairn.records.revision import SHARED
from git_cairn.store.index.database import IN_JSON_ARRAY, to_json_array
from git_cairn.store.queries.records import select_rows
from git_cairn.store.queries.sync import match_held
from git_cairn.store.store import Store
from git_cairn.store.view import View


def filter_everywhere(store: Store, names: Iterable[str]) -> set[str]:
    """Return those of the records that belong to no commit."""
    query = f"SELECT name FROM records WHERE commit_id IS NULL AND name {IN_JSON_ARRAY}"
    return {name for (name,) in store.db.execute(query, [to_json_array(names)])}


def list_everywhere_from(store: Store, branch: str, since: int) -> set[str]:
    """Return the records that belong to no commit, and were written on a branch since then."""
    query = """SELECT name FROM records WHERE commit_id IS NULL
        AND time >= strftime('%Y-%m-%dT%H:%M:%S', ?, 'unixepoch')
        AND json_extract(body, '$.branch_hash') = ?"""
    return {name for (name,) in store.db.execute(query, [since, derive_id(branch)])}


def load_shared_changes(store: Store, commits: Iterable[str], names: Iterable[str]) -> list[Row]:
    """Return the shared revisions and forgettings on these commits or with these names."""
    where = f"""r.seq IN (
            SELECT seq FROM records WHERE commit_id {IN_JSON_ARRAY}
            UNION SELECT seq FROM records WHERE name {IN_JSON_ARRAY})
        AND +r.kind IN ('memory', 'forget', 'unforget') AND r.scope = ? ORDER BY r.time"""
    return select_rows(store, where, [to_json_array(commits), to_json_array(names), SHARED])


def load_shared_history(store: Store, ids: Iterable[str]) -> list[Row]:
    """Return the records of these entries, without any that moved one to a private scope."""
    where = f"r.id {IN_JSON_ARRAY} AND +r.scope = ?"
    return select_rows(store, where, [to_json_array(ids), SHARED])


def load_sessions_on(store: Store, commits: Collection[str], sources: Iterable[str]) -> list[Row]:
    """Return the revisions of sessions in these sources that are on the commits or made them."""
    where = f"""r.seq IN (
            SELECT seq FROM records WHERE commit_id {IN_JSON_ARRAY}
            UNION SELECT seq FROM edges WHERE role = 'mentions' AND key {IN_JSON_ARRAY})
        AND +r.kind = 'session' AND {match_held(store, sources)} ORDER BY r.created"""
    return select_rows(store, where, [to_json_array(commits), to_json_array(commits)])


def find_home(store: Store, view: View, commit: str) -> str:
    """Return the commit of the view's history that has that commit's work."""
    return view.home_of(store.db, commit)
