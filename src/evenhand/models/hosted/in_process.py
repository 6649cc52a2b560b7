"""Models that the caller's own Python stands for."""

from collections.abc import Sequence

from evenhand.core.types import GenerateRequest, TextGenerator
from evenhand.models.contract import Finished, OpenedModel, Schema


class WrappedGenerator(OpenedModel):
    """Any object with a `generate` that takes requests."""

    def __init__(self, model: TextGenerator) -> None:
        super().__init__(type(model).__name__)
        self._model = model

    @property
    def cache_key(self) -> str:
        return self.name

    def generate_each(
        self, requests: Sequence[GenerateRequest], finished: Finished, schema: Schema | None = None
    ) -> None:
        for index, reply in enumerate(self._model.generate(requests) if requests else ()):
            finished(index, self._counted(reply))
