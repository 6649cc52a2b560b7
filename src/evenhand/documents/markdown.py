"""The prose of Markdown. markdown-it finds the blocks; it gives no places inside them."""

import re
from collections.abc import Sequence

from markdown_it import MarkdownIt

from evenhand.documents.markup import COMMENT, ENTITY, TAG, Elements
from evenhand.documents.view import Splice, View
from evenhand.english.edits import Edit

_LINE_END = re.compile(r"\r\n|\n|\r")
_FRONT_MATTER = re.compile(
    r"(---|\+\+\+)[ \t]*[\r\n]+[\w\"#](?s:.*?)[\r\n](?:\1|\.\.\.)[ \t]*(?=[\r\n]|\Z)"
)
_MARKERS = r"(?:[ \t]*+(?:>|[-+*][ \t]|\d{1,9}[.)][ \t]|#{1,6}[ \t]|\[[ xX]\][ \t]))*+[ \t]*+"
_OPENING = re.compile(_MARKERS)
_INLINE = re.compile(
    r"(?=[`$\[\]<hw&\r\n|!{*~_\\])(?:"
    r"(?P<code>(?<!`)(?P<ticks>`++)(?s:.{1,2000}?)(?<!`)(?P=ticks)(?!`)|\$\$(?s:.{1,2000}?)\$\$"
    r"|\[\[[^\[\]\n]{1,200}\]\]|<(?:[a-zA-Z][\w+.-]{1,31}:|[\w.+-]{1,64}@)[^\s<>]*+>)"
    r"|(?P<address>\b(?:https?://|www\.)[^\s<>|\]]*+)"
    rf"|{COMMENT}|{TAG}|{ENTITY}"
    r"|(?P<line>\r\n|\n|\r)(?:[ \t]*+>)*+[ \t]*+"
    r"|(?P<cell>(?<!\\)\|)"
    r"|(?<!\])\[(?P<label>[^\[\]\n]{1,200})\](?:\[\]|(?![(\[]))"
    r"|\]\((?:[^()\n]|\([^()\n]{0,200}\)){0,2000}+\)|\]\[[^\[\]\n]{0,200}\]|!?\["
    r"|\{[#.:][^{}\n]{0,200}\}|\*++|~~|(?<![^\W_])_++|_++(?![^\W_])|\\(?=[^\w\s]))"
)
_EMPHASIS = ("***", "**", "__", "~~", "*", "_")


class _MarkdownView(View):
    def splices(self, edits: Sequence[Edit]) -> list[Splice]:
        """Emphasis marks go with a word that is deleted, or they would show as asterisks."""
        splices: list[Splice] = []
        for start, end, new in super().splices(edits):
            floor = splices[-1].end if splices else 0
            for mark in () if new else _EMPHASIS:
                if self.source.endswith(mark, floor, start) and self.source.startswith(mark, end):
                    start, end = start - len(mark), end + len(mark)
                    break
            splices.append(Splice(start, end, new))
        return splices


def markdown_view(source: str) -> View:
    view = _MarkdownView(source)
    elements = Elements(view)
    front = _FRONT_MATTER.match(source)
    body = front.end() if front else 0
    lines = [body, *(end.end() for end in _LINE_END.finditer(source, body)), len(source)]
    found: dict[str, dict[str, object]] = {"references": {}}
    for token in MarkdownIt("commonmark").disable("inline").parse(source[body:], found):
        if token.type == "blockquote_open":
            elements.enter(">", "quoted")
        elif token.type == "blockquote_close":
            elements.leave(">")
        elif token.map and token.type in ("inline", "html_block"):
            start, end = lines[token.map[0]], lines[token.map[1]]
            if token.type == "html_block":
                elements.read(start, end)
            else:
                _read_inline(elements, start, end, found["references"])
            view.end_paragraph(end)
    return view


def _read_inline(elements: Elements, start: int, end: int, references: dict[str, object]) -> None:
    view = elements.view
    opening = _OPENING.match(view.source, start, end)
    start = opening.end() if opening else start
    for match in _INLINE.finditer(view.source, start, end):
        view.copy(start, match.start())
        start = match.end()
        if match["name"]:
            elements.tag(match)
        elif match["entity"]:
            elements.entity(match)
        elif match["cell"]:
            view.end_paragraph(start)
        elif match["line"] or match["address"]:
            view.copy(*match.span("line" if match["line"] else "address"))
        elif match["code"] or (match["label"] and _is_reference(match["label"], references)):
            elements.enter("`", "code")
            view.copy(*match.span())
            elements.leave("`")
        elif match["label"]:
            view.copy(*match.span())
    view.copy(start, end)
    elements.leave_inline()


def _is_reference(label: str, references: dict[str, object]) -> bool:
    """Changing such a label would break its link."""
    return label.startswith("^") or " ".join(label.split()).upper() in references
