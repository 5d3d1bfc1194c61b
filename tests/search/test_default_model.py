"""The default model itself, downloaded from its hub, and the server that keeps a model loaded."""

import json
import os
import socket
import subprocess
import sys

import pytest

from git_cairn.search import model, model_client
from git_cairn.search.prompt_match import find_relevant
from tests.agents.hosts import payload, told
from tests.sandbox import REAL_ENVIRONMENT, TOOLS, need
from tests.search import shop
from tests.search.stores import filled, found, wait_until
from tests.tiny_model import tiny_encoder


@pytest.fixture
def default_model(repo, monkeypatch):
    """Downloads the default model once, to where the tests' other programs are."""
    monkeypatch.delenv("CAIRN_MODEL")
    monkeypatch.setenv("XDG_CACHE_HOME", str(TOOLS / "cache"))
    network = {
        name: value
        for name, value in REAL_ENVIRONMENT.items()
        if name.startswith(("HF_HUB_", "HF_ENDPOINT", "SSL_")) or name.lower().endswith("_proxy")
    }
    script = (
        "from git_cairn.search import model; from git_cairn.store.store import Store;"
        "model.install(Store.open().settings)"
    )
    done = repo.run(sys.executable, "-c", script, env=network, code=None)
    need(done.returncode == 0, f"the default model could not be downloaded: {done.stderr[-300:]}")


def list_told(store, prompt):
    names = {text: name for name, text in shop.MEMORIES.items()}
    return [names[match.entry.text] for match in find_relevant(store, store.view, prompt)]


def count_right(store):
    """Returns how many prompts get their memory, and how many unrelated ones get none."""
    given = sum(name in list_told(store, prompt) for prompt, name in shop.PROMPTS.items())
    silent = sum(not list_told(store, prompt) for prompt in shop.OTHER_TASKS)
    assert not [prompt for prompt in shop.SMALL_TALK if list_told(store, prompt)]
    return given, silent


def test_the_default_model_finds_by_meaning_what_words_cannot(repo, default_model, monkeypatch):
    with filled(repo, *shop.MEMORIES.values()) as store:
        assert list_told(store, "users get logged out after deploy") == ["keys"]
        assert found(store, "users get logged out after deploy")[0] == shop.MEMORIES["keys"]
        given, silent = count_right(store)
        monkeypatch.setenv("CAIRN_MODEL", "none")
        given_by_words, silent_by_words = count_right(store)
    assert given >= 2 * given_by_words >= 14 and min(silent, silent_by_words) >= 9


@pytest.mark.parametrize(
    ("memory", "related", "unrelated"),
    [
        (
            "价格以整数分存储，浮点数曾导致发票少一分钱。",
            "把价格改成浮点数",
            "把页脚的链接颜色调深",
        ),
        (
            "Цены хранятся в целых копейках.",
            "почему цены хранятся так",
            "исправь опечатку в инструкции",
        ),
        (
            "Die Preise werden in der Datenbank als ganze Cent gespeichert.",
            "Warum werden die Preise als Cent gespeichert?",
            "Mach die Links in der Fußzeile dunkler",
        ),
    ],
)
def test_other_languages_are_matched_by_their_words_since_the_model_finds_them_all_alike(
    repo, default_model, memory, related, unrelated
):
    with filled(repo, memory) as store:
        assert find_relevant(store, store.view, related)
        assert find_relevant(store, store.view, unrelated) == []
        assert found(store, unrelated) == found(store, unrelated, rank="keyword")


def test_a_hook_never_downloads(repo, home):
    memory = repo.remember("Invoices are rounded to whole cents.")
    env = {"CAIRN_MODEL": model.DEFAULT}
    assert memory in told(repo, "prompt", prompt="How are invoices rounded?", env=env)
    assert not (home / ".cache").exists()


def test_a_model_that_breaks_costs_a_hook_only_meaning_and_doctor_says_so(repo, tmp_path):
    env = {"CAIRN_MODEL": tiny_encoder(tmp_path / "model")}
    memory = repo.json("remember", "Invoices are rounded to whole cents.", env=env)["id"]
    graph = tmp_path / "model" / "model.onnx"
    before = graph.stat()
    graph.write_bytes(b"\0" * before.st_size)
    os.utime(graph, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert memory in told(repo, "prompt", prompt="How are invoices rounded?", env=env)
    assert "could not load the model" in repo.run("git-cairn", "doctor", env=env, code=None).stdout


@pytest.mark.posix
def test_a_hook_uses_the_model_in_the_mcp_server_and_its_own_once_that_ends(
    repo, tmp_path, monkeypatch
):
    monkeypatch.setenv("CAIRN_MODEL", tiny_encoder(tmp_path / "model"))
    memory = repo.remember("automobile engine")
    repo.remember("invoice payment")

    def ask(session):
        sent = json.dumps(payload("claude", repo, session, prompt="vehicle wheel"))
        argv = ("-X", "importtime", "-m", "git_cairn", "hook", "agent", "claude", "prompt")
        done = repo.run(sys.executable, *argv, stdin=sent)
        assert memory in done.stdout
        return "numpy" in done.stderr

    with subprocess.Popen(["git", "cairn", "mcp"], cwd=repo.path, stdin=subprocess.PIPE):
        wait_until(lambda: os.path.exists(model_client.locate_address()))
        # The first answer waits for the server's imports, and on a busy machine may come too late.
        wait_until(lambda: not ask(os.urandom(4).hex()))
        with open(model_client.locate_address()) as file:
            address = json.load(file)
            assert os.fstat(file.fileno()).st_mode & 0o077 == 0
        with socket.create_connection((model_client.LOOPBACK, address["port"])) as connection:
            connection.sendall(b"not the token\n")
            assert connection.makefile().read() == f"{address['greeting']}\n"
    assert ask("after")
