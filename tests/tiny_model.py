"""Real models small enough to make in a test: `{"CAIRN_MODEL": tiny_model(tmp_path / "model")}`.

Words of one topic lie close together. Any other is spelled from letters with small random vectors.
"""

import json
import string

import numpy as np
from safetensors.numpy import load_file, save_file
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, processors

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


def tiny_model(folder, topics=TOPICS, seed=0, dimensions=DIMENSIONS):
    """Writes the model and returns its path as a string."""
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
    tokenizer.normalizer = normalizers.BertNormalizer()
    tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    folder.mkdir(parents=True, exist_ok=True)
    tokenizer.save(str(folder / "tokenizer.json"))
    save_file(
        {"embeddings": np.array(list(vectors.values()), dtype=np.float32)},
        folder / "model.safetensors",
    )
    (folder / "config.json").write_text(json.dumps({"model_type": "model2vec", "normalize": True}))
    return str(folder)


def tiny_encoder(folder, shift=0):
    """Writes the same model in ONNX form.

    A `shift` moves all vectors one way, so all look alike.
    """
    import onnx

    tiny_model(folder)
    table = load_file(folder / "model.safetensors")["embeddings"] + np.float32(shift)
    encoder = onnx.parser.parse_model("""
        <ir_version: 8, opset_import: ["": 17]>
        encoder (int64[1, n] input_ids) => (float[1, n, d] last_hidden_state) {
            last_hidden_state = Gather (table, input_ids)
        }""")
    encoder.graph.initializer.append(onnx.numpy_helper.from_array(table, "table"))
    onnx.save(encoder, folder / "model.onnx")
    tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
    tokenizer.post_processor = processors.TemplateProcessing("[UNK] $A", None, [("[UNK]", 0)])
    tokenizer.save(str(folder / "tokenizer.json"))
    (folder / "config.json").write_text(json.dumps({"num_hidden_layers": 0}))
    (folder / "model.safetensors").unlink()
    return str(folder)
