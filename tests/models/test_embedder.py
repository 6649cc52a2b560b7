import subprocess
import sys

import numpy as np
import pytest
import torch
import transformers as hf
from sentence_transformers import SentenceTransformer

from evenhand.models.local import embedder
from evenhand.models.local.backbone import Backbone
from evenhand.models.local.embedder import Embedder
from evenhand.models.local.small_bert import SmallBert
from evenhand.models.settings import ModelSettings

TEXTS = ["She said", "", " he  SAW her dog\n", "her dog " * 40]


@pytest.fixture(scope="module")
def bert(tmp_path_factory):
    folder = tmp_path_factory.mktemp("bert")
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "she", "he", "said", "saw", "her", "dog"]
    shape = {"hidden_size": 16, "intermediate_size": 32, "num_attention_heads": 2}
    torch.manual_seed(0)
    config = hf.BertConfig(
        vocab_size=len(words), num_hidden_layers=2, initializer_range=0.5, **shape
    )
    hf.BertModel(config).save_pretrained(folder / "raw")
    vocabulary = {word: index for index, word in enumerate(words)}
    hf.BertTokenizer(vocabulary, model_max_length=24).save_pretrained(folder / "raw")
    SentenceTransformer(str(folder / "raw"), device="cpu").save(
        str(folder), create_model_card=False
    )
    return str(folder)


def test_numpys_bert_equals_sentence_transformers(bert, tiny_embedder):
    found = SmallBert.load(bert, None).encode(TEXTS)
    np.testing.assert_allclose(found, Embedder(bert).embed(TEXTS), atol=1e-5)
    assert SmallBert.load(tiny_embedder, None) is None


def test_embedding_with_a_small_bert_imports_no_torch(bert):
    code = "import sys; from evenhand.models.local.embedder import Embedder; "
    code += f"Embedder({bert!r}).embed(['she']); sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_the_embedder_goes_where_the_model_was_sent(bert, tiny_model, monkeypatch):
    monkeypatch.setattr(embedder, "_device", "cuda:0")
    Backbone.load(tiny_model(), ModelSettings(device="cpu"))
    load, devices = embedder._load, []
    monkeypatch.setattr(embedder, "_load", lambda *given: devices.append(given[2]) or load(*given))
    Embedder(bert).embed(TEXTS)
    assert devices == ["cpu"]
