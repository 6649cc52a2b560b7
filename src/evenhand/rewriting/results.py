"""What rewriting a document gives: its new text and bytes, and each change with its place."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice

from evenhand.documents.opening import Document, Part
from evenhand.documents.view import View, spliced
from evenhand.english.edits import Edit, apply_edits
from evenhand.english.tokens import LINE_END
from evenhand.rewriting.draft import Draft
from evenhand.rewriting.engine import Rewriter, warnings_of

_LINE_END = re.compile(r"\r\n|\n|\r")


@dataclass(frozen=True)
class Change:
    """An edit or, among flags, a suggestion.

    `start` and `end` count characters of the original text. In a Word file `line` is the
    paragraph, and in a workbook the row.
    """

    line: int
    column: int
    start: int
    end: int
    old: str
    new: str
    reason: str
    part: str = ""
    """The member of an Office file."""


@dataclass(frozen=True)
class Rewrite:
    original: str
    text: str
    """For an Office file, this and `original` are its prose, a paragraph or cell to a line."""
    edits: tuple[Change, ...]
    flags: tuple[Change, ...]
    warnings: tuple[str, ...]
    content: bytes | None = field(default=None, repr=False)
    """The whole new file, if anything changed."""

    def __str__(self) -> str:
        return self.text


def rewrite_document(document: Document, rewriter: Rewriter) -> Rewrite:
    drafts = rewriter.review([view.passage() for part in document.parts for view in part.views])
    remaining = iter(drafts)
    changed: dict[str, str] = {}
    edits: list[Change] = []
    flags: list[Change] = []
    for part in document.parts:
        cells = list(zip(part.views, islice(remaining, len(part.views)), strict=True))
        if splices := [splice for view, draft in cells for splice in view.splices(draft.edits)]:
            changed[part.name] = spliced(part.source, splices)
        lines = _line_starts(part.source) if document.is_text else None
        for view, draft in cells:
            edits += _located(draft.edits, part, view, draft, lines)
            flags += _located(draft.flags, part, view, draft, lines)
    if document.is_text:
        original = document.parts[0].source
        text = changed.get("", original)
    else:
        original = _as_lines([draft.text for draft in drafts])
        text = _as_lines([apply_edits(draft.text, draft.edits) for draft in drafts])
    warnings = tuple(warnings_of(drafts, rewriter.learned is not None))
    content = document.pack(changed) if changed else None
    return Rewrite(original, text, tuple(edits), tuple(flags), warnings, content)


def _line_starts(text: str, ends: re.Pattern[str] = _LINE_END) -> list[int]:
    return [0, *(end.end() for end in ends.finditer(text))]


def _located(
    edits: Sequence[Edit], part: Part, view: View, draft: Draft, lines: list[int] | None
) -> Iterator[Change]:
    if not edits:
        return
    starts = lines or _line_starts(draft.text, re.compile("\n\n"))
    for edit in edits:
        start, end = view.span(edit) if lines else (edit.start, edit.end)
        line = bisect_right(starts, start)
        column = start - starts[line - 1] + 1
        yield Change(
            view.label or line, column, start, end, edit.old, edit.new, edit.reason, part.name
        )


def _as_lines(texts: Sequence[str]) -> str:
    lines = (text.rstrip("\n").replace("\n\n", "\n").replace(LINE_END, " ") for text in texts)
    return "".join(f"{line}\n" for line in lines if line)
