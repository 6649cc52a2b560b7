"""The prose of plain text."""

import re

from evenhand.documents.view import View

_LINE = r".*+(?:\n|\Z)"
_BLOCK = re.compile(
    rf"^(?P<fence>```|~~~)(?s:.*?)(?:^(?P=fence)|\Z)"
    rf"|^>>> (?:(?=.){_LINE})++|(?P<quoted>^>{_LINE})"
    rf"|(?:::|^\.\. code[\w-]*::.*)\n(?:[ \t]{_LINE}|\n)++",
    re.MULTILINE,
)


def read_plain(view: View) -> None:
    """Fenced and `::` code blocks are kept, and lines after ">" are quotations."""
    position, view.reflowed = 0, False
    for block in _BLOCK.finditer(view.source):
        view.copy(position, block.start())
        with view.zoned("quoted" if block["quoted"] else "kept"):
            view.copy(*block.span())
        if not block["quoted"]:
            view.literal(*block.span())
        position = block.end()
    view.copy(position, len(view.source))
