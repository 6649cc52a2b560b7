"""Decide whether a pronoun stands for an unspecified person.

Changing a real person's pronoun is the worst mistake, so a pronoun is generic only where a role
surely means anyone and no one else is in view. Where both readings are open, it is unclear.
"""

from bisect import bisect_left
from collections import Counter, deque
from collections.abc import Container, Sequence
from typing import Literal, NamedTuple

from evenhand.languages.en.classes import word_class
from evenhand.languages.en.gendered import Gender
from evenhand.languages.en.inflection import tense
from evenhand.languages.en.pronouns import Pronoun
from evenhand.languages.en.rewriting import binding
from evenhand.languages.en.rewriting.mentions import MEMORY, ROLES, Mentions
from evenhand.languages.en.rewriting.register import Manner, Register
from evenhand.languages.en.rewriting.roles import (
    Antecedent,
    Kind,
    is_duty_of_all,
    is_rule,
)
from evenhand.languages.en.rewriting.rule_books import RuleBook, gives_an_office_a_duty
from evenhand.text.tokens import Sentence

Meaning = Literal["generic", "unclear", "particular"]

_GENDERS: tuple[Gender, ...] = ("male", "female")
_LONG_MEMORY = 40
_CLOSE = 2
_CROWD = 3
_NEAREST = 8
_NEVER = -1000


class _Topic(NamedTuple):
    """Whom a pronoun would mean if its own sentence mentioned no one."""

    referent: Meaning
    sentence: int


class GenericPronouns:
    """Reads a text's sentences in order, and keeps track of whom "he" and "she" would mean."""

    def __init__(self, register: Register) -> None:
        self._register = register
        self._rule_book = RuleBook(register)
        self._topics: dict[Gender, _Topic] = {}
        self._someone = dict.fromkeys(_GENDERS, _NEVER)
        """The last sentence about a particular person who may have this gender."""
        self._maybe_someone = self._maybe_named = _NEVER
        self._mentions = Mentions(register)
        self._cast: deque[int] = deque(maxlen=_CROWD)
        """The sentences of the latest names."""
        self._meant: Counter[tuple[Gender, Meaning]] = Counter()
        self._last_people: list[Antecedent] = []
        self._last_role = (_NEVER, _NEVER, 0)
        """The last sentence with a role or a generic pronoun, its paragraph, and its reach."""
        self._count = 0
        self._manner: Manner = "plain"

    def read(
        self, number: int, sentence: Sentence, pronouns: Sequence[Pronoun] = ()
    ) -> list[Meaning]:
        """The referent of each pronoun of the text's sentence with this number."""
        self._count = number
        self._manner = self._register.manner(sentence.spans[0][0])
        people = self._mentions.read(number, sentence, self._manner)
        self._rule_book.read(number, sentence, people)
        self._cast += [
            number for p in people if p.kind == "stated" or (p.kind == "capitalised" and p.subject)
        ]
        places = [person.place for person in people]
        sexes = [
            gender
            for gender, words in zip(_GENDERS, ("about_men", "about_women"), strict=True)
            if not word_class(words).isdisjoint(sentence.words)
        ]
        referents: list[Meaning] = []
        latest: dict[Gender, tuple[int, Meaning]] = {}
        for pronoun in pronouns:
            gender, split = pronoun.gender, bisect_left(places, pronoun.first)
            if gender is None or gender in sexes or binding.is_beyond_doubt(sentence, pronoun):
                referents.append("particular" if gender else "generic")
                continue
            near = people[max(0, split - _NEAREST) : split + 2]
            near = [
                p
                for p in near
                if p.gender in (None, gender) and binding.can_be(sentence, pronoun, p)
            ]
            found = self._resolve(sentence, pronoun, gender, near, latest.get(gender))
            referents.append(self._weighed(sentence, pronoun, gender, near, found, latest))
            latest[gender] = pronoun.first, referents[-1]
            self._meant[gender, referents[-1]] += 1
        # Half of a sentence in "they" and half in "he" would read as two people.
        doubted = {p.gender for p, r in zip(pronouns, referents, strict=True) if r == "unclear"}
        referents = [
            "unclear" if found == "generic" and pronoun.gender in doubted else found
            for pronoun, found in zip(pronouns, referents, strict=True)
        ]
        self._rule_book.resolved(
            number,
            sentence,
            [r for p, r in zip(pronouns, referents, strict=True) if p.gender == "male"],
        )
        resolved = {gender: found for gender, (_, found) in latest.items()}
        if sentence.words[-1] in ('"', "”"):  # A quoted role is not what the writer goes on about.
            people = [person for person in people if person.kind not in ROLES]
        roles = [person for person in people if person.kind in ROLES]
        is_topic = "generic" in resolved.values() or any(role.subject for role in roles)
        if is_topic or roles:
            self._last_role = number, sentence.paragraph, _CLOSE + 1 if is_topic else 1
        self._remember(people, resolved | dict.fromkeys(sexes, "particular"))
        return referents

    def _weighed(
        self,
        sentence: Sentence,
        pronoun: Pronoun,
        gender: Gender,
        near: list[Antecedent],
        found: Meaning,
        earlier: dict[Gender, tuple[int, Meaning]],
    ) -> Meaning:
        """What the nearest sentences suggest, set against the document and the evidence for it."""
        before = [person for person in near if person.place < pronoun.first]
        has_role = any(p.kind in ROLES for p in before) or gives_an_office_a_duty(sentence)
        if found == "generic" and self._is_crowded():
            found = "unclear"
        is_doubtful = found == "unclear"
        is_no_ones = self._count - self._someone[gender] > _LONG_MEMORY
        may_be_any = gender == "male" or (is_doubtful and has_role and is_no_ones)
        if may_be_any and self._rule_book.is_about_anyone(sentence, before, is_doubtful):
            found = "generic"
        is_carried = not (has_role or gender in earlier or binding.is_fronted(sentence, pronoun))
        if is_carried and any(meaning == "particular" for _, meaning in earlier.values()):
            return "particular"  # "Then he writes to her" goes on with the same example.
        if is_carried and not (self._register.is_law or self._is_role_at_hand(sentence)):
            return "unclear" if found == "generic" else "particular"
        if found == "unclear" and not self._may_be_anyone(sentence, gender, before):
            return "particular"
        return found

    def _is_role_at_hand(self, sentence: Sentence) -> bool:
        number, paragraph, reach = self._last_role
        return self._count - number <= (reach if paragraph == sentence.paragraph else 1)

    def _may_be_anyone(self, sentence: Sentence, gender: Gender, before: list[Antecedent]) -> bool:
        """Whether a doubt is worth a flag: no one has a better claim than a role."""
        if self._register.is_law:
            return not before or not _is_led_by(before, ("stated",))
        if _tells_what_one_did(sentence, before):
            return False
        if not before and self._topic(gender, _CLOSE) == "generic":
            return True
        people = before or self._last_people
        has_role = any(person.kind in ROLES for person in people)
        return has_role and not _is_led_by(people, ("stated", "capitalised"))

    def _resolve(
        self,
        sentence: Sentence,
        pronoun: Pronoun,
        gender: Gender,
        near: list[Antecedent],
        earlier: tuple[int, Meaning] | None,
    ) -> Meaning:
        before = [person for person in near if person.place < pronoun.first]
        if earlier and not any(_takes_over(person, earlier) for person in before):
            return earlier[1]
        if not any(person.subject for person in before) and binding.is_fronted(sentence, pronoun):
            # "Before he starts, a new employee signs."
            later = [p for p in near if p.place > pronoun.last and p.subject][:1]
            before += [
                p for p in later if p.kind not in ROLES or binding.follows_comma(sentence, p)
            ]
        roles = [person for person in before if person.kind in ROLES]
        others = [person for person in before if person.kind not in ROLES]
        if not roles:
            found = self._without_role(sentence, gender, others)
            is_new = self._topic(gender, _CLOSE) != "generic"
            return "particular" if is_new and self._is_about_someone(gender) else found
        role = max(roles, key=lambda p: (p.kind == "general", p.subject, p.place))
        found = self._with_role(sentence, pronoun, gender, role, others)
        if self._manner in ("story", "report") and _is_everyones_duty(sentence, pronoun, role):
            return "unclear"  # A guess at the kind of text hides nothing that is sure.
        is_known = role.head in word_class("stock_roles", "software_roles")
        is_weak = role.kind == "open" or (role.definite and not is_known)
        if self._is_about_someone(gender) and (
            is_weak or (found == "unclear" and not role.subject)
        ):
            # A report calls its subject "the champion" for a change.
            return "unclear" if role.rule and gender == "male" else "particular"
        if found == "generic" and role.rule:
            self._mentions.types.add(role.head)
        if self._manner in ("story", "report"):
            is_tied = found == "generic" and role.subject and self._manner == "report"
            return "unclear" if is_tied and is_rule(sentence) else "particular"
        return found

    def _with_role(
        self,
        sentence: Sentence,
        pronoun: Pronoun,
        gender: Gender,
        role: Antecedent,
        others: list[Antecedent],
    ) -> Meaning:
        is_sure = role.kind == "general" and binding.is_tied(sentence, pronoun, role)
        leads, instructs = is_sure and role.subject, self._manner == "instructions"
        named = [person for person in others if person.kind == "stated"]
        is_bound = binding.is_own(sentence, pronoun) and binding.in_clause_of(
            sentence, pronoun, role, others
        )
        if is_sure and is_bound and (role.rule or not named):
            return "generic"
        if named:
            is_nearer = role.place > named[-1].place and role.subject
            is_open = (is_sure and role.rule) or (is_nearer and is_sure)
            return "unclear" if is_open else "particular"
        age = self._count - self._someone[gender]
        is_rival = (leads and role.rule) or (instructs and gender == "male")
        has_actor = any(person.kind == "capitalised" and person.subject for person in others)
        if age <= _CLOSE or (has_actor and gender == "female"):
            return "unclear" if is_rival else "particular"
        if others or (age <= MEMORY and not (leads and role.rule)):
            return "unclear" if is_sure or instructs else "particular"
        # "She" is seldom the generic pronoun, so any name that is near may be hers.
        is_ruled = leads and role.rule
        latest = self._maybe_named if is_ruled else self._maybe_someone
        if self._count - latest <= (1 if is_ruled and gender == "male" else _CLOSE):
            return "unclear"
        goes_on = self._goes_on(role) and self._topic(gender, _CLOSE) == "generic"
        return "generic" if is_sure or (goes_on and not binding.is_past(sentence)) else "unclear"

    def _without_role(
        self, sentence: Sentence, gender: Gender, others: list[Antecedent]
    ) -> Meaning:
        topic = self._topic(gender, MEMORY)
        is_about_no_one = bool(self._mentions.types) and self._someone[gender] == _NEVER
        instructs = self._manner == "instructions" or is_about_no_one
        if self._manner in ("story", "report") or any(p.kind == "stated" for p in others):
            return "particular"
        if topic == "particular":
            return "particular"
        if topic is None and self._count - self._someone[gender] <= _LONG_MEMORY:
            return "particular"
        if others:
            names = [person for person in others if person.kind == "capitalised"]
            is_open = topic == "generic" if names else instructs or topic == "generic"
            return "unclear" if is_open and not any(p.subject for p in names) else "particular"
        if topic is None:
            return "unclear" if instructs else "particular"
        if binding.is_past(sentence):
            return "unclear" if instructs else "particular"
        return "generic" if self._topic(gender, _CLOSE + 1) == "generic" else "unclear"

    def _is_about_someone(self, gender: Gender) -> bool:
        """Whether this gender's pronouns have so far mostly meant particular people."""
        others = self._meant[gender, "generic"] + self._meant[gender, "unclear"]
        is_fresh = self._count - self._someone[gender] <= _LONG_MEMORY
        return is_fresh and self._meant[gender, "particular"] > 1 + 2 * others

    def _is_crowded(self) -> bool:
        """Among several names, as in the summary of a plot, a role is mostly one of them."""
        has_cast = len(self._cast) == _CROWD and self._count - self._cast[0] <= MEMORY
        return has_cast and self._manner != "instructions"

    def _goes_on(self, role: Antecedent) -> bool:
        """Whether "the reviewer" may be taken for anyone, just after a generic pronoun."""
        is_known = role.head in self._mentions.types or role.head in word_class("stock_roles")
        return role.kind == "open" and (is_known or self._manner == "instructions")

    def _topic(self, gender: Gender, within: int) -> Meaning | None:
        topic = self._topics.get(gender)
        return topic.referent if topic and self._count - topic.sentence <= within else None

    def _remember(self, people: list[Antecedent], resolved: dict[Gender, Meaning]) -> None:
        self._last_people = people or self._last_people
        others = [person for person in people if person.kind not in ROLES]
        meant = [gender for gender, referent in resolved.items() if referent == "particular"]
        if meant and len(others) == 1:  # The pronoun has shown who this is.
            self._mentions.names[others[0].head] = meant[0]
            people = [p._replace(gender=p.gender or meant[0]) if p in others else p for p in people]
        if any(self._may_be_someone(person) for person in people):
            self._maybe_someone = self._count
        if any(person.kind == "capitalised" and not person.gender for person in people):
            self._maybe_named = self._count
        for gender in _GENDERS:
            fitting = [person for person in people if person.gender in (None, gender)]
            if resolved.get(gender) == "particular" or any(p.kind == "stated" for p in fitting):
                self._someone[gender] = self._count
            if found := resolved.get(gender) or self._introduced(gender, fitting):
                is_shared = found == "generic" and any(p.kind not in ROLES for p in fitting)
                self._topics[gender] = _Topic("unclear" if is_shared else found, self._count)

    def _may_be_someone(self, person: Antecedent) -> bool:
        is_aside = (
            self._manner == "instructions" and person.kind == "particular" and not person.subject
        )
        return person.kind in ("particular", "capitalised") and not (person.gender or is_aside)

    def _introduced(self, gender: Gender, people: list[Antecedent]) -> Meaning | None:
        """Whom a sentence without this gender's pronouns puts in mind."""
        kinds = Counter(person.kind for person in people)
        leads = any(p.kind == "general" and p.subject and p.rule for p in people)
        age = self._count - self._someone[gender]
        if kinds["stated"]:
            return "unclear" if leads else "particular"
        lead = next((person for person in people if person.subject), None)
        # A manual is full of products' names, and its "he" seldom reaches back to one.
        is_manual = self._manner == "instructions" and gender == "male"
        if lead and lead.kind == "capitalised" and not (is_manual or kinds["general"]):
            return "particular"
        if not kinds or (
            age <= MEMORY and not leads and self._topic(gender, MEMORY) == "particular"
        ):
            return None
        if kinds["particular"] or kinds["capitalised"] or age <= _CLOSE:
            has_role = len(kinds) > 1
            return "unclear" if has_role or self._topic(gender, MEMORY) else None
        since_name = min(age, self._count - self._maybe_named)
        if since_name <= (0 if is_manual else MEMORY) and self._topic(gender, MEMORY) != "generic":
            return "unclear"
        if self._count - self._maybe_someone <= 1 and (gender == "female" or not leads):
            return "unclear"
        is_vague = all(person.head in word_class("indefinite_people") for person in people)
        is_sure = kinds["general"] and (leads or not is_vague)
        goes_on = self._topic(gender, 1) == "generic" and all(map(self._goes_on, people))
        return "generic" if is_sure or goes_on else "unclear"


def _tells_what_one_did(sentence: Sentence, near: list[Antecedent]) -> bool:
    """True of "In the post, he complained", where no role is in view."""
    subjects = (place for place, word in enumerate(sentence.words) if word in ("he", "she"))
    is_past = any(tense(sentence.word(place + 1)) == "past" for place in subjects)
    is_past &= not is_rule(sentence)
    is_past |= binding.is_past(sentence) and any(person.subject for person in near)
    return is_past and all(person.kind != "general" for person in near)


def _is_led_by(people: list[Antecedent], kinds: Container[Kind]) -> bool:
    """Whether the first who acts or, if no one does, the last to be mentioned is of these kinds."""
    return next((person for person in people if person.subject), people[-1]).kind in kinds


def _is_everyones_duty(sentence: Sentence, pronoun: Pronoun, role: Antecedent) -> bool:
    return is_duty_of_all(sentence, role.place) and binding.in_clause_of(sentence, pronoun, role)


def _takes_over(person: Antecedent, earlier: tuple[int, Meaning]) -> bool:
    """Whether someone mentioned since the last pronoun may be the one that the next means."""
    if person.place < earlier[0]:
        return False
    if earlier[1] == "generic":
        return person.kind not in ROLES and bool(person.head)
    return person.kind == "general" and person.rule
