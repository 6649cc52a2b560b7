"""Set saved audits side by side."""

from collections.abc import Iterable
from pathlib import Path

from evenhand.core.files import remove, write_bytes, write_text
from evenhand.reports.merging import merge_reports
from evenhand.reports.report import Report, check_output
from evenhand.reports.side_by_side import LEGEND, results_csv, results_table, summary_table
from evenhand.reports.tradeoff import tradeoff_figure, tradeoffs

_TABLES = ("table.md", "table.csv", "table.tex")
_FIGURES = ("tradeoff.svg", "tradeoff.png")


def compare(
    reports: str | Path | Iterable[str | Path | Report],
    out: str | Path | None = None,
    against: str | None = None,
    overwrite: bool = False,
) -> Report:
    """One report of all the runs in these audits: their folders, or `Report`s.

    A mitigation is compared with its own base, and any other model with the first. `against`
    names one run to compare all the others with instead. With `out`, the result is saved there.
    """
    given = [reports] if isinstance(reports, str | Path) else reports
    labelled = [
        (str(number), source)
        if isinstance(source, Report)
        else (_label(source), Report.load(source))
        for number, source in enumerate(given, 1)
    ]
    report = Report.of(merge_reports(labelled, against))
    if out is not None:
        save_comparison(report, Path(out), overwrite)
    return report


def save_comparison(report: Report, folder: Path, overwrite: bool = False) -> None:
    """The report, its tables as Markdown, CSV and LaTeX, and the figure where there is one."""
    check_output(folder, overwrite, also=(*_TABLES, *_FIGURES))
    results, summary = results_table(report), summary_table(report)
    texts = (
        f"{results.markdown()}\n{LEGEND}\n\n{summary.markdown()}",
        results_csv(report),
        f"{results.latex()}\n{summary.latex()}",
    )
    for name, text in zip(_TABLES, texts, strict=True):
        write_text(folder / name, text)
    panels = tradeoffs(report)
    for path in (folder / name for name in _FIGURES):
        if panels:
            write_bytes(path, tradeoff_figure(panels, path.suffix[1:]))
        else:
            remove(path)
    report.save(folder)


def _label(source: str | Path) -> str:
    path = Path(source).resolve()
    return path.name if path.is_dir() else path.parent.name
