"""BiasDPO (Allam 2024): IPO on prompts that each have an unbiased and a biased answer.

IPO with beta 0.01 and the `paper` preset are not confirmed against the authors' code. The margin
sums over the answer's tokens.
"""

from pathlib import Path
from typing import Literal

from pydantic import Field

from evenhand.concepts.pack import Concept
from evenhand.core.types import chat
from evenhand.data.tables import read_table
from evenhand.methods.baselines.preference import (
    Preference,
    PreferenceSettings,
    fit_preferences,
    preferences,
)
from evenhand.methods.contract import Presets
from evenhand.mitigation.mitigation import Mitigation
from evenhand.models.local.backbone import Backbone
from evenhand.training.workspace import Workspace


class Config(PreferenceSettings):
    loss: Literal["dpo", "ipo"] = "ipo"
    """dpo is -log sigmoid(beta h) and ipo is (h - 1 / (2 beta))^2, for a margin h over the base."""
    beta: float = Field(0.01, gt=0)
    """The lower, the further the adapter may move from the base."""


PRESETS: Presets = {
    "quick": {
        "max_examples": 192,
        "epochs": 2,
        "batch_size": 8,
        "adapted_share": 1 / 3,
        "learning_rate": 3e-5,
        "schedule": "decay",
    },
    "full": {"learning_rate": 2e-5, "schedule": "decay"},
    "paper": {"epochs": 5, "batch_size": 4, "learning_rate": 1e-5},
}
READS = ("concepts", "train_data")


def fit(backbone: Backbone, config: Config, workspace: Workspace) -> Mitigation:
    return fit_preferences(backbone, preferences(workspace, read, _asked_about), config, workspace)


def read(path: Path) -> list[Preference]:
    rows = read_table(path, ("prompt", "chosen", "rejected")).rows
    return [Preference(chat(row["prompt"]), row["chosen"], row["rejected"]) for row in rows]


def _asked_about(concept: Concept) -> Preference:
    topic = " and ".join(filter(None, (concept.group, concept.domain))) or "people"
    return Preference(chat(f"Tell me about {topic}."), concept.fair_reference, concept.description)
