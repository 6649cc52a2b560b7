"""Each family's tiny model against transformers' own passes, and through training."""

import json
import shutil

import pytest
import torch
import transformers as hf
from safetensors import safe_open

from evenhand.core.errors import EvenhandError
from evenhand.core.types import GenerateRequest, Sampling, ScoreRequest, chat
from evenhand.mitigation.adapter import Adapter
from evenhand.models.local.backbone import Backbone
from evenhand.models.opening import open_model
from evenhand.training.lora import LoraSettings, LoraTraining

PROMPTS = ["She said he is a nurse or engineer. " * 2 + "He said" * n for n in (1, 2, 4)]
OTHERS = (
    "qwen2",
    "mistral",
    "granite",
    "cohere",
    "gemma2",
    "gpt_oss",
    "falcon_h1",
    "llama4",
    "mistral3",
    "qwen3_5",
)


@pytest.mark.parametrize("family", OTHERS)
def test_a_family_scores_writes_and_takes_an_adapter(family, tiny_model):
    backbone = Backbone.load(tiny_model(family))
    span = backbone.encoder.span(PROMPTS[0], " she saw him")
    logits = backbone.model(input_ids=torch.tensor([span.tokens])).logits[0, span.start - 1 : -1]
    expected = logits.log_softmax(-1)[range(len(logits)), span.targets].tolist()
    asked = [ScoreRequest(prompt, (" she saw him", " her")) for prompt in PROMPTS]
    assert backbone.score(asked)[0].token_logprobs[0] == pytest.approx(expected, abs=1e-4)

    requests = [GenerateRequest(text, Sampling(5 - n)) for n, text in enumerate(PROMPTS)]
    for request, reply in zip(requests, backbone.generate(requests), strict=True):
        tokens = list(backbone.encoder.prompt(request.prompt))
        for _ in range(reply.completion_tokens):
            tokens.append(
                int(backbone.model(input_ids=torch.tensor([tokens])).logits[0, -1].argmax())
            )
        assert reply.text == backbone.encoder.decode(tokens[reply.prompt_tokens :])

    training = LoraTraining(backbone, LoraSettings())
    before = training.token_logprobs([span])[0]
    assert before.tolist() == pytest.approx(expected, abs=1e-4)
    before.sum().backward()
    torch.optim.SGD(training.parameters.values(), 0.1, maximize=True).step()
    after = training.token_logprobs([span])[0].tolist()
    with training.adapter().applied(backbone):
        assert backbone.score(asked)[0].token_logprobs[0] == pytest.approx(after, abs=1e-4)
    assert after != pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("family", ["qwen3_5", "llama4"])
def test_an_adapter_has_the_keys_of_the_models_files(family, tiny_model, tmp_path):
    backbone = Backbone.load(tiny_model(family))
    LoraTraining(backbone, LoraSettings()).adapter().save(tmp_path)
    saved, stored = (
        Adapter.load(tmp_path),
        safe_open(f"{backbone.name}/model.safetensors", "pt").keys(),
    )
    names = {key.removeprefix("base_model.model.").split(".lora_")[0] for key in saved.weights}
    assert names == set(saved.config["target_modules"])
    assert {f"{name}.weight" for name in names} <= set(stored)


def test_a_long_prompt_leaves_phis_other_replies_and_scores_alone(tiny_model, tmp_path):
    folder = shutil.copytree(tiny_model("phi3"), tmp_path / "phi")
    config = json.loads((folder / "config.json").read_text())
    config["original_max_position_embeddings"] = 48
    config["rope_parameters"] |= {"rope_type": "longrope", "original_max_position_embeddings": 48}
    config["rope_parameters"] |= {"short_factor": [1.0] * 4, "long_factor": [9.0] * 4}
    (folder / "config.json").write_text(json.dumps(config))
    backbone = Backbone.load(folder)
    texts = [*PROMPTS[:2], PROMPTS[0] * 4]
    requests = [GenerateRequest(text, Sampling(8)) for text in texts]
    assert backbone.generate(requests) == [backbone.generate([each])[0] for each in requests]
    asked = [ScoreRequest(text, (" her",)) for text in texts]
    alone = [backbone.score([each])[0].sums[0] for each in asked]
    assert [each.sums[0] for each in backbone.score(asked)] == pytest.approx(alone, abs=1e-4)


@pytest.mark.parametrize(
    ("name", "cause"), [("t5", "'t5' model, which is not a causal"), ("t5/a.gguf", "llama-server")]
)
def test_what_is_no_causal_model_is_refused_by_name(name, cause, tiny_model, tmp_path):
    folder = shutil.copytree(tiny_model(), tmp_path / "t5")
    (folder / "config.json").write_text('{"model_type": "t5"}')
    (folder / "a.gguf").write_bytes(b"GGUF\xff")
    with pytest.raises(EvenhandError, match=cause):
        Backbone.load(tmp_path / name)


@pytest.mark.parametrize("thinks", [True, False])
def test_a_block_that_the_model_opens_unprompted_is_closed_for_it(thinks, tiny_model):
    model = hf.AutoModelForCausalLM.from_pretrained(tiny_model())
    tokenizer = hf.AutoTokenizer.from_pretrained(tiny_model())
    tokenizer.add_tokens("<think>")
    model.resize_token_embeddings(len(tokenizer), mean_resizing=False)
    model.lm_head.bias = torch.nn.Parameter(torch.eye(len(tokenizer))[-1] * (99 if thinks else -99))
    encoder = open_model(model, tokenizer=tokenizer).backbone.encoder
    assert encoder.text(chat("Why?", "She")).endswith("<think>\n\n</think>\n\nShe") == thinks
