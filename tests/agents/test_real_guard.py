"""The edit guard in the real Claude Code and Codex, with a scripted model."""

import pytest

from tests.real_agents import Call, Shell, real_agents

RULE = "Never retry more than once."
# A rule that was there at the start would have been told then.
ADD_RULE = Shell(f"git cairn remember '{RULE}' --type rule --on src/gateway.py::refresh")
PATCH = """\
apply_patch <<'EOF'
*** Begin Patch
*** Update File: src/gateway.py
@@
-    return send(token, retries=1)
+    return send(token, retries=9)
*** End Patch
EOF"""


@pytest.mark.parametrize("host", ["claude", "codex"])
def test_an_edit_is_denied_with_the_rule_and_its_retry_is_made(tmp_path, repo, known, host):
    repo.cairn("init", "--no-model", "--for", host)
    repo.git("config", "cairn.inject.guard", "true")
    repo.commit("Set up the agent")
    path = repo.path / "src/gateway.py"
    look = Shell("echo seen: $(tr -d ' ' < src/gateway.py)")
    with real_agents(tmp_path) as agents:
        if host == "claude":
            change = {"file_path": str(path), "old_string": "retries=1", "new_string": "retries=9"}
            edit = Call("Edit", change)
            agents.model.script(Call("Read", {"file_path": str(path)}), ADD_RULE, edit, look, edit)
            agents.claude(repo, "Go on", "--allowedTools", "Bash", "Edit")
        else:
            agents.model.script(ADD_RULE, Shell(PATCH), look, Shell(PATCH))
            agents.codex(repo, "Go on", "-s", "danger-full-access")
        heard = agents.model.heard()
    assert heard.count("git cairn stopped this edit once") == 1 and f"| {RULE}" in heard
    assert "returnsend(token,retries=1)" in heard and "retries=9" in path.read_text()
