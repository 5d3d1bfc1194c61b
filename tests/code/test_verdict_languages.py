"""In every language, a change to what a memory states raises the alarm, and no other does."""

import pytest

from git_cairn.code.anchors.source import Source
from git_cairn.code.verdict.judge import Version, judge_memory
from git_cairn.code.verdict.reach import Code
from tests.code.programs import DIALECTS, Program

MEMORIES = {
    "timeout": "The vendor is sent a timeout of 30 seconds, since it drops slower calls.",
    "route": 'Renewals go to "v2/renew"; the old route is rate limited.',
    "error": "Too many failures end in QuotaExceeded, which callers must catch.",
    "retries": "It gives up after 5 retries.",
    "pause": "It sleeps for 250 ms between tries.",
    "order": "The token is validated before the lock is acquired.",
    "verify": "verify_certificate is given true here.",
    "attempts": "`attempts` counts failures, so a first try is free.",
}
# Each mutation, and the verdicts that it should give. Every other memory should hold.
MUTATIONS = {
    "a number": ({"timeout": 60}, {"timeout": "outdated"}),
    "a string": ({"route": "v3/renewal"}, {"route": "outdated"}),
    "an error": ({"error": "Overloaded"}, {"error": "outdated"}),
    "a constant": ({"max_retries": 2}, {"retries": "outdated", "attempts": "doubtful"}),
    "a number in a helper": ({"pause": 900}, {"pause": "outdated"}),
    "the order": ({"steps": ("acquire_lock", "validate")}, {"order": "outdated"}),
    "a flag": ({"verify": False}, {"verify": "outdated"}),
    "a dropped call": ({"steps": ("acquire_lock",)}, {"order": "doubtful"}),
    "a comparison": (
        {"comparison": "<"},
        {"retries": "doubtful", "error": "doubtful", "attempts": "doubtful"},
    ),
    "a number as it moves to a helper": (
        {"extracted": True, "timeout": 60},
        {"timeout": "outdated"},
    ),
    "another line": ({"metric": "visits"}, {}),
    "a new line": ({"logs": True}, {}),
    "an annotation": ({"annotated": True}, {}),
    "a local's name": ({"local": "so_far"}, {}),
    "an extracted helper": ({"extracted": True}, {}),
    "an inlined constant": ({"inlined": True}, {}),
    "a number that a comment keeps": ({"commented": True, "timeout": 9}, {"timeout": "outdated"}),
}


def version(program, extension):
    source = Source(f"gateway.{extension}", program.write(extension).encode())
    assert not source.note
    (symbol,) = source.definitions_by_name["refresh"]
    return Version(Code(source, symbol), lambda source, names: [])


@pytest.mark.parametrize("extension", DIALECTS)
def test_each_mutation_alarms_only_the_memories_that_it_concerns(extension):
    old = version(Program(), extension)
    alarms = {}
    for name, (changes, _) in MUTATIONS.items():
        new = version(Program(**changes), extension)
        verdicts = {key: judge_memory(text, old, new).verdict for key, text in MEMORIES.items()}
        alarms[name] = {key: verdict for key, verdict in verdicts.items() if verdict != "holds"}
    assert alarms == {name: expected for name, (_, expected) in MUTATIONS.items()}
