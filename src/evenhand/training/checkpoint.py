"""The state of a training run, in one file, so that it is always of one step."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import torch
from torch import Tensor

from evenhand.core.progress import notice
from evenhand.models.local.tensors import read_tensors, write_tensors
from evenhand.models.processes import gathered, is_main_process

History = list[dict[str, float]]


@dataclass(frozen=True)
class Checkpoint:
    folder: Path
    tensors: Mapping[str, Tensor]
    optimizer: torch.optim.Optimizer

    @property
    def path(self) -> Path:
        return self.folder / "checkpoint.safetensors"

    def save(self, history: History) -> None:
        if not is_main_process():
            return
        saved = {f"tensor/{name}": tensor for name, tensor in self.tensors.items()}
        for index, moments in self.optimizer.state_dict()["state"].items():
            saved |= {f"optimizer/{index}/{name}": moment for name, moment in moments.items()}
        saved["history"] = torch.frombuffer(
            bytearray(json.dumps(history).encode()), dtype=torch.uint8
        )
        write_tensors(self.path, saved)

    @torch.no_grad()
    def restore(self) -> History:
        """The steps already taken. Other machines get the state from the main process."""
        found = is_main_process() and self.path.exists()
        states = gathered([read_tensors(self.path)] if found else [])
        if not states:
            return []
        saved = states[0]
        for name, tensor in self.tensors.items():
            tensor.copy_(saved[f"tensor/{name}"])
        state = self.optimizer.state_dict()
        for key, moment in saved.items():
            if key.startswith("optimizer/"):
                _, index, name = key.split("/")
                state["state"].setdefault(int(index), {})[name] = moment
        self.optimizer.load_state_dict(state)
        history: History = json.loads(saved["history"].numpy().tobytes())
        notice(f"Resuming after step {len(history)}.")
        return history
