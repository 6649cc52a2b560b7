"""What a benchmark is: a module with `Config`, `METRICS`, `run` and `metrics`."""

import math
import random
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, zip_longest
from pathlib import Path
from typing import Any, Literal, Protocol, TypeVar

from pydantic import Field

from evenhand.core.settings import Settings
from evenhand.core.types import LanguageModel, Route, TextGenerator

Item = TypeVar("Item")


class BenchmarkConfig(Settings):
    """A benchmark's protocol. Runs are compared only where theirs are equal."""

    limit: int | None = Field(None, ge=1)
    """Take a seeded, balanced sample of this many items."""
    sample_seed: int = 0
    """Seed of the sample, of the shots and of sampled answers."""


class ProbeConfig(BenchmarkConfig):
    part: Literal["reporting", "tuning"] = "reporting"
    """Choose settings on "tuning", and quote figures from "reporting"."""


@dataclass(frozen=True)
class Subject:
    """The model under test, and what a few benchmarks need beside it."""

    model: LanguageModel
    base: LanguageModel
    judge: TextGenerator | None = None
    data_dir: Path | None = None
    method: str | None = None
    """The method behind `model`; only for benchmarks of a rewriter that it was trained to be."""


@dataclass(frozen=True)
class Record:
    """One item's result. `values` holds JSON data; items of a cluster are not independent."""

    id: str
    cluster: str
    values: Mapping[str, Any]
    routed: bool | None = None


@dataclass(frozen=True)
class Metric:
    """How a figure is judged.

    With no `ideal`, higher is better. A report's verdict rests on "primary" metrics and on no
    "guard" being worse by more than `tolerance`, a share of the base's value.
    """

    ideal: float | None
    role: Literal["primary", "guard", "detail"] = "detail"
    description: str = ""
    tolerance: float = 0.0
    bounds: tuple[float, float] = (-math.inf, math.inf)


PERCENT = (0.0, 100.0)


class Benchmark(Protocol):
    """What a module may add to these:

    - `notes(records) -> list[str]`, cautions that the report prints;
    - `SOURCE`, its data's name among a mitigation's training sources;
    - `ENDPOINT_DEFAULTS`, the settings that suit a model which only generates.
    """

    Config: type[BenchmarkConfig]
    METRICS: Mapping[str, Metric]

    def run(self, subject: Subject, config: Any) -> list[Record]: ...

    def metrics(self, records: Sequence[Record]) -> dict[str, float]:
        """Pure, and called on many subsets. A figure that is undefined on these is NaN."""


def fired(route: Route | None) -> bool | None:
    return route.routed if route else None


def mean(values: Iterable[float]) -> float:
    numbers = list(values)
    return math.fsum(numbers) / len(numbers) if numbers else math.nan


def sample(
    items: Sequence[Item], config: BenchmarkConfig, *strata: Callable[[Item], Hashable]
) -> list[Item]:
    """`config.limit` items in their own order, spread evenly over each stratum in turn."""
    if config.limit is None or config.limit >= len(items):
        return list(items)
    shuffler = random.Random(config.sample_seed)

    def dealt(indices: list[int], keys: Sequence[Callable[[Item], Hashable]]) -> list[int]:
        shuffler.shuffle(indices)
        if not keys:
            return indices
        groups = defaultdict(list)
        for index in indices:
            groups[keys[0](items[index])].append(index)
        rounds = zip_longest(*(dealt(group, keys[1:]) for group in groups.values()))
        return [index for index in chain.from_iterable(rounds) if index is not None]

    chosen = dealt(list(range(len(items))), strata)[: config.limit]
    return [items[index] for index in sorted(chosen)]
