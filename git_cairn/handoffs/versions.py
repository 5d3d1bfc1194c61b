"""Refusing to act on a handoff that has been replaced, ended or taken up since it was shown."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from git_cairn.errors import VersionConflict
from git_cairn.handoffs import lookup
from git_cairn.store.store import Store
from git_cairn.store.versions import hold_still


@contextmanager
def expect_version(store: Store, typed: str, version: str | None) -> Iterator[None]:
    """Refuse the write inside unless the handoff with this ID or task still has this version."""
    with hold_still(store, version is not None):
        if version is not None:
            _check_version(store, typed, version)
        yield


def _check_version(store: Store, typed: str, version: str) -> None:
    handoff = lookup.choose(store, typed, any_branch=True)
    if handoff.version == version:
        return
    note = f"it is {handoff.status} now"
    if not version.startswith(handoff.id):
        note = f"its task's handoff is now {handoff.id}, by {handoff.writer}"
    elif handoff.replaced_by:
        note = f"the handoff {handoff.replaced_by} has replaced it"
    elif handoff.last_resume and handoff.status == "resumed":
        note = f"{handoff.last_resume.writer} has resumed it"
    message = f"the handoff {handoff.id} has changed since it was shown, so nothing was written"
    raise VersionConflict(message, [note])
