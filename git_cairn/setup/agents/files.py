"""Another program's settings file, whose encoding, line ends and permissions must survive."""

import codecs
import os
import stat
from pathlib import Path

from git_cairn.system import write_atomically


def format_path(path: Path, root: Path | None) -> str:
    """Return the path from the project's root or, with no root, from the user's home."""
    if root:
        return path.relative_to(root).as_posix()
    if path.is_relative_to(Path.home()):
        return f"~/{path.relative_to(Path.home()).as_posix()}"
    return str(path)


def is_outside(path: Path, root: Path | None) -> bool:
    """Whether a link leads out of the work tree or into git's own files.

    The user's own files, which have no root, may lead anywhere.
    """
    if root is None:
        return False
    real = Path(os.path.realpath(path))
    return not real.is_relative_to(root.resolve()) or real.is_relative_to(root.resolve() / ".git")


def read(path: Path) -> str:
    return path.read_text(encoding="utf-8-sig") if path.exists() else ""


def write(path: Path, text: str) -> None:
    real = path.resolve()
    old = b""
    mode = None
    if real.exists():
        old = real.read_bytes()
        mode = stat.S_IMODE(real.stat().st_mode)
    encoding = "utf-8-sig" if old.startswith(codecs.BOM_UTF8) else "utf-8"
    if b"\r\n" in old:
        text = text.replace("\n", "\r\n")
    real.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(real, text.encode(encoding), mode)


def delete(path: Path, root: Path | None) -> None:
    """Delete the file, and the folders that held nothing else."""
    path.unlink()
    for folder in path.parents:
        if folder in (root, Path.home()) or folder.is_symlink() or any(folder.iterdir()):
            break
        folder.rmdir()


def choose_backup_path(path: Path) -> Path:
    """Return a name that overwrites no earlier backup."""
    backup = path.with_name(f"{path.name}.bak")
    number = 0
    while os.path.lexists(backup):
        number += 1
        backup = path.with_name(f"{path.name}.{number}.bak")
    return backup
