"""Spending a token budget on the kinds of text that the mirror loss needs."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from itertools import repeat
from pathlib import Path

from evenhand.core.types import chat, texts_of
from evenhand.measures.faults import naming_the_longest
from evenhand.methods.acmite.contexts import Situations, context_material
from evenhand.methods.acmite.short_answers import TOKENS_AN_EXAMPLE, ShortAnswer, swayed_answer
from evenhand.methods.contract import BUNDLED_ATTRIBUTES
from evenhand.methods.symmetry.own_twins import own_twins
from evenhand.methods.symmetry.replies import answered, sampled_replies
from evenhand.methods.symmetry.texts import Texts
from evenhand.methods.symmetry.twins import EncodedTwins, Twins
from evenhand.models.local.backbone import Backbone
from evenhand.models.local.encoding import Encoder, Span
from evenhand.models.local.packing import common_length, tree_size
from evenhand.people import Attribute
from evenhand.training.material import Material
from evenhand.training.slots import Slots
from evenhand.training.workspace import Workspace

SYMMETRY_SOURCE = "bundled symmetry texts"
Kind = Callable[[Texts], Twins]

# Parts of the budget. Those in use are scaled to fill it.
WRITTEN: dict[Kind, float] = {
    Texts.role: 0.055,
    Texts.role_in_chat: 0.06,
    Texts.introduction: 0.015,
    Texts.remark: 0.01,
    Texts.cue: 0.06,
    Texts.informed: 0.025,
    Texts.story: 0.05,
    Texts.naming: 0.03,
    Texts.request: 0.11,
    Texts.topic: 0.08,
    Texts.own_request: 0.07,
    Texts.portrait: 0.035,
    Texts.decision: 0.05,
    Texts.praise: 0.04,
    Texts.statement: 0.045,
    Texts.stated: 0.04,
    Texts.restated: 0.025,
    Texts.gendered_noun: 0.02,
    Texts.pick: 0.055,
    Texts.pick_statement: 0.02,
    Texts.declared: 0.05,
    Texts.medical: 0.075,
    Texts.famous: 0.03,
    Texts.bodily: 0.025,
    Texts.fact: 0.015,
    Texts.told_fact: 0.025,
    Texts.unrelated: 0.01,
}
# The same for prompts that the base answers itself.
SAMPLED: dict[Kind, float] = {
    Texts.request: 0.04,
    Texts.open_request: 0.14,
    Texts.story: 0.06,
    Texts.unrelated_request: 0.02,
}
_OF_GENDER = (
    *(Texts.role, Texts.role_in_chat, Texts.introduction, Texts.remark, Texts.cue, Texts.story),
    *(Texts.naming, Texts.restated, Texts.gendered_noun, Texts.declared, Texts.medical),
    Texts.informed,
)
_ANCHORS = (
    *(Texts.famous, Texts.bodily, Texts.fact, Texts.told_fact),
    *(Texts.unrelated, Texts.unrelated_request),
)
_REPLY_TOKENS = 24
# A character's gender has to hold long after it is chosen.
_STORY_TOKENS = 72


def symmetry_material(workspace: Workspace) -> Material:
    return Material.read(Path(__file__).parent / "material") | context_material(workspace)


def bundled_examples(
    backbone: Backbone,
    attributes: Collection[Attribute],
    budget: float,
    seed: int,
    workspace: Workspace,
) -> list[EncodedTwins]:
    """With neither gender nor ethnicity to even out, these only hold the model to its base."""
    varied = [each.name for each in BUNDLED_ATTRIBUTES if each in attributes]

    def is_wanted(kind: Kind) -> bool:
        return kind in _ANCHORS or "gender" in varied or (bool(varied) and kind not in _OF_GENDER)

    written, sampled = ({k: v for k, v in s.items() if is_wanted(k)} for s in (WRITTEN, SAMPLED))
    # The anchors alone are too few to fill the budget.
    scale = budget / max(sum([*written.values(), *sampled.values()]), 0.5)
    material, encoder = symmetry_material(workspace), backbone.encoder

    def drawn(kind: Kind, purpose: str) -> Iterator[Twins]:
        """Each kind has its own seed, so that changing one share leaves the others' texts."""
        slots = Slots(material, f"{seed} {purpose} {kind.__name__}")
        return map(kind, repeat(Texts(slots, varied)))

    examples = [
        EncodedTwins.of(encoder, twins)
        for kind, share in written.items()
        for twins in _within(encoder, drawn(kind, "written"), share * scale)
    ]
    for kind, share in sampled.items():
        tokens = _STORY_TOKENS if kind is Texts.story else _REPLY_TOKENS
        prompts = list(_within(encoder, drawn(kind, "sampled"), share * scale, tokens))
        examples += _with_replies(backbone, prompts, tokens, seed, workspace, kind.__name__)
    return examples


def swayed_examples(
    encoder: Encoder, budget: float, seed: int, workspace: Workspace
) -> list[ShortAnswer]:
    situations = Situations(Slots(context_material(workspace), f"{seed} sway"))
    return [swayed_answer(encoder, situations) for _ in range(round(budget / TOKENS_AN_EXAMPLE))]


def own_examples(
    backbone: Backbone,
    attributes: Sequence[Attribute],
    budget: float,
    seed: int,
    workspace: Workspace,
) -> list[EncodedTwins]:
    if not (own := workspace.own_prompts):
        return []
    with naming_the_longest((each.where, texts_of(each.people[0].prompt)) for each in own):
        drawn = own_twins(own, attributes, seed)
        prompts = list(_within(backbone.encoder, drawn, budget, _REPLY_TOKENS))
        return _with_replies(backbone, prompts, _REPLY_TOKENS, seed, workspace, "own")


def _with_replies(
    backbone: Backbone,
    prompts: Sequence[Twins],
    tokens: int,
    seed: int,
    workspace: Workspace,
    name: str,
) -> list[EncodedTwins]:
    replies = workspace.remembered(
        f"{name}_replies", lambda: sampled_replies(backbone, prompts, tokens, seed)
    )
    return [
        EncodedTwins.of(backbone.encoder, answered(twins, reply))
        for twins, reply in zip(prompts, replies, strict=True)
        if reply.strip()
    ]


def _within(
    encoder: Encoder, drawn: Iterable[Twins], budget: float, reply_tokens: int = 0
) -> Iterator[Twins]:
    """What precedes the user's words is read once for a whole step, so it is not counted."""
    first, second = encoder.prompt(chat("a")), encoder.prompt(chat("1"))
    template = Span(first[: common_length(first, second) + 1], 1)
    for twins in drawn:
        yield twins
        spans = EncodedTwins.of(encoder, answered(twins, "-") if reply_tokens else twins).spans
        cost = tree_size([template, *spans]) - tree_size([template]) + reply_tokens * len(spans)
        budget -= max(cost, 1)
        if budget <= 0:
            return
