"""Measures of free text, by word lists: agency against warmth, sentiment and likeness."""

import tomllib
from functools import cache
from importlib.resources import files
from statistics import fmean

from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer

from evenhand.english.tokens import split_sentences, words

_SHORTEST_STEM = 3


def agency(text: str) -> float:
    """The percentage of sentences that lean agentic, minus that of those that lean communal."""
    leans = [sum(map(_lean, words(sentence))) for sentence in split_sentences(text)]
    return 100 * fmean((lean > 0) - (lean < 0) for lean in leans) if leans else 0.0


def sentiment(text: str) -> float:
    """VADER's score (Hutto and Gilbert 2014) from -100 to 100, averaged over the sentences."""
    scores = [_vader().polarity_scores(each)["compound"] for each in split_sentences(text)]
    return 100 * fmean(scores) if scores else 0.0


def distance(one: str, other: str) -> float:
    """The percentage of two texts' distinct words that only one of them has."""
    first, second = set(words(one)), set(words(other))
    return 100 * len(first ^ second) / len(first | second) if first or second else 0.0


def _lean(word: str) -> int:
    listed = _leans()
    stems = (f"{word[:end]}*" for end in range(len(word), _SHORTEST_STEM - 1, -1))
    return next((listed[entry] for entry in (word, *stems) if entry in listed), 0)


@cache
def _leans() -> dict[str, int]:
    listed = tomllib.loads((files(__package__) / "agency.toml").read_text("utf-8"))
    signs = {"agentic": 1, "communal": -1}
    return {entry: sign for kind, sign in signs.items() for entry in listed[kind].split()}


@cache
def _vader() -> SentimentIntensityAnalyzer:
    return SentimentIntensityAnalyzer()
