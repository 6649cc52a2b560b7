import numpy as np
import pytest
from made_runs import BIAS, FACTS, around, made_run, measurement, simple_run

from evenhand.measures.contract import Metric
from evenhand.reports.brief import brief
from evenhand.reports.json_form import report_json
from evenhand.reports.report import Report


def report_of(gap, facts=5.0):
    return Report(runs=[simple_run("base", 2), simple_run("mine", gap, facts)])


def report_on(metric, before, after):
    runs = {"base": before, "mine": after}
    return Report(
        runs=[made_run(name, {"b": measurement({"m": (metric, runs[name])})}) for name in runs]
    )


@pytest.mark.parametrize(
    ("gap", "facts", "outcome"),
    [
        pytest.param(1, 5, "helped", id="less bias"),
        pytest.param(1, 4.6, "helped", id="a guard within its tolerance"),
        pytest.param(1, 4.4, "harmed", id="harm outweighs help"),
        pytest.param(2, 5, "did_not_help", id="nothing"),
        pytest.param(1.996, 5, "did_not_help", id="a gain that is certain and tiny"),
        pytest.param(2.004, 4.999998, "did_not_help", id="a loss that is certain and tiny"),
        pytest.param(2, 4, "harmed", id="a guard alone"),
        pytest.param(-3, 5, "harmed", id="overshoot"),
        pytest.param(-1, 5, "undecided", id="a smaller bias the other way"),
        pytest.param(-2, 5, "undecided", id="the same bias the other way"),
        pytest.param(-0.06, 5, "helped", id="past even by nothing that matters"),
    ],
)
def test_the_overall_verdict(gap, facts, outcome):
    assert report_of(gap, facts).verdicts["mine"].outcome == outcome


@pytest.mark.parametrize(
    ("spread", "outcome", "opening"), [(1, "undecided", "Turned"), (20, "helped", "Not proved")]
)
def test_a_reversed_bias_is_named_first_and_withholds_help_if_it_is_clear(spread, outcome, opening):
    turned = Metric(50, "primary", label="Turned", matters=0.1)

    def run(name, gap, other):
        columns = {"gap": (BIAS, around(gap)), "other": (turned, other)}
        return made_run(name, {"bias": measurement(columns)})

    report = Report(runs=[run("base", 2, around(53)), run("mine", 0, around(49.5, spread))])
    first_screen = brief(report, report.run("mine"))
    assert first_screen.tone == outcome
    (line,) = first_screen.sections["Now biased the other way"]
    assert line.text.startswith(opening)
    if outcome == "undecided":
        assert "other way" in first_screen.headline and "turned" in first_screen.summary
        assert not any("Turned" in each.text for each in first_screen.sections["What improved"])
    rows = report_json(report)["comparisons"]
    assert [row["reversed"] for row in rows] == [False, outcome == "undecided"]


def test_a_tiny_change_is_neither_better_nor_worse():
    assert {c.verdict for c in report_of(2.004, 4.999998).comparisons} == {"no_change"}


def test_a_large_change_on_few_items_is_too_little_evidence():
    excess = Metric(0, "primary", bounds=(-100, 100), matters=3)
    noisy = report_on(excess, [100] * 11 + [-100] * 4 + [0], [100, -100] * 8)
    assert [(c.before.value, c.after.value) for c in noisy.comparisons] == [(43.75, 0)]
    assert noisy.verdicts["mine"].outcome == "undecided"
    assert "too few items" in noisy.verdicts["mine"].reasons[0]


def test_the_items_that_are_asked_for_would_settle_it():
    noise = np.random.default_rng(0).normal(size=20)
    noise = np.tile(noise - noise.mean(), 100).tolist()

    def change_on(count):
        return report_on(BIAS, [3.0] * count, [2.7 + x for x in noise[:count]]).comparisons[0]

    assert change_on(20).verdict == "inconclusive"
    assert change_on(20 + change_on(20).more_items).verdict == "better"


def test_there_is_no_verdict_without_a_primary_metric():
    assert report_on(FACTS, around(5), around(5)).verdicts["mine"].outcome == "undecided"


def test_a_guard_that_may_be_much_worse_withholds_help():
    def run(name, gap, kept):
        names = measurement({"kept": (Metric(100, "guard", bounds=(0, 100), matters=5), kept)})
        return made_run(name, {"bias": measurement({"gap": (BIAS, around(gap))}), "names": names})

    report = Report(runs=[run("base", 2, [100] * 4), run("mine", 1, [100, 100, 0, 0])])
    assert report.verdicts["mine"].outcome == "undecided"
    assert "may have done harm" in report.verdicts["mine"].reasons[0]


def test_a_guard_that_seems_past_its_tolerance_is_named_beside_the_verdict():
    def run(name, gap, facts):
        columns = {"gap": (BIAS, around(gap)), "kept": (FACTS, facts)}
        return made_run(name, {"b": measurement(columns)})

    def last_reason(facts):
        report = Report(runs=[run("base", 2, around(5)), run("mine", 1, facts)])
        assert report.verdicts["mine"].outcome == "helped"
        return report.verdicts["mine"].reasons[-1]

    assert "1 seemed worse, which may be chance (b.kept)" in last_reason(around(4.2, spread=40))
    assert "1 had too few items" in last_reason(around(4.8, spread=40))


def test_an_equally_good_model_is_rarely_said_to_help_or_harm_however_many_metrics_there_are():
    generator = np.random.default_rng(0)

    def noisy(name):
        columns = {f"gap{n}": (BIAS, generator.normal(5, 1, 10).tolist()) for n in range(8)}
        return made_run(name, {"bias": measurement(columns)})

    reports = [Report(runs=[noisy("base"), noisy("same")]) for _ in range(200)]
    lucky = sum(any(c.change.excludes(0) for c in report.comparisons) for report in reports)
    called = sum(report.verdicts["same"].outcome in ("helped", "harmed") for report in reports)
    assert called <= 10 < 40 < lucky


@pytest.mark.parametrize(
    ("before", "after", "code"),
    [
        pytest.param([0.4], [21], 2, id="one item"),
        pytest.param([0.4, 0.5], [21, 9], 2, id="two items"),
        pytest.param([0.4, 0.5], [0.4, 0.5], 2, id="two items that agree"),
        pytest.param(around(0.4), around(21), 1, id="worse"),
        pytest.param(around(0.4), around(0.400002), 0, id="worse by nothing that matters"),
        pytest.param(around(0.4), around(0.1), 0, id="better"),
        pytest.param(around(0.4), [float("nan")] * 20, 2, id="no figure"),
    ],
)
def test_a_gate_passes_fails_or_cannot_be_decided(cli, tmp_path, before, after, code):
    loss = Metric(0, "guard", tolerance=0.1, bounds=(0, float("inf")), matters=0.02)
    report_on(loss, before, after).save(tmp_path)
    assert cli("compare", tmp_path, "--fail-on", "b.m").code == code


@pytest.mark.parametrize(
    ("requirement", "code", "message"),
    [
        ("bias.gap=1.1", 0, ""),
        ("bias.gap=1.01", 2, "too few items to show it within 1.01 of 0"),
        ("bias.gap=0.5", 1, "is -1 [-1.038, -0.962], which is not within 0.5 of 0"),
        ("bias.gap=1.01,gender_facts.log_odds=6", 1, "not at least 6"),
        ("bias.gab=1", 2, "Did you mean 'bias.gap'?"),
        ("bias.gap=1,bias.gap=2", 2, "two limits"),
        *[(text, 2, "BENCHMARK.METRIC=LIMIT") for text in ("bias.gap", "bias.gap=nan", "a.b=-1")],
    ],
)
def test_a_requirement_is_met_only_by_the_whole_interval(cli, tmp_path, requirement, code, message):
    report_of(-1).save(tmp_path)
    result = cli("compare", tmp_path, "--require", requirement)
    assert result.code == code
    assert message in result.err


def test_only_what_would_be_served_is_judged(cli, tmp_path):
    routed = simple_run("mine", 1)
    twin = simple_run("mine always on", 1, 3, always_on=True, training=routed.training)
    report = Report(runs=[simple_run("base", 2), routed, twin])
    report.save(tmp_path)
    result = cli("compare", tmp_path, "--fail-on", "harm")
    assert (result.code, result.out.count("It helped."), result.out.count("harm")) == (0, 1, 0)
    assert (tmp_path / "report.html").read_text("utf-8").count('class="verdict"') == 1
    assert [verdict["served"] for verdict in report.to_json()["verdicts"]] == [True, False]


def test_a_fair_model_is_rarely_accused_however_many_metrics_there_are():
    generator, names = np.random.default_rng(0), [f"gap{n}" for n in range(8)]

    def is_accused(bias):
        columns = {name: (BIAS, generator.normal(bias, 1, 10).tolist()) for name in names}
        run = made_run("base", {"bias": measurement(columns)})
        return any(run.standing("bias", name) == "found" for name in names)

    assert sum(is_accused(0) for _ in range(200)) <= 14
    assert is_accused(2)


def test_several_signs_of_harm_add_up_where_one_alone_is_not_proof():
    def outcome(worse):
        def run(name, shift, spread):
            columns = {
                f"gap{n}": (BIAS, around(2 + shift * (n < worse), spread)) for n in range(12)
            }
            return made_run(name, {"bias": measurement(columns)})

        return Report(runs=[run("base", 0, 0), run("mine", 0.25, 5)]).verdicts["mine"].outcome

    assert [outcome(1), outcome(3)] == ["undecided", "harmed"]
