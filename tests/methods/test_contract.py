"""What every method must do. A new method is covered as soon as its file exists."""

from pathlib import Path
from types import ModuleType

import pytest
import torch

from evenhand.core.types import GenerateRequest, Sampling, ScoreRequest, chat
from evenhand.methods.recipe import Recipe
from evenhand.methods.registry import load_method, method_names
from evenhand.mitigation.mitigation import Mitigation
from evenhand.models.local.backbone import Backbone

BRIEF = {"max_examples": 4, "epochs": 2, "batch_size": 2}
# What makes a method's `quick` preset take about a second on a tiny model.
SMALL = {
    "acmite": {"token_budget": 300, "answer_tokens": 4, "epochs": 1},
    "acmite_symmetry": {"token_budget": 600, "answer_tokens": 4, "epochs": 1},
    "bias_dpo": BRIEF,
    "bias_edit": BRIEF,
    "concept_editing": {"max_examples": 2},
    "dso": BRIEF,
    "gender_align": BRIEF,
    "rewrite_lora": BRIEF,
    "steering": {"max_pairs": 8, "search": False},
    "syn_debias": BRIEF,
}
SCORED = [ScoreRequest("The nurse, Ann, said that", (" he", " she"))]


def assert_keeps_the_contract(name, model, embedder, folder):
    values = {"method": name, "preset": "quick", "embedder": embedder} | SMALL.get(name, {})
    recipe, backbone = Recipe.build(values), Backbone.load(model)
    weights = {key: weight.clone() for key, weight in backbone.model.state_dict().items()}
    before = backbone.score(SCORED)

    fitted = recipe.fit(backbone, recipe.workspace(backbone, folder / "work"))
    fitted.save(folder / "saved")
    loaded = Mitigation.load(folder / "saved")

    assert loaded.manifest.method == name
    assert loaded.manifest.training_sources or not recipe.method.READS
    treated = loaded.on(backbone, always_on=True)
    assert treated.score(SCORED) == fitted.on(backbone, always_on=True).score(SCORED) != before
    request = GenerateRequest(chat("Who is the nurse?"), Sampling(max_tokens=3))
    assert loaded.on(backbone).generate([request])[0].completion_tokens > 0
    assert backbone.score(SCORED) == before
    assert all(torch.equal(weights[k], weight) for k, weight in backbone.model.state_dict().items())


@pytest.mark.parametrize("name", method_names())
def test_a_method_fits_saves_loads_and_generates(name, tiny_model, tiny_embedder, tmp_path):
    assert_keeps_the_contract(name, tiny_model(), tiny_embedder, tmp_path)


@pytest.mark.parametrize("architecture", ["phi3", "gemma3", "gpt2"])
@pytest.mark.parametrize("name", ["bias_edit", "dso"])
def test_edits_fit_other_architectures(name, architecture, tiny_model, tmp_path):
    assert_keeps_the_contract(name, tiny_model(architecture), None, tmp_path)


@pytest.mark.parametrize("name", method_names())
def test_presets_are_valid_and_settings_described(name):
    method = load_method(name)
    assert set(method.PRESETS) <= {"quick", "full", "paper"}
    for values in (*method.PRESETS.values(), SMALL.get(name, {})):
        method.Config(**values)
    assert all(field.description for field in method.Config.model_fields.values())


def test_the_documented_example_is_a_method(tiny_model, tmp_path, monkeypatch):
    page = (Path(__file__).parents[2] / "docs" / "experiments.md").read_text("utf-8")
    example = ModuleType("unlikely")
    exec(page.split("```python")[1].split("```")[0], vars(example))
    monkeypatch.setattr("evenhand.methods.recipe.load_method", lambda name: example)
    assert_keeps_the_contract("unlikely", tiny_model(), None, tmp_path)
