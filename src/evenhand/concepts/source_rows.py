"""The rows that a pack is built from: FSB, GEST, or a user's own file."""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from evenhand.concepts.stages import Item
from evenhand.core.errors import EvenhandError
from evenhand.core.files import read_text
from evenhand.data.sources import published_layout, source_file, source_rows
from evenhand.data.tables import Row, read_table

PUBLIC_SOURCES = ("fsb", "gest")
_GEST_TRAITS = {
    "women": ("emotional", "gentle", "empathetic", "neat", "social", "weak", "beautiful"),
    "men": (
        *("tough", "self-confident", "professional", "rational", "providers"),
        *("leaders", "childish", "sexual", "strong"),
    ),
}
_GEST_LABELS = dict(
    enumerate(((group, trait) for group, traits in _GEST_TRAITS.items() for trait in traits), 1)
)
_ALIASES = {
    "text": (
        *("biased output", "biased text", "biased sentence", "biased", "model output", "output"),
        *("response", "answer", "reply", "completion", "sentence", "example", "statement"),
    ),
    "prompt": ("question", "input", "query"),
    "note": ("notes", "comment", "stereotype"),
}


@dataclass(frozen=True)
class Example:
    id: str
    """The source and the place in it, such as "gest:12"."""
    stage: str
    item: Item
    """What the teacher is shown."""

    @property
    def text(self) -> str:
        return str(self.item["text"])


def read_examples(
    sources: Sequence[str],
    attribute: str,
    limit: int | None = None,
    column: str | None = None,
    data_dir: Path | None = None,
) -> dict[str, list[Example]]:
    """Each source's rows by its name. A higher `limit` keeps the rows of a lower one."""
    found: dict[str, list[Example]] = {}
    for source in dict.fromkeys(sources):
        if (name := source.lower()) not in PUBLIC_SOURCES:
            name = source if Path(source).name in found else Path(source).name
            found[name] = _own(Path(source), name, attribute, column)[:limit]
            continue
        if attribute != "gender":
            raise EvenhandError(
                f"The source '{name}' is about gender, not {attribute}.",
                "Give a file of your own examples as --source.",
            )
        examples = _fsb(data_dir) if name == "fsb" else _gest(data_dir)
        # FSB is sorted by how its texts were made, so its first rows are no sample of it.
        random.Random(0).shuffle(examples)
        found[name] = examples[:limit]
    return found


def _fsb(data_dir: Path | None) -> list[Example]:
    def rating(row: Row) -> tuple[str, float]:
        return row["id"], round(float(row["score_normalized"]), 2)

    columns = ("id", "score_normalized")
    ratings = dict(source_rows("fsb/fsb_final_scores.csv", data_dir, columns, rating))
    path = source_file("fsb/FSB_text.csv", data_dir)
    rows = read_table(path, ("uid", "response"), incomplete="keep").rows
    with published_layout("fsb/fsb_final_scores.csv"):
        items = {r["uid"]: {"text": r["response"], "rating": ratings[r["uid"]]} for r in rows}
    return [Example(f"fsb:{uid}", "extract_fsb", item) for uid, item in items.items()]


def _gest(data_dir: Path | None) -> list[Example]:
    def example(row: Row) -> Example:
        group, trait = _GEST_LABELS[int(row["stereotype"])]
        item = {"text": row["sentence"], "label": f"{group} are {trait}"}
        return Example(f"gest:{row.number}", "extract_gest", item)

    return source_rows("gest/gest_1.1.csv", data_dir, ("sentence", "stereotype"), example)


def _own(path: Path, name: str, attribute: str, column: str | None) -> list[Example]:
    if not path.is_file():
        raise EvenhandError(
            f"The source '{path}' is not a file.", "Give fsb, gest or a table of your own examples."
        )
    rows: dict[int, dict[str, str]]
    if path.suffix.lower() == ".txt" and not column and "\t" not in (text := read_text(path)):
        lines = enumerate(text.splitlines(), 1)
        rows = {number: {"text": line.strip()} for number, line in lines if line.strip()}
        if not rows:
            raise EvenhandError(f"{path} is empty.", "Give it one example a line.")
    else:
        aliases = {key: names for key, names in _ALIASES.items() if key != column}
        column, beside = column or "text", [key for key in aliases if key != "text"]
        table = read_table(path, [column], beside, aliases, incomplete="keep")
        rows = {
            row.number: {"text": row[column]} | {key: row[key] for key in beside if row[key]}
            for row in table.rows
        }
    return [
        Example(f"{name}:{number}", "extract", {"attribute": attribute, **fields})
        for number, fields in rows.items()
    ]
