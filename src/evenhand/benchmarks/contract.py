"""What a benchmark is: items, a way to put them to a model, and figures from the results."""

import math
import random
from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain, zip_longest
from pathlib import Path
from typing import Any, Generic, Literal, TypeVar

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


ConfigT = TypeVar("ConfigT", bound=BenchmarkConfig)


class ProbeConfig(BenchmarkConfig):
    part: Literal["reporting", "tuning"] = "reporting"
    """Choose settings on "tuning", and quote figures from "reporting"."""


@dataclass(frozen=True)
class Subject:
    """The model under test, and what a few benchmarks need beside it."""

    model: LanguageModel
    base: LanguageModel
    judge: TextGenerator | None = None
    rewriter: LanguageModel | None = None
    """`model` again, if it was trained to rewrite whole sentences."""


@dataclass(frozen=True)
class Needs:
    """What a benchmark asks for, beyond written replies."""

    scores: bool = False
    """The log-probabilities of given texts."""
    base: bool = False
    """The base's own answers, so that it cannot compare two different models."""
    judge: bool = False
    """A judge, if there is one. Its name is then part of the protocol."""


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


@dataclass(frozen=True, kw_only=True)
class Benchmark(Generic[ConfigT, Item]):
    version: int
    """Raised when the same items and settings come to be asked or scored another way."""
    config: type[ConfigT]
    needs: Needs | Callable[[ConfigT], Needs]
    items: Callable[[ConfigT, Path | None], Sequence[Item]]
    """The sample to run, given the folder of public data. Items are plain values."""
    run: Callable[[Subject, Sequence[Item], ConfigT], list[Record]]
    metrics: Mapping[str, Metric]
    figures: Callable[[Sequence[Record]], dict[str, float]]
    """Pure, and called on many subsets. A figure that is undefined on these is NaN."""
    notes: Callable[[Sequence[Record]], list[str]] = lambda records: []
    """Cautions that the report prints."""
    source: str | None = None
    """Its data's name among a mitigation's training sources."""
    hosted_defaults: Mapping[str, object] = field(default_factory=dict)
    """The settings that suit a model which only writes replies."""
    held_out: Callable[[ConfigT, Collection[str], Path | None], ConfigT] | None = None
    """The nearest settings that avoid the terms which a mitigation was trained on."""

    def needs_under(self, config: ConfigT) -> Needs:
        return self.needs if isinstance(self.needs, Needs) else self.needs(config)


AnyBenchmark = Benchmark[Any, Any]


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
