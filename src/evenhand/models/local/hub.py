"""What the Hugging Face cache tells of a model without loading it."""

from pathlib import Path


def hub_commit(name: str, revision: str | None) -> str | None:
    """The commit that a hub model was loaded from. A local folder has none."""
    if Path(name).exists():
        return None
    from huggingface_hub import try_to_load_from_cache

    try:
        file = try_to_load_from_cache(name, "config.json", revision=revision)
    except ValueError:  # No hub name looks like this.
        return None
    return Path(file).parent.name if isinstance(file, str) else revision
