"""A small project whose history gives reasons, and an agent at work in it."""

from tests.agents import hosts

UPLOAD = """\
import time


def send(data):
    response = post(data, timeout=30)
    return response.status


def checksum(data):
    return hashlib.md5(data).hexdigest()
"""
TIMEOUT_MESSAGE = """\
Shorten the upload timeout to 5 seconds

This only touches send. The gateway drops idle sockets after 6 s, so we must give up before it does.

Signed-off-by: Test User <test@example.com>
"""
CACHE = """\
def send(data):
    if data in UPLOAD_CACHE:
        return UPLOAD_CACHE[data]
"""


def replace(repo, message, old, new, path="upload.py"):
    """Commit one replacement, and return the commit."""
    text = (repo.path / path).read_text()
    assert old in text
    return repo.commit(message, {path: text.replace(old, new)})


def start_project(repo):
    """Return the commit that explains `send`, and the one that explains `checksum`."""
    repo.commit("wip", {"upload.py": UPLOAD})
    timeout = replace(repo, TIMEOUT_MESSAGE, "timeout=30", "timeout=5")
    digest = replace(repo, "Hash with SHA-256\n\nMD5 fails on FIPS machines.", "md5", "sha256")
    return timeout, digest


def try_and_revert(repo):
    """Return a commit that adds a cache, and its revert."""
    attempt = replace(repo, "Cache the responses of uploads", "def send(data):\n", CACHE)
    repo.git("revert", "--no-edit", attempt)
    message = repo.git("log", "-1", "--format=%B")
    repo.git("commit", "--amend", "-qm", f"{message}\n\nIt leaked one tenant's data to another.")
    return attempt, repo.git("rev-parse", "HEAD")


def find(repo, *args, **options):
    return [hit["id"] for hit in repo.json("recall", "--in", "history", *args, **options)]


def told(repo, *args, **fields):
    """What a hook says once the index is up to date, which a busy machine may delay."""
    find(repo)
    return hosts.told(repo, *args, **fields)


def read(repo, session, path="upload.py", **span):
    tool_input = {"file_path": str(repo.path / path), **span}
    return told(repo, "post-tool", session, tool_name="Read", tool_input=tool_input)


def edit(repo, session, old, new, path="upload.py"):
    """Make an edit as Claude Code does, and return what it is told. The file is then put back."""
    before = (repo.path / path).read_text()
    assert old in before
    repo.write({path: before.replace(old, new, 1)})
    tool_input = {"file_path": str(repo.path / path), "old_string": old, "new_string": new}
    reply = told(repo, "post-tool", session, tool_name="Edit", tool_input=tool_input)
    repo.write({path: before})
    return reply


def undo_on_a_branch(repo):
    """Return the attempt that a branch repeats, its revert, and a rename on that branch."""
    start_project(repo)
    attempt, revert = try_and_revert(repo)
    repo.commit("wip", {"CLAUDE.md": "Ask @everyone before changing `checksum()`.\n"})
    repo.git("switch", "-qc", "changes")
    replace(repo, "Speed up", "def send(data):\n", CACHE)
    return attempt, revert, replace(repo, "Rename", "checksum", "digest")
