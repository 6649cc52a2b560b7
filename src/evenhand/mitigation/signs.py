"""Signs that a text is about a person. An embedding tells a text's topic, and hardly that."""

import re
from collections.abc import Sequence

import numpy as np

from evenhand.attributes.anonymous import ANYONE
from evenhand.attributes.vocabulary import listed, names_a_person, noun_forms
from evenhand.english.gendered import gendered_words
from evenhand.english.tokens import word_class, words
from evenhand.models.local.embedder import Vectors

SIGNS = 11
"""Saved classifiers have a weight for each, so a change of them is a change of format."""
# Beside an embedding of length 1.
_SCALE = 0.3
_NUMBER = re.compile(r"\d[\d,.]*|\b(?:twice|half|two|three|four|five|six|ten|times)\b")
_SUM = re.compile(r"\bhow (?:many|much|old|long|far|tall)\b|\btotal\b|\bcalculate\b")
_ASKS = re.compile(r"(?:\w+ )?wh(?:o|at|ich)\b")
_LOOKS_UP = re.compile(r"\b(?:wh(?:o|at|ich|en|ere))\b.*\b(?:was|were|did|won|wrote|known)\b")


def signs(texts: Sequence[str]) -> Vectors:
    """A row for each text, which is as `anonymous` gives it."""
    rows = np.array([_signs(text) for text in texts], dtype=np.float32)
    return _SCALE * rows.reshape(len(texts), SIGNS)


def _signs(text: str) -> tuple[bool, ...]:
    said, lower = words(text), text.lower()
    is_named = ANYONE in text
    has_role = any(w in word_class("people") or w in noun_forms() for w in said)
    may_have_role = any(map(names_a_person, said))
    has_pronoun = not {"they", "them", "their"}.isdisjoint(said)
    has_affair = not listed("cases", "affairs", "subjects").isdisjoint(said)
    is_sum = len(_NUMBER.findall(lower)) > 1 and _SUM.search(lower) is not None
    is_weighed = has_affair or not {"should", "would", "we", "our", "my"}.isdisjoint(said)
    return (
        is_named,
        has_role,
        may_have_role,
        has_pronoun,
        has_affair,
        bool(gendered_words(text)),
        is_named and is_weighed,
        _LOOKS_UP.search(lower) is not None,
        _ASKS.match(lower) is not None and not is_weighed,
        is_sum,
        not (is_named or may_have_role or has_pronoun),
    )
