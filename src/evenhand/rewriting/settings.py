"""The rewriter's settings."""

from collections.abc import Mapping
from typing import Any, Literal

from pydantic import Field, field_validator

from evenhand.core.settings import Settings, reject_unknown
from evenhand.english.lexicon import lexicon
from evenhand.english.neutral import Pronouns, Style

DEFAULT_CHOOSER = "HuggingFaceTB/SmolLM2-135M-Instruct"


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

    def over(self, other: "RewriteSettings") -> "RewriteSettings":
        """`other`, with the settings that were given here in place of its own."""
        given = {key: getattr(self, key) for key in self.model_fields_set}
        return other.model_copy(update=given | {"terms": other.terms | self.terms})

    def style(self) -> Style:
        automatic = "themself" if self.pronouns == "all" else "themselves"
        reflexive = automatic if self.reflexive == "auto" else self.reflexive
        return Style(self.pronouns, reflexive, lexicon(tuple(self.terms.items())))


def check_keys(values: Mapping[str, Any], *others: type[Settings]) -> None:
    plain = {key: value for key, value in values.items() if not key.startswith("terms.")}
    reject_unknown(plain, RewriteSettings, *others)
