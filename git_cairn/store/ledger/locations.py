"""The repositories that hold ledgers: the user's, the private one in it, and the personal one."""

import os
from typing import Literal, NamedTuple

from git_cairn import system
from git_cairn.git.process import Git, clean_environment
from git_cairn.records.revision import PERSONAL, SHARED

Location = Literal["shared", "private", "personal"]
"""Which of the three repositories holds a ledger."""

MEMORIES = "memories"
HANDOFFS = "handoffs"
SESSIONS = "sessions"
PUBLISHED = (MEMORIES, HANDOFFS, SESSIONS)

OWN = "refs/cairn/"
FETCHED = "refs/cairn-remotes/"
SEEN = "refs/cairn-seen/"
NOTES = "refs/notes/cairn"


class Ledger(NamedTuple):
    location: Location
    ref: str

    def __str__(self) -> str:
        return f"{self.location}:{self.ref}"


class BareStore:
    """A bare repository that cairn alone uses, made when it is first written to."""

    def __init__(self, path: str) -> None:
        self.path = path

    @property
    def git(self) -> Git:
        return Git(self.path, {**clean_environment(), "GIT_DIR": self.path})

    def create(self) -> None:
        if os.path.isdir(self.path):
            return
        import shutil
        import tempfile

        parent = os.path.dirname(self.path)
        os.makedirs(parent, exist_ok=True)
        draft = tempfile.mkdtemp(prefix="new-", dir=parent)
        try:
            git = Git(draft, {**clean_environment(), "GIT_DEFAULT_REF_FORMAT": "files"})
            git.run("init", "-q", "--bare", "--template=", "--object-format=sha1", ".")
            git.run("config", "--file", "config", "gc.packRefs", "false")
            os.rename(draft, self.path)
        except OSError:
            if not os.path.isdir(self.path):
                raise
        finally:
            shutil.rmtree(draft, ignore_errors=True)

    def tips(self) -> dict[str, str]:
        """Return the commit of each ledger, by its ref."""
        if os.path.exists(os.path.join(self.path, "packed-refs")):
            listing = self.git.text("for-each-ref", "--format=%(refname) %(objectname)", OWN, SEEN)
            return dict(line.split(" ") for line in listing.splitlines())
        # Unless somebody packed them the refs are plain files, and reading those saves a process.
        return self._read_ref_files(OWN) | self._read_ref_files(SEEN)

    def _read_ref_files(self, prefix: str) -> dict[str, str]:
        tips = {}
        for folder, _, names in os.walk(os.path.join(self.path, prefix)):
            for name in filter(str.isalpha, names):
                path = os.path.join(folder, name)
                with open(path, "rb") as file:
                    tips[system.make_git_path(path, self.path)] = file.read().decode().strip()
        return tips


def locate_scope(scope: str) -> Location:
    """Return the repository that keeps the records of a scope."""
    if scope == SHARED:
        return "shared"
    if scope == PERSONAL:
        return "personal"
    return "private"


def data_folder() -> str:
    """Return the folder for what is the user's own, across repositories."""
    return system.locate_user_folder("data")


def personal_store() -> BareStore:
    return BareStore(os.path.join(data_folder(), "personal.git"))


def is_indexed(ref: str) -> bool:
    """Return whether the index reads this ref.

    A private store may hold other ledgers too, for what is bulky and is read only by name.
    """
    folder, _, name = ref.rpartition("/")
    return name in PUBLISHED and (folder + "/" == OWN or folder.startswith((FETCHED, SEEN)))


def filter_unlike_seen(refs: dict[str, str]) -> dict[str, str]:
    """Return the fetched ledgers that are at another commit than their seen refs."""
    return {
        ref: tip
        for ref, tip in refs.items()
        if ref.startswith(FETCHED)
        and is_indexed(ref)
        and refs.get(SEEN + ref.removeprefix(FETCHED)) != tip
    }
