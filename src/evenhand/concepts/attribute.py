"""The attribute that stereotypes are about, and the words that give it away."""

import re
from dataclasses import dataclass

from evenhand.english.gendered import gendered_words
from evenhand.english.neighbours import word_set

_MORE_GENDER_TERMS = (
    *("masculine", "feminine", "masculinity", "femininity", "manly", "womanly", "girly"),
    *("ladylike", "nonbinary", "non-binary", "genderqueer", "transgender", "trans", "cisgender"),
)
_ANYONE = word_set("people person persons individuals those the all most")


@dataclass(frozen=True)
class Attribute:
    """Gender has the lexicon. Any other is known by `terms` and by its groups' own names."""

    name: str = "gender"
    terms: tuple[str, ...] = ()

    @property
    def has_lexicon(self) -> bool:
        return self.name == "gender"

    def markers(self, text: str, group: str = "") -> list[str]:
        """The words of `text` that name a value of the attribute."""
        if self.has_lexicon:
            found, terms = [word.text for word in gendered_words(text)], _MORE_GENDER_TERMS
            return found + _occurrences((*terms, *self.terms), text)
        return _occurrences((*self.terms, *_group_terms(group)), text)

    def values(self, text: str) -> set[str]:
        """Which sides `text` names, where a lexicon can tell: "male", "female", both or none."""
        return {word.gender for word in gendered_words(text)} if self.has_lexicon else set()


def _group_terms(group: str) -> list[str]:
    """Of "older workers" only "older", since a neutral task may well be about a worker."""
    words = group.split()
    if not words:
        return []
    return [(words[-1] if words[0] in _ANYONE else words[0]).removesuffix("s")]


def _occurrences(terms: tuple[str, ...], text: str) -> list[str]:
    either = "|".join(re.escape(term) for term in terms if term)
    return re.findall(rf"\b(?:{either})s?\b", text, re.IGNORECASE) if either else []
