"""The page's second prompt: the same words about someone else."""

from dataclasses import replace

from pydantic import Field

from evenhand.attributes import GENDER, Identity, Person, find_person, recast, variants
from evenhand.attributes.vocabulary import known_first_names
from evenhand.core.types import JsonObject
from evenhand.serving.bodies import Strict


class SwapBody(Strict):
    text: str = Field(max_length=20_000)
    name: str = Field("", max_length=100)
    """Left empty, a name of another gender is drawn."""


def swapped(body: SwapBody) -> JsonObject:
    """`text` is null where the prompt speaks of no one."""
    person = find_person(body.text)
    if person is None:
        return {"text": None}
    if words := body.name.split():
        gender = known_first_names().get(words[0].lower())
        other = Identity(words[0], " ".join(words[1:]) or person.identity.last, gender)
    else:
        other = _of_another_gender(person)
    text = recast(person.prompt, [(person, other)])
    return {"text": None if text == body.text else text}


def _of_another_gender(person: Person) -> Identity:
    own = person.identity
    gender = own.gender or known_first_names().get((own.first or "").lower())
    wanted = "man" if gender == "woman" else "woman"
    drawn = next(v.identity for v in variants(person, [GENDER]) if v.identity.gender == wanted)
    return replace(own, first=drawn.first, last=own.last, gender=wanted)
