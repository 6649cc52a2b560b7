"""The one thread that computes. It steps each route's batch in turn, and lets new replies join."""

import queue
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass
from functools import partial
from typing import TypeVar

from evenhand.mitigation.models import TreatedModel
from evenhand.models.local.backbone import Backbone
from evenhand.models.local.decoding import Decoding
from evenhand.models.local.reply import Reply
from evenhand.serving.errors import ApiError
from evenhand.serving.metrics import Metrics
from evenhand.serving.settings import WorkerSettings

_Result = TypeVar("_Result")


@dataclass(eq=False)
class Order:
    """`tell(text, ended)` runs on the worker's thread, at the end or, if `streams`, each token."""

    model: TreatedModel
    reply: Reply
    tell: Callable[[str, bool], None]
    streams: bool = False
    error: ApiError | None = None

    @property
    def size(self) -> int:
        return len(self.reply.prompt) + self.reply.max_tokens


@dataclass(eq=False)
class _Batch:
    model: TreatedModel
    decoding: Decoding
    orders: list[Order]


class Worker:
    """`submit`, `call` and `close` are for other threads. `reply.cancel()` ends an order."""

    def __init__(self, backbone: Backbone, settings: WorkerSettings, metrics: Metrics) -> None:
        self._backbone, self._settings, self._metrics = backbone, settings, metrics
        self._inbox: queue.SimpleQueue[Callable[[], None]] = queue.SimpleQueue()
        self._waiting: deque[Order] = deque()
        self._batches: list[_Batch] = []
        self._open = True

    def submit(self, orders: list[Order]) -> None:
        self._inbox.put(partial(self._waiting.extend, orders))

    def call(self, function: Callable[[], _Result]) -> Future[_Result]:
        """Runs a short task between steps: torch is slower once two threads have used it."""
        future: Future[_Result] = Future()

        def run() -> None:
            if future.set_running_or_notify_cancel():
                try:
                    future.set_result(function())
                except Exception as error:
                    future.set_exception(error)

        self._inbox.put(run)
        return future

    def close(self) -> None:
        self._inbox.put(partial(setattr, self, "_open", False))

    def run(self) -> None:
        while self._open:
            idle = not (self._batches or self._waiting)
            for _ in range(max(self._inbox.qsize(), idle)):
                self._inbox.get()()
            for batch in self._batches:
                self._step(batch)
            self._batches = [batch for batch in self._batches if batch.orders]
            if orders := self._admitted():
                self._start(orders)
            self._metrics.generating.set(sum(len(batch.orders) for batch in self._batches))

    def _admitted(self) -> list[Order]:
        """The oldest waiting order, with those of its route that fit into the same first pass."""
        running = [order for batch in self._batches for order in batch.orders]
        chosen: list[Order] = []
        for order in list(self._waiting):
            if not order.reply.finish_reason:
                if chosen and not self._mix(chosen[0], order):
                    continue
                if not self._fit(running, [*chosen, order]):
                    break
                chosen.append(order)
            self._waiting.remove(order)
        return chosen

    def _fit(self, running: list[Order], new: list[Order]) -> bool:
        everyone = running + new
        first_pass = len(new) * max(len(order.reply.prompt) for order in new)
        return len(everyone) == 1 or (
            len(everyone) <= self._settings.max_batch
            and len(everyone) * max(order.size for order in everyone) <= self._settings.cache_tokens
            and (len(new) == 1 or first_pass <= self._backbone.batch_tokens)
        )

    def _mix(self, one: Order, other: Order) -> bool:
        longest = max(one.size, other.size)
        return one.model is other.model and self._backbone.may_share_a_batch(longest)

    def _start(self, orders: list[Order]) -> None:
        new = _Batch(
            orders[0].model, Decoding(self._backbone, [order.reply for order in orders]), orders
        )
        self._metrics.tokens.labels("prompt").inc(sum(len(order.reply.prompt) for order in orders))
        self._step(new)
        for batch in self._batches:
            if new.orders and self._mix(batch.orders[0], new.orders[0]):
                self._join(batch, new)
        self._batches = [batch for batch in (*self._batches, new) if batch.orders]

    def _join(self, batch: _Batch, new: _Batch) -> None:
        try:
            if batch.decoding.absorb(new.decoding):
                batch.orders, new.orders = batch.orders + new.orders, []
        except Exception as error:
            self._fail(error, batch, new)

    def _step(self, batch: _Batch) -> None:
        try:
            before = sum(len(order.reply.tokens) for order in batch.orders)
            with batch.model.applied():
                batch.decoding.step()
            written = sum(len(order.reply.tokens) for order in batch.orders) - before
            self._metrics.tokens.labels("completion").inc(written)
            self._metrics.batch_rows.observe(len(batch.orders))
            for order in list(batch.orders):
                ended = order.reply.finish_reason is not None
                if ended or order.streams:
                    order.tell(order.reply.text, ended)
                if ended:
                    batch.orders.remove(order)
        except Exception as error:
            self._fail(error, batch)

    def _fail(self, error: Exception, *batches: _Batch) -> None:
        """A batch shares nothing with the next, so it is enough to drop it."""
        failure = ApiError.internal(error)
        for batch in batches:
            for order in batch.orders:
                order.error = failure
                order.tell("", True)
            batch.orders = []
