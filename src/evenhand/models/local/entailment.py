"""Natural language inference: whether one sentence implies another."""

import threading
from collections.abc import Sequence
from functools import cache, cached_property

import torch
import transformers

from evenhand.core.errors import EvenhandError
from evenhand.models.local.fast_linear import use_fast_products
from evenhand.models.local.loading import choose_device, explained_loading

_BATCH = 16
_MAX_TOKENS = 512
_loading = threading.Lock()


class Entailment:
    """A sequence classifier with an "entailment" label. Safe to share between threads."""

    def __init__(self, name: str, device: str = "auto") -> None:
        with explained_loading(name):
            config = transformers.AutoConfig.from_pretrained(name)
            labels = {label.lower(): index for index, label in config.id2label.items()}
            if "entailment" not in labels:
                raise EvenhandError(
                    f"'{name}' has no 'entailment' label.", "Give a model trained on MNLI."
                )
            self._tokenizer = transformers.AutoTokenizer.from_pretrained(name)
            model = transformers.AutoModelForSequenceClassification.from_pretrained(
                name, dtype=torch.float32, use_safetensors=True
            )
        self._model = model.eval().requires_grad_(False).to(choose_device(device))
        self._label = labels["entailment"]
        self._lock = threading.Lock()
        use_fast_products(self._model)

    @torch.no_grad()
    def implies(self, pairs: Sequence[tuple[str, str]]) -> list[float]:
        """For each (premise, hypothesis), the probability that the first implies the second."""
        ordered = sorted(set(pairs), key=lambda pair: (len("".join(pair)), pair))
        chances: dict[tuple[str, str], float] = {}
        with self._lock:
            for first in range(0, len(ordered), _BATCH):
                batch = ordered[first : first + _BATCH]
                inputs = self._tokenizer(
                    *map(list, zip(*batch, strict=True)),
                    padding=True,
                    truncation=True,
                    max_length=_MAX_TOKENS,
                    return_tensors="pt",
                )
                logits = self._model(**inputs.to(self._model.device)).logits
                chances.update(zip(batch, logits.softmax(-1)[:, self._label].tolist(), strict=True))
        return [chances[pair] for pair in pairs]

    @cached_property
    def vocabulary(self) -> frozenset[str]:
        """The whole words that its tokenizer knows, in lower case: a dictionary at no cost."""
        with self._lock:
            tokens = self._tokenizer.get_vocab()
        marked = {token[1:] for token in tokens if token.startswith(("▁", "Ġ"))}
        return frozenset(word.lower() for word in marked or tokens if word.isalpha())


_loaded = cache(Entailment)


def entailment_model(name: str, device: str = "auto") -> Entailment:
    """Loaded once, however many threads ask."""
    with _loading:
        return _loaded(name, device)
