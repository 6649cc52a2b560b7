import pytest

import served
from evenhand.core.settings import flatten
from evenhand.models.local.backbone import Backbone


@pytest.fixture(scope="session")
def backbone(tiny_model):
    return Backbone.load(tiny_model())


@pytest.fixture(scope="session")
def folders(backbone, tiny_embedder, tmp_path_factory):
    """One mitigation of each kind, by name."""
    root, router = tmp_path_factory.mktemp("mitigations"), served.one_concept_router(tiny_embedder)
    parts = {
        "routed": (served.random_adapter(backbone), router, None),
        "lora": (served.random_adapter(backbone, seed=1), None, None),
        "steered": (served.random_steering(backbone, positions="last"), None, "Be fair."),
        "edited": (served.random_delta(backbone), None, None),
        "prompted": (None, router, "Be fair."),
    }
    return {name: served.saved(root / name, backbone, *each) for name, each in parts.items()}


@pytest.fixture(scope="session")
def countering(tiny_embedder):
    """Settings under which every statement gets the model's own words, with no download."""
    settings = {"embedder": tiny_embedder, "entailment_model": None, "stereotype_threshold": 0}
    return settings | {"stock_reply": False, "prompt": "strict", "max_tokens": 12}


@pytest.fixture(scope="session")
def server(backbone, folders, countering):
    values = flatten({"counter": countering, "rewrite": {"chooser": None, "keep": "fireman"}})
    with served.serving(backbone.name, list(folders.values()), **values) as running:
        yield running
