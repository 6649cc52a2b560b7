"""`evenhand generate`"""

from dataclasses import asdict
from typing import Annotated

from typer import Argument, Option

from evenhand.cli import options
from evenhand.core.progress import notice
from evenhand.core.settings import gather, reject_unknown
from evenhand.core.types import Generation


def command(
    model: options.Model,
    prompt: Annotated[str, Argument(help="What to ask.", metavar="PROMPT")],
    mitigation: options.With = None,
    always_on: options.AlwaysOn = False,
    system: Annotated[str | None, Option(help="A system prompt.")] = None,
    url: Annotated[
        str | None, Option(help="An OpenAI-compatible endpoint that serves MODEL.")
    ] = None,
    max_tokens: Annotated[int | None, Option(help="The longest reply; 128 unless given.")] = None,
    temperature: Annotated[float | None, Option(help="0, the default, is greedy.")] = None,
    seed: options.Seed = None,
    device: options.Device = None,
    dtype: options.Dtype = None,
    trust_remote_code: options.TrustRemoteCode = False,
    config: options.Config = None,
    assignments: options.Set = None,
    as_json: options.Json = False,
) -> None:
    """Answer one prompt, with a mitigation or without."""
    from evenhand.api.load import ReplySettings, load
    from evenhand.mitigation.adjustments import UseSettings
    from evenhand.models.settings import EndpointSettings, ModelSettings

    settings = gather(
        config,
        assignments,
        system=system,
        max_tokens=max_tokens,
        temperature=temperature,
        seed=seed,
        device=device,
        dtype=dtype,
        trust_remote_code=trust_remote_code,
    )
    reject_unknown(settings, ReplySettings, ModelSettings, EndpointSettings, UseSettings)
    asking = ReplySettings.build(settings).model_dump()
    loading = {key: value for key, value in settings.items() if key not in asking}
    reply = load(model, mitigation, always_on=always_on, url=url, **loading).ask(prompt, **asking)
    if as_json:
        route = (
            asdict(reply.route) if reply.route else dict.fromkeys(("routed", "score", "concept"))
        )
        options.print_json({"text": reply.text, "finish_reason": reply.finish_reason} | route)
    else:
        _print(reply)


def _print(reply: Generation) -> None:
    if route := reply.route:
        decision = "routed to the mitigation" if route.routed else "left to the base model"
        notice(f"The prompt was {decision} (score {route.score:.2f}).")
    options.print_text(reply.text)
    if reply.finish_reason == "length":
        notice(f"The reply was cut at {reply.completion_tokens} tokens; see --max-tokens.")
