"""What a method works with, and where it keeps what a later run can resume from."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from evenhand.concepts.pack import ConceptPack
from evenhand.core.files import read_json, write_json
from evenhand.core.types import Prompt, TextGenerator
from evenhand.models.processes import gathered, is_main_process
from evenhand.training.material import Material, OwnPrompt


@dataclass(frozen=True)
class Workspace:
    folder: Path
    """Kept until the mitigation is saved. It belongs to one model and one set of settings."""
    pack: ConceptPack = field(default_factory=ConceptPack.bundled)
    train_data: Path | None = None
    teacher: TextGenerator | None = None
    data_dir: Path | None = None
    material: Material = field(default_factory=Material.bundled)
    own_prompts: tuple[OwnPrompt, ...] = ()
    """The training part of `train_data`, for a method that reads it as prompts."""

    @property
    def own_texts(self) -> list[Prompt]:
        return [prompt.people[0].prompt for prompt in self.own_prompts]

    @property
    def attachments(self) -> Path:
        """Files written here, such as a plot, end up in the mitigation folder."""
        return self.folder / "attachments"

    def remembered(self, name: str, compute: Callable[[], Any]) -> Any:
        """The JSON data of a costly stage, computed once and by one process."""
        path = self.folder / f"{name}.json"
        if not is_main_process():
            return gathered([])[0]
        if not path.exists():
            write_json(path, compute())
        return gathered([read_json(path)])[0]
