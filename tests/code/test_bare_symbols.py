"""Symbols with no path: typed, or named in a memory's text."""

import pytest

FILES = {
    "src/app.py": (
        'DEFAULTS = {"SECRET_KEY": None}\nMAX_RETRIES = 3\ntimeout = 5\n\n\n'
        "class Flask:\n    def wsgi_app(self):\n        return send_mail(self)\n\n"
        "    def close(self):\n        pass\n"
    ),
    "src/client.py": (
        "import os\n\nclass Client:\n    def close(self):\n        os.environ['API_URL']\n"
    ),
    "src/settings.py": "API_URL = 'local'\n",
    "tests/test_config.py": 'SECRET_KEY = "config"\n\n\ndef send_mail(app):\n    pass\n',
    "tests/conftest.py": 'def make_app(app):\n    app.update(SECRET_KEY="test key")\n',
}


@pytest.fixture
def project(repo):
    repo.commit("Add files", FILES)
    return repo


@pytest.mark.parametrize("typed", ["Flask.wsgi_app", "wsgi_app", "Flask::wsgi_app()"])
def test_a_symbol_that_is_defined_once_needs_no_path(project, typed):
    [anchor] = project.json("remember", "A fact", "--on", typed, cwd="tests")["anchors"]
    assert (anchor["path"], anchor["symbol"]) == ("src/app.py", "Flask.wsgi_app")
    why = project.json("why", typed)
    assert (why["symbol"], why["memories"][0]["via"]) == ("Flask.wsgi_app", "anchor")


def test_it_says_where_the_symbol_was_found(project):
    said = project.cairn("remember", "A fact", "--on", "wsgi_app").stderr
    assert said == "anchored to src/app.py::Flask.wsgi_app\n"


def test_one_that_is_defined_twice_or_never_is_refused(project):
    refusal = project.cairn("remember", "A fact", "--on", "close", code=3).stderr
    assert "src/app.py::Flask.close, src/client.py::Client.close" in refusal
    assert "nor is there a symbol" in project.cairn("why", "open_door", code=3).stderr


@pytest.mark.parametrize(
    ("text", "symbols"),
    [
        ('Tests set SECRET_KEY="test key" in conftest', []),
        ("SECRET_KEY must be set in production", []),
        ("send_mail() blocks", []),
        ("API_URL must be exported", []),
        ("Pass `timeout` to every call", []),
        ("CI exports MAX_RETRIES=10", []),
        ("MAX_RETRIES = 3 because of the rate limit", ["MAX_RETRIES"]),
        ("API_URL in settings.py is for laptops", ["API_URL"]),
        ("make_app() builds the fixture", ["make_app"]),
    ],
)
def test_a_guess_that_is_not_sure_gives_no_anchor(project, text, symbols):
    assert [anchor["symbol"] for anchor in project.json("remember", text)["anchors"]] == symbols
