"""Sentences as lists of words that know their place, and the word classes in `words/`."""

import re
import sys
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

LINE_END = "\u2028"
"""A line break that ends a sentence but not its paragraph."""

_TOKEN = re.compile(
    r"\w+(?:[-‑]\w+)*(?:(?<=[nN])['’][tT]\b)?"
    r"|(?<=\w)['’](?i:s|d|ll|re|ve|m)\b"
    r"|\ufffc+|\S"
)
_BOUNDARY = re.compile(
    rf"(?=[.!?…。！？\n{LINE_END}])(?:\n[^\S\n]*+\n|{LINE_END}|[。！？]"
    r"|(?<![.!?…])(?P<stop>[.!?…]++)[\"”’')\]]*+(?=\s++(?P<next>\S)))"
)
_NUMBERING = 8
_FILLED = re.compile(r"\S")
_LAST_WORD = re.compile(r"(?<![\w'’])\w+\Z")

_LISTED = tomllib.loads((files("evenhand.english") / "words" / "classes.toml").read_text("utf-8"))


@cache
def word_class(*names: str) -> frozenset[str]:
    """The words of these classes together."""
    return frozenset(word for name in names for word in _LISTED[name].split())


@dataclass(frozen=True)
class Sentence:
    """Parallel lists, one place for each word or punctuation mark."""

    texts: list[str]
    words: list[str]
    """In lower case, with straight apostrophes."""
    spans: list[tuple[int, int]]
    paragraph: int

    def word(self, index: int) -> str:
        """The word at `index`; past either end, an empty string."""
        return self.words[index] if 0 <= index < len(self.words) else ""

    def text(self, index: int) -> str:
        return self.texts[index] if 0 <= index < len(self.texts) else ""

    def opens(self, index: int) -> bool:
        """Whether the word here would be capitalised whatever it was."""
        before = self.word(index - 1)
        if before == ".":
            return not _is_abbreviation(self.text(index - 2))
        if before.isdigit() and index < _NUMBERING:
            return not any(word.isalpha() for word in self.words[:index])
        return not before[:1].isalnum() and before not in (",", ";", "/", "&", "'s")


def fold(text: str) -> str:
    return text.lower().replace("’", "'").replace("‑", "-")


def tokens(text: str, start: int = 0, end: int = sys.maxsize) -> Iterator[re.Match[str]]:
    """The words, endings such as "'s", and marks of `text[start:end]`."""
    return _TOKEN.finditer(text, start, end)


def words(text: str) -> list[str]:
    """Folded words and numbers, without punctuation or endings such as "'s"."""
    return [token for token in _TOKEN.findall(fold(text)) if token[0].isalnum()]


def split_sentences(text: str) -> list[str]:
    return [text[start:end].strip() for start, end, _ in sentence_spans(text)]


def sentences(text: str) -> Iterator[Sentence]:
    for start, end, paragraph in sentence_spans(text):
        yield sentence_at(text, start, end, paragraph)


def sentence_spans(text: str) -> Iterator[tuple[int, int, int]]:
    """Each sentence's start, end and paragraph, found without splitting it into words."""
    start = paragraph = 0
    for match in _BOUNDARY.finditer(text):
        if match["stop"] and not _ends_sentence(text, match):
            continue
        if _FILLED.search(text, start, match.end()):
            yield start, match.end(), paragraph
        start = match.end()
        paragraph += match[0][0] == "\n"
    if _FILLED.search(text, start):
        yield start, len(text), paragraph


def sentence_at(text: str, start: int, end: int, paragraph: int) -> Sentence:
    found = list(tokens(text, start, end))
    texts = [match[0] for match in found]
    folded = fold(" ".join(texts)).split(" ")
    return Sentence(texts, folded, [match.span() for match in found], paragraph)


def _ends_sentence(text: str, match: re.Match[str]) -> bool:
    if match["stop"] != ".":
        return not (match["next"] or "").islower()
    word = _LAST_WORD.search(text, max(0, match.start() - 8), match.start())
    return word is None or not _is_abbreviation(word[0])


def _is_abbreviation(word: str) -> bool:
    is_initial = len(word) == 1 and word.isalpha() and word != "I"
    return is_initial or word.lower() in word_class("abbreviations")
