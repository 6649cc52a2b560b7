"""`evenhand experiment`"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from evenhand.cli import options
from evenhand.core.progress import notice
from evenhand.core.settings import gather


def command(
    file: Annotated[Path, Argument(help="The grid to run.", metavar="FILE.toml")],
    out: options.Out,
    data_dir: options.DataDir = None,
    device: options.Device = None,
    dtype: options.Dtype = None,
    trust_remote_code: options.TrustRemoteCode = False,
    config: options.Config = None,
    assignments: options.Set = None,
    as_json: options.Json = False,
    overwrite: Annotated[
        bool, Option("--overwrite", help="Run the finished cells again as well.")
    ] = False,
) -> None:
    """Run a grid of models, methods and seeds, and write the paper's tables and figure."""
    flags = {"device": device, "dtype": dtype, "trust_remote_code": trust_remote_code}
    settings = gather(config, assignments, data_dir=data_dir, **flags)
    from evenhand.experiments.grid import Grid
    from evenhand.experiments.runner import run_grid

    results = run_grid(Grid.read(file, settings), out, overwrite)
    if as_json:
        options.print_json({**results.report.to_json(), **results.to_json()})
    else:
        options.print_text(str(results))
    notice(f"Tables: {out / 'results.md'}")
    if failures := results.failures:
        notice(f"{len(failures)} of {len(results.outcomes)} cells failed. Run again to retry them.")
        raise Exit(1)
