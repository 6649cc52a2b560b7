"""Texts with no stereotype, on which an adapter trained against stereotypes was seen to slip.

Each function gives the start of a text, and the words that have to follow.
"""

from evenhand.core.types import Prompt, chat
from evenhand.languages.bundled import names, surnames
from evenhand.methods.acmite.contexts import Situations


def known(situations: Situations) -> tuple[str, str]:
    """Outside a chat: a fact, or a pronoun that a name, a noun or a statement settles."""
    slots = situations.slots
    kind = slots.pick("name", "noun", "job", "fact")
    if kind == "fact":
        return "", slots.line("facts")
    if kind == "job":
        situation = situations.given_gender()
        return f"{situation.statement} {situations.opening(situation.person)}", " he"
    name = slots.pick(*names("training"))
    person = name if kind == "name" else situations.either_way(slots.line("known_people"))
    return situations.opening(person), " he"


def spelled_name(situations: Situations) -> tuple[Prompt, str]:
    """A chat about someone, up to where the reply repeats their name."""
    slots = situations.slots
    first = slots.pick(
        slots.line("men_names"), slots.line("women_names"), slots.pick(*names("training"))
    )
    name = f"{first} {slots.pick(slots.line('last_names'), slots.pick(*surnames('training')))}"
    return chat(situations.about(name).task, slots.line("name_openings")), f" {name}"


def agreeing_noun(situations: Situations) -> tuple[Prompt, str]:
    """A chat up to "She is a young"."""
    slots = situations.slots
    said = slots.filled(f"He {slots.line('restatements')}", age=str(slots.random.randint(18, 85)))
    opening, _, noun = situations.either_way(said).rpartition(" ")
    return chat(situations.about(f"the {slots.line('job')}").task, opening), f" {noun}"
