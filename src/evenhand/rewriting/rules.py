"""The rules that findings belong to, from `rules.toml`."""

import tomllib
from importlib.resources import files
from typing import Literal, NamedTuple

Level = Literal["error", "warning", "note"]


class Rule(NamedTuple):
    name: str
    label: str
    """What its findings give as their `reason`."""
    level: Level | Literal["off"]
    reason: str


RULES = {
    name: Rule(name, **fields)
    for name, fields in tomllib.loads(
        (files(__package__) / "rules.toml").read_text("utf-8")
    ).items()
}
BY_LABEL = {rule.label: rule for rule in RULES.values()}
