import hashlib
import json
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import onnx
import pytest

from git_cairn import system
from git_cairn.errors import CairnError
from git_cairn.recall.query import Query
from git_cairn.recall.search import recall
from git_cairn.search import embedder, encoders, model
from git_cairn.search.neighbours import find_related, load_unit_vectors
from git_cairn.search.vectors import Direction
from git_cairn.store.entries import Filters
from tests.search.stores import add, filled, found, wait_until
from tests.tiny_model import tiny_encoder, tiny_model

CAR, BILL, LOGIN = (
    "The automobile has a new engine",
    "Send the invoice on Monday",
    "Rotate the password yearly",
)


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("CAIRN_MODEL", tiny_model(tmp_path / "model"))
    return tmp_path / "model"


@pytest.mark.parametrize("make_model", [tiny_model, tiny_encoder])
def test_a_text_has_the_same_vector_alone_as_in_bulk(repo, tmp_path, monkeypatch, make_model):
    monkeypatch.setenv("CAIRN_MODEL", make_model(tmp_path / "model"))
    with filled(repo, CAR) as store:
        chosen = model.load(store.settings)
    texts = ["Car wheel, slow login", "", "数据", "\ud800" + "long " * 2000]
    alone = [encoders.embed(chosen.folder, chosen.graph, [text])[0] for text in texts]
    assert alone == encoders.embed(chosen.folder, chosen.graph, texts * 100)[:4]
    assert any(alone[0])


def test_an_encoder_that_finds_all_texts_alike_is_put_on_the_usual_scale(
    repo, tmp_path, monkeypatch
):
    monkeypatch.setenv("CAIRN_MODEL", tiny_encoder(tmp_path / "model", shift=0.07))
    with filled(repo, CAR, BILL, LOGIN) as store:
        meanings = embedder.load_embedder(store)
        car, bill = meanings.embed([CAR, BILL])
        assert Direction(car).measure_cosine(Direction(bill)) > 0.3
        assert meanings.measure_similarity(car, bill) <= 0
        assert meanings.measure_similarity(car, car) == pytest.approx(1)


def test_a_model_finds_by_meaning_and_changing_it_embeds_again(repo, folder, tmp_path, monkeypatch):
    with filled(repo, CAR, BILL, LOGIN) as store:
        assert found(store, "vehicle", rank="keyword") == []
        assert found(store, "vehicle") == [CAR]
        assert found(store, "refund", rank="vector")[0] == BILL

        topics = ("refund password", "invoice", "vehicle")
        monkeypatch.setenv("CAIRN_MODEL", tiny_model(tmp_path / "other", topics, dimensions=32))
        assert found(store, "refund", rank="vector")[0] == LOGIN


def test_vectors_are_searched_when_no_word_leads_anywhere(repo, tmp_path, monkeypatch):
    monkeypatch.setenv("CAIRN_MODEL", tiny_model(tmp_path / "model", ["s3 bucket", "invoice"]))
    with filled(repo, "The bucket is private", BILL) as store:
        assert found(store, "s3") == ["The bucket is private"]


def test_the_usearch_file_catches_up_in_steps_and_survives_damage(repo, folder, monkeypatch):
    monkeypatch.setattr(embedder, "MIN_FOR_FILE", 200)
    monkeypatch.setattr(system, "detach", lambda *_: None)
    with filled(repo, *(f"payment {n}" for n in range(250)), CAR) as store:
        file, sizes = Path(store.folder, "vectors.usearch"), []
        for more in (0, 210, 10):
            add(store, *(f"refund {n}" for n in range(more)))
            embedder.load_embedder(store).embed_everything()
            assert found(store, "vehicle", rank="vector")[0] == CAR
            sizes.append(file.stat().st_size)
        assert sizes[0] < sizes[1] == sizes[2]

        add(store, {"text": "invoice password login", "tags": ["rare"]})
        assert found(store, "payment", rank="vector", filters=Filters(tags=["rare"])) == [
            "invoice password login"
        ]
        file.write_bytes(file.read_bytes()[:500] + b"\xff" * 9000)
        assert found(store, "vehicle", rank="vector")[0] == CAR


def test_a_large_store_answers_at_once_while_its_vectors_catch_up(repo, tmp_path, monkeypatch):
    monkeypatch.setenv("CAIRN_MODEL", tiny_encoder(tmp_path / "model"))
    with filled(repo, CAR, LOGIN, *(f"payment {n}" for n in range(400))) as store:
        meanings = embedder.load_embedder(store)
        # Holding the lock stands for a background process that has not got far.
        with system.hold_lock(str(Path(store.home, "embed.lock"))):
            assert found(store, "rotate password") == [LOGIN]
            assert meanings.count_missing() == 401
            assert found(store, "vehicle") == []
            assert load_unit_vectors(store, recall(store, store.view, Query())) is None
            assert "catching up" in store.warnings[0]
        assert not meanings.catch_up()
        wait_until(lambda: meanings.count_missing() == 0)
        assert found(store, "vehicle")[0] == CAR


def test_neighbours_come_by_meaning_or_else_by_shared_words(repo, folder, monkeypatch):
    with filled(
        repo, CAR, "A wheel fell off the car", BILL, "The engine room is on Monday's list"
    ) as store:
        car, wheel, bill = (
            recall(store, store.view, Query(w, rank="keyword"))[0] for w in ("new", "fell", "send")
        )
        assert wheel.id in [entry.id for entry in find_related(store, store.view, car)]
        assert find_related(store, store.view, bill) == []
        rows = load_unit_vectors(store, [car, wheel, bill])
        assert rows[0] @ rows[0] == pytest.approx(1) and rows[0] @ rows[1] > 0.8 > rows[0] @ rows[2]

        monkeypatch.setenv("CAIRN_MODEL", "none")
        assert load_unit_vectors(store, [car]) is None
        assert [entry.text for entry in find_related(store, store.view, bill)] == [
            "The engine room is on Monday's list"
        ]


def test_a_model_that_cannot_be_used_leaves_keyword_search_and_a_hint(repo, folder):
    repo.cairn("remember", CAR, env={"CAIRN_MODEL": "none"})
    (folder / "model.safetensors").write_bytes(b"broken")
    for name, cause in (
        (str(folder), "could not load the model"),
        ("/no/such", "there is no model in /no/such"),
    ):
        done = repo.cairn("recall", "engine", env={"CAIRN_MODEL": name})
        assert CAR in done.stdout and cause in done.stderr and "doctor --fix" in done.stderr
    default = {"CAIRN_MODEL": model.DEFAULT}
    assert repo.cairn("recall", "engine", env=default).stderr == ""
    assert "is not downloaded" in repo.cairn("recall", "vehicle", env=default).stderr
    assert (
        "needs a model"
        in repo.cairn("recall", "car", "--rank", "vector", env=default, code=1).stderr
    )


def test_without_the_runtime_search_is_by_keyword_and_doctor_says_why(repo, tmp_path):
    script = (
        "import sys; from importlib.machinery import PathFinder as P; find = P.find_spec;"
        "P.find_spec = lambda name, *more: None if name == 'onnxruntime' else find(name, *more);"
        "from git_cairn.__main__ import main; sys.exit(main())"
    )
    repo.remember(CAR)
    for name in (model.DEFAULT, tiny_encoder(tmp_path / "model")):
        for args, expected in ((["recall", "engine"], CAR), (["doctor"], "onnxruntime is not")):
            done = repo.run(
                sys.executable, "-c", script, *args, env={"CAIRN_MODEL": name}, code=None
            )
            assert expected in done.stdout


def test_the_runtime_is_kept_from_reporting_to_its_maker(repo, tmp_path, home):
    repo.remember(CAR)
    env = {"CAIRN_MODEL": tiny_encoder(tmp_path / "model")}
    assert CAR in repo.cairn("recall", "vehicle", env=env).stdout
    # With telemetry on, it keeps an identifier of the machine there.
    assert not list(home.glob("**/Microsoft"))


@pytest.fixture
def hub(folder):
    """The hub's download API on loopback, with one model: `team/tiny`."""
    files, commit = {path.name: path.read_bytes() for path in folder.iterdir()}, "a" * 40

    class Handler(BaseHTTPRequestHandler):
        def do_HEAD(self):
            path = self.path.partition("?")[0]
            listing = [
                {"type": "file", "path": name, "size": len(data), "oid": commit}
                for name, data in files.items()
            ]
            about = {
                "id": "team/tiny",
                "sha": commit,
                "siblings": [{"rfilename": name} for name in files],
            }
            body = (
                files.get(path.rpartition("/")[2])
                or json.dumps(listing if "/tree/" in path else about).encode()
            )
            self.send_response(200 if "/team/tiny/" in path else 403)
            self.send_header("X-Repo-Commit", commit)
            self.send_header("ETag", f'"{hashlib.sha1(body).hexdigest()}"')
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            return body

        def do_GET(self):
            self.wfile.write(self.do_HEAD())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_a_hub_model_is_downloaded_once_and_a_refusal_gives_a_hint(repo, hub):
    script = (
        "from git_cairn.search import model; from git_cairn.store.store import Store;"
        "print(model.install(Store.open().settings).state)"
    )
    repo.cairn("remember", CAR, env={"CAIRN_MODEL": "none"})
    refused = repo.run(
        sys.executable, "-c", script, env={"HF_ENDPOINT": hub, "CAIRN_MODEL": model.DEFAULT}, code=1
    )
    assert (
        f"could not download {model.DEFAULT}" in refused.stderr
        and "search is by keyword until" in refused.stderr
    )
    env = {"HF_ENDPOINT": hub, "CAIRN_MODEL": "team/tiny"}
    assert repo.run(sys.executable, "-c", script, env=env).stdout == "ready\n"
    assert CAR in repo.cairn("recall", "vehicle", env={**env, "HF_HUB_OFFLINE": "1"}).stdout


def test_a_cross_encoder_reorders_the_best(repo, folder, monkeypatch):
    # It scores a pair by its length in tokens, the opposite of what BM25 prefers.
    longest_wins = onnx.parser.parse_model("""
        <ir_version: 8, opset_import: ["": 17]>
        judge (int64[1, n] input_ids, int64[1, n] attention_mask) => (float[1, 1] logits) {
            ones = Cast <to = 1> (attention_mask)
            length = ReduceSum (ones)
            middle = Constant <value = float {40}> ()
            logits = Sub (length, middle)
        }""")
    short, long = "cache keys", "The cache is warmed by a job that runs each night after the backup"
    with filled(repo, short, long, BILL) as store:
        monkeypatch.setenv("CAIRN_RERANK_MODEL", str(folder))
        with pytest.raises(CairnError, match="has no ONNX model"):
            found(store, "cache", rerank=True)
    onnx.save(longest_wins, folder / "model.onnx")
    for flags, expected in (([], [short, long]), (["--rerank"], [long, short])):
        assert [
            hit["text"] for hit in repo.json("recall", "cache", "--rank", "keyword", *flags)
        ] == expected
