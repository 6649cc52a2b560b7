"""The prose of a gettext catalogue.

An English translation is edited. A `msgid` is the program's key for its message, so it is only
checked, and not even that where an English translation stands in for it.
"""

import re

import polib

from evenhand.documents.excerpt import Excerpt
from evenhand.documents.view import View

_MESSAGE = re.compile(r'^[ \t]*(msg\w+)(?:\[\d+\])?((?:\s*"(?:[^"\\\n]|\\.)*+")++)', re.MULTILINE)
_STRING = re.compile(r'"((?:[^"\\\n]|\\.)*+)"')
_ESCAPE = re.compile(r"\\.")
_PLACEHOLDER = re.compile(r"(?P<code>%(?:\(\w+\)|\d+\$)?[-#0-9.]*[a-zA-Z]|%\{\w+\}|\{\w*\})")


def read_gettext(view: View) -> None:
    source, view.escape, view.reflowed = view.source, polib.escape, False
    try:
        # polib would open a text that is also a file's name.
        catalogue = polib.pofile(source + "\n\n", encoding="utf-8")
    except OSError as error:
        raise SyntaxError(str(error)) from None
    is_english = re.match(r"en(?![a-z])|$", catalogue.metadata.get("Language", "").lower())
    translated = {entry.msgid for entry in catalogue if is_english and entry.translated()}
    key = ""
    for message in _MESSAGE.finditer(source):
        text = Excerpt(source)
        for string in _STRING.finditer(source, *message.span(2)):
            text.unescape(*string.span(1), _ESCAPE, polib.unescape)
        view.literal(*message.span())
        key = text.text if message[1] == "msgid" else key
        is_key = message[1].startswith("msgid") and key not in translated
        if is_key or (message[1] == "msgstr" and is_english and key):
            with view.zoned("held" if is_key else "prose"), view.within(text):
                view.scan(_PLACEHOLDER, 0, text.length)
            view.end_paragraph(message.end())
