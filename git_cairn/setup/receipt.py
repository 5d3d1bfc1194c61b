"""What `init` changed outside cairn's own folder, so that `deinit` takes back only that."""

from __future__ import annotations

import json
from contextlib import suppress
from pathlib import Path

from git_cairn.git.repository import Repository
from git_cairn.sync.state import RECEIPT


def exists(repo: Repository) -> bool:
    return _get_path(repo).exists()


def read(repo: Repository, topic: str) -> list[str]:
    return _load_file(repo).get(topic, [])


def note(repo: Repository, topic: str, *items: str) -> None:
    noted = list(dict.fromkeys([*read(repo, topic), *items]))
    path = _get_path(repo)
    path.parent.mkdir(exist_ok=True)
    path.write_text(json.dumps({**_load_file(repo), topic: noted}))


def discard(repo: Repository) -> None:
    _get_path(repo).unlink(missing_ok=True)


def _load_file(repo: Repository) -> dict[str, list[str]]:
    with suppress(OSError, ValueError, TypeError):
        return dict(json.loads(_get_path(repo).read_bytes()))
    return {}


def _get_path(repo: Repository) -> Path:
    return Path(repo.common_dir, "cairn", RECEIPT)
