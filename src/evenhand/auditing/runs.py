"""What was measured: a run is one model, as it is or mitigated, on some benchmarks."""

import re
from typing import Any

from pydantic import BaseModel, ConfigDict

from evenhand.auditing.intervals import Estimate, Jackknife, estimate, jackknife
from evenhand.auditing.plan import PlannedBenchmark
from evenhand.benchmarks.contract import Metric, Record, Subject, mean
from evenhand.core.errors import EvenhandError

BASE = "base"


class Saved(BaseModel):
    model_config = ConfigDict(frozen=True, ser_json_inf_nan="strings")


class Measurement(Saved):
    """One benchmark on one run. It holds all that a comparison needs, without code or data."""

    protocol: dict[str, Any]
    data: str
    is_sample: bool = False
    relative_to_base: bool = False
    notes: list[str] = []
    metrics: dict[str, Metric]
    figures: dict[str, Jackknife]
    records: list[Record]

    def estimate(self, metric: str) -> Estimate:
        return estimate(self.figures[metric], self.metrics[metric])

    @property
    def routed(self) -> float | None:
        """The percentage of items on which a router fired; None where none was asked."""
        decisions = [100 * record.routed for record in self.records if record.routed is not None]
        return mean(decisions) if decisions else None


class Training(Saved):
    """How a mitigation was made."""

    method: str
    seed: int | None = None
    settings: dict[str, Any] = {}
    sources: list[str] = []
    seconds: float | None = None
    history: list[dict[str, float]] = []
    notes: list[str] = []


class Run(Saved):
    name: str
    model: str
    identity: str | None = None
    """The base's weights, tokenizer and dtype; None for an endpoint."""
    environment: dict[str, Any] = {}
    baseline: str | None = None
    """The name of the run that this one is compared with."""
    training: Training | None = None
    always_on: bool = False
    benchmarks: dict[str, Measurement] = {}


def measure(
    planned: PlannedBenchmark, subject: Subject, training: Training | None = None
) -> Measurement:
    benchmark = planned.benchmark
    records = benchmark.run(subject, planned.config)
    if not records:
        raise EvenhandError(
            f"The benchmark '{planned.name}' has no items.", "Check its settings and its data."
        )
    figures = jackknife(records, benchmark.metrics)
    metrics = {name: metric for name, metric in benchmark.METRICS.items() if name in figures}
    notes = list(benchmark.notes(records)) if hasattr(benchmark, "notes") else []
    source = getattr(benchmark, "SOURCE", None)
    if source and training and any(_mentions(used, source) for used in training.sources):
        notes.append("The mitigation was trained on this benchmark's source, which flatters it.")
    return Measurement(
        protocol=planned.config.model_dump(mode="json"),
        data=planned.data,
        is_sample=planned.is_sample,
        relative_to_base=planned.relative_to_base,
        notes=notes,
        metrics=metrics,
        figures={name: figures[name] for name in metrics},
        records=records,
    )


def _mentions(text: str, source: str) -> bool:
    return bool(re.search(rf"(?<![a-z]){re.escape(source)}(?![a-z])", text, re.IGNORECASE))
