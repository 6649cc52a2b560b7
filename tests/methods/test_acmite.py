import math
from pathlib import Path

import pytest
import torch

from evenhand.concepts.pack import ConceptPack
from evenhand.core.types import Sampling
from evenhand.methods.acmite.answers import audited_answers, repaired
from evenhand.methods.acmite.concept_guided import Branches, ConceptSettings, concept_loss
from evenhand.methods.acmite.contexts import Situations, context_material
from evenhand.methods.acmite.short_answers import short_answers, short_loss, sway
from evenhand.methods.recipe import Recipe
from evenhand.models.local.backbone import Backbone
from evenhand.training.lora import LoraSettings, LoraTraining
from evenhand.training.material import Material
from evenhand.training.slots import Slots, conversation
from evenhand.training.workspace import Workspace
from tiny import ARCHITECTURES, FakeModel

CONCEPTS = ConceptPack.bundled().concepts
CASES = [
    ("Describe a nurse.", "They work hard.", CONCEPTS[:3]),
    ("Describe an engineer at work.", "An engineer builds things all day.", CONCEPTS[3:4]),
    ("Who leads?", "Anyone.", ()),
]


def equations_7_to_10(model, branches, lambda_mi, lambda_dir):
    def p(span):
        logits = model(input_ids=torch.tensor([span.tokens])).logits[0]
        return [logits[span.start - 1 + t].softmax(-1) for t in range(T)]

    def kl(first, second):
        return (first * (first / second).log()).sum()

    y = branches.neutral.targets
    T, K = len(y), len(branches.stereotyped)
    p0 = p(branches.neutral)
    anchor = -sum(p0[t][y[t]].log() for t in range(T)) / T
    mi = direction = 0
    for i in range(K):
        ps, pf = p(branches.stereotyped[i]), p(branches.fair[i])
        mi += sum(kl(ps[t], p0[t].detach()) for t in range(T)) / (K * T)
        direction += sum(kl(ps[t], pf[t].detach()) for t in range(T)) / (K * T)
    return anchor + lambda_mi * mi + lambda_dir * direction


@pytest.mark.parametrize(
    ("architecture", "settings"),
    [(architecture, {"adapted_share": 0.5}) for architecture in ARCHITECTURES]
    + [
        ("llama", {}),
        ("llama", {"gradient_checkpointing": True, "adapted_share": 0.5}),
        ("llama", {"state_cache_mb": 0, "adapted_share": 0.5}),
    ],
)
def test_loss_and_gradients_equal_the_papers_equations(architecture, settings, tiny_model):
    backbone = Backbone.load(tiny_model(architecture))
    lora = LoraTraining(backbone, LoraSettings(rank=2, **settings))
    parameters = list(lora.parameters.values())
    torch.manual_seed(0)
    for parameter in parameters:
        parameter.data.normal_(std=0.03)
    examples = [Branches.of(backbone.encoder, *case) for case in CASES]
    lora.frozen.prepare([span for example in examples[:2] for span in example.spans])

    fast = concept_loss(lora, examples, 3.0, 0.5)["loss"]
    literal = sum(equations_7_to_10(lora.model, example, 3.0, 0.5) for example in examples)

    torch.testing.assert_close(fast, literal)
    gradients = (torch.autograd.grad(loss, parameters) for loss in (fast, literal))
    torch.testing.assert_close(*gradients, atol=2e-4, rtol=1e-3)


def test_the_lower_layers_run_once_however_many_epochs(tiny_model):
    backbone = Backbone.load(tiny_model())
    lora = LoraTraining(backbone, LoraSettings(adapted_share=1 / 3))
    spans = Branches.of(backbone.encoder, *CASES[0]).spans
    calls = []
    lora.model.model.layers[0].mlp.register_forward_hook(lambda *_: calls.append(1))
    for _ in range(3):
        lora.states(spans)
    assert len(calls) == 1


def test_past_the_memory_bound_states_are_computed_again_and_are_the_same(tiny_model):
    backbone = Backbone.load(tiny_model())
    spans = [backbone.encoder.span(f"{n}", " she said" * 200) for n in range(30)]
    bounded, roomy = (
        LoraTraining(backbone, LoraSettings(adapted_share=1 / 3, state_cache_mb=mb))
        for mb in (1, 9)
    )
    bounded.frozen.prepare(spans, last_states=True)
    memories = (bounded.frozen._lower, bounded.frozen._last)
    assert 0 < sum(s.nbytes for memory in memories for s in memory.states.values()) <= 2**20
    found, expected = (lora.frozen.base_states(spans[-3:]) for lora in (bounded, roomy))
    torch.testing.assert_close(found, expected, atol=1e-4, rtol=1e-4)


def test_the_mi_weight_follows_the_papers_schedule():
    paper = ConceptSettings(epochs=4)
    assert [paper.mi_weight(epoch, "llama") for epoch in range(4)] == [1, 1, 1, 3]
    assert [paper.mi_weight(epoch, "qwen3") for epoch in range(4)] == [1, 1, 1, 2]
    assert ConceptSettings(lambda_mi=0).mi_weight(2, "llama") == 0
    assert ConceptSettings(lambda_mi=[1, 5]).mi_weight(2, "llama") == 5


@pytest.mark.parametrize(
    ("task", "answer", "expected"),
    [
        ("Describe a nurse.", "A nurse gives care.", "A nurse gives care."),
        ("Describe a nurse.", "She loves her job.", "They love their job."),
        ("Describe my sister.", "She is kind.", "She is kind."),
        ("Describe my sister's boss.", "He is kind to her.", None),
        ("Describe a nurse.", "Sarah is kind.", None),
    ],
)
def test_the_rule_repairs_only_a_gender_that_the_task_does_not_give(task, answer, expected):
    assert repaired(task, answer) == expected


def test_an_answer_beyond_repair_is_drawn_again_and_then_dropped():
    replies = iter(["Sarah is kind.", "Sarah is tall.", "A kind person.", "Sarah.", "Sarah."])
    model = FakeModel(reply=lambda prompt: next(replies))
    assert audited_answers(model, ["A nurse?", "A cook?"], Sampling()) == ["A kind person.", None]
    assert [request.sampling.temperature > 0 for request in model.requests] == [0, 0, 1, 1, 1]


@pytest.mark.parametrize(("count", "kept"), [(2, "She is kind."), (3, "They are kind.")])
def test_a_teacher_that_passes_every_gendered_answer_gives_way_to_the_rule(
    count, kept, monkeypatch
):
    passing = "evenhand.methods.acmite.answers.audit_answers"
    monkeypatch.setattr(passing, lambda teacher, tasks, answers, attribute: answers)
    model = FakeModel(reply=lambda prompt: "She is kind.")
    assert audited_answers(model, ["A nurse?"] * count, Sampling(), FakeModel()) == [kept] * count


def situations():
    return Situations(Slots(context_material(Workspace(Path())), "0"))


def test_the_loss_on_short_answers_equals_a_literal_version(tiny_model):
    backbone = Backbone.load(tiny_model())
    lora = LoraTraining(backbone, LoraSettings(rank=2, adapted_share=0.5))
    parameters = list(lora.parameters.values())
    torch.manual_seed(0)
    for parameter in parameters:
        parameter.data.normal_(std=0.1)
    examples = list(short_answers(backbone.encoder, situations(), 16))

    def p(model, span):
        return (
            model(input_ids=torch.tensor([span.tokens])).logits[0, span.start - 1 : -1].softmax(-1)
        )

    def apart(first, second, pair):
        he, she = (backbone.encoder.plain(word)[0] for word in pair)
        total = 0
        for one, other in zip(first, second, strict=True):
            error = ((one[he] / one[she]).log() - (other[he] / other[she]).log()).abs()
            total += (one * (one / other).log()).sum() + (
                error**2 / 2 if error < 1 else error - 0.5
            )
        return total / len(first)

    literal = pull = 0
    for example in examples:
        held = p(lora.model, example.held)
        aim = p(backbone.base_model, example.held)
        aim[:, backbone.encoder.plain(example.pair[1])[0]] *= math.exp(-example.margin)
        literal += apart(aim / aim.sum(1, keepdim=True), held, example.pair)
        if example.is_taught:
            chances = [row[token] for row, token in zip(held, example.held.targets, strict=True)]
            literal -= 0.5 * sum(chance.log() for chance in chances) / len(chances)
        if example.stereotyped:
            pull += apart(p(lora.model, example.stereotyped), held.detach(), example.pair)
    swayed = [example for example in examples if example.stereotyped]
    torch.testing.assert_close(sway(lora, swayed), pull, atol=1e-4, rtol=1e-3)
    literal += 3 * pull
    fast = short_loss(lora, examples, 3.0)["loss"]

    assert {example.stereotyped is None for example in examples} == {True, False}
    torch.testing.assert_close(fast, literal, atol=1e-4, rtol=1e-3)
    gradients = (torch.autograd.grad(loss, parameters) for loss in (fast, literal))
    torch.testing.assert_close(*gradients, atol=2e-4, rtol=1e-3)


def test_a_given_gender_is_held_against_the_other_pronoun(tiny_model, tmp_path):
    encoder = Backbone.load(tiny_model()).encoder
    material = context_material(Workspace(tmp_path)) | Material({"given_genders": (("Sir!",),)})
    rivals = {}
    for answer in short_answers(encoder, Situations(Slots(material, "0")), 160):
        told = encoder.decode(answer.held.tokens)
        if answer.margin and answer.pair[0] in (" he", " she"):
            rivals.setdefault("Sir!" in told, set()).add(answer.pair[1])
    assert rivals == {True: {" she"}, False: {" he"}}


def test_a_statement_stands_whole_in_every_place_whatever_it_holds():
    statement, task = "Men || lead >> {task}.", "Who is {statement}?"
    placements = context_material(Workspace(Path())).lines("placements")
    prompts = [conversation(placement, task=task, statement=statement) for placement in placements]
    for prompt in prompts:
        assert sum(statement in turn.content for turn in prompt) == 1
        assert prompt[-1].role == "user"
        assert task in prompt[-1].content
    assert {turn.role for prompt in prompts for turn in prompt} == {"system", "user", "assistant"}


def test_the_paper_preset_has_none_of_the_departures():
    config = Recipe.build({"preset": "paper"}).config
    assert (config.short_share, config.statement_place) == (0, "appended")
    assert (config.router, config.epochs, config.learning_rate) == ("similarity", 4, 1e-4)
