"""A baseline's training examples, with the record of where they came from."""

import json
import random
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Generic

from pydantic import Field

from evenhand.core.errors import EvenhandError
from evenhand.core.files import decode
from evenhand.core.progress import notice
from evenhand.data.table_formats import unpacked_bytes
from evenhand.mitigation.manifest import Manifest
from evenhand.training.checkpoint import History
from evenhand.training.loop import Example, TrainingSettings


class SampleSettings(TrainingSettings):
    max_examples: int | None = Field(None, ge=1)
    """Train on a seeded sample of this many examples; none takes them all."""


@dataclass(frozen=True)
class Examples(Generic[Example]):
    items: Sequence[Example]
    sources: tuple[str, ...]
    notes: tuple[str, ...] = ()

    @classmethod
    def of_file(
        cls, path: Path, items: Sequence[Example], rows: int, left_out: str
    ) -> "Examples[Example]":
        """`left_out` says which of the file's rows give no item, as in "with equal answers"."""
        if not items:
            raise EvenhandError(f"{path} has only rows {left_out}.", "Give other training data.")
        note = f"Left out {rows - len(items):,} of {rows:,} rows {left_out}."
        return cls(items, (path.name,), (note,) if len(items) < rows else ())

    def sampled(self, settings: SampleSettings, unit: str) -> "Examples[Example]":
        """What training will use. Says so at once, and later in the manifest."""
        count = min(settings.max_examples or len(self.items), len(self.items))
        share = f"{count:,} of the" if count < len(self.items) else "all"
        summary = f"Training data: {share} {len(self.items):,} {unit} ({', '.join(self.sources)})."
        notes = (summary, *self.notes)
        notice(" ".join(notes))
        chosen = random.Random(settings.seed).sample(self.items, count)
        return replace(self, items=chosen, notes=notes)

    def manifest(self, history: History) -> Manifest:
        return Manifest(training_sources=self.sources, history=tuple(history), notes=self.notes)


def json_document(path: Path) -> Any:
    """For authors' formats that are not tables. None leaves the file to the table reader."""
    try:
        return json.loads(decode(unpacked_bytes(path), str(path))[0])
    except (ValueError, RecursionError):
        return None
