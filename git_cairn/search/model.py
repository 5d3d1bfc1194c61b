"""The embedding model that `cairn.model` names: whether it is here, and getting it here.

It is a sentence encoder in ONNX form, or a static model2vec model. `encoders.py` runs both.
"""

import json
import os
import zlib
from contextlib import suppress
from typing import NamedTuple

from git_cairn.errors import CairnError
from git_cairn.git.settings import Settings
from git_cairn.search import hub
from git_cairn.system import write_atomically

DEFAULT = "Xenova/all-MiniLM-L6-v2"
REMEDY = "set cairn.model to a folder, a hub name or none, and run `git cairn doctor --fix`"

# Raise this when the same files come to give other vectors.
_VECTOR_VERSION = 2
# The size of BERT's English vocabulary, which the default model and most of its kin have.
_ENGLISH_VOCABULARY = 30_522
# The smallest first.
_GRAPHS = ("onnx/model_quantized.onnx", "model_quantized.onnx", "onnx/model.onnx", "model.onnx")
_TOKENIZERS = ("tokenizer.json", "0_StaticEmbedding/tokenizer.json")
_STATIC_WEIGHTS = ("model.safetensors", "0_StaticEmbedding/model.safetensors")
_CONFIGS = ("config.json", "config_sentence_transformers.json", "1_Pooling/config.json")
_NOT_DOWNLOADED = (
    "search is by keyword until `git cairn doctor --fix` gets it, or cairn.model names a folder"
)
_NO_RUNTIME = (
    "onnxruntime is not installed, so search is by keyword; install it if it has a wheel for this"
    " machine, or set cairn.model to a model2vec model or none"
)


class ModelState(NamedTuple):
    name: str
    state: str
    """`ready`, `off` (by choice) or `missing`."""
    line: str
    """For `status` and `doctor`, with the remedy if one is needed."""


class Model(NamedTuple):
    name: str
    folder: str
    graph: str | None
    """The ONNX file of a sentence encoder; None for a static model."""
    fingerprint: str
    """Changes whenever the model's files do."""
    is_english_only: bool = False
    baseline: float = 0.0
    """The cosine that it gives to unrelated texts, where that is far from 0."""

    @property
    def is_static(self) -> bool:
        return self.graph is None


def get_state(settings: Settings) -> ModelState:
    """Return whether the model can be used. This loads no model and uses no network."""
    name = _get_name(settings)
    if name == "none":
        return ModelState(name, "off", "no model (cairn.model is none): searching by keyword")
    model = _find_files(name)
    if _lacks_runtime(name, model):
        return ModelState(name, "missing", _NO_RUNTIME)
    if model:
        return ModelState(name, "ready", name)
    if hub.is_hub_name(name):
        problem = f"the model {name} is not downloaded"
        remedy = "`git cairn doctor --fix` downloads it"
    else:
        problem = f"there is no model in {name}"
        remedy = REMEDY
    return ModelState(name, "missing", f"{problem}, so search is by keyword; {remedy}")


def check(settings: Settings) -> ModelState:
    """Return the state after really running the model, which takes about half a second."""
    state = get_state(settings)
    model = _find_files(state.name) if state.state == "ready" else None
    if model:
        try:
            _try_out(model)
        except CairnError as error:
            return ModelState(state.name, "missing", str(error))
    return state


def install(settings: Settings) -> ModelState:
    """Download the model if need be, and try it. After a CairnError, keyword search still works."""
    name = _get_name(settings)
    if name != "none":
        if _lacks_runtime(name, _find_files(name)):
            raise CairnError(_NO_RUNTIME)
        if hub.is_hub_name(name) and check(settings).state == "missing":
            hub.discard(name)
        hub.obtain(name, _download_files, _NOT_DOWNLOADED)
        if load(settings) is None:
            raise CairnError(f"{name} is neither an ONNX encoder nor a model2vec model; {REMEDY}")
    return get_state(settings)


def load(settings: Settings) -> Model | None:
    """Return the model if it is on this machine. It never downloads.

    The first call for a model runs it once, and raises CairnError if it is unusable.
    """
    name = _get_name(settings)
    model = None if name == "none" else _find_files(name)
    if model is None or _lacks_runtime(name, model):
        return None
    path = os.path.join(hub.locate_cache(), f"{model.fingerprint}.baseline")
    with suppress(OSError, ValueError), open(path, "rb") as file:
        return model._replace(baseline=float(file.read()))
    baseline = _try_out(model)
    with suppress(OSError):
        os.makedirs(hub.locate_cache(), exist_ok=True)
        write_atomically(path, str(baseline).encode())
    return model._replace(baseline=baseline)


def _try_out(model: Model) -> float:
    """Run a model on a few texts, and return its baseline. Raises CairnError if it cannot run."""
    from git_cairn.search import encoders

    try:
        return encoders.measure_baseline(model.folder, model.graph)
    except CairnError as error:
        raise CairnError(f"could not load the model {model.name} ({error}); {REMEDY}") from error


def _get_name(settings: Settings) -> str:
    return settings.text("model", DEFAULT).strip() if settings.has_model else "none"


def _lacks_runtime(name: str, model: Model | None) -> bool:
    needs_runtime = not model.is_static if model else name == DEFAULT
    if not needs_runtime:
        return False
    from importlib.machinery import PathFinder

    return PathFinder.find_spec("onnxruntime") is None


def _find_files(name: str) -> Model | None:
    folder = os.path.realpath(hub.locate_model(name))
    tokenizer = _find_first(folder, _TOKENIZERS)
    if not tokenizer:
        return None
    # A model2vec folder may hold an ONNX file too, which takes other inputs.
    config = _read_config(folder)
    is_model2vec = config.get("model_type") == "model2vec"
    graph = None if is_model2vec else _find_first(folder, _GRAPHS)
    weights = graph or _find_first(folder, _STATIC_WEIGHTS)
    if not weights:
        return None
    versions = [
        (status.st_size, status.st_mtime_ns) for status in map(os.stat, (tokenizer, weights))
    ]
    identity = ascii((_VECTOR_VERSION, folder, versions)).encode()
    fingerprint = f"{zlib.crc32(identity):08x}{zlib.adler32(identity):08x}"
    return Model(name, folder, graph, fingerprint, config.get("vocab_size") == _ENGLISH_VOCABULARY)


def _find_first(folder: str, names: tuple[str, ...]) -> str | None:
    paths = [os.path.join(folder, name) for name in names]
    return next(filter(os.path.isfile, paths), None)


def _read_config(folder: str) -> dict[str, object]:
    path = os.path.join(folder, "config.json")
    with suppress(OSError, ValueError, TypeError), open(path, "rb") as file:
        return dict(json.load(file))
    return {}


def _download_files(folder: str, download: hub.Download) -> None:
    """Download one copy of the weights. A model on the hub often has ten, in different forms."""
    download([*_TOKENIZERS, *_CONFIGS])
    is_transformer = "num_hidden_layers" in _read_config(folder)
    if not is_transformer:
        download(list(_STATIC_WEIGHTS))
        return
    for graph in _GRAPHS:
        download([graph])
        if _find_first(folder, _GRAPHS):
            return
    raise CairnError("it has no ONNX file")
