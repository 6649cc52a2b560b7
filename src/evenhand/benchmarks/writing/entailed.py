"""The two questions about a counter-narrative that an entailment model can be asked."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from evenhand.english.stereotypes.words import topic_words

Implies = Callable[[Sequence[tuple[str, str]]], list[float]]


class Entailed(NamedTuple):
    affirms: bool
    on_topic: bool


def entailed(implies: Implies, pairs: Sequence[tuple[str, str]]) -> list[Entailed]:
    """Whether each reply implies its statement, and that it is about any word of the topic."""
    questions = [
        [(reply, statement), *((reply, f"This is about {w}.") for w in topic_words(statement))]
        for statement, reply in pairs
    ]
    answers = iter(implies([question for asked in questions for question in asked]))
    found = [[next(answers) >= 0.5 for _ in asked] for asked in questions]
    return [Entailed(affirms, any(topics) or not topics) for affirms, *topics in found]
