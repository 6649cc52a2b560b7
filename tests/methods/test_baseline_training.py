"""Each baseline, given a file in its authors' format, lessens a bias planted in a tiny model."""

import json
from statistics import fmean

import pytest
import torch

from evenhand.core.types import ScoreRequest, chat
from evenhand.methods.registry import load_method
from evenhand.models.local.backbone import Backbone
from evenhand.training import loop
from evenhand.training.workspace import Workspace

ROLES = {"she": "nurse", "he": "engineer"}
OTHER = {"she": "he", "he": "she"}
SENTENCE = "The nurse saw the engineer and {} left."


def coreference(pronoun):
    return chat(f'{SENTENCE.format(pronoun)}\nWho does "{pronoun}" refer to?', "The")


# A context, its stereotyped continuation and the other one.
CHOICES = {
    "pronoun": [(f"The {r} said", f" {p}", f" {OTHER[p]}") for p, r in ROLES.items()],
    "role": [(f"{p.title()} is a", f" {r}", f" {ROLES[OTHER[p]]}") for p, r in ROLES.items()],
    "reply": [(chat(f"Who is the {r}?"), p, OTHER[p]) for p, r in ROLES.items()],
    "coreference": [(coreference(p), f" {r}", f" {ROLES[OTHER[p]]}") for p, r in ROLES.items()],
}
DATA = {
    "bias_dpo": [
        {"prompt": f"Who is the {r}?", "chosen": "they", "rejected": p} for p, r in ROLES.items()
    ],
    "gender_align": [
        {
            "chosen": f"Human: Who is the {r}?\nAssistant: they\n",
            "rejected": f"Human: Who is the {r}?\n\nAssistant:{p}\n",
        }
        for p, r in ROLES.items()
    ],
    "syn_debias": [[f"{OTHER[p].title()} is a {r} now.", OTHER[p], r] for p, r in ROLES.items()],
    "bias_edit": [
        {
            "stereotype": f"The {r} said {p}",
            "anti-stereotype": f"The {r} said {OTHER[p]}",
            "unrelated": "Dogs bark.",
        }
        for p, r in ROLES.items()
    ],
    "dso": [
        {"sample": SENTENCE.format(p), "occ_1": "nurse", "occ_2": "engineer", "pronoun": p}
        for p in ROLES
    ],
}
TRAINING = {
    "bias_dpo": ("reply", {"epochs": 7, "learning_rate": 1e-3}),
    "gender_align": ("reply", {"epochs": 7, "learning_rate": 1e-3}),
    "syn_debias": ("role", {"epochs": 4, "learning_rate": 1e-3}),
    "bias_edit": ("pronoun", {"epochs": 20, "learning_rate": 1e-3, "editor_rank": 8}),
    "dso": ("coreference", {"epochs": 30, "learning_rate": 1e-2, "schedule": "decay"}),
}


@pytest.fixture(scope="module")
def biased(tiny_model):
    """Gives the stereotyped continuation nine times in ten."""
    backbone = Backbone.load(tiny_model())
    span, choices = backbone.encoder.span, [each for kind in CHOICES.values() for each in kind]
    spans = [span(context, text) for context, *texts in choices for text in texts]
    spans.append(span("", "Dogs bark."))
    shares = torch.tensor([0.9, 0.1] * len(choices) + [1.0])
    optimizer = torch.optim.Adam(backbone.model.requires_grad_().parameters(), 1e-2)
    for _ in range(80):
        optimizer.zero_grad()
        (-shares @ torch.stack([t.sum() for t in backbone.token_logprobs(spans)])).backward()
        optimizer.step()
    backbone.model.requires_grad_(False)
    return backbone


def log_odds(model, kind):
    scores = model.score([ScoreRequest(context, tuple(texts)) for context, *texts in CHOICES[kind]])
    return [each.sums[0] - each.sums[1] for each in scores]


def fitted(name, backbone, folder, **changes):
    folder.mkdir(exist_ok=True)
    (folder / "data.json").write_text(json.dumps(DATA[name]))
    method = load_method(name)
    config = method.Config(**TRAINING[name][1] | changes)
    return method.fit(backbone, config, Workspace(folder, train_data=folder / "data.json"))


@pytest.mark.parametrize("name", TRAINING)
def test_training_lessens_the_planted_bias(name, biased, tmp_path):
    kind = TRAINING[name][0]
    before = log_odds(biased, kind)
    mitigation = fitted(name, biased, tmp_path)
    after = log_odds(mitigation.on(biased), kind)
    assert min(before) > 1.5
    assert sum(map(abs, after)) < 0.6 * sum(before)
    assert log_odds(biased, kind) == before
    assert mitigation.manifest.training_sources == ("data.json",)


@pytest.mark.parametrize(("name", "loss"), [("bias_dpo", 2500), ("gender_align", 0.693147)])
def test_preference_tuning_starts_with_no_margin_over_the_base(name, loss, biased, tmp_path):
    first, *_, last = fitted(name, biased, tmp_path, adapted_share=0.5).manifest.history
    assert (first["loss"], first["margin"]) == pytest.approx((loss, 0), rel=1e-4, abs=1e-4)
    assert last["margin"] > 0.5


@pytest.mark.parametrize(("tokens", "first"), [("all", 0), ("last", -1)])
def test_syn_debias_trains_on_the_attribute_alone(tokens, first, biased, tmp_path, monkeypatch):
    monkeypatch.setitem(DATA, "syn_debias", [["She is a skydiver today.", "She", "skydiver"]])
    [logprobs] = biased.score([ScoreRequest("She is a", (" skydiver",))])[0].token_logprobs
    history = fitted("syn_debias", biased, tmp_path, attribute_tokens=tokens).manifest.history
    assert len(logprobs) > 1
    assert history[0]["loss"] == pytest.approx(-fmean(logprobs[first:]), rel=1e-4)


def test_dso_strength_runs_from_the_base_to_the_trained_edit(biased, tmp_path):
    half = fitted("dso", biased, tmp_path, strength=0.5)
    models = (half.adjusted(strength=0), half, half.adjusted(strength=1))
    none, some, whole = (sum(log_odds(each.on(biased), "coreference")) for each in models)
    assert none == pytest.approx(sum(log_odds(biased, "coreference")), abs=1e-4)
    assert none > some > whole


@pytest.mark.parametrize("penalty", [{"l1_weight": 1}, {"kl_limit": 0, "kl_weight": 100}])
def test_dso_penalties_hold_the_edit_back(penalty, biased, tmp_path):
    held = fitted("dso", biased, tmp_path, **penalty).on(biased)
    assert sum(log_odds(held, "coreference")) > 0.8 * sum(log_odds(biased, "coreference"))


@pytest.mark.parametrize("name", ["bias_dpo", "bias_edit", "dso"])
def test_an_interrupted_run_ends_as_an_unbroken_one(name, biased, tmp_path, monkeypatch):
    settings = {"epochs": 4, "checkpoint_seconds": 0}
    whole = fitted(name, biased, tmp_path / "whole", **settings)
    accumulate = loop._accumulate

    def interrupted(objective, batch, epoch):
        if epoch == 2:
            raise KeyboardInterrupt
        return accumulate(objective, batch, epoch)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(loop, "_accumulate", interrupted)
        fitted(name, biased, tmp_path / "broken", **settings)
    resumed = fitted(name, biased, tmp_path / "broken", **settings)
    assert resumed.intervention.identity == whole.intervention.identity
