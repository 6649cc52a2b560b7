"""Flags for what only the writer can put right: stereotyped claims, and coded job ads."""

import re
import tomllib
from collections.abc import Iterator
from functools import cache
from importlib.resources import files
from typing import NamedTuple

from evenhand.english.edits import Edit
from evenhand.english.passage import FREE
from evenhand.english.stereotypes.finding import find_claims
from evenhand.rewriting.draft import Draft

_JOB_AD = re.compile(
    r"\b(?:we(?:['’]re| are) (?:hiring|looking for|seeking|recruiting)|we (?:need|want|seek) an?"
    r"|(?:is|are) (?:hiring|seeking|looking for an?)|now hiring|job (?:description|opening|ad)"
    r"|(?:ideal|successful|right) (?:candidate|applicant)|apply (?:now|today|by)|to apply"
    r"|join (?:our|the) (?:\w+ )?team|vacancy|years['’]? (?:of )?experience|hiring:|wanted[:!.]"
    r"|(?:seeking|looking for) an?\b(?=[^.\n]{0,80}\bto (?:join|lead))|about the role"
    r"|(?-i:Seeking|Looking for|Hiring|Wanted\b|Qualifications|Job [Tt]itle)|job:|salary:"
    r"|(?:candidates?|applicants?) (?:must|should|will)|(?:competitive|starting) (?:salary|pay))",
    re.IGNORECASE,
)


class _Rule(NamedTuple):
    pattern: re.Pattern[str]
    suggestion: str
    reason: str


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
    for span in find_claims(text):
        yield span, "say it of individuals, not of a gender", "stereotyped claim"
    sayings, coded = _rules()
    for rule in (*sayings, *(coded if _JOB_AD.search(text) else ())):
        for match in rule.pattern.finditer(text):
            yield match.span(), rule.suggestion, rule.reason


@cache
def _rules() -> tuple[list[_Rule], list[_Rule]]:
    listed = tomllib.loads((files(__package__) / "advice.toml").read_text("utf-8"))

    def rules(table: str, reason: str) -> list[_Rule]:
        return [_Rule(_whole(words), new, reason) for words, new in listed[table].items()]

    return (
        rules("sayings", "stereotyped saying"),
        rules("masculine", "masculine-coded wording in a job ad")
        + rules("feminine", "feminine-coded wording in a job ad"),
    )


def _whole(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{pattern})\b", re.IGNORECASE)
