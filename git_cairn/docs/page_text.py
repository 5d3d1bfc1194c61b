"""The main text of a web page, as Markdown."""

from __future__ import annotations

from typing import NamedTuple

from git_cairn.errors import make_rejection

MAX_BYTES = 5 << 20


class Page(NamedTuple):
    text: str
    title: str | None


def main_text(html: str | bytes) -> Page:
    if len(html) > MAX_BYTES:
        raise make_rejection(
            "size",
            f"the page is larger than {MAX_BYTES >> 20} MB; add the part that matters as text",
        )
    import logging
    import warnings

    # It warns that its own downloader, which is not used, cannot speak SOCKS.
    with warnings.catch_warnings(action="ignore"):
        import trafilatura

    logging.getLogger("trafilatura").setLevel(logging.CRITICAL)
    tree = trafilatura.load_html(
        html.encode(errors="replace").decode() if isinstance(html, str) else html
    )
    title = None if tree is None else tree.findtext(".//head/title")
    text = (
        None
        if tree is None
        else trafilatura.extract(tree, output_format="markdown", include_comments=False)
    )
    if not text:
        raise make_rejection(
            "empty", "the page has no main text; if scripts draw it, copy its text and add that"
        )
    return Page(text, " ".join((title or "").split())[:1000] or None)
