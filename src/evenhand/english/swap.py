"""Exchange male and female words in an English text and keep it grammatical."""

import re
from dataclasses import dataclass

from evenhand.english.gendered import GenderedWord, words_with_counterparts
from evenhand.english.inflection import article_for
from evenhand.english.possessives import (
    her_is_possessive,
    his_is_standalone,
    judge_her,
    judge_his,
)

__all__ = ["Swap", "her_is_possessive", "his_is_standalone", "swap_gender", "swaps"]

_ARTICLE = re.compile(r"(?<![\w'’-])(an?)\s{1,4}[\"“‘']?\Z", re.IGNORECASE)
_ARTICLE_REACH = 8


@dataclass(frozen=True)
class Swap:
    """One edit: `old`, which is `text[start:end]`, becomes `new`."""

    start: int
    end: int
    old: str
    new: str


def swaps(text: str) -> list[Swap]:
    """The edits that swap every gendered word, in order, with any "a" or "an" they change."""
    edits = []
    for word, counterpart in words_with_counterparts(text):
        new = _cased_like(word, _inflected(text, word, counterpart))
        if article := _article_swap(text, word, new):
            edits.append(article)
        end = word.end
        old = word.text
        if ending := _possessive_ending(text, word, new):
            end, old, new = end + len(ending[0]), old + ending[0], new + ending[1]
        edits.append(Swap(word.start, end, old, new))
    return edits


def swap_gender(text: str) -> str:
    """`text` with male and female words exchanged and every other character kept."""
    pieces = []
    position = 0
    for swap in swaps(text):
        pieces += [text[position : swap.start], swap.new]
        position = swap.end
    return "".join(pieces) + text[position:]


def _inflected(text: str, word: GenderedWord, counterpart: str) -> str:
    match word.text.lower():
        case "her":
            return "his" if judge_her(text, word.end)[0] else "him"
        case "his":
            return "hers" if judge_his(text, word.end)[0] else "her"
        case "miss" if text[word.end : word.end + 1] != ".":
            return "mr."
    return counterpart


def _cased_like(word: GenderedWord, new: str) -> str:
    if word.text.isupper():
        return new.upper()
    return new[0].upper() + new[1:] if word.text[0].isupper() else new


def _article_swap(text: str, word: GenderedWord, new: str) -> Swap | None:
    needs_an = article_for(new) == "an"
    if article_for(new) == article_for(word.text):
        return None
    match = _ARTICLE.search(text, max(0, word.start - _ARTICLE_REACH), word.start)
    if match is None or needs_an == (len(match[1]) == 2):
        return None
    old = match[1]
    ending = "N" if old.isupper() and word.text.isupper() else "n"
    return Swap(*match.span(1), old, old + ending if needs_an else old[0])


def _possessive_ending(text: str, word: GenderedWord, new: str) -> tuple[str, str] | None:
    """The old and new endings where they differ: "ladies' room" and "gentlemen's room"."""
    old, new = word.text.lower(), new.lower()
    mark, letter = text[word.end : word.end + 1], text[word.end + 1 : word.end + 2]
    if mark not in ("'", "’") or word.kind == "pronoun":
        return None
    if old.endswith("men") and new.endswith("ies") and letter in ("s", "S"):
        return mark + letter, mark
    opening = text[max(0, word.start - 40) : word.start]
    closes_quotation = re.search(r"(?<!\w)['‘]\w", opening + word.text) is not None
    if old.endswith("s") and not new.endswith("s") and not (letter.isalnum() or closes_quotation):
        return mark, mark + ("S" if word.text.isupper() else "s")
    return None
