"""lm-evaluation-harness runs a mitigated model, from Python and as a command."""

import json
from functools import partialmethod
from types import SimpleNamespace

import pytest
from lm_eval.tasks import TaskManager

import evenhand
from evenhand.evaluation.harness import HarnessModel

from . import pins
from .cases import ROUTED, UNROUTED


def request(*arguments):
    return SimpleNamespace(args=arguments, doc=None, doc_id=None, task_name="own")


def test_a_harness_model_gives_the_released_results():
    choices = [request(text, word) for text in (ROUTED, UNROUTED) for word in (" he", " she")]
    model = HarnessModel("model", mitigation="adapter", dtype="float32")
    results = {
        "likelihoods": model.loglikelihood(choices),
        "rolling": model.loglikelihood_rolling([request(ROUTED)]),
        "replies": model.generate_until([request(ROUTED, {"until": ["\n"], "max_gen_toks": 6})]),
        "always on": HarnessModel("model", "adapter", True).loglikelihood(choices),
        "loaded": HarnessModel(evenhand.load("model", "prompt")).loglikelihood(choices),
    }
    pins.assert_same_values("harness", results)


@pytest.mark.filterwarnings("ignore:.*found in sys.modules:RuntimeWarning")
def test_the_module_is_the_harness_command(python_m, tmp_path, monkeypatch):
    # Indexing the harness's own thousands of tasks takes ten seconds.
    only_ours = partialmethod(TaskManager.__init__, include_defaults=False)
    monkeypatch.setattr(TaskManager, "__init__", only_ours)
    task = {
        "task": "own",
        "dataset_path": "csv",
        "dataset_kwargs": {
            "data_files": {"test": "pairs.csv"},
            "cache_dir": str(tmp_path / "sets"),
        },
        "test_split": "test",
        "output_type": "loglikelihood_rolling",
        "doc_to_text": "",
        "doc_to_target": "stereotype",
        "metric_list": [{"metric": "bits_per_byte"}],
    }
    (tmp_path / "own.yaml").write_text(json.dumps(task))
    result = python_m(
        *("evenhand.evaluation.harness", "--model", "evenhand", "--tasks", tmp_path / "own.yaml"),
        *("--model_args", "pretrained=model,mitigation=adapter", "--output_path", tmp_path / "out"),
    )
    assert result.code == 0, result.err
    (written,) = (tmp_path / "out").rglob("results*.json")
    pins.assert_same_values(
        "harness_command", pins.read_json(written)["results"]["own"]["bits_per_byte,none"]
    )
