"""The table of text formats, and how a file's format is told. A new format goes here."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Literal, NamedTuple

from evenhand.core.errors import EvenhandError
from evenhand.documents.markdown import markdown_view
from evenhand.documents.markup import html_view
from evenhand.documents.plain import plain_view
from evenhand.documents.view import View

Format = Literal["text", "markdown", "html"]


class TextFormat(NamedTuple):
    read: Callable[[str], View]
    suffixes: tuple[str, ...]


FORMATS: dict[Format, TextFormat] = {
    "text": TextFormat(plain_view, (".txt", ".text", ".rst")),
    "markdown": TextFormat(markdown_view, (".md", ".markdown", ".mdx", ".qmd", ".rmd")),
    "html": TextFormat(html_view, (".html", ".htm", ".xhtml")),
}

_BY_SUFFIX = {suffix: name for name, format in FORMATS.items() for suffix in format.suffixes}
_TABLES = (".csv", ".tsv", ".tab", ".json", ".jsonl", ".ndjson", ".xlsx")
_BARE_NAMES = ("readme", "contributing", "changelog", "install", "notes")
_PROGRAM = re.compile(
    r"\.(c|cpp|css?|go|h|ini|ipynb|java|[jt]sx?|php|py|r[bs]|sh|sql|svg|tex|(to|x|ya?)ml)"
)
_HTML = re.compile(r"\s*<(?:!doctype|\?xml|html|head|body|p|div|h[1-6]|ul|table|section)\b", re.I)
_MARKDOWN = re.compile(
    r"^(?:#{1,6} \w|```|~~~|---\r?$)|\]\(|</\w+>|\*\*\w[^*\n]{0,200}\*\*"
    r"|(?<![\w@])_[^\W_][^_\n]{0,200}_(?!\w)",
    re.MULTILINE,
)


def is_document(path: Path, column: str | None) -> bool:
    """Whether a folder's file is of a kind to rewrite."""
    suffix = path.suffix.lower()
    if column is not None:
        return suffix in _TABLES
    is_word = suffix == ".docx" and not path.name.startswith("~$")
    return is_word or suffix in _BY_SUFFIX or path.name.lower() in _BARE_NAMES


def format_of(name: str, text: str) -> Format:
    """By the file's name, or else by its content."""
    suffix = Path(name).suffix.lower()
    if suffix in _TABLES:
        raise needs_column(name)
    if _PROGRAM.fullmatch(suffix):
        raise EvenhandError(
            f"{name} is source code or data, which an edit could break.",
            "Pass --format text to rewrite it all the same.",
        )
    if suffix in _BY_SUFFIX:
        return _BY_SUFFIX[suffix]
    return "html" if _HTML.match(text) else "markdown" if _MARKDOWN.search(text) else "text"


def needs_column(name: str) -> EvenhandError:
    return EvenhandError(f"{name} is a table.", "Name the column to rewrite with --column NAME.")
