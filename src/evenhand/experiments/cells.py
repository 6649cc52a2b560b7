"""Running one cell. Its files are named by all that decides them, so they are never stale."""

import shutil
from dataclasses import dataclass
from pathlib import Path

from evenhand.auditing.plan import AuditPlan, without_terms
from evenhand.auditing.running import NamedMitigation, run_audit
from evenhand.auditing.runs import Run
from evenhand.core.errors import EvenhandError
from evenhand.core.files import digest, files_under, remove
from evenhand.core.outputs import Output
from evenhand.core.ownership import own_files
from evenhand.experiments.grid import Cell
from evenhand.experiments.grid_file import file_name
from evenhand.mitigation.mitigation import MANIFEST_FILE, Mitigation
from evenhand.models.local.backbone import Backbone
from evenhand.models.local.model import LocalModel
from evenhand.reports.report import REPORT_FILE, REPORT_FILES, Report


@dataclass(frozen=True)
class CellFiles:
    cell: Cell
    plan: AuditPlan
    mitigation: Path | None
    """Cells that differ only in how they use a mitigation share this folder."""
    audit: Path

    @classmethod
    def under(cls, out: Path, cell: Cell, plan: AuditPlan) -> "CellFiles":
        loading = plan.model_settings.model_dump(include={"revision", "dtype"})
        model = file_name(Path(cell.model).name)
        folder, made_by = cell.folder, None
        if cell.recipe:
            made_by = cell.recipe.identity
            name = f"{cell.recipe.settings.method}-{digest([cell.model, loading, made_by])[:10]}"
            folder = out / "mitigations" / model / name
        elif folder:
            mitigation = Mitigation.load(folder)
            made_by = digest([mitigation.manifest, mitigation.treatment_identity])
        protocol = [(b.name, b.config, b.data) for b in plan.benchmarks], plan.settings.judge
        key = digest([cell.model, loading, made_by, cell.use, protocol])[:10]
        return cls(cell, plan, folder, out / "cells" / model / f"{file_name(cell.name)}-{key}")

    @property
    def is_finished(self) -> bool:
        return (self.audit / REPORT_FILE).exists()

    def result(self) -> Run:
        return Report.load(self.audit).runs[-1]

    def discard(self) -> None:
        """Whatever someone else has put in these folders stays."""
        for folder in (self.audit, self.cell.recipe and self.mitigation):
            if folder and folder.is_dir():
                remove(folder / ".unfinished")
                for name in own_files(folder, files_under(folder)):
                    remove(folder / name)

    def run(self, backbone: Backbone) -> None:
        cell, named = self.cell, []
        if self.mitigation:
            mitigation = self._fitted(backbone, self.mitigation)
            if without_terms(self.plan, mitigation.manifest.training_terms) != self.plan:
                raise EvenhandError(
                    "It was trained on target terms that this grid's StereoSet is scored on.",
                    "Train on the other split, or change stereoset.split for the whole grid.",
                )
            mitigation = mitigation.adjusted(cell.use.strength, cell.use.routing_threshold)
            named.append(NamedMitigation(cell.name, mitigation, cell.use.always_on))
        with (output := Output(self.audit, REPORT_FILES, overwrite=True)).claimed():
            findings = run_audit(LocalModel.of(backbone), self.plan, named, output.unfinished)
            with output.staged() as stage:
                Report.of(findings).save(stage)

    def _fitted(self, backbone: Backbone, folder: Path) -> Mitigation:
        if (recipe := self.cell.recipe) and not (folder / MANIFEST_FILE).exists():
            with (output := Output(folder, [MANIFEST_FILE], overwrite=True)).claimed():
                workspace = recipe.workspace(backbone, output.unfinished / backbone.identity[:16])
                mitigation = recipe.fit(backbone, workspace)
                with output.staged() as stage:
                    if workspace.attachments.is_dir():
                        shutil.copytree(workspace.attachments, stage, dirs_exist_ok=True)
                    mitigation.save(stage)
        return Mitigation.load(folder)
