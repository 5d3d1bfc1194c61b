"""Where a model's files are: in a folder that the user names, or downloaded from Hugging Face."""

import os
import re
from collections.abc import Callable

from git_cairn.errors import CairnError
from git_cairn.system import hold_lock, locate_user_folder
from git_cairn.text import one_line

_HUB_NAME = r"\w[\w.-]*/\w[\w.-]*"

Download = Callable[[list[str]], object]
"""Downloads those of the named files that the model has."""


def locate_cache() -> str:
    return os.path.join(locate_user_folder("cache"), "models")


def is_hub_name(name: str) -> bool:
    """Return whether a name is `owner/name`.

    That is never taken for a folder, or a repository could put its own files in a model's place.
    """
    return not name.startswith(("/", "~", ".")) and re.fullmatch(_HUB_NAME, name) is not None


def locate_model(name: str) -> str:
    if is_hub_name(name):
        return os.path.join(locate_cache(), name.replace("/", "--"))
    return os.path.expanduser(name)


def obtain(name: str, fill_folder: Callable[[str, Download], object], remedy: str) -> str:
    """Return a model's folder. If it is missing, `fill_folder` first chooses what to download.

    The folder appears whole or not at all. The hub's client shows a progress bar on a terminal.
    """
    folder = locate_model(name)
    if os.path.isdir(folder):
        return folder
    if not is_hub_name(name):
        raise CairnError(f"there is no model folder {name}; {remedy}")
    try:
        os.makedirs(locate_cache(), exist_ok=True)
        with hold_lock(f"{folder}.lock"):
            if not os.path.isdir(folder):
                _download(name, fill_folder, folder)
    # The client raises its own errors, httpx's and the system's, with no common base.
    except Exception as error:
        cause = one_line(str(error), 120)
        raise CairnError(f"could not download {name} ({cause}); {remedy}") from error
    return folder


def discard(name: str) -> None:
    """Remove what was downloaded of a hub's model, so that it can be downloaded again."""
    import shutil

    assert is_hub_name(name)
    shutil.rmtree(locate_model(name), ignore_errors=True)


def _download(name: str, fill_folder: Callable[[str, Download], object], folder: str) -> None:
    from tempfile import TemporaryDirectory

    import huggingface_hub

    huggingface_hub.logging.set_verbosity_error()  # type: ignore[no-untyped-call]
    on_hub = huggingface_hub.list_repo_files(name)
    with TemporaryDirectory(dir=locate_cache()) as scratch:
        draft = os.path.join(scratch, "model")
        os.mkdir(draft)

        def download(files: list[str]) -> None:
            for file in files:
                if file in on_hub:
                    huggingface_hub.hf_hub_download(name, file, local_dir=draft)

        fill_folder(draft, download)
        os.rename(draft, folder)
