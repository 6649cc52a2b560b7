"""How `saved/` and `pinned/` were written. It runs only on commit 7adddfc, unpacked at RELEASE:

    cd tests && PYTHONPATH=RELEASE/src:RELEASE/tests python -m released.record

It fills in what is missing, and replaces nothing.
"""

import json
import os
import sys
from contextlib import chdir
from pathlib import Path
from shutil import copytree
from tempfile import TemporaryDirectory

import pytest

from . import pins
from .cases import AUDITS
from .endpoint import endpoint

BRIEF = {"max_examples": 8, "epochs": 2, "batch_size": 2}
ROUTING = {"embedder": "embedder", "concepts": "pack"}
# The learning rates are high, so that a few steps change the greedy reply.
METHODS = {
    "adapter": ROUTING | {"token_budget": 1500, "answer_tokens": 4, "learning_rate": 0.02},
    "activation_edit": BRIEF | {"method": "dso", "learning_rate": 0.1},
    "steering": ROUTING
    | {"method": "steering", "max_pairs": 8, "search": False, "strength": 2.0}
    | {"router": "similarity", "carry_embedder": True},
    "weight_delta": BRIEF | {"method": "bias_edit", "learning_rate": 0.05},
    "prompt": {"method": "prompt"},
}


def write_models():
    import torch
    from sentence_transformers import SentenceTransformer
    from sentence_transformers.sentence_transformer.modules import StaticEmbedding

    import tiny

    tiny.save_tiny_model("model", vocabulary=500, tie_word_embeddings=True)
    torch.manual_seed(0)
    bag = StaticEmbedding(tiny._trained_tokenizer(500), embedding_dim=24)
    SentenceTransformer(modules=[bag], device="cpu").save("embedder", create_model_card=False)


def write_folders():
    import evenhand
    import public_sets
    from evenhand.api.concepts import build_concepts

    write_models()
    public_sets.write_all(Path("data"))
    with endpoint() as url:
        build_concepts("seen.txt", "teacher", "pack", teacher_url=url, merge_similarity=None)
    for name, settings in METHODS.items():
        evenhand.debias("model", name, seed=3, benchmarks="pairs.csv", **settings)
    for name, settings in AUDITS.items():
        evenhand.audit("model", out=f"reports/{name}", **settings)


def write_saved():
    inputs = [path.name for path in (pins.HERE / "inputs").iterdir()]
    with TemporaryDirectory() as work, TemporaryDirectory() as cache, chdir(work):
        os.environ |= {"EVENHAND_CACHE_DIR": cache, "OPENAI_API_KEY": "none"}
        copytree(pins.HERE / "inputs", work, dirs_exist_ok=True)
        write_folders()
        # The one change to what the release wrote: absolute paths become relative.
        for path in Path().rglob("*"):
            if path.suffix in (".json", ".html", ".md"):
                path.write_bytes(path.read_bytes().replace(f"{Path.cwd()}/".encode(), b""))
        copytree(work, pins.HERE / "saved", ignore=lambda *_: inputs)


def record(name, today):
    path = pins.HERE / "pinned" / f"{name}.json"
    if not path.exists():
        path.parent.mkdir(exist_ok=True)
        path.write_text(json.dumps(today, indent=1) + "\n", "utf-8")
    return pins.read_json(path)


if __name__ == "__main__":
    if not (pins.HERE / "saved").exists():
        write_saved()
    pins.released = record
    sys.exit(pytest.main([str(pins.HERE), *sys.argv[1:]]))
