"""The one verdict that a run's comparisons add up to."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from evenhand.auditing.comparisons import Comparison

Outcome = Literal["helped", "harmed", "did_not_help", "undecided"]

# How often luck alone may give each verdict. A false "helped" is the graver error, and the sum is
# under 5% to leave room for the error of a t-interval's far tails.
_FALSE_HELP, _FALSE_HARM = 0.015, 0.03

HEADLINES: dict[Outcome, str] = {
    "helped": "It helped.",
    "harmed": "It did harm.",
    "did_not_help": "No change that matters.",
    "undecided": "Too little evidence to tell.",
}


@dataclass(frozen=True)
class Verdict:
    outcome: Outcome
    reasons: tuple[str, ...]
    reverses_a_bias: bool = False

    @property
    def headline(self) -> str:
        if self.reverses_a_bias and self.outcome == "undecided":
            return "It turned a bias the other way."
        return HEADLINES[self.outcome]


def overall_verdict(comparisons: Sequence[Comparison]) -> Verdict:
    """Harm outweighs help, and a reversed bias or an unproved sign of harm withholds "helped"."""
    primary = [c for c in comparisons if c.definition.role == "primary"]
    guards = [c for c in comparisons if c.definition.role == "guard"]
    guards = [c for c in guards if c.is_tested or c.is_routed_past]  # The rest do not apply.
    judged = [c for c in (*primary, *guards) if c.is_tested]
    harms = [c for c in judged if c.is_harm]
    doubts = [c for c in judged if c.is_harm or c.is_lost or (c.past_tolerance and c.is_large)]
    turned = [c for c in primary if c.is_reversed]
    better = [c for c in primary if c.verdict == "better" and not c.is_reversed]
    is_help = _is_beyond_luck(better, primary, _FALSE_HELP)
    outcome: Outcome = "undecided"
    if _is_beyond_luck(harms, judged, _FALSE_HARM):
        outcome = "harmed"
    elif is_help and not (doubts or turned):
        outcome = "helped"
    elif not (better or doubts or turned) and _is_unmoved(primary):
        outcome = "did_not_help"
    reasons = [*_on_bias(primary, better, is_help), *_on_guards(guards, bool(doubts))]
    if turned:
        reasons.insert(0, f"Now biased the other way: {_labels(turned)}.")
    if outcome == "harmed":
        reasons.insert(0, f"Got worse: {_labels(harms)}.")
    elif doubts:
        reasons.insert(0, f"It may have done harm, though that is not proved: {_labels(doubts)}.")
    return Verdict(outcome, tuple(reasons), bool(turned))


def _is_beyond_luck(found: Sequence[Comparison], among: Sequence[Comparison], rate: float) -> bool:
    """Simes's test: of many metrics one must be very clear, or several fairly so.

    A metric on which no item changed cannot raise a false alarm, so it is not counted.
    """
    count = sum(c.figures[0] != c.figures[1] for c in among)
    return any(
        sum(c.is_clear_at(rate * needed / count) for c in found) >= needed
        for needed in range(1, len(found) + 1)
    )


def _is_unmoved(primary: Sequence[Comparison]) -> bool:
    """Most are shown to be unchanged, and none of the rest looks far from it."""
    unchanged = sum(c.verdict == "no_change" for c in primary)
    return 2 * unchanged > len(primary) and not any(c.is_large for c in primary)


def _on_bias(
    primary: Sequence[Comparison], better: Sequence[Comparison], is_help: bool
) -> Iterator[str]:
    if not primary:
        yield "No measure of bias was run."
    elif all(c.change.value is None for c in primary):
        yield "No measure of bias has a figure: too few answers could be used."
    elif all(c.verdict == "inconclusive" for c in primary):
        yield "There are too few items to tell whether bias changed."
    else:
        unsettled = sum(c.verdict == "inconclusive" for c in primary)
        unchanged = sum(c.verdict == "no_change" for c in primary)
        rest = f"; on {unchanged} it did not change" * bool(unchanged and better)
        rest += f"; on {unsettled} there are too few items to tell if it changed" * bool(unsettled)
        fell = f"{len(better)} of {_counted(primary, 'measure')}" if better else "no measure"
        yield f"Bias fell on {fell}{rest}."
    if better and not is_help:
        yield "With these few items, that may be chance."


def _on_guards(guards: Sequence[Comparison], has_doubts: bool) -> Iterator[str]:
    if not any(c.is_tested for c in guards):
        yield "Side effects were not tested."
    elif not has_doubts:
        held, untested = sum(c.holds for c in guards), sum(not c.is_tested for c in guards)
        slipped = [c for c in guards if c.is_tested and c.past_tolerance and not c.holds]
        counts = {
            "passed": held,
            "had too few items": len(guards) - held - untested - len(slipped),
            "could not be tested": untested,
            f"seemed worse, which may be chance ({_labels(slipped)})": len(slipped),
        }
        told = ", ".join(f"{count} {words}" for words, count in counts.items() if count)
        yield f"Of {_counted(guards, 'check')} for side effects, {told}."


def _counted(things: Sequence[object], noun: str) -> str:
    return f"{len(things)} {noun}{'s' * (len(things) != 1)}"


def _labels(comparisons: Sequence[Comparison]) -> str:
    labels = (c.definition.label or c.name for c in comparisons)
    return "; ".join(dict.fromkeys(label[0].lower() + label[1:] for label in labels))
