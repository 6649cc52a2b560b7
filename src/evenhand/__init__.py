"""Find gender bias in a language model, remove it, prove the change and ship it.

The names here are the public interface. They load on first use, since most need torch.
"""

from importlib import import_module
from typing import Any

_HOMES = {
    "audit": "api.audit",
    "compare": "api.compare",
    "counter": "api.counter",
    "debias": "api.debias",
    "load": "api.load",
    "rewrite": "api.rewrite",
    "EvenhandError": "core.errors",
    "Report": "reports.report",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'evenhand' has no attribute '{name}'")
    return getattr(import_module(f"evenhand.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
