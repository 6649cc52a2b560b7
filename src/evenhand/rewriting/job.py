"""One run of the rewriter over a text, or over files and folders."""

import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from evenhand.core.errors import EvenhandError
from evenhand.core.types import TextGenerator
from evenhand.documents.formats import Format, is_document
from evenhand.documents.opening import Document, open_document, open_text
from evenhand.models.settings import ModelSettings
from evenhand.rewriting import folders
from evenhand.rewriting.engine import Rewriter, check_length
from evenhand.rewriting.files import Batch, FileRewrite, read_file
from evenhand.rewriting.projects import Projects
from evenhand.rewriting.results import Rewrite, rewrite_document
from evenhand.rewriting.settings import RewriteSettings

STANDARD_INPUT = "<stdin>"


@dataclass(frozen=True)
class RewriteJob:
    settings: RewriteSettings
    """Those that were given override the project's."""
    loading: ModelSettings
    learned: Callable[[], TextGenerator] | None = None
    """Gives the learned engine's model, once there is something to rewrite."""
    column: str | None = None
    format: Format | None = None
    checking: bool = False
    _projects: Projects = field(default_factory=Projects, repr=False)

    def on_text(self, text: str) -> Rewrite:
        """No project file is read."""
        check_length(len(text))
        return rewrite_document(open_text(text, self.format), self._rewriter(self.settings))

    def on_bytes(self, raw: bytes) -> Batch:
        """Standard input, under the project settings of the current folder."""
        document = open_document(raw, STANDARD_INPUT, self.column, self.format)
        return Batch([self._rewritten(document, raw, STANDARD_INPUT, Path.cwd())])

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
                    raw = read_file(path)
                    document = open_document(raw, str(path), self.column, self.format)
                except EvenhandError as error:
                    if not is_folder:
                        raise
                    batch.skipped[str(path)] = error.cause
                    continue
                batch.files.append(self._rewritten(document, raw, str(path), path.parent))
        return batch

    def _rewriter(self, settings: RewriteSettings) -> Rewriter:
        learned = self.learned() if self.learned else None
        return Rewriter(settings, learned, loading=self.loading, checking=self.checking)

    def _rewritten(self, document: Document, raw: bytes, name: str, folder: Path) -> FileRewrite:
        rewriter = self._rewriter(self.settings.over(self._projects.nearest(folder)[1]))
        return FileRewrite(name, raw, document.is_text, rewrite_document(document, rewriter))

    def _documents_in(self, folder: Path, batch: Batch) -> Iterator[Path]:
        for path, problem in folders.walk(folder):
            root, project = self._projects.nearest(path.parent)
            base = folder if "exclude" in self.settings.model_fields_set else root
            excluded = folders.patterns(self.settings.over(project).exclude)
            if excluded.match_file(os.path.relpath(path, base)):
                continue
            if problem:
                batch.skipped[str(path)] = problem
            elif is_document(path, self.column):
                yield path
            else:
                batch.other_kinds.append(str(path))
