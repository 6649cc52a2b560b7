"""The methods by name. Listing them imports none, since most need torch."""

import pkgutil
from importlib import import_module
from typing import TYPE_CHECKING

from evenhand import methods
from evenhand.core.errors import unknown_name

if TYPE_CHECKING:
    from evenhand.methods.contract import Method

_BUILT_IN = {
    "acmite": "acmite.method",
    "acmite_symmetry": "symmetry.method",
    "bias_dpo": "baselines.bias_dpo",
    "bias_edit": "baselines.bias_edit",
    "blind": "baselines.blind",
    "concept_editing": "baselines.concept_editing",
    "dso": "baselines.dso",
    "gender_align": "baselines.gender_align",
    "prompt": "baselines.prompt",
    "rewrite_lora": "rewrite_lora.method",
    "steering": "steering.method",
    "syn_debias": "baselines.syn_debias",
}
_SHARED_FILES = ("contract", "own_prompts", "recipe", "registry")


def method_names() -> tuple[str, ...]:
    """The built-in methods, and each file that a user has saved in this package."""
    files = {module.name for module in pkgutil.iter_modules(methods.__path__) if not module.ispkg}
    return tuple(sorted(_BUILT_IN.keys() | files.difference(_SHARED_FILES)))


def load_method(name: str) -> "Method":
    if name not in method_names():
        raise unknown_name("method", name, method_names())
    method: Method = import_module(f"evenhand.methods.{_BUILT_IN.get(name, name)}")
    return method
