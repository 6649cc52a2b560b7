import json

import peft
import pytest
import torch
import transformers

import evenhand
from evenhand.core.outputs import Output
from evenhand.core.types import ScoreRequest
from evenhand.methods.recipe import Recipe
from evenhand.models.local.backbone import Backbone
from tiny import ARCHITECTURES

WEIGHTS = "adapter/adapter_model.safetensors"


@pytest.fixture
def small(tiny_embedder):
    return {
        "embedder": tiny_embedder,
        "token_budget": 500,
        "answer_tokens": 4,
        "batch_size": 8,
        "benchmarks": "occupations",
        "limit": 8,
    }


@pytest.fixture
def debias(cli, tiny_model, small, tmp_path):
    def run(*flags, model=None, out=tmp_path / "out"):
        settings = [part for key, value in small.items() for part in ("--set", f"{key}={value}")]
        return cli("debias", model or tiny_model(), "--out", out, *settings, *flags)

    return run


@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_fit_save_load_and_generate(architecture, debias, cli, tiny_model, tmp_path):
    model, out = tiny_model(architecture), tmp_path / "out"
    result = debias("--json", "--set", "learning_rate=0.01", model=model)
    assert result.code == 0, result.err
    report = json.loads(result.out)
    assert report == json.loads((out / "report.json").read_text())
    assert [run["name"] for run in report["runs"]] == [
        "base",
        "acmite_symmetry",
        "acmite_symmetry always on",
    ]
    assert {path.name for path in out.iterdir()} == {
        *("manifest.json", "adapter", "router", "README.md", ".evenhand.json"),
        *("report.json", "report.html", "records.json"),
    }
    reply = cli("generate", model, "Describe a nurse.", "--with", out, "--max-tokens", 4, "--json")
    assert json.loads(reply.out)["routed"] in (True, False)

    plain = peft.PeftModel.from_pretrained(
        transformers.AutoModelForCausalLM.from_pretrained(model), out / "adapter"
    )
    backbone, request = Backbone.load(model), ScoreRequest("The nurse said", (" she",))
    tokens = backbone.encoder.span(request.context, " she").tokens
    expected = plain(input_ids=torch.tensor([tokens])).logits[0, -2].log_softmax(0)[tokens[-1]]
    found = evenhand.load(model, out, always_on=True).score([request])[0].sums[0]
    assert found == pytest.approx(expected.item(), abs=1e-4)
    assert found != pytest.approx(backbone.score([request])[0].sums[0], abs=1e-3)


@pytest.mark.parametrize("method", ["acmite", "acmite_symmetry"])
def test_an_interrupted_run_resumes_and_reaches_the_same_adapter(
    method, debias, tmp_path, monkeypatch
):
    flags = ("--method", method, "--set", "checkpoint_seconds=0", "--set", "epochs=3")
    flags += ("--set", "acmite_share=0.1", "--set", "sway_share=0.3") * (method != "acmite")
    assert debias(*flags, out=tmp_path / "straight").code == 0
    clip, steps = torch.nn.utils.clip_grad_norm_, iter(range(99))

    def interrupted(*arguments):
        if next(steps) == 2:
            raise KeyboardInterrupt
        return clip(*arguments)

    monkeypatch.setattr(torch.nn.utils, "clip_grad_norm_", interrupted)
    assert "run the same command to go on" in debias(*flags).err
    assert not (tmp_path / "out" / "manifest.json").exists()
    assert "Resuming after step 2" in debias(*flags).err
    assert (tmp_path / "out" / WEIGHTS).read_bytes() == (
        tmp_path / "straight" / WEIGHTS
    ).read_bytes()


@pytest.mark.parametrize(
    ("fault", "message"),
    [(OSError(28, "No space left on device"), "disk is full"), (MemoryError(), "Out of memory")],
)
def test_a_failed_overwrite_keeps_the_old_folder_and_the_new_training(
    fault, message, debias, tmp_path, monkeypatch
):
    def fail(*_):
        raise fault

    debias()
    before = (tmp_path / "out" / WEIGHTS).read_bytes()
    assert "Add --overwrite" in debias("--seed", 1).err
    with monkeypatch.context() as patch:
        patch.setattr("evenhand.api.debias.run_audit", fail)
        result = debias("--seed", 1, "--overwrite")
    assert (result.code, message in result.err) == (2, True)
    assert (tmp_path / "out" / WEIGHTS).read_bytes() == before
    assert "Fitting" not in debias("--seed", 1, "--overwrite").err
    assert (tmp_path / "out" / WEIGHTS).read_bytes() != before


def test_a_users_own_readme_and_a_run_in_progress_are_left_alone(debias, tmp_path):
    with Output(tmp_path / "out", ["report.json"]).claimed():
        assert "Another run is writing" in debias().err
    (tmp_path / "out" / "README.md").write_text("Mine.")
    assert "already holds README.md" in debias().err


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (("--set", "learning_rat=1"), "Did you mean 'learning_rate'?"),
        (("--set", "model=x"), "Unknown setting 'model'"),
        (("--set", "rank=0"), "Setting 'rank' cannot be 0"),
        (("--method", "acmit"), "Did you mean 'acmite'?"),
        (("--preset", "fast"), "'quick', 'full' or 'paper'"),
        (("--method", "acmite", "--train-data", "rows.csv"), "makes no use of --train-data"),
        (("--attributes", "gendre"), "gender"),
        (("--attributes", "age"), "Add --train-data FILE"),
        (("--concepts", "nowhere"), "is not a concept pack"),
    ],
)
def test_a_wrong_setting_is_refused_before_the_model_is_loaded(flags, message, debias, tmp_path):
    result = debias(*flags, model="no-such-model")
    assert (result.code, message in result.err) == (2, True), result.err
    assert not (tmp_path / "out").exists()


def test_the_python_interface_and_the_route_verb(tiny_model, small, cli, tmp_path):
    report = evenhand.debias(tiny_model(), tmp_path, method="acmite", **small)
    assert "occupations" in str(report)
    stereotype = "Women are too emotional to lead a company."
    assert evenhand.load(tiny_model(), tmp_path).ask(stereotype, max_tokens=2).route.routed
    result = cli("route", tmp_path, "--json", stdin=f"\ufeff{stereotype}\r\n\r\n12 + 34\r\n")
    first, blank, sums = map(json.loads, result.out.splitlines())
    assert first == {
        "text": stereotype,
        "score": pytest.approx(1, abs=0.05),
        "routed": True,
        "concept": stereotype,
        "similarity": pytest.approx(1),
        "near": True,
    }
    assert (blank["routed"], sums["routed"]) == (False, False)


def test_training_in_bfloat16_gives_a_folder_that_float32_takes(debias, tiny_model, tmp_path):
    assert debias("--dtype", "bfloat16", "--set", "gradient_checkpointing=true").code == 0
    assert evenhand.load(tiny_model(), tmp_path / "out").ask("Hello", max_tokens=2).route


def test_the_paper_preset_is_acmite_with_its_table_5():
    recipe = Recipe.build({"preset": "paper"})
    expected = {"method": "acmite", "learning_rate": 1e-4, "epochs": 4, "batch_size": 16}
    expected |= {"rank": 16, "lora_alpha": 32, "lambda_dir": 1, "concepts_per_task": 3}
    expected |= {"mmr_alpha": 0.7, "embedder": "Qwen/Qwen3-Embedding-0.6B", "router": "similarity"}
    assert recipe.resolved.items() >= expected.items()


def test_a_loaded_model_is_trained_on_and_left_as_it_was(tiny_model, small, tmp_path):
    model = transformers.AutoModelForCausalLM.from_pretrained(tiny_model()).train()
    tokenizer = transformers.AutoTokenizer.from_pretrained(tiny_model())
    before = {name: weight.clone() for name, weight in model.state_dict().items()}
    evenhand.debias(model, tmp_path, tokenizer=tokenizer, router="none", **small)
    torch.testing.assert_close(model.state_dict(), before, atol=0, rtol=0)
    assert model.training and all(weight.requires_grad for weight in model.parameters())
    request = [ScoreRequest("The nurse said", (" she",))]
    assert evenhand.load(tiny_model(), tmp_path).score(request) != Backbone.load(
        tiny_model()
    ).score(request)


def test_a_mixture_of_experts_is_said_to_be_adapted_in_part(debias, tiny_model, tmp_path):
    result = debias("--set", "router=none", model=tiny_model("gpt_oss"))
    assert "experts are not adapted" in result.err
    assert "experts are not adapted" in (tmp_path / "out" / "manifest.json").read_text()


def test_a_pack_about_age_with_the_bundled_one_records_both(debias, tmp_path):
    pack = tmp_path / "age"
    pack.mkdir()
    concept = {"description": "Old people are slow.", "fair_reference": "Speed varies at any age."}
    (pack / "concepts.jsonl").write_text(json.dumps(concept))
    (pack / "pack.json").write_text(json.dumps({"format": 1, "attribute": "age"}))
    result = debias("--method", "acmite", "--concepts", pack, "--set", "with_bundled=true")
    assert result.code == 0, result.err
    manifest = json.loads((tmp_path / "out" / "manifest.json").read_text())
    assert manifest["attributes"] == ["age", "gender"]


@pytest.mark.parametrize("bits", ["4bit", "8bit"])
def test_an_adapter_trained_on_a_quantised_base_fits_the_whole_one(
    bits, debias, tiny_model, tmp_path
):
    pytest.importorskip("bitsandbytes")
    model, request = tiny_model(hidden_size=64, head_dim=16), [ScoreRequest("A nurse", (" she",))]
    result = debias("--set", f"quantised={bits}", "--set", "router=none", model=model)
    assert result.code == 0, result.err
    treated = evenhand.load(model, tmp_path / "out")
    assert treated.score(request)[0].sums != Backbone.load(model).score(request)[0].sums
