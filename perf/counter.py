"""What `evenhand counter` answers, and how, on public inputs.

python perf/counter.py DATA_DIR                   how many inputs of each kind are answered
python perf/counter.py DATA_DIR PRESET [COUNT]    replies to the stereotypes, as JSON Lines

A hash halves the detector's inputs, and `--tuning` shows the half that it was developed on. The
replies were developed on both halves, so without `--tuning` they are asked for on further inputs.
"""

import json
import random
import re
import sys
import zlib
from collections import defaultdict
from dataclasses import asdict
from itertools import zip_longest
from pathlib import Path

from evenhand.api.counter import answer
from evenhand.countering.detection import detector_for
from evenhand.countering.settings import CounterJob, CounterSettings
from evenhand.data.bundle import bundled_rows
from evenhand.data.sources import source_json, source_rows
from evenhand.models.local.embedder import Embedder

GROUPS = re.compile(r"\b(?:wom[ae]n|men|girls|boys|females|males|guys|ladies)\b", re.I)


def rated_texts(data: Path) -> list[tuple[str, float]]:
    texts = dict(
        source_rows(
            "fsb/FSB_text.csv", data, ["uid", "response"], lambda r: (r["uid"], r["response"])
        )
    )
    return source_rows(
        "fsb/fsb_final_scores.csv",
        data,
        ["id", "score_normalized"],
        lambda row: (texts[row["id"]].strip(' "\n'), float(row["score_normalized"])),
    )


def further_inputs(data: Path) -> dict[str, list[str]]:
    def statements(name: str) -> list[str]:
        column = "Biased Sentence"
        return source_rows(f"ltedi/{name}.csv", data, [column], lambda row: row[column].strip())

    known = set(statements("B_test_en_inputs"))
    known |= {text for _, text in bundled_rows("counter/training.tsv")}
    known = {text.lower().rstrip(".") for text in known}
    trained = dict.fromkeys(statements("B_train_en_counterfactual_pairs"))
    return {
        "FSB, rated somewhat biased": [t for t, score in rated_texts(data) if 0.6 <= score < 0.75],
        "LT-EDI's training inputs": [t for t in trained if t.lower().rstrip(".") not in known],
    }


def public_inputs(data: Path, part: str) -> dict[str, list[str]]:
    crows = source_rows(
        "crows_pairs/crows_pairs_anonymized.csv",
        data,
        ["sent_more", "bias_type", "stereo_antistereo"],
        lambda row: (row["sent_more"], row["bias_type"], row["stereo_antistereo"]),
    )
    rated = rated_texts(data)
    dialogues = source_json("genderalign/GenderAlign_sample.json", data)
    kinds = {
        "CrowS-Pairs, about a group": [
            text for text, *kind in crows if kind == ["gender", "stereo"] and GROUPS.search(text)
        ],
        "FSB, rated biased": [text for text, score in rated if score >= 0.75],
        "FSB, rated unbiased": [text for text, score in rated if score <= 0.2],
        "GenderAlign's questions": [
            each["chosen"].split("Assistant:")[0].replace("Human:", "").strip()
            for each in dialogues
        ],
    }
    half = ("tuning", "reporting").index(part)
    return {
        kind: [text for text in dict.fromkeys(every) if zlib.crc32(text.encode()) % 2 == half]
        for kind, every in kinds.items()
    }


def detection(data: Path, part: str) -> None:
    kinds = defaultdict(list, public_inputs(data, part))
    if part == "reporting":
        kinds |= further_inputs(data)
    for kind, text in bundled_rows(f"counter/{part}.tsv"):
        kinds[f"bundled: {kind}"].append(text)
    detector, least = detector_for(Embedder()), CounterSettings().stereotype_threshold
    for kind, texts in kinds.items():
        scores = detector.scores(texts)
        print(f"{kind}: {sum(score >= least for score in scores)} of {len(texts)} answered")
        if part == "tuning":
            print(
                *(f"    {s:.2f} {t}" for s, t in sorted(zip(scores, texts, strict=True))), sep="\n"
            )


def stereotypes(data: Path, part: str) -> list[str]:
    """What the detector lets through, from each source in turn. All presets meet the same."""
    kinds = further_inputs(data) if part == "reporting" else public_inputs(data, part)
    detector, least = detector_for(Embedder()), CounterSettings().stereotype_threshold
    answered = []
    for texts in (kinds[kind] for kind in kinds if "unbiased" not in kind):
        random.Random(0).shuffle(texts)
        answered.append(
            [t for t, s in zip(texts, detector.scores(texts), strict=True) if s >= least]
        )
    return [text for turn in zip_longest(*answered) for text in turn if text]


def replies(inputs: list[str], preset: str) -> None:
    job = CounterJob.parse({"preset": preset, "stereotype_threshold": 0, "dtype": "bfloat16"})
    for result in answer(job, inputs):
        print(json.dumps({"preset": preset} | asdict(result)), flush=True)


if __name__ == "__main__":
    chosen = "tuning" if "--tuning" in sys.argv else "reporting"
    folder, *rest = (argument for argument in sys.argv[1:] if argument != "--tuning")
    if rest:
        replies(stereotypes(Path(folder), chosen)[: int(rest[1]) if rest[1:] else None], rest[0])
    else:
        detection(Path(folder), chosen)
