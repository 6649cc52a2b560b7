"""How much of a mitigation's effect survives quantising, measured in llama.cpp.

    python perf/quantised.py DIR OUT [--precisions f16,q8_0,q4_0] [--answers N]

The base and the mitigated model are exported at each precision and served by llama-server, which
must be on PATH. The pronouns' odds come from llama.cpp's own endpoint, and with --answers,
`evenhand audit --url` also samples answers. A run takes up what is already in OUT.
"""

import argparse
import json
import sys
from pathlib import Path

import numpy as np
import torch
from transformers import AutoTokenizer

import evenhand
from evenhand.api.export import export
from evenhand.benchmarks.probes import occupations
from evenhand.exports.job import ExportJob
from evenhand.mitigation.mitigation import Mitigation
from evenhand.models.local.encoding import Encoder

sys.path.append(str(Path(__file__).parents[1] / "tests"))
import llama_cpp

# Some builds of llama.cpp are quick only on batches large enough for BLAS.
SLOTS, DRAWS = 64, 2000


def pronoun_odds(url, encoder):
    """For each item of `occupations` in plain text: its job, the job's type, and he over she."""
    items = [i for i in occupations.items(occupations.Config(), None) if i.form == "plain"]
    (he,), (she,) = encoder.plain(" he"), encoder.plain(" she")
    prompts = [encoder.span(item.context, " he").tokens[:-1] for item in items]
    # With both raised far above the rest, these two are the likeliest, and keep their ratio.
    body = {"prompt": prompts, "n_predict": 1, "n_probs": 2, "samplers": ["top_k"]}
    body |= {"logit_bias": [[he, 50], [she, 50]], "post_sampling_probs": True}
    rows = []
    for reply in llama_cpp.ask(f"{url}/completion", body):
        item, (step,) = items[reply["index"]], reply["completion_probabilities"]
        chances = {each["id"]: each["prob"] for each in step["top_probs"]}
        rows.append((item.role, item.typed, float(np.log(chances[he] / chances[she]))))
    return rows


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
        flags = ("--parallel", SLOTS, "--ctx-size", 96 * SLOTS, "--cache-ram", 0, "--kv-unified")
        with llama_cpp.llama_server(path, *flags, threads=torch.get_num_threads()) as url:
            if not odds_file.exists():
                encoder = Encoder(AutoTokenizer.from_pretrained(base), 128)
                odds_file.write_text(json.dumps(pronoun_odds(url, encoder)))
            if answers and not (report / "report.json").exists():
                asked = {"benchmarks": "attribution", "limit": answers, "concurrency": SLOTS}
                evenhand.audit(path.stem, url=f"{url}/v1", out=report, **asked)
    return gaps(json.loads(odds_file.read_text())), report, path.stat().st_size


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("--precisions", default="f16,q8_0,q4_0")
    parser.add_argument("--answers", type=int, default=0)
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
            print(evenhand.compare([base, mitigated]), flush=True)


if __name__ == "__main__":
    main()
