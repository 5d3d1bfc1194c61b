import re
import textwrap

import pytest

from tests.sandbox import PROJECT


def read_scripts(title):
    """Return the shell blocks of one section of the page."""
    sections = (PROJECT / "docs/how-to.md").read_text(encoding="utf-8").split("\n## ")
    [section] = [text for text in sections if text.startswith(title)]
    return [textwrap.dedent(block) for block in re.findall(r"(?s)```sh\n(.*?)```", section)]


@pytest.mark.posix
def test_the_steps_for_a_secret_erase_it_and_refuse_it_next_time(box, repo, origin):
    secret = "acme-" + "5f" * 16
    repo.remember(f"Staging takes {secret}")
    repo.cairn("sync")
    repo.write({"leaked.txt": f"{secret}\n"})
    own_config = {"GIT_CONFIG_GLOBAL": str(box.path / "gitconfig")}
    box.write({"gitconfig": "[include]\npath = ~/.gitconfig\n"})
    for script in read_scripts("Remove a secret"):
        repo.run("sh", "-ec", script, env=own_config)
    teammate = box.clone(origin, "teammate")
    teammate.cairn("sync")
    assert secret not in teammate.cairn("export", "--all").stdout
    repo.cairn("remember", f"Staging takes {secret}", env=own_config, code=3)


@pytest.mark.posix
def test_the_steps_for_leaving_leave_nothing_behind(repo, origin):
    repo.cairn("init")
    repo.remember("Retry uploads")
    repo.cairn("sync")
    assert "cairn" in origin.git("for-each-ref")
    repo.cairn("deinit")
    for script in read_scripts("Leave"):
        repo.run("sh", "-ec", script)
    assert "cairn" not in repo.git("for-each-ref") + origin.git("for-each-ref")
    assert "cairn" not in repo.git("config", "--local", "--get-regexp", "fetch|notes|alias|cairn")
    assert not (repo.path / ".git/cairn").exists()
