"""Count what the rewriter does with model-labelled pronouns in public repositories.

    python perf/rewrite_labels.py FOLDER

FOLDER holds each repository of `rewrite_labels.tsv` as OWNER/NAME, at the commit given there.
Every he and she outside code was labelled as generic or not; a place is `line:column`. The four
sets were labelled in turn, and the rules were mended after each, so none is unseen any more.
"""

import csv
import sys
from collections import Counter
from pathlib import Path

from evenhand.api.rewrite import rewrite_job
from evenhand.documents.excerpt import line_starts


def main(folder: str) -> None:
    job, counts = rewrite_job({"chooser": None}), Counter[tuple[str, str]]()
    with Path(__file__).with_suffix(".tsv").open(encoding="utf-8") as table:
        for row in csv.DictReader(table, delimiter="\t"):
            result = job.on_paths([Path(folder, row["repository"], row["path"])]).files[0].result
            lines = line_starts(result.original)
            for line, column in (map(int, place.split(":")) for place in row["places"].split()):
                at = lines[line - 1] + column - 1
                found = (
                    outcome
                    for outcome, changes in (("edited", result.edits), ("flagged", result.flags))
                    if any(change.start <= at < change.end for change in changes)
                )
                counts[row["generic"], next(found, "left")] += 1
    for (generic, outcome), count in sorted(counts.items()):
        print(f"generic: {generic:4}{outcome:8}{count:4}")


if __name__ == "__main__":
    main(sys.argv[1])
