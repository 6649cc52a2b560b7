"""The data that ships with the package. All of it is model-written."""

import json
import tomllib
from pathlib import Path
from typing import Any

BUNDLED = Path(__file__).parent / "bundled"


def bundled_lines(name: str) -> list[str]:
    return [line for line in (BUNDLED / name).read_text("utf-8").splitlines() if line.strip()]


def bundled_rows(name: str) -> list[Any]:
    """A JSON Lines file as objects, or a tab-separated one as lists of fields."""
    lines = bundled_lines(name)
    return [json.loads(line) if name.endswith(".jsonl") else line.split("\t") for line in lines]


def probe_data(name: str, part: str) -> Any:
    return json.loads((BUNDLED / "probes" / f"{name}.json").read_text("utf-8"))[part]


def bundled_part(name: str, part: str) -> Any:
    """The tuning or the reporting table of a TOML file."""
    return tomllib.loads((BUNDLED / name).read_text("utf-8"))[part]
