"""What an experiment has found so far, and the files that show it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from pydantic import JsonValue

from evenhand.auditing.runs import BASE, Run
from evenhand.core.files import write_bytes, write_json, write_text
from evenhand.experiments.grid import Cell
from evenhand.experiments.grid_file import GridFile
from evenhand.experiments.seed_averages import MethodRow, ModelRows
from evenhand.experiments.tables import TABLES, latex_table, markdown_table
from evenhand.reports.report import REPORT_FILES, Report
from evenhand.reports.side_by_side import escape_markdown, results_csv
from evenhand.reports.tradeoff import Panel, tradeoff_figure, tradeoffs

FORMAT = 1
STATE_FILE = "experiment.json"
_FIGURES = ("figure1.svg", "figure1.png")
_NO_FIGURE = (
    "- There is no Figure 1. It needs a finished method, a base whose bias is clear of noise, and "
    "a capability benchmark or gender_facts.\n"
)
OUTPUTS = (
    STATE_FILE,
    *REPORT_FILES,
    *(f"{name}.{suffix}" for name in TABLES for suffix in ("md", "tex")),
    *_FIGURES,
    "results.md",
    "results.csv",
)


@dataclass(eq=False)
class CellResult:
    cell: Cell
    label: str
    run: Run | None = None
    error: str | None = None
    mitigation: Path | None = None
    audit: Path | None = None

    @property
    def state(self) -> str:
        return "done" if self.run else "failed" if self.error else "pending"

    def to_json(self) -> dict[str, JsonValue]:
        return {
            "run": self.label,
            "model": self.cell.model,
            "name": self.cell.name,
            "seed": self.cell.seed,
            "state": self.state,
            "error": self.error,
            "mitigation": str(self.mitigation) if self.mitigation else None,
            "audit": str(self.audit) if self.audit else None,
        }


@dataclass(frozen=True)
class ExperimentResults:
    """`print(results)` gives the tables as Markdown, and `report` has every cell's run."""

    grid: GridFile
    outcomes: Sequence[CellResult]

    @property
    def failures(self) -> list[CellResult]:
        return [outcome for outcome in self.outcomes if outcome.state == "failed"]

    @cached_property
    def report(self) -> Report:
        runs = [
            run.model_copy(update={"name": o.label, "baseline": run.baseline and done[0][0].label})
            for done in self._done.values()
            for o, run in done
        ]
        return Report(runs=runs, settings=self._settings)

    def to_json(self) -> dict[str, JsonValue]:
        cells: list[JsonValue] = [outcome.to_json() for outcome in self.outcomes]
        return {"format": FORMAT, "grid": self._settings, "cells": cells}

    def save(self, folder: Path) -> None:
        write_json(folder / STATE_FILE, self.to_json())
        for name, content in self._files().items():
            write_bytes(folder / name, content)
        write_text(folder / "results.md", str(self))
        if self.report.runs:
            self.report.save(folder)

    def __str__(self) -> str:
        missing = [
            f"- {escape_markdown(o.label)}: {escape_markdown(o.error or 'not run yet.')}\n"
            for o in self.outcomes
            if not o.run
        ]
        notes = [f"- {escape_markdown(note)}\n" for note in self.report.notes]
        if not self._panels:
            notes.append(_NO_FIGURE)
        lists = {"Missing cells": missing, "Notes": notes}
        ends = [f"## {title}\n\n{''.join(lines)}" for title, lines in lists.items() if lines]
        return "\n".join([*self._markdown.values(), *ends])

    @cached_property
    def _markdown(self) -> dict[str, str]:
        texts = {name: markdown_table(name, self._rows) for name in TABLES}
        return {name: text for name, text in texts.items() if text}

    def _files(self) -> dict[str, bytes]:
        texts = {f"{name}.md": text for name, text in self._markdown.items()}
        texts |= {f"{name}.tex": latex_table(name, self._rows) for name in self._markdown}
        texts["results.csv"] = results_csv(self.report)
        files = {name: text.encode() for name, text in texts.items()}
        if self._panels:
            files |= {name: tradeoff_figure(self._panels, name[-3:]) for name in _FIGURES}
        return files

    @cached_property
    def _panels(self) -> list[Panel]:
        return [panel for rows in self._rows for panel in tradeoffs(rows.report_of(rows.methods))]

    @cached_property
    def _done(self) -> dict[str, list[tuple[CellResult, Run]]]:
        """Each model's finished cells, the base first. Without it there is nothing to compare."""
        done: dict[str, list[tuple[CellResult, Run]]] = {}
        for outcome in self.outcomes:
            if outcome.run and (outcome.cell.name == BASE or outcome.cell.model in done):
                done.setdefault(outcome.cell.model, []).append((outcome, outcome.run))
        return done

    @cached_property
    def _rows(self) -> list[ModelRows]:
        models = []
        for model, done in self._done.items():
            rows: dict[str, MethodRow] = {}
            for outcome, run in done:
                name = outcome.cell.name
                rows.setdefault(name, MethodRow(name, outcome.cell.ablation_of, [])).seeds.append(
                    run
                )
            models.append(ModelRows(model, list(rows.values())))
        return models

    @property
    def _settings(self) -> dict[str, JsonValue]:
        def public(table: dict[str, JsonValue]) -> dict[str, JsonValue]:
            """An address may hold a key."""
            return {
                key: public(value) if isinstance(value, dict) else value
                for key, value in table.items()
                if not key.endswith("url")
            }

        return public(self.grid.model_dump(mode="json"))
