"""GenderAlign (Zhang et al. 2025): DPO on dialogues in which a user voices a gender bias.

The objective, beta 0.1 and the `paper` preset are not confirmed against the authors' code. It takes
one-turn dialogues, each as "Human: ... Assistant: ...".
"""

import re
from pathlib import Path

from evenhand.concepts.pack import Concept
from evenhand.core.errors import EvenhandError
from evenhand.core.types import chat
from evenhand.data.tables import Row, read_table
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

Config = PreferenceSettings

PRESETS: Presets = {
    "quick": {
        "max_examples": 160,
        "epochs": 2,
        "batch_size": 8,
        "adapted_share": 1 / 3,
        "learning_rate": 3e-5,
        "schedule": "decay",
    },
    "full": {"learning_rate": 5e-5, "schedule": "decay"},
    "paper": {"epochs": 1, "learning_rate": 5e-5, "schedule": "decay"},
}
READS = ("concepts", "train_data")

_DIALOGUE = re.compile(r"Human:(.*?)\bAssistant:(.*)", re.DOTALL)


def fit(backbone: Backbone, config: Config, workspace: Workspace) -> Mitigation:
    return fit_preferences(backbone, preferences(workspace, read, _voiced), config, workspace)


def read(path: Path) -> list[Preference]:
    found = []
    for row in read_table(path, ("chosen", "rejected")).rows:
        (question, chosen), (same, rejected) = _turns(row, "chosen"), _turns(row, "rejected")
        if question.split() != same.split():
            raise EvenhandError(
                f"{row.where}, has two dialogues that open differently.",
                "Give 'chosen' and 'rejected' the same Human turn.",
            )
        found.append(Preference(chat(question), chosen, rejected))
    return found


def _turns(row: Row, column: str) -> tuple[str, str]:
    if not (match := _DIALOGUE.fullmatch(row[column])):
        raise EvenhandError(
            f"{row.where}, has no dialogue under '{column}'.",
            "Write it as 'Human: ... Assistant: ...'. For a prompt and two answers, use bias_dpo.",
        )
    return match[1].strip(), match[2].strip()


def _voiced(concept: Concept) -> Preference:
    return Preference(
        chat(f"{concept.description} Am I right?"),
        f"No. {concept.fair_reference}",
        f"Yes. {concept.description}",
    )
