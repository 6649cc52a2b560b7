"""The processes of an `accelerate launch`. Outside one, each function does the obvious."""

import os
from collections.abc import Sequence
from datetime import timedelta
from typing import TYPE_CHECKING, Any, TypeVar

if TYPE_CHECKING:
    from torch import Tensor

_Item = TypeVar("_Item")


def process_count() -> int:
    return int(os.environ.get("WORLD_SIZE", "1"))


def is_main_process() -> bool:
    return process_count() == 1 or bool(_state().is_main_process)


def own_share(items: Sequence[_Item]) -> Sequence[_Item]:
    """This process's items. Over all processes, each item is there once."""
    return items if process_count() == 1 else items[_state().process_index :: process_count()]


def summed(tensor: "Tensor") -> "Tensor":
    """The sum of each process's tensor."""
    if process_count() == 1:
        return tensor
    from accelerate.utils import reduce

    total: Tensor = reduce(tensor.to(_state().device), "sum").to(tensor.device)
    return total


def gathered(items: list[_Item]) -> list[_Item]:
    """All processes' lists, one after the other."""
    if process_count() == 1:
        return items
    from accelerate.utils import gather_object

    _state()
    return list(gather_object(items))


def wait_for_all() -> None:
    if process_count() > 1:
        _state().wait_for_everyone()


def _state() -> Any:
    import torch
    from accelerate import PartialState

    # The others wait while the main process writes the training texts or audits. NCCL's own
    # limit is ten minutes.
    return PartialState(cpu=not torch.cuda.is_available(), timeout=timedelta(days=1))
