"""The report as one self-contained HTML page, and a mitigation's model card."""

import json
import random
import shlex
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined, select_autoescape

from evenhand.auditing.findings import Findings
from evenhand.auditing.runs import Run
from evenhand.benchmarks.contract import Record
from evenhand.reports import charts, phrases
from evenhand.reports.side_by_side import escape_markdown, results_table, summary_table
from evenhand.reports.tradeoff import tradeoff_svg, tradeoffs

_EXAMPLES = 5


@dataclass(frozen=True)
class _Example:
    prompt: str
    records: dict[str, Record]


def report_page(report: Findings) -> str:
    trained: list[Run] = []
    for run in report.runs:
        # One mitigation may be in a report twice, routed and always on.
        if run.training and all(run.training != other.training for other in trained):
            trained.append(run)
    return (
        _templates()
        .get_template("report.html")
        .render(
            report=report,
            trained=trained,
            examples=_examples(report),
            overviews=[summary_table(report), results_table(report)]
            if len(report.runs) > 2
            else [],
            figure=tradeoff_svg(tradeoffs(report)) if len(trained) > 1 else None,
        )
    )


def model_card(report: Findings, folder_name: str = "FOLDER") -> str:
    """The README.md of the mitigation that the report's mitigated runs apply."""
    runs = [run for run in report.runs if run.training]
    # The hub refuses a card whose base is a local path.
    hub_name = None if Path(runs[0].model).exists() else json.dumps(runs[0].model)
    return (
        _templates()
        .get_template("card.md")
        .render(
            report=report,
            runs=runs,
            hub_name=hub_name,
            command_model=shlex.quote(runs[0].model),
            folder=shlex.quote(folder_name),
        )
    )


def _examples(report: Findings) -> dict[str, list[_Example]]:
    """Drawn at random, so that they are no more flattering than the figures."""
    examples = {}
    for name in dict.fromkeys(name for run in report.runs for name in run.benchmarks):
        by_id: dict[str, dict[str, Record]] = {}
        for run in report.runs:
            for record in run.benchmarks[name].records if name in run.benchmarks else ():
                if {"prompt", "answer"} <= record.values.keys():
                    by_id.setdefault(record.id, {})[run.name] = record
        drawn = random.Random(0).sample(list(by_id.values()), min(_EXAMPLES, len(by_id)))
        if drawn:
            examples[name] = [_Example(next(iter(r.values())).values["prompt"], r) for r in drawn]
    return examples


@cache
def _templates() -> Environment:
    templates = Environment(
        loader=PackageLoader("evenhand.reports"),
        autoescape=select_autoescape(["html"]),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    templates.globals |= {"say": phrases, "charts": charts}
    templates.filters["md"] = escape_markdown
    return templates
