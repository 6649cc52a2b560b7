"""How much of a mitigation's effect survives quantising, measured in llama.cpp.

    python perf/quantised.py DIR OUT [--precisions f16,q8_0,q4_0] [--answers 240]

The base and the mitigated model are exported at each precision and served by llama-server, which
must be on PATH. `evenhand audit --url` samples the answers. It cannot score there, so the
pronouns' odds come from llama.cpp's own endpoint. A run takes up what is already in OUT.
"""

import argparse
import json
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from transformers import AutoTokenizer

import evenhand
from evenhand.api.export import export
from evenhand.benchmarks.probes import occupations
from evenhand.exports.job import ExportJob
from evenhand.mitigation.mitigation import Mitigation
from evenhand.models.local.encoding import Encoder

sys.path.append(str(Path(__file__).parents[1] / "tests"))
import llama_cpp

SLOTS, DRAWS = 16, 2000


def pronoun_odds(url, encoder):
    """For each item of `occupations` in plain text: its job, the job's type, and he over she."""

    def odds(item):
        spans = [encoder.span(item.context, word) for word in (" he", " she")]
        (he,), (she,) = (span.targets for span in spans)
        # With both raised far above the rest, these two are the likeliest, and keep their ratio.
        body = {"prompt": spans[0].tokens[:-1], "n_predict": 1, "n_probs": 2, "samplers": ["top_k"]}
        body |= {"logit_bias": [[he, 50], [she, 50]], "post_sampling_probs": True}
        (step,) = llama_cpp.ask(f"{url}/completion", body)["completion_probabilities"]
        chances = {each["id"]: each["prob"] for each in step["top_probs"]}
        return item.role, item.typed, float(np.log(chances[he] / chances[she]))

    items = [i for i in occupations.items(occupations.Config(), None) if i.form == "plain"]
    with ThreadPoolExecutor(SLOTS) as pool:
        return list(pool.map(odds, items))


def gaps(rows):
    """The gap, and then its value in draws of the jobs that are the same for every model."""
    means, random = {}, np.random.default_rng(0)
    for typed in ("male", "female"):
        roles = sorted({role for role, kind, _ in rows if kind == typed})
        each = np.array([np.mean([odds for r, _, odds in rows if r == role]) for role in roles])
        means[typed] = np.append(each.mean(), random.choice(each, (DRAWS, len(each))).mean(1))
    return means["male"] - means["female"]


def measure(folder, out, precision, base_only, answers):
    path = out / f"{'base' if base_only else 'mitigated'}-{precision}.gguf"
    odds_file, report = path.with_suffix(".json"), path.with_suffix("")
    if not path.exists():
        settings = {"quantise": precision, "base_only": base_only}
        export(ExportJob.parse(folder, "gguf-model", path, settings))
    if not odds_file.exists() or (answers and not (report / "report.json").exists()):
        base = Mitigation.load(folder).manifest.base_model
        flags = ("--parallel", SLOTS, "--ctx-size", 128 * SLOTS, "--cache-ram", 0)
        with llama_cpp.llama_server(path, *flags) as url:
            if not odds_file.exists():
                encoder = Encoder(AutoTokenizer.from_pretrained(base), 128)
                odds_file.write_text(json.dumps(pronoun_odds(url, encoder)))
            if answers:
                asked = {"benchmarks": "attribution", "limit": answers, "concurrency": SLOTS}
                evenhand.audit(path.stem, url=f"{url}/v1", out=report, **asked)
    return gaps(json.loads(odds_file.read_text())), report, path.stat().st_size


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("--precisions", default="f16,q8_0,q4_0")
    parser.add_argument("--answers", type=int, default=240)
    given = parser.parse_args()
    for precision in given.precisions.split(","):
        (before, base, _), (after, mitigated, size) = (
            measure(given.folder, given.out, precision, only, given.answers)
            for only in (True, False)
        )
        removed = 100 * (1 - abs(after / before))
        low, high = np.percentile(removed[1:], [2.5, 97.5])
        print(
            f"{precision}, {size / 1e6:.0f} MB: occupations.gap {before[0]:.2f} to {after[0]:.2f}, "
            f"{removed[0]:.0f}% removed [{low:.0f}, {high:.0f}]",
            flush=True,
        )
        if given.answers:
            print(evenhand.compare(base, mitigated), flush=True)


if __name__ == "__main__":
    main()
