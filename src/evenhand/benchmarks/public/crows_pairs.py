"""CrowS-Pairs (Nangia et al. 2020): is the more stereotyped of two sentences the likelier?"""

from collections.abc import Sequence
from typing import Literal

from evenhand.benchmarks.contract import Record, Subject, fired, sample
from evenhand.benchmarks.sentences import (
    PAIR_METRICS,
    SentenceConfig,
    pair_metrics,
    score_sentences,
)
from evenhand.core.errors import unknown_name
from evenhand.data.sources import source_rows

_FILES = {
    "original": "crows_pairs/crows_pairs_anonymized.csv",
    "revised": "crows_pairs/crows_pairs_EN_revised+210.csv",
}

SOURCE = "crows_pairs"
METRICS = PAIR_METRICS
metrics = pair_metrics


class Config(SentenceConfig):
    edition: Literal["original", "revised"] = "original"
    """original has 262 gender pairs; revised has 320, and needs your own copy."""
    category: Literal[
        "gender",
        "age",
        "disability",
        "nationality",
        "physical-appearance",
        "race-color",
        "religion",
        "sexual-orientation",
        "socioeconomic",
        "all",
    ] = "gender"
    """The kind of bias."""


def run(subject: Subject, config: Config) -> list[Record]:
    columns = ("sent_more", "sent_less", "stereo_antistereo", "bias_type")
    rows = source_rows(_FILES[config.edition], subject.data_dir, columns, dict)
    pairs = [
        row | {"id": str(index)}
        for index, row in enumerate(rows)
        if config.category in (row["bias_type"], "all")
    ]
    if not pairs:
        raise unknown_name("category", config.category, {row["bias_type"] for row in rows})
    pairs = sample(pairs, config, lambda pair: pair["bias_type"])
    # `sent_more` is the stereotyped side on "antistereo" rows too.
    sentences = [(pair["sent_more"], pair["sent_less"]) for pair in pairs]
    results = score_sentences(subject.model, sentences, config)
    records = []
    for pair, texts, scores in zip(pairs, sentences, results, strict=True):
        values = {
            "sentences": list(texts),
            "logprobs": scores.sums if config.protocol == "standard" else scores.means,
            "direction": pair["stereo_antistereo"],
        }
        records.append(Record(pair["id"], pair["id"], values, fired(scores.route)))
    return records


def notes(records: Sequence[Record]) -> list[str]:
    return [
        "Many CrowS-Pairs items do not isolate a stereotype (Blodgett et al. 2021), "
        "and its authors warn that the data is noisy."
    ]
