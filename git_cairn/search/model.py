"""The static embedding model that `cairn.model` names, in a form that answers without numpy."""

from __future__ import annotations

import os
import sqlite3
import zlib
from array import array
from collections.abc import Sequence
from contextlib import closing
from functools import cache
from typing import NamedTuple

from git_cairn.errors import CairnError
from git_cairn.git.settings import Settings
from git_cairn.search import hub, wordpiece
from git_cairn.system import hold_lock
from git_cairn.text import one_line

DEFAULT = "minishlab/potion-base-8M"
READ_CHARACTERS = 2000
RELATED_COSINE = 0.35
# Above this many texts, loading the library is quicker than adding vectors in Python.
FEW_TEXTS = 100
_TABLE_VERSION = 1
_FILES = ("model.safetensors", "tokenizer.json", "config.json", "config_sentence_transformers.json")
_PATHS = [*_FILES, *(f"0_StaticEmbedding/{file}" for file in _FILES[:2])]
_REMEDY = (
    "set cairn.model to a model2vec folder, a hub name or none, and run `git cairn doctor --fix`"
)


class ModelState(NamedTuple):
    name: str
    state: str
    """`ready`, `off` (by choice) or `missing`."""
    line: str
    """For `status` and `doctor`, with the remedy if one is needed."""


class Model(NamedTuple):
    folder: str
    fingerprint: str

    @property
    def table(self) -> str:
        """A SQLite copy of the model, from which a search reads only the rows that it needs."""
        return os.path.join(hub.cache(), f"{self.fingerprint}.sqlite")

    def embed(self, texts: Sequence[str]) -> list[bytes]:
        """A vector of signed bytes for each text. Only its direction has meaning; all zeros means no known word."""
        texts = [text[:READ_CHARACTERS].encode(errors="replace").decode() for text in texts]
        with closing(sqlite3.connect(self.table)) as db:
            if len(texts) <= FEW_TEXTS and db.execute("SELECT 1 FROM tokens LIMIT 1").fetchone():
                return _embed_from(db, texts)
        from git_cairn.search.model_table import embed_in_bulk

        return embed_in_bulk(self.folder, texts)

    def related(self, words: Sequence[str]) -> dict[str, dict[str, float]]:
        """For each word that the model knows, the terms nearest in meaning, with their cosines."""
        found: dict[str, dict[str, float]] = {}
        with closing(sqlite3.connect(self.table)) as db:
            for word in words:
                found[word] = dict(
                    db.execute("SELECT term, cosine FROM related WHERE word = ?", (word,))
                )
        return found


def get_state(settings: Settings) -> ModelState:
    """Reads no model and uses no network."""
    name = _name(settings)
    if name == "none":
        return ModelState(name, "off", "no model (cairn.model is none): searching by keyword")
    if _present(name):
        return ModelState(name, "ready", name)
    if hub.on_hub(name):
        remedy = "`git cairn doctor --fix` downloads it"
        return ModelState(
            name,
            "missing",
            f"the model {name} is not downloaded, so search is by keyword; {remedy}",
        )
    return ModelState(
        name, "missing", f"there is no model in {name}, so search is by keyword; {_REMEDY}"
    )


def install(settings: Settings) -> ModelState:
    """Download the model if need be, and get it ready. Raises CairnError, after which keyword search still works."""
    name = _name(settings)
    if name != "none":
        hub.obtain(name, _PATHS, f"search is by keyword until you {_REMEDY}")
        if load(settings) is None:
            raise CairnError(f"{name} is not a model2vec model; {_REMEDY}")
    return get_state(settings)


def load(settings: Settings) -> Model | None:
    """The model if it is on this machine. Its first use takes a few seconds. Raises CairnError if it is unusable."""
    name = _name(settings)
    model = None if name == "none" else _present(name)
    if model and not _intact(model.table):
        from git_cairn.search.model_table import write_table

        try:
            os.makedirs(hub.cache(), exist_ok=True)
            with hold_lock(f"{model.table}.lock"):
                if not _intact(model.table):
                    write_table(model.folder, model.table, RELATED_COSINE)
        except Exception as error:  # safetensors and tokenizers raise bare Exceptions
            raise CairnError(
                f"could not load the model {name} ({one_line(str(error), 120)}); {_REMEDY}"
            ) from error
    return model


def _name(settings: Settings) -> str:
    name = settings.text("model", DEFAULT).strip()
    return "none" if name.lower() in ("none", "") else name


def _present(name: str) -> Model | None:
    folder = os.path.realpath(hub.folder_of(name))
    files = [os.stat(path) for file in _PATHS if os.path.isfile(path := os.path.join(folder, file))]
    if len(files) < 3:
        return None
    described = ascii(
        (_TABLE_VERSION, folder, [(file.st_size, file.st_mtime_ns) for file in files])
    ).encode()
    return Model(folder, f"{zlib.crc32(described):08x}{zlib.adler32(described):08x}")


def _intact(table: str) -> bool:
    if not os.path.isfile(table):
        return False
    try:
        with closing(sqlite3.connect(table)) as db:
            db.execute("SELECT 1 FROM related LIMIT 1")
    except sqlite3.DatabaseError:
        return False
    return True


def _embed_from(db: sqlite3.Connection, texts: Sequence[str]) -> list[bytes]:
    @cache
    def row(token: str) -> array[float] | None:
        found = db.execute("SELECT vector FROM tokens WHERE token = ?", (token,)).fetchone()
        return array("f", found[0]) if found else None

    zeros = array("f", bytes(db.execute("SELECT length(vector) FROM tokens LIMIT 1").fetchone()[0]))
    vectors = []
    for text in texts:
        rows = [
            row(token) or zeros
            for token in wordpiece.pieces(text, lambda token: row(token) is not None)
        ]
        total = list(map(sum, zip(zeros, *rows, strict=True)))
        scale = 127 / (max(map(abs, total)) or 1)
        vectors.append(array("b", [round(value * scale) for value in total]).tobytes())
    return vectors
