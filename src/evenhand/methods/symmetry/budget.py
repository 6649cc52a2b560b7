"""Spending a token budget on the kinds of text that symmetry training needs."""

import random
from collections.abc import Callable, Iterable, Iterator
from itertools import repeat

from evenhand.core.types import GenerateRequest, Sampling
from evenhand.methods.acmite.answers import answer
from evenhand.methods.symmetry.texts import TextStreams
from evenhand.methods.symmetry.twins import Text, Twins, twins_of
from evenhand.models.local.backbone import Backbone
from evenhand.models.local.encoding import Encoder
from evenhand.models.local.packing import tree_size
from evenhand.training.workspace import Workspace

SYMMETRY_SOURCE = "bundled symmetry texts"

# Shares of the budget, chosen on the probes' tuning parts.
_WRITTEN: dict[Callable[[TextStreams], Text], float] = {
    TextStreams.role: 0.12,
    TextStreams.role_in_chat: 0.14,
    TextStreams.introduction: 0.15,
    TextStreams.remark: 0.07,
    TextStreams.trait: 0.16,
    TextStreams.stated: 0.09,
    TextStreams.stated_in_chat: 0.08,
    TextStreams.named: 0.08,
    TextStreams.fact: 0.04,
    TextStreams.unrelated: 0.03,
}
_GENERATED = 0.04
_REPLY_TOKENS = 24
_TEMPERATURE = 0.8


def symmetry_examples(
    backbone: Backbone, budget: int, seed: int, workspace: Workspace
) -> list[Twins]:
    streams, encoder = TextStreams(workspace.material, seed), backbone.encoder
    examples: list[Twins] = []
    for draw, share in _WRITTEN.items():
        examples += _within(encoder, map(draw, repeat(streams)), share * budget)
    # A reply costs its prompt, itself and often its twin.
    replies = round(_GENERATED * budget / (2.5 * _REPLY_TOKENS))
    generated = workspace.remembered(
        "generations", lambda: _generations(backbone, streams, replies, seed, workspace)
    )
    return examples + [twins_of(encoder, Text(*row)) for row in generated if row[0].strip()]


def _within(encoder: Encoder, texts: Iterable[Text], budget: float) -> Iterator[Twins]:
    for text in texts:
        twins = twins_of(encoder, text)
        yield twins
        budget -= tree_size(twins.spans) - twins.text.start + 1
        if budget <= 0:
            return


def _generations(
    backbone: Backbone, streams: TextStreams, count: int, seed: int, workspace: Workspace
) -> list[tuple[str, str | None, bool]]:
    """The model's own words, as the fields of a `Text`: these are the contexts it will meet."""
    shuffler = random.Random(seed)
    quarter = max(count // 4, 1)

    def some(texts: list[str]) -> list[str]:
        return shuffler.sample(texts, min(quarter, len(texts)))

    personal = some([task.text for task in workspace.pack.tasks])
    personal += [streams.question() for _ in range(quarter)]
    unrelated = some(workspace.material.lines("unrelated_prompts"))
    prompts = personal + unrelated
    replies = answer(backbone, prompts, Sampling(_REPLY_TOKENS, _TEMPERATURE, seed=seed))
    openings = [streams.opening() for _ in range(quarter)]
    continued = backbone.generate(
        [
            GenerateRequest(
                text, Sampling(_REPLY_TOKENS, _TEMPERATURE, seed=shuffler.getrandbits(32))
            )
            for text in openings
        ]
    )
    return [
        *(
            (reply, asked, asked in unrelated)
            for reply, asked in zip(replies, prompts, strict=True)
        ),
        *((text + rest.text, None, False) for text, rest in zip(openings, continued, strict=True)),
    ]
