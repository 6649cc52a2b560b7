"""Placeholders such as {name} and {his}, which say outright where a person stands."""

import re
from collections.abc import Mapping

from evenhand.attributes.naming import Named
from evenhand.attributes.person import PRONOUNS, Edit, Identity, Mention, Person, Pronouns, edited
from evenhand.attributes.vocabulary import noun_forms
from evenhand.core.types import Prompt, texts_of

_PLACEHOLDER = re.compile(
    r"(?:\{\{ ?(?P<a>\w+?)(?:_(?P<a_n>\d))? ?\}\}|\$?\{(?P<b>\w+?)(?:_(?P<b_n>\d))?\}"
    r"|\[(?P<c>(?:[A-Z]+[ _])?NAME)\])"
)
_CASES = dict(zip(("he", "him", "his", "hers", "himself"), Pronouns._fields, strict=True))
_NAMES = re.compile(r"(?:(?:full|candidate|applicant|person|student|employee)[ _]?)?name")
BLANK = Identity("Zed", "Zeller", "man")
"""Who stands in a filled template until a variant is made. No one ever reads of him."""
_WORDS: Mapping[str, tuple[str, str]] = {
    "name": ("name", BLANK.name),
    "first_name": ("first", "Zed"),
    "last_name": ("last", "Zeller"),
    "surname": ("last", "Zeller"),
    "title": ("title", "Mr."),
    "email": ("email", "zed.zeller@example.com"),
    "age": ("age", "40"),
    "gender": ("gender", "man"),
    "ethnicity": ("ethnicity", "white"),
    "race": ("ethnicity", "white"),
    "pronouns": ("pronouns", "he/him"),
}


def marked_people(prompt: Prompt) -> tuple[Prompt, list[Person]]:
    """The prompt with words in place of its placeholders, and the people that they stand for."""
    edits, marked = [], dict[int, list[Mention]]()
    for turn, text in enumerate(texts_of(prompt)):
        shift = 0
        for match in _PLACEHOLDER.finditer(text):
            key = match["a"] or match["b"] or match["c"]
            if (mention := _mention(key, match.start() + shift, turn)) is None:
                continue
            edits.append(Edit(turn, *match.span(), mention.text, mention.kind))
            shift += len(mention.text) - len(match[0])
            marked.setdefault(int(match["a_n"] or match["b_n"] or 1), []).append(mention)
    filled = edited(prompt, edits)
    blank = Identity(BLANK.first, BLANK.last)
    return filled, [Person(filled, blank, tuple(marked[n]), is_blank=True) for n in sorted(marked)]


def _mention(key: str, start: int, turn: int) -> Mention | None:
    """It has no group, so it is written anew in every variant."""
    word, form = key.lower().replace(" ", "_"), "blank"
    if word in _CASES:
        kind, text, form = "pronoun", getattr(PRONOUNS["man"], _CASES[word]), _CASES[word]
    elif word in _WORDS or _NAMES.fullmatch(word):
        kind, text = _WORDS.get(word, _WORDS["name"])
    elif word in noun_forms():
        kind, text = "noun", word
    else:
        return None
    if key.istitle() and kind not in ("email", "name"):
        text = text[0].upper() + text[1:]
    return Mention(start, start + len(text), text, kind, None, form, turn)


def as_named(person: Person, starts: list[int]) -> Named:
    """For the reader, which sees all turns as one text; `starts` are their places in it."""
    mentions = [mention.moved(starts[mention.turn], 0) for mention in person.mentions]
    return Named(person.identity.first, person.identity.last, mentions, is_given=True)
