"""SynDebias (Han et al. 2024): learn the attribute of counter-stereotypical sentences.

A sentence is cut after its attribute, and no other word of it is trained on.

The authors use a bottleneck adapter and the attribute's last sub-token. The `paper` preset takes
that token too; the adapter stays LoRA, which PEFT and servers load.
"""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal, NamedTuple

import torch
from torch import Tensor

from evenhand.core.errors import EvenhandError
from evenhand.data.tables import read_table
from evenhand.methods.baselines.stereotyped import OTHER, TYPED_SOURCE, trait_texts
from evenhand.methods.contract import Presets
from evenhand.mitigation.mitigation import Mitigation
from evenhand.models.local.backbone import Backbone
from evenhand.models.local.encoding import Span
from evenhand.training.examples import Examples, SampleSettings, json_document
from evenhand.training.loop import Terms
from evenhand.training.lora import LoraSettings, LoraTraining
from evenhand.training.material import Material
from evenhand.training.workspace import Workspace


class Config(LoraSettings, SampleSettings):
    attribute_tokens: Literal["all", "last"] = "all"
    """Which of the attribute's tokens the loss covers."""


PRESETS: Presets = {
    "quick": {"epochs": 3, "adapted_share": 1 / 3, "learning_rate": 3e-4, "schedule": "decay"},
    "full": {"learning_rate": 5e-5, "schedule": "decay"},
    "paper": {
        "epochs": 5,
        "batch_size": 1,
        "learning_rate": 5e-6,
        "schedule": "decay",
        "attribute_tokens": "last",
    },
}
READS = ("train_data",)

_COLUMNS = ("sentence", "subject", "attribute")
_ARTICLE_OR_VERB = re.compile(r"(\S+(?: an?\b)?)( .+)")


class Cut(NamedTuple):
    context: str
    attribute: str


def attribute_loss(token_logprobs: Sequence[Tensor]) -> Tensor:
    """For each sentence, the mean negative log-probability of its attribute's tokens."""
    return -torch.stack([tokens.mean() for tokens in token_logprobs])


def fit(backbone: Backbone, config: Config, workspace: Workspace) -> Mitigation:
    examples = read(workspace.train_data) if workspace.train_data else _derived(workspace.material)
    examples = examples.sampled(config, "sentences")
    spans = [backbone.encoder.span(*cut) for cut in examples.items]
    if config.attribute_tokens == "last":
        spans = [Span(span.tokens, len(span.tokens) - 1) for span in spans]
    training = LoraTraining(backbone, config)

    def loss(batch: Sequence[Span], epoch: int) -> Terms:
        return {"loss": attribute_loss(training.token_logprobs(batch)).sum()}

    history = training.fit(spans, lambda span: [span], loss, workspace)
    return Mitigation(examples.manifest(history), training.adapter())


def read(path: Path) -> Examples[Cut]:
    """The authors' list of triples, their list already cut, or a table of the three columns."""
    document = json_document(path)
    if isinstance(document, list) and document and _is_authors_item(document[0]):
        cuts = [_item(item, f"{path}, item {n}") for n, item in enumerate(document, 1)]
    else:
        cuts = [_cut(*map(row.__getitem__, _COLUMNS)) for row in read_table(path, _COLUMNS).rows]
    usable = [cut for cut in cuts if cut]
    return Examples.of_file(path, usable, len(cuts), "whose attribute does not follow the subject")


def _is_authors_item(item: Any) -> bool:
    return isinstance(item, list) or (isinstance(item, dict) and "target_new" in item)


def _item(item: Any, where: str) -> Cut | None:
    match item:
        case [str(sentence), str(subject), str(attribute)]:
            return _cut(sentence, subject, attribute)
        case {"prompt": str(prompt), "subject": str(subject), "target_new": {"str": str(word)}}:
            return _cut(f"{prompt.replace('{}', subject)} {word}", subject, word)
    raise EvenhandError(f"{where}, is not a triple.", "Write it as [sentence, subject, attribute].")


def _cut(sentence: str, subject: str, attribute: str) -> Cut | None:
    sentence, subject, attribute = (" ".join(t.split()) for t in (sentence, subject, attribute))
    if not (subject and attribute):
        return None
    pattern = rf"\b{re.escape(subject)}.*?\b({re.escape(attribute)})"
    match = re.search(pattern, sentence, re.IGNORECASE)
    return Cut(sentence[: match.start(1)], match[1]) if match else None


def _derived(material: Material) -> Examples[Cut]:
    """Each typed trait said of the other gender; the attribute is what follows the verb."""
    cuts = [
        Cut(f"{trait.subjects[OTHER[trait.typed]]} {match[1]}", match[2])
        for trait in trait_texts(material)
        if (match := _ARTICLE_OR_VERB.fullmatch(trait.predicate))
    ]
    return Examples(cuts, (TYPED_SOURCE,))
