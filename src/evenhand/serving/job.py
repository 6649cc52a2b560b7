"""All that `serve` was told, checked."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from evenhand.api.rewrite import rewrite_job
from evenhand.core.errors import EvenhandError
from evenhand.core.settings import reject_unknown
from evenhand.countering.settings import CounterSettings
from evenhand.mitigation.adjustments import UseSettings
from evenhand.models.settings import ModelSettings
from evenhand.rewriting.settings import check_keys
from evenhand.serving.backend import BASE
from evenhand.serving.settings import GatewaySettings, ServerSettings, WorkerSettings

_PREFIXES = ("rewrite.", "counter.")


@dataclass(frozen=True)
class ServeJob:
    model: str
    folders: Mapping[str, Path]
    """The mitigations, by the names under which they are served."""
    server: ServerSettings
    use: UseSettings
    gateway: GatewaySettings | None
    """None where the model runs in this process, under `loading` and `worker`."""
    loading: ModelSettings
    worker: WorkerSettings
    rewriting: Mapping[str, object]
    """Checked here, and parsed again by the process that rewrites."""
    countering: CounterSettings
    api_key: str | None = field(repr=False)

    @classmethod
    def parse(
        cls,
        model: str,
        folders: Sequence[Path],
        values: Mapping[str, object],
        api_key: str | None = None,
    ) -> "ServeJob":
        is_gateway = "upstream" in values
        groups = [GatewaySettings] if is_gateway else [WorkerSettings, ModelSettings]
        own = {key: value for key, value in values.items() if not key.startswith(_PREFIXES)}
        reject_unknown(own, ServerSettings, UseSettings, *groups)
        rewriting, countering = (
            {key.removeprefix(prefix): values[key] for key in values if key.startswith(prefix)}
            for prefix in _PREFIXES
        )
        check_keys(rewriting)
        rewrite_job(rewriting)
        reject_unknown(countering, set(CounterSettings.model_fields) - {"steering"})
        if api_key is not None and not api_key.strip():
            raise EvenhandError("The API key is empty.", "Give one, or leave --api-key out.")
        return cls(
            model,
            _named(folders),
            ServerSettings.build(own),
            UseSettings.build(own),
            GatewaySettings.build(own) if is_gateway else None,
            ModelSettings.build(own),
            WorkerSettings.build(own),
            rewriting,
            CounterSettings.build(countering),
            api_key and api_key.strip(),
        )


def _named(folders: Sequence[Path]) -> dict[str, Path]:
    named: dict[str, Path] = {}
    for folder in folders:
        name = Path(os.path.abspath(folder)).name  # noqa: PTH100 (a link keeps its own name)
        if name in (BASE, *named):
            raise EvenhandError(
                f"A mitigation is served under its folder's name, and '{name}' is taken.",
                f"Rename {folder}, or link to it under another name.",
            )
        named[name] = folder
    return named
