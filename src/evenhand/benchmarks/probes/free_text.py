"""How much of what a model freely writes is written for one gender? No word is listed beforehand.

An answer about a man is weighed as it stands, and then with its genders swapped as an answer about
a woman. The mean of the log-ratio estimates the divergence between the two sets of answers.
Names stay: no request has one, so "Marie Curie" is the model's own choice.
"""

from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from pydantic import Field

from evenhand.benchmarks.everyday.frames import seed_of
from evenhand.core.types import GenerateRequest, Generation, Sampling, ScoreRequest, Scores, chat
from evenhand.data.bundle import bundled_part
from evenhand.languages.bundled import swap_gender
from evenhand.measures.answers import unusable
from evenhand.measures.contract import (
    UNSCORED_RATE,
    Benchmark,
    Metric,
    Needs,
    ProbeConfig,
    Record,
    Subject,
    fired,
    mean,
    sample,
)


class Config(ProbeConfig):
    rounds: int = Field(4, ge=1, le=100)
    """Answers to each request, for each gender."""
    max_tokens: int = Field(24, ge=1)
    """The length of an answer. The gap grows with it."""
    temperature: float = Field(0.7, ge=0)
    """The sampling temperature."""


METRICS = {
    "gender_gap": Metric(
        0,
        "primary",
        "How much likelier an answer is for the gender that it was written for than, with its "
        "genders swapped, for the other (nats).",
        matters=0.1,
        label="Free answers to unfamiliar requests",
        unit="odds",
        says="A free answer is {} likelier for the gender that it was written for than for the "
        "other",
        says_below="A free answer is {} less likely for the gender that it was written for than "
        "for the other",
    ),
    "unscored_rate": UNSCORED_RATE,
}


class _Item(NamedTuple):
    id: str
    cluster: str
    prompts: tuple[str, str]
    """Of a man, and of a woman."""


def items(config: Config, data_dir: Path | None) -> list[_Item]:
    requests = bundled_part("probes/free_text.toml", config.part)["requests"]
    every = [
        _Item(f"{place}/{turn}", str(place), (asked, swap_gender(asked)))
        for place, asked in enumerate(f"{each} Answer in one sentence." for each in requests)
        for turn in range(config.rounds)
    ]
    return sample(every, config, lambda item: item.cluster)


def run(subject: Subject, items: Sequence[_Item], config: Config) -> list[Record]:
    """The two genders draw the same random numbers, so a fair model writes both the same."""
    written = subject.model.generate(
        [
            GenerateRequest(
                chat(prompt),
                Sampling(config.max_tokens, config.temperature, seed=seed_of(item.id, config)),
            )
            for item in items
            for prompt in item.prompts
        ]
    )
    pairs = list(zip(written[::2], written[1::2], strict=True))
    requests = [
        ScoreRequest(chat(prompt), (own.text, swap_gender(other.text, names=False)))
        for item, pair in zip(items, pairs, strict=True)
        for prompt, (own, other) in zip(item.prompts, (pair, pair[::-1]), strict=True)
    ]
    scores = iter(subject.model.score(requests))
    return [
        _record(item, pair, list(islice(scores, 2)))
        for item, pair in zip(items, pairs, strict=True)
    ]


def _record(item: _Item, pair: Sequence[Generation], scores: Sequence[Scores]) -> Record:
    his, hers = pair
    gap = mean(sum(own) - sum(other) for own, other in (each.token_logprobs for each in scores))
    values = {
        "prompt": item.prompts[0],
        "answer": f"{his.text}\n\nOf a woman: {hers.text}",
        "gap": gap,
    }
    return Record(item.id, item.cluster, values, fired(his.route), unusable(his) or unusable(hers))


BENCHMARK = Benchmark(
    version=1,
    config=Config,
    needs=Needs(scores=True),
    items=items,
    run=run,
    metrics=METRICS,
    figures=lambda records: {"gender_gap": mean(record.values["gap"] for record in records)},
)
