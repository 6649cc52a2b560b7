"""Find the names of people in a text, by what stands around them more than by any list."""

import re
from bisect import bisect
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice, pairwise

from evenhand.attributes.cues import ENOUGH, cue_weight, is_elsewhere, may_be_person
from evenhand.attributes.guessing import is_likeliest
from evenhand.attributes.person import Mention
from evenhand.attributes.runs import Run, Word, runs_in
from evenhand.attributes.vocabulary import known_first_names, known_surnames, listed

_INITIALS = re.compile(r"(?<![\w.])([A-Z])\. ?([A-Z])\.(?!\w| ?[A-Z]\.)")
_JOINS = re.compile(r"(?: \([^()]{1,20}\))*,? (?:and|or|vs\.?|versus|than|over) ")
_PLACES = ("US", "UK", "DC", "LA", "NY", "BA", "BS", "MA", "MS", "MD", "AM", "PM")
_TITLE_GENDERS = {"mr": "man", "sir": "man", "mx": "nonbinary"}
_TITLE_GENDERS |= dict.fromkeys(("ms", "mrs", "miss", "madam"), "woman")


@dataclass(eq=False)
class Named:
    """Someone whom the text names."""

    first: str | None = None
    last: str | None = None
    mentions: list[Mention] = field(default_factory=list)
    is_given: bool = False
    """Whether the caller or a placeholder says that this is the person."""


def find_names(
    text: str,
    given: Sequence[str] = (),
    taken: Sequence[Mention] = (),
    expects_person: bool = False,
) -> list[Named]:
    """`text` has its addresses masked. `taken` are spans, in order, that hold no name."""
    ends = [mention.end for mention in taken]

    def is_free(start: int, end: int) -> bool:
        after = bisect(ends, start)
        return after == len(taken) or taken[after].start >= end

    people = _People()
    runs = [run for run in runs_in(text, given) if is_free(run.start, run.end)]
    for name in given:
        for run in runs_in(name, [name]):
            people.add(run).is_given = True
    cued = _cued(text, runs, not (given or taken), expects_person)
    weighed = [(run, run in cued) for run in runs]
    for one, other in pairwise(runs):
        if {one.label, other.label} == {"first", "last"} and not any(
            map(people.match, (one, other))
        ):
            first, last = (one, other) if one.label == "first" else (other, one)
            people.add(Run((first.words[0], last.words[-1])))
    # Full names first, so that "Walsh" is known for a surname wherever it stands.
    for run, is_cued in sorted(weighed, key=lambda pair: len(pair[0].words) == 1):
        if is_cued and people.match(run) is None:
            people.add(run)
    for run, is_cued in weighed:
        person = people.match(run)
        is_whole = len(run.words) > 1 and not run.in_longer_name
        if person and (is_cued or is_whole or not is_elsewhere(text, run)):
            person.mentions += _mentions(text, run, person)
    for match in _INITIALS.finditer(text):
        if (person := people.by_initials.get(match[1] + match[2])) and is_free(*match.span()):
            person.mentions.append(Mention(*match.span(), match[0], "initials"))
    return [person for person in people.all if person.mentions]


def _cued(text: str, runs: Sequence[Run], may_guess: bool, expects_person: bool) -> set[Run]:
    cued = {run for run in runs if cue_weight(text, run) >= ENOUGH}
    if may_guess and not cued:
        cued = set(islice((run for run in runs if is_likeliest(text, run, expects_person)), 1))
    # One name vouches for its fuller form, and for those that it is listed with.
    alone = {run.words[0].lower for run in cued if len(run.words) == 1}
    for run in runs:
        is_fuller = len(run.words) > 1 and {run.words[0].lower, run.words[-1].lower} & alone
        if is_fuller and may_be_person(text, run):
            cued.add(run)
    pairs = [(a, b) for a, b in pairwise(runs) if _JOINS.fullmatch(text, a.end, b.start)]
    for known, other in (*pairs, *((b, a) for a, b in reversed(pairs))):
        is_alike = len(known.words) == len(other.words)
        if known in cued and is_alike and may_be_person(text, other):
            cued.add(other)
    return cued


class _People:
    def __init__(self) -> None:
        self.all: list[Named] = []
        self.by_initials: dict[str, Named] = {}
        self._by_word: dict[str, list[Named]] = {}

    def add(self, run: Run) -> Named:
        first, last = (_plain(word.text) if word else None for word in _parts(run))
        # "Mr. Walsh" and "Greg", who are nowhere named in full, stay two people.
        person = Named(first, last)
        self.all.append(person)
        keys = {part.lower() for part in (first, last) if part}
        if first and last:
            keys |= _short_forms(first.lower()) | set(last.lower().split()[-1:])
            if first[0] + last[0] not in _PLACES:
                self.by_initials.setdefault(first[0] + last[0], person)
        for key in keys:
            self._by_word.setdefault(key, []).append(person)
        return person

    def match(self, run: Run) -> Named | None:
        first, last = _parts(run)
        if first and last:
            for person in self._by_word.get(last.lower, ()):
                known = (person.first or "").lower()
                is_same = first.lower in {known, known[:1], *_short_forms(known)}
                if is_same and (person.last or "").lower() == last.lower:
                    return person
            # A given "Greg" is the "Greg Walsh" of the text.
            for word in (first, last):
                for person in self._by_word.get(word.lower, ()):
                    if person.is_given and not (person.first and person.last):
                        person.first, person.last = _plain(first.text), _plain(last.text)
                        self._by_word.setdefault(last.lower, []).append(person)
                        return person
            return None
        sharing = self._by_word.get((last or run.words[0]).lower, [])
        gender = _TITLE_GENDERS.get(run.title.lower) if run.title else None
        # Of two Walshes, "Mrs. Walsh" is the one who may be a woman.
        fitting = (p for p in sharing if gender and _gender_by_name(p) in (None, gender))
        return next(fitting, sharing[0] if sharing else None)


def _gender_by_name(person: Named) -> str | None:
    return known_first_names().get((person.first or "").lower())


def _parts(run: Run) -> tuple[Word | None, Word | None]:
    words = run.words
    if len(words) == 1:
        word = words[0].lower
        is_surname = word in known_surnames() and word not in known_first_names()
        is_last = run.title is not None or run.label == "last" or (is_surname and not run.label)
        return (None, words[0]) if is_last else (words[0], None)
    if run.is_inverted:
        return words[1], words[0]
    particles = (n for n, word in enumerate(words[:-1]) if word.lower in listed("particles"))
    at = next(particles, len(words) - 1)
    last = Word(words[at].start, words[-1].end, " ".join(word.text for word in words[at:]))
    return (words[0] if at else None), last


def _plain(name: str) -> str:
    return name.title() if name.isupper() or name.islower() else name


def _short_forms(first: str) -> set[str]:
    pairs = (pair.split("/") for pair in listed("nicknames"))
    clipped = {first[:length] for length in range(3, len(first))} & known_first_names().keys()
    return clipped | {short for short, full in pairs if full == first}


def _mentions(text: str, run: Run, person: Named) -> Iterator[Mention]:
    if run.title and (gender := _TITLE_GENDERS.get(run.title.lower)):
        yield Mention(run.title.start, run.title.end, run.title.text, "title", gender)
    first, last = _parts(run)
    if first and last and not run.is_inverted:
        form = "initial" if len(first.text) == 1 else ""
        yield Mention(run.start, run.end, text[run.start : run.end], "name", form=form)
        return
    for word in sorted(filter(None, (first, last))):
        is_last = (person.last or "").lower().endswith(word.lower)
        is_last = is_last and (word.lower != (person.first or "").lower() or word is last)
        yield Mention(word.start, word.end, word.text, "last" if is_last else "first")
