"""One hook's file: putting cairn's line into it beside whatever is there, and taking it out."""

import os
import re
from pathlib import Path

from git_cairn.system import write_atomically

MARK = "# git cairn"
_SHEBANG = "#!/bin/sh\n"
_OURS = f"{MARK} wrote this file, and `git cairn deinit` removes it.\n"
_ASIDE = "-before-cairn"
_SHELL = re.compile(rb"#![ \t]*\S*/(env[ \t]+(-S[ \t]+)?)?(ba|da|z|k)?sh\b")
_OUR_LINES = re.compile(rb"(?m)^(cairn_hook=|\[ ! -x ).* %s\r?\n" % MARK.encode())
_CALL_OF_WRAPPED = re.compile(rb'exec "\$\{0%%/\*\}(?:%s)?/([\w.-]+)"' % _ASIDE.encode())


def make_line(hook: str, *, with_input: bool = False) -> str:
    """Return the line that runs a hook's shim.

    It names no path of this machine, and does nothing in a clone where `init` has not run.
    """
    shim = f'"$(git rev-parse --git-common-dir)/cairn/hooks/{hook}"'
    call = 'sh "$cairn_hook" "$@"'
    if not with_input:
        call += " </dev/null"
    return f'cairn_hook={shim}; [ ! -f "$cairn_hook" ] || {call} || exit {MARK}\n'


def read(path: Path) -> bytes:
    return path.read_bytes() if path.is_file() else b""


def has_line(path: Path, hook: str) -> bool:
    pattern = rb"(?m)^[^#\n]*(/cairn/hooks/|cairn hook )%s\b" % hook.encode()
    return re.search(pattern, read(path)) is not None


def is_ours(path: Path) -> bool:
    return _OURS.encode() in read(path)


def is_changed(path: Path) -> bool:
    return not path.is_symlink() and _strip_ours(read(path)) != read(path)


def can_take_line(path: Path) -> bool:
    """Whether it is a shell script of this hook's own. A link leads to one that others use too."""
    if path.is_symlink() or not (path.is_file() and os.access(path, os.X_OK)):
        return False
    text = read(path)
    if text.startswith(b"#!"):
        return _SHELL.match(text) is not None and b"\n" in text
    # Git gives a script with no such first line to the shell.
    return b"\0" not in text


def create(path: Path, hook: str) -> None:
    _write_script(path, (_SHEBANG + _OURS + make_line(hook, with_input=True)).encode(), 0o755)


def insert_line(path: Path, hook: str) -> None:
    """Put the line at the top, since a script may end in `exec`. It leaves stdin to the script."""
    shebang = b""
    rest = read(path)
    if rest.startswith(b"#!"):
        shebang, _, rest = rest.partition(b"\n")
        shebang += b"\n"
    _write_script(path, shebang + make_line(hook).encode() + rest, path.stat().st_mode)


def wrap(path: Path, hook: str) -> None:
    """Move the hook aside, and run it after cairn's line.

    It moves to a folder beside the hooks that has links to the other files. There it keeps its
    name and its neighbours and, if it is a link, the very target that `readlink` gave before.
    Where links cannot be made it is only renamed, and keeps its neighbours but not its name.
    """
    aside = path.with_name(path.name + _ASIDE)
    links = _get_links_folder(path)
    moved = links / path.name
    if _is_link_to(aside, moved):
        os.replace(moved, aside)
    if os.path.lexists(aside):
        os.rename(aside, f"{aside}.{aside.lstat().st_mtime_ns}")
    if _can_make_links(path.parent):
        _move_among_links(path, aside)
        theirs = f'"${{0%/*}}{_ASIDE}/{path.name}"'
    else:
        os.rename(path, aside)
        theirs = f'"${{0%/*}}/{aside.name}"'
    call = f'[ ! -x {theirs} ] || exec {theirs} "$@" {MARK}\n'
    _write_script(path, (_SHEBANG + _OURS + make_line(hook) + call).encode(), 0o755)


def _can_make_links(folder: Path) -> bool:
    """Whether the system and the file system allow it. Windows does so only in Developer Mode."""
    trial = folder / f".link{_ASIDE}-{os.getpid()}"
    try:
        trial.symlink_to(".")
        trial.unlink()
    except OSError:
        return False
    return True


def _move_among_links(path: Path, aside: Path) -> None:
    links = _get_links_folder(path)
    links.mkdir(exist_ok=True)
    os.replace(path, links / path.name)
    for item in path.parent.iterdir():
        if not os.path.lexists(links / item.name):
            (links / item.name).symlink_to(Path("..", path.parent.name, item.name))
    # It shows whoever looks among the hooks where theirs has gone.
    aside.symlink_to(Path("..", links.name, path.name))


def is_link_behind_link(path: Path) -> bool:
    """Whether an earlier release runs a linked hook through another link."""
    aside = path.with_name(path.name + _ASIDE)
    return aside.is_symlink() and _is_link_to(_get_links_folder(path) / path.name, aside)


def rewrap(path: Path) -> None:
    """Put a hook that `is_link_behind_link` in the place of that other link."""
    aside = path.with_name(path.name + _ASIDE)
    links = _get_links_folder(path)
    os.replace(aside, links / path.name)
    aside.symlink_to(Path("..", links.name, path.name))


def undo(path: Path) -> None:
    """Take cairn out of a hook. What the user has added to a file of cairn's since then stays."""
    text = read(path)
    rest = _strip_ours(text)
    wrapped = _CALL_OF_WRAPPED.search(text)
    if is_ours(path) and rest == _SHEBANG.encode():
        path.unlink()
        if wrapped:
            _bring_back(path, wrapped[1].decode().removesuffix(_ASIDE))
        return
    if wrapped:
        hook = path.name.partition(".")[0]
        rest = text.replace(make_line(hook).encode(), b"")
    _write_script(path, rest, path.stat().st_mode)


def _bring_back(path: Path, name: str) -> None:
    """Put the hook that was wrapped under that name at `path`. The last one takes the links."""
    aside = path.with_name(name + _ASIDE)
    links = _get_links_folder(path)
    if _is_link_to(aside, links / name):
        aside.unlink()
        os.rename(links / name, path)
        # Another wrapped hook may use it as a neighbour.
        (links / name).symlink_to(Path("..", path.parent.name, path.name))
    elif os.path.lexists(aside):
        os.rename(aside, path)
    if links.is_dir() and not any(path.parent.glob(f"*{_ASIDE}")):
        for link in filter(Path.is_symlink, links.iterdir()):
            link.unlink()
        if not any(links.iterdir()):
            links.rmdir()


def _is_link_to(link: Path, target: Path) -> bool:
    """Whether it is one of the links that cairn makes between the two folders."""
    expected = Path("..", target.parent.name, target.name)
    return link.is_symlink() and link.readlink() == expected and os.path.lexists(target)


def _strip_ours(text: bytes) -> bytes:
    return _OUR_LINES.sub(b"", text).replace(_OURS.encode(), b"")


def _get_links_folder(path: Path) -> Path:
    return path.parent.with_name(path.parent.name + _ASIDE)


def _write_script(path: Path, text: bytes, mode: int) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    # A shell reads its script as it goes, so one that is running must keep the old file.
    write_atomically(path, text, mode)
