"""The report as tables that fit 80 columns."""

import io
from collections.abc import Iterator
from itertools import groupby

from rich import box
from rich.console import Console, RenderableType
from rich.table import Table
from rich.text import Text

from evenhand.auditing.findings import Findings
from evenhand.auditing.runs import Run
from evenhand.benchmarks.contract import Metric
from evenhand.core.progress import printable
from evenhand.reports import phrases

_COLOURS = {"better": "green", "helped": "green", "worse": "red", "harmed": "red"}
_MARKS = {"primary": " *", "guard": " g", "detail": ""}
_LEGEND = "* primary measure of bias; g guard against side effects."
_GAIN_LEGEND = "Gain: how much nearer the ideal. (ok): within the guard's tolerance."


def print_report(report: Findings, console: Console | None = None) -> None:
    console = console or Console()
    for part in _parts(report):
        console.print(part)


def report_text(report: Findings) -> str:
    buffer = io.StringIO()
    print_report(report, Console(file=buffer, width=80, color_system=None, force_jupyter=False))
    return "\n".join(line.rstrip() for line in buffer.getvalue().splitlines())


def _parts(report: Findings) -> Iterator[RenderableType]:
    if not report.verdicts:
        for run in report.runs:
            yield _text(phrases.title(run), "bold")
            yield _figures(run)
            yield ""
    for name, verdict in report.verdicts.items():
        run = report.run(name)
        yield _text(f"{phrases.title(run)} against {phrases.title(report.run(run.baseline or ''))}")
        yield _changes(report, run)
        yield ""
        headline = _text(verdict.headline, f"bold {_COLOURS.get(verdict.outcome, 'yellow')}")
        yield Text(" ").join([headline, *map(_text, verdict.reasons)])
        yield from map(_text, phrases.overall_figures(report.summaries[name]))
        yield ""
    yield _text(_LEGEND, "dim")
    if report.verdicts:
        yield _text(_GAIN_LEGEND, "dim")
    for note in report.notes:
        yield _text(f"Note: {note}")


def _figures(run: Run) -> Table:
    table = _table("metric", "value", "95% interval", "ideal")
    for name, found in run.benchmarks.items():
        table.add_row(_text(name, "bold"), "", _text(phrases.coverage(found), "dim"))
        for metric, definition in found.metrics.items():
            figure = found.estimate(metric)
            ideal = "higher" if definition.ideal is None else f"{definition.ideal:g}"
            cells = (phrases.number(figure.value), phrases.interval(figure), ideal)
            table.add_row(_label(metric, definition), *map(_text, cells))
    return table


def _changes(report: Findings, run: Run) -> Table:
    table = _table("metric", "before", "after", "gain [95% interval]", "verdict")
    for name, comparisons in groupby(report.comparisons_of(run), lambda c: c.benchmark):
        covered = _text(phrases.coverage(run.benchmarks[name]), "dim")
        table.add_row(_text(name, "bold"), "", "", covered)
        for comparison in comparisons:
            verdict = phrases.verdict_text(comparison)
            table.add_row(
                _label(comparison.metric, comparison.definition),
                phrases.number(comparison.before.value),
                phrases.number(comparison.after.value),
                _text(phrases.gain_text(comparison)),
                _text(verdict, _COLOURS.get(verdict, "")),
            )
    return table


def _table(first: str, *others: str) -> Table:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, padding=(0, 0, 0, 1), pad_edge=False)
    table.add_column(first, overflow="fold")
    for header in others:
        table.add_column(Text(header), justify="right", overflow="fold")
    return table


def _label(metric: str, definition: Metric) -> Text:
    return _text(f" {metric}{_MARKS[definition.role]}")


def _text(text: str, style: str = "") -> Text:
    """Never read as markup: names come from users."""
    return Text(printable(text), style)
