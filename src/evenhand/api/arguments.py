"""Refuses an argument of the wrong type with the product's own error, before any work."""

import inspect
from collections.abc import Callable, Iterable, Mapping
from functools import wraps
from os import PathLike
from types import NoneType, UnionType
from typing import ParamSpec, TypeVar

from evenhand.core.errors import EvenhandError

_Parameters = ParamSpec("_Parameters")
_Result = TypeVar("_Result")
_Kind = tuple[type | UnionType, str]

PATH: _Kind = (str | PathLike, "a path")
TEXT: _Kind = (str, "a string")
_BY_NAME: dict[str, _Kind] = {
    **dict.fromkeys(("out", "mitigation"), PATH),
    **dict.fromkeys(("text", "against", "preset", "url"), TEXT),
    # The string "false" is true, and would replace a finished output.
    **dict.fromkeys(("overwrite", "always_on"), (int | NoneType, "True or False")),
}


def checked(function: Callable[_Parameters, _Result]) -> Callable[_Parameters, _Result]:
    """A parameter means the same in every public function, so its name decides its type."""
    signature = inspect.signature(function)

    @wraps(function)
    def call(*arguments: _Parameters.args, **named: _Parameters.kwargs) -> _Result:
        for name, value in signature.bind(*arguments, **named).arguments.items():
            if name in _BY_NAME and value is not signature.parameters[name].default:
                _require(name, value, _BY_NAME[name])
        return function(*arguments, **named)

    return call


def listed(name: str, value: _Result | Iterable[_Result], kind: _Kind) -> list[_Result]:
    """One value, or several, as a list."""
    is_one = isinstance(value, (kind[0], bytes, Mapping)) or not isinstance(value, Iterable)
    values: list[_Result] = [value] if is_one else list(value)  # type: ignore[list-item, arg-type]
    for each in values:
        _require(name, each, (kind[0], f"{kind[1]}, or a list of those"))
    return values


def _require(name: str, value: object, kind: _Kind) -> None:
    is_numpy_flag = type(value).__name__ == "bool" and isinstance(True, kind[0])
    if not (isinstance(value, kind[0]) or is_numpy_flag):
        raise EvenhandError(
            f"'{name}' cannot be of type {type(value).__name__}.", f"Give {kind[1]}."
        )
