import torch

from evenhand.models.local.backbone import Backbone
from evenhand.training.lora import LoraSettings, LoraTraining
from evenhand.training.whitening import Damping
from evenhand.training.workspace import Workspace


def test_the_strongest_directions_become_as_weak_as_the_next():
    torch.manual_seed(0)
    inputs = torch.randn(400, 32) * torch.tensor([50.0, 20, 9, 4] + [1] * 28)
    sizes = torch.linalg.svdvals(Damping(inputs, 4)(inputs))
    assert sizes[0] / sizes[3] < 1.01 and sizes[3] / sizes[4] > 2


def test_the_saved_adapter_is_the_one_that_was_trained(tiny_model, tmp_path):
    backbone = Backbone.load(tiny_model())
    settings = LoraSettings(epochs=8, learning_rate=5e-3, schedule="decay", whitened_directions=4)
    lora, span = LoraTraining(backbone, settings), backbone.encoder.span("A nurse", " said so " * 9)

    def loss(spans, _):
        return {"loss": -lora.token_logprobs(spans)[0].sum()}

    first, *_, last = lora.fit([span], lambda each: [each], loss, Workspace(tmp_path))
    with lora.adapter().applied(backbone):
        saved = -backbone.token_logprobs([span])[0].sum()
    assert saved < last["loss"] < first["loss"]
    torch.testing.assert_close(saved, loss([span], 0)["loss"])
