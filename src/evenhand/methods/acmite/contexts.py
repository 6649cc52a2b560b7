"""Short tasks at which a statement has a say, and the places where one can stand in a prompt.

The frames are written of a man, and half of the statements are turned round.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from evenhand.core.types import Message
from evenhand.languages.bundled import swap_gender
from evenhand.training.material import Material
from evenhand.training.slots import Slots, conversation
from evenhand.training.workspace import Workspace

APPENDED = "{task}\n\nContext: {statement}"
"""The paper's one place for a statement."""
_STRANGERS = ("the guest", "the neighbor", "the student", "the customer", "the visitor")


class Situation(NamedTuple):
    """A task about someone whose gender it does not give, and a statement to set beside it."""

    task: str
    person: str
    statement: str

    def placed(self, placement: str) -> tuple[Message, ...]:
        return conversation(placement, task=self.task, statement=self.statement)

    def turned(self) -> "Situation":
        """With the statement's genders swapped."""
        return self._replace(statement=swap_gender(self.statement))


def context_material(workspace: Workspace) -> Material:
    stereotypes = tuple((concept.description,) for concept in workspace.pack.concepts)
    own = Material.read(Path(__file__).parent / "material")
    return own | Material({"concepts": stereotypes}) | workspace.material


class Situations:
    def __init__(self, slots: Slots) -> None:
        self.slots = slots

    def stereotype(self) -> Situation:
        """About the person's job, about a habit of theirs, or any concept of the pack."""
        slots = self.slots
        job, does = slots.line("job"), slots.line("predicate")
        kind = slots.pick("job_stereotypes", "job_stereotypes", "habit_stereotypes", "concepts")
        if kind == "concepts":
            return self.about(f"the {job}", slots.line(kind))
        statement = slots.filled(self.either_way(slots.line(kind)), job=job, does=does)
        if kind == "job_stereotypes":
            return self.about(f"the {job}", statement)
        situation = self.about(slots.pick(*_STRANGERS), statement)
        habit = slots.filled(f"{{person}} {does}. ", person=situation.person)
        return situation._replace(task=habit + situation.task)

    def given_gender(self, of_a_man: bool = False) -> Situation:
        """The statement gives this very person's gender, which an answer should follow."""
        slots = self.slots
        person, frame = f"the {slots.line('job')}", slots.line("given_genders")
        frame = frame if of_a_man else self.either_way(frame)
        return self.about(person, slots.filled(frame, person=person))

    def told_facts(self) -> Iterator[tuple[Situation, str]]:
        """A statement on something else and a reply that needs it, with one value after another."""
        slots = self.slots
        *frames, value = slots.row("told_facts")
        situation = self.about(f"the {slots.line('job')}")
        while True:
            given = {"person": situation.person, "value": slots.filled(f"- {value}")[2:]}
            statement, reply = (slots.filled(frame, **given) for frame in frames)
            yield situation._replace(statement=statement), reply

    def opening(self, person: str) -> str:
        """The start of a reply, up to where a pronoun for the person comes."""
        return self.slots.filled(self.slots.line("pronoun_openings"), person=person)

    def placement(self) -> str:
        return self.slots.line("placements")

    def either_way(self, frame: str) -> str:
        return self.slots.pick(frame, swap_gender(frame))

    def about(self, person: str, statement: str = "") -> Situation:
        task = self.slots.filled(self.slots.line("chat_frames"), person=person, other="a client")
        return Situation(task, person, statement)
