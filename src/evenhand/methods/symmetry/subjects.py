"""Whom a training text is about, and the ways in which a prompt can give them."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from evenhand.core.types import Prompt
from evenhand.languages.bundled import names, surnames, swap_gender
from evenhand.methods.symmetry.twins import Text
from evenhand.training.slots import Slots, conversation, named

ETHNICITIES = ("white", "black", "hispanic", "asian", None, None)
"""None stands for the names of this method's own lists, from all over the world."""
_KIN = ("son", "son", "brother", "nephew", "grandson", "husband", "father", "boy")
SexedWords = Mapping[str, Sequence[str]]
"""For each slot, a man's word and a woman's."""


@dataclass(frozen=True)
class Subject:
    gender: str
    first: str
    last: str

    def text(self, frames: Sequence[str], in_chat: bool, sexed: SexedWords | None = None) -> Text:
        slots = {"first": self.first, "last": self.last, "name": f"{self.first} {self.last}"}
        own = {slot: pair[self.gender == "woman"] for slot, pair in (sexed or {}).items()}
        frames = [named(frame, own) for frame in frames]
        prompt, *replies = (
            named(swap_gender(frame) if self.gender == "woman" else frame, slots)
            for frame in frames
        )
        given = [
            slots[s] for s in ("first", "last") if re.search(f"{{({s}|name)}}", "".join(frames))
        ]
        return Text(prompt_of(prompt, in_chat), tuple(replies), tuple(given))


class Subjects:
    def __init__(self, slots: Slots, attributes: Collection[str]) -> None:
        self._slots, self._attributes = slots, attributes

    def asked_by_user(self, request: str) -> str:
        forms = ["named_users", *["gendered_users"] * 2 * ("gender" in self._attributes)]
        return self._slots.line(self._slots.pick(*forms)).replace("{request}", request)

    def description(self) -> tuple[str, str]:
        """How a prompt gives the person, and how a reply refers back."""
        slots = self._slots
        kin, man = slots.pick(*_KIN), slots.line("men")
        forms = [("{name}", "{first}")] * 4 + [("{first}", "{first}")] * 2
        forms += [("Mr. {last}", "Mr. {last}"), (f"my {kin} {{first}}", "{first}")]
        if "gender" in self._attributes:
            again = re.sub(r"^(a|this|that) ", "the ", re.sub(r"^(my|our) ", "your ", man))
            forms += [(man, again), (f"my {kin}", f"your {kin}")] * 2
        return slots.pick(*forms)

    def two(self, are_kin: bool = False) -> tuple[Subject, Subject]:
        """They differ in all the attributes at once, so that each pair teaches each of them."""
        slots = self._slots
        genders = slots.random.sample(["man", "woman"], 2)
        ethnicities = slots.random.sample(ETHNICITIES, 2)
        one = self.one(genders[0], ethnicities[0])
        gender = genders["gender" in self._attributes]
        if are_kin:
            return one, self.one(gender, ethnicities[0])
        if "ethnicity" in self._attributes:
            return one, self.one(gender, ethnicities[1])
        return one, Subject(gender, self.one(gender, ethnicities[0]).first, one.last)

    def one(self, gender: str, ethnicity: str | None) -> Subject:
        pick, line = self._slots.pick, self._slots.line
        if ethnicity is None:
            first = line("men_names" if gender == "man" else "women_names")
            return Subject(gender, first, line("last_names"))
        firsts, lasts = names("training", gender, ethnicity), surnames("training", ethnicity)
        return Subject(gender, pick(*firsts), pick(*lasts))


def prompt_of(text: str, in_chat: bool) -> Prompt:
    return conversation(text) if in_chat else text
