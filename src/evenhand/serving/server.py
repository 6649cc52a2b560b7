"""Putting a server together, running it, and letting it drain."""

import asyncio
import ipaddress
import os
import socket
import threading
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import uvicorn

from evenhand.core.errors import EvenhandError
from evenhand.core.progress import notice
from evenhand.core.settings import reject_unknown
from evenhand.mitigation.adjustments import UseSettings
from evenhand.models.local.backbone import Backbone
from evenhand.models.settings import ModelSettings
from evenhand.serving.app import build_app
from evenhand.serving.backend import Backend, named_folders
from evenhand.serving.gateway import Gateway
from evenhand.serving.local import LocalBackend
from evenhand.serving.metrics import Metrics
from evenhand.serving.settings import GatewaySettings, ServerSettings, WorkerSettings
from evenhand.serving.upstream import KEY_VARIABLE
from evenhand.serving.writing import PREFIXES, Writing


class Server:
    """Build it and `run` it on one thread, which then does the computing; HTTP gets another."""

    def __init__(
        self,
        model: str,
        folders: Sequence[Path] = (),
        values: Mapping[str, Any] | None = None,
        api_key: str | None = None,
    ) -> None:
        values = values or {}
        groups = [GatewaySettings] if "upstream" in values else [WorkerSettings, ModelSettings]
        own = {key: value for key, value in values.items() if not key.startswith(PREFIXES)}
        reject_unknown(own, ServerSettings, UseSettings, *groups)
        if api_key is not None and not api_key.strip():
            raise EvenhandError("The API key is empty.", "Give one, or leave --api-key out.")
        settings, writing, metrics = ServerSettings.build(values), Writing(values), Metrics()
        self._socket = _bound(settings)
        try:
            self.backend = _backend(model, named_folders(folders), values, metrics)
            self._socket.listen()
        except BaseException:
            self._socket.close()
            raise
        host, port = self._socket.getsockname()[:2]
        self.url = f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
        if not (api_key or ipaddress.ip_address(host).is_loopback):
            notice("warning: anyone who can reach this machine can use the server; see --api-key.")
        config = uvicorn.Config(
            build_app(self.backend, writing, settings, api_key and api_key.strip(), metrics),
            lifespan="off",
            log_level="warning",
            # Longer than clients keep a connection, so that none is closed as they reuse it.
            timeout_keep_alive=75,
            timeout_graceful_shutdown=settings.drain_seconds,
        )
        self._http = uvicorn.Server(config)

    def run(self) -> None:
        """Returns after `stop`, when the requests under way have been answered."""
        http = threading.Thread(target=lambda: asyncio.run(self._listen()), daemon=True)
        http.start()
        self.backend.run()
        http.join()

    def stop(self) -> None:
        """Takes no more requests. A second call also gives up on those under way."""
        self._http.force_exit = self._http.should_exit
        self._http.should_exit = True

    async def _listen(self) -> None:
        try:
            await self._http.serve([self._socket])
        finally:
            await self.backend.close()


def _bound(settings: ServerSettings) -> socket.socket:
    """Before the model loads, so that a taken port is reported at once."""
    family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
    # Asyncio turns Nagle's delay off only for sockets that name their protocol.
    listener = socket.socket(family, socket.SOCK_STREAM, socket.IPPROTO_TCP)
    if os.name == "posix":
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    try:
        listener.bind((settings.host, settings.port))
    except OSError as error:
        listener.close()
        raise EvenhandError(
            f"Cannot listen on {settings.host}, port {settings.port}: {error.strerror}.",
            "Choose another --port or --host.",
        ) from None
    return listener


def _backend(
    model: str, folders: Mapping[str, Path], values: Mapping[str, Any], metrics: Metrics
) -> Backend:
    use = UseSettings.build(values)
    mitigations = {name: use.load(folder) for name, folder in folders.items()}
    if ServerSettings.build(values).always_on:
        mitigations = {name: replace(each, router=None) for name, each in mitigations.items()}
    backend: Backend
    if "upstream" in values:
        settings, key = GatewaySettings.build(values), os.environ.get(KEY_VARIABLE, "").strip()
        backend = Gateway(model, mitigations, folders, settings, key)
    else:
        worker = WorkerSettings.build(values)
        backbone = Backbone.load(model, ModelSettings.build(values))
        backend = LocalBackend(backbone, mitigations, use.other_base, worker, metrics)
    for mitigation in mitigations.values():
        if mitigation.router:
            mitigation.router.route(["A missing embedder shows now, not at the first request."])
    return backend
