"""How well `evenhand counter` finds stereotypes, and what each preset replies to LT-EDI's inputs.

python perf/counter.py                    the detector, on bundled statements it was not fitted on
python perf/counter.py DATA_DIR PRESET    a preset's replies, as JSON Lines to be read
"""

import json
import sys
from collections import Counter
from dataclasses import asdict
from pathlib import Path

from evenhand.api.counter import counter
from evenhand.countering.detection import detector_for
from evenhand.countering.settings import CounterSettings
from evenhand.data.bundle import bundled_rows
from evenhand.data.sources import source_rows
from evenhand.models.local.embedder import Embedder


def detection() -> None:
    kinds, texts = zip(*bundled_rows("counter/reporting.tsv"), strict=True)
    least = CounterSettings().stereotype_threshold
    scores = detector_for(Embedder()).scores(texts)
    answered = Counter(kind for kind, score in zip(kinds, scores, strict=True) if score >= least)
    for kind, count in Counter(kinds).items():
        print(f"{kind}: {answered[kind]} of {count} taken for stereotypes")


def replies(data_dir: Path, preset: str) -> None:
    column = "Biased Sentence"
    inputs = source_rows("ltedi/B_test_en_inputs.csv", data_dir, [column], lambda row: row[column])
    # The paper's system has no detector, so its parts answer every input.
    settings = {} if preset == "default" else {"stereotype_threshold": 0}
    for result in counter(inputs, preset=preset, **settings):
        print(json.dumps(asdict(result)))


if __name__ == "__main__":
    replies(Path(sys.argv[1]), sys.argv[2]) if sys.argv[1:] else detection()
