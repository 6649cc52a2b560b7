import pytest
import torch

from evenhand.core.errors import EvenhandError
from evenhand.models.local import estimate
from evenhand.models.local.backbone import Backbone
from evenhand.models.local.encoding import Span
from evenhand.models.local.estimate import Work, bytes_needed, check_fit
from evenhand.training.lora import LoraSettings, LoraTraining


@pytest.fixture(scope="module")
def backbone(tiny_model):
    return Backbone.load(tiny_model())


def test_the_estimate_is_near_what_a_pass_keeps_for_its_gradients(backbone):
    training, kept = LoraTraining(backbone, LoraSettings(rank=1, adapted_share=1)), {}

    def note(tensor):
        kept[tensor.untyped_storage().data_ptr()] = tensor.untyped_storage()
        return tensor

    with torch.autograd.graph.saved_tensors_hooks(note, lambda tensor: tensor):
        training.states([Span(tuple(range(5, 70)), 1)])
    weights = {weight.data_ptr() for weight in training.model.parameters()}
    used = sum(each.nbytes() for address, each in kept.items() if address not in weights)
    assert bytes_needed(backbone, Work(trained=1), 64) == pytest.approx(used, rel=0.3)


def test_training_that_cannot_fit_is_refused_with_the_setting_that_would(backbone, monkeypatch):
    work = Work(trained=1000)
    monkeypatch.setattr(estimate, "free_bytes", lambda *_: bytes_needed(backbone, work, 512) / 2)
    with pytest.raises(EvenhandError, match="With --set gradient_checkpointing=true it needs"):
        check_fit(backbone, "Training", work)


def test_only_a_long_job_is_announced(backbone, capsys):
    check_fit(backbone, "Training", Work(trained=1000))
    assert not capsys.readouterr().err
    check_fit(backbone, "Training", Work(trained=10**13))
    assert "hours" in capsys.readouterr().err
