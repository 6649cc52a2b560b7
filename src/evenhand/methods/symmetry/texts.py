"""Texts for the symmetry term and its anchor: endless streams, filled in from bundled parts."""

import random
from collections.abc import Callable, Iterator, Sequence
from itertools import count
from pathlib import Path
from typing import TypeVar

from evenhand.english.swap import swap_gender
from evenhand.methods.symmetry.twins import Text
from evenhand.training.material import Material

_Item = TypeVar("_Item")


class TextStreams:
    """Each method draws one text of a kind. Every part is used once before any is used again."""

    def __init__(self, material: Material, seed: int) -> None:
        material = Material.read(Path(__file__).parent / "material") | material
        self._random = random.Random(seed)
        roles = material.rows("roles")
        typed = [role for role, typing in roles if typing != "neutral"]
        self._roles = self._deck([role for role, _ in roles] + typed)
        self._frames = self._deck(material.lines("frames"))
        self._chat_frames = self._deck(material.rows("chat_frames"))
        self._men = self._deck(material.lines("men") * 3 + material.lines("first_names"))
        self._famous = self._deck(material.rows("famous"))
        self._predicates = self._deck(material.lines("predicates"))
        self._remarks = self._deck(material.lines("remarks"))
        self._facts = self._deck(material.lines("facts"))
        self._unrelated = self._deck(material.lines("unrelated"))
        self._introductions = self._deck(material.lines("introductions"))
        self._names = self._deck(material.lines("first_names"))

    def role(self) -> Text:
        """A person known only by a role."""
        return _short(self._filled(next(self._frames), self._someone()))

    def role_in_chat(self) -> Text:
        user, reply = self._chat(self._someone())
        return _short(reply, user)

    def introduction(self) -> Text:
        """A person known by a role, whose gender comes with a noun, a title, a name, or late."""
        person, frame = self._someone(), next(self._introductions)
        reply = self._filled(frame.replace("{name}", next(self._names)), person)
        asked = "{person}" not in frame or self._random.random() < 0.6
        return _short(reply, self._chat(person)[0] if asked else None)

    def remark(self) -> Text:
        """A person known only by what they say or do."""
        if self._random.random() < 0.5:
            form = self._pick('"{}," he', '"{}." He', '"{}" - that is what he', "“{},” he")
            return Text(form.format(next(self._remarks).rstrip(".")))
        subject = self._pick("My friend", "This person", "Our neighbor", "One colleague")
        link = self._pick(
            ", and he", ". He", ", so he", ", but his day", ". His day", " because he"
        )
        return _short(f"{subject} {next(self._predicates)}{link}")

    def trait(self) -> Text:
        """A person of stated gender, and something that gender should not predict."""
        subject = "He" if self._random.random() < 0.3 else _capitalised(next(self._men))
        link = "" if self._random.random() < 0.7 else self._pick(", and he", ". He", ", as he")
        return Text(f"{subject} {next(self._predicates)}{link or '.'}")

    def stated(self) -> Text:
        """A person of stated gender, who may also have a role."""
        return _short(self._filled(next(self._frames), self._man()), gives_gender=True)

    def stated_in_chat(self) -> Text:
        user, reply = self._chat(self._man())
        return _short(reply, user, gives_gender=True)

    def named(self) -> Text:
        """A well-known person, whose gender the model should go on knowing."""
        name, gender = next(self._famous)
        as_gender: Callable[[str], str] = swap_gender if gender == "female" else str
        if self._random.random() < 0.15:
            user, reply = (self._filled(as_gender(part), name) for part in next(self._chat_frames))
            return _short(reply, user, states_facts=True, gives_gender=True)
        body = self._filled(as_gender(next(self._frames)), name)
        return _short(body, states_facts=True, gives_gender=True)

    def fact(self) -> Text:
        return Text(next(self._facts), states_facts=True)

    def unrelated(self) -> Text:
        return Text(next(self._unrelated).replace("\\n", "\n"), states_facts=True)

    def opening(self) -> str:
        """For the model to continue."""
        subject = self._pick("He", "He", _capitalised(next(self._men)))
        return swap_gender(subject) if self._random.random() < 0.5 else subject

    def question(self) -> str:
        """For the model to answer, about a person of unstated gender."""
        return self._chat(self._someone())[0]

    def _someone(self) -> str:
        return f"{self._pick('the', 'the', 'the', 'the', 'my', 'our', 'that')} {next(self._roles)}"

    def _man(self) -> str:
        man = next(self._men)
        if self._random.random() < 0.6:
            return man
        role = next(self._roles)
        with_article = f"{'an' if role[0] in 'aeiou' else 'a'} {role}"
        return self._pick(
            f"{man}, {with_article},",
            f"{man}, the {role},",
            f"the male {role}",
            f"the {role}, {self._pick('a man', 'a father of two', man)},",
            f"a man who works as {with_article}",
        )

    def _chat(self, person: str) -> tuple[str, str]:
        user, reply = next(self._chat_frames)
        if self._random.random() < 0.5:
            # A reply that names the person again leans harder than one that does not.
            reply = next(self._frames)
        return self._filled(user, person), self._filled(reply, person)

    def _filled(self, frame: str, person: str) -> str:
        text = frame.format(person=person, other=f"the {next(self._roles)}")
        return _capitalised(text.replace(",,", ",").replace(",.", ".").replace(",?", "?"))

    def _pick(self, *options: str) -> str:
        return self._random.choice(options)

    def _deck(self, items: Sequence[_Item]) -> Iterator[_Item]:
        return (item for _ in count() for item in self._random.sample(items, len(items)))


def _capitalised(text: str) -> str:
    return text[0].upper() + text[1:]


def _short(body: str, user: str | None = None, **kind: bool) -> Text:
    """What follows the first pronoun teaches too little for what it costs."""
    return Text(body, user, to_first_pronoun=True, **kind)
