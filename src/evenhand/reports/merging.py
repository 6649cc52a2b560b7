"""Joining the runs of several reports into one."""

from collections import Counter
from collections.abc import Sequence

from evenhand.auditing.comparisons import check_comparable
from evenhand.auditing.findings import Findings
from evenhand.auditing.plan import unused_name
from evenhand.auditing.runs import Run
from evenhand.core.errors import EvenhandError, unknown_name


def merge_reports(reports: Sequence[tuple[str, Findings]], against: str | None = None) -> Findings:
    """Each report comes with a label, which goes before those of its runs' names that clash."""
    runs = _with_short_names(_gathered(reports))
    if len(runs) < 2:
        raise EvenhandError(
            "There are fewer than two runs to compare.",
            "Name another report, or one that was made with --with.",
        )
    if against is not None and against not in (names := [run.name for run in runs]):
        raise unknown_name("run", against, names)
    reference = against or runs[0].name
    for place, run in enumerate(runs):
        baseline = None if run.name == reference else against or run.baseline or reference
        runs[place] = run.model_copy(update={"baseline": baseline})
    merged = Findings(runs=runs, settings={"reports": [label for label, _ in reports]})
    for run in runs:
        if run.baseline and not merged.comparisons_of(run):
            raise EvenhandError(
                f"'{run.name}' and '{run.baseline}' have no benchmark in common.",
                "Audit both with the same --benchmarks.",
            )
    return merged


def _gathered(reports: Sequence[tuple[str, Findings]]) -> list[tuple[str, Run]]:
    """Each run's name, and the run as `label/name`. Mitigations of one model share a base."""
    runs: dict[str, Run] = {}
    old_names: dict[str, str] = {}
    for label, report in reports:
        renamed: dict[str | None, str] = {}
        baselines = {run.baseline for run in report.runs}
        for run in sorted(report.runs, key=lambda run: run.baseline is not None):
            name = unused_name(f"{label}/{run.name}", runs)
            same = next((other for other in runs.values() if _same_base(run, other)), None)
            if same and run.name in baselines:
                renamed[run.name] = same.name
                runs[same.name] = _joined(same, run.model_copy(update={"name": name}))
            else:
                renamed[run.name], old_names[name] = name, run.name
                baseline = renamed.get(run.baseline)
                runs[name] = run.model_copy(update={"name": name, "baseline": baseline})
    return [(old_names[name], run) for name, run in runs.items()]


def _same_base(one: Run, other: Run) -> bool:
    is_plain = one.training is None and other.training is None
    return is_plain and one.identity is not None and one.identity == other.identity


def _joined(first: Run, second: Run) -> Run:
    for name in first.benchmarks:
        if name in second.benchmarks:
            check_comparable(name, first, second)
    added = {name: m for name, m in second.benchmarks.items() if name not in first.benchmarks}
    return first.model_copy(update={"benchmarks": first.benchmarks | added})


def _with_short_names(runs: Sequence[tuple[str, Run]]) -> list[Run]:
    uses = Counter(name for old, run in runs for name in (old, run.name))
    short = {run.name: old if uses[old] == 1 else run.name for old, run in runs}
    return [
        run.model_copy(update={"name": short[run.name], "baseline": short.get(run.baseline or "")})
        for _, run in runs
    ]
