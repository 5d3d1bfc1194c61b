"""The last pass over a page: whatever names an entry, a file or a commit becomes a link.

It also makes every link keep to the branch that was picked. It is done to the finished page, so
that no template can forget it, and so that one query answers for all the names. All text in a page
is escaped, so each `<` begins one of the templates' own tags.
"""

from __future__ import annotations

import html
import re
from collections.abc import Collection

from git_cairn.git import objects
from git_cairn.store.queries import records
from git_cairn.store.store import Store
from git_cairn.web import addresses

MAX_NAMES = 2000
"""How many different names of a page are looked up."""
_MAX_NAME_LENGTH = 200

_TAG_OR_TEXT = re.compile(
    r"<(?P<closed>a|button|h1|head|label|select|svg|textarea)[ >].*?</(?P=closed)>"
    r'|<table class="lines">.*?</table>|<[^>]*>|(?P<text>[^<]+)',
    re.DOTALL,
)
_WORD = re.compile(r"\[#\d{1,7}\]|(?<![\w./@+&-])(?:[a-z]++:(?=[\w-]{8}))?[\w./@+-]*[\w/]")
_HASH = re.compile(r"[0-9a-f]{7,64}")
_PATH = re.compile(r"(?!(?:.*/)?\.\.?(?:/|$))(?:[^/:]+(?:/[^/:]+)+/?|[^/:]+/|[^/:]*\.[A-Za-z]\w*)")
_OWN_LINK = re.compile(r'(<a [^>]*?\bhref=")(/(?!/)[^"]*)"')


def link_names(store: Store, page: str, at: str | None, session_id: str | None = None) -> str:
    """Return the page with its links. On a session's page, `[#N]` leads to that frame."""
    texts = [match["text"] for match in _TAG_OR_TEXT.finditer(page) if match["text"]]
    words = dict.fromkeys(_WORD.findall("\n".join(texts)))
    targets = _find_targets(store, [word for word in words if _may_be_name(word)][:MAX_NAMES])
    for word in words:
        if session_id and word.startswith("[#"):
            targets[word] = addresses.build_frame_address(session_id, max(int(word[2:-1]), 1))

    def link_word(match: re.Match[str]) -> str:
        if match[0] not in targets:
            return match[0]
        return f'<a class="name" href="{html.escape(targets[match[0]])}">{match[0]}</a>'

    def link_text(match: re.Match[str]) -> str:
        return _WORD.sub(link_word, match[0]) if match["text"] else match[0]

    def keep_branch(match: re.Match[str]) -> str:
        return f'{match[1]}{html.escape(addresses.add_branch(html.unescape(match[2]), at))}"'

    if targets:
        page = _TAG_OR_TEXT.sub(link_text, page)
    return _OWN_LINK.sub(keep_branch, page) if at else page


def _may_be_name(word: str) -> bool:
    if len(word) > _MAX_NAME_LENGTH:
        return False
    return ":" in word or bool(_HASH.fullmatch(word) or _PATH.fullmatch(word))


def _find_targets(store: Store, names: Collection[str]) -> dict[str, str]:
    """Return the address for each of these names that stands for something."""
    targets: dict[str, str] = {}
    if store.in_repository:
        targets |= _find_files(store, [name for name in names if _PATH.fullmatch(name)])
        hashes = [name for name in names if _HASH.fullmatch(name)]
        for name, info in objects.describe(store.repo.git, hashes).items():
            if info.type == "commit":
                targets[name] = f"/commits/{info.id}"
    # A memory's page leads on to that of an entry of any other kind.
    ids = {name: name.removeprefix("think:") for name in names}
    known = records.filter_known_ids(store, ids.values())
    known -= records.filter_known_ids(store, known, "folder")
    for name, entry_id in ids.items():
        if entry_id in known:
            targets[name] = f"/memories/{addresses.quote_segment(entry_id)}"
    return targets


def _find_files(store: Store, names: Collection[str]) -> dict[str, str]:
    repo = store.repo
    if not (names and repo.head):
        return {}
    paths = {name: name.removesuffix("/") for name in names}
    command = ("--literal-pathspecs", "ls-tree", "-t", "-z", "--name-only", "--full-tree")
    listing = repo.git.maybe(*command, repo.head, "--", *paths.values()) or ""
    tracked = set(listing.split("\0"))
    return {
        name: addresses.build_file_address(path) for name, path in paths.items() if path in tracked
    }
