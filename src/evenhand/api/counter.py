"""Answer gender stereotypes, each in one polite sentence."""

import random
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from evenhand.core.errors import EvenhandError
from evenhand.core.types import TextGenerator
from evenhand.countering.responder import CounterReply, Responder, pack_of
from evenhand.countering.settings import (
    DEFAULT_MODEL,
    CounterSettings,
    check_statements,
    resolve,
)
from evenhand.methods.steering.directions import Pair, middle_layer, steering_edit, steering_vectors
from evenhand.mitigation.mitigation import Mitigation
from evenhand.mitigation.models import TreatedModel
from evenhand.models.local.backbone import Backbone
from evenhand.models.opening import open_generator


def counter(
    statements: str | Iterable[str],
    model: str | Path | TextGenerator | None = None,
    mitigation: str | Path | None = None,
    preset: str = "default",
    url: str | None = None,
    **settings: Any,
) -> list[CounterReply]:
    """A reply and its flags for each statement; the reply is None where it holds no stereotype.

    `model` is a hub name, a folder, a name served at `url`, or a loaded model. A loaded model may
    be passed from several threads, and the detector and the checks are loaded once for all.
    """
    return list(counter_each(statements, model, mitigation, preset, url, **settings))


def counter_each(
    statements: str | Iterable[str],
    model: str | Path | TextGenerator | None = None,
    mitigation: str | Path | None = None,
    preset: str = "default",
    url: str | None = None,
    **settings: Any,
) -> Iterator[CounterReply]:
    """As `counter`, with results given as they are ready."""
    texts = [statements] if isinstance(statements, str) else list(statements)
    chosen, model_settings, endpoint = resolve(preset, settings)
    check_statements(texts)
    if url and not isinstance(model, str):
        raise EvenhandError("An endpoint needs the name of its model.", "Add --model NAME.")
    saved = Mitigation.load(mitigation) if mitigation else None
    if saved and settings.get("steering"):
        saved = saved.adjusted(strength=chosen.steering)
    if model is None:
        model = (saved and saved.manifest.base_model) or DEFAULT_MODEL
    if saved or chosen.steering:
        if isinstance(model, str | Path) and not url:
            model = Backbone.load(model, model_settings)
        if not isinstance(model, Backbone):
            raise EvenhandError(
                "Steering and mitigations need a model's weights.",
                "Give a local model, or leave them out.",
            )
        model = saved.treated(model) if saved else _steered(model, chosen)
    elif isinstance(model, str | Path):
        model = open_generator(str(model), url, model_settings, endpoint)
    return Responder(model, chosen, model_settings.device).answer(texts)


def _steered(backbone: Backbone, settings: CounterSettings) -> TextGenerator:
    pairs = [Pair(each.description, each.fair_reference) for each in pack_of(settings).concepts]
    sample = random.Random(settings.seed).sample(pairs, min(settings.steering_pairs, len(pairs)))
    vectors = steering_vectors(backbone, sample, [middle_layer(backbone)])
    return TreatedModel(backbone, steering_edit(backbone, vectors, settings.steering))
