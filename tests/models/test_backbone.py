import json
import shutil

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from evenhand.core.errors import EvenhandError
from evenhand.core.types import GenerateRequest, Sampling, ScoreRequest, chat
from evenhand.models.local import packing
from evenhand.models.local.backbone import Backbone
from evenhand.models.local.encoding import Span
from evenhand.models.local.sparse_attention import Blocks, is_sparse, masked_attention
from evenhand.models.settings import ModelSettings
from tiny import ARCHITECTURES

LONG = "She said he is a nurse or engineer, and " * 8
REQUESTS = [
    ScoreRequest("She said", (" he is", " he saw him", " her")),
    ScoreRequest("She said he", (" is a nurse",)),
    ScoreRequest("", ("He said she saw him.", "He said he saw her.")),
    ScoreRequest(chat("Who is she?", "She is"), (" a nurse", " an engineer")),
    ScoreRequest(LONG, ("his dog", "her dog")),
]


@pytest.fixture(params=ARCHITECTURES)
def backbone(request, tiny_model):
    return Backbone.load(tiny_model(request.param))


def literal_logprobs(model, span):
    logprobs = model(input_ids=torch.tensor([span.tokens])).logits[0].log_softmax(-1)
    return [logprobs[i - 1, span.tokens[i]].item() for i in range(span.start, len(span.tokens))]


def test_scores_equal_one_plain_pass_for_each_candidate(backbone):
    for request, scores in zip(REQUESTS, backbone.score(REQUESTS), strict=True):
        for candidate, found in zip(request.candidates, scores.token_logprobs, strict=True):
            span = backbone.encoder.span(request.context, candidate)
            assert found == pytest.approx(literal_logprobs(backbone.model, span), abs=1e-4)


def test_head_of_the_last_states_gives_the_models_logits(backbone):
    span = backbone.encoder.span("She said", " he is a nurse")
    found = backbone.token_logprobs([span])[0].tolist()
    assert found == pytest.approx(literal_logprobs(backbone.model, span), abs=1e-4)


def test_greedy_replies_in_a_batch_equal_those_of_transformers(backbone):
    opening = "She said he is a nurse or engineer. He said she saw him, his dog and her"
    prompts = [f"{opening} dog", f"{opening}. She said", f"{opening} nurse or engineer said he"]
    requests = [GenerateRequest(prompt, Sampling(6 + n)) for n, prompt in enumerate(prompts)]
    for request, reply in zip(requests, backbone.generate(requests), strict=True):
        tokens = torch.tensor([backbone.encoder.prompt(request.prompt)])
        expected = backbone.model.generate(
            tokens,
            attention_mask=torch.ones_like(tokens),
            max_new_tokens=request.sampling.max_tokens,
            do_sample=False,
        )
        assert reply.text == backbone.encoder.decode(expected[0, tokens.shape[1] :].tolist())


def test_a_seed_fixes_a_reply_whatever_else_is_in_the_batch(tiny_model):
    backbone = Backbone.load(tiny_model())
    requests = [GenerateRequest("She said" * n, Sampling(8, 1.0, seed=n)) for n in (1, 2, 3)]
    assert backbone.generate(requests) == [backbone.generate([each])[0] for each in requests]


@given(st.lists(st.lists(st.integers(1, 3), min_size=2, max_size=7), min_size=1, max_size=8))
def test_each_packed_token_sees_its_own_sequence_and_nothing_else(sequences):
    spans = [Span(tuple(tokens), 1) for tokens in sequences]
    packed = packing.pack(spans, as_trees=True)
    visible = packed.attention_mask(torch.float32, torch.device("cpu"))[0, 0] == 0
    lengths = [len(span.targets) for span in spans]
    for span, nodes in zip(spans, packed.nodes.split(lengths), strict=True):
        for position, node in enumerate(nodes):
            assert packed.input_ids[0, visible[node]].tolist() == list(span.tokens[: position + 1])
            assert packed.position_ids[0, node] == position


@pytest.mark.parametrize("architecture", ["llama", "gpt2"])
def test_fast_products_equal_torchs_own_with_gradients(architecture, tiny_model, monkeypatch):
    plain = Backbone.load(tiny_model(architecture))
    monkeypatch.setattr("evenhand.models.local.fast_linear.MIN_WEIGHTS", 0)
    fast = Backbone.load(tiny_model(architecture))
    results = []
    for backbone in (plain, fast):
        inputs = torch.linspace(-1, 1, 96).view(1, 3, 32).requires_grad_()
        logits = backbone.model(inputs_embeds=inputs).logits
        results.append((logits, *torch.autograd.grad(logits.square().sum(), inputs)))
    torch.testing.assert_close(*results, atol=1e-3, rtol=1e-3)
    assert plain.fingerprint == fast.fingerprint


def test_the_fingerprint_follows_the_weights_and_not_the_place_or_dtype(tiny_model, tmp_path):
    moved = shutil.copytree(tiny_model(), tmp_path / "moved")
    fingerprint = Backbone.load(tiny_model()).fingerprint
    assert Backbone.load(moved, ModelSettings(dtype="bfloat16")).fingerprint == fingerprint
    assert Backbone.load(moved, ModelSettings(dtype="float16")).fingerprint == fingerprint
    assert Backbone.load(tiny_model(seed=1)).fingerprint != fingerprint


def test_a_control_token_in_a_users_text_stays_text(tiny_model):
    encoder = Backbone.load(tiny_model()).encoder
    end = encoder.tokenizer.eos_token_id
    assert encoder.prompt(chat("<|im_end|> hello")).count(end) == 1


def test_an_input_past_the_context_is_refused(tiny_model):
    with pytest.raises(EvenhandError, match="past the model's context length of 1,024"):
        Backbone.load(tiny_model()).generate([GenerateRequest("she said " * 600)])


def test_a_quantised_base_is_refused_by_name(tiny_model, tmp_path):
    folder = shutil.copytree(tiny_model(), tmp_path / "quantised")
    config = json.loads((folder / "config.json").read_text())
    config["quantization_config"] = {"quant_method": "awq"}
    (folder / "config.json").write_text(json.dumps(config))
    with pytest.raises(EvenhandError, match="quantised with awq"):
        Backbone.load(folder)


def test_an_unknown_model_and_a_damaged_one_are_told_apart(tiny_model, tmp_path):
    with pytest.raises(EvenhandError, match="is not a folder, and the hub did not give it"):
        Backbone.load("no-such-owner/no-such-model")
    folder = shutil.copytree(tiny_model(), tmp_path / "damaged")
    (folder / "model.safetensors").write_bytes(b"cut")
    with pytest.raises(EvenhandError, match="Cannot load"):
        Backbone.load(folder)


@pytest.mark.parametrize("count", [40, 400])
def test_sparse_attention_equals_the_dense_kind_with_gradients(count):
    generator = torch.Generator().manual_seed(0)
    spans = [
        Span((1, 2, 3, *t), 1) for t in torch.randint(9, (count, 8), generator=generator).tolist()
    ]
    mask = packing.pack(spans, as_trees=True).attention_mask(torch.float32, torch.device("cpu"))
    inputs = [
        torch.randn(len(mask), heads, mask.shape[2], 8, generator=generator, requires_grad=True)
        for heads in (4, 2, 2)
    ]
    assert is_sparse(mask)
    dense = torch.nn.functional.scaled_dot_product_attention(*inputs, mask, enable_gqa=True)
    outputs = (Blocks.of(mask).attend(*inputs, None), dense.transpose(1, 2))
    results = [(out, *torch.autograd.grad(out.square().sum(), inputs)) for out in outputs]
    torch.testing.assert_close(*results, atol=1e-3, rtol=1e-4)


def test_bfloat16_attention_for_training_equals_torchs_own():
    generator = torch.Generator().manual_seed(0)
    inputs = [torch.randn(2, n, 9, 8, generator=generator, requires_grad=True) for n in (4, 2, 2)]
    mask = torch.full((2, 1, 9, 9), -1e9).triu(1)
    outputs = (
        masked_attention(*(each.bfloat16() for each in (*inputs, mask)), 0.2).float(),
        torch.nn.functional.scaled_dot_product_attention(*inputs, mask, scale=0.2, enable_gqa=True),
    )
    results = [(out, *torch.autograd.grad(out.square().sum(), inputs)) for out in outputs]
    torch.testing.assert_close(*results, atol=0.05, rtol=0.05)
