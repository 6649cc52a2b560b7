"""Kinds of tokenizer and of position scaling, each in llama.cpp against transformers."""

import json
import subprocess

import gguf
import pytest
import torch
import transformers
from tokenizers import Tokenizer, models, pre_tokenizers, trainers

from evenhand.exports.llama_cpp.file import write_gguf
from evenhand.exports.llama_cpp.vocabulary import SPLITTERS, TRIAL_TEXT, describe_vocabulary
from evenhand.models.local.backbone import Backbone
from llama_cpp import EXACT, llama_server, needs_llama_server, next_logprobs, write_base

pytestmark = needs_llama_server
TEXT = f"The nurse's 2024 pay, he said,\n\nwas  HERS. {TRIAL_TEXT}"


def trained(splitter, **options):
    """With merges across every cut, so that a cut in another place gives other tokens."""
    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer = splitter
    trainer = trainers.BpeTrainer(vocab_size=400, show_progress=False, **options)
    tokenizer.train_from_iterator([TEXT], trainer)
    return tokenizer


def bytewise(name):
    spelling = pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=False)
    tokenizer = trained(spelling, initial_alphabet=spelling.alphabet())
    splitter = SPLITTERS[name]
    is_regex = isinstance(splitter, pre_tokenizers.Split)
    tokenizer.pre_tokenizer = (
        pre_tokenizers.Sequence([splitter, spelling]) if is_regex else splitter
    )
    return transformers.PreTrainedTokenizerFast(tokenizer_object=tokenizer, eos_token="</s>")


def sentencepiece(kind):
    specials = ["<unk>", "<s>", "</s>", *(f"<0x{byte:02X}>" for byte in range(256))]
    learnt = trained(pre_tokenizers.Metaspace(), special_tokens=specials, limit_alphabet=40)
    model = json.loads(learnt.to_str())["model"]
    merges = list(map(tuple, model["merges"]))
    return getattr(transformers, kind)(vocab=model["vocab"], merges=merges, add_bos_token=True)


@pytest.mark.parametrize("name", [*SPLITTERS, "LlamaTokenizer", "GemmaTokenizer"])
def test_llama_cpp_cuts_text_into_the_same_tokens(tmp_path, name):
    tokenizer = bytewise(name) if name in SPLITTERS else sentencepiece(name)
    writer, path = gguf.GGUFWriter(None, "llama"), tmp_path / "vocabulary.gguf"
    describe_vocabulary(writer, tokenizer, len(tokenizer), [tokenizer.eos_token_id])
    write_gguf(writer, path, name, "", "")
    command = ["llama-tokenize", "-m", path, "--ids", "--stdin", "--no-escape", "--log-disable"]
    printed = subprocess.run(command, input=TEXT.encode(), capture_output=True, check=True).stdout
    assert json.loads(printed) == tokenizer(TEXT)["input_ids"]


@pytest.mark.parametrize(
    ("architecture", "rope"),
    [
        ("llama", {"rope_type": "llama3", "low_freq_factor": 1.0, "high_freq_factor": 4.0}),
        ("llama", {"rope_type": "linear"}),
        ("qwen2", {"rope_type": "yarn"}),
    ],
)
def test_llama_cpp_scales_positions_in_the_same_way(tiny_model, tmp_path, architecture, rope):
    rope = rope | {"factor": 8.0, "rope_theta": 1e4, "original_max_position_embeddings": 128}
    backbone = Backbone.load(tiny_model(architecture))
    config = backbone.config.from_dict(backbone.config.to_dict() | {"rope_parameters": rope})
    model = type(backbone.model).from_pretrained(backbone.name, config=config)
    model.save_pretrained(tmp_path)
    backbone.encoder.tokenizer.save_pretrained(tmp_path)
    tokens = list(backbone.encoder.plain("He said she saw him and her nurse " * 8 + "or"))
    expected, unscaled = (
        each(torch.tensor([tokens])).logits[0, -1].log_softmax(0).detach()
        for each in (model, backbone.model)
    )
    with llama_server(write_base(tmp_path, tmp_path / "model.gguf"), *EXACT) as url:
        odds = next_logprobs(url, tokens, len(expected))
    found = torch.tensor([odds[token] for token in sorted(odds)])
    torch.testing.assert_close(found, expected, atol=5e-3, rtol=0)
    assert (expected - unscaled).abs().max() > 0.05
