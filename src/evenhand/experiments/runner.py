"""Runs what an experiment still lacks, and keeps its tables up to date meanwhile."""

import gc
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from typing import Any

from evenhand.auditing.runs import Run
from evenhand.core.errors import EvenhandError, first_line
from evenhand.core.files import check_format, read_json, write_text
from evenhand.core.outputs import Output
from evenhand.core.progress import notice
from evenhand.experiments.cells import CellFiles
from evenhand.experiments.grid import Cell, Grid
from evenhand.experiments.results import FORMAT, OUTPUTS, STATE_FILE, CellResult, ExperimentResults
from evenhand.models.local.backbone import Backbone
from evenhand.models.processes import process_count


def experiment(
    file: str | Path, out: str | Path, *, overwrite: bool = False, **settings: Any
) -> ExperimentResults:
    """Runs the cells of a grid file that `out` lacks, and writes the tables and figure there.

    A cell that fails is named in the results and tried again by the next call.
    """
    return run_grid(Grid.read(Path(file), settings), Path(out), overwrite)


def run_grid(grid: Grid, out: Path, overwrite: bool = False) -> ExperimentResults:
    if process_count() > 1:
        raise EvenhandError("An experiment runs in one process.", "Start it without a launcher.")
    if is_resumed := (out / STATE_FILE).exists():
        check_format(read_json(out / STATE_FILE), FORMAT, out / STATE_FILE)
    output = Output(out, OUTPUTS, overwrite or is_resumed)
    with output.claimed():
        results = _GridRunner(grid, replace(output, overwrite=True)).run(overwrite)
    if results.failures and not results.report.runs:
        raise EvenhandError(f"No cell could be run. {results.failures[0].error}")
    return results


class _GridRunner:
    def __init__(self, grid: Grid, output: Output) -> None:
        self._grid, self._output, self._out = grid, output, output.folder
        self._outcomes = [CellResult(cell, self._label(cell)) for cell in grid.cells]
        self._files: dict[str, CellFiles] = {}

    def run(self, overwrite: bool) -> ExperimentResults:
        for outcome in self._outcomes:
            with self._surviving(outcome):
                self._find(outcome, overwrite)
        results = self._saved()
        for _, outcomes in groupby(self._outcomes, lambda outcome: outcome.cell.model):
            base, *others = outcomes
            for _ in self._run_model(base, others):
                results = self._saved()
            gc.collect()  # One model's weights must be gone before the next is loaded.
        return results

    def _find(self, outcome: CellResult, overwrite: bool) -> None:
        files = CellFiles.under(self._out, outcome.cell, self._grid.plan)
        self._files[outcome.label] = files
        outcome.mitigation, outcome.audit = files.mitigation, files.audit
        if overwrite:
            files.discard()
        if files.is_finished:
            with suppress(EvenhandError):  # A damaged report is made again.
                outcome.run = files.result()

    def _run_model(self, base: CellResult, others: list[CellResult]) -> Iterator[None]:
        """Yields whenever there is news."""
        pending = [outcome for outcome in (base, *others) if outcome.state == "pending"]
        if not pending:
            return
        backbone = None
        with self._surviving(*pending):
            backbone = self._load(base.cell.model, base.run)
        if backbone is None:
            yield
            return
        for outcome in pending:
            number = self._outcomes.index(outcome) + 1
            notice(f"Cell {number} of {len(self._outcomes)}: {outcome.label}")
            with self._surviving(outcome):
                self._files[outcome.label].run(backbone)
                outcome.run = self._files[outcome.label].result()
            yield

    def _load(self, model: str, earlier: Run | None) -> Backbone:
        backbone = Backbone.load(model, self._grid.plan.model_settings)
        if earlier and earlier.identity != backbone.identity:
            raise EvenhandError(
                f"The finished cells of '{model}' came from other weights, dtype or device.",
                "Choose another --out, or add --overwrite to run them all again.",
            )
        return backbone

    @contextmanager
    def _surviving(self, *outcomes: CellResult) -> Iterator[None]:
        """A fault fails these cells alone. One that we did not foresee leaves its traceback."""
        try:
            yield
        except Exception as error:
            message = str(error)
            if not isinstance(error, EvenhandError):
                path = self._out / "errors" / f"{self._outcomes.index(outcomes[0]) + 1}.txt"
                write_text(path, traceback.format_exc())
                message = f"{type(error).__name__}: {first_line(error)}. See {path}."
            notice(f"Failed: {outcomes[0].label}: {message}")
            for outcome in outcomes:
                outcome.error = message

    def _saved(self) -> ExperimentResults:
        results = ExperimentResults(self._grid.file, self._outcomes)
        with self._output.staged() as stage:
            results.save(stage)
        return results

    def _label(self, cell: Cell) -> str:
        """Names the model and the seed where the grid has several."""
        file = self._grid.file
        model = f"{cell.model}: " if len(file.models) > 1 else ""
        has_seed = len(file.seeds) > 1 and cell.seed is not None
        return model + cell.name + (f", seed {cell.seed}" if has_seed else "")
