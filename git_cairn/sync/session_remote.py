"""The remote that `cairn.session.remote` names.

Its ledger is kept in the private store, away from `push --mirror`.
"""

from __future__ import annotations

import os
import re

from git_cairn.errors import CairnError
from git_cairn.git import remotes, settings
from git_cairn.git.process import Git, clean_environment
from git_cairn.git.remotes import Endpoint
from git_cairn.records.format import derive_id
from git_cairn.store import seen
from git_cairn.store.ledger.locations import SEEN, SESSIONS, Ledger
from git_cairn.store.store import Store
from git_cairn.sync import remote
from git_cairn.sync.channel import Channel
from git_cairn.sync.remote import Attendance, Remote

# The private store has no config of its own, so it borrows what the repository's says about
# reaching a remote and signing for it.
_TRANSPORT = (
    r"(url|http|credential|protocol|ssh|gpg|user)\..*|core\.(sshcommand|askpass|gitproxy)"
    r"|remote\..*\.(url|pushurl|proxy|uploadpack|receivepack)"
)


def get_name(store: Store) -> str | None:
    """Return the session remote, if there is one apart from the usual. It may be a URL."""
    name = store.settings.text("session.remote")
    return name if name and name != store.settings.remote else None


def choose_destination(store: Store) -> str:
    """Return the name or URL of where sessions go. Raises CairnError if there is none."""
    name = get_name(store)
    if name and re.search("[:/]", name):
        return name
    return remote.choose_remote(store.repo.settings, name)


def get_ledger(store: Store) -> Ledger:
    return Ledger("private", f"{SEEN}{_choose_label(store)}/{SESSIONS}")


def has_unsent(store: Store) -> bool:
    if not (get_name(store) and os.path.isdir(store.index.private.path)):
        return False
    tips = store.index.private.tips()
    label = _choose_label(store)
    return tips.get(seen.name_seen_ref(label, SESSIONS)) != tips.get(
        seen.name_latest_ref(label, SESSIONS)
    )


def exchange(store: Store, attendance: Attendance, *, publish: bool) -> int:
    """Sync with the session remote, and return how many records were erased there.

    What was offered to it looks like what it has lost, and goes the same way.
    """
    address = choose_destination(store)
    if address.startswith("-"):
        raise CairnError(f"cairn.session.remote is {address!r}; set it to a remote's name or URL")
    store.index.private.create()
    label = _choose_label(store)
    theirs = Remote(_make_git(store), store.settings, _find_endpoint(store, address), attendance)
    seen.keep_latest_in_private_store(store.index, label)
    channel = Channel(store, theirs, [SESSIONS], label=label)
    listing = channel.fetch()
    if publish:
        channel.publish(listing, lambda _: {})
    return channel.erased


def _find_endpoint(store: Store, address: str) -> Endpoint:
    """Return where sessions go: a remote's first push URL, or the URL that was given."""
    destinations = remotes.list_destinations(remotes.list_endpoints(store.repo.git), address)
    if destinations:
        return destinations[0]
    url = store.repo.git.text("ls-remote", "--get-url", "--", address)
    return Endpoint(_choose_label(store), _choose_label(store), url, url)


def _choose_label(store: Store) -> str:
    name = get_name(store) or ""
    return name if remote.is_configured(store.settings, name) else f"url-{derive_id(name)}"


def _make_git(store: Store) -> Git:
    local = settings.parse(store.repo.git.run(*settings.LIST, "--local", "--includes"))
    borrowed = [
        (key, value)
        for key, values in local.items()
        if re.fullmatch(_TRANSPORT, key)
        for value in values
    ]
    env = {**clean_environment(), "GIT_DIR": store.index.private.path}
    return Git(store.repo.git.cwd, env | remote.encode_config(env, borrowed))
