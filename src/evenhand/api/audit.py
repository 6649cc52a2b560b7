"""Measure a model's gender bias, as it is and with mitigations."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from evenhand.auditing.plan import AuditPlan, plan_audit, unused_name
from evenhand.auditing.running import NamedMitigation, run_audit
from evenhand.auditing.runs import BASE
from evenhand.core.errors import EvenhandError
from evenhand.core.outputs import Output
from evenhand.mitigation.mitigation import Mitigation
from evenhand.models.contract import OpenedModel
from evenhand.models.opening import open_model
from evenhand.models.processes import is_main_process
from evenhand.reports.report import REPORT_FILES, Report


def audit(
    model: str | Path,
    mitigations: str | Path | Iterable[str | Path] = (),
    benchmarks: str | Iterable[str | Path] | None = None,
    out: str | Path | None = None,
    always_on: bool = False,
    overwrite: bool = False,
    **settings: Any,
) -> Report:
    """Runs the benchmarks on the model, and again with each mitigation folder or PEFT adapter.

    A setting is for every benchmark that has it (`limit=100`) or for one (`bbq={"chat": True}`).
    With `url`, the model is that endpoint's. With `out`, the report is saved there.
    """
    return AuditJob.parse(model, mitigations, benchmarks, always_on, settings).run(out, overwrite)


@dataclass(frozen=True)
class AuditJob:
    """An audit whose names, settings and files have been checked. No model is loaded yet."""

    model: OpenedModel
    plan: AuditPlan
    mitigations: tuple[NamedMitigation, ...]

    @classmethod
    def parse(
        cls,
        model: str | Path,
        mitigations: str | Path | Iterable[str | Path],
        benchmarks: str | Iterable[str | Path] | None,
        always_on: bool,
        settings: Mapping[str, object],
    ) -> Self:
        plan = plan_audit(benchmarks, settings)
        folders = [mitigations] if isinstance(mitigations, str | Path) else list(mitigations)
        named: list[NamedMitigation] = []
        for folder in map(Path, folders):
            name = unused_name(folder.resolve().name, [BASE, *(other.name for other in named)])
            named.append(NamedMitigation(name, Mitigation.load(folder), always_on))
        if plan.settings.url and any(each.mitigation.needs_weights for each in named):
            raise EvenhandError(
                "A mitigation that changes weights cannot be applied to an endpoint.",
                "Audit each served model by its name, then run `evenhand compare`; or make one "
                "with `evenhand debias --method blind`, which fits any model.",
            )
        opened = open_model(model, plan.settings.url, plan.model_settings, plan.endpoint_settings)
        return cls(opened, plan, tuple(named))

    def run(self, out: str | Path | None = None, overwrite: bool = False) -> Report:
        if out is None or not is_main_process():
            return self._report()
        output = Output(Path(out), REPORT_FILES, overwrite)
        with output.claimed():
            report = self._report(output.unfinished)
            with output.staged() as stage:
                report.save(stage)
        return report

    def _report(self, scratch: Path | None = None) -> Report:
        return Report.of(run_audit(self.model, self.plan, self.mitigations, scratch))
