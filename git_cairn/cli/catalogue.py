"""Every command, in the order of the help. A command's module is imported only when it is used."""

# Heading, then for each command its name and `module:function` under git_cairn.cli.
GROUPS = {
    "Every day": {
        "remember": "remember:remember",
        "recall": "recall:recall",
        "why": "why:why",
        "drift": "drift:drift",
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
        "inbox": "inbox:inbox",
        "scope": "scope:scope",
        "import": "exchange:import_",
        "export": "exchange:export",
    },
    "Git and the team": {
        "init": "init:init",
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
