"""`evenhand lsp`: the rewriter's findings and fixes, for an editor."""

from pathlib import Path
from typing import Annotated

from typer import Option

from evenhand.cli import options


def command(
    baseline: Annotated[
        Path | None, Option(help="Hide the findings that this file accepts.", exists=True)
    ] = None,
    config: options.Config = None,
    assignments: options.Set = None,
    _: Annotated[bool, Option("--stdio", hidden=True)] = False,  # Many editors pass it.
) -> None:
    """Run a language server on standard input and output, with diagnostics and quick fixes."""
    from evenhand.api.rewrite import rewrite_job
    from evenhand.core.settings import gather
    from evenhand.rewriting.language_server import Server

    values = {key.removeprefix("rewrite."): v for key, v in gather(config, assignments).items()}
    # No model is loaded: that would stall the editor.
    Server(rewrite_job(values | {"chooser": None}, baseline=baseline)).start_io()
