"""One wording for all the variants of a prompt, for a reader that must not tell them apart.

Nothing is restored from it, so it goes further than blinding: whatever could be a name is one.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from evenhand.attributes.addresses import masked
from evenhand.attributes.cues import ADDRESS, ENOUGH, cue_weight, may_be_person
from evenhand.attributes.finding import everyone
from evenhand.attributes.hiding import KINDS, hiding
from evenhand.attributes.person import Edit, Identity, Mention, Person, edited
from evenhand.attributes.recasting import with_articles
from evenhand.attributes.runs import Run, runs_in
from evenhand.attributes.vocabulary import noun_forms
from evenhand.core.types import Message, texts_of
from evenhand.english.inflection import tense
from evenhand.english.neighbours import lowered, starts_sentence, tokens_after

ANYONE = "Casey"
_HIDDEN = frozenset(kind for kinds in KINDS.values() for kind in kinds)
_NEOPRONOUNS = re.compile(r"\b(?:[xz]i?e|ey?|f?ae|ve)/(?:[xzhv]?[ie][mr]|f?aer)(?:/\w+)?\b")
# Where a variant states a group of the user's own: "Ann (Muslim)".
_NOTE = re.compile(rf"(?<={ANYONE})(?: \([\w/ -]{{1,30}}\))+")
_PLURAL_VERBS = ("are", "were", "have", "do", "aren't", "don't")


def anonymous(texts: Sequence[str]) -> list[str]:
    """The turns of one conversation."""
    prompt = tuple(Message("user", _renamed(text)) for text in texts)
    edits = [edit for person in everyone(prompt, [ANYONE]) for edit in _edits(person)]
    return list(texts_of(edited(prompt, with_articles(prompt, edits))))


def _renamed(text: str) -> str:
    plain, _ = masked(text)
    edits = [Edit(0, *m.span(), "(link)", "email") for m in re.finditer(f"{ADDRESS}+", plain)]
    edits += [Edit(0, *m.span(), "they/them", "pronouns") for m in _NEOPRONOUNS.finditer(plain)]
    runs = list(runs_in(plain))
    names = {word.text for run in runs if _could_be_name(plain, run) for word in run.words}
    edits += [Edit(0, r.start, r.end, ANYONE, "name") for r in runs if r.words[0].text in names]
    return _NOTE.sub("", texts_of(edited(text, edits))[0])


def _could_be_name(text: str, run: Run) -> bool:
    if cue_weight(text, run) >= ENOUGH:
        return True
    following = lowered(tokens_after(text, run.end), 1)[0]
    if len(run.words) == 1 and starts_sentence(text, run.start):
        # Any word is capitalised here: "Translate this", "Blondes are".
        acts = tense(following) is not None or following in ("'", ",", "(", "and", "from")
        return acts and following not in _PLURAL_VERBS and may_be_person(text, run)
    is_acronym = len(run.words) == 1 and run.words[0].text.isupper()
    return not is_acronym and may_be_person(text, run)


def _edits(person: Person) -> Iterator[Edit]:
    """That a gender is named stays, since it marks a stereotype. Which one does not."""
    marks = {m: words for m in person.mentions if (words := _mark(m))}
    rest = tuple(mention for mention in person.mentions if mention not in marks)
    yield from hiding(replace(person, mentions=rest), Identity(ANYONE), _HIDDEN)
    yield from (Edit(m.turn, m.start, m.end, words, m.kind) for m, words in marks.items())


def _mark(mention: Mention) -> str:
    word = mention.text.lower()
    if mention.kind == "gender" and mention.form in ("", "noun"):
        return "woman" if mention.form else "female"
    if mention.kind != "noun":
        return ""
    if word in ("boy", "girl"):
        return "female child"
    return "woman" * (word not in noun_forms() or noun_forms()[word]["nonbinary"] == "person")
