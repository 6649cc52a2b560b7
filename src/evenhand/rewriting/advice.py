"""Flags for what only the writer can put right: stereotyped claims, and coded job ads."""

import re
import tomllib
from collections.abc import Iterator
from functools import cache
from importlib.resources import files
from typing import NamedTuple

from evenhand.english.edits import Edit
from evenhand.english.neighbours import starts_sentence
from evenhand.english.passage import FREE
from evenhand.english.stereotypes.finding import find_claims
from evenhand.rewriting.draft import Draft
from evenhand.rewriting.job_ads import is_asked_of_person, is_in_job_ad

_BLOCK = 1000
_TABLES = {"sayings": "stereotyped saying"} | {
    f"{gender}{kind}": f"{gender}-coded wording in a job ad"
    for gender in ("masculine", "feminine")
    for kind in ("", "-traits")
}


class _Rule(NamedTuple):
    pattern: re.Pattern[str]
    telltale: re.Pattern[str]
    """The same words in lower case, which are several times as quick to rule out."""
    suggestion: str
    reason: str
    is_trait: bool


def advise(draft: Draft) -> Iterator[Edit]:
    """Each flag's `new` is a suggestion."""
    for (start, end), suggestion, reason in _found(draft.masked):
        if (
            max(draft.zones[start:end]) == FREE
            and draft.is_english(start)
            and not draft.is_muted(reason, start)
        ):
            yield Edit(start, end, draft.text[start:end], suggestion, reason)


def _found(text: str) -> Iterator[tuple[tuple[int, int], str, str]]:
    for start, end in find_claims(text):
        is_title = text[start:end].replace("'t", "").istitle() and not starts_sentence(text, start)
        if not is_title:
            yield (start, end), "say it of individuals, not of a gender", "stereotyped claim"
    lower = text.lower()
    in_ad = cache(lambda block: is_in_job_ad(text, block * _BLOCK))
    for rule in _rules():
        for match in rule.pattern.finditer(text) if rule.telltale.search(lower) else ():
            if rule.is_trait and not is_asked_of_person(text, *match.span()):
                continue
            if "job ad" not in rule.reason or in_ad(match.start() // _BLOCK):
                yield match.span(), rule.suggestion, rule.reason


@cache
def _rules() -> list[_Rule]:
    listed = tomllib.loads((files(__package__) / "advice.toml").read_text("utf-8"))
    return [
        _Rule(
            re.compile(rf"\b(?:{words})\b", re.IGNORECASE),
            re.compile(words),
            new,
            reason,
            table.endswith("traits"),
        )
        for table, reason in _TABLES.items()
        for words, new in listed[table].items()
    ]
