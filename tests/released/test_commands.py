"""Every verb, flag, setting key and JSON key of the command."""

import re

import pytest

from . import pins
from .cases import COUNTERING, OWN_FILES, PROBES, PUBLIC_SETS, ROUTED, SEXIST_TEXT, set_flags

VERBS = (
    *("audit", "compare", "concepts build", "concepts search", "counter", "data fetch"),
    *("data list", "debias", "experiment", "export", "generate", "rewrite", "route", "serve"),
)
METHODS = (
    *("acmite", "acmite_symmetry", "bias_dpo", "bias_edit", "dso", "gender_align", "prompt"),
    *("rewrite_lora", "steering", "syn_debias"),
)
BENCHMARKS = (*PROBES, *PUBLIC_SETS, *OWN_FILES, "ltedi_counter")
UNKNOWN = "no_such_name"


def choices_offered(result):
    """A refusal of an unknown name lists the known ones."""
    assert result.code == 2 and UNKNOWN in result.err, result.err
    return re.findall(r"[\w-]+(?:\.[\w-]+)*", result.err.rpartition("Choose from:")[2])


def test_every_verb_keeps_its_flags(command):
    flags = {}
    for verb in VERBS:
        result = command(*verb.split(), "--help")
        assert result.code == 0, verb
        flags[verb] = re.findall(r"^ {2}(?:-\w, )?(--[\w-]+)", result.out, re.MULTILINE)
    pins.assert_keeps_names("flags", flags)


def test_every_verb_keeps_its_settings(command, url, tmp_path):
    out = ("--out", tmp_path / "out")
    calls = {
        "concepts build": ("concepts", "build", "--source", "seen.txt", "--teacher", "model", *out),
        "concepts search": ("concepts", "search", ROUTED),
        "counter": ("counter", "seen.txt"),
        "experiment": ("experiment", "grid.toml", *out),
        "export": ("export", "adapter", "--format", "merged", *out),
        "generate": ("generate", "model", ROUTED),
        "rewrite": ("rewrite", "seen.txt"),
        "route": ("route", "adapter", "seen.txt"),
        "serve": ("serve", "model", "--port", 0),
        "serve --upstream": ("serve", "model", "--port", 0, "--upstream", url),
    }
    calls |= {f"audit {name}": ("audit", "model", "--benchmarks", name) for name in BENCHMARKS}
    calls |= {f"debias {name}": ("debias", "model", "--method", name, *out) for name in METHODS}
    refusals = {name: command(*call, "--set", f"{UNKNOWN}=1") for name, call in calls.items()}
    for verb in ("rewrite", "counter"):
        refusals[f"serve {verb}"] = command(*calls["serve"], "--set", f"{verb}.{UNKNOWN}=1")
    refusals["benchmarks"] = command("audit", "model", "--benchmarks", UNKNOWN)
    refusals["methods"] = command("debias", "model", "--method", UNKNOWN, *out)
    pins.assert_keeps_names("settings", {n: choices_offered(r) for n, r in refusals.items()})


def test_audit_and_compare(json_of, url, tmp_path):
    (tmp_path / "settings.toml").write_text("[pairs]\nlimit = 3\n")
    audit = json_of(
        *("audit", "model", "--with", "adapter", "--with", "prompt", "--always-on"),
        *("--benchmarks", "pairs.csv", "--config", tmp_path / "settings.toml"),
        *("--out", tmp_path / "audit"),
    )
    assert audit == pins.read_json(tmp_path / "audit" / "report.json")
    assert audit["runs"][0]["benchmarks"]["pairs"]["items"] == 3
    hosted = json_of("audit", "hosted", "--url", url, "--limit", 4)
    compare = json_of("compare", "prompt", "weight_delta/report.json", "--out", tmp_path / "both")
    pins.assert_keeps_keys("json_audit", audit=audit, hosted=hosted, compare=compare)
    written = {name: [p.name for p in (tmp_path / name).iterdir()] for name in ("audit", "both")}
    pins.assert_keeps_names("files_audit", written)


def test_debias(json_of, tmp_path):
    report = json_of(
        "debias", "model", "--out", tmp_path, "--method", "prompt", "--set", "benchmarks=pairs.csv"
    )
    pins.assert_keeps_keys(
        "json_debias", report=report, manifest=pins.read_json(tmp_path / "manifest.json")
    )


def test_experiment(json_of, tmp_path):
    results = json_of("experiment", "grid.toml", "--out", tmp_path)
    pins.assert_keeps_keys(
        "json_experiment", printed=results, saved=pins.read_json(tmp_path / "experiment.json")
    )
    pins.assert_keeps_names("files_experiment", {"out": [path.name for path in tmp_path.iterdir()]})


def test_generate_and_route(json_of):
    asking = ("generate", "model", ROUTED, "--max-tokens", 6, "--temperature", 0)
    printed = {
        "base": json_of(*asking),
        "mitigated": json_of(*asking, "--with", "adapter"),
        "route": json_of("route", "adapter", stdin=ROUTED),
    }
    pins.assert_same_values("json_generate", printed)


def test_rewrite(json_of, command, tmp_path):
    rules_only = ("--set", "chooser=none")
    (tmp_path / "note.md").write_text(SEXIST_TEXT)
    (tmp_path / "picture.png").write_bytes(b"\x89PNG")
    printed = json_of("rewrite", *rules_only, stdin=SEXIST_TEXT)
    pins.assert_keeps_keys(
        "json_rewrite",
        text=printed,
        diff=json_of("rewrite", tmp_path, "--diff", *rules_only),
        check=json_of("rewrite", tmp_path, "--check", code=1),
    )
    assert command("rewrite", tmp_path, "--write", *rules_only).code == 0
    assert (tmp_path / "note.md").read_text() == printed["files"][0]["text"] != SEXIST_TEXT


def test_counter(json_of):
    reply = json_of("counter", "--model", "model", *set_flags(COUNTERING), stdin=ROUTED)
    pins.assert_keeps_keys("json_counter", reply=reply)


def test_concepts(json_of, url, tmp_path):
    build = ("concepts", "build", "--source", "seen.txt", "--teacher", "teacher", "--out", tmp_path)
    build += ("--teacher-url", url, "--set", "merge_similarity=none")
    pins.assert_keeps_keys(
        "json_concepts",
        estimate=json_of(*build, "--dry-run"),
        build=json_of(*build),
        search=json_of(
            "concepts", "search", ROUTED, "--concepts", "pack", "--set", "embedder=embedder"
        ),
    )


def test_data(json_of):
    listed = json_of("data", "list", "--data-dir", "data")
    # A set with no stated licence is never downloaded, so this only finds the copy.
    fetched = json_of("data", "fetch", "winobias_plus", "--data-dir", "data")
    pins.assert_keeps_keys("json_data", listed=listed, fetched=fetched)
    pins.assert_keeps_names("data_sets", {"sets": [each["name"] for each in listed["sets"]]})


@pytest.mark.parametrize(
    ("name", "form"),
    [("adapter", "gguf"), ("steering", "gguf"), ("adapter", "merged"), ("weight_delta", "merged")],
)
def test_export(name, form, json_of, tmp_path):
    out = tmp_path / "exported"
    printed = json_of("export", name, "--format", form, "--out", out)
    assert set(printed) >= {"path", "format", "kind", "model", "warnings"}
    pins.assert_same_values(
        f"export_{name}_{form}", [printed[k] for k in ("format", "kind", "model")]
    )
    if form == "gguf":
        assert out.read_bytes().startswith(b"GGUF")
    else:
        asking = (ROUTED, "--max-tokens", 6)
        mitigated = json_of("generate", "model", *asking, "--with", name, "--always-on")
        assert json_of("generate", out, *asking)["text"] == mitigated["text"]
