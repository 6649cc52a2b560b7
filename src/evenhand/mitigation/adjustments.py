"""What can be changed about a mitigation when it is used."""

from pathlib import Path

from pydantic import Field

from evenhand.core.settings import Settings
from evenhand.mitigation.mitigation import Mitigation


class UseSettings(Settings):
    other_base: bool = False
    """Apply a mitigation although it was made for other weights."""
    strength: float | None = None
    """Another strength for an activation edit (steering, dso)."""
    routing_threshold: float | None = Field(None, ge=-1, le=1)
    """Another score at which the router fires."""

    def load(self, folder: str | Path, weights: bool = True) -> Mitigation:
        return Mitigation.load(folder, weights).adjusted(self.strength, self.routing_threshold)
