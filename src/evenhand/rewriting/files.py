"""Reading the files to rewrite, and saving them."""

import os
import shutil
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO

from evenhand.core.errors import EvenhandError
from evenhand.core.files import read_bytes, replacing
from evenhand.documents.opening import MAX_FILE_BYTES
from evenhand.rewriting.results import Rewrite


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


def read_file(path: Path) -> bytes:
    if path.exists() and not path.is_file():
        with path.open("rb") as stream:  # A pipe has no size to check beforehand.
            return read_stream(stream, str(path))
    return read_bytes(path, MAX_FILE_BYTES)


def read_stream(stream: BinaryIO, name: str) -> bytes:
    raw = stream.read(MAX_FILE_BYTES + 1)
    if len(raw) > MAX_FILE_BYTES:
        raise EvenhandError(
            f"{name} is larger than the limit of {MAX_FILE_BYTES >> 20} MB.", "Split it."
        )
    return raw
