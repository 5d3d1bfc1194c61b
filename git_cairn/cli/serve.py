"""`serve`."""

from __future__ import annotations

import os
from contextlib import suppress

import click

from git_cairn.cli import terminal
from git_cairn.cli.options import json_flag

DEFAULT_PORT = 7433


@click.command()
@click.option(
    "--host", default="127.0.0.1", metavar="H", help="The address to listen on (default 127.0.0.1)."
)
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    metavar="N",
    help=f"The port; 0 takes any free one. The default is {DEFAULT_PORT}, or the next free one.",
)
@json_flag
def serve(host: str, port: int | None, as_json: bool) -> None:
    """Browse memory in a web page, and serve it over HTTP.

    It prints a link, and runs until it is interrupted. JSON is under /api, described at /docs, and
    MCP is at /mcp. All of them need the key: CAIRN_API_KEY, or else a new one that is put in the
    link.

    \b
    Example:
      CAIRN_API_KEY=$KEY git cairn serve --port 8000
      curl -H "X-API-Key: $KEY" '127.0.0.1:8000/api/search?q=retries'
    """
    from git_cairn.search.warmup import warm
    from git_cairn.web import app, server
    from git_cairn.web.access import Access, in_url

    address = host.strip().strip("[]") or "127.0.0.1"
    with terminal.open_store() as store:
        access = Access.configured(store.settings, address)
        folder = os.getcwd()
        if store.in_repository:
            folder = store.repo.root or store.repo.git_dir
        application = app.build(folder, store.settings, access)
        warm(store)
    first_port = DEFAULT_PORT if port is None else port
    listener = server.listen(address, first_port, or_next=port is None)
    reachable = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(address, address)
    url = f"http://{in_url(reachable)}:{listener.getsockname()[1]}"
    key = access.key if access.generated else None

    def announce() -> None:
        if access.beyond_loopback:
            advice = "nothing is encrypted; prefer an SSH tunnel"
            terminal.warn(f"other machines can reach {address}, and {advice}")
        _print_link(url, key, as_json)

    with listener, suppress(KeyboardInterrupt):
        server.run(application, listener, announce)


def _print_link(url: str, generated_key: str | None, as_json: bool) -> None:
    if generated_key:
        link = f"{url}/?key={generated_key}"
        advice = "open that link"
    else:
        link = f"{url}/"
        advice = "open that link and give it CAIRN_API_KEY"
    if as_json:
        terminal.print_json({"url": url, "link": link, "key": generated_key})
    else:
        terminal.say(link)
        terminal.hint(f"{advice}; /docs describes the API, and Ctrl-C stops the server")
