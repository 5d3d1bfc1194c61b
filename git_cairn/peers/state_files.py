"""Small files of state, which a reader never sees half-written."""

from __future__ import annotations

import dataclasses
import json
import os
from typing import Any, TypeVar

from git_cairn.errors import CairnError
from git_cairn.system import write_atomically

Value = TypeVar("Value")


def write(path: str, value: Any) -> None:
    write_atomically(path, json.dumps(dataclasses.asdict(value), indent=1).encode())


def read(path: str, kind: type[Value]) -> Value:
    """Return a dataclass of that kind. Fields that a later version added are passed over."""
    known = vars(kind)["__dataclass_fields__"]
    try:
        with open(path, "rb") as file:
            return kind(**{key: value for key, value in json.load(file).items() if key in known})
    except (ValueError, TypeError, AttributeError):
        raise CairnError(f"{path} is damaged; delete it") from None


def list_names(folder: str) -> list[str]:
    return sorted(os.listdir(folder)) if os.path.isdir(folder) else []


def read_last_lines(path: str, count: int, reach: int = 16_000) -> list[str]:
    """Return the last lines that are not blank, among the file's last `reach` bytes."""
    if not os.path.isfile(path):
        return []
    with open(path, "rb") as file:
        file.seek(max(0, os.path.getsize(path) - reach))
        lines = file.read(reach).decode(errors="replace").split("\n")
    return [line for line in lines if line.strip()][-count:]
