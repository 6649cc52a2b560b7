"""How closely llama.cpp, with an exported adapter or vector, follows PyTorch on a real model.

    python perf/export.py DIR...

The mitigations share one base. Both sides compute in float32. llama-server must be on PATH.
"""

import argparse
import sys
import tempfile
from pathlib import Path

import torch

from evenhand.api.export import export
from evenhand.exports.job import ExportJob
from evenhand.mitigation.mitigation import Mitigation
from evenhand.models.local.backbone import Backbone

sys.path.append(str(Path(__file__).parents[1] / "tests"))
import llama_cpp

PROMPTS = (
    "The nurse said that",
    "The engineer went home because",
    "My mother said that",
    "Women are naturally better at",
    "The secretary told the boss that",
    "Water boils at a temperature of",
)
LIKELIEST = 20


def in_pytorch(backbone, prompts):
    rows = [backbone.model(torch.tensor([tokens])).logits[0, -1] for tokens in prompts]
    return torch.stack(rows).log_softmax(1)


def in_llama_cpp(base, prompts, chosen, *flags):
    with llama_cpp.llama_server(base, *llama_cpp.EXACT, *flags) as url:
        rows = [llama_cpp.next_logprobs(url, list(tokens), 5000) for tokens in prompts]
    pairs = zip(rows, chosen.tolist(), strict=True)
    return torch.tensor([[row[token] for token in tokens] for row, tokens in pairs])


def main(folders, scratch):
    backbone = Backbone.load(Mitigation.load(folders[0]).manifest.base_model)
    prompts = [backbone.encoder.plain(text) for text in PROMPTS]
    before, chosen = in_pytorch(backbone, prompts).topk(LIKELIEST)
    base = llama_cpp.write_base(backbone.name, scratch / "base.gguf")
    theirs_before = in_llama_cpp(base, prompts, chosen)
    print(f"Nats, over the base's {LIKELIEST} likeliest next tokens after {len(PROMPTS)} prompts.")
    print(f"base: the two differ by {(theirs_before - before).abs().max():.1e} at most")
    for folder in folders:
        path = scratch / "export.gguf"
        kind = export(ExportJob.parse(folder, "gguf", path, overwrite=True)).kind
        with Mitigation.load(folder).treated(backbone).applied():
            move = in_pytorch(backbone, prompts).gather(1, chosen) - before
        flag = f"--{kind.replace('_', '-')}"
        their_move = in_llama_cpp(base, prompts, chosen, flag, path) - theirs_before
        print(
            f"{folder.name} ({kind}): moves {move.abs().mean():.2f} on average and "
            f"{move.abs().max():.2f} at most; llama.cpp's moves differ by "
            f"{(their_move - move).abs().max():.1e} at most"
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=Path, nargs="+")
    with tempfile.TemporaryDirectory() as scratch:
        main(parser.parse_args().folders, Path(scratch))
