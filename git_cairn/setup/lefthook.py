"""Living beside lefthook, which writes its hooks anew whenever its settings change."""

import os

from git_cairn.git.repository import Repository

_MARK = b"call_lefthook"


def restore_lines(repo: Repository) -> None:
    """Put cairn's line back into the hooks that lefthook wrote. Any hook that is left calls it."""
    signs = ("info/lefthook.checksum", "cairn/hooks")
    if not all(os.path.exists(os.path.join(repo.common_dir, path)) for path in signs):
        return
    from pathlib import Path

    from git_cairn.setup import hook_file, shims

    for hook in shims.HOOKS:
        path = Path(repo.common_dir, "hooks", hook)
        lacks_line = _MARK in hook_file.read(path) and not hook_file.has_line(path, hook)
        if lacks_line and hook_file.can_take_line(path):
            hook_file.insert_line(path, hook)
