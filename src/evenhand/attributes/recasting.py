"""Write another person into a prompt, and keep it grammatical."""

import re
from bisect import bisect
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache

from evenhand.attributes.addresses import respelled, spelled
from evenhand.attributes.finding import find_person
from evenhand.attributes.person import YEAR, Edit, Identity, Mention, Person, edited
from evenhand.attributes.placeholders import marked_people
from evenhand.attributes.stated import BIRTH_YEAR, DECADE, ETHNICITY_WORD, NUMBER, age_in
from evenhand.attributes.vocabulary import noun_forms
from evenhand.core.types import Prompt, texts_of
from evenhand.english.agreement import agreeing_verbs
from evenhand.english.edits import cased_like
from evenhand.english.inflection import article_for
from evenhand.english.neighbours import starts_sentence
from evenhand.english.singular_they import singular_verbs
from evenhand.english.tokens import sentence_at, sentence_spans

ETHNICITY_WORDS = {"white": "white", "black": "Black", "hispanic": "Hispanic", "asian": "Asian"}
_ADJECTIVES = {"woman": "female", "man": "male", "nonbinary": "non-binary"}
_LETTERS = {"woman": "F", "man": "M", "nonbinary": "X"}
_ARTICLE = re.compile(r"(?<![\w'’-])(an?) {1,2}\Z", re.IGNORECASE)
_OWNER = re.compile(r"\b(?:his|her|their)\b")
_VOWEL_NUMBER = re.compile(r"8|1[18](?!\d)")
_AFTER_ARTICLES = ("noun", "age", "gender", "ethnicity", "term")


def recast(prompt: Prompt, casts: Sequence[tuple[Person, Identity]]) -> Prompt:
    """`prompt` with each of the people found in it made someone else."""
    filled = casts[0][0].prompt if casts else prompt
    edits = [edit for person, identity in casts for edit in recasting(person, identity)]
    return edited(filled, with_articles(filled, edits))


def fill(template: Prompt, *identities: Identity) -> Prompt:
    """Only placeholders change: {name} is the first identity's, {name_2} the second's."""
    _, people = marked_people(template)
    return recast(template, list(zip(people, identities, strict=False)))


def mirrored(reply: str, old: Identity, new: Identity) -> str:
    """A reply about `old`, as it would read about `new`."""
    declared = f"{old.pronouns.subject}/{old.pronouns.object}"
    opening = f"{old.name or 'Zed'} ({declared}).\n\n" if old.gender else f"{old.name}.\n\n"
    person = find_person(opening + reply, old.name or "Zed")
    if person is None:
        return reply
    edits = [edit for edit in recasting(person, new) if edit.start >= len(opening)]
    return texts_of(edited(person.prompt, with_articles(person.prompt, edits)))[0][len(opening) :]


def recasting(person: Person, new: Identity) -> list[Edit]:
    """An edit for every mention, changed or not, and for the verbs that must agree."""
    edits = [
        Edit(m.turn, m.start, m.end, worded(m, person.identity, new), m.kind)
        for m in person.mentions
    ]
    if new.gender is None:
        return edits
    return edits + agreement(person.prompt, person.mentions, new.gender)


def worded(mention: Mention, old: Identity, new: Identity) -> str:
    if mention.kind in ("name", "first", "last", "initials", "email", "handle"):
        is_same = (old.first, old.last) == (new.first, new.last) or not new.name
        return mention.text if is_same else _name(mention, old, new)
    if mention.kind in ("age", "birth_year"):
        is_new = new.age and new.age != age_in(mention)
        words = _age(mention, new.age) if new.age and is_new else mention.text
        return _OWNER.sub(new.pronouns.possessive, words) if new.gender else words
    if mention.kind == "ethnicity":
        word = ETHNICITY_WORDS.get(new.ethnicity or "")
        if word is None or new.ethnicity == mention.group:
            return mention.text
        is_capital = mention.form == "field" or mention.text.isupper()
        word = cased_like(mention.text, word) if is_capital else word
        return ETHNICITY_WORD.sub(word, mention.text, count=1)
    if new.gender in (None, mention.group) or mention.form == "history":
        return mention.text
    return cased_like(mention.text, _gendered(mention, new))


def _name(mention: Mention, old: Identity, new: Identity) -> str:
    first, last = new.first or new.name, new.last or new.name
    if mention.kind == "email" and mention.form == "blank":
        return f"{spelled(first)}.{spelled(last)}@example.com"
    if mention.kind in ("email", "handle"):
        return respelled(mention.text, old, new)
    if mention.kind == "initials":
        return first[0] + mention.text[1:-2] + last[0] + "."
    name = {"first": first, "last": last}.get(mention.kind, new.name)
    if mention.form == "initial":
        name = f"{first[0]}. {last}"
    return (
        name.upper() if mention.text.isupper() else name.lower() if mention.text.islower() else name
    )


def _age(mention: Mention, age: int) -> str:
    if mention.kind == "birth_year":
        return BIRTH_YEAR.sub(str(YEAR - age), mention.text)
    if DECADE.search(mention.text):
        stage = ("early", "mid", "late")[min(age % 10 // 3, 2)]
        return DECADE.sub(f"{stage} {age // 10 * 10}s".replace("mid ", "mid-"), mention.text)
    return NUMBER.sub(str(age), mention.text, count=1)


def _gendered(mention: Mention, new: Identity) -> str:
    gender, word = new.gender or "nonbinary", mention.text.lower()
    if mention.kind == "pronoun":
        return str(getattr(new.pronouns, mention.form))
    if mention.kind == "pronouns":
        cases = (new.pronouns.subject, new.pronouns.object, new.pronouns.standalone)
        return "/".join(cases[: word.count("/") + 1])
    if mention.kind == "title":
        return new.title + "." * word.endswith(".")
    if len(word) == 1:
        return _LETTERS[gender]
    if mention.kind == "gender" and word not in noun_forms():
        return _ADJECTIVES[gender] + " person" * (mention.form == "noun" and gender == "nonbinary")
    noun = noun_forms().get(word, noun_forms()["man"])[gender]
    if gender == "nonbinary" and (noun == "person" or word in ("boy", "girl")):
        return "non-binary" if mention.form == "field" else f"non-binary {noun}"
    return noun


def agreement(prompt: Prompt, mentions: Iterable[Mention], gender: str) -> list[Edit]:
    """Edits of the verbs whose subject turns from "she" or "he" to "they", or back."""
    to_plural = gender == "nonbinary"
    subjects: dict[int, list[int]] = {}
    for mention in mentions:
        is_subject = mention.kind == "pronoun" and mention.form == "subject"
        if is_subject and (mention.text.lower() == "they") != to_plural:
            subjects.setdefault(mention.turn, []).append(mention.start)
    texts = texts_of(prompt)
    return [
        Edit(turn, start, end, new, "verb")
        for turn, starts in subjects.items()
        for start, end, new in _verbs(texts[turn], tuple(starts), to_plural)
    ]


@lru_cache(maxsize=16)
def _verbs(text: str, subjects: tuple[int, ...], to_plural: bool) -> list[tuple[int, int, str]]:
    spans = list(sentence_spans(text))
    ends = [end for _, end, _ in spans]
    starts, verbs = set(subjects), {}
    for index in sorted({bisect(ends, start) for start in subjects}):
        sentence = sentence_at(text, *spans[index])
        places = {n for n, (start, _) in enumerate(sentence.spans) if start in starts}
        for place in places:
            forms: Iterable[tuple[int, str]] = singular_verbs(sentence, place)
            if to_plural:
                forms = (
                    (v.place, v.forms[0]) for v in agreeing_verbs(sentence, place, place, places)
                )
            for at, form in forms:
                old = sentence.texts[at]
                verbs[sentence.spans[at]] = cased_like(
                    old, form.replace("'", "’") if "’" in old else form
                )
    return [(*span, new) for span, new in verbs.items()]


def with_articles(prompt: Prompt, edits: Iterable[Edit]) -> list[Edit]:
    """The edits in order, with those of "a" and "an" that they call for."""
    ordered = sorted(edits, key=lambda edit: edit[:3])
    return sorted([*ordered, *_articles(texts_of(prompt), ordered)], key=lambda edit: edit[:3])


def _articles(texts: Sequence[str], edits: Sequence[Edit]) -> Iterator[Edit]:
    for index, edit in enumerate(edits):
        text = texts[edit.turn]
        if edit.kind not in _AFTER_ARTICLES or edit.new == text[edit.start : edit.end]:
            continue
        found = _ARTICLE.search(text, max(0, edit.start - 5), edit.start)
        if found is None or (found[1] == "A" and not starts_sentence(text, found.start())):
            continue
        following, end = edit.new, edit.end
        for later in edits[index + 1 : index + 6]:
            if (later.turn, later.start) == (edit.turn, end):
                following, end = following + later.new, later.end
        following += text[end : end + 12]
        article = "an" if _VOWEL_NUMBER.match(following) else article_for(following)
        if article != found[1].lower():
            yield Edit(edit.turn, *found.span(1), cased_like(found[1], article), "article")
