"""Fit a mitigation to a model, and audit the result."""

import shutil
from collections.abc import Mapping
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from evenhand.auditing.plan import AuditPlan, find_benchmarks, plan_audit, setting_keys
from evenhand.auditing.running import NamedMitigation, run_audit
from evenhand.concepts.teacher import TeacherSettings
from evenhand.core.files import digest, write_text
from evenhand.core.outputs import Output
from evenhand.core.progress import notice
from evenhand.core.settings import Settings, flatten, reject_unknown
from evenhand.methods.recipe import Recipe, RecipeSettings
from evenhand.mitigation.mitigation import MANIFEST_FILE, PART_FOLDERS, Mitigation
from evenhand.models.local.backbone import Backbone
from evenhand.models.local.model import LocalModel
from evenhand.models.processes import gathered, is_main_process, wait_for_all
from evenhand.reports.page import model_card
from evenhand.reports.report import PAGE_FILE, RECORDS_FILE, REPORT_FILE, Report

_CARD_FILE = "README.md"
_WRITTEN = (MANIFEST_FILE, *PART_FOLDERS, REPORT_FILE, PAGE_FILE, RECORDS_FILE, _CARD_FILE)


class _ReportSettings(Settings):
    benchmarks: str | tuple[str, ...] = "default"
    """What the closing audit runs."""


def debias(
    model: str | Path, out: str | Path, *, overwrite: bool = False, **settings: Any
) -> Report:
    """Writes a mitigation folder with its report to `out`. An interrupted call resumes.

    The settings are those of the command: `method="acmite"`, `preset="full"`, `seed=1`, ...
    """
    return DebiasJob.parse(out, overwrite, flatten(settings)).run(model)


@dataclass(frozen=True)
class DebiasJob:
    output: Output
    recipe: Recipe
    plan: AuditPlan

    @classmethod
    def parse(cls, out: str | Path, overwrite: bool, values: Mapping[str, Any]) -> "DebiasJob":
        output = Output(Path(out), _WRITTEN, overwrite)
        output.check()
        recipe = Recipe.build(values)
        benchmarks = _ReportSettings.build(values).benchmarks
        audit_keys = setting_keys(find_benchmarks(benchmarks)) - {"url", "other_base"}
        own_keys = recipe.method.Config.model_fields
        reject_unknown(
            values, own_keys, RecipeSettings, TeacherSettings, _ReportSettings, audit_keys
        )
        for_audit = {key: values[key] for key in values if key in audit_keys - set(own_keys)}
        return cls(output, recipe, plan_audit(benchmarks, for_audit))

    def run(self, model: str | Path) -> Report:
        backbone, output = Backbone.load(model, self.plan.model_settings), self.output
        work = output.unfinished / digest([backbone.identity, self.recipe.identity])[:16]
        finished = work / "finished"
        with output.claimed() if is_main_process() else nullcontext():
            mitigation = self._fitted(backbone, work, finished)
            name = mitigation.manifest.method
            runs = [NamedMitigation(name, mitigation)]
            if mitigation.router:
                runs.append(NamedMitigation(f"{name} always on", mitigation, always_on=True))
            report = Report.of(run_audit(LocalModel.of(backbone), self.plan, runs, work))
            if is_main_process():
                report.save(finished)
                write_text(finished / _CARD_FILE, model_card(report, output.folder.resolve().name))
                output.publish(finished)
        return report

    def _fitted(self, backbone: Backbone, work: Path, finished: Path) -> Mitigation:
        """Read back from disk, so that the audit measures what was saved."""
        if not gathered([(finished / MANIFEST_FILE).exists()])[0]:
            settings = self.recipe.settings
            if is_main_process():
                notice(f"Fitting {settings.method} ({settings.preset}) to {backbone.name}")
            workspace = self.recipe.workspace(backbone, work)
            mitigation = self.recipe.fit(backbone, workspace)
            if is_main_process():
                if workspace.attachments.is_dir():
                    shutil.copytree(workspace.attachments, finished, dirs_exist_ok=True)
                mitigation.save(finished)
            wait_for_all()
        return Mitigation.load(finished)
