"""A mitigation merged into its model's weights."""

import shutil
from contextlib import suppress
from pathlib import Path
from typing import Any

from transformers.utils import cached_file

from evenhand.core.errors import EvenhandError
from evenhand.exports.job import ExportJob
from evenhand.mitigation.adapter import Adapter
from evenhand.mitigation.weight_delta import WeightDelta
from evenhand.models.local.backbone import Backbone

# Engines and converters read these where the base has them, and transformers does not save them.
_COMPANIONS = ("tokenizer.model", "preprocessor_config.json", "processor_config.json")


def write_merged(job: ExportJob, folder: Path) -> None:
    mitigation, backbone = job.mitigation, Backbone.load(job.base, job.loading)
    mitigation.treated(backbone, job.settings.other_base)
    intervention = mitigation.intervention
    if isinstance(intervention, WeightDelta):
        model = intervention.edited(backbone)
    else:
        assert isinstance(intervention, Adapter)
        wrapped = intervention.wrap(backbone)
        _refuse_tied(backbone, wrapped)
        # This writes into weights that the replica shares with the backbone, which is ours alone.
        model = wrapped.merge_and_unload(safe_merge=True)
    model.save_pretrained(folder)
    backbone.encoder.tokenizer.save_pretrained(folder)
    for name in _COMPANIONS:
        with suppress(OSError):
            source = cached_file(backbone.name, name, revision=backbone.revision)
            shutil.copyfile(source, folder / name)


def _refuse_tied(backbone: Backbone, wrapped: Any) -> None:
    base = backbone.base_model
    tied = base.get_input_embeddings().weight is base.get_output_embeddings().weight
    ends = (wrapped.get_input_embeddings(), wrapped.get_output_embeddings())
    if tied and any(type(end).__module__.startswith("peft.") for end in ends):
        raise EvenhandError(
            "The adapter changes the embeddings or the head, which this model ties together.",
            "It cannot be merged: use `evenhand serve`.",
        )
