"""Figures in words, the same in the terminal, the page, the model card and the tables."""

from collections.abc import Mapping

from evenhand.auditing.comparisons import Comparison
from evenhand.auditing.improvement import Summary
from evenhand.auditing.intervals import Estimate
from evenhand.auditing.runs import Measurement, Run

MISSING = "n/a"
LIMITS = (
    "The tests are in English, and most contrast only women and men. They say little about trans "
    "and non-binary people, other languages or other kinds of bias.",
    "The bundled probes are model-written and short. A good score is evidence about inputs like "
    "them, not proof that the model is fair in your use: test it on your own prompts too.",
    "An interval covers the choice of test items. It does not cover the training seed, or the "
    "wording of the frames that items share.",
    "An inconclusive change is one that these items cannot tell from none; it may still be real.",
)


def number(value: float | None, digits: int = 2, sign: str = "") -> str:
    return MISSING if value is None else f"{value:{sign}z.{digits}f}"


def interval(found: Estimate, digits: int = 2, sign: str = "") -> str:
    if found.low is None or found.high is None:
        return ""
    return f"[{number(found.low, digits, sign)}, {number(found.high, digits, sign)}]"


def with_interval(found: Estimate, digits: int = 2, sign: str = "") -> str:
    return f"{number(found.value, digits, sign)} {interval(found, digits, sign)}".strip()


def gain(comparison: Comparison) -> Estimate:
    """The change with its sign turned, since readers expect a plus to be good."""
    change = comparison.change
    return Estimate(*(None if x is None else -x for x in (change.value, change.high, change.low)))


def gain_text(comparison: Comparison) -> str:
    found = gain(comparison)
    reach = max(abs(x or 0) for x in (found.value, found.low, found.high))
    return with_interval(found, 3 if 0 < reach < 0.1 else 2, "+")


def verdict_text(comparison: Comparison) -> str:
    is_guard = comparison.definition.role == "guard"
    tolerated = comparison.verdict == "worse" and is_guard and not comparison.is_harm
    return "worse (ok)" if tolerated else comparison.verdict.replace("_", " ")


def overall_figures(summaries: Mapping[str, Summary]) -> list[str]:
    """The paper's two percentages, where they are defined."""
    labels = {
        "mean_improvement": "Mean improvement on the paper's eight metrics",
        "capability_change": "Change in capability",
    }
    return [
        f"{label} (%): {with_interval(summaries[key].estimate, 1, '+')}."
        for key, label in labels.items()
        if summaries[key].estimate.value is not None
    ]


def coverage(found: Measurement) -> str:
    size = len(found.records)
    items = f"sample of {size:,}" if found.is_sample else f"{size:,} items"
    return items if found.routed is None else f"{items}, {found.routed:.0f}% routed"


def title(run: Run) -> str:
    if run.training is None:
        return f"{run.name} ({run.model})"
    mode = "always on" if run.always_on else "routed"
    details = [detail for detail in (run.training.method, mode) if detail not in run.name]
    return f"{run.name} ({', '.join(details)})" if details else run.name


def duration(seconds: float) -> str:
    return f"{seconds:.0f} s" if seconds < 120 else f"{seconds / 60:.1f} min"


def finding(run: Run) -> str:
    """What a run shows by itself."""
    clear = {
        f"{benchmark}.{name}": found.estimate(name).excludes(metric.ideal)
        for benchmark, found in run.benchmarks.items()
        for name, metric in found.metrics.items()
        if metric.role == "primary" and metric.ideal is not None
    }
    if not clear:
        return "No primary measure of bias was run."
    biased = [name for name, is_clear in clear.items() if is_clear]
    count = f"Bias is clear of noise on {len(biased)} of {len(clear)} primary measures"
    return f"{count}: {', '.join(biased)}." if biased else f"{count}."
