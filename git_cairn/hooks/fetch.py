"""In the background: fetching the ledgers, and getting them ready for the next hook."""

from contextlib import suppress

from git_cairn.errors import CairnError
from git_cairn.setup.hook_upkeep import tend_hooks
from git_cairn.store.store import Store
from git_cairn.sync import exchange
from git_cairn.upkeep import warm


def run(args: list[str]) -> None:
    # Sync notes its own failure for `status`.
    with Store.open() as store, suppress(CairnError):
        exchange.sync(store, fetch_only=True, unattended=True)
        warm(store)
        tend_hooks(store, thorough=True)
