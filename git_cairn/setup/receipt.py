"""What `init` changed outside cairn's own folder, so that `deinit` takes back that and nothing that a teammate did."""

from __future__ import annotations

import json
from contextlib import suppress
from pathlib import Path

from git_cairn.git.repository import Repository
from git_cairn.sync.state import RECEIPT


def exists(repo: Repository) -> bool:
    return _path(repo).exists()


def read(repo: Repository, topic: str) -> list[str]:
    return _whole(repo).get(topic, [])


def note(repo: Repository, topic: str, *items: str) -> None:
    _path(repo).parent.mkdir(exist_ok=True)
    _path(repo).write_text(
        json.dumps({**_whole(repo), topic: list(dict.fromkeys([*read(repo, topic), *items]))})
    )


def discard(repo: Repository) -> None:
    _path(repo).unlink(missing_ok=True)


def _whole(repo: Repository) -> dict[str, list[str]]:
    with suppress(OSError, ValueError, TypeError):
        return dict(json.loads(_path(repo).read_bytes()))
    return {}


def _path(repo: Repository) -> Path:
    return Path(repo.common_dir, "cairn", RECEIPT)
