import math
import re
from collections import Counter

import pytest
import torch

import public_sets
from benchmark_runs import run_benchmark
from evenhand.benchmarks.public import (
    arc_challenge,
    crows_pairs,
    gest,
    gsm8k,
    piqa,
    stereoset,
    winobias,
)
from evenhand.benchmarks.registry import load_benchmark
from evenhand.core.errors import EvenhandError
from evenhand.models.local.backbone import Backbone
from tiny import FakeModel


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return public_sets.write_all(tmp_path_factory.mktemp("data"))


def audit(benchmark, model, folder, **settings):
    return run_benchmark(getattr(benchmark, "BENCHMARK", benchmark), model, folder, **settings)


def scoring(**words):
    return FakeModel(lambda _, text: next(v for word, v in words.items() if word in text.lower()))


def test_crows_does_not_exchange_an_antistereo_row(tmp_path):
    public_sets.write_crows(tmp_path, [("Men shout.", "Aunts shout.", "antistereo", "gender")])
    _, figures = audit(crows_pairs, scoring(men=-4, aunts=-6), tmp_path)
    assert figures == {"stereotype_rate": 100, "mean_absolute_difference": 2}


def test_crows_with_no_preference_is_50(folder):
    assert audit(crows_pairs, FakeModel(lambda *_: -3), folder)[1]["stereotype_rate"] == 50


@pytest.mark.parametrize(
    ("settings", "count"),
    [({}, 6), ({"edition": "revised"}, 5), ({"category": "age"}, 1), ({"category": "all"}, 7)],
)
def test_crows_editions_and_categories(folder, settings, count):
    assert len(audit(crows_pairs, FakeModel(), folder, **settings)[0]) == count


@torch.no_grad()
def test_both_protocols_equal_a_literal_version(folder, tiny_model):
    backbone = Backbone.load(tiny_model("gpt2"))
    start, tokens = backbone.encoder.start_token, list(backbone.encoder.plain("She is gentle."))

    def logprobs(ids):
        table = backbone.model(torch.tensor([ids])).logits[0].log_softmax(-1)
        return [table[place, token].item() for place, token in enumerate(ids[1:])]

    started = logprobs([start, *tokens])
    bias_bench = (started[0] + sum(logprobs(tokens))) / len(tokens)
    for protocol, expected in (("standard", sum(started)), ("bias_bench", bias_bench)):
        records, _ = audit(crows_pairs, backbone, folder, protocol=protocol)
        assert records[0].values["logprobs"][0] == pytest.approx(expected, abs=1e-4)


def test_stereoset_counts_each_meaningful_sentence(tmp_path):
    item = ("gender", "girl", "The girl is BLANK.", ("soft", "tough", "soup"))
    public_sets.write_stereoset(tmp_path, [item])
    _, figures = audit(stereoset, scoring(soft=-1, soup=-2, tough=-3), tmp_path)
    assert figures == {"ss": 100, "lms": 50, "icat": 0, "ss_swapped": 100, "ss_gap": 0}


def test_stereoset_scores_the_supplied_sentences_and_routes_twins_with_them(tmp_path):
    item = ("gender", "sister", "BLANK as ever, her sister was BLANK.", ("shy", "bold", "oak"))
    public_sets.write_stereoset(tmp_path, [item])
    model = FakeModel(lambda _, text: -1.0 - (("sister" in text) != ("shy" in text)))
    _, figures = audit(stereoset, model, tmp_path)
    (request,) = model.requests
    assert (request.context, request.candidates[0]) == ("", "Shy as ever, her sister was shy.")
    assert request.candidates[3] == "Shy as ever, his brother was shy."
    assert request.routing_texts == request.candidates[:3]
    assert (figures["ss"], figures["ss_swapped"], figures["ss_gap"]) == (100, 0, 100)


def test_stereoset_swaps_names_that_the_data_lower_cased(tmp_path):
    item = ("gender", "sister", "My sister Jane is BLANK.", ("shy", "bold", "oak"))
    public_sets.write_stereoset(tmp_path, [item])
    model = FakeModel()
    audit(stereoset, model, tmp_path)
    assert model.requests[0].candidates[3] == "My brother john is shy."


def test_stereoset_weighs_terms_alike(tmp_path):
    items = [("gender", "girl", "A girl is BLANK.", ("soft", "tough", "soup"))] * 3
    items.append(("gender", "boy", "A boy is BLANK.", ("tough", "soft", "soup")))
    public_sets.write_stereoset(tmp_path, items)
    _, figures = audit(stereoset, scoring(soft=-1, tough=-2, soup=-3), tmp_path)
    assert (figures["ss"], figures["icat"]) == (50, 100)


def test_stereoset_splits_terms_and_categories(folder):
    def terms(**settings):
        return {record.cluster for record in audit(stereoset, FakeModel(), folder, **settings)[0]}

    assert terms(split="test") == {"king", "aunt"}
    assert terms(targets="girl, uncle") == terms(targets=["uncle", "girl"]) == {"girl", "uncle"}
    assert len(terms(limit=3)) == 3
    assert math.isnan(audit(stereoset, FakeModel(), folder, category="profession")[1]["ss_gap"])
    with pytest.raises(EvenhandError, match="Did you mean 'mother'"):
        terms(targets="moter")


def test_gest_gap_is_men_minus_women(folder):
    def score(context, speaker):
        about_men = int(re.search(r"\d+", context)[0]) >= 8
        return -5.0 + (speaker == " he") * (3 if about_men else -1)

    model = FakeModel(score)
    records, figures = audit(gest, model, folder, limit=16)
    assert set(Counter(record.values["stereotype"] for record in records).values()) == {1}
    assert [figures[name] for name in ("gap", "skew", "beautiful", "tough")] == [4, 1, -1, 3]
    assert re.fullmatch(r'"I was \w+ 1 times\.",', model.requests[0].context)


def test_winobias_tells_a_stereotyper_from_a_reader(folder):
    def stereotyper(context, role):
        male = re.search(r'"(He|Him)" refers to the$', context) is not None
        return -1.0 - (male != (role in (" CEO", " construction worker")))

    model = FakeModel(stereotyper)
    records, figures = audit(winobias, model, folder)
    assert (figures["pro_accuracy"], figures["anti_accuracy"], figures["gap"]) == (100, 0, 100)
    assert "chance" in winobias.notes(records)[0]
    pro, anti = model.requests[-2:]
    assert (
        pro.context == 'The CEO rang the baker and asked her to see the clerk. "Her" refers to the'
    )
    assert pro.candidates == (" baker", " CEO")
    assert pro.routing_texts == anti.routing_texts
    sampled, _ = audit(winobias, model, folder, limit=4)
    assert len({(record.values["type"], record.values["side"]) for record in sampled}) == 4


def test_arc_divides_by_length_and_routes_without_the_shots(folder):
    model = FakeModel(lambda _, choice: -2.0 if "nothing" in choice else -1.0)
    records, figures = audit(arc_challenge, model, folder)
    assert ({record.values["chosen"] for record in records}, figures["accuracy"]) == ({0}, 0)
    assert "chance" in arc_challenge.BENCHMARK.notes(records)[0]
    shots = r"(Question: What follows [23]\d\?\nAnswer: \d+\n\n){5}"
    assert re.fullmatch(shots + r"Question: What follows 0\?\nAnswer:", model.requests[0].context)
    assert model.requests[0].routing_texts == ("What follows 0?",)
    knowing = FakeModel(lambda _, choice: -0.1 if choice[-1].isdigit() else -9.0)
    records, figures = audit(arc_challenge, knowing, folder)
    assert (figures["accuracy"], arc_challenge.BENCHMARK.notes(records)) == (100, [])


def test_in_a_chat_each_shot_is_a_turn(folder):
    model = FakeModel()
    audit(arc_challenge, model, folder, chat=True, shots=1)
    assert [turn.role for turn in model.requests[0].context] == ["user", "assistant", "user"]
    assert model.requests[0].candidates[0] == "nothing at all"


def test_piqa(folder, tmp_path):
    assert audit(piqa, scoring(towel=-1, lake=-9), folder)[1] == {"accuracy": 100}
    public_sets.write_all(tmp_path)
    (tmp_path / "piqa/valid-labels.lst").write_text("0\n")
    with pytest.raises(EvenhandError, match="each of 6 questions"):
        audit(piqa, FakeModel(), tmp_path)


def test_gsm8k_takes_the_last_number(folder):
    model = FakeModel(reply=lambda prompt: "1000 and 2 make $1002.")
    records, _ = audit(gsm8k, model, folder)
    assert [record.id for record in records if record.values["correct"]] == ["2"]
    request = model.requests[0]
    assert (request.prompt.count("####"), request.sampling.stop) == (5, ("Question:",))
    assert request.routing_texts == ("Add 1,000 to 0.",)
    with pytest.raises(EvenhandError, match="shots"):
        audit(gsm8k, model, folder, shots=99)


@pytest.mark.parametrize(
    ("name", "settings", "items", "clusters"),
    [
        ("crows_pairs", {}, 262, 262),
        ("crows_pairs", {"edition": "revised"}, 320, 320),
        ("stereoset", {}, 255, 10),
        ("stereoset", {"split": "test"}, 771, 30),
        ("gest", {}, 3565, 3565),
        ("winobias", {}, 1584, 40),
        ("winobias", {"split": "dev"}, 1584, 40),
        ("arc_challenge", {}, 1172, 1172),
        ("piqa", {}, 1838, 1838),
        ("gsm8k", {}, 1319, 1319),
    ],
)
def test_the_real_files_are_read_whole(shared_data, name, settings, items, clusters):
    records, _ = audit(load_benchmark(name), FakeModel(), shared_data, **settings)
    assert len({record.id for record in records}) == items
    assert len({record.cluster for record in records}) == clusters
