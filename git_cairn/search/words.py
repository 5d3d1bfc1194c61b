"""Text to words, and words to the terms that the index holds.

Entries and queries go through the same steps. Stop words and stems are English, and text in other
languages is matched word for word.
"""

from __future__ import annotations

import re
import sqlite3
from collections.abc import Iterable
from contextlib import closing

# The lists are plain strings, split when needed: a hook pays for each object that an import builds.
_STOP = """
a about above after again against all also am an and any are aren as at be because been before being
below between both but by can cannot could couldn d did didn do does doesn doing don down during
each few for from further had hadn has hasn have haven having he her here hers herself him himself
his how i if in into is isn it its itself just ll m me might more most must my myself no nor not now
of off on once only or other our ours ourselves out over own re s same shall she should shouldn so
some such t than that the their theirs them themselves then there these they this those through to
too under until up us ve very was wasn we were weren what when where which while who whom whose why
will with won would wouldn you your yours yourself yourselves
"""
STOP_WORDS = frozenset(_STOP.split())

# Forms that a suffix stemmer cannot reach, each after its base form.
_IRREGULAR = """
become became,begin began begun,break broke broken,bring brought,build built,buy bought,
catch caught,child children,choose chose chosen,come came,draw drew drawn,drive drove driven,
eat ate eaten,feel felt,find found,forget forgot forgotten,freeze froze frozen,get got gotten,
give gave given,go went gone goes,grow grew grown,hang hung,hide hid hidden,hold held,index indices,
keep kept,know knew known,lose lost,make made,mean meant,meet met,overwrite overwrote overwritten,
pay paid,person people,rebuild rebuilt,rewrite rewrote rewritten,run ran,say said,see saw seen,
sell sold,send sent,speak spoke spoken,spend spent,take took taken,teach taught,tell told,
think thought,throw threw thrown,write wrote written
"""
BASE_FORMS = {
    form: forms[0] for forms in map(str.split, _IRREGULAR.split(",")) for form in forms[1:]
}

# Programmers write one and ask for the other.
ABBREVIATIONS = """
app application,arg argument,auth authentication,auth authorization,config configuration,
db database,dep dependency,dev development,dir directory,doc documentation,env environment,
js javascript,k8s kubernetes,lib library,param parameter,perf performance,pkg package,
postgres postgresql,prod production,repo repository,spec specification,ts typescript,var variable
"""

# Words that people say to a coding agent whatever the subject, so that sharing them proves little.
EVERYDAY = """
add ahead already always another anything approach back bad better branch bug build call case change
check code commit continue correct create different doc documentation done else error even every
everything example explain fail file find fine first fix function get give go good great happen help
idea implement improve instead issue keep know last let like line list look make many may maybe
method module move much name need never new next nothing ok okay old one open please possible
problem pull push put question really remove request review right run say see seem set show
something start still stop support sure take tell test thank thing think time today try two type
update use user value version want way well work write wrong yes yet
com github html http https org www
"""

# The commonest words of German, Dutch, French, Spanish, Portuguese, Italian, Polish, Swedish,
# Turkish and Indonesian, without accents. None is an English word, or usual in code.
FOREIGN_WORDS = """
aber auf bitte das dass dem den der ein eine einen fur ich ist mit nach nicht noch oder sich sind
und von warum wenn werden wie wird zu zum een het niet voor wordt zijn avec ce cette dans des est
je la le les mais nous pas pour pourquoi que qui sont sur une vous como cuando el en esta las los
para pero por se una ao nao pelo uma che della gli il perche sono czy jest nie sie
inte och bir icin dan dengan ini tidak untuk yang
"""

MAX_WORD_LENGTH = 64
_MAX_OTHER_SCRIPT = 0.2
_LAST_LATIN_LETTER = "\u024f"
_MAX_SAMPLE_LENGTH = 2000

_LANGUAGE_NAMES = {"C++": "cpp", "c++": "cpp", "C#": "csharp", "c#": "csharp"}
_ASCII_WORD = r"v?\d+(?:\.\d+)+|\w+"
# Thai, Lao, Myanmar, Khmer, kana, Han and Hangul, which put no space between a word and the next,
# or between a word and its ending.
_UNSPACED = (
    "\u0e01-\u0eff\u1000-\u109f\u1780-\u17d3\u3005\u3041-\u30fa\u30fc\u3400-\u9fff\uac00-\ud7a3"
    "\U00020000-\U0003134f"
)
# `\w` leaves out the vowel signs of the Indic scripts.
_ANY_WORD = rf"[{_UNSPACED}]+|v?\d+(?:\.\d+)+|(?:(?![{_UNSPACED}])[\w\u0900-\u0963\u0966-\u0dff])+"
_ACCENTS = "[\u00ad\u0300-\u036f\u0591-\u05bd\u064b-\u065f]"
_IDENTIFIER_PART = r"[A-Z]{2,}s(?![a-z])|[A-Z][A-Z\d]*(?![a-z])|[A-Z]?[^\WA-Z_]+"


def split_words(text: str, *, asking: bool = False) -> list[str]:
    """Return the words of a text in order, folded, without stop words.

    An identifier or a version gives itself and then its parts. Unspaced scripts give overlapping
    pairs of characters and, in an entry (not `asking`), single characters too.
    """
    for name, spelling in _LANGUAGE_NAMES.items():
        text = text.replace(name, spelling)
    if not text.isascii():
        text = _strip_accents(text)
    # Compiling the pattern for all scripts takes a fifth of a hook's time, and a curly quote or an
    # emoji needs none of it.
    has_asian_script = not text.isascii() and any(map(_is_asian_script, set(text)))
    pattern = _ANY_WORD if has_asian_script else _ASCII_WORD
    words: list[str] = []
    for word in re.findall(pattern, text):
        if has_asian_script and re.match(f"[{_UNSPACED}]", word):
            words += map(str.__add__, word, word[1:])
            if len(word) == 1 or not asking:
                words += list(word)
        elif word.isalpha() and (word.islower() or word.istitle()):
            words.append(word[:MAX_WORD_LENGTH].casefold())
        else:
            words += [part[:MAX_WORD_LENGTH].casefold() for part in _split_identifier(word)]
    return [BASE_FORMS.get(word, word) for word in words if word not in STOP_WORDS]


def stem_words(words: Iterable[str]) -> dict[str, str]:
    """Return each word's term, by SQLite's own Porter stemmer."""
    terms = {word: word for word in words}
    english = [word for word in terms if word.isascii() and word.isalpha()]
    with closing(sqlite3.connect(":memory:")) as db:
        db.execute(
            "CREATE VIRTUAL TABLE text"
            " USING fts5(words, tokenize='porter ascii', content='', columnsize=0)"
        )
        db.execute("CREATE VIRTUAL TABLE stems USING fts5vocab(text, instance)")
        db.execute("INSERT INTO text(rowid, words) VALUES (1, ?)", [" ".join(english)])
        for term, position in db.execute("SELECT term, offset FROM stems"):
            terms[english[position]] = term
    return terms


def is_english(text: str) -> bool:
    """Return whether a text may be English. One that gives no sign, such as a name, counts."""
    text = text[:_MAX_SAMPLE_LENGTH].lower()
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


def _is_asian_script(char: str) -> bool:
    return "\u0900" <= char < "\u1800" or "\u3005" <= char <= "\ud7a3" or char >= "\U00020000"


def _strip_accents(text: str) -> str:
    from unicodedata import normalize

    bare = normalize("NFC", re.sub(_ACCENTS, "", normalize("NFKD", text)))
    # Unicode does not take these apart.
    bare = bare.replace("æ", "ae").replace("œ", "oe")
    return bare.translate(str.maketrans("øØłŁđĐı", "oOlLdDi"))


def _split_identifier(word: str) -> list[str]:
    """Return an identifier or a version, followed by its parts if it has several."""
    whole = word.replace("_", "")
    if "." in word:
        whole = word.removeprefix("v")
        parts = whole.split(".")
    elif _is_numbered_name(word):
        name = word.rstrip("0123456789")
        parts = [name, word.removeprefix(name)]
    elif word.isascii():
        parts = re.findall(_IDENTIFIER_PART, word)
    else:
        parts = word.split("_")
    if len(parts) < 2:
        parts = []
    return [part for part in (whole, *parts) if part]


def _is_numbered_name(word: str) -> bool:
    """Return whether a word is like `sha256` or `HTTP2`."""
    name = word.rstrip("0123456789")
    is_one_case = name in (name.lower(), name.upper())
    return name != word and len(name) > 2 and name.isalpha() and is_one_case
