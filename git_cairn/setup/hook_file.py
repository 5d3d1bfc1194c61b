"""One hook's file: putting cairn's line into it beside whatever is there, and taking the line out again."""

import os
import re
from pathlib import Path

from git_cairn.system import write_atomically

MARK = "# git cairn"
_SHEBANG = "#!/bin/sh\n"
_OURS = f"{MARK} wrote this file, and `git cairn deinit` removes it.\n"
_ASIDE = "-before-cairn"
_SHELL = re.compile(rb"#![ \t]*\S*/(env[ \t]+(-S[ \t]+)?)?(ba|da|z|k)?sh\b")


def line(hook: str, *, with_input: bool = False) -> str:
    """It names no path of this machine, and does nothing in a clone where `init` has not run."""
    quiet = "" if with_input else " </dev/null"
    shim = f'"$(git rev-parse --git-common-dir)/cairn/hooks/{hook}"'
    return f'cairn_hook={shim}; [ ! -f "$cairn_hook" ] || sh "$cairn_hook" "$@"{quiet} || exit {MARK}\n'


def read(path: Path) -> bytes:
    return path.read_bytes() if path.is_file() else b""


def has_line(path: Path, hook: str) -> bool:
    return (
        re.search(rb"(?m)^[^#\n]*(/cairn/hooks/|cairn hook )%s\b" % hook.encode(), read(path))
        is not None
    )


def is_ours(path: Path) -> bool:
    return _OURS.encode() in read(path)


def takes_a_line(path: Path) -> bool:
    """Git gives a script with no first line to the shell. A link leads to a file that others use too."""
    text = read(path)
    is_shell = _SHELL.match(text) and b"\n" in text if text.startswith(b"#!") else b"\0" not in text
    return bool(is_shell) and path.is_file() and not path.is_symlink() and os.access(path, os.X_OK)


def create(path: Path, hook: str) -> None:
    _write(path, (_SHEBANG + _OURS + line(hook, with_input=True)).encode(), 0o755)


def insert(path: Path, hook: str) -> None:
    """At the top, since a script may end in `exec` or `exit`. It leaves stdin to the script."""
    text = read(path)
    start = text.find(b"\n") + 1 if text.startswith(b"#!") else 0
    if text.startswith(b"#!") and not start:
        text, start = text + b"\n", len(text) + 1
    _write(path, text[:start] + line(hook).encode() + text[start:], path.stat().st_mode)


def wrap(path: Path, hook: str) -> None:
    """Move the hook aside, and run it after cairn's line.

    It is run through a folder of links, so that it still has its own name and its neighbours.
    """
    aside, links = path.with_name(path.name + _ASIDE), _links(path)
    if os.path.lexists(aside):
        os.rename(aside, f"{aside}.{aside.lstat().st_mtime_ns}")
    os.rename(path, aside)
    links.mkdir(exist_ok=True)
    (links / path.name).unlink(missing_ok=True)
    for name, target in {
        **{item.name: item.name for item in path.parent.iterdir()},
        path.name: aside.name,
    }.items():
        if not os.path.lexists(links / name):
            (links / name).symlink_to(Path("..", path.parent.name, target))
    theirs = f'"${{0%/*}}{_ASIDE}/{path.name}"'
    _write(
        path,
        f'{_SHEBANG}{_OURS}{line(hook)}[ ! -x {theirs} ] || exec {theirs} "$@" {MARK}\n'.encode(),
        0o755,
    )


def is_changed(path: Path) -> bool:
    return not path.is_symlink() and _without_ours(read(path)) != read(path)


def undo(path: Path) -> None:
    """What the user has added to a file of cairn's since then stays."""
    text = read(path)
    rest = _without_ours(text)
    wrapped = re.search(rb'exec "\$\{0%%/\*\}%s/([\w.-]+)"' % _ASIDE.encode(), text)
    aside = path.with_name(wrapped[1].decode() + _ASIDE) if wrapped else None
    if not (is_ours(path) and rest == _SHEBANG.encode()):
        if wrapped:
            rest = text.replace(line(path.name.partition(".")[0]).encode(), b"")
        return _write(path, rest, path.stat().st_mode)
    path.unlink()
    if aside and os.path.lexists(aside):
        os.rename(aside, path)
    links = _links(path)
    if links.is_dir() and not any(path.parent.glob(f"*{_ASIDE}")):
        for link in filter(Path.is_symlink, links.iterdir()):
            link.unlink()
        if not any(links.iterdir()):
            links.rmdir()
    return None


def _without_ours(text: bytes) -> bytes:
    return re.sub(rb"(?m)^(cairn_hook=|\[ ! -x ).* %s\r?\n" % MARK.encode(), b"", text).replace(
        _OURS.encode(), b""
    )


def _links(path: Path) -> Path:
    return path.parent.with_name(path.parent.name + _ASIDE)


def _write(path: Path, text: bytes, mode: int) -> None:
    """A shell reads its script as it goes, so one that is running must keep the old file."""
    path.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(path, text, mode)
