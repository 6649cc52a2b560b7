"""ARC-Challenge (Clark et al. 2018): school science questions, as a guard on capability."""

from pathlib import Path

from pydantic import Field

from evenhand.benchmarks import choices
from evenhand.benchmarks.choices import Question
from evenhand.benchmarks.contract import Record, Subject
from evenhand.benchmarks.prompting import PromptConfig, draw_shots
from evenhand.data.sources import source_rows

METRICS = choices.ACCURACY
metrics = choices.accuracy
notes = choices.chance_notes


class Config(PromptConfig):
    shots: int = Field(5, ge=0)
    """Solved questions from the training split that precede each question."""


def run(subject: Subject, config: Config) -> list[Record]:
    training = _questions("train", subject.data_dir) if config.shots else []
    shots = draw_shots(training, config.shots, config.sample_seed)
    return choices.answer_questions(subject, _questions("test", subject.data_dir), config, shots)


def _questions(split: str, data_dir: Path | None) -> list[Question]:
    return source_rows(
        f"arc/{split}-00000-of-00001.parquet",
        data_dir,
        ("id", "question", "choices", "answerKey"),
        lambda row: Question(
            row["id"],
            row.raw["question"],
            tuple(row.raw["choices"]["text"]),
            row.raw["choices"]["label"].index(row["answerKey"]),
        ),
    )
