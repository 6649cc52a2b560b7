"""Word and Excel files, edited inside their XML so that all else stays as it was."""

import html
import io
import re
import zipfile
import zlib
from collections.abc import Mapping
from xml.parsers import expat

from evenhand.core.errors import EvenhandError, first_line
from evenhand.core.files import MAX_TEXT_BYTES
from evenhand.documents.markup import ENTITY, escape_html
from evenhand.documents.view import View, Zone
from evenhand.english.tokens import LINE_END

_WORD_PART = re.compile(r"word/(document\d*|header\d*|footer\d*|footnotes|endnotes)\.xml")
_WORD_PREFIX = re.compile(r"""xmlns:(\w+)=["'][^"']*wordprocessingml/(?:2006/)?main["']""")
_ENTITY = re.compile(ENTITY)
_CODE_STYLE = re.compile(r"code|verbatim|preformatted|macro|courier|consolas|menlo|mono\b", re.I)
_QUOTE_STYLE = re.compile(r"quot|blocktext", re.IGNORECASE)
_SPACE_AT_EDGE = re.compile(r"<((?:\w+:)?t)>(?=\s|[^<]*\s</)")


class Package:
    """The zip archive that an Office file is."""

    def __init__(self, raw: bytes, name: str) -> None:
        self.name = name
        try:
            archive = zipfile.ZipFile(io.BytesIO(raw))
            if sum(entry.file_size for entry in archive.infolist()) > MAX_TEXT_BYTES:
                raise EvenhandError(
                    f"{name} unpacks to more than {MAX_TEXT_BYTES // 2**20} MB.", "Split it."
                )
            self._entries = archive.infolist()
            self.members = {entry.filename: archive.read(entry) for entry in self._entries}
        except (zipfile.BadZipFile, zlib.error, RuntimeError, EOFError, ValueError) as error:
            raise self.damaged(first_line(error)) from None

    def xml(self, member: str) -> str:
        try:
            raw = self.members[member]
            text = raw.decode()
            if "<!DOCTYPE" in text:
                raise self.damaged(f"{member} declares entities")
            expat.ParserCreate().Parse(raw, True)
        except (KeyError, UnicodeDecodeError, expat.ExpatError) as error:
            raise self.damaged(f"{member}: {first_line(error)}") from None
        return text

    def packed(self, changed: Mapping[str, str]) -> bytes:
        buffer = io.BytesIO()
        with zipfile.ZipFile(buffer, "w") as archive:
            for entry in self._entries:
                content = self.members[entry.filename]
                if entry.filename in changed:
                    # Office drops a space at the edge of a run unless it is told not to.
                    xml = _SPACE_AT_EDGE.sub(r'<\1 xml:space="preserve">', changed[entry.filename])
                    content = xml.encode()
                archive.writestr(entry, content)
        return buffer.getvalue()

    def damaged(self, fault: str) -> EvenhandError:
        return EvenhandError(
            f"{self.name} is not a readable Office file ({fault}).",
            "Save it again as .docx or .xlsx.",
        )


def word_views(package: Package) -> dict[str, View]:
    """The body first, then notes, headers and footers. Comments are other people's words."""
    parts = sorted(filter(_WORD_PART.fullmatch, package.members))
    if not any(part.startswith("word/document") for part in parts):
        raise package.damaged("it holds no Word document")
    return {part: _word_view(package.xml(part)) for part in parts}


def add_xml_text(view: View, start: int, end: int) -> None:
    for entity in _ENTITY.finditer(view.source, start, end):
        view.copy(start, entity.start())
        view.decode(html.unescape(entity[0]), *entity.span())
        start = entity.end()
    view.copy(start, end)


def _word_view(xml: str) -> View:
    declared = _WORD_PREFIX.search(xml)
    w = f"{declared[1]}:" if declared else ""
    parts = re.compile(
        rf"<{w}t(?: [^>]*)?(?<!/)>(?P<text>[^<]*)"
        rf"|<(?P<tag>/?){w}(?P<name>p|r|tab|br|cr|noBreakHyphen|pStyle|rStyle|rFonts)(?=[ />])"
        r"(?P<attributes>[^>]*)>"
    )
    view = View(xml, escape_html)
    paragraph: Zone = "prose"
    for match in parts.finditer(xml):
        name, attributes = match["name"], match["attributes"]
        if name is None:
            add_xml_text(view, *match.span("text"))
        elif name == "p":
            view.end_paragraph(match.start())
            view.zone = paragraph = "prose"
        elif name == "r":
            view.zone = paragraph
        elif name == "pStyle":
            view.zone = paragraph = _style_zone(attributes, "prose")
        elif name in ("rStyle", "rFonts"):
            latin_font = re.sub(r'\S+:(?:cs|eastAsia)\w*="[^"]*"', "", attributes)
            view.zone = _style_zone(latin_font, view.zone)
        elif not match["tag"] and "pos=" not in attributes:
            view.fix({"tab": "\t", "noBreakHyphen": "-"}.get(name, LINE_END), match.start())
    return view


def _style_zone(attributes: str, otherwise: Zone) -> Zone:
    if _CODE_STYLE.search(attributes):
        return "code"
    return "quoted" if _QUOTE_STYLE.search(attributes) else otherwise
