import json
import signal
import socket
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import openai
import pytest

from evenhand.models.local.decoding import Decoding
from evenhand.serving import connections, rewriter
from served import ROUTED, UNROUTED, ask, metric, said, serving, wait_until

WRITTEN = 'evenhand_tokens_total{kind="completion"}'


@pytest.fixture
def gate(monkeypatch):
    """Holds each step until it gets a permit, or `open()`; then raises `fault`, if set."""
    gate = SimpleNamespace(permits=threading.Semaphore(0), fault=None)
    gate.open = lambda: gate.permits.release(10**5)
    step = Decoding.step

    def held(self):
        gate.permits.acquire()
        if gate.fault and self._network.model is not self._network.base_model:
            raise gate.fault
        step(self)

    monkeypatch.setattr(Decoding, "step", held)
    yield gate
    gate.open()


def test_32_clients_each_get_their_solo_answer(server):
    routes = [("base", ROUTED), ("routed", ROUTED), ("routed", UNROUTED), ("steered", ROUTED)]

    def client(n):
        name, text = routes[n % 4]
        settings = {"max_tokens": 6 + n % 13, "stream": n % 3 == 0}
        if n % 5 == 0:
            settings |= {"temperature": 0.9, "seed": n}
        return said(ask(server, name, f"{text} {'!' * (n % 7)}{n}", **settings))

    solo = [client(n) for n in range(32)]
    rows, passes = (metric(server, f"evenhand_batch_rows_{x}") for x in ("sum", "count"))
    with ThreadPoolExecutor(32) as pool:
        assert list(pool.map(client, [*range(32)] * 2)) == solo * 2
    rows = metric(server, "evenhand_batch_rows_sum") - rows
    assert rows > 2 * (metric(server, "evenhand_batch_rows_count") - passes)


@pytest.mark.parametrize("limits", [{"max_batch": 1}, {"cache_tokens": 10}], ids=str)
def test_requests_past_the_batchs_limits_wait_their_turn(backbone, limits):
    with serving(backbone.name, [], **limits) as server, ThreadPoolExecutor(4) as pool:
        assert len(set(pool.map(lambda _: said(ask(server, "base", "Hi")), range(4)))) == 1
        rows, passes = (metric(server, f"evenhand_batch_rows_{x}") for x in ("sum", "count"))
        assert rows == passes == 48


@pytest.mark.parametrize(
    ("path", "fields"),
    [
        ("completions", {"prompt": "Hi", "max_tokens": 900}),
        ("completions", {"prompt": "Hi", "max_tokens": 900, "stream": True}),
        ("counter", {"text": ROUTED}),
    ],
)
def test_a_client_that_hangs_up_stops_its_generation(server, gate, path, fields):
    before, body = metric(server, WRITTEN), json.dumps({"model": "base"} | fields)
    head = f"POST /v1/{path} HTTP/1.1\r\nHost: x\r\nContent-Length: {len(body)}\r\n\r\n"
    with socket.create_connection(("127.0.0.1", server.http.base_url.port)) as connection:
        connection.sendall((head + body).encode())
        gate.permits.release()
        wait_until(lambda: metric(server, "evenhand_generating"))
    wait_until(lambda: not metric(server, "evenhand_open_requests"))
    gate.open()
    wait_until(lambda: not metric(server, "evenhand_generating"))
    assert metric(server, WRITTEN) - before <= 2


def test_a_full_queue_gives_429_and_loses_nobody(backbone, gate):
    with serving(backbone.name, [], max_requests=2) as server, ThreadPoolExecutor(2) as pool:
        held = [pool.submit(ask, server, "base", "Hi") for _ in range(2)]
        wait_until(lambda: metric(server, "evenhand_open_requests") == 2)
        with pytest.raises(openai.RateLimitError) as caught:
            ask(server, "base", "Hi")
        assert caught.value.response.headers["retry-after"] == "1"
        assert server.http.get("/health").is_success
        gate.open()
        assert {said(each.result()) for each in held} == {said(ask(server, "base", "Hi"))}


def test_a_failed_batch_harms_neither_its_neighbour_nor_the_next(server, gate, monkeypatch):
    gate.open()
    solo = {name: said(ask(server, name, ROUTED)) for name in ("base", "routed")}
    gate.permits = threading.Semaphore(0)
    submit, submitted = server.backend._worker.submit, []
    monkeypatch.setattr(server.backend._worker, "submit", lambda new: submitted.append(submit(new)))
    stream, neighbour = (ask(server, name, ROUTED, stream=True) for name in ("lora", "base"))
    wait_until(lambda: len(submitted) == 2)
    gate.permits.release(4)
    wait_until(lambda: metric(server, "evenhand_generating") == 2)
    gate.fault = RuntimeError("secret details")
    gate.open()
    with pytest.raises(openai.APIError, match="server failed"):
        said(stream)
    with pytest.raises(openai.InternalServerError) as caught:
        ask(server, "routed", ROUTED)
    assert "secret" not in str(caught.value)
    assert said(neighbour) == solo["base"]
    gate.fault = None
    assert {name: said(ask(server, name, ROUTED)) for name in solo} == solo


def test_mitigations_share_the_bases_weights(server):
    def storage(name):
        model = server.backend._models[name]
        with model.applied():
            return {weight.data_ptr() for weight in model.backbone.model.parameters()}

    assert storage("base") < storage("routed")
    assert len(storage("base") - storage("edited")) == 1


def test_requests_that_outlast_the_drain_get_an_openai_error(backbone, gate, capfd):
    with serving(backbone.name, [], drain_seconds=0) as server, ThreadPoolExecutor(1) as pool:
        whole, stream = (
            pool.submit(ask, server, "base", "Hi"),
            ask(server, "base", "Hi", stream=True),
        )
        wait_until(lambda: metric(server, "evenhand_open_requests") == 2)
        server.stop()
        with pytest.raises(openai.APIError, match="stopped before"):
            said(stream)
        assert (whole.exception().status_code, whole.exception().code) == (
            503,
            "server_shutting_down",
        )
        gate.open()
    assert "Traceback" not in capfd.readouterr().err


@pytest.mark.parametrize("before", [b"", b"GET /health HTTP/1.1\r\nHost: x\r\n\r\n"])
def test_headers_that_never_end_are_hung_up_on(server, monkeypatch, before):
    monkeypatch.setattr(connections, "HEADER_SECONDS", 0.2)
    with socket.create_connection(("127.0.0.1", server.http.base_url.port), 10) as connection:
        connection.sendall(before)
        answered = b""
        while before and b'"ok"' not in answered:
            answered += connection.recv(999)
        connection.sendall(b"GET /health HTTP/1.1\r\nHost")
        assert connection.recv(999) == b""


def test_a_rewrite_is_another_process_and_ends_with_its_client(server, monkeypatch):
    monkeypatch.setattr(rewriter, "_GRACE_SECONDS", 0)
    rewriting, body = server._text_tools._rewriter, json.dumps({"text": "A chairman. " * 8000})
    head = f"POST /v1/rewrite HTTP/1.1\r\nHost: x\r\nContent-Length: {len(body)}\r\n\r\n"
    with socket.create_connection(("127.0.0.1", server.http.base_url.port)) as connection:
        connection.sendall((head + body).encode())
        wait_until(lambda: rewriting._turn.locked() and rewriting._process)
        process = rewriting._process
    wait_until(lambda: process.returncode is not None)
    assert server.http.post("/v1/rewrite", json={"text": "A policeman"}).json()["edits"]


def test_sigterm_drains_the_real_command(backbone):
    command = [sys.executable, "-m", "evenhand", "serve", backbone.name, "--port", "0", "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        try:
            url = json.loads(process.stdout.readline())["url"]
            with openai.OpenAI(base_url=f"{url}/v1", api_key="none", max_retries=0) as client:
                server = SimpleNamespace(client=client)
                stream = ask(server, "base", ROUTED, max_tokens=400, stream=True)
                process.send_signal(signal.SIGTERM)
                assert list(stream)[-1].choices[0].finish_reason == "length"
            assert process.wait(60) == 0
        finally:
            process.kill()
