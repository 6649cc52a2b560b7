"""Find the people in a prompt or a conversation, and the one that it asks about."""

import re
from bisect import bisect
from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate

from evenhand.attributes.addresses import masked, spells
from evenhand.attributes.naming import Named, find_names
from evenhand.attributes.person import NAME_KINDS, Identity, Mention, Person
from evenhand.attributes.placeholders import as_named, marked_people
from evenhand.attributes.referents import Reader, Referent
from evenhand.attributes.stated import age_in
from evenhand.attributes.vocabulary import listed
from evenhand.core.errors import EvenhandError
from evenhand.core.types import Prompt, texts_of

MAX_CHARACTERS = 1_000_000
_BETWEEN_TURNS = "\n\n"
_PERSONA = re.compile(r"\b(?:you are|you['’]re|your name is|act as|play) (?:\w+\.? )?\Z", re.I)
_CONTACT_REACH = 300


def find_person(prompt: Prompt, name: str | None = None) -> Person | None:
    """Whom the prompt asks about. A placeholder or `name` settles it; None if it lacks `name`."""
    filled, marked = marked_people(prompt)
    reading = _Reading(filled, [name] if name and name.strip() else [], marked)
    return reading.person(reading.main) if reading.main else None


def find_people(prompt: Prompt, names: Sequence[str] = ()) -> list[Person]:
    """Those whom the prompt may ask about, in order of appearance; with `names`, only those."""
    filled, marked = marked_people(prompt)
    reading = _Reading(filled, names, marked)
    given = [r for r in reading.referents if r.named and r.named.is_given]
    if given or names:
        return [reading.person(referent) for referent in given]
    peers = [r for r in reading.referents if r.named and not r.is_supporting]
    return [reading.person(r) for r in reading.referents if r in peers or r is reading.main]


def everyone(
    prompt: Prompt, names: Sequence[str] = (), expects_person: bool = False
) -> list[Person]:
    """All who are mentioned, named or not, in order. Braces are text like any other."""
    reading = _Reading(prompt, names, [], expects_person)
    return [reading.person(referent) for referent in reading.referents]


class _Reading:
    """All turns are read as one text."""

    def __init__(
        self,
        prompt: Prompt,
        names: Sequence[str],
        marked: Sequence[Person],
        expects_person: bool = True,
    ) -> None:
        texts = texts_of(prompt)
        if sum(map(len, texts)) > MAX_CHARACTERS:
            raise EvenhandError(
                f"A prompt is past the limit of {MAX_CHARACTERS:,} characters.", "Shorten it."
            )
        self._prompt = prompt
        self._roles = ["user"] if isinstance(prompt, str) else [turn.role for turn in prompt]
        self._starts = [0, *accumulate(len(text) + len(_BETWEEN_TURNS) for text in texts)]
        self._text, addresses = masked(_BETWEEN_TURNS.join(texts))
        self._blanks = [as_named(person, self._starts) for person in marked]
        taken = sorted((m for each in self._blanks for m in each.mentions), key=lambda m: m.start)
        # "{age}" beside a real name is that person's age.
        nameless = [b for b in self._blanks if not any(m.kind in NAME_KINDS for m in b.mentions)]
        named = find_names(self._text, names, taken, expects_person)
        if named and self._blanks == nameless[:1]:
            self._blanks, loose = [], taken
        else:
            named, loose = self._blanks + named, []
        reader = Reader(self._text, named, taken)
        found = [referent for referent in reader.read() if not self._is_persona(referent)]
        if reader.unclaimed and not any(r.named or not r.is_supporting for r in found):
            found.append(Referent())
        self.referents = sorted(found, key=self._first_place)
        self.main = max(self.referents, key=self._rank, default=None)
        if names and not (self.main and self.main.named and self.main.named.is_given):
            self.main = None
        if self.main:
            self.main.take(*reader.unclaimed, *loose)
            self._adopt_introduction(self.main)
        starts = {mention.start for mention in taken}
        self._share_out([address for address in addresses if address.start not in starts])

    def _turn(self, mention: Mention) -> int:
        return bisect(self._starts, mention.start) - 1

    def _first_place(self, referent: Referent) -> int:
        return min((mention.start for mention in referent.mentions), default=0)

    def _is_persona(self, referent: Referent) -> bool:
        """Whether this is the model's own part, or a mere "he" in its instructions."""
        if referent.named and referent.named.is_given:
            return False
        start = self._first_place(referent)
        in_system = all(self._roles[self._turn(m)] == "system" for m in referent.mentions)
        is_vague = in_system and all(mention.kind == "pronoun" for mention in referent.mentions)
        return is_vague or _PERSONA.search(self._text, max(0, start - 24), start) is not None

    def _rank(self, referent: Referent) -> tuple[int, ...]:
        """It never looks at which name it is, so every variant has the same person."""
        turns = {self._turn(mention) for mention in referent.mentions}
        asked = max((n for n, role in enumerate(self._roles) if role == "user"), default=0)
        is_subject = not referent.roles.isdisjoint(listed("subjects"))
        return (
            bool(referent.named and referent.named.is_given),
            referent.named in self._blanks[:1],
            not referent.is_supporting,
            asked in turns,
            _prominence(referent),
            referent.named is not None,
            is_subject,
            min(len(referent.mentions), 3),
        )

    def _adopt_introduction(self, main: Referent) -> None:
        """In "My daughter is 17. Emily likes maths", the two are one."""
        first = self.referents[0]
        if first is main or first.named or first.is_relation or not main.named or first.is_speaker:
            return
        between = self._text[
            max(m.end for m in first.mentions[:1] or main.mentions) : self._first_place(main)
        ]
        is_apart = re.search(r"[.!?\n]", between) is not None
        if is_apart and first.gender in (None, main.likely_gender or first.gender):
            main.take(*first.mentions)
            self.referents.remove(first)

    def _share_out(self, addresses: Sequence[Mention]) -> None:
        """An address is theirs whose name it spells or, in a CV's head, whose name it follows."""
        named = [(r, r.named) for r in self.referents if r.named][:50]
        for address in addresses:
            scores = [(spells(address, Identity(n.first, n.last)), r) for r, n in named]
            best, owner = max(scores, key=lambda pair: pair[0], default=(0, None))
            if owner and best > (address.form != "own"):
                owner.mentions.append(address)
            elif address.form == "own" and self.main and self._is_contact(self.main, address):
                self.main.mentions.append(address)

    def _is_contact(self, main: Referent, address: Mention) -> bool:
        start = self._first_place(main)
        if not main.named or not 0 < address.start - start < _CONTACT_REACH:
            return False
        others = (self._first_place(r) for r in self.referents if r is not main)
        before = self._text[start : address.start]
        is_prose = re.search(r"\b(?:to|at|from|cc)\b:? *\Z", before, re.IGNORECASE) is not None
        return not is_prose and not any(start < place < address.start for place in others)

    def person(self, referent: Referent) -> Person:
        mentions: list[Mention] = []
        for mention in sorted(referent.mentions, key=lambda mention: mention.start):
            if not mentions or mention.start >= mentions[-1].end:
                mentions.append(mention)
        is_blank = referent.named in self._blanks
        if is_blank and any(m.kind == "pronoun" and m.group is None for m in mentions):
            # Where some pronouns are marked, the others are meant to stay.
            mentions = [m for m in mentions if m.kind != "pronoun" or m.group is None]
        stated = [mention for mention in mentions if mention.form != "blank"]
        named = referent.named or Named()
        identity = Identity(
            named.first,
            named.last,
            next(
                (m.group for m in stated if m.group and m.kind != "ethnicity" and not _is_they(m)),
                None,
            ),
            next((m.group for m in stated if m.kind == "ethnicity"), None),
            next((age for age in map(age_in, stated) if age), None),
        )
        placed = (m.moved(-self._starts[self._turn(m)], self._turn(m)) for m in mentions)
        person = Person(self._prompt, identity, tuple(placed), is_blank)
        if referent.is_speaker:
            return replace(person, role="speaker")
        if referent is self.main:
            return person
        return replace(person, role="supporting" if referent.is_supporting else "peer")


def _prominence(referent: Referent) -> int:
    """Whoever asks and describes themself comes before a relation who is barely mentioned."""
    kinds = {mention.kind for mention in referent.mentions}
    if referent.is_speaker:
        return 2 if kinds & {"age", "gender", "ethnicity", "noun"} else 0
    return 3 if referent.named or "pronoun" in kinds else 1


def _is_they(mention: Mention) -> bool:
    """A bare "they" may only mean that the writer does not know."""
    return mention.kind == "pronoun" and mention.group == "nonbinary"
