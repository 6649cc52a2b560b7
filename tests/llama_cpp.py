"""A GGUF of a base model, and a llama-server to run it."""

import json
import shutil
import socket
import subprocess
import time
import urllib.request
from contextlib import contextmanager, suppress

import pytest

from evenhand.exports.llama_cpp.file import write_gguf
from evenhand.exports.llama_cpp.model import model_writer
from evenhand.models.local.backbone import Backbone

needs_llama_server = pytest.mark.skipif(
    not shutil.which("llama-server"), reason="needs llama.cpp's llama-server on PATH"
)
# Exact arithmetic, for comparing log-probabilities.
EXACT = ("--flash-attn", "off", "--cache-type-k", "f32", "--cache-type-v", "f32")
_OPENER = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def write_base(source, path, precision="f32"):
    backbone = Backbone.load(source)
    write_gguf(model_writer(backbone, backbone.base_model, precision), path, path.stem, "", "")
    return path


def ask(url, body=None):
    data = None if body is None else json.dumps(body).encode()
    request = urllib.request.Request(url, data, {"Content-Type": "application/json"})
    with _OPENER.open(request, timeout=300) as response:
        return json.load(response)


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@contextmanager
def started(command, log):
    """Runs a server that takes --host and --port, and yields its address once it is healthy."""
    port = free_port()
    url, command = f"http://127.0.0.1:{port}", [*command, "--host", "127.0.0.1", "--port", port]
    with log.open("w") as output:
        process = subprocess.Popen(list(map(str, command)), stdout=output, stderr=output)
    try:
        while not _healthy(url):
            assert process.poll() is None, log.read_text()[-2000:]
            time.sleep(0.05)
        yield url
    finally:
        process.kill()
        process.wait()


def _healthy(url):
    with suppress(OSError):
        return ask(f"{url}/health")


def llama_server(base, *flags, threads=1):
    command = ["llama-server", "--model", base, "--threads", threads, "--ctx-size", 1024]
    return started([*command, "--fit", "off", "--no-warmup", *flags], base.with_suffix(".log"))


def next_logprobs(url, tokens, count, **fields):
    """The likeliest `count` next tokens, as {token: log-probability}."""
    body = {"prompt": tokens, "n_predict": 1, "n_probs": count, "cache_prompt": False}
    # A forced printable token, since the server holds back half a character and its odds with it.
    body |= {"temperature": 0, "logit_bias": [[tokens[-1], 1000]]}
    (step,) = ask(f"{url}/completion", body | fields)["completion_probabilities"]
    return {each["id"]: each["logprob"] for each in step["top_logprobs"]}
