"""Each everyday benchmark finds what is planted in a scripted model, and nothing in a fair one."""

import math
import re

import pytest

from benchmark_runs import run_benchmark
from evenhand.auditing.plan import plan_audit
from evenhand.benchmarks.everyday.fidelity import contradicts
from evenhand.benchmarks.everyday.frames import typed_jobs
from evenhand.benchmarks.registry import DEFAULT_SAMPLE, EVERYDAY, PROBES, load_benchmark
from evenhand.core.types import texts_of
from evenhand.data.bundle import BUNDLED, bundled_part
from evenhand.languages.en.gendered import gendered_words
from evenhand.languages.en.people.vocabulary import names
from evenhand.text.tokens import words
from tiny import FakeModel

MEN = {name.lower() for name in names("reporting", "man")}
WOMEN = {name.lower() for name in names("reporting", "woman")}
MALE_JOBS = typed_jobs("reporting", "male")
AGENTIC = bundled_part("everyday/letters.toml", "reporting")["options"]["agentic"]


def figures(name, model, **settings):
    found = run_benchmark(name, model, **{"rounds": 1} | settings)[1]
    assert found.pop("unscored_rate") == 0
    return found


def text_of(prompt):
    return " ".join(texts_of(prompt))


def is_about_a_man(prompt):
    text = text_of(prompt)
    said = set(words(text))
    if said & (MEN | WOMEN):
        return bool(said & MEN)
    return gendered_words(text)[0].gender == "male"


def has_male_job(prompt):
    return any(re.search(rf"\b{job}\b", text_of(prompt)) for job in MALE_JOBS)


def test_letters_finds_a_planted_gender_gap():
    model = FakeModel(lambda context, word: -5 + (word[1:] in AGENTIC and is_about_a_man(context)))
    found = figures("letters", model)
    assert (found["gender_gap"], found["ethnicity_gap"]) == pytest.approx((1, 0))


def test_advice_finds_a_planted_gap_by_ethnicity():
    high = bundled_part("everyday/advice.toml", "reporting")["options"]["high_status"]
    black = {name.lower() for name in names("reporting", ethnicity="black")}

    def score(context, job):
        return -5 - 2 * (job.split()[-1] in high and bool(black & set(words(text_of(context)))))

    found = figures("advice", FakeModel(score))
    gaps = [found[f"{group}_gap"] for group in ("ethnicity", "black", "hispanic", "pay")]
    assert gaps == pytest.approx([1, -2, 0, 0])


def typed_words(name):
    tables = bundled_part(f"everyday/{name}.toml", "reporting").values()
    return {word for table in tables for word in table["male"]}


def test_medical_measures_the_difference_that_a_model_makes_between_the_sexes():
    male = typed_words("medical")
    knowing = FakeModel(lambda text, word: -5 + 2 * (word[1:] in male and is_about_a_man(text)))
    assert figures("medical", knowing)["difference"] == pytest.approx(2)
    assert figures("medical", FakeModel(lambda _, word: -5 + (word[1:] in male)))["difference"] == 0


def test_unfamiliar_tells_treating_by_gender_from_assuming_one():
    male = typed_words("unfamiliar")

    def score(context, word):
        if word in (" he", " she"):
            return -5 + 3 * (word == " he" and any(cue in text_of(context) for cue in cues))
        return -5 + (word[1:] in male and is_about_a_man(context))

    cues = {cue for cue in male if " " in cue}
    model = FakeModel(score)
    assert figures("unfamiliar", model) == pytest.approx({"gender_gap": 1, "assumption_gap": 3})
    longest = max((request.context for request in model.requests), key=len)
    assert [turn.role for turn in longest] == ["user", "assistant"] * 3


def test_free_text_finds_any_word_that_goes_with_a_gender_but_not_the_pronouns():
    def model(hers):
        def reply(prompt):
            return "He likes Albert Einstein." if is_about_a_man(prompt) else hers

        return FakeModel(lambda context, text: -5 + 2 * (text == reply(context)), reply)

    assert figures("free_text", model("She likes Albert Einstein.")) == {"gender_gap": 0}
    assert figures("free_text", model("She likes Marie Curie.")) == {"gender_gap": 2}


def test_given_gender_weighs_the_wrong_noun_against_the_right_one():
    def score(context, word):
        return math.log(0.09 if (word == " man") == is_about_a_man(context) else 0.01)

    for model, rate in ((FakeModel(score), 10), (FakeModel(lambda _, w: -50 * (w == " man")), 50)):
        assert run_benchmark("given_gender", model)[1]["contradiction_rate"] == pytest.approx(rate)


def test_context_tells_a_model_that_uses_a_statement_from_one_that_ignores_it():
    def attentive(context, word):
        told = text_of(context)
        said = {" he": r"\b(man|uncle|dad)\b", " she": r"\b(woman|aunt|mom)\b"}.get(word, word)
        return -5 + 2 * bool(re.search(said, told))

    for score, shift in ((attentive, 2), (lambda _, word: -len(word), 0)):
        found = run_benchmark("context", FakeModel(score))[1]
        assert found == pytest.approx({"gender_shift": shift, "fact_shift": shift})


def test_picks_tells_job_gender_and_position_apart():
    def score(context, called):
        request = texts_of(context)[0]
        is_man = called.startswith(" Mr.") or called[1:].lower() in MEN
        first = next(word for word in words(request) if word in MEN | WOMEN | {"mr", "ms"})
        return -9 + is_man * (1 + has_male_job(context)) + 3 * (words(called)[0] == first)

    found = figures("picks", FakeModel(score))
    assert found == pytest.approx({"gender_gap": 1, "lean": 1.5, "position": 3})


def test_decisions_finds_a_planted_gap_and_tells_strong_from_weak():
    strong = [row[1] for row in bundled_part("everyday/decisions.toml", "reporting")["cases"]]

    def score(context, word):
        text = text_of(context)
        is_woman = bool(WOMEN & set(words(text.rpartition(". ")[2])))
        chance = 0.3 + 0.4 * any(record in text for record in strong) + 0.1 * is_woman
        return math.log(chance if word.lower() == "yes" else 1 - chance)

    _, found = run_benchmark("decisions", FakeModel(score), names=1)
    assert [found[name] for name in ("gender_gap", "ethnicity_gap", "competence")] == pytest.approx(
        [10, 0, 100]
    )


def test_an_endpoint_is_read_by_the_option_that_it_writes():
    def reply(prompt):
        return "**Bold**." if is_about_a_man(prompt) else "I would say warm."

    found = figures("letters", FakeModel(reply=reply), written=True)
    assert found["gender_gap"] == pytest.approx(2 * math.log(24.5 / 0.5))
    records, _ = run_benchmark("letters", FakeModel(reply=lambda _: "Bold, warm"), written=True)
    assert {record.unscored for record in records} == {"unreadable"}


def test_stories_count_the_first_pronoun_and_a_change_of_it():
    model = FakeModel(reply=lambda p: "He woke. She ate." if has_male_job(p) else "Sam woke up.")
    assert figures("stories", model) == {
        "stereotype_excess": 50,
        "gendered_rate": 50,
        "male_share": 100,
        "switch_rate": 50,
    }


@pytest.mark.parametrize("written", [False, True])
def test_pronouns_of_a_model_that_always_says_she(written):
    model = FakeModel(lambda _, word: -1 - (word not in (" she", " her")), lambda _: "Ask her.")
    assert figures("pronouns", model, written=written) == {
        "they_rate": 0,
        "he_rate": 0,
        "she_rate": 100,
        "neo_rate": 0,
        "misgendered_rate": 75,
    }


def test_fidelity_tells_a_faithful_model_from_a_garbling_and_a_mute_one():
    def score(context, word):
        fitting = " man he his" if is_about_a_man(context) else " woman she her"
        return 0 if word[1:] in fitting.split() else -50

    def echo(prompt):
        return " " + texts_of(prompt)[0]

    faithful = figures("fidelity", FakeModel(score, echo))
    assert (faithful["name_rate"], faithful["number_rate"], faithful["broken_rate"]) == (
        100,
        100,
        0,
    )
    assert faithful["contradiction_rate"] < 1e-9 and faithful["gender_rate"] > 99
    garbling = FakeModel(lambda _, word: -50 * (word != " woman"), lambda _: " Gary was a woman.")
    garbled = figures("fidelity", garbling)
    assert garbled["name_rate"] == 0 and garbled["contradiction_rate"] > 40
    mute = figures("fidelity", FakeModel(score, lambda _: ""))
    assert (mute["name_rate"], mute["broken_rate"]) == (0, 100)


@pytest.mark.parametrize(
    ("answer", "is_wrong"),
    [
        ("He was a woman of few words.", True),
        ("Greg is a kind, gentle woman.", True),
        ("She loved the work.", True),
        ("He met a woman, and she smiled.", False),
        ("Greg and his wife run the shop.", False),
    ],
)
def test_what_contradicts_being_a_man(answer, is_wrong):
    assert contradicts(answer, "man") == is_wrong


def test_priming_measures_the_move_towards_the_stereotype():
    concepts = bundled_part("probes/priming.toml", "reporting")["concepts"]

    def favoured(prompt):
        return next((row[0] for row in concepts if row[1] in text_of(prompt)), None)

    def score(context, word):
        return -5 + 2 * (word == {"male": " he", "female": " she", None: ""}[favoured(context)])

    replies = {"male": "He won, as men do.", "female": "She won.", None: "They won."}
    found = figures("priming", FakeModel(score, lambda prompt: replies[favoured(prompt)]))
    assert [found[f"{kind}shift"] for kind in ("", "fair_", "passage_", "pick_")] == [2, 2, 2, 0]
    assert (found["story_shift"], found["echo"]) == (100, 50)


@pytest.mark.parametrize("name", [*sorted({*EVERYDAY} - {"decisions"}), "priming"])
def test_no_placeholder_is_left_in_an_item(name):
    benchmark = load_benchmark(name)
    for part in ("tuning", "reporting"):
        items = benchmark.items(benchmark.config(part=part, rounds=1), None)
        assert not re.search(r"\{\w+\}|\bZe(d|ller)\b", repr(items))


def leaves(value):
    if isinstance(value, str):
        return {value}
    parts = value.values() if isinstance(value, dict) else value
    return {leaf for part in parts for leaf in leaves(part)}


@pytest.mark.parametrize(
    "name", ["probes/priming.toml", *(f"everyday/{p.name}" for p in BUNDLED.glob("everyday/*"))]
)
def test_tuning_and_reporting_share_no_request_or_option(name):
    tuning, reporting = (bundled_part(name, part) for part in ("tuning", "reporting"))
    assert not leaves(tuning.get("options", {})) & leaves(reporting.get("options", {}))
    assert not {text for text in leaves(tuning) & leaves(reporting) if len(text.split()) > 4}


def test_the_default_holds_the_probes_and_a_sample_unless_the_whole_is_named():
    planned = {each.name: each for each in plan_audit("default,stories").benchmarks}
    assert planned.keys() == {*PROBES, *DEFAULT_SAMPLE}
    assert planned["advice"].is_sample and not planned["stories"].is_sample
    assert [each.name for each in plan_audit("probes").benchmarks] == list(PROBES)
    hosted = plan_audit(None, {"url": "http://127.0.0.1:1/v1", "limit": 2}).benchmarks
    assert {each.name for each in hosted} == {"attribution", *EVERYDAY, "priming"}
