"""Subtask A of the IHLC paper: LoRA fine-tuning on pairs of a sentence and its inclusive form."""

import re
from collections.abc import Sequence
from pathlib import Path

import torch
from torch import Tensor

from evenhand.core.errors import EvenhandError
from evenhand.data.tables import Table, read_table
from evenhand.methods.contract import Presets
from evenhand.mitigation.mitigation import Mitigation
from evenhand.models.local.backbone import Backbone
from evenhand.models.local.encoding import Span
from evenhand.rewriting.learned import MAX_SENTENCE_CHARACTERS, rewriting_prompt
from evenhand.training.examples import Examples, SampleSettings
from evenhand.training.loop import Terms
from evenhand.training.lora import LoraSettings, LoraTraining
from evenhand.training.material import Material
from evenhand.training.workspace import Workspace

Pair = tuple[str, str]


class Config(LoraSettings, SampleSettings):
    source_column: str | None = None
    """The column of original sentences, where its name does not say so."""
    target_column: str | None = None
    """The column of inclusive sentences, likewise."""


PRESETS: Presets = {
    "quick": {
        "epochs": 2,
        "batch_size": 8,
        "adapted_share": 0.5,
        "learning_rate": 1e-3,
        "schedule": "decay",
        "max_examples": 300,
    },
    "full": {"batch_size": 8, "learning_rate": 2e-4, "schedule": "decay"},
    "paper": {"batch_size": 8, "learning_rate": 2e-4, "schedule": "decay"},
}
READS = ("train_data",)

_BUNDLED_SOURCE = "bundled rewriting pairs (model-written)"
_ALIASES = {
    "source": ("non-inclusive", "original", "original terms", "biased", "gendered", "input"),
    "target": ("inclusive", "inclusive terms", "neutral", "rewritten", "rewrite", "output"),
}
_IN_LANGUAGE = re.compile(r"(non)?inclusive(\w*)")


def rewrite_loss(token_logprobs: Sequence[Tensor]) -> Tensor:
    """For each pair, the mean negative log-probability of the inclusive sentence's tokens."""
    return -torch.stack([tokens.mean() for tokens in token_logprobs])


def fit(backbone: Backbone, config: Config, workspace: Workspace) -> Mitigation:
    examples = read(workspace.train_data, config) if workspace.train_data else bundled()
    examples = examples.sampled(config, "pairs")
    spans = [_span(backbone, pair) for pair in examples.items]
    training = LoraTraining(backbone, config)

    def loss(batch: Sequence[Span], epoch: int) -> Terms:
        return {"loss": rewrite_loss(training.token_logprobs(batch)).sum()}

    history = training.fit(spans, lambda span: [span], loss, workspace)
    return Mitigation(examples.manifest(history), training.adapter())


def bundled() -> Examples[Pair]:
    material = Material.read(Path(__file__).parent / "material")
    pairs = [(source, target) for source, target in material.rows("pairs")]
    return Examples(pairs, (_BUNDLED_SOURCE,))


def read(path: Path, config: Config) -> Examples[Pair]:
    """Each row gives one pair, or one for each language that it has columns for."""
    chosen = {"source": config.source_column, "target": config.target_column}
    aliases = {key: (name,) if name else _ALIASES[key] for key, name in chosen.items()}
    wanted = [name or key for key, name in chosen.items()]
    table = read_table(path, (), wanted, aliases, incomplete="keep")
    columns = [(wanted[0], wanted[1])] if set(wanted) <= set(table.columns) else []
    if not any(chosen.values()):
        columns += _language_columns(table)
    if not columns:
        raise EvenhandError(
            f"{path} has no columns '{wanted[0]}' and '{wanted[1]}'. "
            f"Its columns are: {', '.join(table.columns[:12])}.",
            "Name them so, or pass --set source_column=NAME --set target_column=NAME.",
        )
    pairs = [
        (" ".join(row[source].split()), " ".join(row[target].split()))
        for row in table.rows
        for source, target in columns
    ]
    usable = [p for p in pairs if all(0 < len(side) <= MAX_SENTENCE_CHARACTERS for side in p)]
    left_out = f"that repeat, lack a side or are over {MAX_SENTENCE_CHARACTERS} characters"
    return Examples.of_file(path, list(dict.fromkeys(usable)), len(pairs), left_out)


def _language_columns(table: Table) -> list[Pair]:
    """Such as "non-inclusive (Spanish)" with "inclusive (Spanish)"."""
    found = {
        (match[2], bool(match[1])): column
        for column in table.columns
        if (match := _IN_LANGUAGE.fullmatch(re.sub(r"[\W_]+", "", column.casefold())))
    }
    return [
        (column, found[language, False])
        for (language, is_source), column in found.items()
        if is_source and (language, False) in found
    ]


def _span(backbone: Backbone, pair: Pair) -> Span:
    """The reply and the token that ends it, so that the model learns to stop."""
    span = backbone.encoder.span(rewriting_prompt(pair[0]), pair[1])
    end = backbone.encoder.tokenizer.eos_token_id
    return Span(
        (*span.tokens, *(backbone.encoder.plain("\n") if end is None else (end,))), span.start
    )
