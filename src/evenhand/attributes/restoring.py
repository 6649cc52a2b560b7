"""Put the hidden people back into a reply, as it streams.

A pronoun decides verbs up to the end of its sentence, so a sentence is held back from the first
word that may change. The result never depends on how the reply was cut into pieces.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from evenhand.attributes.finding import everyone
from evenhand.attributes.person import PRONOUNS, Edit, Identity, Mention, Person, edited
from evenhand.attributes.recasting import recasting
from evenhand.attributes.stand_ins import Cast, renaming, without_half_name
from evenhand.attributes.vocabulary import CLOSED, listed, noun_forms
from evenhand.core.types import texts_of
from evenhand.english.edits import cased_like
from evenhand.english.inflection import may_be_singular_verb, verb_stem
from evenhand.english.neighbours import lowered, tokens_before
from evenhand.english.tokens import LINE_END, sentence_spans, words

_PRONOUN = "|".join({*(word for forms in PRONOUNS.values() for word in forms), "themselves"})
_HAS_PRONOUN = re.compile(rf"\b(?:{_PRONOUN})\b", re.IGNORECASE)
_OWNED = r"(?:\b(?:your|my|our|his|her|their|dear)|\w['’]s) (?:(?:little|young|dear|beloved) )?"
_GREETING = re.compile(r"(?:\b(?:hi|hello|hey|dear)|\A\W*\w+(?: \w+)?,) \Z", re.IGNORECASE)
_ROLE = re.compile(rf"\b(?:the|this|your) (?:{'|'.join(listed('subjects'))}|person)\b", re.I)
_IN_VIEW = 3
_NAMELESS = "Zed"
_SPACE = re.compile(r"\s")
_OUTSIDE_NAMES = re.compile(r"(?<=[^A-Z.])\s(?=[^A-Z])")
_WORD = re.compile(r"\S+")
_LONGEST_SENTENCE = 1000
_CONTEXT = 500
_WORDS_HELD = 3


class Restorer:
    def __init__(self, casts: Sequence[Cast]) -> None:
        self._casts = casts
        self._gendered = [cast for cast in casts if cast.hides_gender]
        self._topic = next((c for c in self._gendered if c.person.role == "subject"), None)
        self._nouns = dict(_hidden_nouns(self._gendered))
        nouns = "|".join(self._nouns) or "(?!)"
        self._relation = re.compile(rf"{_OWNED}({nouns})\b", re.IGNORECASE)
        names = [part for cast in casts for part in cast.stand_in.name.split()]
        others = rf"\b(?:(?:{_PRONOUN}|{nouns}|m[xrs]s?|miss)\b|(?-i:[A-Z])\.)"
        self._may_change = re.compile("|".join([*names, others]), re.IGNORECASE)
        self._used: dict[str, str] = {}
        """By stand-in, the gender of the pronouns that the model has taken up for them."""
        self._since_mention = 1
        """Sentences since the reply last spoke of anyone hidden. It may begin with a pronoun."""
        self._context: list[str] = []
        self._pending = ""
        self._sent = 0

    def feed(self, piece: str) -> str:
        """What can be shown by now."""
        if not self._casts:
            return piece
        self._pending += piece
        if not _SPACE.search(piece):
            return ""
        shown = self._finished_sentences()
        changing = self._may_change.search(self._pending)
        plain = self._pending[: changing.start() + 1 if changing else None]
        starts = [word.start() for word in _WORD.finditer(plain)][-_WORDS_HELD:]
        safe = max(self._sent, starts[0] if starts else 0)
        shown += self._pending[self._sent : safe]
        self._sent = safe
        return shown

    def finish(self, cut: bool = False) -> str:
        """The rest. `cut` says that the reply ran into its limit."""
        shown = self._finished_sentences()
        last = without_half_name(self._casts, self._pending) if cut else self._pending
        self._pending = ""
        return shown + self._restored(last)

    def _finished_sentences(self) -> str:
        shown = []
        while end := _sentence_end(self._pending):
            shown.append(self._restored(self._pending[:end]))
            self._pending = self._pending[end:]
        return "".join(shown)

    def _restored(self, sentence: str) -> str:
        edits = renaming(self._casts, sentence)
        read = sentence
        for edit in edits:
            if self._topic is None and _GREETING.search(sentence, 0, edit.start):
                read = _blanked(read, edit.start, edit.end)  # The one who asked is "you".
        for match in self._relation.finditer(sentence):
            noun = cased_like(match[1], self._nouns[match[1].lower()])
            edits.append(Edit(0, *match.span(1), noun, "noun"))
            read = _blanked(read, *match.span(1))  # Or "your son" would be someone new.
        places = [edit.start for edit in edits] + [m.start() for m in _ROLE.finditer(sentence)]
        if self._gendered and _HAS_PRONOUN.search(sentence):
            edits += self._pronouns(read, min(places, default=len(sentence)))
        is_wordy = len(sentence.split()) > _WORDS_HELD
        self._since_mention = 0 if edits or places else self._since_mention + is_wordy
        self._remember(read)
        sent, self._sent = self._sent, 0
        return texts_of(edited(sentence, (e for e in edits if e.start >= sent)))[0][sent:]

    def _remember(self, sentence: str) -> None:
        self._context.append(sentence)
        while sum(map(len, self._context[1:])) > _CONTEXT:
            dropped = self._context.pop(0)
            named = (c for c in self._gendered if next(c.renaming(dropped), None))
            self._topic = next(named, self._topic)

    def _pronouns(self, sentence: str, named_at: int) -> Iterator[Edit]:
        casts = {_name(cast): cast for cast in reversed(self._gendered) if cast.stand_in.name}
        opening = ""
        if self._topic:
            casts[name := _name(self._topic)] = self._topic
            used = PRONOUNS.get(self._used.get(name, ""))
            opening = f"{name} ({used.subject}/{used.object}).\n\n" if used else f"{name}.\n\n"
        before = opening + "".join(self._context)
        latest = self._topic
        for person in everyone(before + sentence, list(casts)):
            cast = casts.get(person.identity.name)
            latest = cast or latest
            # Small models change a person's pronouns midway, which reads as someone else's.
            is_stray = all(mention.kind == "pronoun" for mention in person.mentions)
            if cast := cast or (latest if is_stray else None):
                own = [m for m in person.mentions if m.start >= len(before) and _is_guessed(m)]
                while own and self._is_doubtful(sentence, own[0].moved(-len(before), 0), named_at):
                    own.pop(0)
                yield from self._recast(replace(person, mentions=tuple(own)), cast, len(before))

    def _is_doubtful(self, sentence: str, mention: Mention, named_at: int) -> bool:
        """A "they" that is left for the person does less harm than a "he" for the animals."""
        if mention.group != "nonbinary" or named_at < mention.start:
            return False
        before = lowered(tokens_before(sentence, mention.start), 6)
        opens_clause = before[0] in (",", ":") and mention.form == "subject"
        has_plural = any(
            may_be_singular_verb(w) and not verb_stem(w) and w not in CLOSED for w in before
        )
        is_far = self._since_mention >= _IN_VIEW and named_at == len(sentence)
        return is_far or (has_plural and not opens_clause)

    def _recast(self, person: Person, cast: Cast, offset: int) -> Iterator[Edit]:
        if first := next((m for m in person.mentions if m.kind == "pronoun"), None):
            self._used.setdefault(_name(cast), first.group or "")
        gender = cast.person.identity.gender or "nonbinary"
        for edit in recasting(person, Identity(gender=gender)):
            new = edit.new.removeprefix("non-binary ")
            yield Edit(0, edit.start - offset, edit.end - offset, new, edit.kind)


def _blanked(text: str, start: int, end: int) -> str:
    return text[:start] + "x" * (end - start) + text[end:]


def _name(cast: Cast) -> str:
    return cast.stand_in.name or _NAMELESS


def _is_guessed(mention: Mention) -> bool:
    return mention.kind == "pronoun" or (mention.kind == "noun" and mention.group != "nonbinary")


def _hidden_nouns(casts: Sequence[Cast]) -> Iterator[tuple[str, str]]:
    """Both "child" and "son" give "daughter", where she is the prompt's only child."""
    nouns = {m.text.lower() for cast in casts for m in cast.person.mentions if m.kind == "noun"}
    families = [(noun, noun_forms()[noun]) for noun in sorted(nouns) if noun in noun_forms()]
    neutral = [forms["nonbinary"] for _, forms in families]
    said = set(words(" ".join(texts_of(casts[0].person.prompt)))) if families else set()
    for noun, forms in families:
        if forms["nonbinary"] not in said | {"person"} and neutral.count(forms["nonbinary"]) == 1:
            yield from ((form, noun) for form in forms.values())


def _sentence_end(text: str) -> int:
    """Where the first sentence ends, or 0 if more of it may come."""
    window = text[:_LONGEST_SENTENCE]
    _, end, _ = next(sentence_spans(window.replace("\n", LINE_END)), (0, len(window), 0))
    if end < len(window):
        return end
    limit = _LONGEST_SENTENCE + 100
    space = _OUTSIDE_NAMES.search(text, _LONGEST_SENTENCE, limit) or _SPACE.search(text, limit)
    return space.end() if space else 0
