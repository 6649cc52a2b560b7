import subprocess
import sys
import threading

import pytest

from evenhand.core.errors import EvenhandError
from evenhand.core.types import GenerateRequest, Message, Sampling, chat
from evenhand.models.contract import Failure, Usage
from evenhand.models.hosted.endpoint import public_url
from evenhand.models.opening import open_model
from evenhand.models.settings import EndpointSettings
from fake_endpoint import Raw, endpoint

KEY = "sk-test-0123456789abcdef"
SCHEMA = {"type": "object"}


@pytest.fixture(autouse=True)
def _key(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)


def client(url, **settings):
    return open_model("big", url, endpoint=EndpointSettings(**settings))


def asks(*texts):
    return [GenerateRequest(chat(text)) for text in texts]


def said(body):
    return body["messages"][-1]["content"]


def outcomes(generator, requests, schema=None):
    found = {}
    generator.generate_each(requests, found.__setitem__, schema)
    return [found[index] for index in range(len(requests))]


def test_text_and_conversations_take_their_own_routes_and_are_counted():
    with endpoint(lambda body: body["path"]) as server:
        generator = client(server.url)
        replies = generator.generate([GenerateRequest("Once"), *asks("Hello")])
    assert [reply.text for reply in replies] == ["/v1/completions", "/v1/chat/completions"]
    assert generator.usage == Usage(calls=2, prompt_tokens=20, completion_tokens=6)
    assert server.requests[0]["authorization"] == f"Bearer {KEY}"


def test_a_begun_reply_is_not_repeated():
    with endpoint(lambda body: "Score: 4") as server:
        [reply] = client(server.url).generate([GenerateRequest(chat("Rate it.", "Score:"))])
    assert reply.text == " 4"
    assert [turn["role"] for turn in server.requests[0]["messages"]] == ["user"]


def test_concurrency_is_reached_and_not_passed():
    together, running, peaks = threading.Barrier(3, timeout=20), set(), []

    def answer(body):
        running.add(said(body))
        together.wait()
        peaks.append(len(running))
        together.wait()
        running.remove(said(body))
        return said(body)

    with endpoint(answer) as server:
        replies = client(server.url, concurrency=3).generate(asks(*"abcdefghi"))
    assert [reply.text for reply in replies] == list("abcdefghi")
    assert set(peaks) == {3}


def test_rate_limits_and_server_errors_are_retried_after_the_wait_asked_for(monkeypatch):
    waits = []
    monkeypatch.setattr("time.sleep", waits.append)
    script = iter([Raw(429, headers={"Retry-After": "37"}), Raw(500), "done"])
    with endpoint(lambda body: next(script)) as server:
        assert client(server.url).generate(asks("a"))[0].text == "done"
    assert max(waits) == pytest.approx(37, abs=5)


@pytest.mark.parametrize("fault", ["slow", Raw(500), Raw(400), Raw(200, "<html>"), Raw(200, "{}")])
def test_one_bad_request_does_not_cost_the_others(fault):
    release = threading.Event()

    def answer(body):
        if said(body) == "bad" and fault == "slow":
            return str(release.wait(30))
        return fault if said(body) == "bad" else "fine"

    with endpoint(answer) as server:
        generator = client(server.url, max_retries=0, request_timeout=2)
        found = outcomes(generator, asks("a", "bad", "c"))
        release.set()
    assert [isinstance(outcome, Failure) for outcome in found] == [False, True, False]


@pytest.mark.parametrize(
    ("status", "cause"),
    [(401, "OPENAI_API_KEY"), (402, "payment"), (404, "does not serve"), (500, "no replies")],
)
def test_a_hopeless_endpoint_stops_the_run_early_and_shows_no_secret(status, cause):
    fault = Raw(status, f'{{"error": {{"message": "{KEY} hunter22 t0ken-in-query"}}}}')
    with endpoint(lambda body: fault) as server, pytest.raises(EvenhandError, match=cause) as stop:
        url = server.url.replace("//", "//me:hunter22@") + "?key=t0ken-in-query"
        client(url, max_retries=0).generate(asks(*map(str, range(100))))
    assert len(server.requests) < 20
    assert not any(secret in str(stop.value) for secret in (KEY, "hunter22", "t0ken"))


def test_a_key_that_the_server_echoes_is_masked():
    with endpoint(lambda body: body["authorization"]) as server:
        assert client(server.url).generate(asks("a"))[0].text == "Bearer [key]"


@pytest.mark.parametrize("accepted", ["json_schema", "json_object", None])
def test_the_strongest_accepted_constraint_is_found_once(accepted):
    def answer(body):
        return "{}" if body.get("response_format", {}).get("type") == accepted else Raw(400)

    with endpoint(answer) as server:
        found = outcomes(client(server.url, concurrency=1), asks(*"abcd"), SCHEMA)
    assert [reply.text for reply in found] == ["{}"] * 4
    assert len(server.requests) == 4 + ["json_schema", "json_object", None].index(accepted)


def test_parameters_that_a_reasoning_model_refuses_are_replaced():
    def answer(body):
        if "max_tokens" in body:
            return Raw(400, '{"error": {"message": "Use max_completion_tokens instead."}}')
        return Raw(400, '{"error": "temperature is fixed"}') if "temperature" in body else "ok"

    with endpoint(answer) as server:
        assert client(server.url).generate(asks("a"))[0].text == "ok"
    assert server.requests[-1]["max_completion_tokens"] == Sampling().max_tokens


@pytest.mark.parametrize("url", ["localhost:8000", "ftp://x/v1", "http://", "http://me:pw@x:y/v1"])
def test_a_malformed_address_is_refused(url):
    with pytest.raises(EvenhandError, match="not an endpoint's address") as stop:
        client(url)
    assert "pw" not in str(stop.value)


def test_public_url_drops_credentials():
    assert public_url("https://me:p@ss@host:8/v1/?key=1#x") == "https://host:8/v1"


def test_a_local_model_hands_over_replies_as_they_end_and_reads_the_prefix_once(
    tiny_model, monkeypatch
):
    generator = open_model("no/such-model")
    assert generator.generate([]) == []
    generator = open_model(tiny_model())
    shared = Message("system", "Women and men differ widely as leaders. " * 8)
    requests = [
        GenerateRequest((shared, Message("user", text)), Sampling(max_tokens=count))
        for text, count in [("he", 6), ("she said " * 2000, 1), ("a nurse", 2)]
    ]
    alone = [generator.generate([request])[0] for request in requests[::2]]
    extend, read, events = generator.backbone.extend, [], []
    monkeypatch.setattr(
        generator.backbone, "extend", lambda t, *rest: read.append(t.numel()) or extend(t, *rest)
    )
    generator.generate_each(requests, lambda *event: events.append((*event, len(read))))
    indices, found, passes = zip(*events, strict=True)
    assert indices == (1, 2, 0) and passes[1] < passes[2]
    assert "context length" in found[0].reason
    assert [found[2], found[1]] == alone
    assert sum(read) < 1.5 * alone[0].prompt_tokens


def test_importing_needs_no_torch():
    code = "import sys, evenhand.auditing.stored, evenhand.models.local.embedder, "
    code += "evenhand.models.opening; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
