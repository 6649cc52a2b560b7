"""The smallest edits that make an English text gender-neutral, found by rule."""

import re
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

from evenhand.languages.en.classes import (
    SEGMENTER,
    sentence_at,
    sentence_spans,
    sentences,
    word_class,
)
from evenhand.languages.en.names import is_heading, is_ordinary
from evenhand.languages.en.pronouns import GENDERED, Pronoun, find_pronouns
from evenhand.languages.en.replacing import article_edit
from evenhand.languages.en.rewriting import checking
from evenhand.languages.en.rewriting.generic import GenericPronouns, Meaning
from evenhand.languages.en.rewriting.lexicon import lexicon
from evenhand.languages.en.rewriting.mentions import MEMORY
from evenhand.languages.en.rewriting.register import Register
from evenhand.languages.en.rewriting.roles import is_duty_of_all
from evenhand.languages.en.rewriting.terms import STAFFING, TermEdit, term_edits
from evenhand.languages.en.rewriting.they import they_edits
from evenhand.languages.rewriting import Proposal, Style
from evenhand.text.edits import Edit, apply_edits, keeping_line_break
from evenhand.text.passage import FREE, QUOTED, Muting, Passage, Span
from evenhand.text.tokens import Sentence, fold

_WORD = re.compile(r"\w+")
_LETTERS = re.compile(r"[^\W\d]{2}")
_DEFINITION = re.compile(r"\((?:\w+ ){0,4}[\"“]")
_MEANS = re.compile(r"[\"”'’],? (?:shall )?(?:means?|includes?)\b")
IN_STORY = "gendered term in a story"
_ARTICLE = 600
_LONGEST_REMEDY = 40
_UNCLEAR = "unclear pronoun"


def neutralise(text: str) -> str:
    """`text` with every he and she as they, and neutral role nouns. It needs no model."""
    passage, all_free = Passage(text), bytearray(len(text))
    proposal = propose(text, passage.masked(SEGMENTER), all_free, Style("all"), passage.is_muted)
    return apply_edits(text, proposal.edits)


def propose(text: str, masked: str, zones: bytearray, style: Style, is_muted: Muting) -> Proposal:
    """Edits in order. `masked`, `zones` and `is_muted` are those of the text's `Passage`."""
    return _Proposer(text, masked, zones, style, is_muted, Register(masked, zones)).run()


@dataclass
class _Proposer:
    text: str
    masked: str
    zones: bytearray
    style: Style
    is_muted: Muting
    register: Register
    proposal: Proposal = field(default_factory=Proposal)
    held: Sentence | None = None
    """The last sentence whose generic pronouns were only flagged."""

    def run(self) -> Proposal:
        masked, edits = self.masked, []
        referents = GenericPronouns(self.register) if self.style.pronouns == "generic" else None
        telltales = lexicon(self.style.terms).telltales | STAFFING
        # Most sentences matter only if a pronoun follows soon, so they wait unread.
        waiting: deque[tuple[int, Sentence | tuple[int, int, int]]] = deque(maxlen=MEMORY)
        before: Sentence | None = None
        worded = (place for place in sentence_spans(masked) if _LETTERS.search(masked, *place[:2]))
        for number, place in enumerate(worded):
            words = set(_WORD.findall(masked[place[0] : place[1]].lower()))
            has_terms = not telltales.isdisjoint(words)
            defines = referents and _DEFINITION.search(masked, place[0], place[1])
            if not (has_terms or defines) and GENDERED.isdisjoint(words):
                waiting.append((number, place))
                continue
            sentence = sentence_at(masked, *place)
            terms = list(self._terms(sentence)) if has_terms else []
            edits += [edit for term in terms for edit in self._with_article(sentence, term)]
            # Pronouns are judged among the new terms, which is how a second run would meet them.
            sentence = _with_terms(sentence, terms)
            pronouns = self._pronouns(sentence)
            if referents and (pronouns or defines):
                for earlier, at in waiting:
                    before = at if isinstance(at, Sentence) else sentence_at(masked, *at)
                    referents.read(earlier, before)
                waiting.clear()
                found = referents.read(number, sentence, pronouns)
                edits += self._checked(sentence, before, self._generic(sentence, pronouns, found))
                before = sentence
            else:
                waiting.append((number, sentence))
                edits += self._they(sentence, _with_reasons(pronouns, "gendered"))
        self.proposal.edits = list(_in_order(self.text, edits))
        return self.proposal

    def _terms(self, sentence: Sentence) -> Iterator[TermEdit]:
        """Those to replace. The others go among the suggestions."""
        for term in term_edits(self.masked, sentence, lexicon(self.style.terms), self.register):
            term = self._in_context(sentence, term)
            edit = term.edit
            # A law's definition must change along with the uses of its term.
            is_defined = _MEANS.match(self.masked, edit.end) and self.register.is_law
            if max(self.zones[edit.start : edit.end]) > (QUOTED if is_defined else FREE):
                continue
            if self.is_muted(edit.reason, edit.start):
                continue
            if term.certain:
                yield term
            else:
                self._suggest(edit, self._with_article(sentence, term))

    def _in_context(self, sentence: Sentence, term: TermEdit) -> TermEdit:
        """In a story or a report, a term describes particular people in the teller's words."""
        edit = term.edit
        if self.style.pronouns == "all" or edit.reason == "project term":
            return term
        manner = self.register.manner(edit.start)
        is_title = edit.old.islower() and _is_beside_name(sentence, term, len(self.text) > _ARTICLE)
        if is_title and edit.reason == "gendered role":
            manner = "story"  # "Its chairman Ola Berg" bears that title.
        if manner not in ("story", "report"):
            return term
        is_one = edit.reason == "gendered role" and not edit.old.lower().endswith(("men", "es"))
        is_theirs = manner == "story" or (is_one and not _is_nameless(sentence, term))
        if is_theirs and not is_duty_of_all(sentence, term.last):
            edit = replace(edit, reason=IN_STORY)
        return term._replace(edit=edit, certain=False)

    def _pronouns(self, sentence: Sentence) -> list[Pronoun]:
        if GENDERED.isdisjoint(sentence.words):
            return []
        is_about_words = not word_class("about_language").isdisjoint(sentence.words)
        if is_about_words and self.style.pronouns == "generic":
            return []
        found = find_pronouns(self.masked, sentence)
        return [each for each in found if all(map(self._is_open, range(*each.span(sentence))))]

    def _is_open(self, place: int) -> bool:
        return self.zones[place] <= (QUOTED if self.style.pronouns == "all" else FREE)

    def _generic(
        self, sentence: Sentence, pronouns: list[Pronoun], referents: list[Meaning]
    ) -> list[Pronoun]:
        """Those to replace. One that may or may not be generic goes among the suggestions."""
        generic, unclear = [], []
        for pronoun, referent in zip(pronouns, referents, strict=True):
            start, end = pronoun.span(sentence)
            if _is_he_who(sentence, pronoun.first):
                self._suggest(Edit(start, end, self.text[start:end], "anyone", "generic pronoun"))
            elif referent == "generic":
                generic.append(pronoun)
            else:
                self.proposal.stated.append((start, end))
                if referent == "unclear" and not self.is_muted("generic pronoun", start):
                    unclear.append((pronoun, _UNCLEAR))
        if unclear:  # "He has time to take their turn" would read as two people.
            unclear += _with_reasons(generic, "generic")
            generic, self.held = [], sentence
        remedy = self._they(sentence, sorted(unclear, key=lambda pair: pair[0].first))
        for edit in remedy:
            if edit.reason != "verb agreement":
                self._suggest(edit, remedy if len(remedy) <= _LONGEST_REMEDY else ())
        return generic

    def _checked(
        self, sentence: Sentence, before: Sentence | None, pronouns: list[Pronoun]
    ) -> list[Edit]:
        """The edits to "they" if they read well; if not, the noun again, or else flags."""
        reasoned = _with_reasons(pronouns, "generic")
        edits = self._they(sentence, reasoned)
        if not edits:
            return []
        before = before if before and before.paragraph == sentence.paragraph else None
        is_item = sentence.texts[0].islower() or sentence.words[0] == "("
        held, self.held = self.held, None
        follows_held = held is not None and (held is before or is_item)
        if checking.breaks_grammar(sentence, pronouns, edits):
            remedy = []
        elif follows_held and checking.goes_on(sentence, pronouns[0]):
            remedy = edits  # "He signs. They leave." would read as two people.
        elif checking.would_be_misread(sentence, before, pronouns):
            noun = checking.repeated_noun(self.text, sentence, before, *reasoned[0])
            if noun and len(pronouns) == 1:
                return [noun]
            remedy = edits
        else:
            return edits
        self.held = sentence
        remedy = remedy if len(remedy) <= _LONGEST_REMEDY else []
        for edit in edits:
            if edit.reason != "verb agreement":
                self._suggest(
                    edit if remedy else replace(edit, new=f"{edit.new}, with the verbs to match"),
                    remedy,
                )
        return []

    def _they(self, sentence: Sentence, pronouns: Iterable[tuple[Pronoun, str]]) -> list[Edit]:
        heard = [pair for pair in pronouns if not self.is_muted(pair[1], pair[0].span(sentence)[0])]
        edits = partial(they_edits, self.text, self.masked, sentence)
        automatic = "themself" if self.style.pronouns == "all" else "themselves"
        reflexive = automatic if self.style.reflexive == "auto" else self.style.reflexive
        return list(edits(heard, reflexive, self._is_open))

    def _with_article(self, sentence: Sentence, term: TermEdit) -> list[Edit]:
        article = article_edit(self.masked, term.edit, in_heading=is_heading(sentence))
        return [article, term.edit] if article else [term.edit]

    def _suggest(self, edit: Edit, remedy: Sequence[Edit] = ()) -> None:
        if not self.is_muted(edit.reason, edit.start):
            steps = tuple(step for step in _in_order(self.text, remedy) if step.new != step.old)
            self.proposal.suggestions.append(replace(edit, alternatives=(), remedy=steps))


def _with_reasons(pronouns: Sequence[Pronoun], kind: str) -> list[tuple[Pronoun, str]]:
    return [(each, f"{kind if each.gender else 'paired'} pronoun") for each in pronouns]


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
    return replace(sentence, texts=texts, words=[fold(text) for text in texts], spans=spans)


def _is_beside_name(sentence: Sentence, term: TermEdit, is_article: bool) -> bool:
    """True of "chairman Ola Berg" and, in a text as long as an article, "Ola Berg, chairman"."""
    first, last = term.first, term.last
    articles = (at for at in range(first - 1, first - 4, -1) if sentence.word(at) == "the")
    first = next(articles, first)
    pairs = [(first - 3, first - 2)] * (sentence.word(first - 1) == ",")
    pairs += [(last + 3, last + 4)] * (sentence.word(last + 1) == "and")
    words = ([sentence.text(place) for place in pair] for pair in pairs if is_article)
    is_named = any(all(map(_may_be_name, pair)) for pair in words)
    return is_named or sentence.text(last + 1).istitle()


def _may_be_name(text: str) -> bool:
    return text[:1].isupper() and not is_ordinary(text.lower())


def _is_nameless(sentence: Sentence, term: TermEdit) -> bool:
    """True of "a spokesman said", false of "Ola Berg, a spokesman" and "she is an actress"."""
    phrase = range(term.first - 1, max(term.first - 5, -1), -1)
    article = next((place for place in phrase if sentence.words[place] in ("a", "an")), None)
    if article is None:
        return False
    is_apposed = sentence.word(article - 1) == "," and sentence.text(article - 2).istitle()
    return not (is_apposed or sentence.word(article - 1) in ("is", "was", "as", "became"))


def _is_he_who(sentence: Sentence, place: int) -> bool:
    """Since "they who" is no remedy for it, this is left to the writer."""
    return sentence.opens(place) and sentence.words[place : place + 2] == ["he", "who"]


def _in_order(text: str, edits: Iterable[Edit]) -> Iterator[Edit]:
    """Of two edits at one place the later wins: "mans" becomes "staffs", then "staff"."""
    end = 0
    for _, edit in sorted({edit.start: edit for edit in edits}.items()):
        wrapped = keeping_line_break(text, edit)
        edit = wrapped if wrapped.start >= end else edit
        if edit.start >= end:
            end = edit.end
            yield edit
