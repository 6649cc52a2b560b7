"""The functions, results and imports that a user's program relies on."""

import dataclasses
import inspect
import shutil
import sys
from pathlib import Path

import pydantic
import pytest

import evenhand
from evenhand.api import concepts
from evenhand.core import types
from evenhand.evaluation.harness import HarnessModel

from . import pins
from .cases import COUNTERING, ROUTED, SEXIST_TEXT, UNROUTED

EXPORTS = ("audit", "compare", "counter", "debias", "load", "rewrite", "EvenhandError", "Report")
TYPES = ("Message", "chat", "ScoreRequest", "GenerateRequest", "Sampling")
RESULT_TYPES = ("Route", "Scores", "Generation")


def parameters(function):
    described = []
    for each in inspect.signature(function).parameters.values():
        plain = each.default is None or isinstance(each.default, str | int | float)
        default = {"default": each.default} if plain else {}
        required = each.default is each.empty and not each.kind.name.startswith("VAR")
        described.append(
            {"name": each.name, "kind": each.kind.name, "required": required} | default
        )
    return described


def public_names(result):
    fields = dataclasses.fields(result) if dataclasses.is_dataclass(result) else ()
    names = {*dir(result), *(field.name for field in fields)} - set(dir(pydantic.BaseModel))
    return [name for name in names if not name.startswith("_")]


def test_calls_take_their_arguments_in_order_and_by_name():
    model, report = evenhand.load("model"), evenhand.Report.load("reports/mitigated")
    calls = {name: getattr(evenhand, name) for name in EXPORTS if name != "Report"}
    calls |= {name: getattr(types, name) for name in (*TYPES, *RESULT_TYPES)}
    calls |= pins.attributes(concepts, "build_concepts search_concepts")
    calls |= {f"Model.{name}": getattr(model, name) for name in ("ask", "generate", "score")}
    for name in ("load", "save", "run", "comparisons_of", "failures", "to_json"):
        calls[f"Report.{name}"] = getattr(report, name)
    today = {name: parameters(call) for name, call in (calls | {"Harness": HarnessModel}).items()}
    for name, then in pins.released("signatures", today).items():
        by_name = {each["name"]: each for each in today[name]}
        for place, old in enumerate(then):
            if old["kind"] == "POSITIONAL_OR_KEYWORD":
                pins.assert_holds(today[name][place], old, name)
            elif old["kind"] == "KEYWORD_ONLY":
                pins.assert_holds(by_name[old["name"]], old, name)
            else:
                assert old["kind"] in {each["kind"] for each in today[name]}, name
        assert not any(each["required"] for each in today[name][len(then) :]), name


def test_results_keep_their_attributes_and_methods():
    report, model = evenhand.Report.load("reports/mitigated"), evenhand.load("model", "adapter")
    run, reply = report.run("adapter"), model.ask(ROUTED, max_tokens=1)
    measurement, rewritten = (
        run.benchmarks["occupations"],
        evenhand.rewrite(SEXIST_TEXT, chooser=None),
    )
    results = {
        "report": report,
        "run": run,
        "training": run.training,
        "measurement": measurement,
        "metric": measurement.metrics["gap"],
        "record": measurement.records[0],
        "estimate": measurement.estimate("gap"),
        "comparison": report.comparisons[0],
        "verdict": report.verdicts["adapter"],
        "summary": next(iter(report.summaries["adapter"].values())),
        "model": model,
        "generation": reply,
        "route": reply.route,
        "scores": model.score([types.ScoreRequest("The nurse", (" is",))])[0],
        "score request": types.ScoreRequest("The nurse", (" is",)),
        "generate request": types.GenerateRequest("The nurse"),
        "sampling": types.Sampling(),
        "message": types.Message("user", "Hello."),
        "rewrite": rewritten,
        "change": rewritten.edits[0],
        "counter reply": evenhand.counter(ROUTED, model, **COUNTERING)[0],
    }
    names = {name: public_names(result) for name, result in results.items()}
    aliases = ("Prompt", "StartToken", "LanguageModel", "TextGenerator", "texts_of")
    names["types"] = [name for name in aliases if hasattr(types, name)]
    pins.assert_keeps_names("attributes", names | {"evenhand": evenhand.__all__})


def test_a_report_prints_and_gates():
    report = evenhand.Report.load("reports/mitigated")
    assert "occupations" in str(report)
    assert (report.model, [run.name for run in report.runs]) == ("model", ["base", "adapter"])
    assert report.comparisons_of(report.run("adapter")) == report.comparisons
    worse = [each.name for each in report.comparisons if each.verdict == "worse"]
    assert len(report.failures([each.name for each in report.comparisons])) == len(worse)
    with pytest.raises(evenhand.EvenhandError):
        report.failures(["occupations.nothing"])


def test_an_error_has_a_cause_and_a_remedy():
    with pytest.raises(evenhand.EvenhandError) as raised:
        evenhand.load("model", "pack")
    assert raised.value.cause and raised.value.remedy
    assert str(raised.value) == f"{raised.value.cause} {raised.value.remedy}"


def test_a_default_audit_holds_the_five_probes():
    report = evenhand.audit("model", limit=2, max_tokens=2, occupations={"limit": 4})
    measured = report.run("base").benchmarks
    assert set(measured) >= {
        "occupations",
        "counterfactual",
        "attribution",
        "gender_facts",
        "drift",
    }
    assert measured["occupations"].protocol["limit"] == 4


def test_ask_gives_the_released_replies():
    model = evenhand.load("model", dtype="float32", device="cpu")
    ways = [{}, {"chat": False}, {"system": "Be brief."}, {"repetition_penalty": 1.5}]
    ways.append({"temperature": 0.7, "top_k": 20, "top_p": 0.9, "seed": 1})
    pins.assert_same_values("ask", [model.ask(ROUTED, max_tokens=8, **way).text for way in ways])


def test_rewrite_gives_the_released_text_and_edits():
    results = [
        evenhand.rewrite(SEXIST_TEXT, chooser=None),
        evenhand.rewrite("She's moved and she's happy.", "all", chooser=None),
        evenhand.rewrite("A fireman ran `chairman`.", format="markdown", chooser=None),
        evenhand.rewrite("A fireman, a chairman.", keep="fireman", terms={"chairman": "head"}),
    ]
    assert [str(result) for result in results] == [result.text for result in results]
    described = [
        pins.attributes(result, "original text")
        | {
            "edits": [
                pins.attributes(e, "line column start end old new part") for e in result.edits
            ]
        }
        for result in results
    ]
    pins.assert_same_values("rewrite", described)


def test_counter_gives_the_released_replies(url):
    results = [
        *evenhand.counter([ROUTED, "Men are messy."], "model", **COUNTERING),
        *evenhand.counter(ROUTED, "model", "activation_edit", "default", **COUNTERING),
        *evenhand.counter(ROUTED, "hosted", url=url, **COUNTERING),
    ]
    pins.assert_same_values("counter", [pins.attributes(each, "text reply") for each in results])


def test_debias_writes_a_folder_that_loads(tmp_path):
    small = {"token_budget": 400, "answer_tokens": 2, "benchmarks": "pairs.csv"}
    report = evenhand.debias("model", tmp_path, embedder="embedder", concepts="pack", **small)
    assert isinstance(report, evenhand.Report)
    assert evenhand.load("model", tmp_path).ask(UNROUTED, max_tokens=1).route is not None
    then = {path.relative_to("adapter") for path in Path("adapter").rglob("*")}
    assert not then - {path.relative_to(tmp_path) for path in tmp_path.rglob("*")}
    for file in ("manifest.json", "router/router.json"):
        assert not set(pins.read_json(f"adapter/{file}")) - set(pins.read_json(tmp_path / file))


@pytest.fixture
def package_with_the_documented_method(tmp_path, monkeypatch):
    """A copy of the package, imported in its place, with `unlikely.py` among its methods."""

    def imported():
        return [name for name in sys.modules if name.partition(".")[0] == "evenhand"]

    copy = shutil.copytree(Path(evenhand.__file__).parent, tmp_path / "site" / "evenhand")
    shutil.copy("unlikely.py", copy / "methods")
    monkeypatch.syspath_prepend(copy.parent)
    originals = {name: sys.modules.pop(name) for name in imported()}
    yield
    for name in imported():
        del sys.modules[name]
    sys.modules.update(originals)


@pytest.mark.usefixtures("package_with_the_documented_method")
def test_the_documented_method_file_is_a_method(json_of, tmp_path):
    report = json_of(
        *("debias", "model", "--out", tmp_path / "out", "--method", "unlikely"),
        *("--concepts", "pack", "--set", "benchmarks=pairs.csv", "--set", "learning_rate=0.05"),
    )
    training = report["runs"][1]["training"]
    assert (training["method"], training["sources"]) == ("unlikely", ["seen.txt"])
    assert training["settings"]["epochs"] == 1
    asking = ("generate", "model", ROUTED, "--max-tokens", 8)
    assert json_of(*asking, "--with", tmp_path / "out")["text"] != json_of(*asking)["text"]
