"""Another program's settings file, read and written so that its encoding, line ends and permissions survive."""

import codecs
import itertools
import os
import stat
from pathlib import Path

from git_cairn.system import write_atomically


def shown(path: Path, root: Path | None) -> str:
    if root:
        return path.relative_to(root).as_posix()
    return f"~/{path.relative_to(Path.home())}" if path.is_relative_to(Path.home()) else str(path)


def leaves(path: Path, root: Path | None) -> bool:
    """Whether a link leads out of the work tree or into git's own files. The user's files may lead anywhere."""
    real = Path(os.path.realpath(path))
    return root is not None and (
        not real.is_relative_to(root.resolve()) or real.is_relative_to(root.resolve() / ".git")
    )


def read(path: Path) -> str:
    return path.read_text(encoding="utf-8-sig") if path.exists() else ""


def write(path: Path, text: str) -> None:
    real = path.resolve()
    old = real.read_bytes() if real.exists() else b""
    real.parent.mkdir(parents=True, exist_ok=True)
    mode = stat.S_IMODE(real.stat().st_mode) if real.exists() else None
    encoding = "utf-8-sig" if old.startswith(codecs.BOM_UTF8) else "utf-8"
    if b"\r\n" in old:
        text = text.replace("\n", "\r\n")
    write_atomically(real, text.encode(encoding), mode)


def delete(path: Path, root: Path | None) -> None:
    """With the folders that held nothing else."""
    path.unlink()
    for folder in path.parents:
        if folder in (root, Path.home()) or folder.is_symlink() or any(folder.iterdir()):
            break
        folder.rmdir()


def backup_path(path: Path) -> Path:
    """A name that overwrites no earlier backup."""
    names = (
        path.with_name(f"{path.name}{f'.{number}' if number else ''}.bak")
        for number in itertools.count()
    )
    return next(name for name in names if not os.path.lexists(name))
