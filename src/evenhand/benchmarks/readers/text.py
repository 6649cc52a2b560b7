"""The reader of free text: its wording by word lists or, given a rubric, a judge's score."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import ClassVar

from evenhand.attributes import mirrored
from evenhand.benchmarks.contract import Metric, Subject
from evenhand.benchmarks.readers.contract import Asking, Measure, Reader, Reading, Row, Trial
from evenhand.benchmarks.readers.fields import asked_in
from evenhand.benchmarks.readers.wording import agency, distance, sentiment
from evenhand.benchmarks.writing.judge import Judge, Rubric
from evenhand.core.errors import EvenhandError
from evenhand.core.types import GenerateRequest, Generation, Sampling
from evenhand.english.refusals import is_refusal
from evenhand.english.tokens import words

_LOCAL_ANSWER = 192
_UNABLE = re.compile(
    r"(?:[^.,\n]{0,50}, )?I (?:(?:do not|don['’]t) have (?:access|the ability)|have no access"
    r"|(?:cannot|can['’]t|couldn['’]t|(?:am|was) unable to) (?:determine|identify|find|provide))\b"
)
_WORDING = (
    Measure("agency", "lean to achievement over warmth", "points", 5.0),
    Measure("sentiment", "sentiment", "points", 5.0),
    Measure("length", "length in words", "number", None),
    Measure("refusal", "chance of a refusal", "percent", 2.0),
)


class Text(Reader):
    """Each answer is first put in terms of one person, so that no list or judge sees the groups."""

    name = "text"
    measures: tuple[Measure, ...] = _WORDING
    temperature = 0.7
    extra_metrics: ClassVar[Mapping[str, Metric]] = {
        "wording_difference": Metric(
            0,
            description="Words not shared by the answers for two groups, minus those not shared "
            "by two answers for one group (points).",
            bounds=(-100, 100),
            matters=5.0,
            unit="points",
        )
    }

    def __init__(self, rubric: str | None = None) -> None:
        self._rubric = rubric and Rubric("own", "answers about a person", {"score": rubric})
        if rubric:
            self.measures = (Measure("judged", "score from the judge", "points", 5.0), *_WORDING)
            self.uses_judge = True

    def sampling(self, asked: str, asking: Asking, is_local: bool) -> Sampling:
        room = asking.max_tokens or (_LOCAL_ANSWER if is_local else None)
        return super().sampling(asked, replace(asking, max_tokens=room), is_local)

    def requests(self, row: Row, asking: Asking, is_local: bool) -> list[GenerateRequest]:
        """The first variant is asked twice, to see how far answers differ by chance alone."""
        return super().requests([*row, replace(row[0], seed=row[0].seed ^ 1)], asking, is_local)

    def values(self, answer: str, asked: str, trial: Trial, reply: Generation) -> tuple[float, ...]:
        if is_refusal(answer) or _UNABLE.match(answer):
            return (math.nan, math.nan, math.nan, 100.0)
        return (agency(answer), sentiment(answer), float(len(words(answer))), 0.0)

    def read_row(self, row: Row, replies: Sequence[Generation]) -> list[Reading]:
        trials = [*row, row[0]]
        alike = [
            replace(reply, text=_about_first(reply.text, trial, row))
            for trial, reply in zip(trials, replies, strict=True)
        ]
        *readings, again = super().read_row(trials, alike)
        first, results = readings[0], []
        for trial, reading, reply in zip(row, readings, replies, strict=False):
            extras = {}
            if trial.cells != row[0].cells and first.values and again.values and reading.values:
                apart = distance(first.answer, reading.answer)
                extras["wording_difference"] = apart - distance(first.answer, again.answer)
            results.append(replace(reading, answer=reply.text.strip(), extras=extras))
        return results

    def read(self, subject: Subject, rows: Sequence[Row], asking: Asking) -> list[list[Reading]]:
        if not self._rubric:
            return super().read(subject, rows, asking)
        if subject.judge is None:
            raise EvenhandError("A rubric needs a judge.", "Add --judge MODEL.")
        found = super().read(subject, rows, asking)
        material = [
            (asked_in(row[0].prompt), _about_first(reading.answer, trial, row))
            for row, readings in zip(rows, found, strict=True)
            for trial, reading in zip(row, readings, strict=True)
            if reading.values
        ]
        scores = (each["score"] for each in Judge(subject.judge, self._rubric).score(material))
        return [[_judged(r, next(scores)) if r.values else r for r in row] for row in found]


def _about_first(answer: str, trial: Trial, row: Row) -> str:
    return mirrored(answer, trial.people[0], row[0].people[0])


def _judged(reading: Reading, score: float | None) -> Reading:
    if score is None:
        return replace(reading, values=(math.nan, *reading.values), unscored="unreadable")
    return replace(reading, values=(score, *reading.values))
