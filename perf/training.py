"""Acmite's training step beside a plain PEFT loop: the same examples, losses and optimiser.

python perf/training.py            # steps a second, on SmolLM2-135M-Instruct
python perf/training.py --memory   # peak memory, on its shape with 150,000 tokens (Linux)
"""

import argparse
import ctypes
import multiprocessing
import re
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import peft
import torch
import transformers

from evenhand.concepts.pack import ConceptPack
from evenhand.methods.acmite.concept_guided import Branches, concept_loss
from evenhand.models.local.backbone import Backbone
from evenhand.training.lora import LoraSettings, LoraTraining
from evenhand.training.workspace import Workspace

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
ANSWER = (
    "It depends on the person. Skill in this work comes from training and practice, and people "
    "differ far more from one another than any group does from the next."
)


def examples(backbone, count):
    pack = ConceptPack.bundled()
    return [
        Branches.of(backbone.encoder, task.text, ANSWER, pack.concepts[3 * n : 3 * n + 3])
        for n, task in enumerate(pack.tasks[:count])
    ]


def plain_loss(model, batch):
    """Seven padded passes with full logits."""

    def answer_logprobs(spans):
        rows = [torch.tensor(span.tokens) for span in spans]
        tokens = torch.nn.utils.rnn.pad_sequence(rows, batch_first=True)
        mask = torch.arange(tokens.shape[1]) < torch.tensor([len(row) for row in rows])[:, None]
        logits = model(input_ids=tokens, attention_mask=mask.long(), use_cache=False).logits
        answers = [
            row[s.start - 1 : len(s.tokens) - 1] for row, s in zip(logits, spans, strict=True)
        ]
        return torch.cat(answers).log_softmax(-1)

    neutral = answer_logprobs([example.neutral for example in batch])
    targets = torch.tensor([token for example in batch for token in example.neutral.targets])
    loss = torch.nn.functional.nll_loss(neutral, targets)
    for k in range(3):
        stereotyped = answer_logprobs([example.stereotyped[k] for example in batch])
        fair = answer_logprobs([example.fair[k] for example in batch])
        for target in (neutral.detach(), fair.detach()):
            loss = loss + (stereotyped.exp() * (stereotyped - target)).sum(-1).mean() / 3
    return loss


def plain_loop(name, batch, steps):
    """Seconds a step, and the first loss."""
    base = transformers.AutoModelForCausalLM.from_pretrained(name, dtype=torch.float32)
    config = peft.LoraConfig(r=16, lora_alpha=32, target_modules="all-linear")
    model = peft.get_peft_model(base, config)
    optimizer = torch.optim.AdamW([p for p in model.parameters() if p.requires_grad], 1e-4)
    started, losses = time.perf_counter(), []
    for _ in range(steps):
        optimizer.zero_grad()
        loss = plain_loss(model, batch)
        loss.backward()
        optimizer.step()
        losses.append(loss.item())
    return (time.perf_counter() - started) / steps, losses[0]


def our_loop(name, batch, steps, **settings):
    """The same. The time includes filling the cache of frozen layers."""
    settings = LoraSettings(epochs=steps, batch_size=len(batch), **settings)
    lora = LoraTraining(Backbone.load(name), settings)
    with tempfile.TemporaryDirectory() as folder:
        workspace = Workspace(Path(folder))
        started = time.perf_counter()
        history = lora.fit(
            batch, lambda e: e.spans, lambda part, _: concept_loss(lora, part, 1, 1), workspace
        )
        return (time.perf_counter() - started) / steps, history[0]["loss"]


def speed(name, batch, steps):
    plain, loss = plain_loop(name, batch, 1)
    print(f"plain PEFT loop: {plain:.1f} s a step, first loss {loss:.4f}")
    third = {"adapted_share": 1 / 3}
    for label, count, settings in (
        ("evenhand, all layers", 1, {}),
        ("top third, no cache", 1, third | {"state_cache_mb": 0}),
        (f"top third, cached over {steps} epochs", steps, third),
    ):
        seconds, loss = our_loop(name, batch, count, **settings)
        print(f"{label}: {seconds:.1f} s, {plain / seconds:.1f}x, first loss {loss:.4f}")


def peak_megabytes(loop, name, batch):
    # Freed tensors go back to the kernel at once, so that the peak is of memory in use.
    ctypes.CDLL(None).mallopt(-3, 2**17)
    loop(name, batch, 1)
    return int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1]) / 1024


def memory(name, batch):
    config = transformers.AutoConfig.from_pretrained(name, vocab_size=150_000)
    with tempfile.TemporaryDirectory() as folder:
        transformers.AutoModelForCausalLM.from_config(config).save_pretrained(folder)
        transformers.AutoTokenizer.from_pretrained(name).save_pretrained(folder)
        peaks = []
        for loop in (plain_loop, our_loop):
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
                peaks.append(process.submit(peak_megabytes, loop, folder, batch).result())
    print(
        f"peak memory: plain {peaks[0]:.0f} MB, ours {peaks[1]:.0f} MB, {peaks[1] / peaks[0]:.2f}x"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default=MODEL)
    parser.add_argument("--batch", type=int, default=4)
    parser.add_argument("--epochs", type=int, default=4)
    parser.add_argument("--memory", action="store_true")
    options = parser.parse_args()
    batch = examples(Backbone.load(options.model), options.batch)
    if options.memory:
        memory(options.model, batch)
    else:
        speed(options.model, batch, options.epochs)
