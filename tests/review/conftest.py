import pytest

from tests.review.github_api import Api, serving


@pytest.fixture
def api():
    made = Api()
    with serving(made.answer) as address:
        made.url = f"{address}/api/v3"
        yield made
