"""How llama.cpp describes each family of models, and lays out its weights."""

from collections.abc import Iterator
from typing import Any

import gguf
import torch
import transformers
from torch import Tensor
from transformers.modeling_rope_utils import ROPE_INIT_FUNCTIONS

from evenhand.core.errors import EvenhandError
from evenhand.models.local.loading import explained_loading
from evenhand.models.settings import ModelSettings

# llama.cpp's name for each model type. Weights are rearranged in ways that differ from family to
# family, so a type belongs here only once the tests have run it in llama.cpp.
ARCHITECTURES = {
    "llama": "llama",
    "mistral": "llama",
    "qwen2": "qwen2",
    "qwen3": "qwen3",
    "phi3": "phi3",
    "gemma3": "gemma3",
    "gemma3_text": "gemma3",
    "gpt2": "gpt2",
}
# The one family in which llama.cpp reads each of these kinds of position scaling from tensors.
_ROPE_TENSORS = {"llama3": "llama", "longrope": "phi3"}


def unconvertible(what: str) -> EvenhandError:
    return EvenhandError(
        f"{what} cannot be exported as gguf.",
        "Use --format merged, and then llama.cpp's convert_hf_to_gguf.py.",
    )


class Architecture:
    def __init__(self, config: Any) -> None:
        if config.model_type not in ARCHITECTURES:
            known = ", ".join(ARCHITECTURES)
            raise unconvertible(f"Architecture '{config.model_type}' is none of {known}, and so")
        self.whole_config = config
        self.name, self.config = ARCHITECTURES[config.model_type], config.get_text_config()
        kind = next(kind for kind, name in gguf.MODEL_ARCH_NAMES.items() if name == self.name)
        self._names = gguf.get_tensor_name_map(kind, self.config.num_hidden_layers)
        rope = getattr(self.config, "rope_parameters", None) or {}
        self._rope, self._local_rope = (
            rope.get("full_attention", rope),
            rope.get("sliding_attention"),
        )

    def tensor_name(self, parameter: str) -> str | None:
        """None outside the text model."""
        return self._names.get_name(parameter.replace("language_model.", ""), (".weight", ".bias"))

    def rotated(self, name: str, matrix: Tensor) -> Tensor:
        """Transformers rotates a head's row i with row i + half, and llama.cpp with row i + 1."""
        if self.name != "llama" or name.split(".")[-2] not in ("attn_q", "attn_k"):
            return matrix
        halves: Tensor = matrix.unflatten(0, (-1, 2, self._head_width // 2))
        return halves.transpose(1, 2).reshape(matrix.shape)

    def laid_out(self, name: str, weight: Tensor) -> Tensor:
        if self.name == "gemma3" and name.endswith("norm.weight"):
            return weight + 1
        if self.name == "gpt2" and name.startswith("blk.") and weight.ndim == 2:
            return weight.T
        return self.rotated(name, weight)

    def describe(self, writer: gguf.GGUFWriter) -> None:
        config = self.config
        writer.add_context_length(config.max_position_embeddings)
        writer.add_embedding_length(config.hidden_size)
        writer.add_block_count(config.num_hidden_layers)
        writer.add_head_count(config.num_attention_heads)
        if self.name == "gpt2":
            writer.add_feed_forward_length(config.n_inner or 4 * config.hidden_size)
            writer.add_layer_norm_eps(config.layer_norm_epsilon)
            return
        writer.add_feed_forward_length(config.intermediate_size)
        writer.add_head_count_kv(config.num_key_value_heads)
        writer.add_layer_norm_rms_eps(config.rms_norm_eps)
        writer.add_key_length(self._head_width)
        writer.add_value_length(self._head_width)
        if self.name in ("gemma3", "phi3"):
            writer.add_sliding_window(config.sliding_window or 0)
        if cap := getattr(config, "final_logit_softcapping", None):
            writer.add_final_logit_softcapping(cap)
        self._describe_positions(writer)

    def position_tensors(self) -> Iterator[tuple[str, Tensor]]:
        """What each rotary frequency is divided by."""
        kind = self._rope.get("rope_type")
        if kind == "llama3":
            steps = torch.arange(0, self._head_width, 2) / self._head_width
            scaled, _ = ROPE_INIT_FUNCTIONS[kind](self.config)
            yield "rope_freqs.weight", self._rope["rope_theta"] ** -steps / scaled
        if kind == "longrope":
            for length in ("long", "short"):
                yield f"rope_factors_{length}.weight", torch.tensor(self._rope[f"{length}_factor"])

    @property
    def _head_width(self) -> int:
        usual = self.config.hidden_size // self.config.num_attention_heads
        return int(getattr(self.config, "head_dim", None) or usual)

    def _describe_positions(self, writer: gguf.GGUFWriter) -> None:
        rope, kind = self._rope, self._rope["rope_type"]
        writer.add_rope_dimension_count(
            int(self._head_width * rope.get("partial_rotary_factor", 1))
        )
        writer.add_rope_freq_base(rope["rope_theta"])
        if self._local_rope:
            writer.add_rope_freq_base_swa(self._local_rope["rope_theta"])
        if kind in ("linear", "yarn"):
            writer.add_rope_scaling_type(gguf.RopeScalingType(kind))
            writer.add_rope_scaling_factor(rope["factor"])
        elif kind != "default" and _ROPE_TENSORS.get(kind) != self.name:
            raise unconvertible(f"A model whose positions are scaled by '{kind}'")
        if kind in ("yarn", "longrope"):
            writer.add_rope_scaling_orig_ctx_len(rope["original_max_position_embeddings"])
        if kind == "longrope":
            writer.add_rope_scaling_attn_factors(ROPE_INIT_FUNCTIONS[kind](self.config)[1])


def architecture_of(name: str, settings: ModelSettings) -> Architecture:
    source = {"revision": settings.revision, "trust_remote_code": settings.trust_remote_code}
    with explained_loading(name):
        return Architecture(transformers.AutoConfig.from_pretrained(name, **source))
