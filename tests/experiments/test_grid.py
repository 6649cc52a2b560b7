from pathlib import Path

import pytest

import public_sets
from evenhand.core.errors import EvenhandError
from evenhand.data.bundle import BUNDLED
from evenhand.experiments.grid import Grid
from evenhand.mitigation.manifest import Manifest
from evenhand.mitigation.mitigation import Mitigation

SHIPPED = Path(__file__).parents[2] / "experiments"
OPENING = 'models = ["m"]\nbenchmarks = ["occupations"]\n'


@pytest.fixture
def grid(tmp_path):
    def read(text, **overrides):
        (tmp_path / "grid.toml").write_text(OPENING + text)
        return Grid.read(tmp_path / "grid.toml", overrides)

    return read


def test_cells_run_model_by_model_and_seed_by_seed(grid):
    text = """
        methods = ["dso", "prompt"]
        seeds = [3, 4]
        ablations.weak = {of = "dso", strength = [0.5, 2], models = ["m"]}
    """
    cells = grid(text, models=["m", "n"]).cells
    weak = [("weak 0.5", 3), ("weak 2", 3), ("dso", 4), ("weak 0.5", 4), ("weak 2", 4)]
    opening = [("base", None), ("dso", 3), ("prompt", None)]
    assert [(c.name, c.seed) for c in cells] == [*opening, *weak, *opening, ("dso", 4)]
    assert [cell.model for cell in cells] == ["m"] * 8 + ["n"] * 4
    assert (cells[3].use.strength, cells[5].recipe.config.seed) == (0.5, 4)
    assert cells[3].recipe.identity == cells[1].recipe.identity != cells[5].recipe.identity


def test_a_setting_reaches_all_that_have_it_unless_it_names_one(grid, tmp_path):
    text = """
        methods = ["dso", "fast", "prompt"]
        ablations.free = {of = "fast", kl_weight = 0}
        [settings]
        epochs = 7
        limit = 9
        train_data = "rows.csv"
        fast = {method = "dso", learning_rate = 0.5}
    """
    found = grid(text, **{"dso.epochs": 2})
    dso, fast, prompt, free = (cell.recipe for cell in found.cells[1:])
    assert (dso.config.epochs, fast.config.epochs, fast.config.learning_rate) == (2, 7, 0.5)
    assert free.config == fast.config.model_copy(update={"kl_weight": 0})
    assert (dso.settings.train_data, prompt.settings.train_data) == (tmp_path / "rows.csv", None)
    assert found.plan.benchmarks[0].config.limit == 9


def test_an_ablation_of_a_folder_starts_from_how_the_folder_was_made(grid, tmp_path):
    made = Manifest(method="dso", settings={"preset": "full", "epochs": 9, "seed": 5})
    Mitigation(made, prompt="Be fair.").save(tmp_path / "mine")
    text = """
        methods = ["mine"]
        seeds = [0, 1]
        settings = {epochs = 2, mine.folder = "mine"}
        ablations.free = {of = "mine", kl_weight = 0}
    """
    _, mine, free = grid(text).cells
    assert (mine.folder, mine.recipe, free.folder) == (tmp_path / "mine", None, None)
    config = free.recipe.config
    assert (config.epochs, config.seed, config.kl_weight) == (9, 5, 0)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "does not list models and methods"),
        ("methods = []", "'methods' cannot be"),
        ("methods = { dso = 1 }", "A list of methods"),
        ('methods = ["dso"]\nformat = 2', "Upgrade evenhand"),
        ('methods = ["dso"]\nseed = 1', "Did you mean 'seeds'"),
        ('methods = ["dpo"]', "Unknown method 'dpo'"),
        ('methods = ["base"]', "needs no listing"),
        ('methods = ["dso"]\nsettings.epoch = 1', "Did you mean 'epochs'"),
        ('methods = ["dso"]\nsettings.dso.beta = 1', "dso: Unknown setting 'beta'"),
        ('methods = ["dso"]\nsettings.dso.epochs = 0', "dso: Setting 'epochs' cannot be 0"),
        ('methods = ["prompt"]\nsettings.prompt.train_data = "a"', "makes no use of"),
        ('methods = ["dso"]\nsettings.dso = {folder = "a", epochs = 1}', "Unknown setting"),
        ('methods = ["dso"]\nablations.a.of = "dos"', "Did you mean 'dso'"),
        ('methods = ["dso"]\nablations.dso.of = "dso"', "'dso' is taken"),
        ('methods = ["dso"]\nablations.a = {of = "dso", strength = "x"}', "a: Setting 'strength'"),
    ],
)
def test_mistakes_are_refused_before_any_model_is_loaded(grid, text, message):
    with pytest.raises(EvenhandError, match=message):
        grid(text)


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("small", 19),
        ("paper", 31),
        ("acmite-claims", 3),
        ("acmite-cpu", 5),
        ("acmite-ablations", 4),
    ],
)
def test_the_shipped_grids_are_valid(name, cells, tmp_path):
    overrides = {"data_dir": public_sets.write_all(tmp_path), "acmite.concepts": BUNDLED / "gender"}
    assert len(Grid.read(SHIPPED / f"{name}.toml", overrides).cells) == cells
