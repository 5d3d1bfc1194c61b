"""Handoffs saved and resumed in this process, which is quicker than a command each."""

from git_cairn.handoffs import lookup, resumption, writer
from git_cairn.memories.draft import Draft
from git_cairn.memories.remember import remember
from git_cairn.store.store import Store


def document(title="Retry uploads", extra=""):
    return (
        f"# {title}\n\n## Goal\nUploads survive a dropped connection.\n\n## Current state\n"
        "The loop works.\n\n"
        f"## Next steps\n- Add backoff\n{extra}"
    )


def opened(repo):
    return Store.open(str(repo.path))


def save(repo, text=None, **options):
    with opened(repo) as store:
        return writer.save(store, text or document(), writer.Options(gh=False, **options)).handoff


def choose(repo, name=None, **options):
    with opened(repo) as store:
        return lookup.choose(store, name, **options)


def titles(repo, **options):
    with opened(repo) as store:
        return [handoff.title for handoff in lookup.list_handoffs(store, **options)]


def resume(repo, name=None, peek=True):
    with opened(repo) as store:
        return resumption.resume(store, lookup.choose(store, name), peek=peek)


def changes(repo, name=None):
    """By kind, with `!` before those that are warnings."""
    return {"!" * one.warning + one.kind: list(one.details) for one in resume(repo, name).changes}


def keep(repo, text, **fields):
    with opened(repo) as store:
        return remember(store, Draft(text, **fields)).entry.id
