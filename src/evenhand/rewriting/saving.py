"""Changing a user's file so that it stays the same file, and a crash leaves nothing behind."""

import os
import shutil
from contextlib import suppress
from pathlib import Path

from evenhand.core.files import replacing


def overwrite(path: Path, content: bytes) -> bool:
    """Keeps the owner, permissions and links. False if that took writing into the file itself."""
    path = path.resolve()
    if path.stat().st_nlink == 1:
        with suppress(PermissionError):  # The owner cannot be kept, or the folder is closed.
            _replace(path, content)
            return True
    with path.open("r+b") as file:
        if hasattr(os, "posix_fallocate") and content:
            os.posix_fallocate(
                file.fileno(), 0, len(content)
            )  # A full disk shows before any change.
        file.write(content)
        file.truncate()
        os.fsync(file.fileno())
    return False


def _replace(path: Path, content: bytes) -> None:
    status = path.stat()
    with replacing(path) as temporary:
        nameless = _nameless_file(path.parent)
        descriptor = nameless or os.open(temporary, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
        made = Path(f"/proc/self/fd/{descriptor}") if nameless else temporary
        with os.fdopen(descriptor, "wb") as file:
            file.write(content)
            file.flush()
            os.fsync(descriptor)
            if (made.stat().st_uid, made.stat().st_gid) != (status.st_uid, status.st_gid):
                os.chown(made, status.st_uid, status.st_gid)
            shutil.copystat(path, made)  # Access lists and extended attributes come too.
            os.utime(made)
            if nameless:
                os.link(made, temporary, src_dir_fd=descriptor)


def _nameless_file(folder: Path) -> int | None:
    """Where the system has them: such a file vanishes with a process that is killed."""
    if not (hasattr(os, "O_TMPFILE") and Path("/proc/self/fd").is_dir()):
        return None
    try:
        return os.open(folder, os.O_TMPFILE | os.O_WRONLY, 0o600)
    except OSError:
        return None
