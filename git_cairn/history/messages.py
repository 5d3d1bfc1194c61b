"""What a commit message says: its reason, its kind, and what it claims to revert.

The cue words are English. A message in another language is quoted by its first sentence.
"""

import re
from typing import NamedTuple

from git_cairn.text import one_line

MAX_MESSAGE_LENGTH = 16_000
MAX_SUBJECT_LENGTH = 300
MAX_REASON_LENGTH = 300
MIN_SENTENCE_WORDS = 3
MIN_SUBJECT_WORDS = 3

_TRAILER = re.compile(
    r"(?i)\s*(?:[\w-]+-(?:by|to|id|on|in|url|with)\s*:|(?:cc|refs?|bug|see-also|link|url)\s*:"
    r"|(?:clos|fix|resolv|ref|see|relat|follow|cherry|assist|report|regress)[\w -]{0,24}:?\s*"
    r"(?:[\w./-]*#\d+|https?://\S+|[0-9a-f]{7,64}\b)[\s,.()#\d]*$"
    r"|\(cherry picked from|https?://\S+$|\[\d+\]:? )"
)
_REVERT_CLAIM = re.compile(
    r"(?im)(?:^\W{0,4}|[.:] |\b(?:this|it|also|and)\s+(?:commit\s+|patch\s+|change\s+)?)"
    r"(?:(partial(?:ly)?|partly|mostly)\s+)?(?:reverts?|backs? out|backed out changeset)\s+"
    r"((?:(?:a\s+)?parts?|most|some|half)\s+of\s+)?(?:of\s+)?(?:the\s+)?(?:commits?:?\s+)?"
    r"([0-9a-f]{7,64})\b"
)
_REVERT_BOILERPLATE = re.compile(
    r"(?i)(?:this\s+(?:commit\s+)?)?(?:(?:partial|part|most)ly\s+)?reverts\s+(?:commits?\s+)?"
    r"(?:[0-9a-f]{7,64}\b|[\w./-]*#\d+)(?:\s*\([^()]*\))?"
    r"(?:,\s+reversing\s+changes\s+made\s+to\s+[0-9a-f]+)?[.,]?|reason for revert:"
    r'|(?m:^(?:\* )?revert ".*"(?: \(#\d+\))?$)'
)
_UNDOING = re.compile(r"(?i)\b(?:revert\w*|undo\w*|back|rollback|restor\w+|again)\b")
_QUOTED_SUBJECT = re.compile(r'(?i)revert:? "(.+)"(?: \(#\d+\))?')
_REFERENCE = re.compile(r"\b(?=[a-f]*\d)[0-9a-f]{7,64}\b|https?://\S+")
_SENTENCE_END = re.compile(r"(?<!\be\.g\.)(?<!\bi\.e\.)(?<!\bvs\.)(?<=[.!?])\s+|(?<=。)")
_LIST_ITEM = re.compile(r"\n\s*(?:[-*•]|\d+[.)])\s+")
_WHY = re.compile(
    r"(?i)\b(?:because|since(?! v?\d)|otherwise|so that|so we|so it|in order to|due to|therefore"
    r"|to (?:avoid|prevent|ensure|allow|keep|make sure|work around)|the reason|reverted for"
    r"|turn(?:s|ed) out|as (?:it|this|they|we|that))\b"
)
_TROUBLE = re.compile(
    r"(?i)\b(?:caus\w+|br(?:eak|oke)\w*|fail\w*|crash\w*|leak\w*|regress\w*|hang\w*|deadlock\w*"
    r"|corrupt\w*|race|wrong\w*|incorrect\w*|slow\w*|cannot|can't|(?:does|did|do)(?: not|n't)"
    r"|no longer|avoids?|prevents?|requires?|needs?|needed|must|leads? to|led to|results? in)\b"
)
_FIX = re.compile(
    r"(?i)\b(?:(?:bug|hot)?fix(?:es|ed)?|regression|crash\w*|leak\w*|overflow\w*|deadlock\w*|race"
    r"|CVE-\d+|security|prevent|avoid|guard|work ?around)\b"
)
_HARM = re.compile(
    r"(?i)\b(?:crash\w*|segfault\w*|leak\w*|deadlock\w*|corrupt\w*|hangs?|hung|race|CVE-\d+"
    r"|data loss|vulnerab\w+)\b"
)
# To fix one of these changes nothing that a user would meet.
_HARMLESS = re.compile(
    r"(?i)\b(?:warnings?|lint\w*|mypy|flake8|typing|annotations?|docs?|comments?|spelling|style)\b"
)
_CHORE = re.compile(
    r"(?i)^(?:style|chore\((?:deps|release)[\w-]*\))[:(!]|^(?:fixup|squash)! "
    r"|\b(?:re-?format\w*|re-?indent\w*|typos?|pyupgrade|copyright years?|(?:code|coding) style"
    r"|(?:run|ran|apply|applied|format\w*(?: \w+){0,2} with|use) "
    r"(?:black|prettier|gofmt|rustfmt|isort|clang-format|ruff format|(?:the )?formatter)"
    r"|(?:fix|clean ?up|remove|strip)\w* (?:trailing )?(?:white ?space|indentation|formatting)$)\b"
    r"|^(?:bump|release|prepare|start)\w* (?:to |for )?(?:the )?(?:version|release|v?\d)"
)
_MERGE_SUBJECT = re.compile(r"Merge (?:pull request|branch|remote|tag|commit|[0-9a-f]{7})")
_BOT = re.compile(
    r"(?i)\[bot\]|[ _-]bot\b|^bot\b|dependabot|renovate|greenkeeper|pre-commit-ci|github-actions"
)
_FILLER = """
a add added address again all an and another bit bug bugs build change changes changed ci clean
cleanup code comment comments commit feedback few file files final first fix fixed fixes fixing for
from import in initial issue issues it lint little minor misc more new of on oops pr progress
refactor remove review small some stuff test tests the things this to tweak tweaks up update updated
updates various version wip with work
"""
_FILLER_WORDS = frozenset(_FILLER.split())


class Message(NamedTuple):
    subject: str
    body: str
    prose: str
    """The body without its trailers."""
    reason: str
    gives_reason: bool
    explains: bool
    is_fix: bool
    is_chore: bool


class RevertClaim(NamedTuple):
    commit: str
    """A hash, perhaps abbreviated."""
    is_partial: bool


def parse_message(text: str) -> Message:
    first_line, _, body = text.strip().replace("\r\n", "\n").partition("\n")
    subject = one_line(first_line, MAX_SUBJECT_LENGTH)
    body = body.strip("\n").rstrip()
    prose = "\n".join(line for line in body.split("\n") if not _TRAILER.match(line))
    if len(first_line) > MAX_SUBJECT_LENGTH or _continues_subject(text):
        prose = f"{first_line}\n{prose}"
    reason = _choose_reason(prose)
    gives_reason = bool(_WHY.search(f"{subject} {reason}") or _TROUBLE.search(reason))
    explains = gives_reason or _says_enough(reason)
    if not _MERGE_SUBJECT.match(subject):
        explains = explains or _says_enough(subject)
    is_fix = bool(_FIX.search(subject) or _HARM.search(reason)) and not _HARMLESS.search(subject)
    is_chore = bool(_CHORE.search(subject))
    return Message(subject, body, prose, reason, gives_reason, explains, is_fix, is_chore)


def is_bot(author: str) -> bool:
    return bool(_BOT.search(author.partition("<")[0]))


def find_revert_claims(text: str) -> list[RevertClaim]:
    """Return the commits that a message says it reverts."""
    claims = _REVERT_CLAIM.findall(text)
    return [RevertClaim(commit.lower(), bool(adverb or part)) for adverb, part, commit in claims]


def speaks_of_undoing(subject: str) -> bool:
    return bool(_UNDOING.search(subject))


def find_reverted_subject(subject: str) -> str | None:
    """Return X, for a subject `Revert "X"`."""
    match = _QUOTED_SUBJECT.fullmatch(subject)
    return match[1] if match else None


def _continues_subject(text: str) -> bool:
    """Return whether the first line is only the start of a wrapped sentence."""
    rows = text.strip().split("\n", 2)
    return len(rows) > 1 and rows[1][:1].islower()


def _says_enough(sentence: str) -> bool:
    words = [word.strip(".,:;!()[]'\"`") for word in sentence.lower().split()]
    telling = [word for word in words if word not in _FILLER_WORDS and word[:1].isalpha()]
    if not sentence.isascii() and len(sentence) >= 4 * MIN_SUBJECT_WORDS:
        # Some scripts put no spaces between words.
        return True
    return len(words) >= MIN_SUBJECT_WORDS and len(telling) >= MIN_SUBJECT_WORDS - 1


def _choose_reason(prose: str) -> str:
    """Return the sentence that best says why; of equally good ones, the first."""
    sentences = _split_sentences(_REVERT_BOILERPLATE.sub("", prose))
    best = max(sentences, key=_rate_sentence, default="")
    return one_line(best, MAX_REASON_LENGTH)


def _rate_sentence(sentence: str) -> int:
    rating = 2 * bool(_WHY.search(sentence)) + bool(_TROUBLE.search(sentence))
    # One that points elsewhere, or leads in to a listing, does not stand by itself.
    return rating - 2 * bool(_REFERENCE.search(sentence)) - sentence.endswith(":")


def _split_sentences(prose: str) -> list[str]:
    sentences = []
    without_code = "".join(prose.split("```")[::2])
    for paragraph in re.split(r"\n[ \t]*\n", without_code):
        if paragraph.startswith(("    ", "\t", ">", "$ ", "#")):
            continue
        for item in _LIST_ITEM.split(f"\n{paragraph}"):
            sentences += _SENTENCE_END.split(" ".join(item.split()))
    return [sentence for sentence in sentences if _is_prose(sentence)]


def _is_prose(sentence: str) -> bool:
    if not sentence.isascii():
        return len(sentence) >= 2 * MIN_SENTENCE_WORDS
    words = _REFERENCE.sub("", sentence).split()
    plain_count = sum(word.strip(".,:;!?()").isalpha() for word in words)
    return plain_count >= MIN_SENTENCE_WORDS and 2 * plain_count >= len(words)
