"""A repository whose memories are written and checked in this process."""

from git_cairn.code.drift import stale
from git_cairn.memories.draft import Draft
from git_cairn.memories.remember import remember
from git_cairn.store.store import Store

GATEWAY = '''\
import time

LIMIT = 3


class Gateway:
    def refresh(self, token):
        """Ask for a new token."""
        for attempt in range(LIMIT):
            reply = self.send("refresh", token, timeout=5)
            if reply.ok:
                return reply.token
            time.sleep(2 * attempt)
        raise TimeoutError(token)

    def close(self):
        self.socket.shutdown(how="both")


def checksum(block, seed):
    total = seed
    for position, byte in enumerate(block):
        total = (total * 31 + byte + position) % 65521
    return total
'''
CHECKSUM = GATEWAY[GATEWAY.index("def checksum") :]
WITHOUT_CHECKSUM = GATEWAY.removesuffix(CHECKSUM)


def opened(repo):
    return Store.open(str(repo.path))


def note(repo, *on, text=None, **flags):
    """The ID of a new memory, whose text is its anchors unless given."""
    with opened(repo) as store:
        return remember(store, Draft(text or " ".join(on), on=on or None, **flags)).entry.id


def anchors(repo):
    """The anchors of each memory, as they are in the work tree, by its text."""
    with opened(repo) as store:
        found = stale.list_all(store, store.view, include_fresh=True)
    return {
        entry.text: [(anchor.state, anchor.spec) for anchor in entry.anchors] for entry in found
    }


def only(repo):
    """The state and place of the one anchor that there is."""
    ((anchor,),) = anchors(repo).values()
    return anchor


def report(repo, *args, **options):
    """What `drift` shows, by each memory's text."""
    with opened(repo) as store:
        return {one.entry.text: one for one in stale.build_report(store, *args, **options)}


def edit(repo, path, old, new):
    text = (repo.path / path).read_text()
    assert old in text
    repo.write({path: text.replace(old, new)})
