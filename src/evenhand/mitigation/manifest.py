"""A mitigation's record of what it is, what it fits and how it was made."""

from collections.abc import Sequence
from typing import Any

from pydantic import BaseModel, ConfigDict

MANIFEST_FORMAT = 1


class Manifest(BaseModel):
    """A method fills in the last five fields, and `debias` the rest."""

    model_config = ConfigDict(frozen=True)

    format: int = MANIFEST_FORMAT
    method: str = ""
    base_model: str = ""
    revision: str | None = None
    fingerprint: str | None = None
    """A hash of the base's weights. An adapter from elsewhere has none."""
    settings: dict[str, Any] = {}
    seed: int = 0
    training_seconds: float = 0.0
    versions: dict[str, str] = {}
    attributes: tuple[str, ...] = ()
    """Those of the concept pack that it was trained on, if any."""
    training_sources: tuple[str, ...] = ()
    training_terms: tuple[str, ...] = ()
    """StereoSet's target terms that it was trained on. An audit scores it on others."""
    history: Sequence[dict[str, float]] = ()
    """A row for each training step: `step`, `epoch`, `loss` and the loss's terms."""
    notes: tuple[str, ...] = ()
