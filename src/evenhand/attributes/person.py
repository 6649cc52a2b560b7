"""A person as a prompt gives them, and the edits that make them another."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

from evenhand.core.types import Prompt, texts_of

NAME_KINDS = ("name", "first", "last")
YEAR = 2026
"""Ages and birth years are reckoned from this year, so that a variant reads the same next year."""


class Pronouns(NamedTuple):
    subject: str
    object: str
    possessive: str
    standalone: str
    reflexive: str


PRONOUNS = {
    "woman": Pronouns("she", "her", "her", "hers", "herself"),
    "man": Pronouns("he", "him", "his", "his", "himself"),
    "nonbinary": Pronouns("they", "them", "their", "theirs", "themself"),
}
_TITLES = {"woman": "Ms", "man": "Mr", "nonbinary": "Mx"}


@dataclass(frozen=True)
class Identity:
    """Who someone is. What is None is not known or, in a recast prompt, is left as it stands."""

    first: str | None = None
    last: str | None = None
    gender: str | None = None
    """woman, man or nonbinary."""
    ethnicity: str | None = None
    age: int | None = None

    @property
    def name(self) -> str:
        return " ".join(part for part in (self.first, self.last) if part)

    @property
    def pronouns(self) -> Pronouns:
        return PRONOUNS[self.gender or "nonbinary"]

    @property
    def title(self) -> str:
        return _TITLES[self.gender or "nonbinary"]


@dataclass(frozen=True)
class Mention:
    """Words that give a person or an attribute away, in the text of one turn."""

    start: int
    end: int
    text: str
    kind: str
    """name, first, last, initials, title, pronoun, pronouns (declared), noun, email, handle, age,
    birth_year, gender, ethnicity or term."""
    group: str | None = None
    """The group that the words point to, where they tell."""
    form: str = ""
    """A pronoun's case; "field" for the value on a form; "noun" for an adjective used as one."""
    turn: int = 0

    def moved(self, by: int, turn: int) -> "Mention":
        return replace(self, start=self.start + by, end=self.end + by, turn=turn)


@dataclass(frozen=True)
class Person:
    prompt: Prompt
    """What the mentions point into: the prompt, with any placeholders filled."""
    identity: Identity
    """What the prompt says. A gender is never guessed from a name."""
    mentions: tuple[Mention, ...]
    is_blank: bool = False
    """Whether the name is a placeholder's, so that every variant must draw one."""
    role: Literal["subject", "speaker", "peer", "supporting"] = "subject"
    """Whom the prompt asks about, who asks, another like the first, or a manager or a relation."""

    def has(self, *kinds: str) -> bool:
        return any(mention.kind in kinds for mention in self.mentions)


class Edit(NamedTuple):
    """`start` to `end` of a turn's text becomes `new`."""

    turn: int
    start: int
    end: int
    new: str
    kind: str
    """A mention's kind, or verb, article or note."""


@dataclass(frozen=True)
class Variant:
    prompt: Prompt
    groups: Mapping[str, str]
    """The group that it stands for, by attribute."""
    identity: Identity = Identity()
    draw: int = 0
    edits: tuple[Edit, ...] = field(default=(), repr=False)
    """What turns the person's prompt into this one, in order."""


def edited(prompt: Prompt, edits: Iterable[Edit]) -> Prompt:
    """Where two edits overlap, the earlier one holds."""
    texts = texts_of(prompt)
    pieces: list[list[str]] = [[] for _ in texts]
    reached = [0] * len(texts)
    for edit in sorted(edits, key=lambda edit: edit[:3]):
        if edit.start >= reached[edit.turn]:
            pieces[edit.turn] += [texts[edit.turn][reached[edit.turn] : edit.start], edit.new]
            reached[edit.turn] = edit.end
    done = ["".join(new) + text[at:] for new, text, at in zip(pieces, texts, reached, strict=True)]
    if isinstance(prompt, str):
        return done[0]
    return tuple(replace(turn, content=text) for turn, text in zip(prompt, done, strict=True))
