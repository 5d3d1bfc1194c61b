"""Reduces English and identifiers to the same stems, so that "retries" meets `max_retry`."""

import re
from functools import lru_cache

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[^\W\d_]{2,}")
_ENDING = re.compile(r"(?<=...)(?:ations?|ions?|ing|ed|ers?|ors?|es|(?<!s)s|e|ly)$")
_FILLER_WORDS = """
    about after again all also always and another any anything are back because been before being
    both but call called calls can cannot could did does doesn don done each either else even ever
    every false first for from func function get gets give given gives goes had has have here how
    instead into isn its itself just keep keeps last like made make makes may method more most
    must need needs never new nil none nor not nothing null off once one ones only onto other
    otherwise our out over own pass passed per rather return returned returns same self set sets
    should since some something still such take takes than that the their them then there these
    they this those through too true under unless until use used uses using value values via want
    was way were what whatever when whenever where whether which while who whose why will with
    within without won would yet you your
"""
_FILLERS = frozenset(_FILLER_WORDS.split())
# Words that code abbreviates, or spells differently from one language to the next.
_SYNONYMS = {
    "argument": "arg",
    "attribut": "attr",
    "applic": "app",
    "command": "cmd",
    "configur": "config",
    "context": "ctx",
    "directory": "dir",
    "fold": "dir",
    "environment": "env",
    "environ": "env",
    "err": "error",
    "except": "error",
    "exc": "error",
    "maximum": "max",
    "messag": "msg",
    "minimum": "min",
    "paramet": "param",
    "req": "request",
    "resp": "respons",
    "throw": "rais",
    "wait": "sleep",
}


@lru_cache(1 << 16)
def find_stems(text: str) -> frozenset[str]:
    """Return the stems of the words in some prose or an identifier, without filler words."""
    words = (word.lower() for word in _WORD.findall(text))
    return frozenset(_stem_word(word) for word in words if len(word) > 2 and word not in _FILLERS)


@lru_cache(1 << 16)
def _stem_word(word: str) -> str:
    if word.endswith(("ies", "ied")):
        word = word[:-3] + "y"
    stem = _ENDING.sub("", word)
    if len(stem) > 3 and stem[-1] == stem[-2]:
        stem = stem[:-1]  # "stopped" is "stop"
    return _SYNONYMS.get(stem, stem)
