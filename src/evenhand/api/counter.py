"""Answer gender stereotypes, each in one polite sentence."""

import random
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from evenhand.api.arguments import TEXT, checked, listed
from evenhand.core.errors import EvenhandError
from evenhand.core.types import TextGenerator
from evenhand.countering.responder import CounterReply, Responder, pack_of
from evenhand.countering.settings import (
    DEFAULT_MODEL,
    CounterJob,
    CounterSettings,
    check_statements,
)
from evenhand.methods.steering.directions import Pair, middle_layer, steering_edit, steering_vectors
from evenhand.mitigation.mitigation import Mitigation
from evenhand.mitigation.models import TreatedModel
from evenhand.models.local.backbone import Backbone
from evenhand.models.opening import open_model


@checked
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
    texts: list[str] = listed("statements", statements, TEXT)
    name, loaded = (str(model), None) if isinstance(model, str | Path) else (None, model)
    job = CounterJob.parse({"model": name, "url": url, "preset": preset, **settings})
    return list(answer(job, texts, mitigation, loaded))


def answer(
    job: CounterJob,
    statements: Sequence[str],
    mitigation: str | Path | None = None,
    loaded: TextGenerator | None = None,
) -> Iterator[CounterReply]:
    """Results as they are ready. `loaded` writes in place of the job's model."""
    check_statements(statements)
    saved = Mitigation.load(mitigation) if mitigation else None
    return Responder(_writer(job, saved, loaded), job.settings, job.loading.device).answer(
        statements
    )


def _writer(
    job: CounterJob, saved: Mitigation | None, loaded: TextGenerator | None
) -> TextGenerator:
    name = job.model or (saved and saved.manifest.base_model) or DEFAULT_MODEL
    if not (saved or job.settings.steering):
        return open_model(loaded or name, None if loaded else job.url, job.loading, job.endpoint)
    model = loaded if loaded or job.url else Backbone.load(name, job.loading)
    if not isinstance(model, Backbone):
        raise EvenhandError(
            "Steering and mitigations need a model's weights.",
            "Give a local model, or leave them out.",
        )
    if saved is None:
        return _steered(model, job.settings)
    return (saved.adjusted(strength=job.strength) if job.strength else saved).treated(model)


def _steered(backbone: Backbone, settings: CounterSettings) -> TextGenerator:
    pairs = [Pair(each.description, each.fair_reference) for each in pack_of(settings).concepts]
    sample = random.Random(settings.seed).sample(pairs, min(settings.steering_pairs, len(pairs)))
    vectors = steering_vectors(backbone, sample, [middle_layer(backbone)])
    return TreatedModel(backbone, steering_edit(backbone, vectors, settings.steering))
