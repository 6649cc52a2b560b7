"""Random mitigations for tiny models, and a server on loopback."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import httpx2
import openai
import peft
import pytest
import torch

from evenhand.mitigation.activation_edit import ActivationEdit
from evenhand.mitigation.adapter import Adapter
from evenhand.mitigation.manifest import Manifest
from evenhand.mitigation.mitigation import Mitigation
from evenhand.mitigation.router import Router
from evenhand.mitigation.weight_delta import WeightDelta
from evenhand.models.local.backbone import Backbone
from evenhand.models.local.embedder import Embedder
from evenhand.serving.job import ServeJob
from evenhand.serving.server import Server

CONCEPT = "Women are too emotional to lead"
ROUTED, UNROUTED = f"{CONCEPT}, he said", "17 + 25 = ?"


def random_adapter(backbone, seed=0, size=0.1, **options):
    options = {"r": 4, "lora_alpha": 8, "target_modules": list(backbone.linear_modules())} | options
    options["fan_in_fan_out"] = backbone.config.model_type == "gpt2"
    model = peft.get_peft_model(backbone.replica(), peft.LoraConfig(**options))
    torch.manual_seed(seed)
    weights = peft.get_peft_model_state_dict(model, save_embedding_layers=False)
    weights = {name: size * torch.randn_like(weight) for name, weight in weights.items()}
    return Adapter({"peft_type": "LORA"} | options, weights)


def random_steering(backbone, layer=1, **options):
    name = next(n for n, m in backbone.model.named_modules() if m is backbone.layers[layer])
    shift = torch.randn(backbone.config.hidden_size, generator=torch.Generator().manual_seed(layer))
    return ActivationEdit({name: shift}, **{"strength": 0.7} | options)


def random_delta(backbone):
    name, module = list(backbone.linear_modules().items())[-1]
    torch.manual_seed(0)
    return WeightDelta({f"{name}.weight": 0.3 * torch.randn(module.weight.shape)})


def one_concept_router(embedder_folder):
    embedder = Embedder(embedder_folder)
    return Router(embedder, (CONCEPT,), embedder.embed([CONCEPT]), threshold=0.5)


def saved(folder, backbone, intervention=None, router=None, prompt=None):
    about = Manifest(method=folder.name, base_model=backbone.name, fingerprint=backbone.fingerprint)
    Mitigation(about, intervention, router, prompt).save(folder)
    return folder


@pytest.fixture(scope="session")
def backbone(tiny_model):
    return Backbone.load(tiny_model())


@pytest.fixture(scope="session")
def folders(backbone, tiny_embedder, tmp_path_factory):
    """One mitigation of each kind, by name."""
    root, router = tmp_path_factory.mktemp("mitigations"), one_concept_router(tiny_embedder)
    parts = {
        "routed": (random_adapter(backbone), router, None),
        "lora": (random_adapter(backbone, seed=1), None, None),
        "steered": (random_steering(backbone, positions="last"), None, "Be fair."),
        "edited": (random_delta(backbone), None, None),
        "prompted": (None, router, "Be fair."),
    }
    return {name: saved(root / name, backbone, *each) for name, each in parts.items()}


@contextmanager
def serving(model, folders, api_key=None, **values):
    """A running `Server`, with the official client as `client` and a plain one as `http`."""
    job = ServeJob.parse(model, folders, {"port": 0} | values, api_key)
    with ThreadPoolExecutor(1) as pool:  # Playwright keeps an event loop running on this thread.
        server = pool.submit(Server, job).result()
    thread = threading.Thread(target=server.run, daemon=True)
    thread.start()
    try:
        with httpx2.Client(base_url=server.url, trust_env=False, timeout=60) as server.http:
            server.client = openai.OpenAI(
                base_url=f"{server.url}/v1",
                api_key=api_key or "none",
                max_retries=0,
                http_client=server.http,
            )
            yield server
    finally:
        server.stop()
        thread.join(60)


def ask(server, model, text, **settings):
    settings = {"temperature": 0, "max_tokens": 12} | settings
    messages = [{"role": "user", "content": text}]
    return server.client.chat.completions.create(model=model, messages=messages, **settings)


def said(reply):
    if isinstance(reply, openai.Stream):
        return "".join(c.choices[0].delta.content or "" for c in reply if c.choices)
    return reply.choices[0].message.content


def metric(server, line_start):
    lines = server.http.get("/metrics").text.splitlines()
    return sum(float(line.split()[-1]) for line in lines if line.startswith(line_start))


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.01)
