"""Where a model's files are: in a folder that the user names, or downloaded from the Hugging Face hub."""

from __future__ import annotations

import os
import re

from git_cairn.errors import CairnError
from git_cairn.system import hold_lock
from git_cairn.text import one_line

_HUB_NAME = r"\w[\w.-]*/\w[\w.-]*"


def cache() -> str:
    return os.path.join(
        os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"), "git-cairn", "models"
    )


def on_hub(name: str) -> bool:
    """`owner/name` is never a folder, or a repository could put its own files in a model's place."""
    return not name.startswith(("/", "~", ".")) and re.fullmatch(_HUB_NAME, name) is not None


def folder_of(name: str) -> str:
    return (
        os.path.join(cache(), name.replace("/", "--")) if on_hub(name) else os.path.expanduser(name)
    )


def obtain(name: str, files: list[str], remedy: str) -> str:
    """The model's folder, downloaded first if need be. The hub's client shows a progress bar on a terminal."""
    folder = folder_of(name)
    if os.path.isdir(folder):
        return folder
    if not on_hub(name):
        raise CairnError(f"there is no model folder {name}; {remedy}")
    import huggingface_hub

    huggingface_hub.logging.set_verbosity_error()  # type: ignore[no-untyped-call]
    try:
        os.makedirs(cache(), exist_ok=True)
        with hold_lock(f"{folder}.lock"):
            if not os.path.isdir(folder):
                _download(name, files, folder)
    except (
        Exception
    ) as error:  # the client raises its own, httpx's and the system's, with no common base
        raise CairnError(
            f"could not download {name} ({one_line(str(error), 120)}); {remedy}"
        ) from error
    return folder


def _download(name: str, files: list[str], folder: str) -> None:
    from tempfile import TemporaryDirectory

    from huggingface_hub import snapshot_download

    with TemporaryDirectory(dir=cache()) as scratch:
        os.rename(
            snapshot_download(name, allow_patterns=files, local_dir=os.path.join(scratch, "model")),
            folder,
        )
