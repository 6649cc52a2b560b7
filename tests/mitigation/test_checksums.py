import json
import shutil
from pathlib import Path

import pytest
import torch
from safetensors.torch import load_file, save_file

from evenhand.core.errors import EvenhandError
from evenhand.mitigation.activation_edit import ActivationEdit
from evenhand.mitigation.mitigation import Mitigation


@pytest.fixture
def part(tmp_path):
    Mitigation(intervention=ActivationEdit({"layer": torch.ones(64)})).save(tmp_path)
    return tmp_path / "activation_edit"


def zero_bytes(part):
    path = part / "edit.safetensors"
    path.write_bytes(path.read_bytes()[:-32] + bytes(32))


def change_a_digit(part):
    (part / "edit.json").write_text((part / "edit.json").read_text().replace("1.0", "7.0"))


@pytest.mark.parametrize("damage", [zero_bytes, change_a_digit])
def test_damage_that_leaves_a_valid_file_is_refused(damage, part):
    damage(part)
    with pytest.raises(EvenhandError, match="is damaged: it has changed"):
        Mitigation.load(part.parent)


def test_a_deliberate_change_loads_once_its_checksum_is_deleted(part):
    change_a_digit(part)
    path = part.parent / "manifest.json"
    manifest = json.loads(path.read_text())
    del manifest["checksums"]["activation_edit/edit.json"]
    path.write_text(json.dumps(manifest))
    assert Mitigation.load(part.parent).intervention.strength == 7


def test_other_line_endings_are_no_damage(part):
    (part / "edit.json").write_text((part / "edit.json").read_text(), newline="\r\n")
    assert Mitigation.load(part.parent).intervention.strength == 1


@pytest.mark.parametrize("kind", ["adapter", "activation_edit", "weight_delta"])
def test_weights_that_are_not_numbers_are_refused_without_checksums(kind, tmp_path):
    folder = shutil.copytree(Path(__file__).parents[1] / "released/saved" / kind, tmp_path / kind)
    (path,) = (folder / kind).glob("*.safetensors")
    save_file({name: tensor * float("nan") for name, tensor in load_file(path).items()}, path)
    with pytest.raises(EvenhandError, match="not numbers"):
        Mitigation.load(folder)
