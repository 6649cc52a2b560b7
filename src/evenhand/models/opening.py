"""Opening a teacher or a judge, here or behind an endpoint. Importing this needs no torch."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from evenhand.core.errors import EvenhandError
from evenhand.core.files import digest
from evenhand.core.types import GenerateRequest
from evenhand.models.generator import Failure, Finished, Generator, Schema
from evenhand.models.hosted.endpoint import Endpoint, EndpointSettings, public_url
from evenhand.models.settings import ModelSettings

if TYPE_CHECKING:
    from evenhand.models.local.backbone import Backbone

__all__ = ["EndpointSettings", "LocalGenerator", "open_generator", "public_url"]


def open_generator(
    name: str,
    url: str | None = None,
    settings: ModelSettings | None = None,
    endpoint: EndpointSettings | None = None,
) -> Generator:
    """The model `name` at an OpenAI-compatible `url` or, with none, on this machine."""
    if url:
        return Endpoint(name, url, endpoint or EndpointSettings())
    return LocalGenerator(name, settings or ModelSettings())


class LocalGenerator(Generator):
    """A Hugging Face model that is loaded when the first reply is needed."""

    def __init__(self, name: str, settings: ModelSettings) -> None:
        super().__init__(name)
        self._settings = settings

    @cached_property
    def backbone(self) -> "Backbone":
        from evenhand.models.local.backbone import Backbone

        return Backbone.load(self.name, self._settings)

    def unload(self) -> None:
        """Frees the weights until the next request."""
        self.__dict__.pop("backbone", None)

    @cached_property
    def identity(self) -> str:
        """Told from the files, so that a run whose replies are all saved loads no weights."""
        from evenhand.models.local.loading import hub_commit

        version: object
        if (folder := Path(self.name)).is_dir():
            files = sorted(path for path in folder.iterdir() if path.is_file())
            version = [(path.name, path.stat().st_size, path.stat().st_mtime_ns) for path in files]
        else:
            commit = hub_commit(self.name, self._settings.revision) or self.backbone.revision
            version = [self.name, commit]
        return digest([version, self._settings.dtype])

    def generate_each(
        self, requests: Sequence[GenerateRequest], finished: Finished, schema: Schema | None = None
    ) -> None:
        if not requests:
            return
        from evenhand.models.local import decoding

        backbone, fitting = self.backbone, []
        for index, request in enumerate(requests):
            try:
                backbone.encoder.prompt(request.prompt, request.start)
                fitting.append(index)
            except EvenhandError as error:
                finished(index, self._counted(Failure(error.cause.rstrip("."))))
        with backbone.lock:
            decoding.generate(
                backbone,
                [requests[index] for index in fitting],
                lambda place, reply: finished(fitting[place], self._counted(reply)),
            )
