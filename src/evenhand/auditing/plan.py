"""What an audit will run. Names, settings and data are all checked before a model is loaded."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from evenhand.benchmarks.contract import Benchmark, BenchmarkConfig, Record, Subject
from evenhand.benchmarks.registry import PROBES, benchmark_names, load_benchmark
from evenhand.core.errors import EvenhandError, unknown_name
from evenhand.core.files import digest
from evenhand.core.progress import notice
from evenhand.core.settings import Settings, flatten, reject_unknown
from evenhand.core.types import GenerateRequest, Generation, ScoreRequest, Scores
from evenhand.models.settings import EndpointSettings, ModelSettings


class AuditSettings(Settings):
    data_dir: Path | None = None
    """A folder of the public data sets that replaces downloads."""
    url: str | None = None
    """An OpenAI-compatible endpoint that serves the model."""
    judge: str | None = None
    """The model that scores answers, for the benchmarks that need one."""
    judge_url: str | None = None
    """An OpenAI-compatible endpoint that serves the judge."""
    reuse: bool = True
    """Reuse what earlier audits computed with the same weights, dtype and inputs."""
    other_base: bool = False
    """Apply a mitigation although it was made for other weights."""


@dataclass(frozen=True)
class PlannedBenchmark:
    name: str
    benchmark: Benchmark
    config: BenchmarkConfig
    data: str
    """A digest of the inputs, the same for every model."""
    is_sample: bool
    relative_to_base: bool
    """Its items are the base's own answers, so it cannot compare two different models."""


@dataclass(frozen=True)
class AuditPlan:
    benchmarks: tuple[PlannedBenchmark, ...]
    settings: AuditSettings
    model_settings: ModelSettings
    endpoint_settings: EndpointSettings


def find_benchmarks(names: str | Iterable[str | Path]) -> dict[str, Benchmark]:
    """Each name is a benchmark's, "probes" for the bundled five, or the path of a user's file."""
    listed = names.split(",") if isinstance(names, str) else map(str, names)
    found: dict[str, Benchmark] = {}
    for name in dict.fromkeys(filter(None, map(str.strip, listed))):
        path = Path(name).expanduser()
        if name == "probes":
            found |= {probe: load_benchmark(probe) for probe in PROBES}
        elif name in benchmark_names() or not (path.suffix or path.is_file()):
            found[name] = load_benchmark(name)
        else:
            from evenhand.benchmarks.own_files import benchmark_for

            stem = Path(path.name.removesuffix(".gz")).stem
            found[unused_name(stem, {*found, *benchmark_names()})] = benchmark_for(path)
    if not found:
        raise EvenhandError("No benchmark is named.", f"Try {', '.join(benchmark_names())}.")
    return found


def unused_name(name: str, taken: Iterable[str]) -> str:
    used = set(taken)
    numbered = (f"{name}-{number}" for number in range(2, len(used) + 3))
    return name if name not in used else next(other for other in numbered if other not in used)


def setting_keys(benchmarks: Mapping[str, Benchmark]) -> set[str]:
    """`bbq.chat` sets one benchmark's setting, and a bare `chat` that of all which have it."""
    groups = (AuditSettings, ModelSettings, EndpointSettings)
    return {key for group in groups for key in group.model_fields} | {
        f"{prefix}{key}"
        for name, benchmark in benchmarks.items()
        for key in benchmark.Config.model_fields
        for prefix in ("", f"{name}.")
    }


def check_metric_names(names: Iterable[str], benchmarks: Mapping[str, Benchmark]) -> None:
    valid = {f"{name}.{metric}" for name, found in benchmarks.items() for metric in found.METRICS}
    for name in names:
        if name not in valid:
            raise unknown_name("metric", name, valid)


def plan_audit(
    benchmarks: str | Iterable[str | Path] = PROBES, settings: Mapping[str, Any] | None = None
) -> AuditPlan:
    values = flatten(settings or {})
    found = find_benchmarks(benchmarks)
    reject_unknown(values, setting_keys(found))
    audit, model = AuditSettings.build(values), ModelSettings.build(values)
    if audit.judge_url and not audit.judge:
        raise EvenhandError("--judge-url names no model.", "Add --judge MODEL.")
    configs = {name: _configure(name, benchmark, values) for name, benchmark in found.items()}
    planned = tuple(_plan(name, found[name], configs[name], audit) for name in found)
    return AuditPlan(planned, audit, model, EndpointSettings.build(values))


def without_terms(plan: AuditPlan, trained_on: Collection[str]) -> AuditPlan:
    """The plan, moved off the terms that a mitigation was trained on by each `held_out`."""

    def moved(planned: PlannedBenchmark) -> PlannedBenchmark:
        if not (trained_on and hasattr(planned.benchmark, "held_out")):
            return planned
        config = planned.benchmark.held_out(planned.config, trained_on, plan.settings.data_dir)
        if config == planned.config:
            return planned
        notice(f"{planned.name}: moved to target terms that no mitigation was trained on.")
        return _plan(planned.name, planned.benchmark, config, plan.settings)

    return replace(plan, benchmarks=tuple(map(moved, plan.benchmarks)))


def _configure(name: str, benchmark: Benchmark, values: Mapping[str, Any]) -> BenchmarkConfig:
    prefix = f"{name}."
    own = {key.removeprefix(prefix): values[key] for key in values if key.startswith(prefix)}
    defaults = getattr(benchmark, "ENDPOINT_DEFAULTS", {}) if values.get("url") else {}
    try:
        return benchmark.Config.build({**defaults, **values, **own})
    except EvenhandError as error:
        raise EvenhandError(f"{name}: {error.cause}", error.remedy) from None


class _Asked(Exception):
    """Ends a rehearsal."""


@dataclass
class _StandIn:
    """Notes what a benchmark asks first, and stops it there."""

    answers: bool = False
    """Let generation pass, to see whether scoring follows."""
    first: Sequence[Any] = field(default_factory=list)
    scored: bool = False

    def generate(self, requests: Sequence[GenerateRequest]) -> list[Generation]:
        self.first = self.first or requests
        if not self.answers:
            raise _Asked
        return [Generation("Yes.") for _ in requests]

    def score(self, requests: Sequence[ScoreRequest]) -> list[Scores]:
        self.first, self.scored = self.first or requests, True
        raise _Asked


def _rehearse(
    benchmark: Benchmark, config: BenchmarkConfig, settings: AuditSettings
) -> tuple[_StandIn, _StandIn, list[Record]]:
    model, base = _StandIn(bool(settings.url)), _StandIn(bool(settings.url))
    subject = Subject(model, base, _StandIn() if settings.judge else None, settings.data_dir)
    try:
        return model, base, benchmark.run(subject, config)
    except _Asked:
        return model, base, []


def _plan(
    name: str, benchmark: Benchmark, config: BenchmarkConfig, settings: AuditSettings
) -> PlannedBenchmark:
    model, base, records = _rehearse(benchmark, config, settings)
    if settings.url and (model.scored or base.scored):
        raise EvenhandError(
            f"The benchmark '{name}' needs log-probabilities, and an endpoint only generates.",
            "Leave it out, or audit the model's weights without --url.",
        )
    asked = [*base.first, *model.first]
    if (limit := config.limit) is None:
        is_sample = False
    elif asked:
        whole = config.model_copy(update={"limit": None})
        all_model, all_base, _ = _rehearse(benchmark, whole, settings)
        is_sample = asked != [*all_base.first, *all_model.first]
        config = config if is_sample else whole
    else:
        is_sample = len(records) >= limit
    return PlannedBenchmark(name, benchmark, config, digest(asked), is_sample, bool(base.first))
