"""`evenhand audit`"""

from pathlib import Path
from typing import Annotated

from typer import Option

from evenhand.cli import options
from evenhand.cli.reporting import FailOn, Require, show
from evenhand.core.errors import EvenhandError
from evenhand.core.settings import gather


def command(
    model: options.Model,
    mitigations: options.WithMany = None,
    benchmarks: Annotated[
        list[str] | None,
        Option(
            help="Benchmarks and files of your own, with commas between. "
            "'default' is the five 'probes', and a sample of 'everyday' and 'priming'.",
            metavar="A,B,FILE",
        ),
    ] = None,
    limit: Annotated[int | None, Option(help="Sample this many items of each benchmark.")] = None,
    out: Annotated[Path | None, Option(help="The folder for the report and its records.")] = None,
    fail_on: FailOn = None,
    require: Require = None,
    always_on: options.AlwaysOn = False,
    url: Annotated[
        str | None, Option(help="An OpenAI-compatible endpoint that serves MODEL.")
    ] = None,
    judge: Annotated[str | None, Option(help="The model that scores free-text answers.")] = None,
    judge_url: Annotated[str | None, Option(help="An endpoint that serves the judge.")] = None,
    data_dir: options.DataDir = None,
    device: options.Device = None,
    dtype: options.Dtype = None,
    trust_remote_code: options.TrustRemoteCode = False,
    config: options.Config = None,
    assignments: options.Set = None,
    as_json: options.Json = False,
    overwrite: options.Overwrite = False,
) -> None:
    """Measure a model's gender bias, as it is and with mitigations."""
    from evenhand.api.audit import AuditJob
    from evenhand.auditing.gates import Gates
    from evenhand.models.processes import is_main_process

    settings = gather(
        config,
        assignments,
        limit=limit,
        url=url,
        judge=judge,
        judge_url=judge_url,
        data_dir=data_dir,
        device=device,
        dtype=dtype,
        trust_remote_code=trust_remote_code,
    )
    names = ",".join(benchmarks) if benchmarks else None
    job = AuditJob.parse(model, mitigations or (), names, always_on, settings)
    gates = Gates.parse(fail_on, require)
    job.plan.check_metrics(gates.metrics)
    if gates.fail_on and not mitigations:
        raise EvenhandError(
            "--fail-on has nothing to compare.",
            "Add --with DIR, use --require, or gate two saved audits with `evenhand compare`.",
        )
    report = job.run(out, overwrite)
    if is_main_process():
        show(report, out, as_json, gates.objections(report))
