import json
import shutil
from importlib import metadata

from git_cairn.setup import github
from tests.review.runner import ACTION
from tests.sandbox import PROJECT, TOOLS, need


def kinds(outcomes):
    return [outcome.kind for outcome in outcomes]


def test_actionlint_passes_on_the_workflow_and_on_its_use_of_action_yml(repo):
    actionlint = need(
        shutil.which("actionlint", path=TOOLS / "actionlint/bin"), "actionlint is not installed"
    )
    repo.cairn("init", "--for", "github", "--no-model", "--no-hooks")
    written = (repo.path / github.PATH).read_text()
    assert written.partition("\n")[2] in (PROJECT / "docs/action.md").read_text()
    inputs = "".join(f"          {name}: x\n" for name in ACTION["inputs"])
    outputs = "".join(
        f"      - run: echo '${{{{ steps.cairn.outputs.{name} }}}}'\n" for name in ACTION["outputs"]
    )
    local = written.replace(
        github.PLACEHOLDER, f"./\n        id: cairn\n        with:\n{inputs}{outputs}"
    )
    repo.write(
        {".github/workflows/local.yml": local, "action.yml": (PROJECT / "action.yml").read_text()}
    )
    repo.run(actionlint)
    repo.write({".github/workflows/local.yml": local.replace("max-size", "size")})
    repo.run(actionlint, code=1)


def test_the_workflow_is_written_once_and_an_edited_one_is_left_alone(repo):
    path = repo.path / github.PATH
    assert (
        kinds(github.install(repo.path, dry_run=True)) == ["changed", "advice"]
        and not path.exists()
    )
    github.install(repo.path)
    path.write_text(
        path.read_text().replace(github.PLACEHOLDER, "someone/git-cairn@v1"), newline="\r\n"
    )
    assert github.install(repo.path) == []
    path.write_text(path.read_text() + "        with: {fail-on-drift: true}\n")
    assert kinds(github.install(repo.path)) == kinds(github.uninstall(repo.path)) == ["advice"]
    github.install(repo.path, force=True)
    assert "fail-on-drift" in path.with_name("cairn.yml.bak").read_text()
    assert kinds(github.uninstall(repo.path)) == ["changed"] and not path.exists()


def test_it_uses_the_commit_that_cairn_was_installed_from(tmp_path, monkeypatch):
    monkeypatch.setattr(metadata, "distribution", lambda _: metadata.PathDistribution(tmp_path))
    for url, source in (
        ("https://github.com/someone/git-cairn.git", "someone/git-cairn@abc123"),
        ("ssh://git@github.com/someone/cairn", "someone/cairn@abc123"),
        ("https://forge.example/someone/git-cairn", github.PLACEHOLDER),
    ):
        (tmp_path / "direct_url.json").write_text(
            json.dumps({"url": url, "vcs_info": {"commit_id": "abc123"}})
        )
        assert github.find_action_source() == source


def test_actionlint_passes_on_the_recipe_for_forks(repo):
    actionlint = need(
        shutil.which("actionlint", path=TOOLS / "actionlint/bin"), "actionlint is not installed"
    )
    section = (PROJECT / "docs/action.md").read_text().partition("### Forks")[2]
    recipe = section.partition("```yaml\n")[2].partition("```")[0]
    assert "workflow_run" in recipe
    repo.write({".github/workflows/cairn-forks.yml": recipe})
    repo.run(actionlint)
