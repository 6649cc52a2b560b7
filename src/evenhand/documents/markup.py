"""The prose of HTML. Tags, attributes, comments and scripts are left byte for byte."""

import html
import re
from collections import Counter
from functools import partial

from evenhand.documents.view import View, Zone
from evenhand.english.neighbours import word_set
from evenhand.english.passage import CODE_LETTER
from evenhand.english.tokens import LINE_END

TAG = (
    r"<(?P<closing>/?)(?P<name>[A-Za-z][\w:-]*+)"
    r"""(?P<attributes>(?:=\s*+"[^"]*+"|=\s*+'[^']*+'|[^<>])*+)>"""
)
ENTITY = r"(?P<entity>&(?:#\d{1,7}|#[xX][0-9a-fA-F]{1,6}|\w{2,32});)"
COMMENT = r"(?P<comment><!--(?s:.*?)(?:-->|\Z))"

_MARKUP = re.compile(
    rf"{COMMENT}|<!\[CDATA\[(?s:.*?)(?:\]\]>|\Z)|<\?(?s:.*?)(?:\?>|\Z)|<![^<>]*+>"
    rf"|<(?P<raw>(?i:script|style|textarea))\b(?s:.*?)(?:</(?i:(?P=raw))\s*>|\Z)"
    rf"|{TAG}|{ENTITY}|(?P<blank>(?:\r\n|\n|\r)\s*?(?=[\r\n]))"
)
_INLINE = word_set(
    "a abbr b bdi bdo big cite code data del dfn em font i ins kbd mark q s samp small span "
    "strike strong sub sup time tt u var wbr img"
)
_EMPTY = word_set("area base br col embed hr img input link meta source track wbr")
_ZONES: dict[str, Zone] = dict.fromkeys(("code", "kbd", "samp", "tt", "var"), "code")
_ZONES |= dict.fromkeys(("pre", "address", "cite", "math", "svg", "del"), "kept")
_ZONES |= dict.fromkeys(("blockquote", "q"), "quoted")
_UNTRANSLATED = re.compile(r"""\btranslate\s*=\s*["']?no\b|\bdata-evenhand-ignore\b""", re.I)

escape_html = partial(html.escape, quote=False)


class Elements:
    """Follows the open elements, and sets the view's zone by them."""

    def __init__(self, view: View) -> None:
        self.view = view
        self._open: dict[str, list[Zone]] = {}
        self._depths: Counter[Zone] = Counter()

    def read(self, start: int, end: int) -> None:
        """Adds the prose of this stretch of HTML to the view."""
        view = self.view
        for match in _MARKUP.finditer(view.source, start, end):
            view.copy(start, match.start())
            start = match.end()
            if match["name"]:
                self.tag(match)
            elif match["entity"]:
                self.entity(match)
            elif match["raw"]:
                view.end_paragraph(start)
        view.copy(start, end)

    def entity(self, match: re.Match[str]) -> None:
        text = html.unescape(match[0])
        if len(text) == 1:
            self.view.decode(text, *match.span())
        else:
            self.view.fix(CODE_LETTER, match.start())

    def tag(self, match: re.Match[str]) -> None:
        name, attributes = match["name"].lower(), match["attributes"]
        if name == "br":
            self.view.fix(LINE_END, match.start())
        elif name not in _INLINE:
            self.view.end_paragraph(match.start())
        if match["closing"]:
            self.leave(name)
        elif name not in _EMPTY and not attributes.endswith("/"):
            marked = name != "html" and _UNTRANSLATED.search(attributes)
            self.enter(name, "kept" if marked else _ZONES.get(name, "prose"))

    def enter(self, name: str, zone: Zone) -> None:
        self._open.setdefault(name, []).append(zone)
        self._count(zone, 1)

    def leave(self, name: str) -> None:
        if self._open.get(name):
            self._count(self._open[name].pop(), -1)

    def leave_inline(self) -> None:
        """A Markdown paragraph closes what it left open."""
        for name in _INLINE & self._open.keys():
            while self._open[name]:
                self.leave(name)

    def _count(self, zone: Zone, change: int) -> None:
        self._depths[zone] += change
        strictest: tuple[Zone, ...] = ("kept", "code", "quoted")
        self.view.zone = next((each for each in strictest if self._depths[each]), "prose")


def html_view(source: str) -> View:
    view = View(source, escape_html)
    Elements(view).read(0, len(source))
    return view
