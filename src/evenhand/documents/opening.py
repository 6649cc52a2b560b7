"""From a file's bytes to views of its prose, and back."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple

from evenhand.core.errors import EvenhandError
from evenhand.core.files import decode
from evenhand.documents.formats import Format, needs_column, reader_of, view_of
from evenhand.documents.package import Package
from evenhand.documents.view import View
from evenhand.documents.word import word_views

MAX_FILE_BYTES = 32 * 2**20

_UNREAD = (
    b"%PDF",
    b"{\\rtf",
    b"\xd0\xcf\x11\xe0",
    b"PAR1",
    b"\x1f\x8b",
    b"\x89PNG",
    b"\xff\xd8\xff",
)
_CONTROL = re.compile(r"[\x01-\x08\x0e-\x1a\x1c-\x1f]")


class Part(NamedTuple):
    """A text file has one part; an Office file has one for each XML member with prose."""

    name: str
    source: str
    views: list[View]
    reread: Callable[[str], View] | None = None
    """Parses a new version of a text file, to see that its markup survived."""


@dataclass(frozen=True)
class Document:
    parts: list[Part]
    pack: Callable[[Mapping[str, str]], bytes]
    """The file's bytes, given the new source of the parts that changed."""
    is_text: bool = True


def open_text(text: str, format: Format | None, name: str = "The text") -> Document:
    part = _text_part(text, name, None, format)
    return Document([part], lambda changed: changed[""].encode(errors="replace"))


def open_document(
    raw: bytes, name: str, column: str | None, format: Format | None, tracked: bool = False
) -> Document:
    """With `tracked`, the edits of a Word file become revisions."""
    if raw.startswith(_UNREAD):
        raise EvenhandError(
            f"{name} is a binary or packed file of a kind that cannot be rewritten.",
            "Save it as text, Markdown, HTML, .docx, CSV or .xlsx.",
        )
    if raw.startswith(b"PK\x03\x04") or Path(name).suffix.lower() in (".docx", ".xlsx"):
        return _office_document(Package(raw, name), column, tracked)
    text, encoding, mark = decode(raw, name)
    if len(_CONTROL.findall(text, 0, 4096)) > min(len(text), 4096) // 20:
        raise EvenhandError(f"{name} is binary, not text.", "Give a text file.")

    def pack(changed: Mapping[str, str]) -> bytes:
        try:
            return mark + changed[""].encode(encoding)
        except UnicodeEncodeError as error:
            raise EvenhandError(
                f"{name} is in {encoding}, which lacks '{error.object[error.start]}'.",
                "Save it as UTF-8.",
            ) from None

    return Document([_text_part(text, name, column, format)], pack)


def _text_part(text: str, name: str, column: str | None, format: Format | None) -> Part:
    if column is not None:
        from evenhand.documents import columns

        return Part("", text, columns.text_views(text, column, name))
    reread = partial(view_of, read=reader_of(name, text, format), name=name)
    return Part("", text, [reread(text)], reread)


def _office_document(package: Package, column: str | None, tracked: bool) -> Document:
    if "xl/workbook.xml" in package.members:
        if column is None:
            raise needs_column(package.name)
        from evenhand.documents import columns

        sheets = columns.workbook_views(package, column)
        parts = [Part(name, xml, views) for name, (xml, views) in sheets.items()]
    elif column is None:
        parts = [
            Part(name, view.source, [view]) for name, view in word_views(package, tracked).items()
        ]
    else:
        raise EvenhandError(f"{package.name} is not a table.", "Leave --column out.")
    return Document(parts, package.packed, is_text=False)
