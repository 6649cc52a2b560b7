"""markdown-it, set up for the common dialects and made to tell where inline markup lies."""

import re
from collections.abc import Callable
from functools import cache, partial
from typing import NamedTuple

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token
from mdit_py_plugins.admon import admon_plugin
from mdit_py_plugins.deflist import deflist_plugin
from mdit_py_plugins.dollarmath import dollarmath_plugin
from mdit_py_plugins.footnote import footnote_plugin

MAX_NESTING = 100

_TEMPLATE_CODE = re.compile(
    r"\{%-? *(highlight|codeblock)\b|\{\{[<%] *(highlight|code|mermaid)\b(?![^\n]*/[>%]\}\})"
)
_SCRIPT = re.compile(r"(?:import|export)\s")
_SCRIPT_PART = re.compile(
    r"""/\*(?s:.*?)(?:\*/|\Z)|"[^"\n]*+"|(?<!\w)'[^'\n]*+'|`[^`]*+`|[{}()>]|\n *\n"""
)
_JSX = re.compile(r"\{|</?[A-Za-z>]")
_SCRIPT_REACH = 50_000


class Mark(NamedTuple):
    """What one inline rule consumed."""

    start: int
    end: int
    rule: str
    tokens: list[Token]
    label_end: int
    """Of a link or an image."""


@cache
def parser(mdx: bool) -> MarkdownIt:
    """It parses blocks only; `marks` parses a block's content."""
    md = MarkdownIt("commonmark", {"maxNesting": MAX_NESTING}).enable(["table", "strikethrough"])
    md.use(admon_plugin).use(deflist_plugin).use(footnote_plugin, inline=False, move_to_end=False)
    md.use(dollarmath_plugin, allow_space=False, allow_digits=False, double_inline=True)
    md.core.ruler.disable(["inline", "text_join"])
    md.inline.ruler2.disable("fragments_join")
    md.block.ruler.before("fence", "template", _template_block, {"alt": ["paragraph"]})
    if mdx:
        md.disable(["code", "html_block", "html_inline"])
        md.block.ruler.before("table", "script", _script_block)
        md.inline.ruler.push("jsx", _jsx)
    ruler = md.inline.ruler
    for name, rule in zip(ruler.get_active_rules(), ruler.getRules(""), strict=True):
        if name not in ("text", "newline", "linkify"):
            ruler.at(name, partial(_noting, name, rule))
    return md


def marks(md: MarkdownIt, content: str, found: dict[str, object]) -> list[Mark]:
    """`found` is the environment that parsing the blocks filled."""
    noted: list[Mark] = []
    md.inline.parse(content, md, found | {"content": content, "marks": noted}, [])
    return noted


def script_end(text: str, start: int, stop: str) -> int:
    """The end of the first `stop` outside JavaScript's brackets and strings, or 0."""
    depth = 0
    for part in _SCRIPT_PART.finditer(text, start, start + _SCRIPT_REACH):
        depth += {"{": 1, "(": 1, "}": -1, ")": -1}.get(part[0], 0)
        if depth <= 0 and part[0][0] == stop:
            return part.end()
    return 0


def _noting(
    name: str, rule: Callable[[StateInline, bool], bool], state: StateInline, silent: bool
) -> bool:
    start, count = state.pos, len(state.tokens) + bool(state.pending)
    if not rule(state, silent):
        return False
    if not silent and state.src is state.env["content"]:
        label_end = 0
        if name in ("link", "image"):
            label_end = state.md.helpers.parseLinkLabel(state, start + (name == "image"))
        state.env["marks"].append(Mark(start, state.pos, name, state.tokens[count:], label_end))
    return True


def _jsx(state: StateInline, silent: bool) -> bool:
    if not _JSX.match(state.src, state.pos):
        return False
    end = script_end(state.src, state.pos, "}" if state.src[state.pos] == "{" else ">")
    state.pos = min(end or state.posMax, state.posMax)
    return True


def _script_block(state: StateBlock, line: int, last: int, silent: bool) -> bool:
    """Imports and exports, and JSX that runs over blank lines."""
    start = state.bMarks[line] + state.tShift[line]
    if state.level == 0 and _SCRIPT.match(state.src, start):
        return _literal(state, line, last, script_end(state.src, start, "\n") or len(state.src))
    if not _JSX.match(state.src, start):
        return False
    end = script_end(state.src, start, "}" if state.src[start] == "{" else ">")
    return bool(re.search(r"\n *\n", state.src[start:end])) and _literal(state, line, last, end)


def _template_block(state: StateBlock, line: int, last: int, silent: bool) -> bool:
    """The code blocks of Jekyll and Hugo."""
    opening = _TEMPLATE_CODE.match(state.src, state.bMarks[line] + state.tShift[line])
    if opening is None or silent:
        return opening is not None
    closing = re.compile(rf"(?:end|/ *){opening[1] or opening[2]}\b").search(
        state.src, opening.end()
    )
    return _literal(state, line, last, closing.end() if closing else state.eMarks[line])


def _literal(state: StateBlock, line: int, last: int, end: int) -> bool:
    state.line = next((n for n in range(line + 1, last) if state.bMarks[n] >= end), last)
    state.push("code_block", "", 0).map = [line, state.line]
    return True
