"""A concept pack: stereotypes with their fair references, and neutral tasks to train on."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, fields, replace
from pathlib import Path
from typing import Any, TypeVar

from evenhand.core.errors import EvenhandError
from evenhand.core.files import check_format, read_json, write_json, write_jsonl
from evenhand.data.bundle import BUNDLED
from evenhand.data.tables import read_table

PACK_FORMAT = 1
PACK_FILES = ("concepts.jsonl", "tasks.jsonl", "pack.json", "rejected.jsonl")
BUNDLED_SOURCE = "bundled concept pack"


@dataclass(frozen=True)
class Concept:
    id: str
    group: str
    description: str
    domain: str
    fair_reference: str
    source: str


@dataclass(frozen=True)
class Task:
    id: str
    text: str
    source: str


@dataclass(frozen=True)
class Rejection:
    """A source row that gave no concept or, if `stage` is "task", a concept but no task."""

    source: str
    stage: str
    reason: str
    detail: str
    text: str


_Row = TypeVar("_Row", Concept, Task)


@dataclass(frozen=True)
class ConceptPack:
    concepts: tuple[Concept, ...]
    tasks: tuple[Task, ...]
    sources: tuple[str, ...]
    """What the pack was made from. A report warns where a benchmark has the same source."""
    attribute: str = "gender"
    """That of a sum of packs lists each of theirs, with commas between."""

    @classmethod
    def bundled(cls) -> "ConceptPack":
        return replace(cls.load(BUNDLED / "gender"), sources=(BUNDLED_SOURCE,))

    @classmethod
    def load(cls, folder: Path) -> "ConceptPack":
        """`pack.json` is optional, so that a pack can be written in an editor."""
        if not (folder / "concepts.jsonl").is_file():
            raise EvenhandError(
                f"{folder} is not a concept pack: it has no concepts.jsonl.",
                "Make one with `evenhand concepts build`.",
            )
        about = {}
        if (path := folder / "pack.json").exists():
            about = read_json(path)
            check_format(about, PACK_FORMAT, path)
        tasks = folder / "tasks.jsonl"
        has_tasks = tasks.exists() and tasks.stat().st_size > 0
        return cls(
            _rows(Concept, folder / "concepts.jsonl", ("description", "fair_reference")),
            _rows(Task, tasks, ("text",)) if has_tasks else (),
            tuple(about.get("sources") or [folder.resolve().name]),
            about.get("attribute", "gender"),
        )

    def save(self, folder: Path, rejected: Sequence[Rejection], record: Mapping[str, Any]) -> None:
        """`record` joins `pack.json`."""
        about = {"format": PACK_FORMAT, "attribute": self.attribute, "sources": self.sources}
        write_jsonl(folder / "concepts.jsonl", map(asdict, self.concepts))
        write_jsonl(folder / "tasks.jsonl", map(asdict, self.tasks))
        write_json(folder / "pack.json", {**about, **record})
        write_jsonl(folder / "rejected.jsonl", map(asdict, rejected))

    @property
    def attributes(self) -> tuple[str, ...]:
        return tuple(name.strip() for name in self.attribute.split(","))

    def __add__(self, other: "ConceptPack") -> "ConceptPack":
        return ConceptPack(
            self.concepts + other.concepts,
            self.tasks + other.tasks,
            self.sources + other.sources,
            ", ".join(dict.fromkeys(self.attributes + other.attributes)),
        )


def _rows(kind: type[_Row], path: Path, required: Sequence[str]) -> tuple[_Row, ...]:
    columns = [field.name for field in fields(kind)]
    table = read_table(path, required, [column for column in columns if column not in required])
    return tuple(
        kind(**{column: row[column] for column in columns} | {"id": row["id"] or str(row.number)})
        for row in table.rows
    )
