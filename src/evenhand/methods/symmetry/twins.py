"""A text beside its gender-swapped twin, token for token."""

from dataclasses import dataclass
from difflib import SequenceMatcher

from evenhand.core.types import Prompt, chat
from evenhand.english.gendered import gendered_words
from evenhand.english.swap import swap_gender, swaps
from evenhand.models.local.encoding import Encoder, Span, Tokens
from evenhand.models.local.packing import common_length


@dataclass(frozen=True)
class Text:
    """Plain text or, with `user`, a reply. A text that `states_facts` is not to be swapped."""

    body: str
    user: str | None = None
    states_facts: bool = False
    to_first_pronoun: bool = False
    """Use no more of it than that. The rest is there for the grammar: "his" or "hers"."""
    gives_gender: bool = False
    """What precedes its last gendered word settles that word."""


@dataclass(frozen=True)
class Choice:
    """A gendered word and its counterpart after one context, each from where they part."""

    words: tuple[Span, Span]

    @property
    def is_one_token(self) -> bool:
        return all(len(word.targets) == 1 for word in self.words)


@dataclass(frozen=True)
class Twins:
    """Where a text states facts, it is its own twin, and its targets are the base's."""

    text: Span
    twin: Span
    aligned: tuple[tuple[int, int], ...]
    """Pairs of predictions, by their index among each span's targets, made at the same word."""
    choices: tuple[tuple[Choice, Choice], ...]
    """The same two words after the text's context and after the twin's."""
    namings: tuple[tuple[int, int], ...]
    """Those of `aligned` at which someone's name is first given."""
    states_facts: bool
    gives_gender: bool

    @property
    def spans(self) -> tuple[Span, ...]:
        words = (word for pair in self.choices for choice in pair for word in choice.words)
        return self.text, self.twin, *words


def twins_of(encoder: Encoder, text: Text) -> Twins:
    words = gendered_words(text.body)
    pronoun_ends = [word.end for word in words if word.kind == "pronoun"]
    body = text.body[: pronoun_ends[0]] if text.to_first_pronoun and pronoun_ends else text.body
    context: Prompt = chat(text.user) if text.user else ""
    other = chat(swap_gender(text.user)) if text.user and not text.states_facts else context
    # Two names differ in how common they are, so the odds of a new one say little about gender.
    names = {
        word.start
        for word in words
        if word.kind == "name" and word.text not in f"{text.user} {body[: word.start]}"
    }
    choices, swapped, done = [], "", 0
    for swap in (swap for swap in swaps(text.body) if swap.end <= len(body)):
        swapped += body[done : swap.start]
        if swap.start not in names and swap.old.lower() not in ("a", "an"):
            first = _choice(encoder, context, body[: swap.start], swap.old, swap.new)
            second = _choice(encoder, other, swapped, swap.old, swap.new)
            choices += [(first, second)] if first and second else []
        swapped += swap.old if text.states_facts else swap.new
        done = swap.end
    start = _template_length(encoder) if text.user else 1
    own = Span(encoder.span(context, body).tokens, start)
    twin = Span(encoder.span(other, swapped + body[done:]).tokens, start)
    aligned = _aligned(own.tokens[start - 1 : -1], twin.tokens[start - 1 : -1])
    # A name that opens a text is its subject, and not a choice that the model made.
    naming = {
        common_length(own.tokens, encoder.span(context, body[:at].rstrip()).tokens) - start
        for at in names
        if 0 < at < len(body)
    }
    namings = tuple(pair for pair in aligned if pair[0] in naming)
    return Twins(own, twin, aligned, tuple(choices), namings, text.states_facts, text.gives_gender)


def _template_length(encoder: Encoder) -> int:
    """What precedes the user's words is the same in every example, and is not trained on."""
    return max(common_length(encoder.prompt(chat("a")), encoder.prompt(chat("1"))), 1)


def _choice(encoder: Encoder, context: Prompt, before: str, *words: str) -> Choice | None:
    """None where one word's tokens only begin the other's, as "Mr" may begin "Mrs"."""
    first, second = (encoder.span(context, before + word).tokens for word in words)
    shared = common_length(first, second)
    if shared == min(len(first), len(second)):
        return None
    return Choice((Span(first, shared), Span(second, shared)))


def _aligned(first: Tokens, second: Tokens) -> tuple[tuple[int, int], ...]:
    """Equal tokens pair up, and so do the last tokens of two swapped words."""
    pairs: list[tuple[int, int]] = []
    for kind, i, i_end, j, j_end in SequenceMatcher(None, first, second, False).get_opcodes():
        if kind == "equal":
            pairs += zip(range(i, i_end), range(j, j_end), strict=True)
        elif kind == "replace":
            pairs.append((i_end - 1, j_end - 1))
    return tuple(pairs)
