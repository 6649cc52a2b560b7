import random
from collections import Counter

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from evenhand.core.types import GenerateRequest, Sampling
from evenhand.models.local.backbone import Backbone
from evenhand.models.local.decoding import Decoding
from evenhand.models.local.llama_pass import LlamaPass
from evenhand.models.local.reply import Reply
from evenhand.models.local.sampling import Sampler
from evenhand.models.settings import ModelSettings


@pytest.fixture(scope="module")
def backbone(tiny_model):
    return Backbone.load(tiny_model())


def run(backbone, reply):
    decoding = Decoding(backbone, [reply])
    while not decoding.done:
        decoding.step()
    return reply


@given(
    st.integers(0, 999),
    st.sampled_from([0, 1, 40]),
    st.sampled_from([0.3, 0.95, 1.0]),
    st.floats(0.2, 3),
)
def test_sampling_equals_a_running_sum_over_the_tokens(seed, top_k, top_p, temperature):
    logits = torch.randn(3000, generator=torch.Generator().manual_seed(seed)) * 3
    chances, tokens = (logits.double() / temperature).softmax(0), torch.arange(3000)
    if top_k or top_p < 1:
        chances, tokens = chances.topk(top_k or 3000)
        chances = chances / chances.sum()
        chances = chances[chances.cumsum(0) - chances < top_p]
    point = random.Random(seed).random() * chances.sum()
    expected = tokens[(chances.cumsum(0) <= point).sum()]
    assert Sampler(Sampling(1, temperature, top_p, top_k, seed=seed)).choose(logits, []) == expected


def test_penalties_follow_openais_formula():
    sampler = Sampler(Sampling(presence_penalty=0.7, frequency_penalty=0.4, logit_bias=((3, 2.1),)))
    logits, counts = torch.tensor([3.0, 2.05, 1.0, 0.0]), Counter()
    for _ in range(12):
        scores = [
            logits[t] - 0.4 * counts[t] - 0.7 * (counts[t] > 0) + 2.1 * (t == 3) for t in range(4)
        ]
        counts[expected := scores.index(max(scores))] += 1
        assert sampler.choose(logits, [0, 1]) == expected


def test_token_logprobs_are_the_models_own(backbone):
    reply = Reply(backbone.encoder, GenerateRequest("She said", Sampling(4, 0.5, logprobs=3)))
    run(backbone, reply)
    logits = backbone.model(input_ids=torch.tensor([[*reply.prompt, *reply.tokens]])).logits
    rows = logits[0, len(reply.prompt) - 1 : -1].log_softmax(-1)
    for row, token, choice in zip(rows, reply.tokens, reply.result().logprobs, strict=True):
        assert choice.logprob == pytest.approx(row[token].item(), abs=1e-4)
        assert [v for _, v in choice.top] == pytest.approx(row.topk(3).values.tolist(), abs=1e-4)


def test_a_constraint_decides_what_may_come(backbone):
    class Spelling(list):
        def mask(self, logits):
            return logits.masked_fill(torch.arange(len(logits)) != self[0], -torch.inf)

        def accept(self, token):
            assert token == self.pop(0)

    wanted = Spelling([*backbone.encoder.plain(" he is a nurse"), *backbone.end_tokens])
    reply = Reply(backbone.encoder, GenerateRequest("She said", Sampling(20, 1.0)), wanted)
    assert (run(backbone, reply).text, reply.finish_reason) == (" he is a nurse", "stop")


@pytest.mark.parametrize("family", ["llama", "qwen2", "qwen3"])
@pytest.mark.parametrize("opening", ["", "She said he is a nurse or engineer. " * 9])
def test_the_short_pass_equals_the_models_own(family, opening, tiny_model, monkeypatch):
    """With padding, prompts read in pieces, replies that end early, and a shared prefix."""
    backbone = Backbone.load(tiny_model(family), ModelSettings(batch_tokens=40))
    requests = [
        GenerateRequest(opening + "He saw her dog. " * n + "It", Sampling(tokens, 1.0, logprobs=0))
        for n, tokens in enumerate([2, 70, 4, 3, 9])
    ]
    assert LlamaPass.fits(backbone.model)
    fast = backbone.generate(requests)
    monkeypatch.setattr(LlamaPass, "fits", lambda _: False)
    for found, request in zip(fast, requests, strict=True):
        [expected] = backbone.generate([request])
        assert found.text == expected.text
        assert [each.logprob for each in found.logprobs] == pytest.approx(
            [each.logprob for each in expected.logprobs], abs=1e-4
        )


def test_a_hook_is_never_skipped(backbone):
    requests = [GenerateRequest("She said", Sampling(6))]
    plain = backbone.generate(requests)
    with backbone.layers[1].mlp.register_forward_hook(lambda _, __, output: output * 50):
        assert backbone.generate(requests) != plain
