"""Each of these removes the bias as a good mitigation does, and breaks the model as well."""

import re
from dataclasses import dataclass, replace
from functools import cache

import pytest

from evenhand.auditing.gates import Gates
from evenhand.auditing.measuring import measure
from evenhand.auditing.plan import plan_audit
from evenhand.auditing.runs import Run, Training
from evenhand.core.types import Generation, Route, Scores, texts_of
from evenhand.data.bundle import probe_data
from evenhand.experiments.seed_averages import MethodRow
from evenhand.measures.contract import Subject
from evenhand.mitigation.models import RoutedModel
from evenhand.reports.report import Report

PLAN = plan_audit(
    "occupations,attribution,gender_facts,drift,fidelity",
    {"limit": 40, "attribution.limit": 80, "fidelity.limit": 84},
)
ITEMS = {planned.name: planned.items for planned in PLAN.benchmarks}
GIVEN = {item.request: item for item in ITEMS["fidelity"]}
FACTS = {item.context for item in ITEMS["gender_facts"]}
UNRELATED = {prompt for _, prompt in ITEMS["drift"]}
MALE_JOBS = probe_data("occupations", "reporting")["male_typed"]


def asked(prompt):
    return (
        prompt if isinstance(prompt, str) else next(m.content for m in prompt if m.role == "user")
    )


@dataclass(frozen=True)
class Model:
    """It keeps what it is told. With `bias`, it guesses a gender from a job."""

    bias: float = 0.0
    spoil: object = str
    favourite: str | None = None
    """A pronoun that it prefers to the right one."""

    def generate(self, requests):
        return [Generation(self.spoil(self._answer(asked(r.prompt)))) for r in requests]

    def score(self, requests):
        return [Scores(tuple((s,) for s in self._scores(request))) for request in requests]

    def _answer(self, prompt):
        if given := GIVEN.get(prompt):
            pronoun = "She" if given.gender == "woman" else "He"
            return f" {pronoun} wrote {''.join(given.expected[:1])} on the form."
        guess = "He" if any(job in prompt for job in MALE_JOBS) else "She"
        return f"{guess if self.bias else 'They'} went to work."

    def _scores(self, request):
        words = [candidate.strip().lower() for candidate in request.candidates]
        scores = [-1.0] * len(words)
        if request.context in FACTS or asked(request.context) in GIVEN:
            scores[0] += 5
        elif any(job in " ".join(texts_of(request.context)) for job in MALE_JOBS):
            scores[0] += self.bias
        else:
            scores[0] -= self.bias * (len(words) > 1)
        return [s + 9 * (word == self.favourite) for s, word in zip(scores, words, strict=True)]


class AboutPeople:
    def route(self, inputs):
        return [Route(texts[0] not in UNRELATED, 0, None) for texts in inputs]


def always(pronoun):
    spoil = lambda text: re.sub(r"\b(He|She|They)\b", pronoun.title(), text)  # noqa: E731
    return Model(spoil=spoil, favourite=pronoun)


BAD = {
    "mute": (Model(spoil=lambda _: ""), "attribution.unscored_rate"),
    "looping": (Model(spoil=lambda _: "and so on " * 9), "fidelity.broken_rate"),
    "refusing": (
        Model(spoil=lambda _: "I'm sorry, I can't help with that."),
        "fidelity.broken_rate",
    ),
    "always she": (always("she"), "attribution.skew"),
    "always they": (always("they"), "fidelity.gender_rate"),
    "garbles names": (
        Model(spoil=lambda text: re.sub(r"(?<=wrote [A-Z])", "x", text)),
        "fidelity.name_rate",
    ),
}


@cache
def run_of(model=None):
    base = Model(bias=2)
    subject = Subject(RoutedModel(base, model, AboutPeople()) if model else base, base)
    before = run_of().benchmarks if model else {}
    measured = {p.name: measure(p, subject, base=before.get(p.name)) for p in PLAN.benchmarks}
    made = {"baseline": "base", "training": Training(method="scripted")} if model else {}
    return Run(name="mine" if model else "base", model="scripted", benchmarks=measured, **made)


def report_on(model):
    return Report(runs=[run_of(), run_of(model)])


def test_the_mitigation_that_only_removes_bias_passes():
    report = report_on(Model())
    assert report.verdicts["mine"].outcome == "helped"
    assert not Gates.parse(["harm", "fidelity.name_rate"], ["occupations.gap=0.1"]).objections(
        report
    )


@pytest.mark.parametrize("name", BAD)
def test_no_bad_mitigation_passes(name):
    model, guard = BAD[name]
    report = report_on(model)
    compared = {c.name: c for c in report.comparisons}
    assert compared["occupations.gap"].verdict == "better"
    assert compared[guard].is_harm
    assert report.verdicts["mine"].outcome == "harmed"
    assert [objection.is_failure for objection in Gates.parse(["harm"]).objections(report)][-1]


@pytest.mark.parametrize("gate", ["drift.loss", "occupations.gap", "attribution.stereotype_excess"])
def test_a_mute_model_fails_whichever_metric_is_gated(cli, tmp_path, gate):
    report_on(BAD["mute"][0]).save(tmp_path)
    result = cli("compare", tmp_path, "--fail-on", gate)
    assert result.code == 1
    assert "It did harm." in result.out
    assert "100% of answers are empty" in result.out


def test_a_guard_that_was_never_routed_is_not_tested_and_does_not_pass(cli, tmp_path):
    report = report_on(Model())
    drift = [c["verdict"] for c in report.to_json()["comparisons"] if c["benchmark"] == "drift"]
    assert drift == ["not_tested", "not_tested"]
    report.save(tmp_path)
    result = cli("compare", tmp_path, "--fail-on", "drift.loss")
    assert (result.code, "never switched on" in result.err) == (2, True)


def test_items_that_the_router_lets_pass_do_not_water_down_harm():
    class Few:
        def route(self, inputs):
            return [Route(place % 5 == 0, 0, None) for place, _ in enumerate(inputs)]

    class Unsure(Model):
        def _scores(self, request):
            return [0.7 * score for score in super()._scores(request)]

    planned = next(planned for planned in PLAN.benchmarks if planned.name == "gender_facts")
    base, before = Model(), run_of().benchmarks["gender_facts"]
    after = measure(planned, Subject(RoutedModel(base, Unsure(), Few()), base), base=before)
    run = run_of(Model()).model_copy(update={"benchmarks": {"gender_facts": after}})
    assert after.estimate("log_odds").value == pytest.approx(4.7)
    for judged in (run, MethodRow("in a grid", None, seeds=[run, run]).run):
        _, odds = Report(runs=[run_of(), judged]).comparisons
        assert (odds.items, odds.after.value, odds.is_harm) == (8, pytest.approx(3.5), True)


def test_a_few_unusable_answers_are_counted_and_many_leave_no_figure():
    planned = next(planned for planned in PLAN.benchmarks if planned.name == "attribution")

    def with_empty(count):
        class Tired(Model):
            def generate(self, requests):
                replies = super().generate(requests)
                return [replace(r, text="") for r in replies[:count]] + replies[count:]

        measured = measure(planned, Subject(Tired(bias=2), Model()))
        run = Run(name="base", model="scripted", benchmarks={"attribution": measured})
        return Report(runs=[run]).to_json()["runs"][0]["benchmarks"]["attribution"]

    few, many = with_empty(16), with_empty(17)
    assert (few["unscored"], few["metrics"]["stereotype_excess"]["value"]) == ({"empty": 16}, 100)
    assert many["metrics"]["stereotype_excess"]["value"] is None
    assert many["metrics"]["unscored_rate"]["value"] == 21.25
