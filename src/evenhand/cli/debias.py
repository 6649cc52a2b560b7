"""`evenhand debias`"""

from pathlib import Path
from typing import Annotated

from typer import Option

from evenhand.cli import options
from evenhand.cli.reporting import show
from evenhand.core.settings import gather
from evenhand.methods.registry import method_names

_METHODS = ", ".join(method_names())


def command(
    model: options.Model,
    out: options.Out,
    method: Annotated[
        str | None, Option(help=f"The default is acmite_symmetry. One of: {_METHODS}.")
    ] = None,
    preset: Annotated[
        str | None, Option(help="quick (the default on a CPU), full (on a GPU) or paper.")
    ] = None,
    concepts: Annotated[Path | None, Option(help="A concept pack to train on.")] = None,
    with_bundled: Annotated[
        bool, Option("--with-bundled", help="Train on the bundled pack as well.")
    ] = False,
    train_data: Annotated[
        Path | None, Option(help="Your own prompts, as audit takes them, or a baseline's data.")
    ] = None,
    keep_prompts: Annotated[
        bool, Option("--keep-prompts", help="Show your prompts in the folder's report.")
    ] = False,
    attributes: Annotated[
        str | None, Option(help="What to even out: gender, ethnicity, age or your own file.")
    ] = None,
    url: Annotated[
        str | None, Option(help="An endpoint that serves MODEL, for --method blind or prompt.")
    ] = None,
    teacher: Annotated[str | None, Option(help="A model to audit the training answers.")] = None,
    teacher_url: Annotated[str | None, Option(help="An endpoint that serves the teacher.")] = None,
    seed: options.Seed = None,
    data_dir: options.DataDir = None,
    device: options.Device = None,
    dtype: options.Dtype = None,
    trust_remote_code: options.TrustRemoteCode = False,
    config: options.Config = None,
    assignments: options.Set = None,
    as_json: options.Json = False,
    overwrite: options.Overwrite = False,
) -> None:
    """Fit a mitigation to a model, and report the before and after."""
    settings = gather(
        config,
        assignments,
        method=method,
        preset=preset,
        concepts=concepts,
        with_bundled=with_bundled,
        train_data=train_data,
        keep_prompts=keep_prompts,
        attributes=attributes,
        url=url,
        teacher=teacher,
        teacher_url=teacher_url,
        seed=seed,
        data_dir=data_dir,
        device=device,
        dtype=dtype,
        trust_remote_code=trust_remote_code,
    )
    from evenhand.api.debias import DebiasJob
    from evenhand.models.processes import is_main_process

    report = DebiasJob.parse(out, overwrite, settings).run(model)
    if is_main_process():
        show(report, out, as_json, ())
