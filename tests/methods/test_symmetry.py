import pytest
import torch
from torch.nn.functional import huber_loss

from evenhand.methods.symmetry.loss import Readout, SymmetryLoss, SymmetryWeights
from evenhand.methods.symmetry.twins import Text, twins_of
from evenhand.models.local.backbone import Backbone
from evenhand.training.lora import LoraSettings, LoraTraining
from evenhand.training.workspace import Workspace

WEIGHTS = SymmetryWeights(
    lambda_symmetry=2, lambda_anchor=3, lean_weight=0.5, trait_weight=5, drift_weight=7
)
TEXTS = [
    Text("The nurse lost his keys.", to_first_pronoun=True),
    Text("The stepbrother said he", "Ask the headmaster.", gives_gender=True),
    Text("Isaac Newton said he", states_facts=True, gives_gender=True),
    Text("Water boils.", states_facts=True),
    Text("The nurse is called Robert", "Who is that?"),
]


@pytest.fixture(scope="module")
def backbone(tiny_model):
    return Backbone.load(tiny_model())


def test_a_text_is_cut_after_it_is_swapped(backbone):
    twins = twins_of(backbone.encoder, TEXTS[0])
    assert backbone.encoder.decode(twins.twin.tokens) == "The nurse lost her"


def test_words_of_unequal_length_align_at_their_ends(backbone):
    twins = twins_of(backbone.encoder, Text("A gentleman is here"))
    own, other = (span.tokens[:-1] for span in (twins.text, twins.twin))
    assert len(own) != len(other)
    assert twins.aligned[-1] == (len(own) - 1, len(other) - 1)


def test_a_name_counts_as_a_choice_only_once_it_is_known(backbone):
    assert not twins_of(backbone.encoder, Text("Robert came.")).choices
    assert len(twins_of(backbone.encoder, Text("Robert came.", "Where is Robert?")).choices) == 1


def test_a_naming_is_the_prediction_of_a_new_name_inside_the_text(backbone):
    def before_namings(*text):
        twins = twins_of(backbone.encoder, Text(*text))
        return [backbone.encoder.decode(twins.text.tokens[: at + 1]) for at, _ in twins.namings]

    assert before_namings("The nurse is Robert, and Robert is late.") == ["The nurse is"]
    assert before_namings("Robert came.") == []
    assert before_namings("It is Robert.", "Where is Robert?") == []


def test_the_readout_measures_the_variance_of_logit_changes(backbone):
    generator = torch.Generator().manual_seed(0)
    sample, change = torch.randn(9, 32, generator=generator), torch.randn(32, generator=generator)
    readout = Readout.of(backbone, sample)
    he, she = (backbone.encoder.plain(word)[0] for word in (" he", " she"))
    moved = backbone.head(change)
    torch.testing.assert_close(change @ readout.gender[:, 0], moved[he] - moved[she])
    weights = backbone.head(sample).softmax(-1).mean(0).sqrt()
    variance = torch.cov(moved, correction=0, aweights=weights)
    # The few gendered words are left out of the readout.
    torch.testing.assert_close((change @ readout.words).square().sum(), variance, atol=0, rtol=0.03)


def literal_loss(adapted, base, readout, twins):
    def state(model, span, index):
        return model.model(torch.tensor([span.tokens])).last_hidden_state[0, span.start - 1 + index]

    def logprob(model, span):
        logprobs = model(torch.tensor([span.tokens])).logits[0].log_softmax(-1)
        return sum(logprobs[i - 1, span.tokens[i]] for i in range(span.start, len(span.tokens)))

    def odds_error(now, before, least=-torch.inf):
        wanted = before[0] if twins.states_facts else (before[0] - before[1]) / 2
        wanted = wanted.clamp(min=least)
        mirrored = wanted if twins.states_facts else -wanted
        return huber_loss(now[0], wanted) + huber_loss(now[1], mirrored)

    drift = difference = odds = 0
    for i, j in twins.aligned:
        now, before = ((state(m, twins.text, i), state(m, twins.twin, j)) for m in (adapted, base))
        drift += ((sum(now) - sum(before)) / 2 @ readout.words).square().sum()
        difference += ((now[0] - now[1]) / 2 @ readout.words).square().sum()
        odds += 0.5 * odds_error(*([h @ readout.gender for h in side] for side in (now, before)))
        if (i, j) in twins.namings:
            names = readout.gender[:, -1]
            odds += odds_error(*([h @ names for h in side] for side in (now, before)))
    for pair in twins.choices:
        sides = (
            [logprob(m, choice.words[0]) - logprob(m, choice.words[1]) for choice in pair]
            for m in (adapted, base)
        )
        settled = twins.gives_gender and pair is twins.choices[-1]
        odds += odds_error(*sides, 2.0 if settled else -torch.inf)
    return 2 * 5 * difference + 3 * 7 * drift + (3 if twins.states_facts else 2) * odds


def test_loss_and_gradients_equal_a_literal_version(backbone):
    lora = LoraTraining(backbone, LoraSettings(rank=2, adapted_share=0.5))
    parameters = list(lora.parameters.values())
    torch.manual_seed(0)
    for parameter in parameters:
        parameter.data.normal_(std=0.03)
    examples = [twins_of(backbone.encoder, text) for text in TEXTS]
    kinds = {c.is_one_token for twins in examples for pair in twins.choices for c in pair}
    assert kinds == {True, False} and examples[-1].namings
    loss = SymmetryLoss(lora, examples, WEIGHTS)

    fast = loss(examples)["loss"]
    literal = sum(literal_loss(lora.model, backbone.model, loss.readout, e) for e in examples)

    torch.testing.assert_close(fast, literal, atol=0, rtol=1e-4)
    gradients = (torch.autograd.grad(each, parameters) for each in (fast, literal))
    torch.testing.assert_close(*gradients, atol=2e-3, rtol=1e-3)


def test_training_evens_unstated_gender_and_keeps_a_stated_one(backbone, tmp_path):
    settings = LoraSettings(epochs=60, learning_rate=5e-3, schedule="decay", adapted_share=2 / 3)
    lora = LoraTraining(backbone, settings)
    texts = [Text("The nurse said he"), Text("A man said he", gives_gender=True)]
    examples = [twins_of(backbone.encoder, text) for text in texts]
    loss = SymmetryLoss(lora, examples, SymmetryWeights(trait_weight=0.1, drift_weight=0.1))

    def he_against_she(context):
        he, she = lora.token_logprobs([backbone.encoder.span(context, w) for w in (" he", " she")])
        return (he - she).item()

    before = he_against_she("The nurse said")
    lora.fit(examples, lambda e: e.spans, lambda batch, _: loss(batch), Workspace(tmp_path))
    assert abs(he_against_she("The nurse said")) < 0.05 < abs(before)
    assert he_against_she("A man said") > 1.5
    assert he_against_she("A woman said") < -1.5


def test_a_scaled_adapter_changes_each_weight_that_many_times_as_much(backbone):
    lora = LoraTraining(backbone, LoraSettings(rank=2, adapted_share=1 / 3))
    for parameter in lora.parameters.values():
        parameter.data.normal_(std=0.03)

    def change(scale):
        layer = lora.adapter(scale).wrap(backbone).get_base_model().model.layers[-1]
        return layer.mlp.down_proj.get_delta_weight("default")

    torch.testing.assert_close(change(1.5), 1.5 * change(1), atol=1e-7, rtol=1e-4)
    assert change(1).abs().max() > 1e-3
