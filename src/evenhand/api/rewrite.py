"""Rewrite a text, or files and folders, inclusively."""

import os
import shutil
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from evenhand.core.errors import EvenhandError, unknown_name
from evenhand.core.files import read_bytes, replacing
from evenhand.core.settings import Settings, flatten
from evenhand.core.types import TextGenerator
from evenhand.documents import opening as documents
from evenhand.documents.opening import MAX_FILE_BYTES, Document, Format, Part
from evenhand.english.neutral import Pronouns
from evenhand.models.settings import ModelSettings
from evenhand.rewriting import folders
from evenhand.rewriting.engine import Rewriter, check_length
from evenhand.rewriting.results import Rewrite, rewrite_document
from evenhand.rewriting.settings import Projects, RewriteSettings, check_keys

STANDARD_INPUT = "<stdin>"


class _LearnedSettings(Settings):
    model: str | None = None
    """The adapter's base model, where it is no longer at the place that its manifest names."""
    other_base: bool = False
    """Apply the adapter although it was made for other weights."""


def rewrite(
    text: str,
    pronouns: Pronouns = "generic",
    *,
    format: Format | None = None,
    mitigation: str | Path | None = None,
    **settings: Any,
) -> Rewrite:
    """The new `text`, with its `edits`, `flags` and `warnings`. Safe to call from many threads.

    `format` is told from the text unless given. `mitigation` is a `rewrite_lora` folder, which is
    loaded on each call. The settings are those of the command; no project file is read.
    """
    job = Job(flatten(settings) | {"pronouns": pronouns}, format=format, mitigation=mitigation)
    check_length(len(text))
    views = documents.text_views(text, "", None, format)
    document = Document([Part("", text, views)], lambda parts: parts[""].encode(errors="replace"))
    return rewrite_document(document, job.rewriter({}))


@dataclass(frozen=True)
class FileRewrite:
    name: str
    raw: bytes = field(repr=False)
    is_text: bool
    result: Rewrite

    def save(self) -> None:
        """Replaces the file in one step, keeping its permissions. A link is written through."""
        if self.result.content is None:
            return
        path = Path(self.name).resolve()
        self.check_writable()
        with replacing(path) as temporary:
            temporary.touch(mode=0o600)
            with temporary.open("wb") as file:
                file.write(self.result.content)
                file.flush()
                os.fsync(file.fileno())
            shutil.copymode(path, temporary)

    def check_writable(self) -> None:
        path = Path(self.name)
        if not (path.is_file() and path.stat().st_mode & 0o222 and os.access(path, os.W_OK)):
            raise EvenhandError(f"{path} is read-only.", "Make it writable, or leave --write out.")
        if read_bytes(path) != self.raw:
            raise EvenhandError(f"{path} changed while it was being rewritten.", "Run again.")


@dataclass
class Batch:
    files: list[FileRewrite] = field(default_factory=list)
    skipped: dict[str, str] = field(default_factory=dict)
    """A folder's files that could not be read, each with the reason."""
    other_kinds: list[str] = field(default_factory=list)
    """A folder's files that are not documents."""

    def save(self) -> list[str]:
        """Writes the files that changed, or none if one is not writable. Gives their names."""
        changed = [file for file in self.files if file.result.content is not None]
        for file in changed:
            file.check_writable()
        for file in changed:
            file.save()
        return [file.name for file in changed]


@dataclass(frozen=True)
class Job:
    """Rewrites files. `values` override the project settings that are nearest to each file."""

    values: Mapping[str, Any] = field(default_factory=dict)
    column: str | None = None
    format: Format | None = None
    mitigation: str | Path | None = None
    checking: bool = False
    _projects: Projects = field(default_factory=Projects, repr=False)

    def __post_init__(self) -> None:
        check_keys(self.values, ModelSettings, _LearnedSettings)
        RewriteSettings.from_values(self.values)
        if self.format not in (None, *documents.FORMATS):
            raise unknown_name("format", str(self.format), documents.FORMATS)
        if self.mitigation is None and _LearnedSettings.build(self.values).model_fields_set:
            raise EvenhandError(
                "The settings 'model' and 'other_base' are for an adapter.",
                "Add --with DIR; or, for the model that settles grammar, set 'chooser'.",
            )

    def on_paths(self, paths: Sequence[Path]) -> Batch:
        """A file that is named must be readable; one found in a folder is skipped if it is not."""
        batch = Batch()
        seen: set[Path] = set()
        for given in paths:
            is_folder = given.is_dir()
            for path in self._documents_in(given, batch) if is_folder else [given]:
                if path.resolve() in seen:
                    continue
                seen.add(path.resolve())
                try:
                    raw = _read(path)
                    document = documents.open_document(raw, str(path), self.column, self.format)
                except EvenhandError as error:
                    if not is_folder:
                        raise
                    batch.skipped[str(path)] = error.cause
                    continue
                batch.files.append(self._rewritten(document, raw, str(path), path.parent))
        return batch

    def on_bytes(self, raw: bytes) -> Batch:
        """Standard input, under the project settings of the current folder."""
        if len(raw) > MAX_FILE_BYTES:
            raise _too_large("The input")
        document = documents.open_document(raw, STANDARD_INPUT, self.column, self.format)
        return Batch([self._rewritten(document, raw, STANDARD_INPUT, Path.cwd())])

    def rewriter(self, project: Mapping[str, Any]) -> Rewriter:
        settings = RewriteSettings.from_values({**project, **self.values})
        loading = ModelSettings.build(self.values)
        if self.mitigation is not None or "chooser" not in self.values:
            # These hold only for a model that the caller named, never for a project file's.
            loading = loading.model_copy(update={"revision": None, "trust_remote_code": False})
        return Rewriter(settings, self._learned, loading=loading, checking=self.checking)

    def _rewritten(self, document: Document, raw: bytes, name: str, folder: Path) -> FileRewrite:
        rewriter = self.rewriter(self._projects.nearest(folder)[1])
        return FileRewrite(name, raw, document.is_text, rewrite_document(document, rewriter))

    def _documents_in(self, folder: Path, batch: Batch) -> Iterator[Path]:
        for path, problem in folders.walk(folder):
            root, project = self._projects.nearest(path.parent)
            excluded = RewriteSettings.from_values({**project, **self.values}).exclude
            base = folder if "exclude" in self.values else root
            if folders.patterns(excluded).match_file(os.path.relpath(path, base)):
                continue
            if problem:
                batch.skipped[str(path)] = problem
            elif documents.is_document(path, self.column):
                yield path
            else:
                batch.other_kinds.append(str(path))

    @cached_property
    def _learned(self) -> TextGenerator | None:
        if self.mitigation is None:
            return None
        from evenhand.mitigation.mitigation import Mitigation
        from evenhand.models.local.backbone import Backbone

        mitigation = Mitigation.load(self.mitigation)
        manifest, own = mitigation.manifest, _LearnedSettings.build(self.values)
        if manifest.method != "rewrite_lora":
            raise EvenhandError(
                f"{self.mitigation} was made by '{manifest.method}', which does not rewrite text.",
                "Give a folder from `evenhand debias MODEL --method rewrite_lora`.",
            )
        pinned = {} if own.model else {"revision": manifest.revision}
        loading = ModelSettings.build({**pinned, **self.values})
        backbone = Backbone.load(own.model or manifest.base_model, loading)
        return mitigation.on(backbone, other_base=own.other_base)


def _read(path: Path) -> bytes:
    if path.exists() and not path.is_file():
        with path.open("rb") as stream:  # A pipe has no size to check beforehand.
            raw = stream.read(MAX_FILE_BYTES + 1)
        if len(raw) > MAX_FILE_BYTES:
            raise _too_large(str(path))
        return raw
    return read_bytes(path, MAX_FILE_BYTES)


def _too_large(name: str) -> EvenhandError:
    return EvenhandError(
        f"{name} is larger than the limit of {MAX_FILE_BYTES >> 20} MB.", "Split it."
    )
