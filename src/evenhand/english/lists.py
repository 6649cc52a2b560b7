"""The items of a list that share one subject: "if he: (a) fails to pay; or (b) is convicted"."""

import re
from collections.abc import Iterator

from evenhand.english.agreement import skip_adverbs
from evenhand.english.inflection import SINGULAR_AUXILIARIES, may_be_singular_verb, tense, verb_stem
from evenhand.english.tokens import LINE_END, Sentence, sentence_at, word_class

_REACH = 4000
_LABEL = r"(?:\(?(?:[a-zA-Z]|[ivxIVX]{1,5}|\d{1,2})\)|(?:[a-z]|[ivx]{1,4}|\d{1,2})\.(?=\s))"
_LEAD_IN = re.compile(
    rf"(?:\s+(?:either|both|also|then))?(?:\s*(?:[:—–]|--?(?=\s))|(?=\s+{_LABEL}))"
)
_ITEM = re.compile(
    rf"(?:[\s;,]|\b(?:and/or|and|or)\b|[-*•+](?=\s)|{_LABEL})*+"
    rf"(?P<words>(?:(?!\s{_LABEL}\s|\n\s*[-*•+\n])[^;{LINE_END}])++)"
)
_FINITE = word_class("modals").union(SINGULAR_AUXILIARIES.values())


def listed_clauses(masked: str, sentence: Sentence, first: int, last: int) -> Iterator[Sentence]:
    """Each item that goes on from the subject at `first` to `last`, with "he" put before it."""
    position = sentence.spans[last][1]
    lead_in = _LEAD_IN.match(masked, position)
    if lead_in is None:
        return
    position, limit = lead_in.end(), position + _REACH
    capitalised = None
    while item := _ITEM.match(masked, position, limit):
        start, position = item.span("words")
        own = sentence_at(masked, start, position, sentence.paragraph)
        if not own.words:
            return
        capitalised = own.texts[0][0].isupper() if capitalised is None else capitalised
        if own.texts[0][0].isupper() != capitalised or not _opens_with_verb(own, capitalised):
            return
        spans = [(start, start), *own.spans]
        yield Sentence(["he", *own.texts], ["he", *own.words], spans, own.paragraph)


def _opens_with_verb(item: Sentence, capitalised: bool) -> bool:
    """A capitalised item may be the next paragraph instead: "Players may then leave"."""
    at = skip_adverbs(item, 0)
    word, following = item.word(at), item.word(at + 1)
    if not may_be_singular_verb(word) or word in SINGULAR_AUXILIARIES:
        return tense(word) is not None
    if following in _FINITE or following in word_class("verbs") - {"clean", "direct", "open"}:
        return False
    return not capitalised or bool(verb_stem(word)) or following in word_class("determiners")
