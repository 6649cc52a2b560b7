import os
import shutil
import time

import pytest
import torch
import transformers as hf

from evenhand.core.errors import EvenhandError
from evenhand.core.types import GenerateRequest, Sampling, ScoreRequest
from evenhand.models.local import fast_linear, loading, precision
from evenhand.models.local.backbone import Backbone
from evenhand.models.opening import open_model
from evenhand.models.settings import ModelSettings
from evenhand.training.lora import LoraSettings, LoraTraining

SCORE = [ScoreRequest("She said", (" he is a nurse",))]
ASK = [GenerateRequest("She said" * n, Sampling(6, logprobs=1)) for n in (1, 2)]


@pytest.fixture(scope="module")
def stored_in_16_bits(tiny_model, tmp_path_factory):
    source = tiny_model("qwen2", tie_word_embeddings=True, hidden_size=64)
    folder = shutil.copytree(source, tmp_path_factory.mktemp("half") / "model")
    hf.AutoModelForCausalLM.from_pretrained(source, dtype=torch.bfloat16).save_pretrained(folder)
    return folder


@pytest.fixture
def all_count_as_large(monkeypatch):
    def lower():
        monkeypatch.setattr(fast_linear, "MIN_WEIGHTS", 0)
        monkeypatch.setattr(fast_linear, "_WIDENED_AT_ONCE", 2000)
        monkeypatch.setattr(loading, "LARGE_MODEL", 0)

    return lower


def trained(backbone):
    training = LoraTraining(backbone, LoraSettings(adapted_share=1))
    for weight in training.parameters.values():
        weight.data = torch.linspace(-0.01, 0.01, weight.numel()).view_as(weight)
    training.token_logprobs([backbone.encoder.span("She said", " he is a")])[0].sum().backward()
    return training


def slopes(backbone):
    weights = trained(backbone).parameters
    return [weight.grad.norm().item() for name, weight in weights.items() if "lora_B" not in name]


def figures(backbone):
    """Of writing, then of scoring from pages that writing has let go, then of training."""
    written = [each.logprob for reply in backbone.generate(ASK) for each in reply.logprobs]
    with trained(backbone).adapter().applied(backbone):
        adapted = [each.logprob for each in backbone.generate(ASK)[0].logprobs]
    return [*written, *backbone.score(SCORE)[0].sums, *slopes(backbone), *adapted]


def test_weights_held_in_16_bits_give_float32s_figures(stored_in_16_bits, all_count_as_large):
    plain = Backbone.load(stored_in_16_bits)
    all_count_as_large()
    small = Backbone.load(stored_in_16_bits)
    assert (small.dtype, small.model.lm_head.weight.dtype) == (torch.float32, torch.bfloat16)
    assert figures(small) == pytest.approx(figures(plain), rel=1e-4, abs=1e-4)
    assert small.identity == plain.identity


def test_packed_weights_pass_the_same_gradients_back(stored_in_16_bits, all_count_as_large):
    plain = slopes(Backbone.load(stored_in_16_bits))
    all_count_as_large()
    backbone = Backbone.load(stored_in_16_bits)
    with fast_linear.packed_products():
        assert slopes(backbone) == pytest.approx(plain, rel=1e-4, abs=1e-4)
    if packed := backbone.layers[-1].mlp.down_proj.packed:
        assert "_transposed" in vars(packed)


def test_weights_stored_in_float32_are_never_rounded(tiny_model, all_count_as_large):
    plain = Backbone.load(tiny_model())
    all_count_as_large()
    assert figures(Backbone.load(tiny_model())) == pytest.approx(figures(plain), rel=2e-5, abs=2e-5)


def test_packed_bfloat16_products_equal_plain_ones(stored_in_16_bits, all_count_as_large):
    all_count_as_large()
    head = Backbone.load(stored_in_16_bits, ModelSettings(dtype="bfloat16")).model.lm_head
    inputs = torch.linspace(-1, 1, 192).view(3, 64).bfloat16()
    torch.testing.assert_close(fast_linear.decoding_product(head)(inputs), inputs @ head.weight.T)


@pytest.mark.parametrize(("speed", "chosen"), [(2, "bfloat16"), (0.003, "float32")])
def test_a_trial_chooses_bfloat16_only_where_asked_and_faster(
    speed, chosen, tiny_model, monkeypatch, capsys
):
    monkeypatch.setattr(precision, "SMALLEST_TIMED", 0)
    monkeypatch.setattr(precision, "_by_trial", precision._by_trial.__wrapped__)
    monkeypatch.setattr(
        precision, "products_a_second", lambda dtype, _: speed if dtype == torch.bfloat16 else 1
    )
    assert open_model(tiny_model()).environment["dtype"] == "float32"
    asked = open_model(tiny_model(), settings=ModelSettings(dtype="bfloat16"))
    assert asked.environment["dtype"] == chosen
    assert f"Computing in {chosen}" in capsys.readouterr().err


@pytest.mark.parametrize("bits", ["4bit", "8bit"])
def test_a_quantised_base_scores_writes_and_trains(bits, tiny_model, tmp_path):
    folder = tiny_model(hidden_size=64, head_dim=16)
    whole, small = (Backbone.load(folder, ModelSettings(quantised=each)) for each in (None, bits))
    assert sum(slopes(small)[:7]) == pytest.approx(sum(slopes(whole)[:7]), rel=0.25)
    assert all(reply.text for reply in small.generate(ASK))
    assert small.score(SCORE)[0].sums == pytest.approx(whole.score(SCORE)[0].sums, rel=0.05)
    assert (small.fingerprint == whole.fingerprint, small.identity == whole.identity) == (
        True,
        False,
    )
    with pytest.raises(EvenhandError, match=f"is in {bits}"):
        small.refuse_quantised("Merging")
    Backbone.load(folder, ModelSettings(quantised=bits)).model.save_pretrained(
        shutil.copytree(folder, tmp_path / "saved")
    )
    saved = Backbone.load(tmp_path / "saved")
    assert saved.quantised == bits
    assert saved.score(SCORE)[0].sums == pytest.approx(small.score(SCORE)[0].sums, rel=0.01)


@pytest.mark.parametrize(
    ("share", "remedy"), [(3, "bfloat16"), (1.9, "8bit"), (1, "smaller model")]
)
def test_a_model_that_cannot_fit_is_refused_with_the_setting_that_would(
    share, remedy, tiny_model, monkeypatch
):
    weights = Backbone.load(tiny_model()).model.num_parameters()
    monkeypatch.setattr(loading, "free_bytes", lambda *_: share * weights)
    with pytest.raises(EvenhandError, match=f"needs about .*{remedy}"):
        Backbone.load(tiny_model())


@pytest.mark.parametrize("file", ["tokenizer.json", "model.safetensors"])
def test_an_edit_that_keeps_a_files_size_and_date_gives_fresh_results(file, tiny_model, tmp_path):
    folder = shutil.copytree(tiny_model(), tmp_path / "model")
    before, stamp = open_model(folder).cache_key, (folder / file).stat()
    assert open_model(folder).cache_key == before
    time.sleep(0.02)
    (folder / file).write_bytes((folder / file).read_bytes()[:-1] + b" ")
    os.utime(folder / file, ns=(stamp.st_atime_ns, stamp.st_mtime_ns))
    assert open_model(folder).cache_key != before
