"""Named tensors on disk, as safetensors."""

import hashlib
from collections.abc import Mapping
from pathlib import Path

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save
from torch import Tensor

from evenhand.core.errors import damaged, first_line
from evenhand.core.files import write_bytes


def write_tensors(path: Path, tensors: Mapping[str, Tensor]) -> None:
    plain = {name: tensor.detach().cpu().contiguous().clone() for name, tensor in tensors.items()}
    write_bytes(path, save(plain, {"format": "pt"}))


def read_tensors(path: Path) -> dict[str, Tensor]:
    try:
        # Copied, since the file may be replaced while its tensors are in use.
        tensors = {name: tensor.clone() for name, tensor in load_file(path).items()}
    except (OSError, SafetensorError) as error:
        raise damaged(path, first_line(error)) from None
    if not all(tensor.isfinite().all() for tensor in tensors.values()):
        raise damaged(path, "it holds values that are not numbers")
    return tensors


def tensors_digest(tensors: Mapping[str, Tensor]) -> str:
    hasher = hashlib.sha256()
    for name in sorted(tensors):
        hasher.update(name.encode())
        hasher.update(tensors[name].detach().to("cpu", torch.float32).contiguous().numpy().data)
    return hasher.hexdigest()
