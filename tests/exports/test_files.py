"""What an export may replace, and what it says of itself."""

import json
import os
import shutil
from pathlib import Path

import gguf
import pytest

from evenhand.core.files import files_under
from evenhand.reports.report import Report

FORMATS = ("gguf", "gguf-model", "merged", "ollama")
RELEASED = Path(__file__).parents[1] / "released" / "saved"


def contents(folder):
    return {name: (folder / name).read_bytes() for name in files_under(folder)}


@pytest.mark.parametrize("form", FORMATS)
def test_it_says_always_on_and_overwrites_only_when_told(cli, folders, tmp_path, form):
    command = ("export", folders["routed"], "--format", form, "--json", "--out", tmp_path / "out")
    usual = os.umask(0o027)
    try:
        run = cli(*command)
    finally:
        os.umask(usual)
    printed = json.loads(run.out)
    assert "drops the router" in run.err and "always on" in printed["warnings"][0]
    card = Path(printed["card"]).read_text()
    assert "This export is always on" in card and "Not measured" in card
    assert {(tmp_path / name).stat().st_mode & 0o777 for name in files_under(tmp_path)} == {0o640}
    first = contents(tmp_path)
    assert "--overwrite" in cli(*command).err
    assert cli(*command, "--overwrite").code == 0
    assert contents(tmp_path) == first


@pytest.mark.parametrize("form", FORMATS)
def test_no_input_or_file_of_the_user_is_replaced(cli, backbone, folders, tmp_path, form):
    model = shutil.copytree(backbone.name, tmp_path / "model")
    folder = shutil.copytree(folders["lora"], tmp_path / "lora")
    (tmp_path / "notes").mkdir()
    (tmp_path / "notes" / "README.md").write_text("Mine.")
    writer = gguf.GGUFWriter(tmp_path / "base.gguf", "llama")
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.close()
    before = contents(tmp_path)
    for out in ("model", "model/model.safetensors", "lora", "notes", "base.gguf"):
        command = ("export", folder, "--format", form, "--model", model, "--overwrite")
        assert cli(*command, "--out", tmp_path / out).code == 2, out
    assert contents(tmp_path) == before


def test_files_added_to_an_export_outlive_the_next(cli, folders, tmp_path):
    command = ("export", folders["lora"], "--out", tmp_path, "--overwrite", "--format")
    assert cli(*command, "merged").code == 0
    (tmp_path / "notes.txt").write_text("Mine.")
    assert cli(*command, "ollama").code == 0
    assert (tmp_path / "notes.txt").read_text() == "Mine."
    assert not (tmp_path / "model.safetensors").exists()
    (tmp_path / "Modelfile").write_text("FROM ./model.gguf\nSYSTEM Mine.")
    assert "Modelfile" in cli(*command, "ollama").err


def test_a_lora_never_replaces_the_exported_base(cli, folders, tmp_path):
    command = (
        "export",
        folders["lora"],
        "--out",
        tmp_path / "base.gguf",
        "--overwrite",
        "--format",
    )
    assert cli(*command, "gguf-model", "--base-only").code == 0
    assert "always on" not in (tmp_path / "base.gguf.md").read_text()
    assert cli(*command, "gguf").code == 2


def test_the_card_has_the_figures_of_the_run_that_was_always_on(cli, tmp_path):
    folder = RELEASED / "weight_delta"
    command = ("export", folder, "--model", RELEASED / "model", "--format", "ollama", "--out")
    assert "too large for f16" in cli(*command, tmp_path).err
    assert cli(*command, tmp_path, "--quantise", "bf16").code == 0
    card = (tmp_path / "README.md").read_text()
    shown = next(c for c in Report.load(folder).comparisons if c.definition.role != "detail")
    assert f"| {shown.before.value:g}% | {shown.after.value:g}% |" in card
    assert gguf.GGUFReader(tmp_path / "model.gguf").fields["evenhand.model_card"].contents() == card
