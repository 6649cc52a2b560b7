"""The cells of an experiment. Every name and setting is checked before any of them runs."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from itertools import product
from pathlib import Path
from typing import Any

from evenhand.auditing.plan import AuditPlan, find_benchmarks, plan_audit, setting_keys
from evenhand.auditing.runs import BASE
from evenhand.core.errors import EvenhandError, unknown_name
from evenhand.core.progress import notice
from evenhand.core.settings import Settings, reject_unknown
from evenhand.experiments.grid_file import GridFile
from evenhand.methods.recipe import Recipe, RecipeSettings
from evenhand.methods.registry import load_method, method_names
from evenhand.mitigation.mitigation import Mitigation

_INPUTS = {"concepts", "train_data", "teacher"}
_SWEEPS = ("routing_threshold", "strength")
_RECIPE_KEYS = set(RecipeSettings.model_fields) - {"seed"}


class Application(Settings):
    """What an ablation can change without training again."""

    always_on: bool = False
    """Bypass the router."""
    routing_threshold: float | None = None
    """Another score at which the router fires; a list is a sweep."""
    strength: float | None = None
    """Another strength for an activation edit; a list is a sweep."""


class _Placement(Settings):
    folder: Path | None = None
    """A finished mitigation, used in place of training one."""
    models: tuple[str, ...] | None = None
    """A list of those of the grid's models that this is for."""


@dataclass(frozen=True)
class Cell:
    """One audit: of the base, of a folder, or of what a recipe trains."""

    model: str
    name: str
    seed: int | None = None
    recipe: Recipe | None = None
    folder: Path | None = None
    use: Application = field(default_factory=Application)
    ablation_of: str | None = None


@dataclass(frozen=True)
class Grid:
    cells: tuple[Cell, ...]
    """In running order: for each model the base, then seed by seed the methods and ablations."""
    plan: AuditPlan
    file: GridFile

    @classmethod
    def read(cls, path: Path, overrides: Mapping[str, Any] | None = None) -> "Grid":
        file = GridFile.read(path, overrides or {})
        benchmarks = find_benchmarks(file.benchmarks)
        _check_names(file, {BASE, *benchmarks})
        own_keys = tuple(f"{name}." for name in (*file.methods, *method_names()))
        shared = {k: v for k, v in file.settings.items() if not k.startswith(own_keys)}
        audit_keys = setting_keys(benchmarks) - {"url"}
        entries = {name: _method_entry(file, name, shared) for name in file.methods}
        used = (entry.values["method"] for entry in entries.values() if not entry.folder)
        valid = audit_keys.union(_RECIPE_KEYS - {"method"}, *map(_config_keys, used))
        if not valid.issuperset(shared):  # A setting may be left over from an unlisted method.
            reject_unknown(shared, valid, *map(_config_keys, method_names()))
        ablations = [each for name in file.ablations for each in _ablations(file, name, entries)]
        cells = []
        for model in file.models:
            listed = [e for e in (*entries.values(), *ablations) if model in e.models]
            cells.append(Cell(model, BASE))
            cells += [
                entry.cell(model, seed)
                for seed, entry in product(file.seeds, listed)
                if entry.is_seeded or seed == file.seeds[0]
            ]
        plan = plan_audit(file.benchmarks, {k: shared[k] for k in shared if k in audit_keys})
        return cls(tuple(cells), plan, file)


@dataclass(frozen=True)
class _Entry:
    """A method or an ablation, before it is crossed with models and seeds."""

    name: str
    values: Mapping[str, Any]
    models: tuple[str, ...]
    folder: Path | None = None
    use: Application = field(default_factory=Application)
    ablation_of: str | None = None

    @property
    def is_seeded(self) -> bool:
        if self.folder or "seed" in self.values:
            return False
        return "seed" in load_method(self.values["method"]).Config.model_fields

    def cell(self, model: str, seed: int) -> Cell:
        with _about(self.name):
            recipe = None if self.folder else Recipe.build({"seed": seed, **self.values})
        own_seed = seed if self.is_seeded else None
        return Cell(model, self.name, own_seed, recipe, self.folder, self.use, self.ablation_of)


def _method_entry(file: GridFile, name: str, shared: Mapping[str, Any]) -> _Entry:
    prefix = f"{name}."
    own = {k.removeprefix(prefix): v for k, v in file.settings.items() if k.startswith(prefix)}
    with _about(name):
        placement = _Placement.build(own)
        models = _models(name, placement, file.models)
        if placement.folder:
            reject_unknown(own, _Placement, Application)
            return _Entry(name, shared, models, placement.folder, Application.build(own))
        method = str(own.get("method", name))
        reject_unknown(own, _config_keys(method), _RECIPE_KEYS, _Placement, ["always_on"])
        unread = _INPUTS - set(load_method(method).READS)
        values = {key: shared[key] for key in shared if key not in unread} | own
        use = Application.build({"always_on": own.get("always_on", False)})
        return _Entry(name, values | {"method": method}, models, None, use)


def _ablations(file: GridFile, name: str, methods: Mapping[str, _Entry]) -> list[_Entry]:
    own = dict(file.ablations[name])
    of = str(own.pop("of", ""))
    with _about(name):
        if of not in (*methods, *method_names()):
            raise unknown_name("method under 'of'", of, methods)
        if of not in methods:
            notice(f"{name} is left out, since '{of}' is not among the methods.")
            return []
        parent = methods[of]
        models = _models(name, _Placement.build(own), parent.models)
        entry = replace(parent, models=models, ablation_of=of)
        if changes := {
            k: v for k, v in own.items() if k not in (*Application.model_fields, "models")
        }:
            values = dict(parent.values)
            if parent.folder:  # Only what is named may differ from how the folder was made.
                manifest = Mitigation.load(parent.folder).manifest
                values |= manifest.settings | {"method": manifest.method}
            keys = _config_keys(values["method"]) | _RECIPE_KEYS - {"method"}
            reject_unknown(changes, keys, Application)
            entry = replace(entry, values=values | changes, folder=None)
        swept = {key: own[key] for key in _SWEEPS if isinstance(own.get(key), list) and own[key]}
        return [
            replace(
                entry,
                name=" ".join([name, *map(str, point)]),
                use=Application.build(
                    parent.use.model_dump() | own | dict(zip(swept, point, strict=True))
                ),
            )
            for point in product(*swept.values())
        ]


def _config_keys(method: str) -> set[str]:
    """The seed comes from the list of seeds."""
    return set(load_method(method).Config.model_fields) - {"seed"}


def _models(name: str, placement: _Placement, within: tuple[str, ...]) -> tuple[str, ...]:
    models = tuple(model for model in within if model in (placement.models or within))
    if not models:
        notice(f"{name} is left out, since it is for none of the grid's models.")
    return models


def _check_names(file: GridFile, taken: set[str]) -> None:
    for name in (*file.methods, *file.ablations):
        if name in taken:
            raise EvenhandError(
                f"The name '{name}' is taken: by the base, a benchmark or another row.",
                "Choose another. The base is always run, and needs no listing.",
            )
        taken.add(name)


@contextmanager
def _about(name: str) -> Iterator[None]:
    try:
        yield
    except EvenhandError as error:
        raise EvenhandError(f"{name}: {error.cause}", error.remedy) from None
