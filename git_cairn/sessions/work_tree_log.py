"""The folders that have been work trees of this repository. Git forgets one that is removed."""

import os
from collections.abc import Iterable
from contextlib import suppress

_MAX_ROOTS = 5000


def list_roots(common_dir: str) -> list[str]:
    try:
        with open(_locate_log(common_dir), "rb") as log:
            roots = os.fsdecode(log.read()).split("\0")
    except OSError:
        return []
    return [root for root in roots[-_MAX_ROOTS:] if root]


def note_roots(common_dir: str, roots: Iterable[str]) -> None:
    """Add these to the log. The main work tree lasts as long as the log does, and is left out."""
    linked = {root for root in roots if os.path.join(root, ".git") != common_dir}
    if not linked:
        return
    for root in linked.difference(list_roots(common_dir)):
        with suppress(OSError), open(_locate_log(common_dir), "ab") as log:
            log.write(os.fsencode(root) + b"\0")


def _locate_log(common_dir: str) -> str:
    return os.path.join(common_dir, "cairn", "work-trees")
