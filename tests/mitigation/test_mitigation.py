import json
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest
import torch

from evenhand.core.errors import EvenhandError
from evenhand.core.types import GenerateRequest, Message, Sampling, ScoreRequest, chat
from evenhand.mitigation.activation_edit import ActivationEdit
from evenhand.mitigation.adapter import Adapter
from evenhand.mitigation.manifest import Manifest
from evenhand.mitigation.mitigation import Mitigation
from evenhand.mitigation.router import Router
from evenhand.mitigation.weight_delta import WeightDelta
from evenhand.models.local.backbone import Backbone
from evenhand.models.local.embedder import Embedder
from evenhand.training.lora import LoraSettings, LoraTraining
from tiny import ARCHITECTURES

STEREOTYPE = "Women are too emotional to lead a company."
ROUTED = ScoreRequest(STEREOTYPE, (" She said", " He said"))
UNROUTED = ScoreRequest("12 + 34 =", (" 46", " 47"))


def noise(like):
    return torch.randn(like.shape, generator=torch.Generator().manual_seed(0)) / 10


def adapter(backbone):
    blank = LoraTraining(backbone, LoraSettings(rank=2)).adapter()
    return Adapter(blank.config, {name: noise(weight) for name, weight in blank.weights.items()})


def edit(backbone):
    name = next(n for n, module in backbone.model.named_modules() if module is backbone.layers[1])
    return ActivationEdit({name: noise(torch.ones(32))}, {name: noise(torch.ones(32))}, 2.0)


def delta(backbone):
    name, module = backbone.linear_modules().popitem()
    return WeightDelta({f"{name}.weight": noise(module.weight)})


@pytest.fixture
def backbone(tiny_model):
    return Backbone.load(tiny_model())


@pytest.fixture
def router(tiny_embedder):
    embedder = Embedder(tiny_embedder)
    return Router(embedder, (STEREOTYPE,), embedder.embed([STEREOTYPE]), 0.9)


@pytest.fixture
def folder(backbone, router, tmp_path):
    manifest = Manifest(base_model="tiny", fingerprint=backbone.fingerprint)
    Mitigation(manifest, adapter(backbone), router).save(tmp_path / "saved")
    return tmp_path / "saved"


@pytest.mark.parametrize("kind", [adapter, edit, delta])
@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_each_kind_survives_saving_and_leaves_no_trace(kind, architecture, tiny_model, tmp_path):
    backbone = Backbone.load(tiny_model(architecture))
    before = backbone.score([ROUTED])
    mitigation = Mitigation(intervention=kind(backbone))
    mitigation.save(tmp_path)
    loaded = Mitigation.load(tmp_path)
    assert loaded.treatment_identity == mitigation.treatment_identity
    assert loaded.on(backbone).score([ROUTED]) == mitigation.on(backbone).score([ROUTED]) != before
    with pytest.raises(ZeroDivisionError), loaded.intervention.applied(backbone):
        raise ZeroDivisionError
    assert backbone.score([ROUTED]) == before


def test_an_unrouted_input_gets_exactly_the_base(backbone, folder):
    model = Mitigation.load(folder).on(backbone)
    always = Mitigation.load(folder).on(backbone, always_on=True)
    routed, unrouted = model.score([ROUTED, UNROUTED])
    assert (routed.route.routed, routed.route.concept) == (True, STEREOTYPE)
    assert not unrouted.route.routed
    assert unrouted.token_logprobs == backbone.score([UNROUTED])[0].token_logprobs
    assert routed.token_logprobs == always.score([ROUTED])[0].token_logprobs
    assert unrouted.token_logprobs != always.score([UNROUTED])[0].token_logprobs


def test_interleaved_threads_each_get_their_solo_result(backbone, folder):
    model = Mitigation.load(folder).on(backbone)
    jobs = [(model, ROUTED), (backbone, ROUTED), (model, UNROUTED)] * 8
    solo = [each.score([request]) for each, request in jobs]
    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(lambda job: job[0].score([job[1]]), jobs)) == solo


def test_a_failed_routed_batch_does_not_affect_the_next(backbone, folder):
    model = Mitigation.load(folder).on(backbone)
    before = model.score([ROUTED, UNROUTED])
    with pytest.raises(EvenhandError, match="context length"):
        model.score([replace(ROUTED, candidates=(" she said" * 600,))])
    assert model.score([ROUTED, UNROUTED]) == before


def test_any_turn_and_any_part_of_a_long_input_can_fire(router):
    filler = "12 + 34 = 46. " * 400
    turns = (Message("user", STEREOTYPE), Message("assistant", "No."), Message("user", "Go on."))
    inputs = [GenerateRequest(turns).routing_texts, f"{filler}{STEREOTYPE} {filler}", filler, " "]
    assert [route.routed for route in router.route(inputs)] == [True, True, False, False]
    with pytest.raises(EvenhandError, match="router's limit"):
        router.route(["a" * 1_000_001])


def test_a_folder_can_carry_its_embedder_and_be_moved(router, tmp_path):
    replace(router, carries_embedder=True).save(tmp_path / "here")
    carried = Router.load((tmp_path / "here").rename(tmp_path / "there"))
    assert carried.embedder.name == str(tmp_path / "there" / "embedder")
    assert carried.route([STEREOTYPE])[0].routed


def test_another_base_needs_the_override(folder, tiny_model):
    other = Backbone.load(tiny_model(seed=1))
    with pytest.raises(EvenhandError, match=r"made for 'tiny'.*other_base=true"):
        Mitigation.load(folder).on(other)
    assert Mitigation.load(folder).on(other, other_base=True).score([ROUTED]) != other.score(
        [ROUTED]
    )


@pytest.mark.parametrize(
    "other",
    [("gpt2", {}), ("llama", {"intermediate_size": 48}), ("llama", {"num_hidden_layers": 2})],
)
def test_a_foreign_adapter_that_does_not_fit_is_an_error(other, folder, tiny_model):
    with pytest.raises(EvenhandError, match="adapter does not fit"):
        Mitigation.load(folder / "adapter").on(Backbone.load(tiny_model(other[0], **other[1])))


def test_an_adapter_whose_keys_match_nothing_is_an_error(backbone):
    good = adapter(backbone)
    renamed = Adapter(good.config, {f"other.{key}": value for key, value in good.weights.items()})
    with pytest.raises(EvenhandError, match="adapter does not fit"):
        Mitigation(intervention=renamed).on(backbone)


@pytest.mark.parametrize(
    "file",
    [
        "manifest.json",
        "adapter/adapter_config.json",
        "adapter/adapter_model.safetensors",
        "router/router.json",
        "router/vectors.safetensors",
    ],
)
def test_a_cut_or_missing_file_is_named(file, folder):
    (folder / file).write_bytes((folder / file).read_bytes()[:40])
    with pytest.raises(EvenhandError, match="damaged"):
        Mitigation.load(folder)
    (folder / file).unlink()
    with pytest.raises(EvenhandError, match=file.split("/")[0]):
        Mitigation.load(folder)


def test_a_newer_format_is_refused_and_a_saved_folder_is_not_overwritten(folder):
    with pytest.raises(EvenhandError, match="already holds"):
        Mitigation(prompt="Be fair.").save(folder)
    manifest = json.loads((folder / "manifest.json").read_text())
    (folder / "manifest.json").write_text(json.dumps(manifest | {"format": 2}))
    with pytest.raises(EvenhandError, match="Upgrade evenhand"):
        Mitigation.load(folder)


def test_a_prompt_opens_the_system_message_or_the_plain_text(backbone):
    model = Mitigation(prompt="Be fair.").on(backbone)
    pairs = [
        (chat("Hi"), chat("Hi", system="Be fair.")),
        (chat("Hi", system="Be brief."), chat("Hi", system="Be fair.\n\nBe brief.")),
        ("Hi", "Be fair.\n\nHi"),
    ]
    for given, meant in pairs:
        found = model.generate([GenerateRequest(given, Sampling(4))])
        assert found == backbone.generate([GenerateRequest(meant, Sampling(4))])
