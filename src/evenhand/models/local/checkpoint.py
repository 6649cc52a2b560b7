"""What a model's files hold, told without reading the weights."""

from pathlib import Path

from safetensors import safe_open
from transformers.utils import cached_file

from evenhand.core.files import read_json

_SINGLE, _INDEX = "model.safetensors", "model.safetensors.index.json"


def stored_types(name: str, revision: str | None) -> dict[str, str]:
    """Each tensor's key and its type, as "BF16". A hub model is downloaded for this."""

    def file(part: str) -> Path | None:
        found = cached_file(
            name, part, revision=revision, _raise_exceptions_for_missing_entries=False
        )
        return Path(found) if found else None

    index = None if file(_SINGLE) else file(_INDEX)
    parts = sorted(set(read_json(index)["weight_map"].values())) if index else [_SINGLE]
    shards = [safe_open(path, "pt") for path in map(file, parts) if path]
    return {key: shard.get_slice(key).get_dtype() for shard in shards for key in shard.keys()}  # noqa: SIM118
