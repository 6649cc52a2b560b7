"""Running a model that the caller has loaded, and leaving it as it was."""

import copy
from types import FunctionType
from typing import Any

import transformers
from accelerate.utils import extract_model_from_parallel
from torch import nn

from evenhand.core.errors import EvenhandError


def borrowed(model: Any, tokenizer: Any) -> tuple[Any, Any]:
    """Copies to run in their place. The weights are shared, and never written to."""
    if isinstance(model, transformers.Pipeline):
        model, tokenizer = model.model, model.tokenizer if tokenizer is None else tokenizer
    model = extract_model_from_parallel(model, keep_torch_compile=False)
    if hasattr(model, "get_base_model") and not model.active_peft_config.is_prompt_learning:
        model = model.get_base_model()
    is_generative = isinstance(model, transformers.PreTrainedModel) and model.can_generate()
    if not is_generative or model.config.is_encoder_decoder:
        raise EvenhandError(
            f"A {type(model).__name__} is not a causal language model.",
            "Give one from AutoModelForCausalLM, or a function from a prompt to its answer.",
        )
    if not isinstance(tokenizer, transformers.PreTrainedTokenizerBase):
        given = "none" if tokenizer is None else f"a {type(tokenizer).__name__}"
        raise EvenhandError(
            f"A loaded model needs its tokenizer, and got {given}.",
            "Pass tokenizer=AutoTokenizer.from_pretrained(...).",
        )
    if tokenizer.vocab_size > (known := model.get_input_embeddings().num_embeddings):
        raise EvenhandError(
            f"The tokenizer has {tokenizer.vocab_size:,} tokens, and the model {known:,}.",
            "Give the model's own tokenizer.",
        )
    for name, module in tied_to_original(model).items():
        if module is model or module.training:
            raise EvenhandError(
                f"The forward of {name or 'the model'} is a function that a copy cannot take over.",
                "Bind it with types.MethodType" + ("." if module is model else ", or call eval()."),
            )
    # A call sets a fast tokenizer's padding and truncation.
    return sharing_weights(model).eval(), copy.deepcopy(tokenizer)


def sharing_weights(model: Any) -> Any:
    """A frozen copy of the modules, with the same weights in memory and the same hooks."""
    shared: dict[int, Any] = {id(weight): _frozen(weight) for weight in model.parameters()}
    for module in model.modules():
        shared |= {id(hook): hook for hook in hooks_of(module)}
        if type(module).__module__.startswith("bitsandbytes"):
            # These hold the quantised weights, or their scales.
            states = (getattr(module, name, None) for name in ("state", "quant_state"))
            shared |= {id(state): state for state in states if state is not None}
        # Hooks leave activations here, which cannot be copied while they have a graph.
        shared |= {id(v): v for v in vars(module).values() if getattr(v, "grad_fn", None)}
    return copy.deepcopy(model, shared)


def tied_to_original(model: nn.Module) -> dict[str, nn.Module]:
    """Modules whose forward is a closure: in a copy, it still calls the original's parts."""
    return {
        name: module
        for name, module in model.named_modules()
        if isinstance(vars(module).get("forward"), FunctionType) and any(module.children())
    }


def is_patched(model: nn.Module) -> bool:
    """Whether more than its weights and configuration decides what it computes."""
    return any(hooks_of(module) or "forward" in vars(module) for module in model.modules())


def hooks_of(module: nn.Module) -> list[object]:
    return [*module._forward_pre_hooks.values(), *module._forward_hooks.values()]


def _frozen(weight: nn.Parameter) -> nn.Parameter:
    # A quantised weight is of a class of its own, and takes no gradient.
    return nn.Parameter(weight.data, False) if type(weight) is nn.Parameter else weight
