"""Telling a model's answer from the reasoning that it writes first."""

import re

# Only where a line begins: elsewhere the tag is text that the answer quotes.
_BLOCK = re.compile(r"^\s*<think(?:ing)?>.*?(?:</think(?:ing)?>|\Z)", re.DOTALL | re.MULTILINE)


def without_thinking(reply: str) -> str:
    """A block that was cut off before its end leaves nothing."""
    return _BLOCK.sub("", reply)
