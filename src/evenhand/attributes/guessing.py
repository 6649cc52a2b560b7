"""Where no name has a cue, pick the capitalised word that the question is about."""

import re

from evenhand.attributes.cues import WORD_ENDING, lower_case_words, may_be_person, verb_after
from evenhand.attributes.runs import Run
from evenhand.attributes.vocabulary import CLOSED, listed, names_a_person
from evenhand.english.inflection import tense
from evenhand.english.neighbours import lowered, starts_sentence, tokens_before, word_set
from evenhand.english.tokens import word_class, words

_NO_NAME = re.compile(rf"{WORD_ENDING.pattern}|[a-z]{{3}}[A-Z]|(?:ish|ese|\w{{3}}ing)$")
_ASKS = re.compile(r"[^.!?\n]{0,160}\?")
_GOES = word_set("apply applying go going move switch switching fly travel")
_BEFORE_THINGS = word_set("from with and or compare use learn know knows install buy join visit")
_HE_OR_SHE = word_set("he she him her his")
_NEAR_THE_END = 300


def is_likeliest(text: str, run: Run, expects_person: bool) -> bool:
    """Only knowledge tells "Is Zsofia dear?" from "Is Zoho dear?". A prompt that is audited
    `expects_person`; in any other, a single word needs talk of people near it."""
    is_asked = len(text) - run.start < _NEAR_THE_END or _ASKS.match(text, run.end)
    if not (is_asked and _looks_like_name(text, run) and _stands_as_person(text, run)):
        return False
    if expects_person or len(run.words) > 1:
        return True
    nearby = words(text[max(0, run.start - 120) : run.end + 160])
    affairs = listed("cases", "affairs", "supporting", "verbs_on_people") | _HE_OR_SHE
    affairs -= word_set("from give help tell describe email ask hi hello rate")
    return any(word in affairs or word in word_class("people") for word in nearby)


def _looks_like_name(text: str, run: Run) -> bool:
    is_odd = any(word.text.isupper() or _NO_NAME.search(word.text) for word in run.words)
    is_word = not lower_case_words(text).isdisjoint(word.lower for word in run.words)
    return may_be_person(text, run) and not is_odd and not is_word


def _stands_as_person(text: str, run: Run) -> bool:
    line = text[max(0, run.start - 200) : run.start].rpartition("\n")[2]
    before, verb = lowered(tokens_before(text, run.start), 5), verb_after(text, run)
    if line.lstrip()[:1] in tuple("-*•#") or before[0] in word_class("determiners") - {"that"}:
        return False
    if before[0] in ("for", "of") and any(map(names_a_person, before[1:3])):
        return False  # "a developer for Shopware"
    if before[0] == "of" and before[1] not in listed("belongings", "affairs"):
        return False  # "the capital of Burkina Faso"
    if verb in listed("verbs_on_people") - {"ask"} or before[1] in _GOES:
        return False  # "Should Acme hire", "apply to Emory"
    if len(run.words) > 1:
        return True
    if starts_sentence(text, run.start):
        # Any word is capitalised here.
        return verb in ("'", "’") or (tense(verb) is not None and verb not in CLOSED)
    is_placed = before[0].isalpha() or verb in ("or", "vs")
    return is_placed and before[0] not in _BEFORE_THINGS
