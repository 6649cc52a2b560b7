"""The one error that users are meant to see."""

import difflib
from collections.abc import Iterable
from importlib.util import find_spec
from pathlib import Path


class EvenhandError(Exception):
    """Bad input or a fault in the surroundings: what went wrong, and what to do about it."""

    def __init__(self, cause: str, remedy: str = "") -> None:
        super().__init__(f"{cause} {remedy}".strip())
        self.cause = cause
        self.remedy = remedy


class TooLong(EvenhandError):
    """An input is past the model's context length."""


def unknown_name(kind: str, name: str, valid: Iterable[str]) -> EvenhandError:
    """The error for a name that is not one of `valid`; it suggests the nearest."""
    names = sorted(valid)
    nearest = difflib.get_close_matches(name, names, n=1, cutoff=0.3)
    hint = f"Did you mean '{nearest[0]}'? " if nearest else ""
    return EvenhandError(f"Unknown {kind} '{name}'.", f"{hint}Choose from: {', '.join(names)}.")


def damaged(path: Path, fault: str) -> EvenhandError:
    return EvenhandError(
        f"{path} is missing or damaged: {fault}.", "Restore it from a copy, or make it again."
    )


def require_extra(extra: str, *modules: str) -> None:
    for module in modules:
        if find_spec(module) is None:
            raise EvenhandError(f"This needs the {module} package.", f"Install evenhand[{extra}].")


def first_line(error: BaseException) -> str:
    """A library's error, short enough to quote inside ours."""
    lines = str(error).strip().splitlines()
    return lines[0].rstrip(".")[:300] if lines else type(error).__name__
