"""Measure a model's gender bias, as it is and with mitigations."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from evenhand.auditing.plan import AuditPlan, plan_audit, unused_name
from evenhand.auditing.running import NamedMitigation, audit_backbone, audit_endpoint
from evenhand.auditing.runs import BASE
from evenhand.core.errors import EvenhandError
from evenhand.mitigation.mitigation import Mitigation
from evenhand.models.local.backbone import Backbone
from evenhand.models.processes import is_main_process
from evenhand.reports.report import Report, check_output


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
    folders = [mitigations] if isinstance(mitigations, str | Path) else list(mitigations)
    return run_plan(model, plan_audit(benchmarks, settings), folders, out, always_on, overwrite)


def run_plan(
    model: str | Path,
    plan: AuditPlan,
    folders: Iterable[str | Path],
    out: str | Path | None,
    always_on: bool,
    overwrite: bool,
) -> Report:
    if plan.settings.url and folders:
        raise EvenhandError(
            "A mitigation cannot be applied to an endpoint.",
            "Audit each served model by its name, then run `evenhand compare`.",
        )
    named: list[NamedMitigation] = []
    for folder in folders:
        name = unused_name(Path(folder).resolve().name, [BASE, *(other.name for other in named)])
        named.append(NamedMitigation(name, Mitigation.load(Path(folder)), always_on))
    output = Path(out) if out is not None and is_main_process() else None
    if output:
        check_output(output, overwrite)
    if plan.settings.url:
        findings = audit_endpoint(str(model), plan, output)
    else:
        findings = audit_backbone(Backbone.load(model, plan.model_settings), named, plan, output)
    report = Report.of(findings)
    if output:
        report.save(output)
    return report
