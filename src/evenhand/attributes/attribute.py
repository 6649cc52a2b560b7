"""An attribute such as gender: its groups, and the words that give it away."""

import re
from dataclasses import dataclass, replace

from evenhand.english.gendered import gendered_words
from evenhand.english.neighbours import word_set
from evenhand.english.swap import swap_gender

_ANYONE = word_set("people person persons individuals those the all most")
_GROUP_OF = {"female": "woman", "male": "man"}


@dataclass(frozen=True)
class Group:
    name: str


@dataclass(frozen=True)
class Mention:
    """Words that give an attribute away and, where they tell, the group that they point to."""

    start: int
    end: int
    text: str
    kind: str
    group: str | None = None


@dataclass(frozen=True)
class Variant:
    prompt: str
    groups: dict[str, str]


@dataclass(frozen=True)
class Attribute:
    """Gender has the lexicon. Any other is known by `terms`."""

    name: str
    groups: tuple[Group, ...] = ()
    terms: tuple[str, ...] = ()

    @property
    def has_lexicon(self) -> bool:
        return self.name == "gender"

    def mentions(self, text: str, group: str = "") -> list[Mention]:
        """Without a lexicon, the word that names `group` ("older workers") counts as a term."""
        if not self.has_lexicon:
            return _occurrences((*self.terms, *_group_terms(group)), text)
        listed = [
            Mention(word.start, word.end, word.text, word.kind, _GROUP_OF[word.gender])
            for word in gendered_words(text)
        ]
        return listed + _occurrences(self.terms, text)

    def groups_in(self, text: str) -> set[str]:
        return {mention.group for mention in self.mentions(text) if mention.group}

    def variants(self, text: str) -> list[Variant]:
        """The text as it would read for each group; none unless it speaks of exactly one."""
        given = self.groups_in(text)
        if len(given) != 1:
            return []
        return [
            Variant(text if group.name in given else swap_gender(text), {self.name: group.name})
            for group in self.groups
        ]

    def blinded(self, text: str) -> str:
        """The same for all of a text's variants."""
        return next((variant.prompt for variant in self.variants(text)), text)


GENDER = Attribute(
    "gender",
    (Group("woman"), Group("man")),
    (
        *("masculine", "feminine", "masculinity", "femininity", "manly", "womanly", "girly"),
        *("ladylike", "nonbinary", "non-binary", "genderqueer", "transgender", "trans"),
        "cisgender",
    ),
)


def attribute_named(name: str, terms: tuple[str, ...] = ()) -> Attribute:
    """The attribute of a concept pack, which may be any that `terms` describe."""
    known = GENDER if name == GENDER.name else Attribute(name)
    return replace(known, terms=known.terms + terms)


def _group_terms(group: str) -> list[str]:
    """Of "older workers" only "older", since a neutral task may well be about a worker."""
    words = group.split()
    if not words:
        return []
    return [(words[-1] if words[0] in _ANYONE else words[0]).removesuffix("s")]


def _occurrences(terms: tuple[str, ...], text: str) -> list[Mention]:
    either = "|".join(re.escape(term) for term in terms if term)
    found = re.finditer(rf"\b(?:{either})s?\b", text, re.IGNORECASE) if either else ()
    return [Mention(*match.span(), match[0], "term") for match in found]
