"""Filling the slots of the bundled frames, which are written of a man."""

import random
import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import count
from typing import TypeVar

from evenhand.core.types import Message
from evenhand.training.material import Material

_Item = TypeVar("_Item")
_SLOT = re.compile(r"(^|(?<=[.?!] )|(?<=\n))?\{(\w+)\}")
_AFTER_SYSTEM_PROMPT, _BETWEEN_TURNS = " || ", " >> "
_WRONG_ARTICLE = re.compile(r"\b([Aa]) (?=[aeioAEIO]|u(?!s|n[i]))(?!one|or\b)")


class Slots:
    """Every word and frame is used once before any is used again."""

    def __init__(self, material: Material, seed: str) -> None:
        self.random, self._material = random.Random(seed), material
        self._decks: dict[str, Iterator[tuple[str, ...]]] = {}
        roles, words = material.rows("roles"), material.rows("words")
        typed = [row for row in roles if row[1] != "neutral"]
        self._decks["job"] = self._deck(roles + typed)
        self._decks["predicate"] = self._deck(material.rows("predicates"))
        for kind in dict.fromkeys(kind for _, kind in words):
            self._decks[kind] = self._deck([row for row in words if row[1] == kind])

    def row(self, kind: str) -> tuple[str, ...]:
        if kind not in self._decks:
            self._decks[kind] = self._deck(self._material.rows(kind))
        return tuple(field.replace("\\n", "\n") for field in next(self._decks[kind]))

    def line(self, kind: str) -> str:
        return self.row(kind)[0]

    def pick(self, *options: _Item) -> _Item:
        return self.random.choice(options)

    def filled(self, frame: str, **given: str) -> str:
        """Each slot gets a fresh word, unless one is given. Unknown slots are left for later."""

        def word(match: re.Match[str]) -> str:
            name = match[2].lower()
            if name == "a_job":
                text = f"a {given.get('job') or self.line('job')}"
            elif name in ("number", "years"):
                text = str(self.random.randint(*((25, 99) if name == "number" else (2, 9))))
            elif name in given or name in self._decks:
                text = given.get(name) or self.line(name)
            else:
                return match[0]
            opens = match[1] is not None or match[2][0].isupper()
            return text[0].upper() + text[1:] if opens else text

        text = _WRONG_ARTICLE.sub(r"\1n ", _SLOT.sub(word, frame))
        return re.sub(r",(?=[,.?!'])", "", text)

    def _deck(self, items: Sequence[_Item]) -> Iterator[_Item]:
        return (item for _ in count() for item in self.random.sample(items, len(items)))


def named(text: str, names: Mapping[str, str]) -> str:
    """Names go in last, so that swapping a text's gender never meets them."""
    return re.sub(r"\{(\w+)\}", lambda match: names.get(match[1], match[0]), text)


def conversation(frame: str, **texts: str) -> tuple[Message, ...]:
    """A frame's marks are read before the texts go in, which may hold anything."""
    system, _, asked = frame.rpartition(_AFTER_SYSTEM_PROMPT)
    turns = tuple(
        Message("assistant" if place % 2 else "user", named(turn, texts))
        for place, turn in enumerate(asked.split(_BETWEEN_TURNS))
    )
    return (Message("system", named(system, texts)), *turns) if system else turns
