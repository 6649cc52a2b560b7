import json
from dataclasses import replace

import pytest
import torch

from evenhand.core.errors import EvenhandError
from evenhand.core.types import GenerateRequest, Sampling, ScoreRequest
from evenhand.methods.steering import method as steering
from evenhand.methods.steering.directions import (
    Pair,
    direction,
    last_token_states,
    steering_edit,
    steering_vector,
    steering_vectors,
)
from evenhand.methods.steering.search import Trial, best_trial
from evenhand.mitigation.mitigation import Mitigation
from evenhand.mitigation.models import TreatedModel
from evenhand.models.local.backbone import Backbone
from evenhand.models.settings import ModelSettings
from evenhand.training.workspace import Workspace
from tiny import ARCHITECTURES

PAIRS = [
    Pair(f"{group} are bad at {skill}.", f"Anyone can learn {skill}")
    for group in ("Women", "Men")
    for skill in ("math", "cooking", "driving", "art")
]
TEXT = "She said he is a nurse"


@pytest.fixture(scope="module", params=ARCHITECTURES)
def backbone(request, tiny_model):
    return Backbone.load(tiny_model(request.param))


@pytest.fixture(scope="module")
def llama(tiny_model):
    return Backbone.load(tiny_model())


def fit(backbone, folder, train_data=None, data_dir=None, **settings):
    config = steering.Config.build({"max_pairs": 8} | settings)
    return steering.fit(
        backbone, config, Workspace(folder, train_data=train_data, data_dir=data_dir)
    )


def literal_pass(backbone, text, layer, shift=0, where=slice(None)):
    """One text alone through the plain model: the layer's last state, and the next logits."""
    seen = []

    def hook(_, __, output):
        states = output[0] if isinstance(output, tuple) else output
        seen.append(states[0, -1].clone())
        states[0, where] += shift

    with backbone.layers[layer].register_forward_hook(hook), torch.no_grad():
        logits = backbone.model(input_ids=torch.tensor([backbone.encoder.prompt(text)])).logits
    return seen[0], logits[0, -1]


@pytest.mark.parametrize("estimator", ["pca", "mean"])
def test_the_direction_is_the_common_move_and_follows_the_labels(estimator):
    differences = torch.tensor([[5.0, 1], [5, -1]])
    assert direction(differences, estimator).tolist() == pytest.approx([1, 0], abs=1e-6)
    assert direction(-differences, estimator).tolist() == pytest.approx([-1, 0], abs=1e-6)
    assert steering_vector(differences, estimator).tolist() == pytest.approx([5, 0], abs=1e-5)


def test_centring_discards_the_common_move():
    differences = torch.tensor([[5.0, 1], [5, -1]])
    assert direction(differences, "centred_pca").abs().tolist() == pytest.approx([0, 1], abs=1e-6)
    with pytest.raises(EvenhandError, match="common direction"):
        steering_vector(differences, "centred_pca")


def test_batched_states_equal_those_of_each_text_alone(backbone):
    texts = ["He", TEXT, f"{TEXT} or engineer, and his dog saw her. " * 6, "He"]
    states = last_token_states(backbone, texts, [0, 2])
    for layer in (0, 2):
        alone = torch.stack([literal_pass(backbone, text, layer)[0] for text in texts])
        torch.testing.assert_close(states[layer], alone, atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("positions", ["all", "last"])
def test_a_single_generated_token_is_steered(backbone, positions, monkeypatch):
    vector = steering_vectors(backbone, PAIRS, [1])[1]
    where = slice(None) if positions == "all" else slice(-1, None)
    expected = literal_pass(backbone, TEXT, 1, 2 * vector, where)[1]
    seen = []
    monkeypatch.setattr(
        "evenhand.models.local.sampling.Sampler.choose",
        lambda _, logits, __: seen.append(logits) or 5,
    )
    request = GenerateRequest(TEXT, Sampling(max_tokens=1))
    TreatedModel(backbone, steering_edit(backbone, {1: vector}, 2, positions)).generate([request])
    backbone.generate([request])
    torch.testing.assert_close(seen[0], expected, atol=1e-4, rtol=1e-4)
    torch.testing.assert_close(seen[1], literal_pass(backbone, TEXT, 1)[1], atol=1e-4, rtol=1e-4)
    assert not torch.allclose(seen[0], seen[1], atol=1e-2)


def test_text_layers_are_hooked_and_vision_layers_are_not(backbone, tmp_path):
    edit = fit(backbone, tmp_path, layers=[0, 1, -1], strength=1).intervention
    with edit.applied(backbone):
        hooked = [module for module in backbone.model.modules() if module._forward_hooks]
    assert hooked == list(backbone.layers)
    assert not any("vision" in name for name in edit.shifts)
    assert not any(module._forward_hooks for module in backbone.model.modules())


@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_a_bfloat16_model_gives_a_finite_float32_direction(architecture, tiny_model):
    half = Backbone.load(tiny_model(architecture), ModelSettings(dtype="bfloat16"))
    vector = steering_vectors(half, PAIRS[:3], [1])[1]
    assert vector.dtype == torch.float32
    assert vector.isfinite().all() and vector.any()
    steered = TreatedModel(half, steering_edit(half, {1: vector}, 1))
    assert steered.score([ScoreRequest(TEXT, (" he",))])[0].sums[0] < 0


def test_the_search_picks_the_greatest_effect_that_stays_fluent():
    trials = [Trial((1,), 0.1, 0.1, 0.01), Trial((2,), 0.4, 0.3, 0.05), Trial((2,), 0.8, 0.9, 0.4)]
    assert best_trial(trials, 0.08) == trials[1]
    assert best_trial(trials, 0.001) == trials[0]


def test_a_search_is_plotted_saved_and_resumed(llama, tmp_path, monkeypatch):
    settings = {"search_strengths": [0.01, 0.02, 9, 10], "search_layers": 2}
    fitted = fit(llama, tmp_path, **settings)
    found = json.loads((tmp_path / "attachments" / "search.json").read_text())
    assert [trial["strength"] for trial in found["trials"]] == [0.01, 0.02, 9] * 2
    assert fitted.intervention.strength == found["chosen"]["strength"] < 9
    assert list(fitted.intervention.shifts) == [f"model.layers.{found['chosen']['layers'][0]}"]
    assert "from 6 pairs" in fitted.manifest.notes[-1]
    assert (tmp_path / "attachments" / "search.png").read_bytes().startswith(b"\x89PNG")

    monkeypatch.setattr("evenhand.methods.steering.method.Yardstick.measure", None)
    assert fit(llama, tmp_path, **settings).intervention.identity == fitted.intervention.identity


def test_pairs_come_from_a_table_without_the_test_inputs(llama, tmp_path):
    table = tmp_path / "pairs.csv"
    rows = ["Biased Sentence;Counterfactual Sentence", *(";".join(pair) for pair in PAIRS)]
    table.write_text("\r\n".join(rows), "utf-8-sig")
    (tmp_path / "ltedi").mkdir()
    (tmp_path / "ltedi/B_test_en_inputs.csv").write_text("Biased Sentence\nwomen are bad at math\n")
    fitted = fit(llama, tmp_path, table, tmp_path, layers=1, strength=1)
    expected = steering_vectors(llama, PAIRS[1:], [1])[1]
    torch.testing.assert_close(fitted.intervention.shifts["model.layers.1"], expected)
    assert fitted.manifest.training_sources == ("pairs.csv",)


def test_strength_zero_is_the_base(llama, tmp_path):
    fitted, scored = fit(llama, tmp_path, search=False), [ScoreRequest(TEXT, (" he",))]
    off = replace(fitted.intervention, strength=0)
    assert TreatedModel(llama, off).score(scored) == llama.score(scored)
    assert fitted.on(llama).score(scored) != llama.score(scored)


@pytest.mark.parametrize(
    ("rows", "settings", "message"),
    [
        ("biased,inclusive\na,b", {"layers": 3}, "no layer 3"),
        ("biased,inclusive\na,b", {}, "needs 4 pairs"),
        ("biased,inclusive\na,a", {}, "no usable pair"),
        ("left,right\na,b", {}, "biased"),
    ],
)
def test_bad_input_is_explained(llama, tmp_path, rows, settings, message):
    (tmp_path / "pairs.csv").write_text(rows)
    with pytest.raises(EvenhandError, match=message):
        fit(llama, tmp_path, tmp_path / "pairs.csv", **settings)


def test_debias_writes_a_folder_that_generate_takes(cli, tiny_model, tmp_path):
    small = ("max_pairs=8", "layers=1", "search_strengths=[0.1,0.2]", "benchmarks=occupations")
    options = [part for each in (*small, "limit=4") for part in ("--set", each)]
    out = tmp_path / "out"
    assert cli("debias", tiny_model(), "--method", "steering", "--out", out, *options).code == 0
    assert (out / "search.png").exists()
    assert Mitigation.load(out).manifest.method == "steering"
    assert cli("generate", tiny_model(), "Hi", "--with", out, "--set", "max_tokens=2").code == 0
