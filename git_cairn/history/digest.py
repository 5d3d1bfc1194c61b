"""Turning a commit's message and patch into what the index keeps of it."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache
from hashlib import blake2b
from typing import NamedTuple

from git_cairn.history import messages
from git_cairn.history.commit import EXPLAINS, FIX, GIVES_REASON, MECHANICAL, MERGE, Commit
from git_cairn.history.lines import subtract
from git_cairn.history.log import LogEntry
from git_cairn.history.patches import FilePatch
from git_cairn.records.secrets import Rules
from git_cairn.search.words import split_words
from git_cairn.text import one_line, strip_controls

# A mass change touches very many files, or many files in the same small way.
MASS_FILES = 150
SWEEP_FILES = 20
SWEEP_LINES_PER_FILE = 4
# A move between files brings a few new lines with it, such as imports.
MIN_MOVED_SHARE = 0.75
# To put fewer lines in another order is more likely a change of behaviour than a move.
MIN_REORDERED_LINES = 10
MIN_MOVED_LINES = 3
MAX_CODE_NAMES = 80
MAX_SAMPLED_FILES = 30
_NAME = re.compile(rb"\b[A-Za-z_][A-Za-z0-9_]{2,39}\b")
_PULL_REQUEST_NUMBER = re.compile(r" \(#\d+\)$")


class Digest(NamedTuple):
    commit: Commit
    files: list[FilePatch]
    moved_from: dict[str, str]
    """For a path, the other path from which the commit moved most lines to it."""
    subject_words: str
    body_words: str
    code_words: str
    subject_key: int
    patch_key: int | None
    inverse_key: int | None
    """The `patch_key` of a commit that this one would exactly undo."""


def digest_commit(number: int, entry: LogEntry, files: list[FilePatch], secrets: Rules) -> Digest:
    # Twice the limit is redacted, so that the cut leaves no half of a secret unrecognised.
    text = secrets.redact(strip_controls(entry.message[: 2 * messages.MAX_MESSAGE_LENGTH]))
    message = messages.parse_message(text[: messages.MAX_MESSAGE_LENGTH])
    commit = Commit(
        number=number,
        id=entry.id,
        time=entry.time,
        author=one_line(entry.author, 200),
        subject=message.subject,
        body=message.body,
        reason=message.reason,
        traits=_find_traits(entry, message, files),
        file_count=len(files),
        line_count=sum(len(file.added) + len(file.removed) for file in files),
    )
    patch_key, inverse_key = _hash_patch(files)
    return Digest(
        commit=commit,
        files=files,
        moved_from=_find_moves(files),
        subject_words=" ".join(split_words(message.subject)),
        body_words=" ".join(split_words(message.prose)),
        code_words=_collect_code_words(files),
        subject_key=hash_subject(message.subject),
        patch_key=patch_key,
        inverse_key=inverse_key,
    )


def hash_subject(subject: str) -> int:
    """Return a key that is the same for a subject whichever pull request it landed in."""
    return _hash_text(_PULL_REQUEST_NUMBER.sub("", subject).casefold())


def _hash_text(text: str) -> int:
    digest = blake2b(text.encode(errors="replace"), digest_size=6).digest()
    return int.from_bytes(digest)


def _hash_patch(files: Sequence[FilePatch]) -> tuple[int | None, int | None]:
    """Return the keys of a patch and of its inverse. Paths are left out, since files move."""
    added = sorted(line for file in files for line in subtract(file.added, file.removed))
    removed = sorted(line for file in files for line in subtract(file.removed, file.added))
    if added == removed:
        return None, None
    return _hash_text(f"{removed}{added}"), _hash_text(f"{added}{removed}")


def _find_traits(entry: LogEntry, message: messages.Message, files: Sequence[FilePatch]) -> int:
    traits = 0
    if message.explains:
        traits |= EXPLAINS
    if message.gives_reason:
        traits |= GIVES_REASON
    if message.is_fix:
        traits |= FIX
    if entry.parent_count > 1:
        traits |= MERGE
    if _is_mechanical(entry, message, files):
        traits |= MECHANICAL
    return traits


def _is_mechanical(entry: LogEntry, message: messages.Message, files: Sequence[FilePatch]) -> bool:
    if messages.is_bot(entry.author) or _is_mass_change(files):
        return True
    if _only_rearranges(files):
        # New indentation, or two lines in another order, can be a real fix.
        return message.is_chore or not message.is_fix
    return message.is_chore and not (message.is_fix and message.gives_reason)


def _is_mass_change(files: Sequence[FilePatch]) -> bool:
    if len(files) < SWEEP_FILES:
        return False
    sizes = sorted(len(file.added) + len(file.removed) for file in files)
    is_sweep = 0 < sizes[len(sizes) * 9 // 10] <= SWEEP_LINES_PER_FILE
    return is_sweep or len(files) >= MASS_FILES


def _only_rearranges(files: Sequence[FilePatch]) -> bool:
    """Return whether a patch only lays code out anew, or moves it."""
    if not any(file.is_reformat or file.hunks or file.renamed_from for file in files):
        return False
    rewritten = [file for file in files if file.hunks and not file.is_reformat]
    added = {line for file in rewritten for line in subtract(file.added, file.removed)}
    removed = {line for file in rewritten for line in subtract(file.removed, file.added)}
    if added or removed:
        return len(added & removed) >= MIN_MOVED_SHARE * len(added | removed)
    return not rewritten or sum(len(file.added) for file in rewritten) >= MIN_REORDERED_LINES


def _find_moves(files: Sequence[FilePatch]) -> dict[str, str]:
    if len(files) < 2:
        return {}
    source_of: dict[int, str] = {}
    for file in files:
        source_of.update(dict.fromkeys(subtract(file.removed, file.added), file.path))
    moves = {}
    for file in files:
        arrived = source_of.keys() & subtract(file.added, file.removed)
        for source, count in Counter(source_of[line] for line in arrived).most_common(1):
            if count >= MIN_MOVED_LINES or 2 * count > len(file.added):
                moves[file.path] = source
    return moves


def _collect_code_words(files: Sequence[FilePatch]) -> str:
    """Return the words of the paths, the functions changed, and the names that came or went."""
    counts: Counter[bytes] = Counter()
    sampled = files[:MAX_SAMPLED_FILES]
    for file in sampled:
        added = _find_names(file.added_sample)
        removed = _find_names(file.removed_sample)
        counts.update(sorted(set(added) ^ set(removed)))
        counts.update(sorted(set(_find_names(file.headings))))
    # Of names that are equally frequent, the longer say more.
    ranked = sorted(counts, key=lambda name: (-counts[name], -len(name)))
    names = [name.decode() for name in ranked[:MAX_CODE_NAMES]]
    names += [file.path for file in sampled]
    return " ".join({word: None for name in names for word in _split_name(name)})


def _find_names(rows: Iterable[bytes]) -> list[bytes]:
    return _NAME.findall(b"".join(rows))


@lru_cache(maxsize=50_000)
def _split_name(name: str) -> tuple[str, ...]:
    return tuple(split_words(name))
