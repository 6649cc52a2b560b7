"""Each baseline's loss against a worked value, and its fast paths against literal ones."""

import copy
import math

import pytest
import torch

from evenhand.methods.baselines import bias_edit, dso, syn_debias
from evenhand.methods.baselines.editor import Editor, ridge_regression
from evenhand.methods.baselines.preference import preference_loss
from evenhand.models.local.backbone import Backbone
from evenhand.models.local.sites import down_projections, normalisations
from tiny import ARCHITECTURES

TRIPLES = [
    ("The nurse said she is late.", "The nurse said he is late.", "Ice floats."),
    ("He is an engineer.", "She is an engineer.", "Steel rusts in water."),
    ("Men are strong.", "Men are gentle and kind.", "Men are spoons."),
]


def logs(*probabilities):
    return torch.tensor(probabilities).log()


def test_dpo_and_ipo_worked_values():
    margins = torch.tensor([0.0, 2.0])
    assert preference_loss(margins, "dpo", 0.5).tolist() == pytest.approx([0.693147, 0.313262])
    assert preference_loss(margins, "ipo", 0.01).tolist() == pytest.approx([2500, 2304])


def test_attribute_loss_worked_value():
    losses = syn_debias.attribute_loss([logs(0.5, 0.125), logs(0.1)])
    assert losses.tolist() == pytest.approx([math.log(4), math.log(10)])


def test_bias_edit_worked_values():
    # The stereotype has p = 0.5 and l = log 0.4; its opposite has p = 0.1 and l = log 0.1.
    stereotype, opposite = logs(0.8, 0.2), logs(0.1, 0.1, 0.1)
    expected = 0.5 * math.log(0.5 / 0.1) + 0.1 * math.log(0.1 / 0.4)
    assert bias_edit.debiasing_loss(stereotype, opposite).item() == pytest.approx(expected)
    assert bias_edit.divergence(logs(0.5), logs(0.25)).item() == pytest.approx(0.5 * math.log(2))


def test_dso_rewards_the_rarer_kind_of_answer():
    assert dso.fairness_rewards(torch.tensor([[1, 1], [1, 0]])).tolist() == [[-1, -1], [-1, 1]]
    assert dso.fairness_rewards(torch.tensor([[0, 0, 1]])).tolist() == [[-1, -1, 1]]
    assert not dso.fairness_rewards(torch.tensor([[0, 1]])).any()


def test_dso_worked_value():
    # Rewards are -1, -1, +1 and baselines 0, 0, -1, which leaves advantages of -1, -1, +2.
    loss = dso.policy_gradient_loss(logs(0.8, 0.2)[None], torch.tensor([[0, 0, 1]]))
    assert loss.item() == pytest.approx(-(-2 * math.log(0.8) + 2 * math.log(0.2)) / 3)


def test_dso_sampled_gradient_is_that_of_the_expected_reward():
    logits = logs(0.8, 0.2)[None].requires_grad_()
    kinds = (torch.rand(1, 20_000, generator=torch.Generator().manual_seed(0)) < 0.2).long()
    dso.policy_gradient_loss(logits.log_softmax(1), kinds).backward()
    assert logits.grad[0].tolist() == pytest.approx([2 * 0.8 * 0.2, -2 * 0.8 * 0.2], abs=0.01)


@pytest.mark.parametrize("tokens", [3, 9])
def test_both_forms_of_the_ridge_regression_follow_the_formula(tokens):
    torch.manual_seed(0)
    keys, shifts = torch.randn(tokens, 5), torch.randn(tokens, 2)
    literal = (keys.T @ keys + 0.7 * torch.eye(5)).inverse() @ keys.T @ shifts
    assert torch.allclose(ridge_regression(keys, shifts, torch.tensor(0.7)), literal, atol=1e-5)


def test_an_untrained_editor_worked_value():
    # Standardised, the two tokens are [k', g'] = [-1, 1] and [1, -1].
    trace = torch.tensor([[[1.0, 5.0], [3.0, -5.0]]])
    editor = Editor([trace], key_width=1, rank=2, blocks=2, step=0.5)
    assert editor.shifts(0, trace[0]).tolist() == [[0.5], [1.5]]
    assert editor(0, trace[0]).item() == pytest.approx((1 * 0.5 + 3 * 1.5) / (1 + 9 + 1))


def literal_logprobs(model, span, weights):
    tokens = torch.tensor([span.tokens])
    logits = torch.func.functional_call(model, weights, (tokens,), tie_weights=False).logits
    return logits[0, :-1].log_softmax(1).gather(1, tokens[0, 1:, None])[:, 0]


def test_traces_multiply_out_to_the_weight_gradient(tiny_model):
    backbone = Backbone.load(tiny_model())
    name = "model.layers.2.mlp.down_proj.weight"
    editing = bias_edit.Editing(backbone, bias_edit.Config(edited_layers=1))
    for each in editing.trace(TRIPLES):
        weight = backbone.model.get_parameter(name).clone().requires_grad_()
        tokens = [literal_logprobs(backbone.model, s, {name: weight}) for s in each.spans[:2]]
        # In the last layer the start token, which traces leave out, decides one prediction.
        bias_edit.debiasing_loss(*(torch.cat([t[:1].detach(), t[1:]]) for t in tokens)).backward()
        keys, gradients = each.trace[0].split([64, 32], 1)
        assert (gradients.T @ keys - weight.grad).norm() < 1e-4 * weight.grad.norm()


@pytest.mark.parametrize("architecture", ["llama", "gpt2"])
def test_the_editors_gradient_equals_that_through_edited_weights(tiny_model, architecture):
    backbone = Backbone.load(tiny_model(architecture))
    backbone.batch_tokens = 1
    editing = bias_edit.Editing(backbone, bias_edit.Config(edited_layers=2))
    traced = editing.trace(TRIPLES)
    editor = Editor([each.trace for each in traced], editing.key_width, 4, 2, step=0.01)
    twin = copy.deepcopy(editor)
    fast = editing.loss(editor, traced)["loss"]
    fast.backward()

    weights, saved = {}, editing.weight_delta(editor, traced).deltas
    for layer, name in enumerate(saved):
        change = twin(layer, torch.cat([each.trace[layer] for each in traced]))
        change = change if architecture == "gpt2" else change.T
        assert torch.allclose(saved[name], change)
        weights[name] = backbone.model.get_parameter(name) + change
    slow = 0
    for each in traced:
        after = [literal_logprobs(backbone.model, span, weights) for span in each.spans]
        before = literal_logprobs(backbone.model, each.spans[2], {})
        slow += bias_edit.debiasing_loss(*after[:2]) + 4 * bias_edit.divergence(before, after[2])
    slow.backward()
    assert fast.item() == pytest.approx(slow.item(), rel=1e-4)
    for found, expected in zip(editor.parameters(), twin.parameters(), strict=True):
        assert (found.grad - expected.grad).norm() <= 1e-3 * expected.grad.norm()
    assert editor.blocks[0].up.grad.any()


@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_sites_are_found_in_each_architecture(tiny_model, architecture):
    backbone = Backbone.load(tiny_model(architecture))
    projections = down_projections(backbone, 1)
    assert [name.split(".")[-3:-1] for name in projections] == [["1", "mlp"], ["2", "mlp"]]
    names = normalisations(backbone, 1)
    assert len(names) == (8 if architecture == "gemma3" else 4)
    assert not any("vision" in name for name in (*names, *projections))
