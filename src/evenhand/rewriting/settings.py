"""The rewriter's settings, and the project file that holds them."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal

from pydantic import Field, field_validator

from evenhand.core.errors import EvenhandError
from evenhand.core.settings import Settings, flatten, read_toml, reject_unknown
from evenhand.english.lexicon import lexicon
from evenhand.english.neutral import Pronouns, Style

DEFAULT_CHOOSER = "HuggingFaceTB/SmolLM2-135M-Instruct"
_PROJECT_FILES = {
    "evenhand.toml": "rewrite.",
    ".evenhand.toml": "rewrite.",
    "pyproject.toml": "tool.evenhand.rewrite.",
}


class RewriteSettings(Settings):
    pronouns: Pronouns = "generic"
    """generic changes pronouns for an unspecified person; all changes every he and she."""
    reflexive: Literal["auto", "themselves", "themself"] = "auto"
    """auto is themselves with generic pronouns and themself with all."""
    terms: dict[str, str] = Field(default_factory=dict)
    """More terms with their replacements, or other replacements: terms.chairman = "chair"."""
    keep: tuple[str, ...] = ()
    """Words and phrases that are never changed or flagged."""
    exclude: tuple[str, ...] = ()
    """Files to pass over in a folder, as patterns in the style of .gitignore."""
    advice: bool = True
    """Flag stereotyped claims, coded wording in job ads, and terms that need judgement."""
    chooser: str | None = DEFAULT_CHOOSER
    """The language model that settles ambiguous grammar; none leaves it to the rules."""

    @field_validator("keep", "exclude", mode="before")
    @classmethod
    def _listed(cls, value: Any) -> Any:
        listed = [value] if isinstance(value, str) else value
        if isinstance(listed, list | tuple) and any(not str(item).strip() for item in listed):
            raise ValueError("an entry is empty")
        return listed

    @classmethod
    def from_values(cls, values: Mapping[str, Any]) -> "RewriteSettings":
        """Takes its own keys from flat `values`, where a term is `terms.NAME`."""
        terms = {
            key.removeprefix("terms."): value
            for key, value in values.items()
            if key.startswith("terms.")
        }
        no_chooser = {"chooser": None} if values.get("chooser") in ("none", "", False) else {}
        settings = cls.build({**values, **no_chooser} | ({"terms": terms} if terms else {}))
        settings.style()  # Terms that cannot work are refused now.
        return settings

    def style(self) -> Style:
        automatic = "themself" if self.pronouns == "all" else "themselves"
        reflexive = automatic if self.reflexive == "auto" else self.reflexive
        return Style(self.pronouns, reflexive, lexicon(tuple(self.terms.items())))


def check_keys(values: Mapping[str, Any], *others: type[Settings]) -> None:
    plain = {key: value for key, value in values.items() if not key.startswith("terms.")}
    reject_unknown(plain, RewriteSettings, *others)


class Projects:
    """Finds the settings file nearest to a folder, looking up to the repository's root."""

    def __init__(self) -> None:
        self._found: dict[Path, tuple[Path, dict[str, Any]]] = {}

    def nearest(self, folder: Path) -> tuple[Path, dict[str, Any]]:
        """The project's folder and its values; with no project, no values."""
        folder = folder.absolute()
        if folder not in self._found:
            values = _values_in(folder)
            if values is not None or (folder / ".git").exists() or folder == folder.parent:
                self._found[folder] = folder, values or {}
            else:
                self._found[folder] = self.nearest(folder.parent)
        return self._found[folder]


def _values_in(folder: Path) -> dict[str, Any] | None:
    for name, prefix in _PROJECT_FILES.items():
        path = folder / name
        if not path.is_file():
            continue
        flat = flatten(read_toml(path))
        if name != "pyproject.toml":
            values = {key.removeprefix(prefix): value for key, value in flat.items()}
        elif not (values := {k[len(prefix) :]: v for k, v in flat.items() if k.startswith(prefix)}):
            continue
        try:
            # A file that came with the documents has no say in how models are loaded.
            check_keys(values)
            RewriteSettings.from_values(values)
        except EvenhandError as error:
            raise EvenhandError(f"In {path}: {error.cause}", error.remedy) from None
        return values
    return None
