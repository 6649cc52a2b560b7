"""A unified diff in linear time: edits keep a text's lines, so line n is compared with line n."""

import difflib
import re
from collections.abc import Iterator

_LINE = re.compile(r"[^\n]*\n|[^\n]+")
_CONTEXT = 3


def unified_diff(before: str, after: str, name: str) -> str:
    old, new = _LINE.findall(before), _LINE.findall(after)
    if old == new:
        return ""
    if len(old) == len(new):
        lines = [f"--- {name}\n", f"+++ {name}\n", *_hunks(old, new)]
    else:
        lines = list(difflib.unified_diff(old, new, name, name, n=_CONTEXT))
    ending = "\n\\ No newline at end of file\n"
    return "".join(line if line.endswith("\n") else line + ending for line in lines)


def _hunks(old: list[str], new: list[str]) -> Iterator[str]:
    groups: list[list[int]] = []
    for number in (n for n, line in enumerate(old) if line != new[n]):
        if groups and number - groups[-1][-1] <= 2 * _CONTEXT + 1:
            groups[-1].append(number)
        else:
            groups.append([number])
    for group in groups:
        first, end = max(group[0] - _CONTEXT, 0), min(group[-1] + _CONTEXT + 1, len(old))
        yield f"@@ -{first + 1},{end - first} +{first + 1},{end - first} @@\n"
        added: list[str] = []
        for number in range(first, end):
            if old[number] == new[number]:
                yield from (*added, f" {old[number]}")
                added = []
            else:
                yield f"-{old[number]}"
                added.append(f"+{new[number]}")
        yield from added
