"""Plain text, and the ignore comments that any text format may hold."""

import re
from collections.abc import Iterator

from evenhand.documents.view import View
from evenhand.english.passage import Span

_DIRECTIVE = re.compile(
    r"evenhand[:\-] ?(ignore-next-line|ignore-file|ignore|off|on)(?![\w-])", re.IGNORECASE
)
_NEXT_LINE = re.compile(r"[^\r\n]*+\s*+[^\r\n]*+")
_LINE_REACH = 100_000
_LINE = r"[^\r\n]*+(?:\r\n|\n|\r|\Z)"
_BLOCK = re.compile(
    rf"^(?P<fence>```|~~~)(?s:.*?)(?:^(?P=fence)|\Z)"
    rf"|(?P<quoted>^>{_LINE})"
    rf"|(?:::|^\.\. code[\w-]*::[^\r\n]*)\r?\n(?:[ \t]{_LINE}|\r?\n)++",
    re.MULTILINE,
)


def plain_view(source: str) -> View:
    """Fenced and reStructuredText code blocks are kept, and lines after ">" are quotations."""
    view = View(source, reflowed=False)
    position = 0
    for block in _BLOCK.finditer(source):
        view.copy(position, block.start())
        view.zone = "quoted" if block["quoted"] else "kept"
        view.copy(*block.span())
        view.zone, position = "prose", block.end()
    view.copy(position, len(source))
    return view


def ignored_spans(source: str) -> Iterator[Span]:
    """`evenhand: ignore` covers its line or, alone on a line, the next one."""
    off: int | None = None
    for directive in _DIRECTIVE.finditer(source):
        word = directive[1].lower()
        if word == "ignore-file":
            yield 0, len(source)
            return
        if word == "off":
            off = directive.start() if off is None else off
        elif word == "on" and off is not None:
            yield off, directive.end()
            off = None
        elif word != "on":
            yield _ignored_lines(source, directive)
    if off is not None:
        yield off, len(source)


def _ignored_lines(source: str, directive: re.Match[str]) -> Span:
    start, end = directive.span()
    floor = max(0, start - _LINE_REACH)
    first = max(source.rfind("\n", floor, start), source.rfind("\r", floor, start), floor - 1) + 1
    lines = _NEXT_LINE.match(source, end, end + _LINE_REACH)
    following = lines[0] if lines else ""
    rest = re.split(r"[\r\n]", following, maxsplit=1)[0]
    is_alone = not re.search(r"\w", source[first:start] + rest)
    covers_next = is_alone or directive[1].lower() == "ignore-next-line"
    return first, end + len(following if covers_next else rest)
