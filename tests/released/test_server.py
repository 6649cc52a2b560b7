"""Every HTTP route of `evenhand serve`, and the keys of its replies."""

import io
import json
import re
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import redirect_stdout
from urllib.error import HTTPError
from urllib.request import ProxyHandler, Request, build_opener

from . import pins
from .cases import COUNTERING, MITIGATIONS, ROUTED, SEXIST_TEXT, set_flags

KEY = "secret"
GREEDY = {"temperature": 0, "max_tokens": 6}
CHAT = GREEDY | {"messages": [{"role": "user", "content": ROUTED}]}
STREAM = {"stream": True, "stream_options": {"include_usage": True}}
SAMPLING = {"top_p": 0.9, "top_k": 5, "repetition_penalty": 1.1, "seed": 1, "stop": ["\n"]}
CALLS = {
    **{name: ("/v1/chat/completions", CHAT | {"model": name}) for name in ("base", *MITIGATIONS)},
    "completion": ("/v1/completions", GREEDY | SAMPLING | {"model": "adapter", "prompt": ROUTED}),
    "stream": ("/v1/chat/completions", CHAT | STREAM | {"model": "adapter"}),
    "rewrite": ("/v1/rewrite", {"text": SEXIST_TEXT, "pronouns": "all", "format": "text"}),
    "counter": ("/v1/counter", {"text": ROUTED, "model": "adapter"}),
    "unknown model": ("/v1/chat/completions", CHAT | {"model": "nobody"}),
    "no key": ("/v1/models", None, "wrong"),
    **{path: (path,) for path in ("/v1/models", "/v1/models/adapter", "/health", "/metrics")},
    **{path: (path,) for path in ("/", "/page.js", "/page.css")},
}


def fetch(url, path, body=None, key=KEY):
    headers = {"Content-Type": "application/json", "Authorization": f"Bearer {key}"}
    request = Request(url + path, body and json.dumps(body).encode(), headers)
    try:
        response = build_opener(ProxyHandler({})).open(request, timeout=60)
    except HTTPError as error:
        response = error
    with response:
        kind, text = response.headers.get_content_type(), response.read().decode()
        return response.status, json.loads(text) if kind == "application/json" else text


def served_replies(command):
    """The command needs the main thread for its signals, so the client takes another."""
    printed, ended = io.StringIO(), []

    def client():
        while not printed.getvalue().endswith("\n"):
            if ended:
                return None
            time.sleep(0.01)
        try:
            started = json.loads(printed.getvalue())
            return started, {name: fetch(started["url"], *call) for name, call in CALLS.items()}
        finally:
            if not ended:
                signal.pthread_kill(threading.main_thread().ident, signal.SIGTERM)

    flags = [part for name in MITIGATIONS for part in ("--with", name)]
    flags += [*set_flags(COUNTERING, "counter."), "--set", "rewrite.chooser=none"]
    handlers = {number: signal.getsignal(number) for number in (signal.SIGTERM, signal.SIGINT)}
    try:
        with ThreadPoolExecutor(1) as pool, redirect_stdout(printed):
            asking = pool.submit(client)
            try:
                result = command("serve", "model", "--port", 0, "--api-key", KEY, "--json", *flags)
            finally:
                ended.append(True)
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
    assert result.code == 0, result.err
    return asking.result()


def test_every_route_answers_as_it_did(command):
    started, replies = served_replies(command)
    bodies = {name: body for name, (_, body) in replies.items()}
    *events, last = re.findall(r"^data: (.*)$", bodies["stream"], re.MULTILINE)
    bodies["stream"] = chunks = [json.loads(event) for event in events]
    streamed = "".join(c["delta"].get("content") or "" for each in chunks for c in each["choices"])
    assert (streamed, last) == (bodies["adapter"]["choices"][0]["message"]["content"], "[DONE]")

    documents = {name: body for name, body in bodies.items() if not isinstance(body, str)}
    pins.assert_keeps_keys("http_keys", started=started, **documents)
    values = {
        name: {
            key: bodies[name][key] for key in ("object", "model", "choices", "usage", "evenhand")
        }
        for name in ("base", *MITIGATIONS, "completion")
    }
    values["statuses"] = {name: status for name, (status, _) in replies.items()}
    values["models"] = [card["id"] for card in bodies["/v1/models"]["data"]]
    pins.assert_same_values("http_replies", values)
    metrics = re.findall(r"^# TYPE (\w+)", bodies["/metrics"], re.MULTILINE)
    pins.assert_keeps_names("http_metrics", {"metrics": metrics})
