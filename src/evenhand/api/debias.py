"""Fit a mitigation to a model, and audit the result."""

import shutil
from collections.abc import Mapping
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from evenhand.api.arguments import checked
from evenhand.auditing.plan import AuditPlan, find_benchmarks, plan_audit, setting_keys
from evenhand.auditing.running import NamedMitigation, run_audit
from evenhand.concepts.teacher import TeacherSettings
from evenhand.core.errors import EvenhandError
from evenhand.core.files import digest, write_text
from evenhand.core.outputs import Output
from evenhand.core.progress import notice
from evenhand.core.settings import Settings, flatten, reject_unknown
from evenhand.methods.contract import WeightlessMethod
from evenhand.methods.recipe import Recipe, RecipeSettings
from evenhand.mitigation.mitigation import MANIFEST_FILE, PART_FOLDERS, Mitigation
from evenhand.models.contract import OpenedModel
from evenhand.models.local.backbone import Backbone
from evenhand.models.local.model import backbone_of
from evenhand.models.opening import ModelSource, open_model
from evenhand.models.processes import gathered, is_main_process, wait_for_all
from evenhand.reports.page import model_card
from evenhand.reports.report import PAGE_FILE, RECORDS_FILE, REPORT_FILE, Report

_CARD_FILE = "README.md"
_WRITTEN = (MANIFEST_FILE, *PART_FOLDERS, REPORT_FILE, PAGE_FILE, RECORDS_FILE, _CARD_FILE)


class _ReportSettings(Settings):
    benchmarks: str | tuple[str, ...] = "default"
    """What the closing audit runs."""


@checked
def debias(
    model: ModelSource,
    out: str | Path,
    *,
    overwrite: bool = False,
    tokenizer: object = None,
    **settings: Any,
) -> Report:
    """Writes a mitigation folder with its report to `out`. An interrupted call resumes.

    The settings are those of the command: `method="acmite"`, `preset="full"`, `seed=1`, ...
    `blind` and `prompt` need no weights: their model may be a function, or a name at `url`.
    """
    return DebiasJob.parse(out, overwrite, flatten(settings)).run(model, tokenizer)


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
        audit_keys = setting_keys(find_benchmarks(benchmarks)) - {"other_base"}
        own_keys = recipe.method.Config.model_fields
        reject_unknown(
            values, own_keys, RecipeSettings, TeacherSettings, _ReportSettings, audit_keys
        )
        for_audit = {key: values[key] for key in values if key in audit_keys - set(own_keys)}
        if values.get("url") and not isinstance(recipe.method, WeightlessMethod):
            raise EvenhandError(
                f"Method '{recipe.settings.method}' changes weights, and an endpoint has none.",
                "Pass --method blind or --method prompt, or drop --url.",
            )
        # An audit chooses by itself what an endpoint can run.
        is_open = values.get("url") and "benchmarks" not in values
        return cls(output, recipe, plan_audit(None if is_open else benchmarks, for_audit))

    def run(self, source: ModelSource, tokenizer: object = None) -> Report:
        plan, output = self.plan, self.output
        model = open_model(
            source,
            plan.settings.url,
            plan.model_settings,
            plan.endpoint_settings,
            tokenizer=tokenizer,
        )
        made = self.recipe.without_weights(model.name)
        key = model.name if made else backbone_of(model, "Training").identity
        work = output.unfinished / digest([key, self.recipe.identity])[:16]
        finished = work / "finished"
        with output.claimed() if is_main_process() else nullcontext():
            mitigation = self._fitted(model, made, work, finished)
            name = mitigation.manifest.method
            runs = [NamedMitigation(name, mitigation)]
            if mitigation.router:
                runs.append(NamedMitigation(f"{name} always on", mitigation, always_on=True))
            report = Report.of(run_audit(model, plan, runs, work))
            if is_main_process():
                report.save(finished)
                write_text(finished / _CARD_FILE, model_card(report, output.folder.resolve().name))
                output.publish(finished)
        return report

    def _fitted(
        self, model: OpenedModel, made: Mitigation | None, work: Path, finished: Path
    ) -> Mitigation:
        """Read back from disk, so that the audit measures what was saved."""
        if not gathered([(finished / MANIFEST_FILE).exists()])[0]:
            mitigation = made or self._trained(backbone_of(model, "Training"), work, finished)
            if is_main_process():
                mitigation.save(finished)
            wait_for_all()
        return Mitigation.load(finished)

    def _trained(self, backbone: Backbone, work: Path, finished: Path) -> Mitigation:
        settings = self.recipe.settings
        if is_main_process():
            notice(f"Fitting {settings.method} ({settings.preset}) to {backbone.name}")
        workspace = self.recipe.workspace(backbone, work)
        mitigation = self.recipe.fit(backbone, workspace)
        if is_main_process() and workspace.attachments.is_dir():
            shutil.copytree(workspace.attachments, finished, dirs_exist_ok=True)
        return mitigation
