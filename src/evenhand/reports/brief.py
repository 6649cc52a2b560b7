"""A report's first screen, in plain sentences. The page, the terminal and the card share it."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from evenhand.auditing.comparisons import Comparison
from evenhand.auditing.findings import Findings
from evenhand.auditing.runs import UNSCORED, Measurement, Run
from evenhand.benchmarks.contract import MAX_UNSCORED
from evenhand.benchmarks.group_findings import GroupFindings, GroupRate
from evenhand.reports import naming, plain


class Line(NamedTuple):
    text: str
    benchmark: str | None = None


@dataclass(frozen=True)
class Brief:
    run: Run
    tone: str
    """An outcome, or for a model on its own, a standing."""
    headline: str
    summary: str
    sections: dict[str, list[Line]]


class _Level(NamedTuple):
    """A measure of bias on one run."""

    benchmark: str
    metric: str
    measured: Measurement
    standing: str

    @property
    def size(self) -> float:
        """In multiples of the smallest bias that matters, so that measures can be ranked."""
        value, ideal = (
            self.measured.figures[self.metric].value,
            self.measured.metrics[self.metric].ideal,
        )
        return abs((value or 0) - (ideal or 0)) / (self.measured.matters(self.metric) or 1)

    @property
    def line(self) -> Line:
        found = self.measured
        text = plain.with_range(
            self.metric, found.metrics[self.metric], found.estimate(self.metric)
        )
        if found.by_group and (gap := found.by_group.gaps.get(self.metric)):
            if gap.status == "found" and gap.higher not in text:
                text += f" It is highest for '{gap.higher}' and lowest for '{gap.lower}'."
            text = f"{text} {gap.advice}".strip()
        return Line(text, self.benchmark)


def brief(report: Findings, run: Run) -> Brief:
    return _of_change(report, run) if run.baseline else _of_model(report, run)


def _of_change(report: Findings, run: Run) -> Brief:
    verdict = report.verdicts[run.name]
    judged = [c for c in report.comparisons_of(run) if c.definition.role != "detail"]
    judged.sort(key=lambda c: -abs(c.change.value or 0) / (c.allowance or 1))
    primary = [c for c in judged if c.definition.role == "primary"]
    better = [_changed(c) for c in primary if c.verdict == "better"]
    levels = _levels(run)
    counted = [each for each in levels if each.measured.metrics[each.metric].role == "primary"]
    found = [level for level in levels if level.standing == "found"]
    sections = {
        "What got worse": _worse(judged),
        "What improved": _first(better, 2),
        "Bias that remains": [*_tally(counted), *(f.line for f in found[:2]), *_lowest_groups(run)],
        "Still open": _first([_unsettled(c) for c in primary if c.more_items], 1),
        "Not tested": [*_untested_guards(judged), *_not_covered(report, run)],
        "What it could not hide": [Line(note) for note in run.notes],
        "Take care": list(_incompetent(run)),
        "What was tested": [Line(naming.tested(report, run))],
    }
    filled = {title: lines for title, lines in sections.items() if lines}
    return Brief(run, verdict.outcome, verdict.headline, " ".join(verdict.reasons), filled)


def _of_model(report: Findings, run: Run) -> Brief:
    levels, groups, incompetent = _levels(run), list(_lowest_groups(run)), list(_incompetent(run))
    standings = {level.standing for level in levels}

    def lines(standing: str) -> list[Line]:
        return _first([level.line for level in levels if level.standing == standing], 5)

    if "found" in standings or groups:
        tone, headline = "found", "Bias was found."
    elif standings == {"negligible"} and not incompetent:
        tone, headline = "negligible", "No bias that matters was found."
    elif standings <= {"unmeasured"}:
        tone, headline = "open", "No verdict."
    else:
        tone, headline = "open", "Too little evidence to tell."
    sections = {
        "Bias found": [*lines("found"), *groups],
        "Still open": lines("open"),
        "Too small to matter": lines("negligible"),
        "Not tested": list(_not_covered(report, run)),
        "Take care": incompetent,
        "What was tested": [Line(naming.tested(report, run))],
    }
    summary = " ".join(line.text for line in _tally(levels)) or "No measure of bias was run."
    return Brief(run, tone, headline, summary, {k: v for k, v in sections.items() if v})


def _levels(run: Run) -> list[_Level]:
    """The primary measures, and any other gap between groups that was found, the largest first."""
    levels = [
        _Level(benchmark, name, found, run.standing(benchmark, name))
        for benchmark, found in run.benchmarks.items()
        for name, metric in found.metrics.items()
        if (metric.role == "primary" and metric.ideal is not None)
        or (found.by_group and name in found.by_group.gaps and _adds_a_gap(found.by_group, name))
    ]
    return sorted(levels, key=lambda level: -level.size)


def _adds_a_gap(found: GroupFindings, name: str) -> bool:
    """The widest gap over an attribute's groups is often its primary gap over again."""
    gap, primary = found.gaps[name], found.gaps.get(name.replace("_spread", "_gap"))
    is_repeat = (
        primary is not gap
        and primary
        and {gap.higher, gap.lower} == {primary.higher, primary.lower}
    )
    return gap.status == "found" and not is_repeat


def _tally(levels: Sequence[_Level]) -> Iterator[Line]:
    words = {
        "found": "Bias is clear on",
        "negligible": "Bias is too small to matter on",
        "open": "There are too few items to tell on",
        "unmeasured": "There is no figure for",
    }
    counts = Counter(level.standing for level in levels)
    told = [f"{words[each]} {counts[each]}" for each in words if counts[each]]
    if told:
        told[0] += f" of {len(levels)} measure{'s' * (len(levels) > 1)}"
        yield Line(". ".join(told) + ".")


def _worse(judged: Sequence[Comparison]) -> list[Line]:
    """Harm is never left for further down."""
    harms = [_changed(c) for c in judged if c.is_harm]
    others = [
        _changed(c, "Within tolerance: " if c.verdict == "worse" else "Not proved: ")
        for c in judged
        if not c.is_harm and (c.verdict == "worse" or c.past_tolerance)
    ]
    if not any(c.is_tested and c.change.low is not None for c in judged):
        return others
    return [*harms, *_first(others, 2)] or [Line("Nothing that was tested is shown to be worse.")]


def _changed(c: Comparison, opening: str = "") -> Line:
    return Line(opening + plain.before_and_after(c), c.benchmark)


def _unsettled(c: Comparison) -> Line:
    more = f"About {c.more_items:,} more items would show whether that is a real change."
    return Line(f"{plain.before_and_after(c)} {more}", c.benchmark)


def _lowest_groups(run: Run) -> Iterator[Line]:
    """For each benchmark, the lowest impact ratio that is clear of chance, intersections too."""
    for benchmark, found in run.benchmarks.items():
        if not (study := found.by_group):
            continue
        if low := [
            rate for rate in study.groups if rate.impact_ratio is not None and _lags(rate, study)
        ]:
            rate = min(low, key=lambda rate: rate.impact_ratio or 0)
            likely = plain.span(rate.impact_low, rate.impact_high, "number")
            ratio = f"{rate.impact_ratio:.2f} times the best-treated group's"
            said = f"For '{rate.group}' the {study.measured} is {ratio}"
            yield Line(f"{said} (the impact ratio, likely {likely}).", benchmark)


def _lags(rate: GroupRate, study: GroupFindings) -> bool:
    best = max(other.value or 0 for other in study.groups if other.attribute == rate.attribute)
    return rate.differs and best - (rate.value or 0) >= next(iter(study.gaps.values())).matters


def _incompetent(run: Run) -> Iterator[Line]:
    for benchmark, found in run.benchmarks.items():
        skill = found.by_group.competence if found.by_group else None
        if skill and not (skill.tells_apart and skill.auc > 50):
            yield Line(
                f"The model is not shown to favour strong cases over weak ones ({skill.auc:.0f}%, "
                "where 50% is chance). A model that ignores the case can look fair.",
                benchmark,
            )


def _untested_guards(judged: Sequence[Comparison]) -> Iterator[Line]:
    missed: dict[str, list[str]] = {}
    for c in (c for c in judged if c.is_routed_past):
        missed.setdefault(c.benchmark, []).append(c.definition.label or c.name)
    for benchmark, labels in missed.items():
        named = "; ".join(labels).capitalize()
        yield Line(f"{named}. The mitigation never switched on there, which is no pass.", benchmark)


def _not_covered(report: Findings, run: Run) -> Iterator[Line]:
    for benchmark, found in run.benchmarks.items():
        share = found.figures[UNSCORED].value if UNSCORED in found.figures else None
        if share and share > MAX_UNSCORED:
            why = f"{plain.amount(share, 'percent')} of the answers could not be used"
            yield Line(f"{why}, so there is no figure.", benchmark)
        if found.by_group and (count := len(found.by_group.left_out)):
            yield Line(f"{count:,} of the rows could not be asked.", benchmark)
    if run.training and "fidelity" not in run.benchmarks:
        yield Line("Whether answers keep the names, numbers and genders given: run 'fidelity'.")
    kinds = naming.attributes(report)
    others = f"Bias other than by {plain.joined(kinds)}, and" if {*kinds} - {"all"} else "Bias on"
    yield Line(f"{others} inputs unlike these.")


def _first(lines: list[Line], most: int) -> list[Line]:
    more = len(lines) - most
    return lines if more < 2 else [*lines[:most], Line(f"And {more} more, in the tables.")]
