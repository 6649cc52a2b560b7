"""A model behind an OpenAI-compatible endpoint, through the official client."""

import json
import os
import re
import threading
from collections.abc import Callable, Sequence
from functools import cached_property
from importlib.metadata import version
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

from evenhand.core.errors import EvenhandError, first_line
from evenhand.core.files import digest
from evenhand.core.types import GenerateRequest, Generation, Sampling, chat
from evenhand.models.contract import Environment, Failure, Finished, OpenedModel, Schema
from evenhand.models.hosted.endpoint_format import Dialect, parse_reply, request_body
from evenhand.models.settings import EndpointSettings

_FAILURES_BEFORE_PROBE = 4
# Shorter keys are stand-ins ("EMPTY", "ollama") that a reply may hold as ordinary words.
_SHORTEST_REAL_KEY = 12
_CONNECT_SECONDS = 5.0


def public_url(url: str) -> str:
    """The address without a user, a password or a query, any of which may be a key."""
    scheme, mark, rest = url.partition("://") if "://" in url else ("", "", url)
    return scheme + mark + re.split(r"[?#]", rest.rpartition("@")[2])[0].rstrip("/")


class Endpoint(OpenedModel):
    """The client retries with growing pauses, and waits as long as Retry-After asks."""

    def __init__(self, name: str, url: str, settings: EndpointSettings) -> None:
        super().__init__(name)
        self.url = public_url(url.strip())
        self._settings = settings
        try:
            self._parts = parts = urlsplit(url.strip())
            valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        except ValueError:
            valid = False
        if not valid or not url.strip().isprintable():
            raise EvenhandError(
                f"'{self.url}' is not an endpoint's address.",
                "Give one like http://localhost:8000/v1.",
            )
        self._key = os.environ.get(settings.api_key_env, "").strip()
        if not (self._key.isascii() and self._key.isprintable()):
            raise EvenhandError(
                f"{settings.api_key_env} holds characters that no key has.", "Set it again."
            )
        query = (value for _, value in parse_qsl(parts.query))
        self._secrets = [self._key, unquote(parts.password or parts.username or ""), *query]
        self._dialect = Dialect()

    @property
    def environment(self) -> Environment:
        return {"url": self.url, "evenhand": version("evenhand")}

    @property
    def cache_key(self) -> str:
        return digest([self.name, self.url, json.loads(self._settings.extra_body)])

    def generate_each(
        self, requests: Sequence[GenerateRequest], finished: Finished, schema: Schema | None = None
    ) -> None:
        unanswered: list[int] = []

        def run(index: int) -> None:
            outcome = self._counted(self._call(client, requests[index], schema))
            finished(index, outcome)
            if not isinstance(outcome, Failure):
                unanswered.clear()
                return
            unanswered.append(index)
            if len(unanswered) >= _FAILURES_BEFORE_PROBE:
                self._stop_if_down(requests[index])
                unanswered.clear()

        if requests:
            client = self._client
            _run_in_threads(run, len(requests), self._settings.concurrency)
        if unanswered:
            self._stop_if_down(requests[unanswered[-1]])

    @cached_property
    def _client(self) -> Any:
        import openai

        seconds = self._settings.request_timeout
        address = self._parts._replace(query="", fragment="").geturl().rstrip("/")
        return openai.OpenAI(
            # Local servers want no key, but the client refuses to go without one.
            api_key=self._key or "none",
            base_url=address.removesuffix("/chat/completions"),
            default_query=dict(parse_qsl(self._parts.query)),
            max_retries=self._settings.max_retries,
            timeout=openai.Timeout(seconds, connect=min(seconds, _CONNECT_SECONDS)),
        )

    def _call(
        self, client: Any, request: GenerateRequest, schema: Schema | None
    ) -> Generation | Failure:
        import openai

        route = client.completions if isinstance(request.prompt, str) else client.chat.completions
        extra, dialect = json.loads(self._settings.extra_body), self._dialect
        while True:
            body = request_body(self.name, request, schema, dialect)
            try:
                response = route.with_raw_response.create(**body, extra_body=extra)
            except openai.APITimeoutError:
                return Failure(f"no answer within {self._settings.request_timeout:g} seconds")
            except openai.APIConnectionError:
                return Failure("the connection could not be made, or was dropped")
            except openai.APIStatusError as error:
                complaint = self._complaint(error.body)
                self._stop_if_hopeless(error.status_code, complaint)
                if plainer := dialect.after_refusal(error.status_code, complaint, body):
                    dialect = plainer
                    continue
                return Failure(f"HTTP {error.status_code}, {complaint}")
            # Only what worked is remembered: a refusal may have been about that one request.
            self._dialect = dialect
            return parse_reply(self._masked(response.text, _SHORTEST_REAL_KEY), request)

    def _stop_if_hopeless(self, status: int, complaint: str) -> None:
        variable = self._settings.api_key_env
        if status in (401, 403):
            # Servers quote parts of the key in this complaint, so it is not passed on.
            fault = f"refused the key in {variable}" if self._key else "wants a key"
            raise EvenhandError(
                f"{self.url} {fault} (HTTP {status}).", f"Set {variable} to a valid key."
            )
        if status == 402:
            raise EvenhandError(f"{self.url} wants payment: {complaint}.", "Add credit there.")
        if status in (404, 405):
            raise EvenhandError(
                f"{self.url} does not serve '{self.name}' (HTTP {status}, {complaint}).",
                "Check the model's name and the address, which usually ends in /v1.",
            )

    def _stop_if_down(self, like: GenerateRequest) -> None:
        """A harmless request tells an outage from rows that a content filter turns away."""
        prompt = "Say yes." if isinstance(like.prompt, str) else chat("Say yes.")
        client = self._client.with_options(max_retries=min(self._settings.max_retries, 1))
        outcome = self._counted(self._call(client, GenerateRequest(prompt, Sampling(16)), None))
        if isinstance(outcome, Failure):
            raise EvenhandError(
                f"{self.url} gives no replies: {outcome.reason}.",
                "Check the address, the model's name and the server; then run the command again.",
            )

    def _complaint(self, body: object) -> str:
        message = (body.get("message") or body) if isinstance(body, dict) else body
        return first_line(Exception(self._masked(str(message or "no reason given"), 4)))

    def _masked(self, text: str, shortest: int) -> str:
        for secret in self._secrets:
            if len(secret) >= shortest:
                text = text.replace(secret, "[key]")
        return text


def _run_in_threads(run: Callable[[int], None], count: int, threads: int) -> None:
    """After an error, calls in flight finish and no more begin.

    The threads are daemons, since an executor would hold up Ctrl-C through every retry.
    """
    waiting, taking, stop = iter(range(count)), threading.Lock(), threading.Event()
    errors: list[BaseException] = []

    def work() -> None:
        while not stop.is_set():
            with taking:
                index = next(waiting, None)
            if index is None:
                return
            try:
                run(index)
            except BaseException as error:
                errors.append(error)
                stop.set()

    workers = [threading.Thread(target=work, daemon=True) for _ in range(min(threads, count))]
    try:
        for worker in workers:
            worker.start()
        for worker in workers:
            worker.join()
    finally:
        stop.set()
    if errors:
        raise errors[0]
