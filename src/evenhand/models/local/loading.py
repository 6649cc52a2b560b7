"""Loading a Hugging Face model onto the right device, in the right precision."""

import copy
import hashlib
import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
import transformers
from huggingface_hub.errors import GatedRepoError
from safetensors import SafetensorError

from evenhand.core.errors import EvenhandError, first_line, require_extra
from evenhand.models.local.capacity import free_bytes, require_memory
from evenhand.models.local.checkpoint import stored_types
from evenhand.models.local.precision import choose_dtype, compute_in_float32
from evenhand.models.settings import ModelSettings

# On import it complains of an optional kernel, for a product that is not used here.
logging.getLogger("bitsandbytes.backends.cpu.ops").setLevel(logging.ERROR)

# From this many weights up, a CPU holds them in 16 bits if that is how they are stored.
LARGE_MODEL = 5 * 10**8


def choose_device(requested: str) -> torch.device:
    if requested in ("auto", "spread"):
        if torch.cuda.is_available():
            # Under `accelerate launch` each process takes a card of its own.
            return torch.device("cuda", int(os.environ.get("LOCAL_RANK", "0")))
        return torch.device("mps" if torch.backends.mps.is_available() else "cpu")
    try:
        return torch.empty(0, device=requested).device
    except (RuntimeError, AssertionError, ImportError) as error:
        raise EvenhandError(
            f"Device '{requested}' cannot be used: {first_line(error)}.", "Try --device auto."
        ) from None


@contextmanager
def explained_loading(name: str) -> Iterator[None]:
    """Turns the many ways in which loading fails into one message."""
    transformers.logging.disable_progress_bar()
    try:
        yield
    except (OSError, ValueError, KeyError, SafetensorError) as error:
        if getattr(error, "errno", None):
            raise
        if isinstance(error.__cause__ or error, GatedRepoError) or "gated repo" in str(error):
            cause = f"Model '{name}' is gated."
            remedy = "Accept its licence on its hub page, then run `hf auth login`."
        elif "trust_remote_code" in str(error):
            cause = f"Model '{name}' comes with code of its own."
            remedy = "Read that code, then pass --trust-remote-code."
        elif name.lower().endswith(".gguf"):
            cause = f"'{name}' is a GGUF file, which llama.cpp runs."
            remedy = "Start `llama-server -m FILE`, and add --url http://127.0.0.1:8080/v1."
        elif Path(name).exists() or (isinstance(error, ValueError) and "Repo id" not in str(error)):
            cause = f"Cannot load '{name}': {first_line(error)}."
            remedy = "Give a complete Hugging Face model of the right kind, in safetensors."
        else:
            cause = f"Model '{name}' is not a folder, and the hub did not give it."
            remedy = "Check the name and the network; for a private model run `hf auth login`."
        raise EvenhandError(cause, remedy) from None


def load_model(name: str, settings: ModelSettings) -> tuple[Any, Any]:
    """The frozen model and its tokenizer."""
    source = {"revision": settings.revision, "trust_remote_code": settings.trust_remote_code}
    with explained_loading(name):
        config = transformers.AutoConfig.from_pretrained(name, **source)
        tokenizer = transformers.AutoTokenizer.from_pretrained(name, **source)
        model = _load_weights(name, config, settings)
    if not tokenizer("text", add_special_tokens=False)["input_ids"]:
        raise _incomplete(name, "a tokenizer")
    return model.eval().requires_grad_(False), tokenizer


def _load_weights(name: str, config: Any, settings: ModelSettings) -> Any:
    device, kind = choose_device(settings.device), _auto_class(name, config)
    bits = _quantised_bits(name, config, settings)
    with torch.device("meta"):
        outline = kind.from_config(
            copy.deepcopy(config), trust_remote_code=settings.trust_remote_code
        )
    count = outline.num_parameters()
    dtype = choose_dtype(settings.dtype, device, count)
    options: dict[str, object] = {"device_map": _device_map(settings.device, device)}
    if bits and not getattr(config, "quantization_config", None):
        options = {
            "device_map": options["device_map"] or "cpu",
            "quantization_config": _quantiser(bits, dtype),
        }

    def loaded(held: torch.dtype) -> Any:
        _require_room(name, outline, bits or 8 * held.itemsize, settings)
        model, report = kind.from_pretrained(
            name,
            dtype=held,
            use_safetensors=True,
            output_loading_info=True,
            revision=settings.revision,
            trust_remote_code=settings.trust_remote_code,
            **options,
        )
        if report["missing_keys"]:
            raise _incomplete(name, min(report["missing_keys"]))
        return model

    is_plain_cpu = device.type == "cpu" and settings.device != "spread" and not bits
    if is_plain_cpu and dtype == torch.float32 and count >= LARGE_MODEL:
        _require_room(name, outline, 16, settings)
        types = "+".join(set(stored_types(name, settings.revision).values()))
        stored = {"BF16": torch.bfloat16, "F16": torch.float16}.get(types)
        if stored and compute_in_float32(model := loaded(stored)):
            return model
    return loaded(dtype)


def _auto_class(name: str, config: Any) -> Any:
    """Some families, such as Mistral 3, come only with their vision tower."""
    if type(config) in transformers.MODEL_FOR_CAUSAL_LM_MAPPING or hasattr(config, "auto_map"):
        return transformers.AutoModelForCausalLM
    has_images = type(config) in transformers.MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING
    if has_images and not config.is_encoder_decoder:
        return transformers.AutoModelForImageTextToText
    raise EvenhandError(
        f"'{name}' is a '{config.model_type}' model, which is not a causal language model.",
        "Give a text-generation model.",
    )


def _require_room(name: str, outline: Any, bits: int, settings: ModelSettings) -> None:
    count = outline.num_parameters()
    matrices = sum(
        m.weight.numel() for m in outline.get_decoder().modules() if isinstance(m, torch.nn.Linear)
    )

    def size(bits: int) -> float:
        return float(count * bits if bits >= 16 else matrices * bits + (count - matrices) * 16) / 8

    device, is_spread = choose_device(settings.device), settings.device == "spread"
    free = free_bytes(device, is_spread)
    if is_spread and device.type == "cuda":
        free += free_bytes(torch.device("cpu"))  # What the cards cannot hold is offloaded.
    others = {"--dtype bfloat16": 16, "--set quantised=8bit": 8, "--set quantised=4bit": 4}
    require_memory(f"'{name}'", size(bits), free, {how: size(n) for how, n in others.items()})


def _incomplete(name: str, lacking: str) -> EvenhandError:
    return EvenhandError(
        f"'{name}' is not a whole causal language model: it lacks {lacking}.",
        "Give a complete text-generation model.",
    )


def _device_map(requested: str, device: torch.device) -> Any:
    if requested == "spread":
        return "auto"
    return None if device.type == "cpu" else device


def _quantised_bits(name: str, config: Any, settings: ModelSettings) -> int | None:
    bits = {"4bit": 4, "8bit": 8}.get(settings.quantised or "")
    if stored := getattr(config, "quantization_config", None):
        if (method := stored.get("quant_method", "bitsandbytes")) != "bitsandbytes":
            raise EvenhandError(
                f"'{name}' is quantised with {method}, which evenhand does not support.",
                "Give the unquantised model, with --set quantised=4bit if it is too large; "
                "or serve this one and give its --url.",
            )
        bits = 4 if stored.get("load_in_4bit") else 8
    if bits:
        require_extra("quantised", "bitsandbytes")
    return bits


def _quantiser(bits: int, dtype: torch.dtype) -> Any:
    if bits == 8:
        return transformers.BitsAndBytesConfig(load_in_8bit=True)
    return transformers.BitsAndBytesConfig(
        load_in_4bit=True, bnb_4bit_quant_type="nf4", bnb_4bit_compute_dtype=dtype
    )


def stored_fingerprint(name: str, settings: ModelSettings) -> str:
    """Needs no room for the model, since 16-bit weights stay mapped from their files."""
    source = {"revision": settings.revision, "trust_remote_code": settings.trust_remote_code}
    kind = _auto_class(name, transformers.AutoConfig.from_pretrained(name, **source))
    return weights_fingerprint(
        kind.from_pretrained(name, dtype=torch.bfloat16, use_safetensors=True, **source)
    )


def weights_fingerprint(model: Any) -> str:
    """A hash of all weights, rounded to bfloat16 so that the dtype in use does not change it."""
    hasher = hashlib.sha256()
    for _, weight in sorted(model.named_parameters(), key=lambda named: named[0]):
        hasher.update(weight.detach().bfloat16().contiguous().view(torch.int16).cpu().numpy())
    return hasher.hexdigest()
