"""Telling a model's answer from the reasoning that it writes first."""

import re

THINKING_OFF = {"enable_thinking": False, "thinking": False}
"""The arguments by which chat templates switch reasoning off."""

_TAG = r"(?:seed:)?think(?:ing)?|thought"
# Only where a line begins: elsewhere a tag is text that the answer quotes.
_BLOCK = re.compile(
    rf"^[ \t]*(?:<({_TAG})>.*?(?:</\1>|\Z)|\[THINK\].*?(?:\[/THINK\]|\Z))", re.DOTALL | re.MULTILINE
)
# Where the chat template opens the block, a reply holds only its end.
_BLOCK_END = re.compile(rf"\A.*?(?:^</(?:{_TAG})>|</(?:{_TAG})>[ \t]*$)", re.DOTALL | re.MULTILINE)
_FINAL_CHANNEL = "<|channel|>final<|message|>"
_OPEN_BLOCK = re.compile(rf"<({_TAG})>(\s*)\Z")


def without_thinking(reply: str) -> str:
    """A block that was cut off before its end leaves nothing."""
    if reply.lstrip().startswith("<|channel|>"):
        return reply.partition(_FINAL_CHANNEL)[2]
    return _BLOCK_END.sub("", _BLOCK.sub("", reply))


def past_thinking(prompt: str) -> str:
    """A rendered conversation, carried on to where the answer itself begins."""
    if prompt.endswith("<|start|>assistant"):
        return prompt + _FINAL_CHANNEL
    if opened := _OPEN_BLOCK.search(prompt):
        return f"{prompt}{opened[2][:1]}</{opened[1]}>\n\n"
    return prompt
