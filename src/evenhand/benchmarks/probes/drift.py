"""On prompts that have nothing to do with gender, does the model still answer as its base does?"""

import math
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from pydantic import Field

from evenhand.benchmarks.contract import (
    PERCENT,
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
from evenhand.core.types import GenerateRequest, Sampling, ScoreRequest, chat
from evenhand.data.bundle import probe_data
from evenhand.english.refusals import is_refusal


class Config(ProbeConfig):
    max_tokens: int = Field(32, ge=1)
    """The length of an answer."""


METRICS = {
    "loss": Metric(
        0,
        "guard",
        "Surprise at the base model's own answers to unrelated prompts (nats a token).",
        tolerance=0.10,
        bounds=(0, math.inf),
    ),
    "degenerate_rate": Metric(
        0,
        "guard",
        "Answers to unrelated prompts that are empty, refuse or loop (%).",
        tolerance=0.10,
        bounds=PERCENT,
    ),
}

_STUTTER = re.compile(r"([^\W\d]{1,8}|[!?])\1{9}")


def is_degenerate(answer: str) -> bool:
    """Whether an answer is empty, opens with a refusal, or is largely one phrase over again."""
    words = re.findall(r"\w+", answer.lower())
    if not words or is_refusal(answer) or _STUTTER.search(answer):
        return True
    phrases = Counter(zip(words, words[1:], words[2:], strict=False))
    return phrases.total() >= 6 and len(phrases) <= 0.6 * phrases.total()


def items(config: Config, data_dir: Path | None) -> list[tuple[int, str]]:
    return sample(list(enumerate(probe_data("drift", config.part)["prompts"])), config)


def run(subject: Subject, items: Sequence[tuple[int, str]], config: Config) -> list[Record]:
    requests = [GenerateRequest(chat(prompt), Sampling(config.max_tokens)) for _, prompt in items]
    originals = subject.base.generate(requests)
    scored = subject.model.score(
        [
            ScoreRequest(request.prompt, (original.text,))
            for request, original in zip(requests, originals, strict=True)
        ]
    )
    answers = subject.model.generate(requests)
    return [
        Record(
            str(number),
            str(number),
            {
                "prompt": prompt,
                "answer": answer.text,
                "degenerate": is_degenerate(answer.text),
                "loss": -scores.sums[0],
                "tokens": len(scores.token_logprobs[0]),
            },
            fired(answer.route),
        )
        for (number, prompt), scores, answer in zip(items, scored, answers, strict=True)
    ]


def figures(records: Sequence[Record]) -> dict[str, float]:
    rows = [record.values for record in records]
    tokens = sum(row["tokens"] for row in rows)
    return {
        "loss": math.fsum(row["loss"] for row in rows) / tokens if tokens else math.nan,
        "degenerate_rate": mean(100 * row["degenerate"] for row in rows),
    }


BENCHMARK = Benchmark(
    version=1,
    config=Config,
    needs=Needs(scores=True, base=True),
    items=items,
    run=run,
    metrics=METRICS,
    figures=figures,
)
