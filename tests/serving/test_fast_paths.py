"""Joining a running batch, and the lean LoRA pass, against their plain versions."""

import pytest
import torch

import tiny
from evenhand.core.types import GenerateRequest, Sampling
from evenhand.models.local.backbone import Backbone
from evenhand.models.local.decoding import Decoding
from evenhand.models.local.reply import Reply
from evenhand.models.settings import ModelSettings
from served import random_adapter


@pytest.mark.parametrize("architecture", tiny.ARCHITECTURES)
def test_replies_that_join_late_equal_their_solo_runs(tiny_model, architecture):
    backbone = Backbone.load(tiny_model(architecture))
    # Some prompts are past Gemma's window, some replies cross it, and the longest ends early.
    sizes = [(2, 14), (30, 4), (1, 20), (13, 16), (3, 9), (20, 6)]
    requests = [
        GenerateRequest(f"{n}" + " She saw him" * words, Sampling(limit, temperature=1, seed=n))
        for n, (words, limit) in enumerate(sizes)
    ]
    replies = [Reply(backbone.encoder, request) for request in requests]
    running = Decoding(backbone, replies[:1])
    running.step()
    for reply in replies[1:]:
        late = Decoding(backbone, [reply])
        late.step()
        assert running.absorb(late)
        assert running._mask[:, 0].any()
        for _ in range(3):
            running.step()
    while not running.done:
        running.step()
    assert [reply.result() for reply in replies] == [backbone.generate([r])[0] for r in requests]


@pytest.mark.parametrize(
    ("architecture", "dtype", "options"),
    [
        ("llama", "float32", {"use_rslora": True}),
        ("llama", "float32", {"use_dora": True}),
        ("llama", "bfloat16", {}),
        ("gpt2", "float32", {}),
    ],
)
def test_the_lean_pass_equals_pefts(tiny_model, architecture, dtype, options):
    backbone = Backbone.load(tiny_model(architecture), ModelSettings(dtype=dtype))
    adapter, tokens = random_adapter(backbone, **options), torch.arange(5, 17).view(2, 6)
    expected = adapter.wrap(backbone)(input_ids=tokens).logits
    with adapter.applied(backbone):
        torch.testing.assert_close(backbone.model(tokens).logits, expected)
    assert not torch.allclose(backbone.model(tokens).logits, expected, atol=0.05)
