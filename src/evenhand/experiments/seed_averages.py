"""A table's row: one method or ablation on one model, averaged over its seeds."""

from collections.abc import Iterable, Sequence
from dataclasses import astuple, dataclass
from functools import cached_property
from statistics import fmean, stdev
from typing import Self

from evenhand.auditing.findings import Findings
from evenhand.auditing.runs import Measurement, Run
from evenhand.measures.intervals import Estimate, Jackknife


@dataclass(frozen=True)
class MethodRow:
    name: str
    ablation_of: str | None
    seeds: list[Run]

    @cached_property
    def run(self) -> Run:
        """Seeds share their items, so the mean of their replicates is the mean's replicate."""
        first = self.seeds[0]
        means = {
            name: _MeanMeasurement.of([seed.benchmarks[name] for seed in self.seeds])
            for name in first.benchmarks
        }
        return first.model_copy(update={"name": self.name, "benchmarks": means})

    def deviation(self, benchmark: str, metric: str) -> float | None:
        """The standard deviation over seeds."""
        values = (seed.benchmarks[benchmark].figures[metric].value for seed in self.seeds)
        known = [value for value in values if value is not None]
        return stdev(known) if len(known) > 1 else None

    def average(self, keys: Sequence[tuple[str, str]]) -> float | None:
        return _mean(self.run.benchmarks[benchmark].figures[name].value for benchmark, name in keys)

    def routed(self, benchmark: str) -> float | None:
        return _mean(seed.benchmarks[benchmark].routed for seed in self.seeds)

    @property
    def training_seconds(self) -> float | None:
        return _mean(seed.training.seconds if seed.training else None for seed in self.seeds)


@dataclass(frozen=True)
class ModelRows:
    model: str
    rows: Sequence[MethodRow]
    """The base comes first."""

    @property
    def methods(self) -> list[MethodRow]:
        return [row for row in self.rows if not row.ablation_of]

    @property
    def ablated(self) -> list[MethodRow]:
        """The base, and each method that has ablations, followed by them."""
        families = [
            [r for r in self.rows if m.name in (r.name, r.ablation_of)] for m in self.methods
        ]
        listed = [row for family in families if len(family) > 1 for row in family]
        return [self.rows[0], *listed] if listed else []

    @cached_property
    def report(self) -> Findings:
        return self.report_of(self.rows)

    def report_of(self, rows: Sequence[MethodRow]) -> Findings:
        return Findings(runs=[row.run for row in rows])


class _MeanMeasurement(Measurement):
    seeds: Sequence[Measurement]

    @classmethod
    def of(cls, seeds: Sequence[Measurement]) -> Self:
        first = seeds[0]
        figures = {name: _mean_figure(s.figures[name] for s in seeds) for name in first.figures}
        # Figures on other items cannot be paired. No bundled router depends on the seed.
        alike = [seed for seed in seeds if _routes(seed) == _routes(first)]
        on_routed = {
            name: tuple(map(_mean_figure, zip(*(s.on_routed[name] for s in alike), strict=True)))
            for name in first.on_routed
        }
        return cls(**dict(first) | {"figures": figures, "on_routed": on_routed}, seeds=seeds)

    def estimate(self, metric: str) -> Estimate:
        """A comparison of groups has its own intervals, which allow for picking the widest gap."""
        if not self.by_group:
            return super().estimate(metric)
        found = (astuple(seed.estimate(metric)) for seed in self.seeds)
        return Estimate(*map(_mean, zip(*found, strict=True)))


def _routes(measured: Measurement) -> list[bool | None]:
    return [record.routed for record in measured.records]


def _mean_figure(figures: Iterable[Jackknife]) -> Jackknife:
    values = ((each.value, *each.replicates) for each in figures)
    value, *replicates = map(_mean, zip(*values, strict=True))
    return Jackknife(value, tuple(replicates))


def _mean(values: Iterable[float | None]) -> float | None:
    listed = list(values)
    known = [value for value in listed if value is not None]
    return fmean(known) if len(known) == len(listed) else None
