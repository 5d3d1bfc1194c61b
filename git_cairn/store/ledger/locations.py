"""The repositories that hold ledgers: the user's own, the private one inside it, and the personal one."""

import os
from typing import Literal, NamedTuple

from git_cairn.git.process import Git, clean_environment

Shelf = Literal["shared", "private", "personal"]
MEMORIES, HANDOFFS, SESSIONS = PUBLISHED = ("memories", "handoffs", "sessions")
OWN, FETCHED, SEEN = "refs/cairn/", "refs/cairn-remotes/", "refs/cairn-seen/"
NOTES = "refs/notes/cairn"


class Ledger(NamedTuple):
    shelf: Shelf
    ref: str

    def __str__(self) -> str:
        return f"{self.shelf}:{self.ref}"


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
        """Its refs are plain files unless somebody packed them, and reading those saves a hook a process."""
        if os.path.exists(os.path.join(self.path, "packed-refs")):
            listing = self.git.text("for-each-ref", "--format=%(refname) %(objectname)", OWN, SEEN)
            return dict(line.split(" ") for line in listing.split("\n") if line)
        found = {}
        for prefix in (OWN, SEEN):
            for folder, _, names in os.walk(os.path.join(self.path, prefix)):
                for path in (os.path.join(folder, name) for name in names if name.isalpha()):
                    with open(path, "rb") as file:
                        found[os.path.relpath(path, self.path)] = file.read().decode().strip()
        return found


def data_folder() -> str:
    """The user's own, across repositories."""
    return os.path.join(
        os.environ.get("XDG_DATA_HOME") or os.path.expanduser("~/.local/share"), "git-cairn"
    )


def personal_store() -> BareStore:
    return BareStore(os.path.join(data_folder(), "personal.git"))


def is_indexed(ref: str) -> bool:
    """A private store may hold other ledgers too, for what is bulky and is read only by name."""
    folder, _, name = ref.rpartition("/")
    return name in PUBLISHED and (folder + "/" == OWN or folder.startswith((FETCHED, SEEN)))
