"""Time `evenhand rewrite --check` on prose of one size and of ten times that size.

    python perf/rewrite.py [MEGABYTES]

The prose is the bundled concepts and rewriting pairs, which hold far more findings than most text.
"""

import random
import sys
import textwrap
import time

from evenhand.api.rewrite import rewrite_job
from evenhand.data.bundle import bundled_rows
from evenhand.methods.rewrite_lora.method import bundled


def prose(size: int) -> bytes:
    sentences = [source for source, _ in bundled().items]
    sentences += [row["fair_reference"] for row in bundled_rows("gender/concepts.jsonl")]
    shuffler = random.Random(0)
    paragraphs = [textwrap.fill(" ".join(shuffler.sample(sentences, 6)), 80) for _ in range(200)]
    block = ("\n\n".join(paragraphs) + "\n\n").encode()
    return block * max(1, round(size / len(block)))


def seconds(raw: bytes) -> tuple[float, int]:
    started = time.process_time()
    (file,) = rewrite_job({}, format="markdown", checking=True).on_bytes(raw).files
    return time.process_time() - started, len(file.result.edits) + len(file.result.flags)


def main() -> None:
    size = int(float(sys.argv[1]) * 1e6) if len(sys.argv) > 1 else 10**6
    seconds(prose(1))
    small = prose(size)
    times = []
    for raw in (small, small * 10):
        taken, findings = seconds(raw)
        times.append(taken)
        print(f"{len(raw) / 1e6:5.2f} MB: {taken:6.2f} s of CPU, {findings:,} findings")
    print(f"ratio: {times[1] / times[0]:.1f}")


if __name__ == "__main__":
    main()
