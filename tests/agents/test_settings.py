"""`init --for` edits files that belong to other programs and to the user."""

import json
import tomllib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from git_cairn.agents import jsonc
from git_cairn.errors import NeedsRepository, WrongUsage
from git_cairn.setup.agents.checks import check_agents
from git_cairn.setup.agents.install import install, uninstall
from git_cairn.setup.agents.launcher import plan_alias
from git_cairn.setup.agents.targets import NAMES

THEIRS = {
    ".claude/settings.json": """\
// Shared by the team.
{
    "model": "opus", // "quoted", with a } in it
    "hooks": {
        "Stop": [
       {"hooks": [{"type": "command", "command": "say 'see https://example.com/*'"}]} /* theirs */
        ]
    }
}
""",
    ".mcp.json": '\ufeff{\r\n\t"mcpServers": {\r\n\t\t"db": {"command": "pg"}\r\n\t}\r\n}\r\n',
    ".gemini/settings.json": '{"theme": "été"}',
    ".cursor/hooks.json": (
        '{\n  "version": 1,\n  "hooks": {\n    "stop": [{"command": "./audit.sh"}]\n  }\n}\n'
    ),
    ".codex/config.toml": (
        '# Ours\nmodel = "o9"  # fast\n\n[mcp_servers.db]\ncommand = "pg"\n\n[tui]\nbell = true'
    ),
    ".zed/settings.json": '{\n  "tab_size": 2, // narrow\n  "languages": {"Go": {},},\n}\n',
    ".vscode/mcp.json": "{\n  // none yet\n}\n",
    ".agents/skills/deploy/SKILL.md": "Their skill\n",
    "AGENTS.md": "# Rules\n\nBe kind.\n",
}


def contents(root):
    return {
        str(path.relative_to(root)): path.is_file() and path.read_bytes()
        for path in root.rglob("*")
    }


def said(outcomes, kind):
    return "\n".join(outcome.message for outcome in outcomes if outcome.kind == kind)


def load(path):
    return jsonc.parse(path.read_text("utf-8-sig"), trailing_commas=True)


@pytest.mark.parametrize("files", [{}, THEIRS], ids=["empty", "lived-in"])
def test_setting_up_is_idempotent_and_reverses_to_the_byte(box, files):
    box.write(files)
    before = contents(box.path)
    planned = install(NAMES, box.path, dry_run=True)
    assert contents(box.path) == before
    assert install(NAMES, box.path) == planned
    assert not said(planned, "refused")
    after = contents(box.path)
    assert not said(install(NAMES, box.path), "changed")
    assert said(uninstall(box.path, dry_run=True), "changed")
    assert contents(box.path) == after
    uninstall(box.path)
    assert contents(box.path) == before


def test_each_host_gets_its_own_shape_beside_what_was_there(box):
    box.write(THEIRS)
    install(NAMES, box.path)
    claude = load(box.path / ".claude/settings.json")["hooks"]
    assert [group["hooks"][0]["command"][:3] for group in claude["Stop"]] == ["say", "git"]
    assert '"opus", // "quoted"' in (box.path / ".claude/settings.json").read_text()
    assert (
        load(box.path / ".gemini/settings.json")["hooks"]["BeforeAgent"][0]["hooks"][0]["timeout"]
        == 10_000
    )
    assert (
        "cursor post-tool"
        in load(box.path / ".cursor/hooks.json")["hooks"]["postToolUse"][0]["command"]
    )
    copilot = load(box.path / ".github/hooks/cairn.json")
    assert (copilot["version"], copilot["hooks"]["agentStop"][0]["timeoutSec"]) == (1, 10)
    assert (
        "antigravity prompt"
        in load(box.path / ".agents/hooks.json")["cairn"]["PreInvocation"][0]["command"]
    )
    servers = tomllib.loads((box.path / ".codex/config.toml").read_text())["mcp_servers"]
    assert servers == {
        "db": {"command": "pg"},
        "cairn": {"command": "git", "args": ["cairn", "mcp"]},
    }
    assert load(box.path / ".zed/settings.json")["context_servers"]["cairn"]["args"] == [
        "cairn",
        "mcp",
    ]
    windows = (box.path / ".mcp.json").read_bytes()
    assert windows.count(b"\n") == windows.count(b"\r\n")
    assert b'\r\n\t\t"cairn"' in windows


def test_what_the_user_adds_later_survives_removal(box):
    install(["claude", "codex", "agents-md"], box.path)
    settings = load(box.path / ".claude/settings.json")
    settings["hooks"]["Stop"][0]["hooks"].append({"command": "say done"})
    box.write({".claude/settings.json": json.dumps(settings)})
    for name, more in (".codex/config.toml", "\n# Bells\n[tui]\n"), ("AGENTS.md", "More\n"):
        box.write({name: (box.path / name).read_text() + more})
    skill = box.path / ".claude/skills/cairn-recall/SKILL.md"
    skill.write_text(skill.read_text().replace("the best 8", "our best"))
    assert "has been edited" in said(install(["claude"], box.path), "advice")
    uninstall(box.path)
    assert load(box.path / ".claude/settings.json") == {
        "hooks": {"Stop": [{"hooks": [{"command": "say done"}]}]}
    }
    assert (box.path / ".codex/config.toml").read_text() == "\n# Bells\n[tui]\n"
    assert (box.path / "AGENTS.md").read_text() == "More\n"
    assert [path.name for path in skill.parents[1].iterdir()] == ["cairn-recall"]


@pytest.mark.parametrize(
    ("name", "target", "text", "cause"),
    [
        (".claude/settings.json", "claude", '{\n"hooks": ', "line 2"),
        (".claude/settings.json", "claude", '{"a": 1,}', "line 1"),
        (".claude/settings.json", "claude", '{"hooks": []}', "hooks is not an object"),
        (".claude/settings.json", "claude", "[" * 100_000, "recursion"),
        (".mcp.json", "claude", "{}".encode("utf-16"), "utf-8"),
        (".codex/config.toml", "codex", "[unclosed", "line 1"),
    ],
    ids=["cut short", "trailing comma", "wrong shape", "deep", "utf-16", "toml"],
)
def test_a_file_that_does_not_parse_is_left_alone_until_forced(box, name, target, text, cause):
    box.write({name: text, f"{name}.bak": "an earlier backup"})
    broken = (box.path / name).read_bytes()
    refusal = said(install([target], box.path), "refused")
    assert name in refusal and cause in refusal and "--force" in refusal
    assert (box.path / name).read_bytes() == broken
    assert not said(install([target], box.path, force=True), "refused")
    assert "cairn" in (box.path / name).read_text()
    assert (box.path / f"{name}.1.bak").read_bytes() == broken
    assert (box.path / f"{name}.bak").read_text() == "an earlier backup"


def test_another_server_of_the_same_name_is_never_touched(box):
    box.write(
        {".mcp.json": (theirs := '{"mcpServers": {"cairn": {"url": "http://localhost:8000/mcp"}}}')}
    )
    assert "another MCP server named cairn" in said(
        install(["claude"], box.path, force=True), "refused"
    )
    uninstall(box.path)
    assert (box.path / ".mcp.json").read_text() == theirs


@pytest.mark.posix
def test_a_link_in_the_work_tree_cannot_lead_a_write_elsewhere(repo, home):
    (repo.path / "AGENTS.md").symlink_to(home / ".profile")
    assert "links out" in said(install(["agents-md"], repo.path), "refused")
    assert not (home / ".profile").exists()


@pytest.mark.posix
def test_global_settings_keep_their_links_permissions_and_chosen_folders(box, home, monkeypatch):
    monkeypatch.setenv("CODEX_HOME", str(box.path / "codex"))
    box.write({"dotfiles/claude.json": "{}\n"})
    (box.path / "dotfiles/claude.json").chmod(0o600)
    (home / ".claude.json").symlink_to(box.path / "dotfiles/claude.json")
    install(["claude", "codex"], None, user=True)
    assert (home / ".claude.json").is_symlink()
    assert (home / ".claude.json").stat().st_mode & 0o777 == 0o600
    assert "cairn" in load(home / ".claude.json")["mcpServers"]
    assert (box.path / "codex/hooks.json").exists()
    assert (home / ".agents/skills/cairn-recall/SKILL.md").exists()
    uninstall(None, user=True)
    assert load(home / ".claude.json") == {}
    assert sorted(path.name for path in home.iterdir()) == [".claude.json", ".gitconfig"]


def test_an_editor_with_no_project_file_gets_an_entry_to_paste(box):
    entry = json.loads(said(install(["claude-desktop"], box.path), "advice").partition("\n")[2])[
        "mcpServers"
    ]["cairn"]
    assert entry["command"].endswith("/git-cairn")
    assert entry["args"] == ["mcp", "--repo", str(box.path)]
    with pytest.raises(WrongUsage, match="choose from claude"):
        install(["emacs"], box.path)
    with pytest.raises(NeedsRepository, match="--global"):
        install(["claude"], None)


def test_doctor_points_past_the_limit_of_claudes_project_settings(box):
    for step in plan_alias(None):
        step.action()

    def states():
        return {finding.name: finding.state for finding in check_agents(box.path)}

    assert states() == {"agents": "ok"}
    install(["claude", "gemini"], box.path)
    assert states() == {"claude": "warn", "gemini": "ok"}
    assert (
        "plugin" in check_agents(box.path)[0].remedy
        and "--global" in check_agents(box.path)[0].remedy
    )
    install(["claude"], None, user=True)
    (box.path / ".agents/skills/cairn-recall/SKILL.md").unlink()
    assert states() == {"claude": "ok", "gemini": "warn"}
    box.write({".gemini/settings.json": '{"cairn": '})
    assert states()["gemini"] == "fail"


GAP = st.lists(st.sampled_from([" ", "\n", "\t", '// a, "b" }\n', "/* ], */"]), max_size=3).map(
    "".join
)


@given(st.lists(st.tuples(GAP, GAP, GAP), max_size=4), st.booleans(), GAP, st.integers(0, 4))
def test_edits_keep_every_comment_and_other_value_however_the_json_is_laid_out(
    gaps, trailing, end, chosen
):
    members = [f'{a}"k{n}":{b}["//", {n}]{c}' for n, (a, b, c) in enumerate(gaps)]
    text = "{" + ",".join(members) + ("," if trailing and members else "") + end + "}"
    value = jsonc.parse(text, trailing_commas=trailing)
    added = jsonc.add(text, (), "new", {"x": [1]})
    assert jsonc.parse(added, trailing_commas=trailing) == {**value, "new": {"x": [1]}}
    assert "".join(jsonc.remove(added, ["new"]).split()) == "".join(text.split())
    if value.pop(f"k{chosen}", None):
        assert jsonc.parse(jsonc.remove(text, [f"k{chosen}"]), trailing_commas=trailing) == value
