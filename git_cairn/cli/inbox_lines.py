"""How the inbox looks in a terminal."""

from __future__ import annotations

from collections.abc import Sequence

from click import style

from git_cairn.cli.listing import indent_text
from git_cairn.inbox.items import InboxItem
from git_cairn.text import one_line


def format_items(items: Sequence[InboxItem]) -> list[str]:
    return [line for item in items for line in (*format_item(item), "")]


def format_item(item: InboxItem) -> list[str]:
    proposal = item.proposal
    heading = f"{style(item.id, fg='yellow')}  {one_line(proposal.type)}"
    if item.is_teammates:
        heading += style("  [needs a second person]", fg="cyan")
    lines = [heading, *indent_text(proposal.text)]
    if proposal.paths:
        lines.append(f"    about {style(one_line(', '.join(proposal.paths), 300), fg='green')}")
    if proposal.revises and item.memory:
        lines.append(f"    revises {item.memory.id}: {one_line(item.memory.text, 300)}")
    for evidence in proposal.evidence:
        source = one_line(evidence.place, 200)
        if evidence.quote and evidence.quote not in proposal.text:
            source += f': "{one_line(evidence.quote, 300)}"'
        lines.append(style(f"    {source}", dim=True))
    return lines
