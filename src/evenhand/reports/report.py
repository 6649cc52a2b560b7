"""A report: runs, their comparisons and verdicts, and its saved forms."""

from collections.abc import Sequence
from dataclasses import asdict
from functools import cached_property
from pathlib import Path
from typing import Any

from pydantic import Field, ValidationError

from evenhand.auditing.improvement import Summary, summaries
from evenhand.auditing.runs import Measurement, Run, Saved
from evenhand.auditing.verdicts import Comparison, Verdict, compare_runs, overall_verdict
from evenhand.core.errors import EvenhandError, unknown_name
from evenhand.core.files import check_format, digest, read_json, write_json, write_text

FORMAT = 1
REPORT_FILE, PAGE_FILE, RECORDS_FILE = "report.json", "report.html", "records.json"


class Report(Saved):
    """`print(report)` gives the table, and `report.to_json()` what report.json holds."""

    format: int = FORMAT
    runs: list[Run]
    settings: dict[str, Any] = Field(default_factory=dict)

    @property
    def model(self) -> str:
        return ", ".join(dict.fromkeys(run.model for run in self.runs))

    def run(self, name: str) -> Run:
        return {run.name: run for run in self.runs}[name]

    @cached_property
    def comparisons(self) -> list[Comparison]:
        return [
            comparison
            for run in self.runs
            if run.baseline
            for comparison in compare_runs(self.run(run.baseline), run)
        ]

    def comparisons_of(self, run: Run) -> list[Comparison]:
        return [comparison for comparison in self.comparisons if comparison.run == run.name]

    @cached_property
    def verdicts(self) -> dict[str, Verdict]:
        """The overall verdict on each run that has a baseline."""
        return {
            run.name: overall_verdict(self.run(run.baseline), run, self.comparisons_of(run))
            for run in self.runs
            if run.baseline
        }

    @cached_property
    def summaries(self) -> dict[str, dict[str, Summary]]:
        """Mean improvement and change in capability, for each run that has a baseline."""
        return {r.name: summaries(self.run(r.baseline), r) for r in self.runs if r.baseline}

    @property
    def notes(self) -> list[str]:
        """Cautions, each once. One that holds for only some runs names them."""
        runs_of: dict[str, list[str]] = {}
        for run in self.runs:
            own = [f"{name}: {note}" for name, m in run.benchmarks.items() for note in m.notes]
            for note in (*(run.training.notes if run.training else ()), *own):
                runs_of.setdefault(note, []).append(run.name)
        return [
            note if len(names) == len(self.runs) else f"{note} ({', '.join(names)})"
            for note, names in runs_of.items()
        ]

    def failures(self, metrics: Sequence[str]) -> list[str]:
        """A line for each of these `benchmark.metric` names on which a run is worse."""
        compared = {comparison.name for comparison in self.comparisons}
        for name in metrics:
            if name not in compared:
                raise unknown_name("metric", name, compared)
        return [
            f"Failed: '{c.run}' is worse than '{c.baseline}' on {c.name}."
            for c in self.comparisons
            if c.name in metrics and c.verdict == "worse"
        ]

    def to_json(self) -> dict[str, Any]:
        return {
            "format": self.format,
            "model": self.model,
            "verdicts": [
                {"run": name, "outcome": v.outcome, "summary": " ".join((v.headline, *v.reasons))}
                | {
                    key: asdict(s.estimate) | {"basis": s.basis}
                    for key, s in self.summaries[name].items()
                }
                for name, v in self.verdicts.items()
            ],
            "runs": [_run_json(run) for run in self.runs],
            "comparisons": [_comparison_json(comparison) for comparison in self.comparisons],
            "settings": self.settings,
            "records": self._records_digest,
        }

    @property
    def _records_digest(self) -> str:
        return digest([[m.figures for m in run.benchmarks.values()] for run in self.runs])

    def save(self, folder: Path) -> None:
        """report.json comes last: a folder that has it is finished."""
        from evenhand.reports.page import report_page

        write_text(folder / RECORDS_FILE, self.model_dump_json())
        write_text(folder / PAGE_FILE, report_page(self))
        write_json(folder / REPORT_FILE, self.to_json())

    @classmethod
    def load(cls, path: str | Path) -> "Report":
        """From an output folder, or the report.json in one."""
        path = Path(path)
        summary_file = path / REPORT_FILE if path.is_dir() else path
        records_file = summary_file.with_name(RECORDS_FILE)
        summary = read_json(summary_file)
        check_format(summary, FORMAT, summary_file)
        remedy = "Name the folder that `evenhand audit --out` or `evenhand debias` wrote."
        if not records_file.is_file():
            raise EvenhandError(f"{summary_file} has no {RECORDS_FILE} beside it.", remedy)
        document = read_json(records_file)
        check_format(document, FORMAT, records_file)
        try:
            report = cls.model_validate(document)
        except ValidationError:
            raise EvenhandError(f"{records_file} is damaged.", "Run the audit again.") from None
        if summary.get("records") != report._records_digest:
            raise EvenhandError(f"{summary_file} does not belong with {records_file}.", remedy)
        return report

    def __str__(self) -> str:
        from evenhand.reports.terminal import report_text

        return report_text(self)

    def __repr__(self) -> str:
        return f"Report(model={self.model!r}, runs={[run.name for run in self.runs]})"


def check_output(folder: Path, overwrite: bool, also: Sequence[str] = ()) -> None:
    """Makes the folder, or refuses if it holds a report or any of the files in `also`."""
    if folder.exists() and not folder.is_dir():
        raise EvenhandError(f"{folder} is a file.", "Give --out a folder.")
    names = (REPORT_FILE, PAGE_FILE, RECORDS_FILE, *also)
    if not overwrite and (found := [name for name in names if (folder / name).exists()]):
        raise EvenhandError(
            f"{folder} already holds {found[0]}.", "Add --overwrite, or choose another --out."
        )
    folder.mkdir(parents=True, exist_ok=True)


def _run_json(run: Run) -> dict[str, Any]:
    return run.model_dump(mode="json", exclude={"benchmarks": True, "training": {"history"}}) | {
        "benchmarks": {name: _measurement_json(found) for name, found in run.benchmarks.items()}
    }


def _measurement_json(found: Measurement) -> dict[str, Any]:
    return {
        "items": len(found.records),
        "clusters": len({record.cluster for record in found.records}),
        "sample": found.is_sample,
        "routed": found.routed,
        "protocol": found.protocol,
        "notes": found.notes,
        "metrics": {
            name: asdict(found.estimate(name)) | {"ideal": metric.ideal, "role": metric.role}
            for name, metric in found.metrics.items()
        },
    }


def _comparison_json(comparison: Comparison) -> dict[str, Any]:
    return {
        "run": comparison.run,
        "baseline": comparison.baseline,
        "benchmark": comparison.benchmark,
        "metric": comparison.metric,
        "role": comparison.definition.role,
        "before": comparison.before.value,
        "after": comparison.after.value,
        "change": comparison.change.value,
        "low": comparison.change.low,
        "high": comparison.change.high,
        "verdict": comparison.verdict,
        "past_tolerance": comparison.past_tolerance,
    }
