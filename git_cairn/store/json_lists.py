"""Short lists of places on this machine, kept as JSON files."""

from __future__ import annotations

import json
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple, TypeVar

from git_cairn.errors import CairnError
from git_cairn.system import hold_lock, write_atomically

Item = TypeVar("Item", bound=NamedTuple)


def read(path: str, make: Callable[..., Item]) -> list[Item]:
    try:
        with open(path, "rb") as file:
            return [make(**fields) for fields in json.load(file)]
    except FileNotFoundError:
        return []
    except (ValueError, TypeError):
        raise CairnError(
            f"{path} is damaged; mend it, or delete it and add its folders again"
        ) from None


@contextmanager
def edit(path: str, make: Callable[..., Item]) -> Iterator[list[Item]]:
    """Yield the list under a lock. Whatever is done to it is saved whole, or not at all."""
    os.makedirs(os.path.dirname(path), exist_ok=True)
    with hold_lock(f"{path}.lock"):
        items = read(path, make)
        yield items
        write_atomically(path, json.dumps([item._asdict() for item in items], indent=2).encode())
