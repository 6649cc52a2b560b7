"""A durable key-value store for results that are costly to compute again."""

import errno
import json
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from evenhand.core.errors import EvenhandError, first_line


class Store:
    """JSON values in SQLite: safe across threads and processes, and after a kill."""

    def __init__(self, path: Path) -> None:
        self.path = path
        with self._transaction() as database:
            database.execute(
                "CREATE TABLE IF NOT EXISTS results (key TEXT PRIMARY KEY, value TEXT)"
            )

    def get(self, keys: Iterable[str], parse: Callable[[str], Any] = json.loads) -> dict[str, Any]:
        """The values of those keys that are stored. A ValueError from `parse` means damage."""
        with self._transaction() as database:
            query = "SELECT key, value FROM results WHERE key = ?"
            rows = (database.execute(query, (key,)).fetchone() for key in keys)
            return {row[0]: parse(str(row[1])) for row in rows if row}

    def put(self, values: Mapping[str, Any]) -> None:
        rows = [(key, json.dumps(value)) for key, value in values.items()]
        with self._transaction() as database:
            database.executemany("INSERT OR REPLACE INTO results VALUES (?, ?)", rows)

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with closing(sqlite3.connect(self.path, timeout=60)) as database, database:
                yield database
        except (sqlite3.DatabaseError, OSError, ValueError) as error:
            cause, remedy = _diagnosis(error)
            raise EvenhandError(
                f"Cannot use the saved results in {self.path}: {cause}.", remedy
            ) from None


def _diagnosis(error: Exception) -> tuple[str, str]:
    code = getattr(error, "sqlite_errorname", "")
    if code == "SQLITE_FULL" or getattr(error, "errno", None) == errno.ENOSPC:
        return "the disk is full", "Free some space and run again."
    if code == "SQLITE_BUSY":
        return "another program has it locked", "Wait for that one, and run again."
    if isinstance(error, OSError) or code.startswith(("SQLITE_READONLY", "SQLITE_CANTOPEN")):
        return (
            "it or its folder is read-only, or cannot be made",
            "Make it writable. EVENHAND_CACHE_DIR moves the cache.",
        )
    return f"it is damaged ({first_line(error)})", "Delete it: its results are computed again."
