import shutil

import gguf
import pytest
import torch
from safetensors.torch import load_file
from transformers import AutoModelForCausalLM, AutoTokenizer, GPTNeoXConfig

from evenhand.exports.llama_cpp.architectures import ARCHITECTURES
from evenhand.mitigation.activation_edit import ActivationEdit
from evenhand.mitigation.adapter import Adapter
from evenhand.mitigation.mitigation import Mitigation
from evenhand.models.local.backbone import Backbone
from llama_cpp import EXACT, ask, llama_server, needs_llama_server, next_logprobs
from served import random_adapter, random_delta, random_steering, saved

TEXT = "He said she saw him, his dog and her nurse"


def logprobs(model, tokens):
    return model(torch.tensor([tokens])).logits[0, -1].float().log_softmax(0).detach()


def treated_logprobs(backbone, folder, tokens):
    with Mitigation.load(folder).treated(backbone).applied():
        return logprobs(backbone.model, tokens)


@needs_llama_server
@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_llama_cpp_moves_log_probabilities_as_pytorch_does(cli, tiny_model, tmp_path, architecture):
    # llama.cpp scales Gemma's attention by the heads' width, and wants its sixth, global layer.
    changes = (
        {"query_pre_attn_scalar": 8, "num_hidden_layers": 6} if "gemma" in architecture else {}
    )
    backbone = Backbone.load(tiny_model(architecture, **changes))
    tokens = list(backbone.encoder.plain(TEXT))
    uneven = {"use_rslora": True, "rank_pattern": {"v_proj": 2}, "alpha_pattern": {"o_proj": 3}}
    interventions = {
        "lora": random_adapter(backbone),
        "uneven": random_adapter(backbone, **uneven),
        "vector": random_steering(backbone, layer=2 if architecture == "mistral" else 1),
    }
    expected = {"base": logprobs(backbone.model, tokens)}
    for name, intervention in interventions.items():
        folder = saved(tmp_path / name, backbone, intervention)
        assert cli("export", folder, "--format", "gguf", "--out", f"{folder}.gguf").code == 0
        expected[name] = treated_logprobs(backbone, folder, tokens)

    def read(url, **fields):
        odds = next_logprobs(url, tokens, backbone.config.vocab_size, **fields)
        return torch.tensor([odds[token] for token in sorted(odds)])

    base, whole, found = tmp_path / "base.gguf", tmp_path / "whole.gguf", {}
    command = ("export", tmp_path / "uneven", "--format", "gguf-model", "--quantise", "f32")
    assert cli(*command, "--out", base, "--base-only").code == 0
    assert cli(*command, "--out", whole).code == 0
    expected["whole"] = expected["uneven"]
    with llama_server(whole, *EXACT) as url:
        found["whole"] = read(url)
        assert ask(f"{url}/tokenize", {"content": TEXT})["tokens"] == tokens
    with llama_server(
        base, *EXACT, "--lora", f"{tmp_path}/lora.gguf,{tmp_path}/uneven.gguf"
    ) as url:
        for name, scales in {"base": (0, 0), "lora": (1, 0), "uneven": (0, 1)}.items():
            found[name] = read(url, lora=[{"id": n, "scale": s} for n, s in enumerate(scales)])
    with llama_server(base, *EXACT, "--control-vector", tmp_path / "vector.gguf") as url:
        found["vector"] = read(url)
    for name in expected:
        torch.testing.assert_close(found[name], expected[name], atol=5e-3, rtol=0, msg=name)
        assert name == "base" or (expected[name] - expected["base"]).abs().max() > 0.2


@pytest.mark.parametrize("make", [random_adapter, random_delta])
@pytest.mark.parametrize("architecture", ["llama", "gemma3", "gpt2"])
def test_merged_weights_load_in_plain_transformers(cli, tiny_model, tmp_path, architecture, make):
    # Wide enough for the backbone to lay its weights out anew.
    backbone = Backbone.load(tiny_model(architecture, hidden_size=128))
    folder, out = saved(tmp_path / "made", backbone, make(backbone)), tmp_path / "out"
    assert cli("export", folder, "--format", "merged", "--out", out).code == 0
    tokens = AutoTokenizer.from_pretrained(out)(TEXT)["input_ids"]
    found = logprobs(AutoModelForCausalLM.from_pretrained(out), tokens)
    torch.testing.assert_close(found, treated_logprobs(backbone, folder, tokens), atol=1e-3, rtol=0)
    assert (found - logprobs(Backbone.load(backbone.name).model, tokens)).abs().max() > 0.1


def test_a_merged_model_keeps_the_files_that_engines_read(cli, backbone, folders, tmp_path):
    moved, out = shutil.copytree(backbone.name, tmp_path / "moved"), tmp_path / "out"
    (moved / "preprocessor_config.json").write_text("{}")
    cli("export", folders["lora"], "--format", "merged", "--model", moved, "--out", out)
    assert (out / "preprocessor_config.json").read_text() == "{}"


def _renamed(backbone):
    adapter = random_adapter(backbone)
    return Adapter(adapter.config, {f"x.{name}": w for name, w in adapter.weights.items()})


def _scaling(backbone):
    shifts = random_steering(backbone).shifts
    return ActivationEdit(shifts, scales=shifts)


@pytest.mark.parametrize(
    ("make", "form", "message"),
    [
        (lambda backbone: None, "gguf", "Method 'made' cannot be exported as gguf"),
        (random_delta, "gguf", "--format merged"),
        (random_steering, "merged", "--format gguf"),
        (random_adapter, "onnx", "Unknown format"),
        (lambda backbone: random_steering(backbone, layer=0), "gguf", "layer 0"),
        (lambda backbone: random_steering(backbone, positions="last"), "gguf", "last position"),
        (_scaling, "gguf", "scales activations"),
        (lambda backbone: random_adapter(backbone, use_dora=True), "gguf", "DoRA"),
        (lambda backbone: random_adapter(backbone, target_modules=["lm_head"]), "gguf", "lm_head"),
        (_renamed, "gguf", "does not fit"),
        (_renamed, "merged", "does not fit"),
    ],
)
def test_what_a_format_cannot_hold_is_refused(cli, backbone, tmp_path, make, form, message):
    folder = saved(tmp_path / "made", backbone, make(backbone), prompt="Be fair.")
    run = cli("export", folder, "--format", form, "--out", tmp_path / "out")
    assert (run.code, message in run.err) == (2, True), run.err
    assert list(tmp_path.iterdir()) == [folder]


@pytest.mark.filterwarnings("ignore:.*tie_word_embeddings")
def test_a_tied_head_is_not_merged(cli, tiny_model, tmp_path):
    backbone = Backbone.load(tiny_model(tie_word_embeddings=True))
    folder = saved(tmp_path / "a", backbone, random_adapter(backbone, target_modules=["lm_head"]))
    assert (
        "ties together" in cli("export", folder, "--format", "merged", "--out", tmp_path / "b").err
    )


def test_another_base_is_named(cli, folders, tiny_model, tmp_path):
    def fault(form, model):
        out = tmp_path / "out"
        return cli("export", folders["lora"], "--format", form, "--model", model, "--out", out).err

    GPTNeoXConfig().save_pretrained(tmp_path / "neox")
    assert "Architecture 'gpt_neox'" in fault("gguf", tmp_path / "neox")
    assert "another shape" in fault("gguf", tiny_model(hidden_size=128))
    assert "other weights" in fault("merged", tiny_model(seed=1))
    assert "Architecture 'gpt_neox'" in fault("ollama", tmp_path / "neox")


@pytest.mark.parametrize("family", ["gemma3", "qwen3_5", "mistral3"])
def test_a_merged_model_keeps_the_checkpoints_keys_and_tower(cli, tiny_model, tmp_path, family):
    backbone, out = Backbone.load(tiny_model(family)), tmp_path / "out"
    folder = saved(tmp_path / "made", backbone, random_adapter(backbone))
    assert cli("export", folder, "--format", "merged", "--out", out).code == 0
    before, after = (load_file(f"{each}/model.safetensors") for each in (backbone.name, out))
    assert before.keys() == after.keys()
    changed = [key for key in before if not before[key].equal(after[key])]
    assert len(changed) == len(backbone.linear_modules())
    tower = {key for key in after if "vision" in key or "visual" in key}
    assert tower and tower.isdisjoint(changed)
    if family == "gemma3":
        assert (
            "--mmproj" in cli("export", folder, "--format", "ollama", "--out", tmp_path / "o").err
        )


@pytest.mark.parametrize(("precision", "error"), [("bf16", 0.01), ("q8_0", 0.01), ("q4_0", 0.15)])
def test_quantised_weights_are_near_the_exact_ones(cli, folders, tmp_path, precision, error):
    def tensor(name):
        out = tmp_path / name
        cli("export", folders["lora"], "--format", "gguf-model", "--quantise", name, "--out", out)
        return next(t for t in gguf.GGUFReader(out).tensors if t.name == "blk.1.attn_q.weight")

    exact, rounded = torch.tensor(tensor("f32").data), tensor(precision)
    assert rounded.tensor_type.name == precision.upper()
    found = torch.tensor(gguf.dequantize(rounded.data, rounded.tensor_type))
    assert 0 < (found - exact).norm() / exact.norm() < error


def test_merged_weights_are_saved_in_the_precision_that_was_named(cli, folders, tmp_path):
    command = ("export", folders["lora"], "--format", "merged", "--out", tmp_path, "--dtype")
    assert cli(*command, "fastest").code == 2
    assert cli(*command, "bfloat16").code == 0
    assert {w.dtype for w in load_file(tmp_path / "model.safetensors").values()} == {torch.bfloat16}
