"""Links to headings. A heading's anchor is made from its words, so an edit would break them."""

import re
from urllib.parse import unquote

_LINK = re.compile(
    r"\[\[[^\[\]#\n]{0,200}#([^\[\]|\n]{1,200})|#([\w%.-]{1,200})"
    r"|<<([^<>,#\n]{1,200})[,>]|xref:([\w-]{1,200})\["
    r"|`([^`<>]{1,200})`_|\b(\w{1,200}?)_(?![\w(])|:ref:`(?:[^`<]{0,200}<)?([^`<>]{1,200})"
)


def anchor_key(title: str) -> str:
    """Its letters alone, in which the anchors of all common tools agree."""
    return re.sub(r"[\W\d_]+", "", title).lower()


def linked_keys(source: str) -> set[str]:
    """The key of every heading that this text, in any format, may link to."""
    targets = (unquote("".join(groups)) for groups in _LINK.findall(source))
    return {anchor_key(target.rpartition(":")[2]) for target in targets}
