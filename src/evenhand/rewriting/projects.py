"""The settings files that come with the documents. A folder's file adds to those above it."""

import os
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from pathspec import GitIgnoreSpec

from evenhand.core.errors import EvenhandError
from evenhand.core.settings import flatten, read_toml
from evenhand.rewriting.folders import patterns
from evenhand.rewriting.settings import RewriteSettings, check_keys

PROJECT_FILES = {
    "evenhand.toml": "rewrite.",
    ".evenhand.toml": "rewrite.",
    "pyproject.toml": "tool.evenhand.rewrite.",
}


@dataclass(frozen=True)
class Project:
    folder: Path
    own: RewriteSettings = field(default_factory=RewriteSettings)
    parent: "Project | None" = None

    @cached_property
    def settings(self) -> RewriteSettings:
        if self.parent is None:
            return self.own
        above = self.parent.settings
        return self.own.over(above).model_copy(update={"keep": above.keep + self.own.keep})

    @property
    def root(self) -> Path:
        return self.parent.root if self.parent else self.folder

    def excludes(self, path: Path) -> bool:
        """Each file's patterns are relative to its own folder, and the nearest verdict decides."""
        verdict = self._excluded.check_file(self._relative(path)).include
        return bool(self.parent and self.parent.excludes(path)) if verdict is None else verdict

    def rules_off(self, path: Path) -> list[str]:
        own = [
            rule
            for pattern, rules in self.own.ignore.items()
            if patterns([pattern]).match_file(self._relative(path))
            for rule in rules
        ]
        return own + (self.parent.rules_off(path) if self.parent else [])

    @cached_property
    def _excluded(self) -> GitIgnoreSpec:
        return patterns(self.own.exclude)

    def _relative(self, path: Path) -> str:
        return os.path.relpath(path, self.folder)


class Projects:
    """Finds a folder's settings files, looking up to the repository's root."""

    def __init__(self) -> None:
        self._found: dict[Path, Project | None] = {}

    def of(self, folder: Path) -> Project | None:
        """None outside any repository and any settings file's folder."""
        folder = Path(os.path.normpath(folder.absolute()))
        if folder not in self._found:
            is_root = (folder / ".git").exists()
            above = None if is_root or folder == folder.parent else self.of(folder.parent)
            own = _settings_in(folder) or (RewriteSettings() if is_root else None)
            self._found[folder] = Project(folder, own, above) if own else above
        return self._found[folder]


def _settings_in(folder: Path) -> RewriteSettings | None:
    for name, prefix in PROJECT_FILES.items():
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
            return RewriteSettings.from_values(values)
        except EvenhandError as error:
            raise EvenhandError(f"In {path}: {error.cause}", error.remedy) from None
    return None
