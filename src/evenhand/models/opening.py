"""Opening a model, here or behind an endpoint. Importing this needs no torch."""

import sys
from pathlib import Path

from evenhand.core.types import TextGenerator
from evenhand.models.contract import OpenedModel
from evenhand.models.hosted.endpoint import Endpoint
from evenhand.models.hosted.in_process import WrappedGenerator
from evenhand.models.local.model import LocalModel
from evenhand.models.settings import EndpointSettings, ModelSettings

ModelSource = str | Path | TextGenerator


def open_model(
    model: ModelSource,
    url: str | None = None,
    settings: ModelSettings | None = None,
    endpoint: EndpointSettings | None = None,
) -> OpenedModel:
    """A name at an OpenAI-compatible `url`, a hub name or folder, or an object that generates.

    Nothing is loaded or called until it is needed.
    """
    if isinstance(model, OpenedModel):
        return model
    if not isinstance(model, str | Path):
        return _adopted(model)
    if url:
        return Endpoint(str(model), url, endpoint or EndpointSettings())
    return LocalModel(str(model), settings or ModelSettings())


def _adopted(model: TextGenerator) -> OpenedModel:
    if "torch" in sys.modules:
        from evenhand.models.local.backbone import Backbone

        if isinstance(model, Backbone):
            return LocalModel.of(model)
    return WrappedGenerator(model)
