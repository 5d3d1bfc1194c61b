"""Payloads in each host's own dialect, and what its model would get from the reply."""

import json

NAMES = ("claude", "codex", "cursor", "gemini", "antigravity", "copilot", "opencode")
PLAIN_KEYS = {"cursor": "additional_context", "copilot": "additionalContext", "opencode": "context"}


def payload(host, repo, session, *, prompt="", read=None, **more):
    root = str(repo.path)
    if host == "antigravity":
        sent = {"conversationId": session, "workspacePaths": [root], "invocationNum": 0}
        if prompt:
            log = repo.path.parent / f"{session}.jsonl"
            step = {
                "type": "USER_INPUT",
                "source": "USER_EXPLICIT",
                "content": f"<USER_REQUEST>\n{prompt}\n</USER_REQUEST>",
            }
            log.write_text(json.dumps(step) + "\n")
            sent["transcriptPath"] = str(log)
        if read:
            sent["toolCall"] = {"name": "view_file", "args": {"AbsolutePath": f"{root}/{read}"}}
    elif host == "copilot":
        sent = {"sessionId": session, "cwd": root, "timestamp": 1, "prompt": prompt}
        if read:
            sent |= {"toolName": "view", "toolArgs": json.dumps({"path": f"{root}/{read}"})}
    else:
        sent = {"session_id": session, "cwd": root, "prompt": prompt}
        if host == "cursor":
            sent = {
                "conversation_id": session,
                "workspace_roots": [root],
                "cursor_version": "3.20",
                "prompt": prompt,
            }
        if read and host == "codex":
            sent |= {"tool_name": "Bash", "tool_input": {"command": f"sed -n '1,80p' {read}"}}
        elif read:
            name = "read_file" if host == "gemini" else "Read"
            sent |= {"tool_name": name, "tool_input": {"file_path": f"{root}/{read}"}}
    return sent | more


def fire(repo, host, event, session="one", *, env=None, start_in=".", **fields):
    """The reply, parsed. The hook must exit 0 and complain of nothing."""
    sent = json.dumps(payload(host, repo, session, **fields))
    done = repo.run("git", "cairn", "hook", "agent", host, event, stdin=sent, env=env, cwd=start_in)
    assert done.stderr == ""
    return done.stdout if (host, event) == ("claude", "pre-compact") else json.loads(done.stdout)


def context_in(host, reply):
    """It holds the reply to the one shape that the host documents, with no key to spare."""
    if host == "cursor":
        assert reply.pop("continue", True) is True
    if not reply:
        return ""
    ((key, value),) = reply.items()
    if host == "antigravity":
        assert key == "injectSteps"
        return value[0]["systemMessage"]["systemMessage"]
    if host in PLAIN_KEYS:
        assert key == PLAIN_KEYS[host]
        return value
    assert (key, set(value)) == ("hookSpecificOutput", {"hookEventName", "additionalContext"})
    return value["additionalContext"]


def told(repo, event, session="one", *, host="claude", **fields):
    return context_in(host, fire(repo, host, event, session, **fields))
