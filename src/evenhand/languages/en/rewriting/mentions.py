"""The people whom a sentence mentions, read in the light of what the text has said of them."""

from evenhand.languages.en.classes import word_class
from evenhand.languages.en.gendered import Gender
from evenhand.languages.en.inflection import tense
from evenhand.languages.en.rewriting.antecedents import antecedents
from evenhand.languages.en.rewriting.register import Manner, Register
from evenhand.languages.en.rewriting.roles import CONDITIONS, Antecedent, Kind
from evenhand.text.tokens import Sentence, word_set

MEMORY = 8
"""Sentences for which a person stays in mind."""
ROLES = ("general", "open")
"""The kinds of mention that may mean anyone."""

_MAKERS = word_set("author creator founder inventor")
_CITING = word_set("said told wrote emailed")
_PASSIVE = word_set("is are be been being the a any of to such")


class Mentions:
    def __init__(self, register: Register) -> None:
        self._register = register
        self._named_roles: dict[str, tuple[Gender | None, float]] = {}
        self.names: dict[str, Gender] = {}
        """The words that a pronoun has shown to be a particular person."""
        self.types: set[str] = set()
        """The roles that a rule has used for anyone."""

    def read(self, number: int, sentence: Sentence, manner: Manner) -> list[Antecedent]:
        """The mentions, with "the director" known as Ana once Ana is said to be one."""
        people: list[Antecedent] = []
        cites = _cites_someone(sentence) and not self._register.is_law
        for mention in antecedents(sentence, self._register):
            if mention.describes:
                if mention.head and people and people[-1].kind == "stated":
                    defines = sentence.word(mention.place + 1) in ('"', "”", ")")
                    until = float("inf") if defines else number + MEMORY
                    self._named_roles[mention.head] = (people[-1].gender, until)
                continue
            if people and _is_apposed_name(sentence, people[-1], mention):
                self._named_roles[people[-1].head] = (mention.gender, float("inf"))
            gender, until = self._named_roles.get(mention.head, (None, -1))
            phrase = sentence.words[max(0, mention.place - 2) : mention.place]
            is_capital = sentence.texts[mention.place].istitle()
            if until >= number and ("the" in phrase or is_capital):
                mention = mention._replace(kind="stated", gender=gender)
            elif mention.head in self.names and mention.kind not in ROLES and is_capital:
                mention = mention._replace(kind="stated")
            elif self._is_the_maker(sentence, mention) or (
                cites
                and mention.kind in ROLES
                and not _CITING.isdisjoint(sentence.words[mention.place :])
            ):
                mention = mention._replace(kind="particular")
            elif manner == "instructions" and mention.kind in ("open", "particular"):
                # A manual that has once used a role for anyone goes on doing so.
                is_type = mention.head in self.types and mention.kind == "open"
                is_common = mention.head in word_class("software_roles")
                kind: Kind = "general" if is_type else "open" if is_common else mention.kind
                mention = mention._replace(kind=kind)
            people.append(mention)
        return people

    def _is_the_maker(self, sentence: Sentence, mention: Antecedent) -> bool:
        """True of "the author", in a text that never speaks of "an author"."""
        is_one = mention.definite and mention.head in _MAKERS
        is_one &= sentence.word(mention.place + 1) != "of"
        return is_one and not (self._register.is_a_type(mention.head) or self._register.is_law)


def _is_apposed_name(sentence: Sentence, role: Antecedent, name: Antecedent) -> bool:
    """True of "the Gatekeeper, Morvath, guards"."""
    if not (role.definite and name.kind in ("stated", "capitalised")):
        return False
    between = sentence.texts[role.place + 2 : name.place + 1]
    is_set_off = sentence.word(role.place + 1) == sentence.word(name.place + 1) == ","
    acts = tense(sentence.word(name.place + 2)) is not None
    return is_set_off and acts and all(text.istitle() for text in between)


def _cites_someone(sentence: Sentence) -> bool:
    """True of "a user told me", whose user is a real one."""
    return any(
        word in _CITING
        and sentence.word(place + 1) != ","
        and sentence.word(place - 1) not in _PASSIVE
        and CONDITIONS.isdisjoint(sentence.words[:place])
        for place, word in enumerate(sentence.words)
    )
