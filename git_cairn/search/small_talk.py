"""Telling small talk from a prompt that has a subject, and from one that points back at code."""

import re
from functools import lru_cache

from git_cairn.search.words import EVERYDAY, split_words, stem_words

# Words for steering a conversation. Any of them may also be a subject, as in "follow redirects",
# so they make small talk only if the prompt has no others.
_CHAT = """
absolutely actually afternoon ago agree ah almost alright amazing annoying answer anyway apologies
apologise apologize apply ask awesome best big bit break brief brilliant busy bye cancel careful
carry cheers circle clarify clear close come confuse cool course crazy current day definitely
description detail difference earlier easy either elaborate end english enough evening exactly
excellent fair far feel finish follow forget forgot former gotcha guess ha haha half hang hear hello
hey hi hm hmm hmmm hold honest hope hour huh ignore indeed instruction interesting interrupt job
judgement judgment kind later latter leave left less lgtm little lol long lot love lovely lunch
matter mean meant meh mess mind minute misread mistake misunderstand misunderstood moment morning
nah neat nevermind nice night nope oh oops option pass pause perfect pick plain plan pls plz point
prefer pretty previous probably proceed progress quick quite rather read ready reason recap redo
remain repeat rest revert safe second sense ship short side simple simply skip slow small somewhere
soon sorry sound status step stuck stuff stupid suggest summarise summarize summary suppose talk ten
third though thx tired tomorrow tonight totally touch tried turn ty ugh uh um understand undo wait
week weird whatever whole whoops window wonderful worry worse wow yay yeah yep yesterday yup
"""
# Words for handing work in. A project may have a memory on how that is done.
WORKFLOW = """
amend branch ci commit diff draft force git green main master merge message pr pull push rebase
squash stash
"""
_POINTS_BACK = "that this it its these those them same too also here there likewise"
_CHANGES_CODE = (
    r"(?:^|[,.;!?] )(?:(?:ok|okay|now|and|also|then|just|please|can you|could you|let's) )*"
    r"(?:fix|change|refactor|rename|simplify|remove|delete|drop|add|handle|update|implement|rewrite"
    r"|optimi[sz]e|speed|clean|tidy|move|extract|inline|split|debug|test|make (?:it|this|that|them)"
    r"|(?:do the )?same (?:for|with|in|here|there))\b"
)
MAX_TERSE_WORDS = 6
_MAX_SMALL_TALK_LENGTH = 1000


@lru_cache(maxsize=8)
def is_small_talk(prompt: str) -> bool:
    """Return whether a prompt names no subject, as in "thanks, now commit that"."""
    if len(prompt) > _MAX_SMALL_TALK_LENGTH:
        return False
    words = split_words(prompt, asking=True)
    vocabulary = set(f"{EVERYDAY} {_CHAT} {WORKFLOW}".split())
    unknown = [word for word in words if word not in vocabulary and len(word) > 1]
    # A stem keeps its first letters, so most prompts are told from small talk without stemming.
    starts = {word[:2] for word in unknown}
    similar = [word for word in vocabulary if word[:2] in starts]
    stubs = tuple(word[: max(len(word) - 2, 2)] for word in similar)
    if not all(word.startswith(stubs) for word in unknown):
        return False
    if not unknown:
        return True
    term_of = stem_words([*unknown, *similar])
    return {term_of[word] for word in unknown} <= {term_of[word] for word in similar}


def is_about_workflow(prompt: str) -> bool:
    """Return whether a prompt asks for something like a commit message or a force push."""
    return len(set(WORKFLOW.split()).intersection(split_words(prompt, asking=True))) >= 2


def is_worth_searching(prompt: str) -> bool:
    return not is_small_talk(prompt) or is_about_workflow(prompt)


def points_back(prompt: str) -> bool:
    """Return whether a prompt has a word such as "that", whose meaning lies earlier."""
    return not set(_POINTS_BACK.split()).isdisjoint(re.findall(r"\w+", prompt.lower()))


def is_terse(prompt: str) -> bool:
    if len(prompt) > _MAX_SMALL_TALK_LENGTH:
        return False
    return len(split_words(prompt, asking=True)) <= MAX_TERSE_WORDS


def points_back_at_code(prompt: str) -> bool:
    """Return whether a prompt is terse and means the code at hand, as in "fix that too"."""
    text = " ".join(prompt.lower().replace("’", "'").split())
    if not (is_terse(prompt) and points_back(text)):
        return False
    if not set(WORKFLOW.split()).isdisjoint(split_words(prompt)):
        return False
    return not is_small_talk(prompt) or re.search(_CHANGES_CODE, text) is not None
