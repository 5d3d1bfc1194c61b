"""Splitting an instruction file into its rules. It goes by the Markdown, and needs no model."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from git_cairn.markdown import front_matter
from git_cairn.text import one_line

MAX_RULE_LENGTH = 1000
_MIN_RULE_LENGTH = 8
_MAX_GLOBS = 20
_MARKDOWN = MarkdownIt("commonmark").enable("table")
_LISTS = ("bullet_list", "ordered_list")

_FIRM = re.compile(
    r"(?i)\b(?:never|always|must|do not|don['’]t|avoid|forbidden|required?|only|instead of"
    r"|rather than)\b|^(?:no|not) "
)
_ADVICE = re.compile(
    r"(?i)\b(?:should|prefer|make sure|ensure|needs? to|ha(?:s|ve) to|before|important)\b"
    r"|(?:^|[.:,] )(?:please )?(?:use|run|keep|write|add|put|follow|call|name|update|check|include"
    r"|return|raise|wrap|place|store|import|format|test|document|handle|validate|treat|ask)\b"
)
_REASON = re.compile(r"(?i)\b(?:because|since|so that|otherwise|or else|breaks?|as it)\b")
# A map of the project, or a list of links, states no rule.
_LISTING = re.compile(
    r"\W{0,3}[\w./-]{0,200}(?:/|\.\w{1,5})[`*]{0,3}\s*(?:[-–—:(].*)?"
    r"|\[[^\]]*\]\([^)]*\)\W*|@\S+|\[[ xX]\].*"
)
_OWN_TEXT = re.compile(
    r"<!-- cairn:begin.*?<!-- cairn:end[^>]*-->|\A.*<!-- git cairn init \w+ -->", re.DOTALL
)
# Cursor's key, Copilot's and Claude Code's, with a value that runs up to the next key.
_GLOB_FIELD = re.compile(
    r"(?im)^(?:globs|applyTo|paths)[ \t]*:(.*(?:\n(?![ \t]*[\w-]+[ \t]*:|---|\.\.\.).*)*)"
)
_COMMENT = re.compile(r"(?m)(?:^|[ \t])#.*")
# YAML's ways to say "no value", and "the value is on the lines below".
_NOT_A_GLOB = re.compile(r"(?i)|null|~|[>|][-+]?")
_ALWAYS_APPLIES = re.compile(r"(?im)^alwaysApply[ \t]*:[ \t]*[\"']?true")


class Rule(NamedTuple):
    text: str
    """The rule, with as much of what introduces it as it needs to stand alone."""
    source: str
    lines: tuple[int, int]
    firmness: int
    """Higher for one that forbids or requires something, and for one that gives its reason."""


def parse_rules(text: str) -> list[Rule]:
    """Return each list item that is no mere listing, and each paragraph that gives an order."""
    _, body = front_matter.split(text)
    lines_above = text.count("\n") - body.count("\n")
    # Blank lines take the place of what is left out, so that the rest keep their numbers.
    body = "\n" * lines_above + _OWN_TEXT.sub(lambda own: "\n" * own[0].count("\n"), body)
    document = SyntaxTreeNode(_MARKDOWN.parse(body))
    return list(_iter_rules(document.children, lead_in=""))


def parse_globs(text: str) -> list[str]:
    """Return the globs in a file's front matter. That is seldom valid YAML: `*.ts` is not."""
    _, body = front_matter.split(text)
    block = text[: len(text) - len(body)]
    field = _GLOB_FIELD.search(block)
    if not field or _ALWAYS_APPLIES.search(block):
        return []
    value = _COMMENT.sub("", field[1]).strip()
    if value.startswith("["):
        value = value[1:].removesuffix("]")
    value = re.sub(r"(?:^|\n)[ \t]*(?:-[ \t])?", ",", value)
    globs = []
    for typed in re.findall(r"(?:\{[^{}]*\}|[^,{}])+", value):
        globs += _expand_braces(typed.strip(" \t\"'"))
    return [glob for glob in dict.fromkeys(globs) if not _NOT_A_GLOB.fullmatch(glob)][:_MAX_GLOBS]


def _expand_braces(glob: str) -> list[str]:
    """Return `a.ts` and `a.tsx` for `a.{ts,tsx}`."""
    globs = [""]
    for position, piece in enumerate(re.split(r"\{([^{}]*)\}", glob)):
        is_in_braces = position % 2 == 1
        choices = piece.split(",") if is_in_braces else [piece]
        globs = [start + choice.strip() for start in globs for choice in choices][:_MAX_GLOBS]
    return globs


def _iter_rules(blocks: Sequence[SyntaxTreeNode], lead_in: str) -> Iterator[Rule]:
    """Yield the rules of some blocks.

    `lead_in` is what their list's items complete, if anything.
    """
    heading_lead_in = lead_in
    for position, block in enumerate(blocks):
        following = blocks[position + 1] if position + 1 < len(blocks) else None
        if block.type == "heading":
            heading_lead_in = _make_heading_lead_in(_get_text(block))
            lead_in = heading_lead_in
        elif block.type in _LISTS:
            for item in block.children:
                yield from _iter_item_rules(item, lead_in)
            lead_in = heading_lead_in
        elif block.type == "blockquote":
            yield from _iter_rules(block.children, lead_in)
        elif block.type == "paragraph" and _introduces_list(block, following):
            lead_in = _get_text(block)
        elif block.type == "paragraph":
            yield from _iter_paragraph_rules(block, following)


def _iter_item_rules(item: SyntaxTreeNode, lead_in: str) -> Iterator[Rule]:
    words = " ".join(_get_text(block) for block in item.children if block.type not in _LISTS)
    sublists = [block for block in item.children if block.type in _LISTS]
    if sublists and (_is_lead_in(words) or not _rate_firmness(words)):
        yield from _iter_rules(sublists, words)
        return
    text = " ".join(_get_text(block) for block in item.children)
    is_listing = _LISTING.fullmatch(one_line(text)) and not _FIRM.search(text)
    if item.map and not is_listing:
        yield from _make_rules(text, lead_in, (item.map[0] + 1, _find_last_line(item)))


def _iter_paragraph_rules(
    block: SyntaxTreeNode, following: SyntaxTreeNode | None
) -> Iterator[Rule]:
    if not block.map:
        return
    first, end = block.map
    lines = block.children[0].content.split("\n")
    # Plain rule files often have a rule to a line, and no list.
    if len(lines) > 1 and all(_is_whole_sentence(line) for line in lines):
        for number, line in enumerate(lines, first + 1):
            if _rate_firmness(line):
                yield from _make_rules(line, "", (number, number))
        return
    text = _get_text(block)
    if following and following.type == "fence" and text.endswith(":") and following.map:
        text = f"{text} {_get_text(following)}"
        end = following.map[1]
    if _rate_firmness(text) or not text.isascii():
        yield from _make_rules(text, "", (first + 1, end))


def _make_rules(source: str, lead_in: str, lines: tuple[int, int]) -> Iterator[Rule]:
    """Yield the rule, unless it is too short to say anything or too long to be one."""
    text = one_line(source)
    if lead_in:
        text = f"{one_line(lead_in).strip('*_').rstrip(':：').strip('*_')}: {text}"
    if len(text.encode()) >= _MIN_RULE_LENGTH and len(text) <= MAX_RULE_LENGTH:
        yield Rule(text, source, lines, _rate_firmness(text))


def _rate_firmness(text: str) -> int:
    plain = text.replace("*", "")
    if _FIRM.search(plain):
        firmness = 2
    elif _ADVICE.search(plain):
        firmness = 1
    else:
        return 0
    return firmness + bool(_REASON.search(plain))


def _get_text(block: SyntaxTreeNode) -> str:
    """Return a block as it was typed, on one line, with any code in backticks."""
    if block.type == "inline":
        return one_line(block.content)
    if block.type in ("fence", "code_block"):
        return f"`{'; '.join(line.strip() for line in block.content.splitlines() if line.strip())}`"
    separator = "; " if block.type in _LISTS else " "
    return separator.join(filter(None, map(_get_text, block.children)))


def _find_last_line(item: SyntaxTreeNode) -> int:
    """Return the item's last line of text. Its own range takes in the blank lines after it."""
    leaves = [block for block in item.walk() if block.type in ("inline", "fence", "code_block")]
    return max((block.map[1] for block in leaves if block.map), default=0)


def _introduces_list(paragraph: SyntaxTreeNode, following: SyntaxTreeNode | None) -> bool:
    return following is not None and following.type in _LISTS and _is_lead_in(_get_text(paragraph))


def _is_lead_in(text: str) -> bool:
    return text.rstrip("*_ ").endswith((":", "："))


def _make_heading_lead_in(heading: str) -> str:
    """Return a heading such as "Don't" or "Never", without which its items say the opposite."""
    negative = r"(?i)\b(?:never|not|don['’]?ts?|avoid|forbidden|prohibited|anti-?patterns?)\b"
    names_both_sides = re.search(r"(?i)\bdo['’]?s?\W+(?:and\W+)?don", heading)
    return heading if re.search(negative, heading) and not names_both_sides else ""


def _is_whole_sentence(line: str) -> bool:
    line = line.strip()
    is_unwrapped = line.endswith((".", "!", "。")) or len(line) < 60
    return is_unwrapped and not line[:1].islower()
