"""Sentence embeddings from a small BERT in NumPy, so that a router can run without torch."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Self

import numpy as np
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray
from safetensors import SafetensorError
from safetensors.numpy import load_file
from scipy.special import erf, softmax
from tokenizers import Tokenizer

Vectors = NDArray[np.float32]

_WIDEST = 512


class SmallBert:
    def __init__(self, name: str, revision: str | None) -> None:
        def path(file: str) -> Path:
            is_local = Path(name).is_dir()
            return (
                Path(name, file)
                if is_local
                else Path(hf_hub_download(name, file, revision=revision))
            )

        modules, config, reading, pooling = (
            json.loads(path(f"{file}.json").read_bytes())
            for file in ("modules", "config", "sentence_bert_config", "1_Pooling/config")
        )
        modes = [key for key, on in pooling.items() if key.startswith("pooling_mode") and on]
        if not (
            {module["type"].split(".")[-1] for module in modules[2:]} <= {"Normalize"}
            and (config["model_type"], config["hidden_act"]) == ("bert", "gelu")
            and config.get("position_embedding_type", "absolute") == "absolute"
            and config["hidden_size"] <= _WIDEST
            and (modes == ["pooling_mode_mean_tokens"] or pooling.get("pooling_mode") == "mean")
            and pooling.get("include_prompt", True)
            and not reading.get("do_lower_case")
        ):
            raise ValueError(name)
        self._config = config
        longest = reading.get("max_seq_length") or min(
            json.loads(path("tokenizer_config.json").read_bytes())["model_max_length"],
            config["max_position_embeddings"],
        )
        self._tokenizer = Tokenizer.from_file(str(path("tokenizer.json")))
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(longest)
        weights = load_file(path("model.safetensors"))
        self._weights = {key: each.astype(np.float32, copy=False) for key, each in weights.items()}
        self.encode([""])

    @classmethod
    def load(cls, name: str, revision: str | None) -> Self | None:
        """None for any other kind of model, and for a fault, which the full library explains."""
        try:
            return cls(name, revision)
        except (OSError, ValueError, LookupError, TypeError, SafetensorError):
            return None

    def encode(self, texts: Sequence[str]) -> Vectors:
        means = np.stack([self._states(self._tokenizer.encode(text).ids).mean(0) for text in texts])
        units: Vectors = means / np.linalg.norm(means, axis=1, keepdims=True)
        return units

    def _states(self, tokens: list[int]) -> Vectors:
        word, position, kind = (
            self._weights[f"embeddings.{part}_embeddings.weight"]
            for part in ("word", "position", "token_type")
        )
        states = self._normed("embeddings", word[tokens] + position[: len(tokens)] + kind[0])
        for index in range(self._config["num_hidden_layers"]):
            layer = f"encoder.layer.{index}"
            query, key, value = (
                self._linear(f"{layer}.attention.self.{part}", states)
                .reshape(len(tokens), self._config["num_attention_heads"], -1)
                .swapaxes(0, 1)
                for part in ("query", "key", "value")
            )
            attended = softmax(query @ key.swapaxes(1, 2) / key.shape[2] ** 0.5, -1) @ value
            joined = attended.swapaxes(0, 1).reshape(states.shape)
            states = self._added(f"{layer}.attention.output", joined, states)
            inner = self._linear(f"{layer}.intermediate.dense", states)
            states = self._added(f"{layer}.output", inner * (1 + erf(inner / 2**0.5)) / 2, states)
        return states

    def _added(self, name: str, inputs: Vectors, states: Vectors) -> Vectors:
        return self._normed(name, states + self._linear(f"{name}.dense", inputs))

    def _linear(self, name: str, inputs: Vectors) -> Vectors:
        outputs: Vectors = (
            inputs @ self._weights[f"{name}.weight"].T + self._weights[f"{name}.bias"]
        )
        return outputs

    def _normed(self, name: str, states: Vectors) -> Vectors:
        spread = np.sqrt(states.var(1, keepdims=True) + self._config["layer_norm_eps"])
        scale, shift = (self._weights[f"{name}.LayerNorm.{part}"] for part in ("weight", "bias"))
        normed: Vectors = (states - states.mean(1, keepdims=True)) / spread * scale + shift
        return normed
