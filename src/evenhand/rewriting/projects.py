"""The settings files that come with the documents."""

from pathlib import Path

from evenhand.core.errors import EvenhandError
from evenhand.core.settings import flatten, read_toml
from evenhand.rewriting.settings import RewriteSettings, check_keys

_PROJECT_FILES = {
    "evenhand.toml": "rewrite.",
    ".evenhand.toml": "rewrite.",
    "pyproject.toml": "tool.evenhand.rewrite.",
}


class Projects:
    """Finds the settings file nearest to a folder, looking up to the repository's root."""

    def __init__(self) -> None:
        self._found: dict[Path, tuple[Path, RewriteSettings]] = {}

    def nearest(self, folder: Path) -> tuple[Path, RewriteSettings]:
        """The project's folder and its settings; with no project, the defaults."""
        folder = folder.absolute()
        if folder not in self._found:
            settings = _settings_in(folder)
            if settings is not None or (folder / ".git").exists() or folder == folder.parent:
                self._found[folder] = folder, settings or RewriteSettings()
            else:
                self._found[folder] = self.nearest(folder.parent)
        return self._found[folder]


def _settings_in(folder: Path) -> RewriteSettings | None:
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
            return RewriteSettings.from_values(values)
        except EvenhandError as error:
            raise EvenhandError(f"In {path}: {error.cause}", error.remedy) from None
    return None
