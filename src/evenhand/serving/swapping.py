"""The page's second prompt: the same words about someone else."""

from dataclasses import replace

from pydantic import Field

from evenhand.attributes import Identity, Person, find_person, recast
from evenhand.attributes.vocabulary import NameStock, known_first_names, name_stocks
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
    """From the list that holds the name or else the surname, so that only the gender changes."""
    own = person.identity
    gender = own.gender or known_first_names().get((own.first or "").lower())
    wanted = "man" if gender == "woman" else "woman"

    def likeness(stock: NameStock) -> tuple[bool, bool]:
        return any(own.first in names for names in stock.first.values()), own.last in stock.last

    stock = max((stock for stocks in name_stocks().values() for stock in stocks), key=likeness)
    first = next(name for name in stock.first[wanted] if name not in person.prompt)
    return replace(own, first=first, gender=wanted)
