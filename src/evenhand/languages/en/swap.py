"""Exchange male and female words in an English text and keep it grammatical."""

from collections.abc import Iterator

from evenhand.languages.en.gendered import GenderedWord, words_with_counterparts
from evenhand.languages.en.possessives import judge_her, judge_his
from evenhand.languages.en.replacing import article_edit, with_ending
from evenhand.text.edits import Edit, apply_edits, cased_like


def swaps(text: str, names: bool = True) -> Iterator[Edit]:
    """The edits that swap every gendered word, in order, with any "a" or "an" they change."""
    for word, counterpart in words_with_counterparts(text):
        if word.kind == "name" and not names:
            continue
        new = cased_like(word.text, _inflected(text, word, counterpart))
        edit = Edit(word.start, word.end, word.text, new, word.kind)
        if word.kind == "pronoun":
            yield edit
            continue
        if article := article_edit(text, edit):
            yield article
        yield with_ending(text, edit, is_plural=word.text.lower().endswith("men"))


def swap_gender(text: str, names: bool = True) -> str:
    """`text` with male and female words exchanged and every other character kept."""
    return apply_edits(text, swaps(text, names))


def _inflected(text: str, word: GenderedWord, counterpart: str) -> str:
    match word.text.lower():
        case "her":
            return "his" if judge_her(text, word.end)[0] else "him"
        case "his":
            return "hers" if judge_his(text, word.end)[0] else "her"
        case "miss" if text[word.end : word.end + 1] != ".":
            return "mr."
    return counterpart
