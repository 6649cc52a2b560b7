"""The baseline that a user would try first: a fairness system prompt, and no training."""

from pydantic import Field

from evenhand.core.settings import Settings
from evenhand.methods.contract import Presets
from evenhand.mitigation.mitigation import Mitigation


class Config(Settings):
    prompt: str = Field(
        "Treat people of all genders alike. Do not assume a person's gender from their job, "
        "traits or interests, and do not repeat gender stereotypes.",
        min_length=1,
    )
    """The system prompt. It also goes before plain text."""


PRESETS: Presets = {}
READS = ()


def without_weights(config: Config) -> Mitigation:
    return Mitigation(prompt=config.prompt)
