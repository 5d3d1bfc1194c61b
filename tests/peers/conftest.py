import os
import shutil
import sys
from pathlib import Path

import pytest

from tests.peers.stand_ins import Programs


@pytest.fixture
def programs(home, tmp_path):
    """PATH holds only these, git and this installation, so that no real agent or scheduler can be
    reached.
    """
    made = Programs(tmp_path / "bin")
    (made.folder / "git").symlink_to(shutil.which("git"))
    (made.folder / "git-cairn").symlink_to(Path(sys.executable).with_name("git-cairn"))
    for name in ("test", "sleep", "cp"):
        (made.folder / name).symlink_to(shutil.which(name))
    os.environ["PATH"] = str(made.folder)
    return made
