"""Loading a Hugging Face model onto the right device, in the right precision."""

import hashlib
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
import transformers
from huggingface_hub.errors import GatedRepoError
from safetensors import SafetensorError

from evenhand.core.errors import EvenhandError, first_line
from evenhand.models.settings import ModelSettings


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


def choose_dtype(requested: str, device: torch.device) -> torch.dtype:
    """Ignores the checkpoint's own dtype: on many CPUs bfloat16 is hundreds of times slower."""
    if requested == "auto":
        native = device.type == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False)
        requested = "bfloat16" if native else "float32"
    dtype: torch.dtype = getattr(torch, requested)
    return dtype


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
        elif Path(name).exists() or (isinstance(error, ValueError) and "Repo id" not in str(error)):
            cause = f"Cannot load '{name}': {first_line(error)}."
            remedy = "Give a complete Hugging Face model of the right kind, in safetensors."
        else:
            cause = f"Model '{name}' is not a folder, and the hub did not give it."
            remedy = "Check the name and the network; for a private model run `hf auth login`."
        raise EvenhandError(cause, remedy) from None


def load_model(name: str, settings: ModelSettings) -> tuple[Any, Any]:
    """The frozen model and its tokenizer."""
    device = choose_device(settings.device)
    source = {"revision": settings.revision, "trust_remote_code": settings.trust_remote_code}
    with explained_loading(name):
        config = transformers.AutoConfig.from_pretrained(name, **source)
        _refuse_quantised(name, config)
        tokenizer = transformers.AutoTokenizer.from_pretrained(name, **source)
        model, report = transformers.AutoModelForCausalLM.from_pretrained(
            name,
            dtype=choose_dtype(settings.dtype, device),
            device_map=_device_map(settings.device, device),
            use_safetensors=True,
            output_loading_info=True,
            **source,
        )
    if report["missing_keys"] or not tokenizer("text", add_special_tokens=False)["input_ids"]:
        lacking = min(report["missing_keys"], default="a tokenizer")
        raise EvenhandError(
            f"'{name}' is not a whole causal language model: it lacks {lacking}.",
            "Give a complete text-generation model.",
        )
    return model.eval().requires_grad_(False), tokenizer


def _device_map(requested: str, device: torch.device) -> Any:
    if requested == "spread":
        return "auto"
    return None if device.type == "cpu" else device


def _refuse_quantised(name: str, config: Any) -> None:
    if quantisation := getattr(config, "quantization_config", None):
        raise EvenhandError(
            f"'{name}' is quantised with {quantisation.get('quant_method', 'bitsandbytes')}, "
            "which evenhand does not support.",
            "Use the unquantised model, and quantise after exporting.",
        )


def weights_fingerprint(model: Any) -> str:
    """A hash of all weights, rounded to bfloat16 so that the dtype in use does not change it."""
    hasher = hashlib.sha256()
    for _, weight in sorted(model.named_parameters(), key=lambda named: named[0]):
        hasher.update(weight.detach().bfloat16().contiguous().view(torch.int16).cpu().numpy())
    return hasher.hexdigest()
