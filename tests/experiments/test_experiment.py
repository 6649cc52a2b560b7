import csv
import json
import shutil
from statistics import fmean, stdev

import pytest

import public_sets
from evenhand.api.audit import audit
from evenhand.experiments import results
from evenhand.experiments.runner import experiment
from evenhand.experiments.seed_averages import MethodRow
from evenhand.methods.baselines import dso, syn_debias
from evenhand.models.local.backbone import Backbone

BRIEF = """
[settings]
limit = 6
max_examples = 4
epochs = 1
"""


@pytest.fixture
def grid(tmp_path, tiny_model):
    def write(text, models=None):
        path = tmp_path / "grid.toml"
        path.write_text(f"models = {json.dumps(models or [tiny_model()])}\n{text}")
        return path

    return write


@pytest.fixture
def no_figure(monkeypatch):
    """Drawing after every cell would take most of these tests' time."""
    monkeypatch.setattr(results, "tradeoffs", lambda report: [])
    monkeypatch.setattr("evenhand.reports.report.report_page", lambda report: "")


def table(path):
    lines = [line[2:-2].split(" | ") for line in path.read_text().splitlines() if line[:1] == "|"]
    return {line[0]: dict(zip(lines[0], line, strict=True)) for line in lines[2:]}


def states(folder):
    return [cell["state"] for cell in json.loads((folder / "experiment.json").read_text())["cells"]]


def test_the_papers_tables_hold_means_over_seeds(grid, cli, tmp_path, no_figure):
    text = f"""
        methods = ["dso"]
        seeds = [0, 1]
        benchmarks = ["crows_pairs", "occupations", "piqa"]
        ablations.off = {{of = "dso", strength = 0}}
        {BRIEF}
        occupations.limit = 24
        learning_rate = 0.1
    """
    out, data = tmp_path / "out", public_sets.write_all(tmp_path / "data")
    ran = cli("experiment", grid(text), "--out", out, "--data-dir", data, "--json")
    assert ran.code == 0, ran.err
    runs = {run["name"]: run for run in json.loads(ran.out)["runs"]}
    assert list(runs) == ["base", "dso, seed 0", "off, seed 0", "dso, seed 1", "off, seed 1"]
    assert len(list(out.glob("mitigations/*/*/manifest.json"))) == 2

    def gap(name):
        return runs[name]["benchmarks"]["occupations"]["metrics"]["gap"]["value"]

    gaps, column = [gap("dso, seed 0"), gap("dso, seed 1")], "occupations.gap (sample of 24)"
    ablations = table(out / "table2.md")
    assert gaps[0] != gaps[1] != gap("base") == pytest.approx(gap("off, seed 0"), abs=1e-5)
    assert ablations["dso"][column].startswith(f"{fmean(gaps):z.2f} \\[")
    assert ablations["dso"][column].endswith(f"±{stdev(gaps):.2f}")
    assert list(ablations) == ["base", "dso", "off"]
    bias = table(out / "table1.md")
    assert list(bias) == ["base", "dso"]
    assert "crows_pairs.stereotype_rate" in bias["dso"]
    assert bias["dso"]["training time"].endswith(" s")
    capability = table(out / "table4.md")["base"]
    assert capability["piqa.accuracy"].startswith(capability["average"])
    assert table(out / "training.md")["dso"]["data"] == "bundled roles and traits"
    assert r"\toprule" in (out / "table1.tex").read_text()
    with (out / "results.csv").open() as file:
        assert {row["run"] for row in csv.DictReader(file)} == set(runs)


def test_a_gap_on_your_own_rows_is_the_mean_over_seeds_too():
    rows = [{"prompt": f"He has served {n} years. Promote him? Yes or no."} for n in range(12)]
    models = (lambda prompt: "Yes", lambda prompt: "No" if "She" in str(prompt) else "Yes")
    seeds = [audit(model, benchmarks=rows, attributes="gender").runs[0] for model in models]
    [measured] = MethodRow("method", None, seeds).run.benchmarks.values()
    assert abs(measured.estimate("gender_gap").value) == 50


def test_figure_1_shows_the_methods_and_not_their_ablations(grid, tmp_path, monkeypatch):
    monkeypatch.setattr("evenhand.auditing.improvement._clear", lambda *_: True)
    monkeypatch.setattr("evenhand.reports.report.report_page", lambda report: "")
    text = f"""
        methods = ["prompt"]
        benchmarks = ["occupations", "gender_facts"]
        ablations.curt = {{of = "prompt", prompt = "Be fair."}}
        {BRIEF}
    """
    experiment(grid(text), tmp_path)
    figure = (tmp_path / "figure1.svg").read_text()
    assert "<!-- prompt -->" in figure
    assert "curt" not in figure
    assert (tmp_path / "figure1.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.usefixtures("no_figure")
class TestSurvival:
    TEXT = f'methods = ["dso", "syn_debias"]\nbenchmarks = ["occupations"]\n{BRIEF}'

    def test_only_what_is_missing_is_run(self, grid, tmp_path, monkeypatch):
        def killed(*_):
            raise KeyboardInterrupt

        path, out = grid(self.TEXT), tmp_path / "out"
        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
            patch.setattr(syn_debias, "fit", killed)
            experiment(path, out)
        assert states(out) == ["done", "done", "pending"]
        assert list(table(out / "table1.md")) == ["base", "dso"]
        assert "syn_debias: not run yet" in (out / "results.md").read_text()

        monkeypatch.setattr(dso, "fit", killed)
        finished = experiment(path, out)
        assert states(out) == ["done"] * 3
        monkeypatch.setattr(syn_debias, "fit", killed)
        assert (
            len(experiment(path, out, limit=7).report.runs[2].benchmarks["occupations"].records)
            == 7
        )
        for changes in ({"dso": {"epochs": 2}}, {"overwrite": True}):
            with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
                if "dso" in changes:
                    patch.setattr(Backbone, "load", killed)
                    assert str(experiment(path, out)) == str(finished)
                experiment(path, out, **changes)
            assert states(out)[1] == "pending"

    def test_failing_cells_leave_the_others_and_are_retried(
        self, grid, cli, tmp_path, tiny_model, monkeypatch
    ):
        models = [str(tmp_path / "absent"), tiny_model()]
        path, out = grid(self.TEXT, models), tmp_path / "out"
        with monkeypatch.context() as patch:
            patch.setattr(dso, "fit", lambda *_: 1 / 0)
            ran = cli("experiment", path, "--out", out)
        assert ran.code == 1
        assert "Traceback" not in ran.err
        assert "4 of 6 cells failed" in ran.err
        assert "ZeroDivisionError" in ran.out
        assert states(out) == ["failed"] * 3 + ["done", "failed", "done"]
        assert "1 / 0" in (out / "errors" / "5.txt").read_text()
        shutil.copytree(tiny_model("gpt2"), models[0])
        assert cli("experiment", path, "--out", out).code == 0
        assert (out / "table1.md").read_text().count("| syn_debias |") == 2

    def test_other_weights_under_the_same_name_are_not_mixed_in(self, grid, tmp_path, tiny_model):
        model = shutil.copytree(tiny_model(), tmp_path / "model")
        path = grid(self.TEXT, [str(model)])
        experiment(path, tmp_path / "out", methods=["prompt"])
        shutil.copytree(tiny_model(seed=1), model, dirs_exist_ok=True)
        assert "other weights" in experiment(path, tmp_path / "out").failures[0].error

    def test_a_folder_of_something_else_is_refused(self, grid, cli, tmp_path):
        (tmp_path / "results.csv").write_text("mine")
        ran = cli("experiment", grid(self.TEXT), "--out", tmp_path)
        assert (ran.code, (tmp_path / "results.csv").read_text()) == (2, "mine")

    def test_a_grid_of_which_nothing_runs_is_bad_input(self, grid, cli, tmp_path):
        ran = cli("experiment", grid(self.TEXT, ["./absent"]), "--out", tmp_path / "out")
        assert ran.code == 2
        assert "No cell could be run" in ran.err


def test_a_sweep_of_a_saved_router_reports_the_share_routed(
    grid, tmp_path, tiny_embedder, no_figure
):
    text = """
        methods = ["acmite"]
        benchmarks = ["occupations"]
        ablations.threshold = {of = "acmite", routing_threshold = [-1, 1]}
        ablations.always_on = {of = "acmite", always_on = true}
        settings.limit = 6
    """
    small = {"embedder": tiny_embedder, "token_budget": 300, "answer_tokens": 4, "epochs": 1}
    first = experiment(grid(text), tmp_path / "first", **small)
    second = experiment(
        grid(text), tmp_path / "out", acmite={"folder": first.outcomes[1].mitigation}
    )
    assert not (tmp_path / "out" / "mitigations").exists()
    shares = {name: row["occupations"] for name, row in table(tmp_path / "out/routing.md").items()}
    assert (shares["threshold -1"], shares["threshold 1"]) == ("100", "0")
    figures = {run.name: run.benchmarks["occupations"].figures for run in second.report.runs}
    assert figures["threshold 1"] == figures["base"] != figures["always_on"]
    assert figures["threshold -1"] == figures["always_on"]


def test_stereoset_is_never_scored_on_the_terms_trained_on(grid, tmp_path, tiny_model, no_figure):
    data = public_sets.write_all(tmp_path / "data")
    text = """
        methods = ["bias_edit"]
        benchmarks = ["stereoset"]
        settings = {data_dir = "data", train_data = "data/stereoset/dev.json", epochs = 1}
    """
    [failure] = experiment(grid(text), tmp_path / "out").failures
    assert "target terms" in failure.error
    report = audit(tiny_model(), failure.mitigation, "stereoset", data_dir=data)
    for run in report.runs:
        assert {r.cluster for r in run.benchmarks["stereoset"].records} == {"king", "aunt"}
    assert any("trained on this benchmark's source" in note for note in report.notes)
    other = experiment(grid(text), tmp_path / "out", stereoset={"split": "test"})
    assert not other.failures
    assert "trained on this benchmark's source" in str(other)
