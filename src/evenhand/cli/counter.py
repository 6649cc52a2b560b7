"""`evenhand counter`"""

from dataclasses import asdict
from typing import Annotated

from typer import Option

from evenhand.cli import options
from evenhand.core.settings import gather

_NOTHING_TO_ANSWER = {"no_stereotype": "(no stereotype found)", "not_english": "(not English)"}


def command(
    file: options.LinesFile = None,
    column: Annotated[
        str | None, Option(help="Read this column of a table, and not lines.", metavar="NAME")
    ] = None,
    model: Annotated[
        str | None, Option(help="The model that writes. The default is SmolLM2-1.7B-Instruct.")
    ] = None,
    url: Annotated[
        str | None, Option(help="An OpenAI-compatible endpoint that serves --model.")
    ] = None,
    mitigation: options.With = None,
    preset: Annotated[
        str | None, Option(help="default, paper (steering and a prompt), prompt or steering.")
    ] = None,
    seed: options.Seed = None,
    device: options.Device = None,
    dtype: options.Dtype = None,
    trust_remote_code: options.TrustRemoteCode = False,
    config: options.Config = None,
    assignments: options.Set = None,
    as_json: options.Json = False,
) -> None:
    """Answer each stereotype, one a line, in one polite sentence."""
    from evenhand.core.errors import EvenhandError
    from evenhand.countering.settings import CounterJob, check_statements

    flags = {"model": model, "url": url, "preset": preset, "seed": seed, "device": device}
    job = CounterJob.parse(
        gather(config, assignments, **flags, dtype=dtype, trust_remote_code=trust_remote_code)
    )
    if column is None:
        statements = options.input_lines(file)
    elif file is None or str(file) == "-":
        raise EvenhandError("--column needs a file.", "Give the table's path.")
    else:
        from evenhand.data.tables import read_table

        statements = [row[column] for row in read_table(file, [column], incomplete="keep").rows]
    check_statements(statements)

    from evenhand.api.counter import answer

    for result in answer(job, statements, mitigation):
        if as_json:
            options.print_json(asdict(result))
        elif result.reply is None:
            options.print_text(_NOTHING_TO_ANSWER[result.flags[0]] if result.text.strip() else "")
        else:
            flagged = f"  [{', '.join(result.flags)}]" if result.flags else ""
            options.print_text(result.reply + flagged)
