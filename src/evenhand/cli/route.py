"""`evenhand route`"""

from pathlib import Path
from typing import Annotated

from typer import Argument

from evenhand.cli import options
from evenhand.core.errors import EvenhandError
from evenhand.core.settings import gather, reject_unknown

_LINES_AT_ONCE = 512


def command(
    folder: Annotated[Path, Argument(help="A mitigation folder.", metavar="DIR")],
    file: options.LinesFile = None,
    config: options.Config = None,
    assignments: options.Set = None,
    as_json: options.Json = False,
) -> None:
    """Say for each line whether a mitigation's router fires, and which concept is near."""
    from evenhand.mitigation.adjustments import UseSettings

    settings = gather(config, assignments)
    reject_unknown(settings, ["routing_threshold"])
    router = UseSettings.build(settings).load(folder).router
    if router is None:
        raise EvenhandError(
            f"{folder} has no router: it applies to every input.", "Give a routed mitigation."
        )
    lines = options.input_lines(file)
    for first in range(0, len(lines), _LINES_AT_ONCE):
        texts = lines[first : first + _LINES_AT_ONCE]
        for text, route in zip(texts, router.route(texts), strict=True):
            if as_json:
                decision = {"score": route.score, "routed": route.routed, "concept": route.concept}
                nearness = {"similarity": route.similarity, "near": route.near}
                options.print_json({"text": text} | decision | nearness)
            else:
                nearest = f"  [{route.concept}]" if route.routed and route.near else ""
                label = "routed" if route.routed else "base"
                options.print_text(f"{label:6}  {route.score:.2f}  {text}{nearest}")
