import json

import pytest


@pytest.fixture
def load():
    """Imports texts, or whole lines."""

    def load(repo, *lines):
        given = ({"text": line} if isinstance(line, str) else line for line in lines)
        repo.cairn("import", "-", stdin="\n".join(map(json.dumps, given)))

    return load
