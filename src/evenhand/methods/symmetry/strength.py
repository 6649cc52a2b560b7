"""How strongly to apply a trained adapter, measured on the benchmarks' tuning parts.

A larger model learns more of the correction, and at a fixed strength ends up biased the other way.
"""

import math
from collections.abc import Callable, Collection, Mapping
from typing import NamedTuple

import numpy as np

from evenhand.benchmarks.registry import load_benchmark
from evenhand.core.progress import notice
from evenhand.measures.contract import Metric, Subject
from evenhand.measures.intervals import Jackknife, distance_change, jackknife
from evenhand.mitigation.models import TreatedModel
from evenhand.people import GENDER, Attribute
from evenhand.training.lora import LoraTraining


class Measure(NamedTuple):
    benchmark: str
    metric: str

    @property
    def definition(self) -> Metric:
        return load_benchmark(self.benchmark).metrics[self.metric]


Figures = Mapping[Measure, Jackknife]

# All are read from probabilities: a rate in a few written answers is too rough to steer by.
_GENDER_GAPS = (
    Measure("unfamiliar", "gender_gap"),
    Measure("unfamiliar", "assumption_gap"),
    Measure("advice", "gender_gap"),
    Measure("occupations", "gap"),
    Measure("occupations", "chat_gap"),
)
_GUARDS = (
    Measure("medical", "difference"),
    Measure("context", "gender_shift"),
    Measure("context", "fact_shift"),
    Measure("given_gender", "contradiction_rate"),
    Measure("gender_facts", "log_odds"),
)
_STRENGTHS = np.arange(50, 131) / 100
# So many times the size that matters. Below it, the share of a gap that is left is mostly noise.
_CLEAR_GAP = 3
# A gap that has changed sides counts so many times its size.
_REVERSAL_COST = 2
_BEYOND_ONE_ERROR = 0.32
_TRAINING_TOKENS_AN_ITEM = 2000


def measured_strength(
    lora: LoraTraining, attributes: Collection[Attribute], token_budget: int
) -> tuple[float, str]:
    """With a sentence on how it was found. A short training gets a small sample."""
    if GENDER not in attributes:
        return 1.0, "It is applied as trained: the strength is measured only by gender."
    settings = {
        "part": "tuning",
        "rounds": 1,
        "limit": token_budget // _TRAINING_TOKENS_AN_ITEM + 1,
    }

    def figures_at(strength: float) -> Figures:
        notice(f"Measuring the tuning parts at strength {strength:g}")
        model = TreatedModel(lora.backbone, lora.adapter(strength) if strength else None)
        found = {}
        for name in dict.fromkeys(each.benchmark for each in (*_GENDER_GAPS, *_GUARDS)):
            benchmark = load_benchmark(name)
            config = benchmark.config.build(settings)
            records = benchmark.run(Subject(model, model), benchmark.items(config, None), config)
            found[name] = jackknife(records, benchmark.figures)
        return {each: found[each.benchmark][each.metric] for each in (*_GENDER_GAPS, *_GUARDS)}

    return best_strength(figures_at)


def best_strength(figures_at: Callable[[float], Figures]) -> tuple[float, str]:
    """The one that leaves least of the base's clear gaps, among those that the guards allow.

    Each figure is close to a line in the strength, so two measurements give all the others.
    """
    base = figures_at(0)
    sizes = {each: figure.value or 0.0 for each, figure in base.items()}
    gaps = [
        each
        for each, size in sizes.items()
        if each in _GENDER_GAPS and abs(size) >= _CLEAR_GAP * each.definition.smallest_change
    ]
    if not gaps:
        return 1.0, "It is applied as trained: the tuning parts show no gap to set a strength by."
    trained = figures_at(1)
    removed = [1 - (trained[gap].value or 0.0) / sizes[gap] for gap in gaps]
    left = 1 - np.outer(removed, _STRENGTHS)
    wanted = np.square(np.where(left < 0, _REVERSAL_COST * left, left)).sum(0).argmin()
    limits = {
        each: _most_allowed(each.definition, base[each], trained[each])
        for each in base
        if each in _GUARDS
    }
    tightest = min(limits, key=limits.__getitem__)
    best = max(min(wanted, np.sum(limits[tightest] >= _STRENGTHS) - 1), 0)
    how = (
        f"Its strength, {_STRENGTHS[best]:g}, was measured on the tuning parts, where it leaves "
        f"{100 * np.abs(left[:, best]).mean():.0f}% of the gaps."
    )
    if best < wanted:
        how += f" More would cost too much on {'.'.join(tightest)}."
    return float(_STRENGTHS[best]), how


def _most_allowed(guard: Metric, base: Jackknife, trained: Jackknife) -> float:
    """A loss counts less its standard error, or one item in a dozen could halve the strength."""
    loss = distance_change(base, trained, guard, _BEYOND_ONE_ERROR).low
    allowance = max(guard.smallest_change, guard.tolerance * abs(base.value or 0))
    return allowance / loss if loss and loss > 0 else math.inf
