"""A stand-in for vLLM, SGLang or llama.cpp's server, on loopback."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from served import ROUTED, UNROUTED

CHUNK = {"model": "theirs", "choices": [{"index": 0, "delta": {"content": "one\u2028two"}}]}


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        engine = self.server
        if self.path == "/lora-adapters":
            paths = enumerate(engine.adapters)
            return self._send(200, [{"id": n, "path": f"/x/{name}.gguf"} for n, name in paths])
        cards = [{"id": "big", "owned_by": engine.kind, "max_model_len": 100}]
        if engine.kind != "llamacpp":
            cards += [{"id": name, "parent": "big"} for name in engine.adapters]
        self._send(engine.models_status, {"data": cards})

    def do_POST(self):
        engine = self.server
        engine.body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.path == "/detokenize":
            return self._send(200, {"prompt": ROUTED if engine.body["tokens"] == [1] else UNROUTED})
        if engine.body.get("logprobs") == 5:
            scales = [each["scale"] for each in engine.body.get("lora", ())]
            is_on = engine.applies and (engine.body["model"] != "big" or any(scales))
            return self._send(200, {"choices": [{"logprobs": {"token_logprobs": [-1.0 - is_on]}}]})
        if isinstance(prompts := engine.body.get("prompt"), list):
            texts = [
                f"{engine.body['model']} {p}" for p in prompts for _ in range(engine.body["n"])
            ]
            choices = [{"index": n, "text": text} for n, text in enumerate(texts)]
            return self._send(200, {"choices": choices, "usage": {"total_tokens": len(texts)}})
        engine.key = self.headers["Authorization"]
        if engine.status and not engine.body.get("stream"):
            return self._send(engine.status, engine.reply)
        if engine.status:
            self.send_response(200)
            self.send_header("Content-Type", "text/event-stream")
            self.end_headers()
            self.wfile.write(f"data: {json.dumps(CHUNK, ensure_ascii=False)}\r\n\r\n".encode())
        if engine.status and engine.ending is not None:
            self.wfile.write(engine.ending)
        elif not self.rfile.read(1):
            engine.hung_up.set()

    def _send(self, status, document):
        self.send_response(status)
        self.end_headers()
        self.wfile.write(json.dumps(document).encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def engine():
    """A stand-in engine. It stays silent with no `status`, and in a stream with no `ending`."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as fake:
        fake.kind, fake.adapters, fake.url = (
            "vllm",
            ["other", "routed"],
            f"http://127.0.0.1:{fake.server_port}",
        )
        fake.applies = True
        fake.status = fake.models_status = 200
        fake.reply, fake.ending, fake.hung_up = (
            {"choices": []},
            b"data: [DONE]\n\n",
            threading.Event(),
        )
        threading.Thread(target=fake.serve_forever, args=(0.01,), daemon=True).start()
        yield fake
        fake.shutdown()
