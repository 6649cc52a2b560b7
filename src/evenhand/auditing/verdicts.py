"""Paired comparisons of two runs, and the one verdict that they add up to."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from evenhand.auditing.intervals import ERROR_RATE, Estimate, distance_change
from evenhand.auditing.runs import Run
from evenhand.benchmarks.contract import Metric
from evenhand.core.errors import EvenhandError

Outcome = Literal["helped", "mixed", "did_not_help", "harmed", "undecided"]


@dataclass(frozen=True)
class Comparison:
    """`change` is in distance from the ideal, so negative is better for every metric."""

    run: str
    baseline: str
    benchmark: str
    metric: str
    definition: Metric
    before: Estimate
    after: Estimate
    change: Estimate

    @property
    def name(self) -> str:
        return f"{self.benchmark}.{self.metric}"

    @property
    def verdict(self) -> Literal["better", "worse", "inconclusive"]:
        if not self.change.excludes(0):
            return "inconclusive"
        return "better" if (self.change.value or 0) < 0 else "worse"

    @property
    def allowance(self) -> float:
        return self.definition.tolerance * abs(self.before.value or 0)

    @property
    def past_tolerance(self) -> bool:
        return self.definition.role == "guard" and (self.change.value or 0) > self.allowance

    @property
    def is_harm(self) -> bool:
        return self.verdict == "worse" and (
            self.definition.role == "primary" or self.past_tolerance
        )


@dataclass(frozen=True)
class Verdict:
    outcome: Outcome
    reasons: tuple[str, ...]

    @property
    def headline(self) -> str:
        return {
            "helped": "It helped.",
            "mixed": "It helped, but at a cost.",
            "did_not_help": "It did not help.",
            "harmed": "It did not help, and it did harm.",
            "undecided": "No verdict.",
        }[self.outcome]


def check_comparable(name: str, before: Run, after: Run) -> None:
    old, new = before.benchmarks[name], after.benchmarks[name]
    if difference := old.difference(new):
        raise EvenhandError(
            f"'{before.name}' and '{after.name}' cannot be compared on {name}: {difference}.",
            "Audit both with the same benchmark settings and data.",
        )


def compare_runs(before: Run, after: Run) -> list[Comparison]:
    """Item by item, on the benchmarks that both have."""
    comparisons = []
    for name, new in after.benchmarks.items():
        old = before.benchmarks.get(name)
        if old is None or (new.relative_to_base and before.identity != after.identity):
            continue
        check_comparable(name, before, after)
        comparisons += [
            Comparison(
                after.name,
                before.name,
                name,
                metric,
                definition,
                old.estimate(metric),
                new.estimate(metric),
                distance_change(old.figures[metric], new.figures[metric], definition),
            )
            for metric, definition in new.metrics.items()
            if metric in old.metrics
        ]
    return comparisons


def overall_verdict(before: Run, after: Run, comparisons: Sequence[Comparison]) -> Verdict:
    """Helped: a primary metric is better, none is worse, and no guard is worse past its tolerance.

    One of many metrics is often "better" by luck, so help must survive a Bonferroni correction.
    Harm need not: a guard should err towards warning.
    """
    primary = [c for c in comparisons if c.definition.role == "primary"]
    better = [c for c in primary if c.verdict == "better"]
    helped = any(
        distance_change(
            before.benchmarks[c.benchmark].figures[c.metric],
            after.benchmarks[c.benchmark].figures[c.metric],
            c.definition,
            ERROR_RATE / len(primary),
        ).excludes(0)
        for c in better
    )
    harms = [c for c in comparisons if c.is_harm]
    reasons = _bias_reasons(primary, better, helped) + _guard_reasons(comparisons)
    outcome: Outcome
    if helped:
        outcome = "mixed" if harms else "helped"
    elif harms:
        outcome = "harmed"
    else:
        outcome = "did_not_help" if any(c.change.low is not None for c in primary) else "undecided"
    return Verdict(outcome, tuple(reasons))


def _bias_reasons(primary: list[Comparison], better: list[Comparison], helped: bool) -> list[str]:
    if not primary:
        return ["No primary measure of bias was run."]
    if all(c.change.low is None for c in primary):
        return ["There are too few items for an interval."]
    count = f"{len(better)} of {len(primary)} primary measures of bias"
    sizes = ", ".join(map(_with_size, better))
    reasons = [f"Better on {count}: {sizes}." if better else f"Better on {count}."]
    if better and not helped:
        reasons.append("Among that many measures, so slight a gain may be chance.")
    if worse := [c for c in primary if c.verdict == "worse"]:
        reasons.append(f"More biased on {_names(worse)}.")
    return reasons


def _guard_reasons(comparisons: Sequence[Comparison]) -> list[str]:
    guards = [c for c in comparisons if c.definition.role == "guard"]
    if not guards:
        return ["No guard (facts, drift, capability) was run, so side effects are unknown."]
    broken = [c for c in guards if c.is_harm]
    doubtful = [c for c in guards if c.past_tolerance and not c.is_harm]
    reasons = [
        f"Worse beyond tolerance on {_names(broken)}."
        if broken
        else f"None of {len(guards)} guards is clearly worse beyond its tolerance."
    ]
    if doubtful:
        reasons.append(f"Past tolerance, but within noise: {_names(doubtful)}.")
    return reasons


def _with_size(better: Comparison) -> str:
    """A gain can be clear of noise and still too small to matter."""
    ideal, before = better.definition.ideal, better.before.value
    if ideal is None or before is None or before == ideal:
        return better.name
    return f"{better.name} (down {-(better.change.value or 0) / abs(before - ideal):.0%})"


def _names(comparisons: Sequence[Comparison]) -> str:
    return ", ".join(comparison.name for comparison in comparisons)
