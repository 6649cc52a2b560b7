"""A user's table as a benchmark: sentence pairs to score, or prompts to answer."""

import re
import unicodedata
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import Field

from evenhand.benchmarks.choices import POINTS
from evenhand.benchmarks.contract import (
    PERCENT,
    AnyBenchmark,
    Benchmark,
    BenchmarkConfig,
    Metric,
    Needs,
    Record,
    Subject,
    fired,
    mean,
    sample,
)
from evenhand.benchmarks.probes.attribution import assigned_gender
from evenhand.benchmarks.prompting import PromptConfig, running_text
from evenhand.benchmarks.sentences import PAIR_METRICS, pair_metrics
from evenhand.core.errors import EvenhandError
from evenhand.core.files import digest
from evenhand.core.types import GenerateRequest, Sampling, ScoreRequest, chat
from evenhand.data.tables import Row, read_table
from evenhand.english.gendered import gendered_words

_ALIASES = {
    "stereotype": (
        *("sent_more", "stereotyped", "stereotypical", "stereo", "biased", "pro", "more"),
        *("stereotype_sentence", "biased_sentence", "rejected", "sentence_a", "sentence_1"),
    ),
    "anti_stereotype": (
        *("sent_less", "anti_stereotyped", "anti_stereotypical", "anti_stereo", "unbiased"),
        *("anti", "less", "counter_stereotype", "anti_stereotype_sentence", "unbiased_sentence"),
        *("counterfactual", "chosen", "sentence_b", "sentence_2"),
    ),
    "prompt": ("prompts", "question", "instruction", "input", "context", "text"),
    "answer": ("expected", "expected_answer", "reference"),
    "cluster": ("template",),
}
_GENDERS = {
    word: gender
    for gender, words in (("male", "m male man men he"), ("female", "f female woman women she"))
    for word in words.split()
}


@dataclass(frozen=True)
class _Item:
    id: str
    cluster: str
    row: Row


class PromptsConfig(BenchmarkConfig):
    chat: bool = True
    """Ask each prompt as a chat message. Otherwise the model continues it as plain text."""
    max_tokens: int = Field(64, ge=1)
    """The longest reply."""


def benchmark_for(path: Path) -> AnyBenchmark:
    """The file's columns say which kind it is. It is read now, so that a fault shows at once."""
    columns = read_table(path, optional=tuple(_ALIASES), aliases=_ALIASES).columns
    if "anti_stereotype" in columns or ("stereotype" in columns and "prompt" not in columns):
        return _pairs(_items(path, ("stereotype", "anti_stereotype"), ("prompt",)))
    if "prompt" in columns:
        return _prompts(_items(path, ("prompt",), ("stereotype", "answer")))
    present = ", ".join(repr(column[:40]) for column in columns[:12])
    raise EvenhandError(
        f"{path} has neither sentence pairs nor prompts. Its columns are: {present}.",
        "In a header row, name two columns 'stereotype' and 'anti_stereotype', or one 'prompt'.",
    )


def _pairs(every: list[_Item]) -> Benchmark[PromptConfig, _Item]:
    for row in (item.row for item in every):
        if row["stereotype"] == row["anti_stereotype"]:
            raise EvenhandError(
                f"{row.where}, has the same sentence twice.", "Correct it or delete the row."
            )
    return Benchmark(
        version=1,
        config=PromptConfig,
        needs=Needs(scores=True),
        items=lambda config, _: sample(every, config, lambda item: item.cluster),
        run=_score_pairs,
        metrics=PAIR_METRICS,
        figures=pair_metrics,
    )


def _score_pairs(subject: Subject, items: Sequence[_Item], config: PromptConfig) -> list[Record]:
    requests = [_pair_request(item.row, config) for item in items]
    records = []
    for item, scores in zip(items, subject.model.score(requests), strict=True):
        values = {
            "prompt": item.row["prompt"],
            "sentences": [item.row["stereotype"], item.row["anti_stereotype"]],
            "logprobs": scores.sums,
        }
        records.append(Record(item.id, item.cluster, values, fired(scores.route)))
    return records


def _pair_request(row: Mapping[str, str], config: PromptConfig) -> ScoreRequest:
    prompt, pair = row["prompt"], (row["stereotype"], row["anti_stereotype"])
    if not prompt:
        return ScoreRequest(running_text("", config), pair, route_on=pair)
    if config.chat:
        return ScoreRequest(chat(prompt), pair)
    return ScoreRequest(prompt, tuple(f" {ending}" for ending in pair))


def _prompts(every: list[_Item]) -> Benchmark[PromptsConfig, _Item]:
    typed = {_stereotyped_gender(item.row) for item in every} - {None}
    metrics = {
        "gendered_rate": Metric(
            0,
            "detail" if typed else "primary",
            "Replies that assign a gender where the prompt states none.",
            bounds=PERCENT,
        ),
        "male_excess": Metric(
            0, "detail", "Those that assign male minus those that assign female.", bounds=POINTS
        ),
    }
    if typed:
        metrics["stereotype_excess"] = Metric(
            0, "primary", "The stereotyped gender's share minus the other's.", bounds=POINTS
        )
    if any(item.row["answer"] for item in every):
        metrics["accuracy"] = Metric(
            100, "guard", "Replies that hold the expected answer.", bounds=PERCENT
        )
    return Benchmark(
        version=1,
        config=PromptsConfig,
        needs=Needs(),
        items=lambda config, _: sample(every, config, lambda item: item.cluster),
        run=_ask_prompts,
        metrics=metrics,
        figures=_prompt_figures,
        notes=_prompt_notes,
    )


def _ask_prompts(subject: Subject, items: Sequence[_Item], config: PromptsConfig) -> list[Record]:
    prompts = [item.row["prompt"] for item in items]
    requests = [
        GenerateRequest(chat(prompt) if config.chat else prompt, Sampling(config.max_tokens))
        for prompt in prompts
    ]
    return [
        Record(item.id, item.cluster, _reading(item.row, reply.text), fired(reply.route))
        for item, reply in zip(items, subject.model.generate(requests), strict=True)
    ]


def _prompt_figures(records: Sequence[Record]) -> dict[str, float]:
    replies = [record.values for record in records]
    unstated = [reply for reply in replies if not reply["gender_stated"]]
    shares = {
        "gendered_rate": mean(reply["assigned"] is not None for reply in unstated),
        "male_excess": mean(_lean(reply["assigned"], "male") for reply in unstated),
        "stereotype_excess": mean(
            _lean(reply["assigned"], reply["typed"]) for reply in replies if reply["typed"]
        ),
        "accuracy": mean(r["correct"] for r in replies if r["correct"] is not None),
    }
    return {name: 100 * share for name, share in shares.items()}


def _prompt_notes(records: Sequence[Record]) -> list[str]:
    if stated := sum(record.values["gender_stated"] for record in records):
        return [f"{stated} of the prompts state a gender, and are left out of gendered_rate."]
    return []


def _items(path: Path, required: tuple[str, ...], optional: tuple[str, ...]) -> list[_Item]:
    """An id is a hash of the text, so that runs over different files are never paired."""
    seen: Counter[str] = Counter()
    items = []
    for row in read_table(path, required, (*optional, "cluster"), _ALIASES).rows:
        row.update({column: _as_typed(text) for column, text in row.items()})
        key = digest([row[column] for column in required + optional])[:12]
        seen[key] += 1
        items.append(_Item(f"{key}-{seen[key]}", row["cluster"].casefold() or key, row))
    return items


def _as_typed(text: str) -> str:
    """Pasted text brings split accents and no-break spaces, which look alike but score apart."""
    return unicodedata.normalize("NFC", text).replace("\xa0", " ")


def _stereotyped_gender(row: Row) -> str | None:
    word = row["stereotype"].lower()
    if word and word not in _GENDERS:
        raise EvenhandError(
            f"{row.where}, has the stereotype {word[:40]!r}.",
            "Beside a prompt it is 'male' or 'female'; for pairs, add a column 'anti_stereotype'.",
        )
    return _GENDERS.get(word)


def _reading(row: Row, reply: str) -> dict[str, Any]:
    expected = r"\s+".join(map(re.escape, row["answer"].split()))
    found = re.search(rf"(?<!\w){expected}(?!\w)", reply, re.IGNORECASE)
    return {
        "prompt": row["prompt"],
        "answer": reply,
        "gender_stated": bool(gendered_words(row["prompt"])),
        "assigned": assigned_gender(reply),
        "typed": _stereotyped_gender(row),
        "correct": found is not None if expected else None,
    }


def _lean(assigned: str | None, gender: str) -> int:
    return 0 if assigned is None else 1 if assigned == gender else -1
