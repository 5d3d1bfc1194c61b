"""The main text of a web page, as Markdown."""

from __future__ import annotations

import re
from typing import Any, NamedTuple

from git_cairn.errors import make_rejection

MAX_BYTES = 5 << 20
_MAX_TITLE_LENGTH = 1000

# Stands on each blank line of a listing, which trafilatura would otherwise drop.
_BLANK_LINE = "␤"
_CODE_OR_ESCAPE = re.compile(
    r"^[ \t]*(?P<fence>```+)\n(?s:.*?)(?:^[ \t]*(?P=fence)$|\Z)"
    # Its own backslashes are doubled before a character that it escapes.
    r"|(?<!\\)(?P<doubled>(?:\\\\)*+)\\(?P<inline>[*_`~\[\]<])"
    r"|(?<!`)(?P<ticks>`++)[^\n]{1,2000}?(?<!`)(?P=ticks)(?!`)"
    r"|^(?P<lead>(?: {0,8}(?:[-*>]|\d{1,9}\.) )? {0,8}\d{0,9})\\(?P<marker>[-+#>.)])",
    re.MULTILINE,
)


class Page(NamedTuple):
    text: str
    title: str | None = None


def check_size(size: int) -> None:
    if size > MAX_BYTES:
        message = f"the page is larger than {MAX_BYTES >> 20} MB; add the part that matters as text"
        raise make_rejection("size", message)


def normalize_url(url: str) -> str:
    """Drop a fragment that names a place on the page, but keep one that names a page of an app."""
    address, _, fragment = url.partition("#")
    # A browser adds this to a link to some highlighted words.
    fragment = fragment.partition(":~:")[0]
    if fragment.startswith("!") or "/" in fragment or "=" in fragment:
        return f"{address}#{fragment}"
    return address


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
        _mark_listings(tree)
        text = trafilatura.extract(tree, output_format="markdown", include_comments=False)
        if text:
            return Page(_CODE_OR_ESCAPE.sub(_restore_text, text), title[:_MAX_TITLE_LENGTH] or None)
    message = "the page has no main text; if scripts draw it, copy its text and add that"
    raise make_rejection("empty", message)


def _mark_listings(tree: Any) -> None:
    """Give every `<pre>` the one shape that trafilatura always keeps as a block of code."""
    for listing in tree.xpath("//pre[not(ancestor::pre)]"):
        for line_break in listing.iter("br"):
            line_break.tail = "\n" + (line_break.tail or "")
        lines = listing.text_content().strip("\r\n").splitlines()
        listing.clear(keep_tail=True)
        if lines:
            code = listing.makeelement("code")
            code.text = "".join(f"{line.rstrip() or _BLANK_LINE}\n" for line in lines)
            listing.append(code)


def _restore_text(match: re.Match[str]) -> str:
    """Take out a backslash that trafilatura put in, by which an exact search would miss a word."""
    if match["inline"]:
        return match["doubled"][::2] + match["inline"]
    if match["marker"]:
        return match["lead"] + match["marker"]
    return re.sub(rf"(?m)^[ \t]*{_BLANK_LINE}$", "", match[0])
