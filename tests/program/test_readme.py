from tests.program.shown_sessions import mask, read_steps, run_steps


def test_the_session_in_the_readme_is_what_a_terminal_shows(repo):
    steps = read_steps("README.md")
    assert len(steps) > 5
    repo.cairn("init")
    assert mask(run_steps(repo, steps)) == mask(steps)


def test_the_tutorial_is_what_a_terminal_shows(box):
    steps = read_steps("docs/tutorial.md")
    assert len(steps) > 20
    box.env["XDG_DATA_HOME"] = str(box.path / "data")
    assert mask(run_steps(box, steps)) == mask(steps)
