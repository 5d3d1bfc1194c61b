import re

from tests.sandbox import PROJECT


def test_the_session_in_the_readme_is_what_a_terminal_shows(repo):
    def without_ids(text):
        return re.sub(r"\b[0-9a-f]{8,12}\b", "ID", text).strip()

    [session] = re.findall(
        r"(?s)```console\n(.*?)```", (PROJECT / "README.md").read_text(encoding="utf-8")
    )
    steps = re.findall(r"(?ms)^\$ (.*?)\n(.*?)(?=^\$ |\Z)", session)
    assert len(steps) > 5
    repo.cairn("init")
    for command, shown in steps:
        assert without_ids(repo.run("sh", "-c", f"exec 2>&1; {command}").stdout) == without_ids(
            shown
        ), command
