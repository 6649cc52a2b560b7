"""A passage as the rules read it, with the edits proposed so far."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from evenhand.core.types import Route
from evenhand.english.edits import Edit, composed
from evenhand.english.inflection import plural_noun
from evenhand.english.language import foreign_spans
from evenhand.english.lexicon import phrase_pattern
from evenhand.english.neutral import Style, propose
from evenhand.english.passage import KEPT, Muting, Passage, Span, Spans

_MOST_READINGS = 6


@dataclass
class Draft:
    text: str
    masked: str
    zones: bytearray
    foreign: list[Span]
    stated: list[Span]
    edits: list[Edit]
    flags: list[Edit]
    """Advice: `new` is a suggestion, and is never applied."""
    is_muted: Muting
    fallbacks: Counter[str] = field(default_factory=Counter)
    """How many of the learned engine's sentences had each fault."""
    routed: bool | None = None
    """Whether a mitigation's router fired, if the passage met a model that has one."""

    @classmethod
    def of(cls, passage: Passage, style: Style, keep: Sequence[str]) -> "Draft":
        """An edit can change how its neighbours read, so the rules run until they find nothing."""
        draft = cls.first_reading(passage, style, keep)
        for _ in range(_MOST_READINGS if draft.edits else 0):
            again = cls.first_reading(passage.edited(draft.edits), style, keep).edits
            if not again:
                break
            draft.edits = composed(draft.text, draft.edits, again)
            edited = Spans((edit.start, edit.end) for edit in draft.edits)
            draft.flags = [f for f in draft.flags if not edited.overlaps(f.start, f.end)]
        return draft

    @classmethod
    def first_reading(cls, passage: Passage, style: Style, keep: Sequence[str]) -> "Draft":
        masked = passage.masked()
        zones = passage.zones(masked)
        for phrase in (*keep, *map(plural_noun, keep)):
            _mark_kept(zones, [match.span() for match in phrase_pattern(phrase).finditer(masked)])
        # The rules are for English, but a learned engine may know other languages.
        foreign = foreign_spans(masked)
        for_rules = bytearray(zones)
        _mark_kept(for_rules, foreign)
        found = propose(passage.text, masked, for_rules, style, passage.is_muted)
        return cls(
            passage.text,
            masked,
            zones,
            foreign,
            found.stated,
            found.edits,
            found.suggestions,
            passage.is_muted,
        )

    def note(self, route: Route | None) -> None:
        if route:
            self.routed = route.routed or bool(self.routed)

    def is_english(self, place: int) -> bool:
        index = bisect_right(self.foreign, (place, len(self.text))) - 1
        return index < 0 or self.foreign[index][1] <= place


def _mark_kept(zones: bytearray, spans: Sequence[Span]) -> None:
    for start, end in spans:
        zones[start:end] = bytes([KEPT]) * (end - start)
