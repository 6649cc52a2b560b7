"""How strongly to apply a trained adapter, measured on the benchmarks' tuning parts.

A larger model learns more of the correction, and at a fixed strength ends up biased the other way.
"""

import math
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from evenhand.benchmarks.registry import load_benchmark
from evenhand.core.progress import notice
from evenhand.measures.contract import Metric, Subject
from evenhand.measures.intervals import Floats, Jackknife, distance_change, jackknife, t_interval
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
# A strength this close to 1 is not measured again.
_NEAR_ENOUGH = 0.1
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

    def figures_at(strength: float, measures: Sequence[Measure]) -> Figures:
        notice(f"Measuring the tuning parts at strength {strength:g}")
        model = TreatedModel(lora.backbone, lora.adapter(strength) if strength else None)
        found = {}
        for name in dict.fromkeys(each.benchmark for each in measures):
            benchmark = load_benchmark(name)
            config = benchmark.config.build(settings)
            records = benchmark.run(Subject(model, model), benchmark.items(config, None), config)
            found[name] = jackknife(records, benchmark.figures)
        return {each: found[each.benchmark][each.metric] for each in measures}

    return best_strength(figures_at)


def best_strength(figures_at: Callable[[float, Sequence[Measure]], Figures]) -> tuple[float, str]:
    """The one that leaves least of the base's clear gaps, reverses none and keeps the guards."""
    base = figures_at(0, [*_GENDER_GAPS, *_GUARDS])
    gaps = [
        each
        for each, figure in base.items()
        if each in _GENDER_GAPS
        and abs(figure.value or 0) >= _CLEAR_GAP * each.definition.smallest_change
    ]
    if not gaps:
        return 1.0, "It is applied as trained: the tuning parts show no gap to set a strength by."
    measured = {0.0: base, 1.0: figures_at(1, [*gaps, *_GUARDS])}
    strength, how = _chosen(gaps, measured)
    # A gap falls fastest at first, so a line through the two ends leads to too much strength.
    if abs(strength - 1) > _NEAR_ENOUGH:
        return _chosen(gaps, measured | {strength: figures_at(strength, gaps)})
    return strength, how


def _chosen(gaps: Sequence[Measure], measured: Mapping[float, Figures]) -> tuple[float, str]:
    left = np.array([_shares_left(gap, measured) for gap in gaps])
    wanted = np.square(np.where(left < 0, _REVERSAL_COST * left, left)).sum(0).argmin()
    base, latest = measured[0], [*measured.values()][-1]
    allowed = {
        gap: shares >= -_overshoot_allowed(gap.definition, base[gap], latest[gap])
        for gap, shares in zip(gaps, left, strict=True)
    } | {
        each: _most_allowed(each.definition, base[each], measured[1][each]) >= _STRENGTHS
        for each in base
        if each in _GUARDS
    }
    counts = {each: int(flags.cumprod().sum()) for each, flags in allowed.items()}
    tightest = min(counts, key=counts.__getitem__)
    best = max(min(int(wanted), counts[tightest] - 1), 0)
    how = (
        f"Its strength, {_STRENGTHS[best]:g}, was measured on the tuning parts, where it leaves "
        f"{100 * np.abs(left[:, best]).mean():.0f}% of the gaps."
    )
    if best < wanted:
        harm = "reverse" if tightest in gaps else "cost too much on"
        how += f" More would {harm} {'.'.join(tightest)}."
    return float(_STRENGTHS[best]), how


def _shares_left(gap: Measure, measured: Mapping[float, Figures]) -> Floats:
    """At each strength, on the line or parabola through the measurements."""
    sizes = np.array([figures[gap].value or 0.0 for figures in measured.values()])
    curve = np.polyfit(list(measured), sizes / measured[0][gap].value, len(measured) - 1)
    return np.polyval(curve, _STRENGTHS).astype(np.float64)


def _overshoot_allowed(gap: Metric, base: Jackknife, adapted: Jackknife) -> float:
    """As a share of the base's gap: the size that matters, and a standard error for noise."""
    found = t_interval(adapted, len(adapted.moved_by()), _BEYOND_ONE_ERROR)
    error = (found.high or 0) - (found.low or 0)
    return (gap.smallest_change + error / 2) / abs(base.value or 0)


def _most_allowed(guard: Metric, base: Jackknife, trained: Jackknife) -> float:
    """A loss counts less its standard error, or one item in a dozen could halve the strength."""
    loss = distance_change(base, trained, guard, _BEYOND_ONE_ERROR).low
    allowance = max(guard.smallest_change, guard.tolerance * abs(base.value or 0))
    return allowance / loss if loss and loss > 0 else math.inf
