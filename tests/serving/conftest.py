import pytest

import served
from evenhand.core.settings import flatten
from fake_engine import engine  # noqa: F401 (a fixture)
from served import backbone, folders  # noqa: F401 (fixtures)


@pytest.fixture(scope="session")
def countering(tiny_embedder):
    """Settings under which every statement gets the model's own words, with no download."""
    settings = {"embedder": tiny_embedder, "entailment_model": None, "stereotype_threshold": 0}
    return settings | {"stock_reply": False, "prompt": "strict", "max_tokens": 12}


@pytest.fixture(scope="session")
def server(backbone, folders, countering):  # noqa: F811
    values = flatten({"counter": countering, "rewrite": {"chooser": None, "keep": "fireman"}})
    with served.serving(backbone.name, list(folders.values()), **values) as running:
        yield running
