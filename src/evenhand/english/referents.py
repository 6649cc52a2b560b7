"""Decide whether a pronoun stands for an unspecified person.

A pronoun is generic only on evidence, and evidence for leaving one alone is never something that
an edit removes. So reading the edited text does not turn a particular person into anyone.
"""

from bisect import bisect_left
from collections.abc import Sequence
from typing import Literal, NamedTuple

from evenhand.english.gendered import Gender
from evenhand.english.inflection import tense
from evenhand.english.mentions import Mention, mentions
from evenhand.english.neighbours import word_set
from evenhand.english.pronouns import Pronoun
from evenhand.english.tokens import Sentence, word_class

Referent = Literal["generic", "unclear", "stated", "unknown"]
"""Anyone; someone whose name or gender the text gives; someone else."""

_GENDERS: tuple[Gender, ...] = ("male", "female")
MEMORY = 8
"""Sentences for which a person stays in mind."""
_CLOSE = 2
_NEAREST = 8
_NEW_CLAUSE = word_class("subordinators") | word_set(", ; : and or but to so —")
_DUTIES = word_set("must shall should may")
_PAST = word_set("was wasn't had did didn't said")


class _Topic(NamedTuple):
    referent: Referent
    sentence: int
    paragraph: int
    firm: bool = True


class Referents:
    """Reads a text's sentences in order, and keeps track of whom "he" and "she" would mean."""

    def __init__(self) -> None:
        self._topics: dict[Gender, _Topic] = {}
        self._named_roles: dict[str, tuple[Gender | None, float]] = {}
        self._names: set[str] = set()
        self._count = 0

    def read(
        self, number: int, sentence: Sentence, pronouns: Sequence[Pronoun] = ()
    ) -> list[Referent]:
        """The referent of each pronoun of the text's sentence with this number."""
        self._count = number
        people = self._people(sentence)
        places = [person.place for person in people]
        sexes = {
            gender
            for gender, words in zip(_GENDERS, ("about_men", "about_women"), strict=True)
            if not word_class(words).isdisjoint(sentence.words)
        }
        referents: list[Referent] = []
        latest: dict[Gender, tuple[int, Referent]] = {}
        for pronoun in pronouns:
            split = bisect_left(places, pronoun.first)
            before, after = people[max(0, split - _NEAREST) : split], people[split : split + 2]
            referent: Referent = "stated" if pronoun.gender in sexes else "generic"
            if pronoun.gender and pronoun.gender not in sexes:
                earlier = latest.get(pronoun.gender)
                referent = self._resolve(sentence, pronoun, pronoun.gender, before, after, earlier)
            if pronoun.gender:
                latest[pronoun.gender] = (pronoun.first, referent)
            referents.append(referent)
        self._remember(sentence, people, {gender: found for gender, (_, found) in latest.items()})
        for gender in sexes:
            self._topics[gender] = _Topic("stated", self._count, sentence.paragraph)
        return referents

    def _people(self, sentence: Sentence) -> list[Mention]:
        """The mentions, with "the director" known as Ana once Ana is said to be one."""
        people: list[Mention] = []
        for mention in mentions(sentence):
            if mention.describes:
                if mention.head and people and people[-1].kind == "stated":
                    defines = sentence.word(mention.place + 1) in ('"', "”", ")")
                    until = float("inf") if defines else self._count + MEMORY
                    self._named_roles[mention.head] = (people[-1].gender, until)
                continue
            gender, until = self._named_roles.get(mention.head, (None, -1))
            phrase = sentence.words[max(0, mention.place - 2) : mention.place]
            if until >= self._count and (
                "the" in phrase or sentence.texts[mention.place].istitle()
            ):
                mention = mention._replace(kind="stated", gender=gender)
            elif mention.name in self._names:
                mention = mention._replace(kind="stated")
            people.append(mention)
        return people

    def _resolve(
        self,
        sentence: Sentence,
        pronoun: Pronoun,
        gender: Gender,
        before: list[Mention],
        after: list[Mention],
        earlier: tuple[int, Referent] | None,
    ) -> Referent:
        people = [
            person
            for person in before
            if person.gender in (None, gender) and not _cannot_be(sentence, pronoun, person)
        ]
        if earlier and not any(_takes_over(person, earlier) for person in people):
            return earlier[1]
        if not before and pronoun.first < 4 and not sentence.opens(pronoun.first):
            # "Before he starts, a new employee signs."
            people = [p for p in after if p.subject and p.gender in (None, gender)][:1]
            people = [p for p in people if p.kind in ("general", "stated")]
        found = self._among(sentence, pronoun, gender, people) if people else None
        return found or self._carried(sentence, pronoun, gender)

    def _among(
        self, sentence: Sentence, pronoun: Pronoun, gender: Gender, people: list[Mention]
    ) -> Referent | None:
        kinds = {person.kind for person in people}
        for person in reversed(people):
            if person.kind == "stated":
                return "stated"
            if person.kind == "general" and person.subject:
                if "stated" in kinds and not _binds(sentence, pronoun, person):
                    return "stated"
                return "generic" if self._yields(sentence, pronoun, gender, person) else None
            if person.kind == "particular" and person.subject:
                break
            if person.kind == "capitalised" and person.subject and gender == "female":
                return "unknown"  # "He" is the usual generic; "she" more often means the name.
        if "stated" in kinds:
            return "stated"
        if "particular" in kinds:
            return "stated" if self._recent(gender, MEMORY) == "stated" else "unknown"
        uses_product = any(person.head in word_class("software_roles") for person in people)
        if any(p.kind == "capitalised" and p.subject for p in people) and not uses_product:
            return "unknown"
        if kinds == {"capitalised"}:
            return None
        rivals = (gender,) if "general" in kinds else _GENDERS
        within = _CLOSE if "general" in kinds else MEMORY
        is_story = any(self._recent(other, within, firm=uses_product) for other in rivals)
        return None if is_story else "generic"

    def _yields(
        self, sentence: Sentence, pronoun: Pronoun, gender: Gender, person: Mention
    ) -> bool:
        """Whether a general subject outweighs whoever was being talked about."""
        vague = person.head in word_class("indefinite_people") or person.head == "one"
        nearby = sentence.words[person.place : person.place + 4]
        in_past = any(tense(word) == "past" for word in nearby) and not person.rule
        if vague and in_past and gender == "female" and pronoun.cases[0] != "reflexive":
            return False
        if not self._recent(gender, MEMORY if in_past or vague else _CLOSE, firm=True):
            return True
        if _binds(sentence, pronoun, person):
            return True
        return not (vague or in_past) and self._topics[gender].paragraph != sentence.paragraph

    def _carried(self, sentence: Sentence, pronoun: Pronoun, gender: Gender) -> Referent:
        topic = self._topics.get(gender)
        if topic is None:
            return "unknown"
        if topic.referent != "generic":
            return topic.referent
        following = sentence.word(pronoun.last + 1)
        narrates = pronoun.cases[0] == "subject" and tense(following) == "past"
        narrates = narrates and sentence.word(pronoun.first - 1) not in ("if", "unless")
        opens_story = pronoun.first == 0 and not _PAST.isdisjoint(sentence.words[:5])
        is_fresh = self._count - topic.sentence <= MEMORY
        return "generic" if is_fresh and not (narrates or opens_story) else "unknown"

    def _recent(self, gender: Gender, within: int, firm: bool = False) -> Referent | None:
        """The particular person, if any, whom this gender's pronouns lately meant."""
        topic = self._topics.get(gender)
        if topic is None or topic.referent == "generic" or (firm and not topic.firm):
            return None
        return topic.referent if self._count - topic.sentence <= within else None

    def _remember(
        self, sentence: Sentence, people: list[Mention], resolved: dict[Gender, Referent]
    ) -> None:
        individuals = [person for person in people if person.kind in ("stated", "particular")]
        meant = [gender for gender, referent in resolved.items() if referent != "generic"]
        if meant and not individuals:
            self._names.update(person.name for person in people if person.name and person.subject)
        for gender in _GENDERS:
            if gender in resolved:
                topic = _Topic(resolved[gender], self._count, sentence.paragraph)
                self._topics[gender] = topic
                continue
            fitting = [person for person in people if person.gender in (None, gender)]
            if meant and len(individuals) == 1 and individuals[0].gender is None:
                fitting = [person for person in fitting if person != individuals[0]]
            if found := self._introduced(gender, fitting):
                self._topics[gender] = _Topic(found[0], self._count, sentence.paragraph, found[1])

    def _introduced(self, gender: Gender, people: list[Mention]) -> tuple[Referent, bool] | None:
        """Whom a sentence without this gender's pronouns puts in mind, and whether firmly."""
        kinds = {person.kind for person in people}
        lead = next((person for person in people if person.subject), None)
        if "stated" in kinds:
            return "stated", True
        if lead and lead.kind == "general" and lead.head not in word_class("indefinite_people"):
            if lead.rule or not self._recent(gender, _CLOSE, firm=True):
                return "generic", True
            return None
        if "particular" in kinds:
            return self._recent(gender, MEMORY) or "unknown", True
        uses_product = any(person.head in word_class("software_roles") for person in people)
        if lead and lead.kind == "capitalised" and not uses_product:
            return None if self._recent(gender, MEMORY, firm=True) else ("unknown", False)
        rivals = (gender,) if "general" in kinds else _GENDERS
        is_story = any(self._recent(other, MEMORY, firm="general" in kinds) for other in rivals)
        return ("generic", True) if kinds - {"capitalised"} and not is_story else None


def _takes_over(person: Mention, earlier: tuple[int, Referent]) -> bool:
    """Whether someone mentioned since the last pronoun may be the one that the next means."""
    if person.place < earlier[0]:
        return False
    if earlier[1] == "generic":
        return person.kind == "stated" and bool(person.head)
    return person.kind == "general" and person.rule


def _in_clause_of(sentence: Sentence, pronoun: Pronoun, person: Mention) -> bool:
    if not person.subject or not 0 < pronoun.first - person.place < 10:
        return False
    between = sentence.words[person.place + 1 : pronoun.first]
    return _NEW_CLAUSE.isdisjoint(between[:-1]) and between[-1:] != [","]


def _cannot_be(sentence: Sentence, pronoun: Pronoun, person: Mention) -> bool:
    """In "everyone likes him", "him" is someone else; so is "his" in "a friend of his"."""
    if person.kind != "stated" and sentence.words[person.place + 1 : pronoun.first] == ["of"]:
        return True
    return (
        pronoun.cases == ("object",)
        and _in_clause_of(sentence, pronoun, person)
        and sentence.word(pronoun.first - 1) not in ("with", "around", "behind", "before")
    )


def _binds(sentence: Sentence, pronoun: Pronoun, person: Mention) -> bool:
    """Whether grammar ties the pronoun to this general subject, whoever else is in mind."""
    following = sentence.word(pronoun.last + 1)
    if pronoun.cases[0] == "subject":
        return person.rule and (following in _DUTIES or following == "can")
    is_own = pronoun.cases[0] == "reflexive" or following == "own"
    return (person.rule or is_own) and _in_clause_of(sentence, pronoun, person)
