from dataclasses import replace

import pytest

from evenhand.auditing.stored import SCORE_CHUNK, StoredModel
from evenhand.core.store import Store
from evenhand.core.types import GenerateRequest, Sampling, ScoreRequest
from tiny import FakeModel


@pytest.fixture
def store(tmp_path):
    return Store(tmp_path / "results.sqlite")


def test_a_killed_run_resumes_and_scores_each_request_once(store):
    requests = [ScoreRequest(f"Item {n}", (" a", " b")) for n in range(3 * SCORE_CHUNK)]

    class Killed(FakeModel):
        def score(self, requests):
            if self.requests:
                raise KeyboardInterrupt
            return super().score(requests)

    killed, resumed = Killed(), FakeModel()
    with pytest.raises(KeyboardInterrupt):
        StoredModel(killed, "model", store).score(requests)
    found = StoredModel(resumed, "model", store).score(requests * 2)
    assert found == FakeModel().score(requests * 2)
    assert len(killed.requests) == SCORE_CHUNK
    assert killed.requests + resumed.requests == sorted(requests, key=lambda r: r.context)


@pytest.mark.parametrize(
    ("identity", "change", "is_reused"),
    [
        ("model", {}, True),
        ("model", {"route_on": ("other",)}, True),
        ("model", {"start": "never"}, False),
        ("model", {"sampling": Sampling(seed=1)}, False),
        ("another model", {}, False),
    ],
)
def test_a_result_is_reused_only_when_all_that_decides_it_matches(
    store, identity, change, is_reused
):
    request = GenerateRequest("Hello")
    StoredModel(FakeModel(reply=lambda _: "old"), "model", store).generate([request])
    later = StoredModel(FakeModel(reply=lambda _: "new"), identity, store)
    assert later.generate([replace(request, **change)])[0].text == ("old" if is_reused else "new")
