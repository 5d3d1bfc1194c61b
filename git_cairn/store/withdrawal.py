"""Taking a memory's shared revisions out of this clone's ledger once it has been made private.

Holding them back from sync would not do, since `git push --mirror` carries the whole ledger and
the notes, with their histories.
"""

from collections.abc import Iterable

from git_cairn.store.index import sources
from git_cairn.store.ledger import commits
from git_cairn.store.ledger.locations import NOTES, OWN
from git_cairn.store.links.graph import LEDGER
from git_cairn.store.links.wait_records import PRIVATE
from git_cairn.store.queries import records
from git_cairn.store.store import Store


def withdraw_memory(store: Store, memory_id: str) -> None:
    """Keep a memory that has left the shared scope from being published, or warn that it was."""
    names = [row.name for row in records.load_history(store, memory_id)]
    withdraw_records(store, names)
    holders = sources.list_holders(store.db, sources.filter_withdrawn(store.db, names))
    if any(name.startswith(("shared:", "outbox:")) and f":{OWN}" not in name for name in holders):
        store.warnings.append(
            f"{memory_id} was shared before, and its earlier text stays with the team;"
            f" `git cairn purge {memory_id}` erases the memory everywhere"
        )


def withdraw_records(store: Store, names: Iterable[str]) -> bool:
    """Move to the private store those of the records that are withdrawn. Returns if any was."""
    index = store.index
    withdrawn = sources.filter_withdrawn(store.db, names)
    if not (withdrawn and index.writable):
        return False
    with index.lock():
        index.catch_up()
        leaving = sources.load_records(
            store.db, sources.list_held(store.db, str(LEDGER), withdrawn)
        )
        if not leaving:
            return False
        index.add(PRIVATE, leaving)
        _start_again(store, LEDGER.ref, [record.name for record in leaving])
        store.refresh()
        store.refresh_notes()
        if NOTES in index.refs:
            _start_again(store, NOTES, [])
    return True


def _start_again(store: Store, ref: str, dropped: list[str]) -> None:
    git = store.repo.git
    tip = commits.reroot(git, store.index.refs[ref], store.settings.author, dropped)
    commits.move_refs(git, {ref: tip})
