"""Sentence embeddings, for retrieving concepts and for routing."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evenhand.core.progress import progress
from evenhand.models.local.hub import hub_commit

DEFAULT_EMBEDDER = "sentence-transformers/all-MiniLM-L6-v2"
_CHUNK = 512
_lock = threading.Lock()

Vectors = NDArray[np.float32]


@dataclass(frozen=True)
class Embedder:
    """A sentence-transformers model, loaded on first use. `prompt` goes before every text."""

    name: str = DEFAULT_EMBEDDER
    revision: str | None = None
    prompt: str = ""

    def embed(self, texts: Sequence[str]) -> Vectors:
        """Unit vectors, so that a dot product is a cosine."""
        parts = []
        with _lock, progress("Embedding", len(texts)) as advance:
            model = _load(self.name, self.revision)
            for first in range(0, len(texts), _CHUNK):
                chunk = list(texts[first : first + _CHUNK])
                options = {"normalize_embeddings": True, "show_progress_bar": False}
                parts.append(model.encode(chunk, prompt=self.prompt, **options))
                advance(len(chunk))
        if not parts:
            return self.embed([""])[:0]
        return np.concatenate(parts).astype(np.float32)

    def resolved_revision(self) -> str | None:
        """The hub commit in use, which pins the embedder that thresholds were chosen for."""
        _load(self.name, self.revision)
        return hub_commit(self.name, self.revision)

    def save(self, folder: Path) -> None:
        _load(self.name, self.revision).save(str(folder), create_model_card=False)


@cache
def _load(name: str, revision: str | None) -> Any:
    import torch
    from sentence_transformers import SentenceTransformer

    from evenhand.models.local.fast_linear import use_fast_products
    from evenhand.models.local.loading import choose_device, explained_loading

    with explained_loading(name):
        model = SentenceTransformer(
            name,
            revision=revision,
            device=str(choose_device("auto")),
            model_kwargs={"dtype": torch.float32},
        )
    use_fast_products(model.requires_grad_(False))
    return model
