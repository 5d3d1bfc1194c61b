"""What each kind of statement in a memory makes of each kind of change."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from git_cairn.code.anchors.source import Source
from git_cairn.code.verdict.judge import Version, judge_memory
from git_cairn.code.verdict.reach import Code
from git_cairn.records.entry import VERDICTS

CODE = """\
import hashlib

TTL = 1800
KINDS = (".png", ".gif")


@transactional
def upload(name, data, overwrite=False):
    check_quota(data)
    if not name.endswith(KINDS):
        raise ValueError("that is no picture")
    digest = hashlib.sha256(data)
    if overwrite:
        remove_old(name)
        audit(name)
    price = (base_fee + len(data)) * rate
    cache.put(name, digest, TTL)
    return min(price, 40)
"""
# The memory, the old text and the new, and the verdict.
CASES = [
    ("Entries expire after 30 minutes.", "1800", "3600", "outdated"),
    ("Entries expire after 30 minutes.", "1800", "30 * 60", "holds"),
    ("Files are hashed with SHA-256.", "sha256", "sha512", "outdated"),
    ("Only `.png` and `.gif` are taken.", '".gif"', '".gif", ".svg"', "outdated"),
    ("It takes `.png` files.", '".gif"', '".gif", ".svg"', "holds"),
    ("`overwrite` defaults to False.", "=False", "=True", "outdated"),
    ("Pass overwrite=True to replace a file.", "overwrite", "force", "outdated"),
    ("It is @transactional, so `transactional` rolls back.", "@transactional\n", "", "outdated"),
    ("A wrong kind raises ValueError.", "that is no picture", "pictures only", "holds"),
    ("A wrong kind raises ValueError.", "if not name", "if name", "doubtful"),
    ("The price is capped at 40.", "min(", "max(", "doubtful"),
    ("The rate applies to the base fee too.",
     "(base_fee + len(data))", "base_fee + len(data)", "doubtful"),
    ("It audits only when it overwrites.", "        audit", "    audit", "doubtful"),
    ("The quota is always checked.",
     "    check_quota", "    if is_admin():\n        return 0\n    check_quota", "doubtful"),
    ("It does not compress anything.",
     "    digest =", "    data = compress(data)\n    digest =", "doubtful"),
    ("The quota is checked, since the disk is small.",
     "    digest =", "    count()\n    digest =", "holds"),
    ("Finance depends on this.", "40", "50", "doubtful"),
    ("Finance depends on this.", "digest", "checksum", "holds"),
    ("Finance depends on this.", "1800", "60", "holds"),
    ("See a.py:40 for the quota check.", "40", "50", "holds"),
]  # fmt: skip


def version(code):
    return Version(Code(Source("a.py", code.encode()), "upload"), lambda source, names: [])


@pytest.mark.parametrize(("text", "old", "new", "expected"), CASES)
def test_the_verdict_follows_what_the_memory_states(text, old, new, expected):
    assert old in CODE
    judgement = judge_memory(text, version(CODE), version(CODE.replace(old, new)))
    assert judgement.verdict == expected, judgement.reason
    assert bool(judgement.reason) == (expected != "holds")


def test_code_that_is_nested_very_deeply_is_still_judged():
    code = "def upload():\n    return " + " + ".join(["part"] * 3000) + " + limit(%d)\n"
    assert (
        judge_memory("The limit is 7.", version(code % 7), version(code % 9)).verdict == "outdated"
    )


WORDS = [*CODE.split(), "`", '"', "only", "not", "before", "1e999", "0x", "٣", "9" * 400, "1.2.3 s"]


@given(
    words=st.lists(st.sampled_from(WORDS), max_size=12),
    start=st.integers(CODE.index("check_quota"), len(CODE)),
    length=st.integers(0, 40),
    inserted=st.sampled_from(WORDS),
)
def test_any_text_and_any_edit_give_a_verdict_with_one_line(words, start, length, inserted):
    edited = CODE[:start] + inserted + CODE[start + length :]
    judgement = judge_memory(" ".join(words), version(CODE), version(edited))
    assert judgement.verdict in VERDICTS and "\n" not in judgement.reason
