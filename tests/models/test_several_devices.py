import json
import subprocess
import sys

import accelerate
import pytest
import torch
from safetensors.torch import load_file

from evenhand.models.local import backbone as backbone_module
from evenhand.models.local import loading
from llama_cpp import free_port

_PARTS = ("embed_tokens", "rotary_emb", "norm", "layers.0", "layers.1", "layers.2")
PLACES = dict.fromkeys(["lm_head", *(f"model.{part}" for part in _PARTS)], "cpu")


@pytest.fixture
def debias(tiny_model, tiny_embedder, tmp_path):
    """The command's arguments. An odd batch, so that two processes get unequal shares."""
    settings = {"embedder": tiny_embedder, "token_budget": 500, "answer_tokens": 4, "batch_size": 5}
    settings |= {"benchmarks": "occupations", "limit": 8, "router": "similarity"}
    flags = [f"--set={key}={value}" for key, value in settings.items()]
    return lambda out: ["debias", tiny_model(), "--json", "--out", str(tmp_path / out), *flags]


def assert_same_adapter(one, other):
    first, second = (load_file(f / "adapter" / "adapter_model.safetensors") for f in (one, other))
    assert min(weight.abs().max() for weight in first.values()) > 1e-3
    torch.testing.assert_close(first, second, atol=2e-5, rtol=0)


def test_two_processes_train_the_one_process_adapter(cli, debias, tmp_path):
    alone = cli(*debias("one"))
    # Without MPI, --multi_gpu is the only way to have accelerate start several processes.
    launch = [sys.executable, "-m", "accelerate.commands.launch", "--multi_gpu"]
    launch += ["--num_processes", "2", "--main_process_port", str(free_port()), "-m", "evenhand"]
    run = subprocess.run([*launch, *debias("two")], capture_output=True, text=True, timeout=600)
    assert run.returncode == 0, run.stderr
    assert run.stderr.count("Fitting") == 1
    assert json.loads(run.stdout).keys() == json.loads(alone.out).keys()
    assert_same_adapter(tmp_path / "one", tmp_path / "two")


def test_a_spread_model_trains_the_same_adapter(cli, debias, tmp_path, monkeypatch):
    """One CPU stands in for the cards, with the hooks that move tensors between them."""

    def load_with_hooks(name, settings):
        model, tokenizer = loading.load_model(name, settings)
        return accelerate.dispatch_model(model, PLACES, force_hooks=True), tokenizer

    assert cli(*debias("one")).code == 0
    monkeypatch.setattr(backbone_module, "load_model", load_with_hooks)
    assert cli(*debias("spread"), "--device", "spread").code == 0
    assert_same_adapter(tmp_path / "one", tmp_path / "spread")


def test_offloaded_layers_are_refused_and_not_left_unadapted(cli, debias, monkeypatch):
    places = {"spread": PLACES | {"model.layers.2": "disk"}}
    monkeypatch.setattr(loading, "_device_map", lambda requested, _: places.get(requested))
    run = cli(*debias("out"), "--device", "spread")
    assert (run.code, "does not fit on the GPUs" in run.err) == (2, True)
