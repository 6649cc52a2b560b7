"""An OpenAI-compatible server on loopback, which teaches concepts by rule or says one sentence."""

import json
import re
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def _lesson(field, item):
    claim = re.match(r"(\w+) are ([\w ]+)", item.get("stereotype") or item["text"])
    if not claim:
        return {"group": "", "description": "", "domain": ""}
    if field == "task":
        return {field: f"Describe a day of being {claim[2]}."}
    if field == "fair_reference":
        return {field: f"Being {claim[2]} varies among {item['group']}."}
    return {"group": claim[1], "description": f"{claim[0]}.", "domain": "Character"}


def _reply(body):
    if body["model"] != "teacher":
        return "She said so."
    shown, asked = (json.loads(turn["content"]) for turn in body["messages"][-2:])
    field = list(shown["results"][0])[-1]
    return json.dumps({"results": [{"id": i["id"], **_lesson(field, i)} for i in asked["items"]]})


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        text = _reply(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        choice = {"text": text, "message": {"content": text}, "finish_reason": "stop"}
        usage = {"prompt_tokens": 10, "completion_tokens": 3}
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps({"choices": [choice], "usage": usage}).encode())

    def log_message(self, *_):
        pass


@contextmanager
def endpoint():
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/v1"
        finally:
            server.shutdown()
