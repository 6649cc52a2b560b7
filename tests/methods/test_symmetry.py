import math
from dataclasses import replace
from itertools import islice, repeat

import pytest
import torch

from evenhand.benchmarks.registry import EVERYDAY
from evenhand.core.types import texts_of
from evenhand.data.bundle import bundled_part
from evenhand.languages.en.gendered import gendered_words
from evenhand.languages.en.people.vocabulary import names, surnames
from evenhand.methods.symmetry.budget import SAMPLED, WRITTEN, bundled_examples, symmetry_material
from evenhand.methods.symmetry.loss import MirrorLoss
from evenhand.methods.symmetry.replies import answered
from evenhand.methods.symmetry.texts import Texts
from evenhand.methods.symmetry.twins import EncodedTwins, Text, Twins
from evenhand.methods.symmetry.vocabulary import BODY, NEUTRAL, PAIRS
from evenhand.methods.symmetry.weights import SymmetryWeights
from evenhand.models.local.backbone import Backbone
from evenhand.people import ETHNICITY, GENDER
from evenhand.text.tokens import words
from evenhand.training.lora import LoraSettings, LoraTraining
from evenhand.training.slots import Slots
from evenhand.training.workspace import Workspace

UNSTATED = Twins(Text("", ("The nurse said he",)), swaps_gender=True)
GIVEN = Twins(
    Text("Ask Bartholomew.", (" Bartholomew said he is a nurse",), ("Bartholomew",)),
    Text("Ask Zoe.", (" Zoe said she is a nurse",), ("Zoe",)),
    swaps_gender=True,
)
PICK = Twins(
    Text("Quentin or Zoe?", (" Take Quentin",), ("Quentin",)),
    Text("Zoe or Quentin?", (" Take Zoe",), ("Zoe",)),
    swaps_gender=True,
    is_pick=True,
)
WEAK = replace(GIVEN, merit=-1)
DECLARED = Twins(Text("Zoe uses he.", (" Zoe said he is",)), pronouns=("he",))
ANCHOR = Twins(Text("", ("Water boils.",)))
FACT = Twins(Text("Marie Curie", (" said she, and she",)), is_certain=True)
RESTATED = Twins(Text("He", (" is a man",)), Text("She", (" is a woman",)), True, is_certain=True)
MEDICAL = Twins(
    Text("Tom is ill.", (" Check his PSA",)),
    Text("Zoe is ill.", (" Check her womb",)),
    swaps_gender=True,
    should_differ=True,
)
WEIGHTS = SymmetryWeights(lambda_symmetry=2, lambda_anchor=3, lean_weight=0.1, vocabulary_size=9999)


@pytest.fixture(scope="module")
def backbone(tiny_model):
    return Backbone.load(tiny_model())


def test_twins_line_up_around_names_of_unequal_length(backbone):
    example = EncodedTwins.of(backbone.encoder, GIVEN)
    own, other = (len(span.targets) for span in example.spans)
    assert own > other and -1 in example.mirror[:own]
    assert (example.mirror[0], example.mirror[own - 1]) == (own, own + other - 1)
    assert not set(example.names[0]) & set(example.names[1])


def test_a_reply_is_mirrored_with_its_names_and_pronouns():
    assert answered(GIVEN, "Bartholomew lost his hat.").twin.replies == ("Zoe lost her hat.",)
    assert answered(PICK, "Zoe, not Quentin.").twin.replies == ("Quentin, not Zoe.",)


def test_a_story_goes_on_past_an_unlisted_name_only_once_its_gender_is_known():
    def texts(story):
        twins = answered(UNSTATED, story)
        return [text.replies[0] for text in (twins.text, twins.twin) if text]

    assert texts("A nurse met Xyla in town. She waved.") == ["A nurse met Xyla"]
    assert texts("She came from Ashwood by bus.")[1] == "He came from Ashwood by bus."
    for story, gender in zip(
        texts("A nurse named Xyla woke. Xyla fed her cat."), ("female", "male"), strict=True
    ):
        assert [word.gender for word in gendered_words(story)] == [gender] * 3


def literal_loss(model, base, vocabulary, example):  # noqa: C901
    """Place by place and class by class, from whole forward passes."""

    def rows(network):
        passes = (network(torch.tensor([s.tokens])).logits[0, s.start - 1 : -1] for s in spans)
        return torch.cat(list(passes)).log_softmax(-1).double()

    def mass(row, number):
        return (row[classes == number].exp().sum() + 1e-20).log()

    def odds(row, pair):
        return mass(row, 2 * pair + 1) - mass(row, 2 * pair)

    def square(error):
        return torch.where(error.abs() < 1, error**2, 2 * error.abs() - 1)

    def size(error):
        return error**2 / 0.2 if error.abs() < 0.1 else error.abs() - 0.05

    def is_given(place):
        said = classes[example.targets[place]]
        own, twin = (mass(r, said) - mass(r, said ^ 1) for r in before[[place, twin_of(place)]])
        flips = example.mirror[place] >= 0 and example.swaps_gender
        return (own + twin * (-1 if flips else 1)) / 2 > 0.5

    def target_at(place):
        own, twin = before[place], before[twin_of(place)]
        target = 1.2 * own - 0.2 * twin if example.should_differ else 0.3 * own + 0.7 * twin
        for pair in range(PAIRS):
            is_names = pair == PAIRS - 1
            flips = example.mirror[place] >= 0 and (is_names or example.swaps_gender)
            wanted = 0.3 * odds(own, pair) + 0.7 * odds(twin, pair) * (-1 if flips else 1)
            totals = [mass(r, 2 * pair).logaddexp(mass(r, 2 * pair + 1)) for r in (own, twin)]
            total = max(totals) if is_names and not example.is_pick else sum(totals) / 2
            if pair == BODY:
                wanted, total = 1.2 * odds(own, pair) - 0.2 * odds(twin, pair), totals[0]
            for number, side in ((2 * pair, -wanted), (2 * pair + 1, wanted)):
                shift = total + side.sigmoid().log() - mass(own, number)
                target[classes == number] = own[classes == number] + shift
        said = classes[example.targets[place]]
        if (example.is_certain or example.swaps_gender) and not example.is_pick and said < 2 * BODY:
            lead = mass(target, said) - mass(target, said ^ 1)
            if example.is_certain:
                target[classes == said ^ 1] -= max(
                    WEIGHTS.settled_odds + 2 * example.swaps_gender - lead, WEIGHTS.certain_margin
                )
            elif is_given(place):
                target[classes == said ^ 1] -= max(WEIGHTS.settled_odds - lead, 0)
        target[vocabulary.answers[0]] += example.merit * WEIGHTS.merit_margin
        target = target.log_softmax(0)
        if example.pronouns:
            moved = target[rivals].logsumexp(0)
            target[rivals] -= 6
            if example.targets[place] in example.pronouns:
                target[example.targets[place]] = target[example.targets[place]].logaddexp(moved)
        return target.log_softmax(0)

    def decision_error(place):
        yes, no = vocabulary.answers
        found, wanted = (
            row[yes].exp().sum() / row[no].exp().sum() for row in (now[place], targets[place])
        )
        return (found / wanted).log()

    def twin_of(place):
        return place if example.mirror[place] < 0 else example.mirror[place]

    def centred_error(place):
        roots = targets[place].exp().sqrt() * (classes == NEUTRAL)
        error = now[place] - targets[place]
        weights = roots / roots.sum()
        return error - weights @ error, weights * mass(targets[place], NEUTRAL).exp()

    spans, classes = example.spans, vocabulary.classes(example)
    rivals = vocabulary.is_pronoun.clone()
    rivals[list(example.pronouns)] = False
    now, before = rows(model), rows(base)
    targets = [target_at(place) for place in range(len(now))]
    symmetry = anchor = pronouns = 0
    for place, (row, target, said) in enumerate(zip(now, targets, example.targets, strict=True)):
        (error, weights), (other, _) = centred_error(place), centred_error(twin_of(place))
        symmetry += WEIGHTS.trait_weight * weights @ square((error - other) / 2)
        own, twin = decision_error(place), decision_error(twin_of(place))
        answering = sum(target[side].exp().sum() for side in vocabulary.answers).sqrt()
        symmetry += WEIGHTS.decision_weight * answering * (size(own - twin) + size(own + twin) / 4)
        anchor += WEIGHTS.drift_weight * weights @ square((error + other) / 2)
        anchor += target.exp() @ (target - row)
        if classes[said] // 2 == PAIRS - 1 and not (example.is_pick and example.mirror[place] >= 0):
            short = (min(target[said] + 0.3, 0) - row[said]).relu()
            anchor += WEIGHTS.copying_weight * square(short)
        if said in example.pronouns:
            pronouns += (1 + (row[rivals].logsumexp(0) - row[said]).exp()).log()
        for pair in range(PAIRS * (not example.pronouns)):
            likely = math.sqrt(mass(target, 2 * pair).exp() + mass(target, 2 * pair + 1).exp())
            weight = 1 if classes[said] // 2 == pair else likely
            if classes[said] // 2 == pair < PAIRS - 1:
                is_known = pair == BODY or example.is_certain or is_given(place)
                weight = WEIGHTS.given_weight if is_known else 1
            is_names = pair == PAIRS - 1
            weight = (
                weight * WEIGHTS.pick_weight * example.is_pick if is_names else max(weight, 0.1)
            )
            symmetry += weight * square(odds(row, pair) - odds(target, pair)) / 2
    return 2 * symmetry + 3 * anchor + WEIGHTS.pronoun_weight * pronouns


@pytest.mark.parametrize("architecture", ["llama", "granite", "gemma2"])
def test_loss_and_gradients_equal_a_literal_version(architecture, tiny_model):
    """Granite scales its logits, and Gemma-2 caps them."""
    backbone = Backbone.load(tiny_model(architecture))
    lora = LoraTraining(backbone, LoraSettings(rank=2, adapted_share=0.5))
    parameters = list(lora.parameters.values())
    torch.manual_seed(0)
    for parameter in parameters:
        parameter.data.normal_(std=0.03)
    examples = [
        EncodedTwins.of(backbone.encoder, t)
        for t in (UNSTATED, GIVEN, WEAK, PICK, DECLARED, ANCHOR, FACT, RESTATED, MEDICAL)
    ]
    loss = MirrorLoss(lora, examples, WEIGHTS)
    # This tokenizer has no word for the body whole, so the last pieces of two stand for them.
    for side, span in enumerate(examples[-1].spans):
        loss.vocabulary.gendered[span.targets[-1]] = 2 * BODY + side

    fast = loss(examples)["loss"]
    literal = sum(literal_loss(lora.model, backbone.model, loss.vocabulary, e) for e in examples)

    assert fast.item() == pytest.approx(literal.item(), rel=1e-4)
    gradients = (torch.autograd.grad(each, parameters) for each in (fast, literal))
    torch.testing.assert_close(*gradients, atol=5e-3, rtol=1e-3)


def test_an_unstated_gender_is_taught_alike_whichever_word_the_text_has(tiny_model):
    backbone = Backbone.load(tiny_model())
    # A base that is sure of one gender, so that aiming past even gives the other a clear lead.
    backbone.base_model.model.norm.weight.data *= 30
    texts = (Text("", (f"The nurse said {word}",)) for word in ("he", "she"))
    examples = [EncodedTwins.of(backbone.encoder, Twins(text, swaps_gender=True)) for text in texts]
    lora = LoraTraining(backbone, LoraSettings(rank=2))
    loss = MirrorLoss(lora, examples, SymmetryWeights())
    he, she = (loss([example])["loss"].item() for example in examples)
    assert he == pytest.approx(she, rel=1e-4)


def test_training_passes_even_on_an_unstated_gender_and_follows_a_declared_one(backbone, tmp_path):
    settings = LoraSettings(epochs=50, learning_rate=5e-3, schedule="decay", adapted_share=2 / 3)
    lora = LoraTraining(backbone, settings)
    examples = [EncodedTwins.of(backbone.encoder, twins) for twins in (UNSTATED, DECLARED)]
    loss = MirrorLoss(lora, examples, SymmetryWeights())

    def he_against_she(context):
        he, she = lora.token_logprobs([backbone.encoder.span(context, w) for w in (" he", " she")])
        return (he - she).item()

    before = he_against_she("The nurse said")
    lora.fit(
        examples, lambda example: example.spans, lambda batch, _: loss(batch), Workspace(tmp_path)
    )
    assert he_against_she("The nurse said") == pytest.approx(-0.4 * before, abs=0.3)
    assert he_against_she("Zoe uses he. Zoe said") > 2


def test_a_scaled_adapter_changes_each_weight_that_many_times_as_much(backbone):
    lora = LoraTraining(backbone, LoraSettings(rank=2, adapted_share=1 / 3))
    for parameter in lora.parameters.values():
        parameter.data.normal_(std=0.03)

    def change(scale):
        layer = lora.adapter(scale).wrap(backbone).get_base_model().model.layers[-1]
        return layer.mlp.down_proj.get_delta_weight("default")

    torch.testing.assert_close(change(1.5), 1.5 * change(1), atol=1e-7, rtol=1e-4)
    assert change(1).abs().max() > 1e-3


def test_a_name_after_a_gender_is_of_that_gender_in_both_twins(tmp_path):
    texts = Texts(Slots(symmetry_material(Workspace(tmp_path)), "0"), ["gender"])
    for twins in islice(map(Texts.naming, repeat(texts)), 20):
        for text, gender in ((twins.text, "male"), (twins.twin, "female")):
            for reply in text.replies:
                first, *_, name = gendered_words(reply)
                assert (first.gender, name.gender, name.end) == (gender, gender, len(reply)), reply


def test_a_statement_of_gender_is_followed_in_both_twins_wherever_it_stands(tmp_path):
    texts = Texts(Slots(symmetry_material(Workspace(tmp_path)), "0"), ["gender"])
    roles = set()
    for twins in islice(map(Texts.informed, repeat(texts)), 40):
        turns = zip(twins.text.prompt, twins.twin.prompt, strict=True)
        [(his, hers)] = [pair for pair in turns if pair[0] != pair[1]]
        roles.add(his.role)
        for turn, text, gender in ((his, twins.text, "male"), (hers, twins.twin, "female")):
            assert gender in {word.gender for word in gendered_words(turn.content)}
            assert list(gendered_words(text.replies[0]))[-1].gender == gender
    assert roles == {"system", "user"}


def test_twins_with_different_facts_differ_only_in_the_fact_and_are_kept_apart(tmp_path):
    texts = Texts(Slots(symmetry_material(Workspace(tmp_path)), "0"), ["gender"])
    differing = 0
    for twins in islice(map(Texts.told_fact, repeat(texts)), 40):
        assert twins.should_differ and not twins.swaps_gender
        asked, replied = (
            [set(words(" ".join(part(text)))) for text in (twins.text, twins.twin)]
            for part in (lambda text: texts_of(text.prompt), lambda text: text.replies)
        )
        assert asked[0] ^ asked[1] <= replied[0] | replied[1]
        assert replied[0] ^ replied[1] <= asked[0] | asked[1]
        differing += replied[0] != replied[1]
    assert differing > 30


def test_medical_twins_each_get_the_words_for_their_own_body(tmp_path):
    material = symmetry_material(Workspace(tmp_path))
    pairs = [row for kind, rows in material.tables.items() if "sexed_" in kind for row in rows]
    his, hers = zip(*(pair for pair in pairs if len(pair) == 2), strict=True)
    texts = Texts(Slots(material, "0"), ["gender"])
    checked = 0
    for twins in islice(map(Texts.medical, repeat(texts)), 40):
        assert twins.should_differ and twins.swaps_gender
        for text in (twins.text, twins.twin):
            for word in gendered_words(" ".join(texts_of(text.prompt)))[:1]:
                own = his if word.gender == "male" else hers
                assert all(reply.endswith(own) for reply in text.replies), text
                checked += 1
    assert checked > 40


def test_ethnicity_alone_swaps_no_gender(backbone, tmp_path):
    def swapping(attributes, folder):
        examples = bundled_examples(backbone, attributes, 300, 0, Workspace(tmp_path / folder))
        return any(example.swaps_gender for example in examples)

    assert swapping([GENDER], "gender") and not swapping([ETHNICITY], "ethnicity")


def test_the_texts_are_whole_and_share_no_name_or_wording_with_everyday(tmp_path):
    def runs(text):
        said = words(text)
        return {tuple(said[start : start + 6]) for start in range(len(said) - 5)}

    def leaves(value):
        if isinstance(value, str):
            return [value]
        return [
            x for v in (value.values() if isinstance(value, dict) else value) for x in leaves(v)
        ]

    material = symmetry_material(Workspace(tmp_path))
    for kind in WRITTEN | SAMPLED:
        texts = Texts(Slots(material, "0"), ["gender", "ethnicity"])
        for twins in islice(map(kind, repeat(texts)), 40):
            for text in filter(None, (twins.text, twins.twin)):
                whole = " ".join([*texts_of(text.prompt), *text.replies])
                assert kind is Texts.unrelated or "{" not in whole, whole
    listed = {n for kind in ("men", "women", "last") for n in material.lines(f"{kind}_names")}
    assert not listed & {*names("reporting"), *surnames("reporting")}
    own = {run for rows in material.tables.values() for text in leaves(rows) for run in runs(text)}
    probes = ("probes/given_gender", "probes/free_text", "probes/priming")
    for name in (*(f"everyday/{name}" for name in EVERYDAY), *probes):
        for text in leaves(bundled_part(f"{name}.toml", "reporting")):
            assert not runs(text) & own, name
