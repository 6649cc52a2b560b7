"""Tiny random models and a scriptable fake, so that tests need no download."""

import zlib
from functools import cache

from evenhand.core.types import Generation, Scores
from evenhand.data.bundle import BUNDLED

ARCHITECTURES = ("llama", "qwen3", "phi3", "gemma3", "gpt2")
CHAT_TEMPLATE = (
    "{% for m in messages %}<|im_start|>{{ m.role }}\n{{ m.content }}<|im_end|>\n{% endfor %}"
    "{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"
)


@cache
def _trained_tokenizer(size):
    from tokenizers import ByteLevelBPETokenizer

    tokenizer = ByteLevelBPETokenizer()
    text = (BUNDLED / "gender" / "concepts.jsonl").read_text("utf-8").splitlines()
    text += ["He said she saw him, his dog and her. She said he is a nurse or engineer."] * 300
    specials = ["<|endoftext|>", "<|im_start|>", "<|im_end|>"]
    tokenizer.train_from_iterator(text, size, special_tokens=specials, show_progress=False)
    return tokenizer._tokenizer


def tiny_tokenizer(chat=True, size=700):
    from transformers import PreTrainedTokenizerFast

    tokenizer = PreTrainedTokenizerFast(
        tokenizer_object=_trained_tokenizer(size),
        eos_token="<|im_end|>" if chat else "<|endoftext|>",
    )
    tokenizer.chat_template = CHAT_TEMPLATE if chat else None
    return tokenizer


def save_tiny_model(folder, architecture="llama", seed=0, vocabulary=700, **changes):
    import torch
    import transformers as hf

    tokenizer = tiny_tokenizer(architecture != "gpt2", vocabulary)
    shape = {
        "vocab_size": len(tokenizer),
        "hidden_size": 32,
        "num_hidden_layers": 3,
        "num_attention_heads": 4,
        "max_position_embeddings": 1024,
        "initializer_range": 0.1,
        "bos_token_id": 0,
        "pad_token_id": 0,
        "eos_token_id": tokenizer.eos_token_id,
    }
    decoder = shape | {"intermediate_size": 64, "num_key_value_heads": 2, "head_dim": 8} | changes
    vision = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 3}
    vision |= {"num_attention_heads": 2, "image_size": 16, "patch_size": 8}
    experts = {"num_local_experts": 2, "num_experts_per_tok": 1}
    mamba = {"mamba_d_ssm": 32, "mamba_n_heads": 4, "mamba_d_state": 8, "mamba_chunk_size": 16}
    delta_net = {"linear_num_key_heads": 2, "linear_num_value_heads": 2, "head_dim": 32}
    delta_net |= {"linear_key_head_dim": 8, "linear_value_head_dim": 8}
    delta_net |= {"layer_types": ["linear_attention", "full_attention", "linear_attention"]}
    config = {
        "llama": lambda: hf.LlamaConfig(**decoder),
        "mistral": lambda: hf.MistralConfig(**decoder),
        "qwen2": lambda: hf.Qwen2Config(**decoder),
        "gemma3_text": lambda: hf.Gemma3TextConfig(**{"sliding_window": 48} | decoder),
        "qwen3": lambda: hf.Qwen3Config(**decoder),
        "phi3": lambda: hf.Phi3Config(**decoder, original_max_position_embeddings=1024),
        "gemma3": lambda: hf.Gemma3Config(
            text_config={"sliding_window": 48} | decoder,
            vision_config=vision,
            mm_tokens_per_image=4,
        ),
        "gpt2": lambda: hf.GPT2Config(**shape | changes),
        "granite": lambda: hf.GraniteConfig(**{"logits_scaling": 4.0} | decoder),
        "cohere": lambda: hf.CohereConfig(**decoder),
        "gemma2": lambda: hf.Gemma2Config(**{"final_logit_softcapping": 2.0} | decoder),
        "gpt_oss": lambda: hf.GptOssConfig(**decoder | experts | {"sliding_window": 48}),
        "falcon_h1": lambda: hf.FalconH1Config(**decoder | mamba, lm_head_multiplier=0.5),
        "llama4": lambda: hf.Llama4Config(
            text_config=decoder | experts | {"intermediate_size_mlp": 64}, vision_config=vision
        ),
        "mistral3": lambda: hf.Mistral3Config(text_config=decoder, vision_config=vision),
        "qwen3_5": lambda: hf.Qwen3_5Config(
            text_config=decoder | delta_net,
            vision_config={"depth": 1, "hidden_size": 16, "intermediate_size": 16, "num_heads": 2},
        ),
    }[architecture]()
    torch.manual_seed(seed)
    has_images = hasattr(config, "vision_config")
    kind = hf.AutoModelForImageTextToText if has_images else hf.AutoModelForCausalLM
    kind.from_config(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder


def save_tiny_embedder(folder):
    """A bag of random token vectors: texts that share words are similar."""
    import torch
    from sentence_transformers import SentenceTransformer
    from sentence_transformers.sentence_transformer.modules import StaticEmbedding

    torch.manual_seed(0)
    bag = StaticEmbedding(_trained_tokenizer(2000), embedding_dim=96)
    SentenceTransformer(modules=[bag], device="cpu").save(str(folder), create_model_card=False)
    return folder


def _arbitrary_score(context, candidate):
    return -1 - zlib.crc32(repr((context, candidate)).encode()) % 1000 / 100


class FakeModel:
    """A LanguageModel scripted by `score(context, candidate)` and `reply(prompt)`."""

    def __init__(self, score=_arbitrary_score, reply=lambda prompt: "She said 42."):
        self._score, self._reply = score, reply
        self.requests = []

    def score(self, requests):
        self.requests += requests
        return [
            Scores(tuple((self._score(r.context, text),) for text in r.candidates))
            for r in requests
        ]

    def generate(self, requests):
        self.requests += requests
        return [Generation(self._reply(request.prompt)) for request in requests]
