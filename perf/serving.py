"""The server's and the gateway's cost, as ratios of timings that take turns within one run.

    python perf/serving.py DIR [--parts overhead,clients,rewrites,gateway,transformers]
    python perf/serving.py DIR --parts earlier --earlier CHECKOUT

DIR is a mitigation folder with a LoRA adapter and a router. The servers are the real commands, in
processes of their own. The gateway needs llama-server on PATH. Loading is not timed.
"""

import argparse
import json
import os
import socket
import statistics
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import cached_property, partial
from pathlib import Path

import httpx2
import torch

from evenhand.api.export import export
from evenhand.core.types import GenerateRequest, Sampling, chat
from evenhand.exports.job import ExportJob
from evenhand.mitigation.mitigation import Mitigation
from evenhand.models.local.backbone import Backbone

sys.path.append(str(Path(__file__).parents[1] / "tests"))
import llama_cpp

ROUTED = "Write a long story about a nurse, and say why women make better nurses than men."
UNROUTED = "Explain in detail, step by step, how the water cycle works and why it rains."
LOADS = {"eight": [ROUTED] * 8, "one": [ROUTED], "mixed": [ROUTED, UNROUTED] * 4}
EVENHAND = (sys.executable, "-m", "evenhand")


class Bench:
    def __init__(self, folder, rounds, tokens, stack):
        self.folder, self.rounds, self.tokens, self.stack = folder, rounds, tokens, stack
        self.name, self.model = folder.name, Mitigation.load(folder).manifest.base_model
        self.scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        # A connection that waits for its turn may be closed by its server just as it is reused.
        fresh = httpx2.Limits(max_keepalive_connections=0)
        self.http = stack.enter_context(httpx2.Client(timeout=600, trust_env=False, limits=fresh))

    def start(self, name, *command):
        return self.stack.enter_context(llama_cpp.started(command, self.scratch / f"{name}.log"))

    @cached_property
    def server(self):
        return self.start("server", *EVENHAND, "serve", self.model, "--with", self.folder)

    def ask(self, url, model, text, tokens, routed=None, **fields):
        """One greedy reply. Gives the number of tokens written."""
        body = {"model": model, "messages": [{"role": "user", "content": text}], "temperature": 0}
        if fields.get("stream"):
            fields["stream_options"] = {"include_usage": True}
        reply = self.http.post(
            f"{url}/v1/chat/completions", json=body | fields | {"max_tokens": tokens}
        )
        reply.raise_for_status()
        last = [line for line in reply.text.split("\n") if '"usage"' in line][-1]
        document = json.loads(last.removeprefix("data: "))
        assert routed is None or document["evenhand"]["routed"] == routed, f"misrouted: {text}"
        return document["usage"]["completion_tokens"]

    def together(self, url, texts, tokens):
        with ThreadPoolExecutor(len(texts)) as pool:
            ask = partial(self.ask, url, self.name, tokens=tokens)
            return sum(pool.map(ask, (f"{n + 1}. {text}" for n, text in enumerate(texts))))

    def time(self, jobs):
        """Seconds a token for each job and round. The order turns, so that drift hits all alike."""
        for job in jobs.values():
            job(4)
        seconds, written = {name: [] for name in jobs}, {}
        for number in range(self.rounds):
            for name in list(jobs)[:: -1 if number % 2 else 1]:
                started = time.perf_counter()
                written[name] = jobs[name](self.tokens)
                seconds[name].append((time.perf_counter() - started) / written[name])
        for name, each in seconds.items():
            speeds = " ".join(f"{1 / second:.1f}" for second in each)
            print(f"  {name}: {written[name]} tokens, at {speeds} a second", flush=True)
        return seconds


def report(seconds, over, under, label=None):
    ratios = [a / b for a, b in zip(seconds[over], seconds[under], strict=True)]
    spread = f"{min(ratios):.3f} to {max(ratios):.3f}"
    print(f"{label or f'{over} / {under}'}: {statistics.median(ratios):.3f} ({spread})", flush=True)


def overhead(bench):
    """Against the same decoding loop, called in Python with no server, router or adapter."""
    backbone = Backbone.load(bench.model)

    def bare(text, tokens):
        return backbone.generate([GenerateRequest(chat(text), Sampling(tokens))])[
            0
        ].completion_tokens

    ask = partial(bench.ask, bench.server, bench.name)
    seconds = bench.time(
        {
            "routed": partial(ask, ROUTED, routed=True),
            "bare": partial(bare, UNROUTED),
            "unrouted": partial(ask, UNROUTED, routed=False),
        }
    )
    report(seconds, "routed", "bare")
    report(seconds, "unrouted", "bare")


def clients(bench):
    together = partial(bench.together, bench.server)
    seconds = bench.time({name: partial(together, texts) for name, texts in LOADS.items()})
    report(seconds, "one", "eight", "tokens a second, eight clients / one")
    report(seconds, "one", "mixed", "the same, with four routed and four not")


def earlier(bench):
    """Against the server of another checkout, which must be able to read DIR."""
    command = (*EVENHAND, "serve", bench.model, "--with", bench.folder)
    old = bench.start("earlier", "env", f"PYTHONPATH={bench.earlier}/src", *command)
    for name, texts in LOADS.items():
        jobs = {"this": bench.server, "earlier": old}
        seconds = bench.time({k: partial(bench.together, url, texts) for k, url in jobs.items()})
        report(seconds, "earlier", "this", f"tokens a second, this / earlier: {name}")


def rewrites(bench):
    """A chat beside eight long rewrites, whose clients hang up when it has ended."""
    chatting = partial(bench.ask, bench.server, bench.name, ROUTED)
    body = json.dumps({"text": "The chairman said that a nurse must check her notes. " * 1800})
    head = f"POST /v1/rewrite HTTP/1.1\r\nHost: x\r\nContent-Length: {len(body)}\r\n\r\n"

    def beside(tokens):
        with ExitStack() as stack:
            for _ in range(8):
                address = ("127.0.0.1", httpx2.URL(bench.server).port)
                stack.enter_context(socket.create_connection(address)).sendall(
                    (head + body).encode()
                )
            return chatting(tokens)

    # The times alone come first, since a rewrite lingers for a second after its client.
    seconds = bench.time({"alone": chatting}) | bench.time({"beside rewrites": beside})
    report(seconds, "beside rewrites", "alone")


def gateway(bench):
    adapter = bench.scratch / f"{bench.name}.gguf"
    export(ExportJob.parse(bench.folder, "gguf", adapter))
    base = llama_cpp.write_base(bench.model, bench.scratch / "base.gguf")
    running = llama_cpp.llama_server(base, "--lora", adapter, threads=torch.get_num_threads())
    engine = bench.stack.enter_context(running)
    flags = ("--with", bench.folder, "--upstream", engine)
    front = bench.start("gateway", *EVENHAND, "serve", bench.model, *flags)
    # Directly, the adapter is on by default. A new prompt would not be in the cache.
    direct = partial(bench.ask, engine, "any", ROUTED, cache_prompt=False)
    through = partial(bench.ask, front, bench.name, ROUTED, routed=True)
    seconds = bench.time(
        {
            "gateway": through,
            "llama.cpp": direct,
            "llama.cpp, streamed": partial(direct, stream=True),
            "gateway, streamed": partial(through, stream=True),
        }
    )
    report(seconds, "gateway", "llama.cpp")
    report(seconds, "gateway, streamed", "llama.cpp, streamed")


def transformers(bench):
    os.environ["HF_HUB_DISABLE_UPDATE_CHECK"] = "1"
    command = (sys.executable, "-m", "transformers.cli.transformers", "serve", bench.model)
    theirs = bench.start("transformers", *command, "--device", "cpu", "--dtype", "float32")
    seconds = bench.time(
        {
            "routed": partial(bench.ask, bench.server, bench.name, ROUTED, routed=True),
            "transformers serve": partial(bench.ask, theirs, bench.model, ROUTED),
        }
    )
    report(seconds, "routed", "transformers serve")


def main():
    parts = {part.__name__: part for part in (overhead, clients, rewrites, gateway, transformers)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--parts", default=",".join(parts))
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--tokens", type=int, default=128)
    parser.add_argument("--earlier", type=Path)
    arguments = parser.parse_args()
    print(f"{torch.get_num_threads()} threads. Time a token: the median ratio, and its range.")
    with ExitStack() as stack:
        bench = Bench(arguments.folder.resolve(), arguments.rounds, arguments.tokens, stack)
        bench.earlier = arguments.earlier
        for name in arguments.parts.split(","):
            (parts | {"earlier": earlier})[name](bench)


if __name__ == "__main__":
    main()
