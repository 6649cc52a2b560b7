"""The prose of a marked-up text, with the way back from each character to the source."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Sequence
from typing import Literal, NamedTuple

from evenhand.english.edits import Edit, shared_start
from evenhand.english.passage import Passage, Span

Zone = Literal["prose", "code", "quoted", "kept"]

_WORD_GAP = re.compile(r"(\s+|['’])")


class Splice(NamedTuple):
    """`source[start:end]` becomes `new`."""

    start: int
    end: int
    new: str


class _Piece(NamedTuple):
    text: str
    start: int
    end: int
    zone: Zone
    kind: Literal["copied", "escaped", "fixed"]


class View:
    """Built from left to right. Source that is not added, such as a tag, is never touched."""

    def __init__(
        self, source: str, escape: Callable[[str], str] = str, reflowed: bool = True
    ) -> None:
        self.source = source
        self.zone: Zone = "prose"
        self.label: int | None = None
        """The row that the view stands for, where lines of the source mean nothing."""
        self._escape, self._reflowed = escape, reflowed
        self._pieces: list[_Piece] = []
        self._offsets: list[int] = []
        self._length = 0
        self._kept: list[Span] = []

    def copy(self, start: int, end: int) -> None:
        self._add(_Piece(self.source[start:end], start, end, self.zone, "copied"))

    def decode(self, text: str, start: int, end: int) -> None:
        """Adds the character that an escape such as `&rsquo;` spells."""
        self._add(_Piece(text, start, end, self.zone, "escaped"))

    def fix(self, text: str, place: int) -> None:
        """Adds text that stands for markup, such as the break between two paragraphs."""
        self._add(_Piece(text, place, place, self.zone, "fixed"))

    def end_paragraph(self, place: int) -> None:
        if self._pieces and self._pieces[-1].text != "\n\n":
            self._add(_Piece("\n\n", place, place, "prose", "fixed"))

    def keep(self, spans: Sequence[Span]) -> None:
        """Protects these spans of the source."""
        starts = [piece.start for piece in self._pieces] if spans else []

        def offset(place: int) -> int:
            index = max(bisect_right(starts, place) - 1, 0)
            piece = self._pieces[index]
            return self._offsets[index] + min(max(place - piece.start, 0), len(piece.text))

        self._kept += [(offset(start), offset(end)) for start, end in spans if starts]

    def passage(self) -> Passage:
        zones: dict[Zone, list[Span]] = {"prose": [], "code": [], "quoted": [], "kept": []}
        for offset, piece in zip(self._offsets, self._pieces, strict=True):
            zones[piece.zone].append((offset, offset + len(piece.text)))
        text = "".join(piece.text for piece in self._pieces)
        kept = zones["kept"] + self._kept
        return Passage(text, zones["code"], zones["quoted"], kept, self._reflowed)

    def span(self, edit: Edit) -> Span:
        """Where an edit of the view lies in the source."""
        first = max(bisect_right(self._offsets, edit.start) - 1, 0)
        last = max(bisect_left(self._offsets, edit.end) - 1, first)
        return self._within(first, edit.start, edit.end)[0], self._within(last, 0, edit.end)[1]

    def splices(self, edits: Sequence[Edit]) -> list[Splice]:
        return [splice for edit in edits for part in _words(edit) for splice in self._placed(*part)]

    def _add(self, piece: _Piece) -> None:
        if piece.text:
            self._pieces.append(piece)
            self._offsets.append(self._length)
            self._length += len(piece.text)

    def _within(self, index: int, start: int, end: int) -> Span:
        piece, offset = self._pieces[index], self._offsets[index]
        if piece.kind != "copied":
            return piece.start, piece.end
        return piece.start + max(start - offset, 0), min(piece.start + end - offset, piece.end)

    def _placed(self, start: int, end: int, new: str, joins_left: bool) -> Iterator[Splice]:
        """The new text takes the place, and so the formatting, of the first piece it touches."""
        first = max(bisect_right(self._offsets, start - (start == end and joins_left)) - 1, 0)
        if start == end:
            low, high = self._within(first, start, end)
            place = high if start > self._offsets[first] else low
            yield Splice(place, place, self._escape(new))
            return
        for index in range(first, bisect_left(self._offsets, end)):
            if self._pieces[index].kind != "fixed":
                yield Splice(*self._within(index, start, end), self._escape(new))
                new = ""


def spliced(source: str, splices: Sequence[Splice]) -> str:
    pieces, position = [], 0
    for start, end, new in splices:
        pieces += [source[position:start], new]
        position = end
    return "".join(pieces) + source[position:]


def _words(edit: Edit) -> Iterator[tuple[int, int, str, bool]]:
    """The stretches that really differ: word by word, where old and new have as many words."""
    old: Sequence[str] = _WORD_GAP.split(edit.old)
    new: Sequence[str] = _WORD_GAP.split(edit.new)
    if len(old) != len(new):
        old, new = _around_line_break(edit.old, edit.new)
    position = edit.start
    for was, now in zip(old, new, strict=True):
        head = shared_start(was, now)
        tail = shared_start(was[head:][::-1], now[head:][::-1])
        if was != now:
            changed = now[head : len(now) - tail]
            yield position + head, position + len(was) - tail, changed, head > 0 or not was
        position += len(was)


def _around_line_break(old: str, new: str) -> tuple[Sequence[str], Sequence[str]]:
    """Markup may follow a line break, so the break itself stays where it is."""
    if "\n" in old and "\n" in new:
        return old.partition("\n"), new.partition("\n")
    return [old], [new]
