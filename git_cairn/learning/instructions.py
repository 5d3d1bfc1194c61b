"""Proposals from the files that instruct one agent host, so that their rules can serve all."""

import os
import posixpath
import re

from git_cairn.docs import project_files
from git_cairn.errors import Rejected
from git_cairn.learning.rule_parser import Rule, parse_globs, parse_rules
from git_cairn.records.format import derive_id
from git_cairn.records.proposal import FILE, Evidence, Proposal
from git_cairn.store.store import Store
from git_cairn.text import decode, one_line

ORIGIN = "instructions"
MAX_FILE_BYTES = 1 << 20
_HOST_FOLDER = re.compile(r"(?:^|/)\.[^/]+/.*")


def propose_rules(store: Store) -> list[Proposal]:
    """Return a proposal for each rule in the work tree's instruction files, the firmest first."""
    ranked = []
    for path in _list_instruction_files(store):
        text = _read_file(store, path)
        paths = _choose_paths(path, parse_globs(text))
        for rule in parse_rules(text):
            ranked.append((rule.firmness, _make_proposal(store, path, rule, paths)))
    ranked.sort(key=lambda pair: pair[0], reverse=True)
    return [proposal for _, proposal in ranked]


def _list_instruction_files(store: Store) -> list[str]:
    if not store.repo.root:
        return []
    listed = store.repo.git.fields("ls-files", "-z", "--cached", "--others", "--exclude-standard")
    files = project_files.select_project_files(dict.fromkeys(listed))
    # A `.local` or `.override` file is one person's own.
    return [
        file.path
        for file in files
        if file.kind == project_files.INSTRUCTIONS
        and not file.path.lower().endswith((".local.md", ".override.md"))
    ]


def _read_file(store: Store, path: str) -> str:
    """Return a file's text, or nothing if it is gone, a link to another, or unreadable."""
    full_path = os.path.join(store.repo.root or "", path)
    if os.path.islink(full_path) or not os.path.isfile(full_path):
        return ""
    if os.path.getsize(full_path) > MAX_FILE_BYTES:
        store.warnings.append(f"left out {one_line(path)}: it is over {MAX_FILE_BYTES >> 20} MB")
        return ""
    try:
        with open(full_path, "rb") as file:
            return decode(file.read())
    except Rejected as error:
        store.warnings.append(f"left out {one_line(path)}: {error.problems[0].message}")
        return ""


def _choose_paths(path: str, globs: list[str]) -> list[str]:
    """Return where a file's rules apply: to its globs, else to its folder; [] for everywhere."""
    if _HOST_FOLDER.search(path):
        folder = _HOST_FOLDER.sub("", path)
    else:
        folder = posixpath.dirname(path)
    if not globs or {"*", "**", "**/*"}.intersection(globs):
        return [folder] if folder else []
    # To the hosts, a glob with no slash matches at any depth.
    anchored = [glob.lstrip("/") if "/" in glob else f"**/{glob}" for glob in globs]
    return [posixpath.normpath(posixpath.join(folder, glob)) for glob in anchored]


def _make_proposal(store: Store, path: str, rule: Rule, paths: list[str]) -> Proposal:
    text = store.secrets.redact(rule.text)
    # By its words and not its line, so that it is the same rule wherever it moves to.
    words = re.sub(r"[.,;:!*`]", "", text).casefold().split()
    rule_id = derive_id(ORIGIN, " ".join(words), *paths)
    quote = one_line(store.secrets.redact(rule.source), 300)
    evidence = Evidence(FILE, quote, path=path, lines=rule.lines)
    return Proposal(rule_id, text, "rule", ORIGIN, [evidence], paths)
