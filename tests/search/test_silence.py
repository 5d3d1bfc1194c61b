import subprocess
import sys

import pytest

from git_cairn.errors import IndexOutOfDate
from git_cairn.search.prompt_match import find_relevant
from git_cairn.search.warmup import warm
from git_cairn.store.store import Store
from tests.search.stores import add, filled

REFRESH = (
    "Token refresh must hold the mutex in Gateway.refresh, or the provider revokes both tokens."
)
POSTGRES = (
    "We chose Postgres over MySQL because we need transactional DDL, so do not use it for new code."
)
RAMBLE = " ".join(
    f"Step {n} of the onboarding wizard needs a friendlier heading and more padding."
    for n in range(400)
)
RELATED = {
    "why postgres?": POSTGRES,
    "Should we move reporting to MySQL?": POSTGRES,
    "Users get logged out at random. I think it is the token refresh. Can you take a look and add "
    "a test?": REFRESH,
    f"{RAMBLE}\nAlso, why does token refresh hold a mutex?": REFRESH,
}
UNRELATED = (
    *("", "?", "go ahead", "use new code", "we need to fix it", "write a haiku about autumn"),
    *("hold on, rename the variable in the sidebar widget first", RAMBLE),
)


@pytest.mark.parametrize("others", [0, 2000])
def test_a_prompt_brings_what_bears_on_it_and_nothing_else_in_a_store_of_any_size(repo, others):
    chores = [
        f"Service {n} needs new code to fix its w{n} queue, and a test" for n in range(others)
    ]
    with filled(repo, REFRESH, POSTGRES, *chores) as store:
        for prompt, memory in RELATED.items():
            assert [one.entry.text for one in find_relevant(store, store.view, prompt)] == [
                memory
            ], prompt[-60:]
        for prompt in UNRELATED:
            assert find_relevant(store, store.view, prompt) == [], prompt[-60:]
        assert find_relevant(store, store.view, "do we need Postgres for DDL?")[0].words == [
            "ddl",
            "postgres",
            "need",
        ]


def test_a_word_that_a_few_memories_share_brings_them_in_a_small_store(repo):
    texts = ["Postgres holds the orders", "Postgres is backed up nightly", "Redis holds carts"]
    with filled(repo, *texts) as store:
        found = find_relevant(store, store.view, "why postgres?")
        assert sorted(match.entry.text for match in found) == texts[:2]


def test_in_a_hurry_it_indexes_a_few_records_but_not_many(repo):
    with filled(repo, POSTGRES), Store.open(str(repo.path), nonblocking=True) as hurried:
        assert find_relevant(hurried, hurried.view, "why postgres?")
    with Store.open(str(repo.path)) as store:
        add(store, *(f"note {n}" for n in range(400)))
        with Store.open(str(repo.path), nonblocking=True) as hurried, pytest.raises(IndexOutOfDate):
            find_relevant(hurried, hurried.view, "why postgres?")
        warm(store)
    with Store.open(str(repo.path), nonblocking=True) as hurried:
        assert find_relevant(hurried, hurried.view, "why postgres?")


def test_the_rule_imports_only_the_standard_library():
    script = (
        "import sys; old = set(sys.modules); import git_cairn.search.prompt_match; "
        "print(*set(sys.modules) - old)"
    )
    loaded = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    ).stdout.split()
    assert {name.partition(".")[0] for name in loaded} - sys.stdlib_module_names == {"git_cairn"}
