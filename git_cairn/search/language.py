"""Telling English from other languages, well enough to keep those from a model of English.

Such a model finds any two Chinese or Russian sentences closer than most English ones that agree.
"""

import re

from git_cairn.search.words import STOP_WORDS

# The commonest words of German, Dutch, French, Spanish, Portuguese, Italian, Polish, Swedish,
# Turkish and Indonesian, without accents. None is an English word, or usual in code.
FOREIGN_WORDS = """
aber auf bitte das dass dem den der ein eine einen fur ich ist mit nach nicht noch oder sich sind
und von warum wenn werden wie wird zu zum een het niet voor wordt zijn avec ce cette dans des du est
je la le les mais nous pas pour pourquoi que qui sont sur une vous como cuando el en esta las los
para pero por se una ao dos nao pelo uma che della di gli il perche sono czy jest nie sie att
inte och bir icin ve dan dengan ini tidak untuk yang
"""
_MAX_OTHER_SCRIPT = 0.2
_LAST_LATIN_LETTER = "\u024f"
_MAX_CHARACTERS = 2000


def is_english(text: str) -> bool:
    """Return whether a text may be English. One that gives no sign, such as a name, counts."""
    text = text[:_MAX_CHARACTERS].lower()
    if not text.isascii():
        letters = [char for char in text if char.isalpha()]
        other_script = sum(char > _LAST_LATIN_LETTER for char in letters)
        if other_script > _MAX_OTHER_SCRIPT * len(letters):
            return False
    words = re.findall(r"\w+", text)
    foreign_words = set(FOREIGN_WORDS.split())
    foreign = sum(word in foreign_words or not word.isascii() for word in words)
    english = sum(word in STOP_WORDS and len(word) > 1 for word in words)
    return foreign <= english
