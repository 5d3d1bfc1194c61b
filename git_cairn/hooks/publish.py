"""In the background: publishing.

After a push, the argument is the id of git's process, or 0 if that was not found.
"""

import time
from contextlib import suppress

from git_cairn import system
from git_cairn.errors import CairnError
from git_cairn.store.store import Store

_UNKNOWN_PUSH_SECONDS = 5


def run(args: list[str]) -> None:
    if args:
        _wait_for_push(int(args[0]))
    from git_cairn.setup.hook_upkeep import tend_hooks
    from git_cairn.sync import exchange

    # Sync notes its own failure for `status`.
    with Store.open() as store, suppress(CairnError):
        if args or exchange.would_publish(store):
            exchange.sync(store, unattended=True)
            tend_hooks(store, thorough=True)


def _wait_for_push(pid: int) -> None:
    if not pid:
        time.sleep(_UNKNOWN_PUSH_SECONDS)
    while pid and system.is_running(pid):
        time.sleep(0.05)
