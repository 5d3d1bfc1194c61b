"""Every command, in the order of the help. A command's module is imported only when it is used."""

DAILY = "Every day"
LIST_ALL = "git_cairn.list_all"
"""The key in click's `Context.meta` by which `help --all` asks for every group."""

# Heading, then for each command its name and `module:function` under git_cairn.cli.
GROUPS = {
    DAILY: {
        "init": "init:init",
        "remember": "remember:remember",
        "recall": "recall:recall",
        "why": "why:why",
        "drift": "drift:drift",
        "inbox": "inbox:inbox",
        "handoff": "handoff:handoff",
        "status": "status:status",
    },
    "Memories": {
        "list": "browse:list_",
        "show": "browse:show",
        "log": "browse:log",
        "revise": "remember:revise",
        "confirm": "drift:confirm",
        "forget": "forget:forget",
        "unforget": "forget:unforget",
        "attach": "attach:attach",
        "learn": "learn:learn",
        "scope": "scope:scope",
        "import": "exchange:import_",
        "export": "exchange:export",
    },
    "Git and the team": {
        "deinit": "init:deinit",
        "sync": "sync:sync",
        "review": "review:review",
        "link": "attach:link",
        "purge": "purge:purge",
        "doctor": "doctor:doctor",
        "action": "action:action",
    },
    "Agents": {
        "session": "session:session",
        "trail": "trail:trail",
        "context": "context:context",
        "mode": "context:mode",
        "prompt": "context:prompt",
        "mcp": "mcp:mcp",
        "invoke": "invoke:invoke",
        "routine": "routine:routine",
        "hook": "manual:hook",
    },
    "The knowledge base": {
        "serve": "serve:serve",
        "doc": "doc:doc",
        "task": "task:task",
        "think": "think:think",
        "insights": "tidy:insights",
        "consolidate": "tidy:consolidate",
        "repo": "repo:repo",
    },
    "Help": {
        "help": "manual:help_",
        "completion": "manual:completion",
    },
}
COMMANDS = {name: place for group in GROUPS.values() for name, place in group.items()}

# What people type for a command, by habit from other tools.
GUESSES = {
    "remember": ("add", "new", "note", "save", "store", "write", "create"),
    "recall": ("search", "find", "query", "grep", "ask"),
    "list": ("ls", "memories"),
    "show": ("get", "view", "cat"),
    "revise": ("edit", "update", "amend"),
    "forget": ("rm", "remove", "delete", "drop"),
    "unforget": ("restore", "undo"),
    "why": ("blame", "explain"),
    "drift": ("check", "stale", "verify", "outdated"),
    "sync": ("push", "pull", "fetch", "publish"),
    "init": ("setup", "install"),
    "deinit": ("uninstall",),
    "serve": ("web", "ui", "browse"),
    "log": ("history",),
    "handoff resume": ("resume", "continue"),
    "inbox accept": ("accept", "approve"),
}


def describe_unknown(name: str) -> str:
    """Say that there is no such command, and which one was probably meant."""
    from difflib import get_close_matches

    meant = [command for command, guesses in GUESSES.items() if name.lower() in guesses]
    meant = meant or get_close_matches(name.lower(), COMMANDS, n=2)
    message = f"there is no command {name!r}"
    if meant:
        message += f"; did you mean {' or '.join(meant)}?"
    return message
