"""Write a mitigation in a form that runs without evenhand."""

from evenhand.core.errors import EvenhandError
from evenhand.core.progress import notice
from evenhand.exports.card import how_to_run
from evenhand.exports.export import Exported, write_export
from evenhand.exports.job import ExportJob
from evenhand.reports import phrases
from evenhand.reports.report import REPORT_FILE, Report
from evenhand.reports.side_by_side import escape_markdown


def export(job: ExportJob) -> Exported:
    exported = write_export(job, _measured_effect(job))
    for warning in exported.warnings:
        notice(f"warning: {warning}")
    commands = "".join(f"\n  {line}" for line in how_to_run(job, job.out))
    notice(f"Wrote {job.out}, and its card {exported.card}. To run it:{commands}")
    return exported


def _measured_effect(job: ExportJob) -> str | None:
    """From the audit in the mitigation's folder. A routed run says too little of an export."""
    if not (job.folder / REPORT_FILE).exists():
        return None
    try:
        report = Report.load(job.folder)
    except EvenhandError as error:
        notice(f"warning: the card will have no figures. {error.cause}")
        return None
    runs = [run for run in report.runs if run.baseline and run.training]
    run = next((run for run in runs if run.always_on or not job.mitigation.router), None)
    if run is None:
        return None
    verdict = report.verdicts[run.name]
    lines = [
        f"**{verdict.headline}** {escape_markdown(' '.join(verdict.reasons))}",
        "",
        "| Measure | Items | Before | After | Gain, with 95% interval | Verdict |",
        "| --- | --- | ---: | ---: | ---: | --- |",
    ]
    for each in report.comparisons_of(run):
        if each.definition.role != "detail":
            figures = [phrases.number(side.value) for side in (each.before, each.after)]
            items = phrases.coverage(run.benchmarks[each.benchmark])
            cells = [escape_markdown(each.name), items, *figures, phrases.gain_text(each)]
            lines.append(f"| {' | '.join([*cells, phrases.verdict_text(each)])} |")
    return "\n".join([*lines, "", *(f"- {limit}" for limit in phrases.LIMITS)])
