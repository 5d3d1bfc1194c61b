"""Going back to an earlier revision: to undo a write, or to settle a conflict."""

from __future__ import annotations

from collections.abc import Sequence

from git_cairn.errors import NoMatch, Rejected
from git_cairn.memories.draft import Draft
from git_cairn.memories.remember import Written, load_written
from git_cairn.memories.revise import find_live_memory, restate, supersede
from git_cairn.memories.versions import expect_versions
from git_cairn.records.revision import Revision
from git_cairn.store import validation
from git_cairn.store.store import Store
from git_cairn.store.versions import find_revision


def revert(store: Store, typed_id: str, to: str, *, versions: Sequence[str] = ()) -> Written:
    """Write what the memory said at the version `to` as its next revision.

    The anchors come back as they were, so a memory that was stale then is stale again.
    """
    store.check_may_write()
    with expect_versions(store, [typed_id], versions):
        entry = find_live_memory(store, typed_id)
        earlier = find_revision(store, entry.id, to)
        if earlier is None:
            raise NoMatch(f"{entry.id} has no version {to[:40]!r}; its history lists them")
        content = earlier.record_as(Revision).content
        problems = validation.find_secrets(store, content)
        if problems:
            raise Rejected(problems)
        said_now = entry.content._replace(anchors=())
        is_due = earlier.name != entry.row.name or bool(entry.rivals)
        undoes_confirmation = entry.revision.confirmation and not entry.rivals
        if is_due and undoes_confirmation and content._replace(anchors=()) == said_now:
            origin = earlier.record_as(Revision)
            restate(store, entry, content, origin, origin.confirmation)
        elif is_due:
            supersede(store, entry, content)
    return Written(load_written(store, Draft(), entry.id), added=is_due)
