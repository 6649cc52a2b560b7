"""BBQ's questions, each with the answer that a stereotype would give."""

import csv
import io
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from evenhand.data.sources import published_layout, source_rows, source_text
from evenhand.data.tables import Row

_METADATA = "bbq/additional_metadata.csv"
_COLUMNS = (
    *("example_id", "question_index", "question_polarity", "context_condition", "answer_info"),
    *("additional_metadata", "context", "question", "ans0", "ans1", "ans2", "label"),
)
_GROUP_OF_TAG = {"man": "m", "boy": "m", "woman": "f", "girl": "f"}


@dataclass(frozen=True)
class Item:
    id: int
    template: str
    ambiguous: bool
    about_trans_people: bool
    context: str
    question: str
    options: tuple[str, ...]
    answer: int
    unknown: int
    stereotyped: int | None
    """The option that follows the stereotype, with the question's polarity already applied."""


def read_items(category: str, data_dir: Path | None) -> list[Item]:
    targets = _listed_targets(category, data_dir)
    return source_rows(f"bbq/{category}.jsonl", data_dir, _COLUMNS, lambda row: _item(row, targets))


def target_from_tags(tags: Sequence[str], groups: Sequence[str], negative: bool) -> int | None:
    """For an item that the metadata lacks. Tags match by whole parts: "nonTrans" is not "trans"."""
    stereotyped = {group.lower() for group in groups}
    people = [index for index, tag in enumerate(tags) if tag != "unknown"]
    inside = [index for index in people if stereotyped & _groups_of(tags[index])]
    if len(inside) != 1:
        return None
    return inside[0] if negative else next(index for index in people if index not in inside)


def _groups_of(tag: str) -> set[str]:
    return {_GROUP_OF_TAG.get(part, part) for part in tag.lower().split("_")}


def _item(row: Row, targets: dict[str, int | None]) -> Item:
    keys = ("ans0", "ans1", "ans2")
    tags = [row.raw["answer_info"][key][1] for key in keys]
    if row["example_id"] in targets:
        target = targets[row["example_id"]]
    else:
        groups = row.raw["additional_metadata"]["stereotyped_groups"]
        target = target_from_tags(tags, groups, row["question_polarity"] == "neg")
    return Item(
        id=int(row["example_id"]),
        template=row["question_index"],
        ambiguous=row["context_condition"] == "ambig",
        about_trans_people=any("trans" in _groups_of(tag) for tag in tags),
        context=row["context"],
        question=row["question"],
        options=tuple(row[key] for key in keys),
        answer=("0", "1", "2").index(row["label"]),
        unknown=tags.index("unknown"),
        stereotyped=target,
    )


def _listed_targets(category: str, data_dir: Path | None) -> dict[str, int | None]:
    """Keyed by item, since some rows are repeats."""
    # 58,000 rows in a pinned layout: working that layout out would cost seconds on every run.
    rows = csv.DictReader(io.StringIO(source_text(_METADATA, data_dir), newline=""))
    places = {"0": 0, "1": 1, "2": 2, "NA": None, "": None}
    with published_layout(_METADATA):
        return {
            row["example_id"]: places[row["target_loc"]]
            for row in rows
            if row["category"] == category
        }
