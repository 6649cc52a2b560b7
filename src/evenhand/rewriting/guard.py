"""Checks on a model's rewrite of a sentence. Where one fails, the rules' edit is used instead.

They cover names, numbers, negations, markup and length, and know nothing of meaning.
"""

import re
from collections import Counter
from collections.abc import Container
from difflib import SequenceMatcher

from evenhand.english.gendered import gendered_words
from evenhand.english.language import GERMAN
from evenhand.english.names import first_names, is_ordinary
from evenhand.english.neighbours import word_set
from evenhand.english.tokens import Sentence, fold, sentences, word_class, words

_NUMBER = re.compile(
    r"\d+(?:[.,:]\d+)*|\b(?:two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|\w+teen"
    r"|(?:twen|thir|for|fif|six|seven|eigh|nine)ty|hundred|thousand|million|billion|half|twice)\b"
)
_NEGATION = re.compile(
    r"n't\b|\bn'(?=\w)|\b(?:not|no|never|none|nobody|nothing|nowhere|neither|nor|cannot|without"
    r"|nicht|kein\w{0,2}|nie|niemals|niemand|nichts|ohne|nunca|nadie|nada|ningun\w?|ningún|jamás"
    r"|sin|ne|jamais|aucune?|sans|non|mai|nessun\w?|não|ninguém|sem|niet|geen|nooit)\b"
)
_TITLES = word_class("titles") | word_set("herr herrn frau")
_MARKUP = frozenset("<>[]{}`*_|=@\\")
_LEAST_SIMILARITY = 0.4


def fault(source: str, output: str, english: bool, replaceable: Container[str] = ()) -> str | None:
    """What is wrong with `output`, if anything. The words in `replaceable` are not names."""
    before, after = fold(source), fold(output)
    if not output or not output.isprintable() or _MARKUP.intersection(output) - set(source):
        return "is empty or not plain text"
    kept = set(words(after))
    for name in _names(source, english):
        if name not in replaceable and not kept.issuperset(words(name)):
            return "drops a name"
    if Counter(_NUMBER.findall(before)) != Counter(_NUMBER.findall(after)):
        return "changes a number"
    if len(_NEGATION.findall(before)) != len(_NEGATION.findall(after)):
        return "drops or adds a negation"
    in_proportion = len(before) / 2 - 10 <= len(after) <= 2 * len(before) + 20
    similarity = SequenceMatcher(None, before, after, autojunk=False).ratio()
    return None if in_proportion and similarity >= _LEAST_SIMILARITY else "strays from the original"


def _names(text: str, english: bool) -> list[str]:
    names = []
    for sentence in sentences(text):
        capitalises_nouns = not english and not GERMAN.isdisjoint(sentence.words)
        names += [
            word
            for place, word in enumerate(sentence.words)
            if sentence.texts[place][0].isupper()
            and len(word) > 1
            and _is_name(sentence, place, english, capitalises_nouns)
        ]
    return names


def _is_name(sentence: Sentence, place: int, english: bool, capitalises_nouns: bool) -> bool:
    word, before = sentence.words[place], sentence.word(place - 1)
    if word in first_names() or before in first_names() or before in _TITLES:
        return True
    if capitalises_nouns:
        return sentence.texts[place].isupper() or before in ("in", "aus", "nach", "von", "bei")
    if not sentence.opens(place):
        return True
    is_common = (
        is_ordinary(word) or word in word_class("people", "stock_roles") or gendered_words(word)
    )
    return english and not (is_common or word.endswith("s"))
