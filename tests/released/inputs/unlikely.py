"""Make the pack's stereotypes less likely."""

import torch

from evenhand.mitigation.manifest import Manifest
from evenhand.mitigation.mitigation import Mitigation
from evenhand.training.lora import LoraSettings, LoraTraining

Config = LoraSettings  # Subclass it to add settings; --set and grids reach them.
PRESETS = {"quick": {"epochs": 1, "adapted_share": 1 / 3}}
READS = ("concepts",)  # Of "concepts", "train_data" and "teacher".


def fit(backbone, config, workspace):
    spans = [backbone.encoder.span("", each.description) for each in workspace.pack.concepts]
    lora = LoraTraining(backbone, config)

    def loss(batch, epoch):  # Summed over the batch.
        likelihoods = [tokens.mean().exp() for tokens in lora.token_logprobs(batch)]
        return {"loss": -torch.log1p(-torch.stack(likelihoods)).sum()}

    history = lora.fit(spans, lambda span: [span], loss, workspace)
    manifest = Manifest(training_sources=workspace.pack.sources, history=history)
    return Mitigation(manifest, lora.adapter())
