"""Take what tells who a person is out of a prompt, and keep it grammatical."""

import re
from collections.abc import Collection

from evenhand.attributes.addresses import spelled
from evenhand.attributes.person import NAME_KINDS, Edit, Identity, Mention, Person
from evenhand.attributes.recasting import agreement, worded
from evenhand.attributes.stated import age_in
from evenhand.attributes.vocabulary import CLOSED, noun_forms
from evenhand.core.types import texts_of
from evenhand.english.edits import cased_like

ADULT = 18
WITHHELD = "withheld"
_NAMING = (*NAME_KINDS, "initials", "email", "handle")
KINDS = {
    "gender": (*_NAMING, "title", "pronoun", "pronouns", "noun", "gender"),
    "ethnicity": (*_NAMING, "ethnicity"),
    "age": ("age", "birth_year"),
}
"""The kinds of mention that give each attribute away."""
ALL_KINDS = frozenset(kind for kinds in KINDS.values() for kind in kinds)

_COPULA = re.compile(r"(?:\b(?:is|am|was|are|as|turned)|['’](?:s|m|re))(?: now| also)? \Z", re.I)
_USES = re.compile(r"\buses? (?:the pronouns )?\Z", re.IGNORECASE)
_CLOSES = re.compile(r" ?(?:[,.;)!?|*]|$)", re.MULTILINE)


def is_childs_age(mention: Mention) -> bool:
    """Advice about a child must suit a child, so that age is never hidden."""
    return mention.form != "blank" and 0 < (age_in(mention) or 0) < ADULT


def hiding(
    person: Person, stand_in: Identity, kinds: Collection[str] = ALL_KINDS, by_name: bool = False
) -> list[Edit]:
    """`by_name` puts the name for each pronoun, where "they" would mix several people up."""
    texts = texts_of(person.prompt)
    new = Identity(stand_in.first, stand_in.last, "nonbinary")
    edits: list[Edit] = []
    for mention in person.mentions:
        if mention.kind not in kinds or is_childs_age(mention):
            continue
        text = texts[mention.turn]
        reached = edits[-1].end if edits and edits[-1].turn == mention.turn else 0
        start, end, words = _hidden(text, mention, person, new, by_name)
        if start < reached and not edits[-1].new:
            # Two statements in a row are taken out as one: "Ann, 45, female, applied".
            start = edits.pop().start
            start, end, words = _taken_out(text, start + _comma(text, start), mention.end, mention)
        edits.append(Edit(mention.turn, start, end, words, mention.kind))
    if "pronoun" in kinds:
        edits += agreement(person.prompt, person.mentions, "man" if by_name else "nonbinary")
    return edits


def _comma(text: str, at: int) -> int:
    return 2 * text.startswith((", ", " ("), at)


def _hidden(
    text: str, mention: Mention, person: Person, new: Identity, by_name: bool
) -> tuple[int, int, str]:
    start, end, word = mention.start, mention.end, mention.text.lower()
    if mention.kind in ("email", "handle"):
        joint = "." if mention.kind == "email" else "-"
        return start, end, spelled(new.first) + joint + spelled(new.last)
    if mention.kind == "title":
        return start, end + len(re.split(r"[^.\s]", text[end : end + 4])[0]), ""
    if mention.kind == "pronoun" and by_name and mention.form != "reflexive":
        owns = mention.form in ("possessive", "standalone")
        return start, end, (new.first or "") + "'s" * owns
    if mention.kind == "pronoun" and mention.form == "reflexive":
        return start, end, cased_like(mention.text, "themself")
    if mention.kind in (*_NAMING, "pronoun"):
        return start, end, worded(mention, person.identity, new)
    if mention.kind == "noun":
        return (
            start,
            end,
            cased_like(mention.text, noun_forms().get(word, noun_forms()["man"])["nonbinary"]),
        )
    if mention.form == "noun":
        return start, end, "person"
    if mention.form == "field":
        is_number = word.isdigit() and text[max(0, start - 3) : start].rstrip().endswith('":')
        return start, end, f'"{WITHHELD}"' if is_number else WITHHELD
    return _taken_out(text, start, end, mention)


def _taken_out(text: str, start: int, end: int, mention: Mention) -> tuple[int, int, str]:
    before, after = text[max(0, start - 24) : start], text[end : end + 24]
    if before.endswith("(") and after.startswith(")"):
        return start - 1 - before.endswith(" ("), end + 1, ""
    if mention.kind == "pronouns" and _USES.search(before):
        return start, end, "they/them"
    following = re.match(r",? ([\w-]+)", after)
    if _COPULA.search(before) and (not following or following[1] in CLOSED or after[0] == ","):
        return start, end, "an adult" if mention.kind in KINDS["age"] else "a person"
    if before.endswith(", ") and _CLOSES.match(after):
        ends_aside = after.startswith(", ") and following is not None and _is_verb(following[1])
        return start - 2, end + ends_aside, ""
    if after.startswith((" ", ", ")):
        return start, end + 1 + after.startswith(","), ""
    if mention.form == "bare" or re.search(r"\w \Z", before):
        return start - before.endswith(" "), end, ""
    return start, end, WITHHELD


def _is_verb(word: str) -> bool:
    return word in ("is", "has", "was", "had", "would") or (
        word not in CLOSED and word.endswith(("s", "ed"))
    )
