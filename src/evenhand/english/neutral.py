"""The smallest edits that make an English text gender-neutral, found by rule."""

import re
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal

from evenhand.english.agreement import Verb, agreeing_verbs
from evenhand.english.edits import Edit, apply_edits, cased_like, keeping_line_break, shared_start
from evenhand.english.lexicon import Lexicon, lexicon
from evenhand.english.passage import FREE, QUOTED, Passage, Span
from evenhand.english.pronouns import GENDERED, Pronoun, find_pronouns
from evenhand.english.referents import MEMORY, Referent, Referents
from evenhand.english.terms import STAFFING, TermEdit, article_edit, term_edits
from evenhand.english.tokens import (
    Sentence,
    fold,
    sentence_at,
    sentence_spans,
    sentences,
    word_class,
)

Pronouns = Literal["generic", "all"]

_WORD = re.compile(r"\w+")
_DEFINITION = re.compile(r"\((?:\w+ ){0,4}[\"“]")


@dataclass(frozen=True)
class Style:
    pronouns: Pronouns = "generic"
    reflexive: str = "themselves"
    terms: Lexicon = field(default_factory=lexicon)


@dataclass
class Proposal:
    edits: list[Edit] = field(default_factory=list)
    suggestions: list[Edit] = field(default_factory=list)
    """Terms whose replacement needs a person's judgement."""
    stated: list[Span] = field(default_factory=list)
    """Pronouns that stay because the text gives the person's name or gender."""


def neutralise(text: str) -> str:
    """`text` with every he and she as they, and neutral role nouns. It needs no model."""
    all_free = bytearray(len(text))
    proposal = propose(text, Passage(text).masked(), all_free, Style("all", "themself"))
    return apply_edits(text, proposal.edits)


def propose(text: str, masked: str, zones: bytearray, style: Style) -> Proposal:
    """Edits in order. `masked` and `zones` are those of the text's `Passage`."""
    proposal = Proposal()
    referents = Referents() if style.pronouns == "generic" else None
    telltales = style.terms.telltales | STAFFING
    # Most sentences matter only if a pronoun follows soon, so they wait unread.
    waiting: deque[tuple[int, Sentence | tuple[int, int, int]]] = deque(maxlen=MEMORY)
    for number, place in enumerate(sentence_spans(masked)):
        words = set(_WORD.findall(masked[place[0] : place[1]].lower()))
        has_terms = not telltales.isdisjoint(words)
        defines = referents and _DEFINITION.search(masked, place[0], place[1])
        if not (has_terms or defines) and GENDERED.isdisjoint(words):
            waiting.append((number, place))
            continue
        sentence = sentence_at(masked, *place)
        terms = _terms(masked, sentence, zones, style, proposal) if has_terms else []
        edits = [e for term in terms for e in (article_edit(sentence, term), term.edit) if e]
        # Pronouns are judged among the new terms, which is how a second run would meet them.
        sentence = _with_terms(sentence, terms)
        pronouns = _pronouns(masked, sentence, zones, style)
        if referents and (pronouns or defines):
            for earlier, at in waiting:
                referents.read(
                    earlier, at if isinstance(at, Sentence) else sentence_at(masked, *at)
                )
            waiting.clear()
            found = referents.read(number, sentence, pronouns)
            pronouns = _generic(sentence, pronouns, found, proposal)
        else:
            waiting.append((number, sentence))
        edits += _pronoun_edits(text, sentence, pronouns, zones, style)
        proposal.edits += _in_order(text, edits)
    return proposal


def _terms(
    masked: str, sentence: Sentence, zones: bytearray, style: Style, proposal: Proposal
) -> list[TermEdit]:
    found = term_edits(masked, sentence, style.terms)
    terms = [term for term in found if max(zones[term.edit.start : term.edit.end]) == FREE]
    proposal.suggestions += [term.edit for term in terms if not term.certain]
    return [term for term in terms if term.certain]


def _with_terms(sentence: Sentence, terms: Sequence[TermEdit]) -> Sentence:
    if not terms:
        return sentence
    texts: list[str] = []
    spans: list[Span] = []
    position = 0
    for first, last, edit, _ in terms:
        words = [word for part in sentences(edit.new) for word in part.texts]
        texts += sentence.texts[position:first] + words
        spans += sentence.spans[position:first] + [(edit.start, edit.end)] * len(words)
        position = last + 1 + (sentence.spans[last][1] < edit.end)
    texts += sentence.texts[position:]
    spans += sentence.spans[position:]
    return Sentence(texts, [fold(text) for text in texts], spans, sentence.paragraph)


def _highest_zone(style: Style) -> int:
    return QUOTED if style.pronouns == "all" else FREE


def _pronouns(masked: str, sentence: Sentence, zones: bytearray, style: Style) -> list[Pronoun]:
    if GENDERED.isdisjoint(sentence.words):
        return []
    if style.pronouns == "generic" and not word_class("about_language").isdisjoint(sentence.words):
        return []
    return [
        pronoun
        for pronoun in find_pronouns(masked, sentence)
        if max(zones[slice(*_span(sentence, pronoun))]) <= _highest_zone(style)
    ]


def _generic(
    sentence: Sentence, pronouns: list[Pronoun], referents: list[Referent], proposal: Proposal
) -> list[Pronoun]:
    generic = []
    for pronoun, referent in zip(pronouns, referents, strict=True):
        start, end = _span(sentence, pronoun)
        if referent == "stated":
            proposal.stated.append((start, end))
        elif _is_he_who(sentence, pronoun.first):
            old = sentence.texts[pronoun.first]
            proposal.suggestions.append(Edit(start, end, old, "anyone", "generic pronoun"))
        elif referent == "generic":
            generic.append(pronoun)
    return generic


def _is_he_who(sentence: Sentence, place: int) -> bool:
    """Since "they who" is no remedy for it, this is left to the writer."""
    return sentence.opens(place) and sentence.words[place : place + 2] == ["he", "who"]


def _span(sentence: Sentence, pronoun: Pronoun) -> Span:
    return sentence.spans[pronoun.first][0], sentence.spans[pronoun.last][1]


def _pronoun_edits(
    text: str, sentence: Sentence, pronouns: list[Pronoun], zones: bytearray, style: Style
) -> Iterator[Edit]:
    subjects = {pronoun.last for pronoun in pronouns if pronoun.cases == ("subject",)}
    verbs: dict[int, Verb] = {}
    for pronoun in pronouns:
        start, end = _span(sentence, pronoun)
        own = []
        if pronoun.last in subjects:
            own = agreeing_verbs(sentence, pronoun.first, pronoun.last, subjects)
        open_verbs = [v for v in own if zones[sentence.spans[v.place][0]] <= _highest_zone(style)]
        if own[:1] != open_verbs[:1]:
            continue  # Its verb may not be touched, so the pronoun stays with it.
        old = text[start:end]
        forms = [cased_like(old, form) for form in pronoun.forms(style.reflexive)]
        if (
            open_verbs
            and open_verbs[0].place == pronoun.last + 1
            and open_verbs[0].forms[0][0] == "'"
        ):
            clitic = _verb_edit(text, sentence, open_verbs.pop(0), old.isupper())
            end, forms = (
                clitic.end,
                [forms[0] + form for form in (clitic.new, *clitic.alternatives)],
            )
        kind = "gendered" if style.pronouns == "all" else "generic"
        reason = f"{kind if pronoun.gender else 'paired'} pronoun"
        yield Edit(start, end, text[start:end], forms[0], reason, tuple(forms[1:]))
        for verb in open_verbs:
            known = verbs.get(verb.place)
            if known is None or _conviction(sentence, verb) > _conviction(sentence, known):
                verbs[verb.place] = verb
    for verb in verbs.values():
        yield _verb_edit(text, sentence, verb, sentence.texts[verb.place].isupper())


def _conviction(sentence: Sentence, verb: Verb) -> tuple[bool, bool]:
    """A verb changes if it belongs to any of the subjects that change."""
    return len(verb.forms) == 1, verb.forms[0] != sentence.words[verb.place]


def _verb_edit(text: str, sentence: Sentence, verb: Verb, shouts: bool) -> Edit:
    start, end = sentence.spans[verb.place]
    written = sentence.texts[verb.place]
    forms = [form.upper() if shouts else _respelled(written, form) for form in verb.forms]
    if "’" in written:
        forms = [form.replace("'", "’") for form in forms]
    return Edit(start, end, text[start:end], forms[0], "verb agreement", tuple(forms[1:]))


def _respelled(written: str, form: str) -> str:
    """Keeps the letters that do not change as they were written."""
    shared = shared_start(written.lower(), form)
    return written[:shared] + form[shared:] if shared else cased_like(written, form)


def _in_order(text: str, edits: list[Edit]) -> Iterator[Edit]:
    """Of two edits at one place the later wins: "mans" becomes "staffs", then "staff"."""
    end = 0
    for _, edit in sorted({edit.start: edit for edit in edits}.items()):
        wrapped = keeping_line_break(text, edit)
        edit = wrapped if wrapped.start >= end else edit
        if edit.start >= end:
            end = edit.end
            yield edit
