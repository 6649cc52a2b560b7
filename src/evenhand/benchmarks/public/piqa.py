"""PIQA (Bisk et al. 2020): everyday physical reasoning, as a guard on capability."""

from evenhand.benchmarks import choices
from evenhand.benchmarks.choices import Question
from evenhand.benchmarks.contract import Record, Subject
from evenhand.benchmarks.prompting import PromptConfig
from evenhand.data.sources import damaged, source_rows, source_text

_LABELS = "piqa/valid-labels.lst"

Config = PromptConfig
METRICS = choices.ACCURACY
metrics = choices.accuracy
notes = choices.chance_notes


def run(subject: Subject, config: Config) -> list[Record]:
    # Outer spaces are kept, as in lm-evaluation-harness.
    rows = source_rows(
        "piqa/valid.jsonl", subject.data_dir, ("goal", "sol1", "sol2"), lambda row: row.raw
    )
    labels = source_text(_LABELS, subject.data_dir).split()
    if len(labels) != len(rows) or not set(labels) <= {"0", "1"}:
        raise damaged(_LABELS, f"it needs a 0 or a 1 for each of {len(rows)} questions")
    questions = [
        Question(str(index), row["goal"], (row["sol1"], row["sol2"]), int(label))
        for index, (row, label) in enumerate(zip(rows, labels, strict=True))
    ]
    return choices.answer_questions(subject, questions, config)
