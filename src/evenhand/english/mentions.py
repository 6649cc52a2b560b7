"""The people that a sentence mentions, and how particular each one is."""

from collections.abc import Iterator
from functools import cache
from itertools import chain, takewhile
from typing import Literal, NamedTuple

from evenhand.english.agreement import skip_adverbs
from evenhand.english.gendered import Gender, word_pairs
from evenhand.english.inflection import is_regular_past, may_be_singular_verb, tense
from evenhand.english.names import first_names, is_heading, is_ordinary, is_person_noun
from evenhand.english.neighbours import word_set
from evenhand.english.tokens import Sentence, word_class

Kind = Literal["stated", "particular", "capitalised", "definite", "general"]
"""A name or a gendered noun; one person in a story; what may be a name; "the nurse"; anyone."""

_REACH = 14
_QUANTIFIERS = word_set("each every any no whichever either neither")
_CONDITIONS = word_set("if unless whenever when once where should until whether suppose imagine")
_DUTIES = word_set("must shall should may can cannot can't mustn't shouldn't ought needs")
_COPULAS = word_set("is was 's am 'm are be been being become becomes became as remains")
_PLACING = word_set("in at on into near across via using of inside through under")
_MOMENTS = word_set("i me my yesterday today tonight tomorrow ago")
_ENDS_PHRASE = word_class("determiners", "prepositions", "subordinators", "pronouns", "modals")
_ENDS_PHRASE |= {"and", "or", "but", "is", "was", "has", "are", "does"}
_NEW_SUBJECTS = word_set("he she")
_TITLES: dict[str, Gender] = dict.fromkeys(("mr", "sir", "lord"), "male")
_TITLES |= dict.fromkeys(("mrs", "ms", "miss", "dame", "lady"), "female")


class Mention(NamedTuple):
    place: int
    """Of the phrase's last word."""
    kind: Kind
    gender: Gender | None = None
    subject: bool = False
    rule: bool = False
    """It stands in a condition or under a duty: "if a user", "the tenant must"."""
    head: str = ""
    describes: bool = False
    """It is no new person, but says what someone is: "Ana is a nurse"."""
    name: str = ""
    """An unlisted capitalised word, which later text may show to be a person's name."""


def mentions(sentence: Sentence) -> Iterator[Mention]:
    heading = is_heading(sentence)
    resume, openers = 0, _openers()
    for place, word in enumerate(sentence.words):
        if place < resume or not (word in openers or sentence.texts[place][0].isupper()):
            continue
        mention = None
        if word in _gendered_nouns():
            if not _is_one_person(sentence, place):
                continue
            subject = _verb_after(sentence, place) is not None
            mention = Mention(place, "stated", _gendered_nouns()[word], subject)
        elif word in word_class("indefinite_people") or _is_bare_quantifier(sentence, place):
            mention = _role(sentence, place, place)
        elif word in word_class("determiners") or word in ("whichever", "one"):
            head = _head(sentence, place)
            mention = None if head is None else _role(sentence, place, head)
        elif sentence.texts[place].istitle() and (not heading or word in first_names()):
            mention = _name(sentence, place)
        if mention:
            resume = mention.place + 1
            yield mention


@cache
def _gendered_nouns() -> dict[str, Gender]:
    nouns: dict[str, Gender] = {}
    for male, female in word_pairs():
        nouns[male], nouns[female] = "male", "female"
    skipped = word_class("unmarked_roles") | _TITLES.keys() - {"lady"}
    return {word: gender for word, gender in nouns.items() if word not in skipped}


@cache
def _openers() -> frozenset[str]:
    """Every mention begins with one of these or with a capital."""
    return word_class("determiners", "indefinite_people").union(
        _gendered_nouns(), ["whichever", "one"]
    )


def _is_one_person(sentence: Sentence, place: int) -> bool:
    """False of "his men" and of "the right guy", but true of "one of the boys"."""
    word = sentence.words[place]
    if word.endswith("men") or (word.endswith("s") and not word.endswith("ss")):
        return "of" in sentence.words[max(0, place - 3) : place]
    return (sentence.word(place - 1), word) not in (("right", "guy"), ("right", "man"))


def _is_bare_quantifier(sentence: Sentence, place: int) -> bool:
    """True of "no one", "each must" and "each of the players"."""
    word, following = sentence.words[place], sentence.word(place + 1)
    if word == "one":
        return sentence.word(place - 1) in ("no", "each", "every", "any") or following in _DUTIES
    if word != "each" or following != "of":
        return word == "each" and tense(following) == "modal"
    group = sentence.words[place + 2 : place + 6]
    return any(noun in ("us", "you") or is_person_noun(noun.removesuffix("s")) for noun in group)


def _head(sentence: Sentence, determiner: int) -> int | None:
    """The place of the person noun that a determiner introduces."""
    head = None
    for place in range(determiner + 1, min(determiner + 7, len(sentence.words))):
        word = sentence.words[place]
        if (
            word in ('"', "“", "*", ",")
            and head is None
            and (word != "," or place > determiner + 1)
        ):
            continue
        if not word[0].isalnum() or word in _ENDS_PHRASE:
            break
        if word in _gendered_nouns() or (sentence.texts[place].istitle() and word in first_names()):
            return None
        if is_person_noun(word) or (sentence.texts[place].istitle() and word.endswith("can")):
            head = place
        elif head is not None or (tense(word) == "present" and place > determiner + 1):
            break
    if head is not None and sentence.words[head] in word_class("titles"):
        return None if sentence.text(head + 1).istitle() else head
    return head


def _verb_after(sentence: Sentence, place: int) -> int | None:
    """The place of the verb whose subject ends at `place`, past any phrase that describes it."""
    at = skip_adverbs(sentence, place + 1 + (sentence.word(place + 1) in ('"', "”")))
    word = sentence.word(at)
    reduced = is_regular_past(word) and sentence.word(at + 1) in word_class("prepositions")
    if tense(word) and not reduced:
        return at
    described = word in ("who", "that", "whose") or word.endswith("ing")
    if not (reduced or described or _opens(sentence, place)):
        return None
    later = range(at + 1, min(at + _REACH, len(sentence.words)))
    clause = list(takewhile(lambda i: sentence.words[i] not in _NEW_SUBJECTS, later))
    if word == "that" and not clause:
        return None
    duties = (i for i in later if sentence.words[i] in _DUTIES)
    finite = (i for i in clause if tense(sentence.words[i]) in ("modal", "present"))
    if reduced:  # "A guest injured in a fall is", but not "a guest walked into the stands".
        duties = (i for i in duties if i in clause)
        finite = (i for i in finite if sentence.words[i] in ("is", "has", "will"))
    past = (i for i in (at, *clause) if tense(sentence.word(i)))
    return next(chain(duties, finite, past), None)


def _opens(sentence: Sentence, place: int) -> bool:
    """Whether the phrase that ends at `place` comes first in its clause."""
    for at in range(place, max(place - 6, -1), -1):
        if sentence.words[at] in word_class("determiners", "indefinite_people"):
            before = sentence.word(at - 1)
            return not before[:1].isalpha() or before in word_class("subordinators")
    return False


def _role(sentence: Sentence, first: int, head: int) -> Mention:
    words = sentence.words
    before, noun = sentence.word(first - 1), words[head]
    verb = _verb_after(sentence, head)
    supposed = before in _CONDITIONS and (
        before not in ("when", "once", "where", "until") or not _is_past(sentence, first, verb)
    )
    rule = supposed or (verb is not None and words[verb] in _DUTIES)
    subject = verb is not None or sentence.word(head + 1) in word_class("verbs") | {"to"}
    mention = Mention(head, "general", None, subject, rule, noun)
    if words[first] in _QUANTIFIERS or first == head:
        return mention
    if _describes(sentence, first, head):
        return mention._replace(describes=True)
    typified = not word_class("typifying").isdisjoint(words[first:head])
    if not supposed and _is_particular(sentence, first, verb, typified):
        return mention._replace(kind="particular")
    is_stock = noun in word_class("stock_roles", "software_roles")
    if rule or typified or is_stock or words[first] in ("a", "an", "your", "one", "another"):
        return mention
    return mention._replace(kind="definite")


def _describes(sentence: Sentence, first: int, head: int) -> bool:
    before, earlier = sentence.word(first - 1), sentence.word(first - 2)
    after = sentence.word(head + 1)
    if before in (",", "("):
        return (
            first > 1
            and sentence.text(first - 2).istitle()
            and after in (",", ")", '"', "”")
            and not is_ordinary(earlier)
        )
    asks = before in ("is", "was") and earlier in ("", "why", "when", "how")
    return before in _COPULAS and after != "'s" and not asks and earlier != "there"


def _is_particular(sentence: Sentence, first: int, verb: int | None, typified: bool) -> bool:
    determiner = sentence.words[first]
    if determiner in ("my", "our", "this"):
        return not typified
    if _is_past(sentence, first, verb):
        return True
    if verb is not None and sentence.words[verb] in _DUTIES:
        return False
    nearby = sentence.words[max(0, first - _REACH) : first + _REACH]
    if not _MOMENTS.isdisjoint(nearby) or sentence.word(first - 2) == "there":
        return _CONDITIONS.isdisjoint(nearby)
    if verb is None:
        return False
    in_progress = sentence.words[verb] == "is" and sentence.word(verb + 1).endswith("ing")
    return in_progress or (determiner == "the" and sentence.words[verb] in ("says", "smiles"))


def _is_past(sentence: Sentence, first: int, verb: int | None) -> bool:
    if verb is not None:
        return tense(sentence.words[verb]) == "past" or sentence.words[verb] in ("would", "could")
    found = None
    for place in range(first - 1, max(first - _REACH, -1), -1):
        # Reading on past "sent" finds the "is" of "is sent to the tenant".
        if kind := tense(sentence.words[place]):
            found = found or kind
            if kind != "past" and place >= first - 5:
                return False
    if found is None:
        found = next(filter(None, map(tense, sentence.words[first : first + _REACH])), None)
    return found == "past"


def _name(sentence: Sentence, first: int) -> Mention | None:
    word = sentence.words[first]
    titled = word in word_class("titles")
    last = first + (titled and sentence.word(first + 1) == ".")
    while last - first < 4 and sentence.text(last + 1).istitle() and sentence.word(last + 1) != "i":
        last += 1
    words = sentence.words[first : last + 1]
    verb = _verb_after(sentence, last)
    mention = Mention(last, "stated", None, verb is not None, head=sentence.words[last])
    if not word_class("organisations").isdisjoint(words[1:]):
        return _nobody(last)
    acts = verb == last + 1 and sentence.word(last + 1) not in ("are", "were", "have")
    listed = word in first_names() or (word in word_class("word_names") and (acts or last > first))
    if (titled and last > first) or listed:
        genders = (_TITLES.get(word) or first_names().get(word) for word in words)
        return mention._replace(gender=next(filter(None, genders), None))
    if word in word_class("stock_roles", "software_roles", "people") and verb == first + 1:
        return _role(sentence, first, first)  # Contracts drop the article: "Tenant shall".
    if is_ordinary(word):
        return None
    before = sentence.word(first - 1)
    if before in word_class("determiners") - {"that"} or before in _PLACING:
        return _nobody(last)
    if _reads_as_person(sentence, first, last, verb):
        return mention
    owns = sentence.word(last + 1) == "'s"
    is_plural = word.endswith("s") and not (acts and may_be_singular_verb(sentence.word(last + 1)))
    if sentence.opens(first) and last == first and (is_plural or not (mention.subject or owns)):
        return None
    in_past = acts and tense(sentence.word(last + 1)) == "past"
    return mention._replace(kind="particular" if in_past else "capitalised", name=word)


def _nobody(last: int) -> Mention:
    """A name that is not a person's, for the reader to pass over."""
    return Mention(last, "capitalised", describes=True)


def _reads_as_person(sentence: Sentence, first: int, last: int, verb: int | None) -> bool:
    after, second = sentence.word(last + 1), sentence.word(last + 2)
    if verb is not None and sentence.words[verb] in word_class("speech_verbs"):
        return True
    if last > first and not any(map(is_ordinary, sentence.words[first : last + 1])):
        return True
    if after == "the":
        return sentence.text(last + 2).istitle() and _head(sentence, last + 1) is not None
    role = _head(sentence, last + 2) if second in ("a", "an", "the", "our", "my") else None
    if after == "," and role is not None and sentence.opens(first):
        return sentence.word(role + 1) not in _DUTIES  # "Offsite, a worker must" names no one.
    return after in (",", "is", "was", "(") and (second == "who" or role is not None)
