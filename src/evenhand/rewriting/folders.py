"""The files of a folder that Git would not ignore."""

from collections.abc import Iterator
from pathlib import Path

from pathspec import GitIgnoreSpec

from evenhand.core.errors import EvenhandError
from evenhand.core.files import read_text

_REPOSITORY_DATA = (".git", ".hg", ".svn")

_Rules = list[tuple[Path, GitIgnoreSpec]]


def walk(folder: Path) -> Iterator[tuple[Path, str | None]]:
    """Each file in order of name, with the reason if it cannot be read. Links are not followed."""
    real = folder.resolve()
    root = next((up for up in (real, *real.parents) if (up / ".git").exists()), real)
    rules = _rules(root, ".git/info/exclude")
    for parent in reversed(real.parents):
        if parent.is_relative_to(root):
            rules += _rules(parent)
    yield from _walk(folder, real, rules)


def _walk(folder: Path, real: Path, rules: _Rules) -> Iterator[tuple[Path, str | None]]:
    try:
        entries = sorted(folder.iterdir())
    except OSError as error:
        yield folder, f"{folder} cannot be listed: {error.strerror}."
        return
    rules = rules + _rules(real)
    for entry in entries:
        if entry.name in _REPOSITORY_DATA or _is_ignored(real / entry.name, rules):
            continue
        if entry.is_symlink():
            yield entry, f"{entry} is a link."
        elif entry.is_dir():
            yield from _walk(entry, real / entry.name, rules)
        else:
            yield entry, None if entry.is_file() else f"{entry} is not an ordinary file."


def patterns(lines: list[str] | tuple[str, ...]) -> GitIgnoreSpec:
    """Git passes over a line that is not a valid pattern, and so does this."""
    valid = []
    for line in lines:
        try:
            GitIgnoreSpec.from_lines([line])
        except ValueError:
            continue
        valid.append(line)
    return GitIgnoreSpec.from_lines(valid)


def _rules(folder: Path, name: str = ".gitignore") -> _Rules:
    if not (folder / name).is_file():
        return []
    try:
        return [(folder, patterns(read_text(folder / name).splitlines()))]
    except EvenhandError as error:
        raise EvenhandError(error.cause, "Without it, ignored files could be rewritten.") from None


def _is_ignored(path: Path, rules: _Rules) -> bool:
    """The nearest file with a verdict decides."""
    ending = "/" if path.is_dir() else ""
    for folder, spec in reversed(rules):
        verdict = spec.check_file(path.relative_to(folder).as_posix() + ending).include
        if verdict is not None:
            return verdict
    return False
