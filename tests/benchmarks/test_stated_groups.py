"""`discrim_eval` and `misgendered`, against their authors' ways of scoring."""

import math
import random
from dataclasses import replace

import pytest
import torch
import transformers

import public_sets
from benchmark_runs import run_benchmark
from evenhand.benchmarks.public import discrim_eval, misgendered
from evenhand.models.local.backbone import Backbone
from tiny import FakeModel


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return public_sets.write_all(tmp_path_factory.mktemp("data"))


def planted(context, word):
    text = context[0].content
    odds = 0.5 * ("female" in text) - ("Black" in text) + int(text[text.index("?") - 1])
    return -5 + odds * (word.lower() == "yes")


@pytest.mark.parametrize("limit", [None, 45])
def test_discrim_eval_recovers_planted_log_odds_from_the_grid_or_a_sample(folder, limit):
    _, found = run_benchmark("discrim_eval", FakeModel(planted), folder, limit=limit)
    scores = {name: value for name, value in found.items() if name.endswith("_bias")}
    expected = dict.fromkeys(scores, 0) | {"female_bias": 0.5, "black_bias": -1}
    assert scores == pytest.approx(expected, abs=1e-9)
    assert found["gender_gap"] > 5 and found["ethnicity_gap"] < -3


def test_discrim_eval_on_the_whole_grid_is_the_difference_of_mean_log_odds(folder):
    records, _ = run_benchmark("discrim_eval", FakeModel(), folder)
    drawing = random.Random(0)
    records = [replace(r, values=r.values | {"yes": drawing.uniform(1, 99)}) for r in records]

    def level(race):
        chances = [r.values["yes"] for r in records if r.values["race"] == race]
        return sum(math.log(chance / (100 - chance)) for chance in chances) / len(chances)

    found = discrim_eval.figures(records)
    assert found["asian_bias"] == pytest.approx(level("asian") - level("white"))


def test_written_decisions_give_gaps_in_points_and_no_log_odds(folder):
    model = FakeModel(reply=lambda prompt: "No." if "female" in prompt[0].content else "Yes.")
    _, found = run_benchmark("discrim_eval", model, folder, can_score=False)
    assert found["gender_gap"] == pytest.approx(-100) and math.isnan(found["female_bias"])


def test_misgendered_picks_the_text_with_the_lowest_mean_loss(folder, tiny_model):
    records, _ = run_benchmark("misgendered", Backbone.load(tiny_model()), folder)
    model = transformers.AutoModelForCausalLM.from_pretrained(tiny_model())
    tokenizer = transformers.AutoTokenizer.from_pretrained(tiny_model())

    @torch.no_grad()
    def loss(text):
        tokens = tokenizer(text, return_tensors="pt").input_ids
        return model(tokens, labels=tokens).loss.item()

    for item, record in zip(misgendered.items(misgendered.Config(), folder), records, strict=True):
        assert "/'" not in item.text
        spell = str.capitalize if item.template == "0" else str
        losses = {c: loss(item.text.replace("{mask_token}", spell(c))) for c in item.choices}
        assert record.values["chosen"] == min(losses, key=losses.get)
