"""The SDK's own client, speaking to `git cairn mcp` over stdio, for tests that are not async."""

import os
from contextlib import contextmanager

from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters
from mcp.types import Implementation


class Connection:
    def __init__(self, portal, client):
        self.portal, self.client = portal, client

    def tools(self):
        return {tool.name: tool for tool in self.portal.call(self.client.list_tools).tools}

    def text(self, tool, /, **arguments):
        """The result of a call that must succeed."""
        return self._call(tool, arguments, fails=False)

    def error(self, tool, /, **arguments):
        """The message of a call that must fail."""
        return self._call(tool, arguments, fails=True)

    def _call(self, tool, arguments, fails):
        result = self.portal.call(self.client.call_tool, tool, arguments)
        text = "\n".join(part.text for part in result.content)
        assert bool(result.is_error) == fails, text
        return text


@contextmanager
def connected(repo, *flags, name="claude-code", mode="auto"):
    """`name` is what the client calls itself; `mode="legacy"` opens with the older handshake."""
    env = {**os.environ, **repo.env}
    server = StdioServerParameters(
        command="git", args=["cairn", "mcp", *map(str, flags)], cwd=repo.path, env=env
    )
    client = Client(server, client_info=Implementation(name=name, version="1"), mode=mode)
    with start_blocking_portal() as portal, portal.wrap_async_context_manager(client):
        yield Connection(portal, client)
