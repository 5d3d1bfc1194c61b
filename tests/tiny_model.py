"""A real model2vec model small enough to make in a test: `env={"CAIRN_MODEL": tiny_model(tmp_path / "model")}`.

Words of one topic lie close together. Every other word is spelled from letters with small random vectors.
"""

import json
import string

import numpy as np
from safetensors.numpy import save_file
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers

TOPICS = (
    "car automobile vehicle engine wheel",
    "database postgres sql table schema migration",
    "login authentication password token session credentials",
    "deploy release rollout ship production pipeline",
    "slow latency performance sluggish cache timeout",
    "invoice billing payment refund charge money",
    "test pytest fixture flaky coverage assertion",
)
DIMENSIONS = 64


def tiny_model(folder, topics=TOPICS, seed=0, dimensions=DIMENSIONS, lowercase=True):
    """Writes the model and returns its path as a string. A cased one takes the library's path, not the quick one."""
    dice = np.random.default_rng(seed)
    letters = string.ascii_lowercase + string.digits
    vectors = {
        token: dice.normal(size=dimensions) * 0.02
        for token in ("[UNK]", *letters, *(f"##{c}" for c in letters))
    }
    for topic in topics:
        centre = dice.normal(size=dimensions)
        vectors.update(
            {word: centre + dice.normal(size=dimensions) * 0.4 for word in topic.split()}
        )
    tokenizer = Tokenizer(
        models.WordPiece({token: n for n, token in enumerate(vectors)}, unk_token="[UNK]")
    )
    tokenizer.normalizer = normalizers.BertNormalizer(lowercase=lowercase)
    tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    folder.mkdir(parents=True, exist_ok=True)
    tokenizer.save(str(folder / "tokenizer.json"))
    save_file(
        {"embeddings": np.array(list(vectors.values()), dtype=np.float32)},
        folder / "model.safetensors",
    )
    (folder / "config.json").write_text(json.dumps({"model_type": "model2vec", "normalize": True}))
    return str(folder)
