"""The main text of a web page, as Markdown."""

from __future__ import annotations

from typing import NamedTuple

from git_cairn.errors import make_rejection

MAX_BYTES = 5 << 20
_MAX_TITLE_LENGTH = 1000


class Page(NamedTuple):
    text: str
    title: str | None = None


def check_size(size: int) -> None:
    if size > MAX_BYTES:
        message = f"the page is larger than {MAX_BYTES >> 20} MB; add the part that matters as text"
        raise make_rejection("size", message)


def extract_page(html: str | bytes) -> Page:
    """Return a page's title and its text, without menus and footers."""
    check_size(len(html))
    import logging
    import warnings

    # It warns that its own downloader, which is not used, cannot speak SOCKS.
    with warnings.catch_warnings(action="ignore"):
        import trafilatura

    logging.getLogger("trafilatura").setLevel(logging.CRITICAL)
    if isinstance(html, str):
        html = html.encode(errors="replace").decode()
    tree = trafilatura.load_html(html)
    if tree is not None:
        title = " ".join(tree.findtext(".//head/title", "").split())
        text = trafilatura.extract(tree, output_format="markdown", include_comments=False)
        if text:
            return Page(text, title[:_MAX_TITLE_LENGTH] or None)
    message = "the page has no main text; if scripts draw it, copy its text and add that"
    raise make_rejection("empty", message)
