"""From a file's bytes to views of its prose, and back."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple

from evenhand.core.errors import EvenhandError
from evenhand.core.files import decode
from evenhand.data.table_formats import looks_like_json
from evenhand.documents import columns
from evenhand.documents.markdown import markdown_view
from evenhand.documents.markup import html_view
from evenhand.documents.office import Package, word_views
from evenhand.documents.plain import ignored_spans, plain_view
from evenhand.documents.view import View
from evenhand.english.neighbours import word_set

Format = Literal["text", "markdown", "html"]

MAX_FILE_BYTES = 32 * 2**20

_TEXT_FORMATS: dict[str, Format] = {
    **dict.fromkeys((".txt", ".text", ".rst"), "text"),
    **dict.fromkeys((".md", ".markdown", ".mdx", ".qmd", ".rmd"), "markdown"),
    **dict.fromkeys((".html", ".htm", ".xhtml"), "html"),
}
FORMATS = {"text": plain_view, "markdown": markdown_view, "html": html_view}
_TABLES = word_set(".csv .tsv .tab .json .jsonl .ndjson .xlsx")
_BARE_NAMES = word_set("readme contributing changelog install notes")
_PROGRAMS = word_set(
    ".c .cpp .cs .css .go .h .ini .ipynb .java .js .jsx .php .py .rb .rs .sh .sql .svg .tex .toml "
    ".ts .tsx .xml .yaml .yml"
)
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
_HTML = re.compile(r"\s*<(?:!doctype|\?xml|html|head|body|p|div|h[1-6]|ul|table|section)\b", re.I)
_MARKDOWN = re.compile(
    r"^(?:#{1,6} \w|```|~~~|---\r?$)|\]\(|</\w+>|\*\*\w[^*\n]{0,200}\*\*"
    r"|(?<![\w@])_[^\W_][^_\n]{0,200}_(?!\w)",
    re.MULTILINE,
)


class Part(NamedTuple):
    """A text file has one part; an Office file has one for each XML member with prose."""

    name: str
    source: str
    views: list[View]


@dataclass(frozen=True)
class Document:
    parts: list[Part]
    pack: Callable[[Mapping[str, str]], bytes]
    """The file's bytes, given the new source of the parts that changed."""
    is_text: bool = True


def is_document(path: Path, column: str | None) -> bool:
    """Whether a folder's file is of a kind to rewrite."""
    suffix = path.suffix.lower()
    if column is not None:
        return suffix in _TABLES
    is_word = suffix == ".docx" and not path.name.startswith("~$")
    return is_word or suffix in _TEXT_FORMATS or path.name.lower() in _BARE_NAMES


def open_document(raw: bytes, name: str, column: str | None, format: Format | None) -> Document:
    if raw.startswith(_UNREAD):
        raise EvenhandError(
            f"{name} is a binary or packed file of a kind that cannot be rewritten.",
            "Save it as text, Markdown, HTML, .docx, CSV or .xlsx.",
        )
    if raw.startswith(b"PK\x03\x04") or Path(name).suffix.lower() in (".docx", ".xlsx"):
        return _office_document(Package(raw, name), column)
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

    return Document([Part("", text, text_views(text, name, column, format))], pack)


def text_views(text: str, name: str, column: str | None, format: Format | None) -> list[View]:
    if column is not None:
        read = columns.json_views if looks_like_json(Path(name), text) else columns.delimited_views
        return read(text, column, name)
    view = FORMATS[format or _format_of(text, name)](text)
    view.keep(list(ignored_spans(text)))
    return [view]


def _format_of(text: str, name: str) -> Format:
    suffix = Path(name).suffix.lower()
    if suffix in _TABLES:
        raise _needs_column(name)
    if suffix in _PROGRAMS:
        raise EvenhandError(
            f"{name} is source code or data, which an edit could break.",
            "Pass --format text to rewrite it all the same.",
        )
    if suffix in _TEXT_FORMATS:
        return _TEXT_FORMATS[suffix]
    return "html" if _HTML.match(text) else "markdown" if _MARKDOWN.search(text) else "text"


def _office_document(package: Package, column: str | None) -> Document:
    if "xl/workbook.xml" in package.members:
        if column is None:
            raise _needs_column(package.name)
        sheets = columns.workbook_views(package, column)
        parts = [Part(name, xml, views) for name, (xml, views) in sheets.items()]
    elif column is None:
        parts = [Part(name, view.source, [view]) for name, view in word_views(package).items()]
    else:
        raise EvenhandError(f"{package.name} is not a table.", "Leave --column out.")
    return Document(parts, package.packed, is_text=False)


def _needs_column(name: str) -> EvenhandError:
    return EvenhandError(f"{name} is a table.", "Name the column to rewrite with --column NAME.")
