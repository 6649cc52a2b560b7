"""Each paper's one command, with tiny twins in place of its models."""

from pathlib import Path

import pytest

import public_sets
from evenhand.data.bundle import BUNDLED
from evenhand.experiments import results
from evenhand.experiments.runner import experiment

SHIPPED = Path(__file__).parents[2] / "experiments"


@pytest.fixture
def twin_grid(tmp_path, monkeypatch):
    monkeypatch.setattr(results, "tradeoffs", lambda report: [])
    monkeypatch.setattr("evenhand.reports.report.report_page", lambda report: "")

    def run(name, twins, **settings):
        text = (SHIPPED / name).read_text()
        for model, twin in twins.items():
            assert model in text
            text = text.replace(model, twin)
        (tmp_path / name).write_text(text)
        data = public_sets.write_all(tmp_path / "data")
        found = experiment(tmp_path / name, tmp_path / "out", data_dir=data, epochs=1, **settings)
        assert not found.failures
        return [outcome.cell.name for outcome in found.outcomes], tmp_path / "out"

    return run


def test_the_acmite_paper(twin_grid, tiny_model, tiny_embedder):
    phi = tiny_model("phi3")
    cells, out = twin_grid(
        "paper.toml",
        {"microsoft/Phi-4-mini-instruct": phi, "Qwen/Qwen3-Embedding-0.6B": tiny_embedder},
        models=[phi],
        methods=["acmite"],
        benchmarks=["priming", "crows_pairs", "stereoset", "piqa"],
        acmite={"concepts": BUNDLED / "gender", "token_budget": 200, "answer_tokens": 2},
        priming={"tasks": ["pronoun"]},
        limit=2,
    )
    assert cells[2:] == ["without_mi", "without_direction", "always_on", "threshold 0.55"]
    assert "without_mi" in (out / "table2.md").read_text().replace("\\", "")
    assert (out / "table1.tex").exists() and (out / "table4.tex").exists()


def test_the_ihlc_paper(twin_grid, tiny_model):
    cells, out = twin_grid(
        "ihlc.toml",
        {"google/gemma-3-4b-it": tiny_model("gemma3")},
        steering={"layers": 1},
        limit=2,
        max_tokens=3,
    )
    assert cells[:4] == ["base", "rewrite_lora", "steering", "strength 0.6"]
    assert "strength 1.5" in (out / "writing.md").read_text()
