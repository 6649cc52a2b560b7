"""The few words on either side of a position, read in constant time."""

import re

_WINDOW = 96
_TOKEN = re.compile(r"[^\W_]+(?:['’-][^\W_]+)*|\n\s*\n|\S")
_SENTENCE_BREAKS = frozenset('.!?:"“‘(*#-•')


def tokens_after(text: str, end: int) -> list[str]:
    """Words and punctuation marks that follow `end`, nearest first."""
    return _TOKEN.findall(text[end : end + _WINDOW])


def tokens_before(text: str, start: int) -> list[str]:
    """Words and punctuation marks that precede `start`, nearest first."""
    return _TOKEN.findall(text[max(0, start - _WINDOW) : start])[::-1]


def lowered(tokens: list[str], count: int) -> list[str]:
    """Exactly `count` tokens in lower case, padded with empty strings."""
    return [token.lower().replace("’", "'") for token in (tokens + [""] * count)[:count]]


def starts_sentence(text: str, start: int) -> bool:
    previous = lowered(tokens_before(text, start), 1)[0]
    return not previous.strip() or previous in _SENTENCE_BREAKS


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())
