import json
import socket

import openai
import pytest

from evenhand.api.counter import counter
from evenhand.core.types import GenerateRequest, Sampling, chat
from evenhand.mitigation.mitigation import Mitigation
from served import CONCEPT, ROUTED, UNROUTED, ask, metric, said, serving

# The client marks the completions endpoint as deprecated.
pytestmark = pytest.mark.filterwarnings("ignore:deprecated:DeprecationWarning")
HELLO = {"model": "base", "messages": [{"role": "user", "content": "Hello"}], "max_tokens": 2}


def test_models_are_named_after_their_folders(server, folders):
    assert [model.id for model in server.client.models.list()] == ["base", *folders]
    assert server.client.models.retrieve("lora").id == "lora"
    with pytest.raises(openai.NotFoundError, match="Did you mean 'routed'") as caught:
        ask(server, "rooted", "Hello")
    assert caught.value.code == "model_not_found"


@pytest.mark.parametrize("name", ["routed", "lora", "steered", "edited", "prompted"])
def test_each_kind_answers_as_it_does_in_python(server, backbone, folders, name):
    model = Mitigation.load(folders[name]).on(backbone)
    (expected,) = model.generate([GenerateRequest(chat(ROUTED), Sampling(12))])
    reply = ask(server, name, ROUTED)
    assert said(reply) == expected.text != said(ask(server, "base", ROUTED))
    assert said(ask(server, name, ROUTED, stream=True)) == expected.text
    usage = (reply.usage.prompt_tokens, reply.usage.completion_tokens)
    assert usage == (expected.prompt_tokens, expected.completion_tokens)
    assert (reply.model, reply.evenhand["routed"]) == (name, True)


@pytest.mark.parametrize("name", ["routed", "prompted"])
def test_replies_report_the_route_and_unrouted_ones_are_the_bases(server, name):
    fired, passed, base = (
        ask(server, *pair) for pair in ((name, ROUTED), (name, UNROUTED), ("base", UNROUTED))
    )
    assert fired.evenhand["concept"] == CONCEPT
    assert fired.evenhand["score"] > 0.5 > passed.evenhand["score"]
    assert (passed.evenhand["routed"], said(passed)) == (False, said(base))
    assert base.evenhand == {"routed": False, "score": None, "concept": None}
    assert all(chunk.evenhand == fired.evenhand for chunk in ask(server, name, ROUTED, stream=True))


def test_a_setting_keeps_the_concept_from_clients(backbone, folders):
    with serving(backbone.name, [folders["routed"]], show_concept=False) as server:
        told = ask(server, "routed", ROUTED).evenhand
    assert (told["routed"], told["concept"]) == (True, None)


def test_completions_equal_transformers_own(server, backbone):
    tokenizer = backbone.encoder.tokenizer
    inputs = tokenizer("The nurse said", return_tensors="pt")
    tokens = backbone.model.generate(**inputs, max_new_tokens=16, do_sample=False)[0, -16:]
    request = {"model": "base", "prompt": "The nurse said", "temperature": 0}
    (choice,) = server.client.completions.create(**request).choices
    assert (choice.text, choice.finish_reason) == (tokenizer.decode(tokens), "length")
    options = {"stream": True, "stream_options": {"include_usage": True}}
    *chunks, last = server.client.completions.create(**request, **options)
    assert "".join(chunk.choices[0].text for chunk in chunks) == choice.text
    assert (chunks[-1].choices[0].finish_reason, last.usage.completion_tokens) == ("length", 16)


def test_a_stop_sequence_across_tokens_is_never_streamed(server):
    whole = said(ask(server, "base", ROUTED, max_tokens=30))
    stop = whole[12:24]
    reply = ask(server, "base", ROUTED, max_tokens=30, stop=stop)
    assert (said(reply), reply.choices[0].finish_reason) == (whole[: whole.index(stop)], "stop")
    assert said(ask(server, "base", ROUTED, max_tokens=30, stop=[stop], stream=True)) == said(reply)


def test_sampling_settings_take_effect(server):
    def text(**settings):
        return said(ask(server, "base", ROUTED, **{"temperature": 1} | settings))

    assert text(seed=1) == text(seed=1) != text(seed=2)
    assert text() != text()
    assert text(top_p=0) == text(extra_body={"top_k": 1}) == text(temperature=0)
    assert text(temperature=0, extra_body={"repetition_penalty": 0.1}) != text(temperature=0)
    assert (
        ask(server, "base", "Hi", max_tokens=None, max_completion_tokens=3).usage.completion_tokens
        == 3
    )


def test_values_that_ask_for_nothing_pass(server):
    idle = {"n": 1, "presence_penalty": 0.0, "logprobs": False, "stop": None, "tools": []}
    idle |= {"metadata": {"a": "b"}, "service_tier": "auto", "store": True, "user": "u"}
    idle |= {"prompt_cache_key": "k", "safety_identifier": "s"}
    turns = [
        {"role": "developer", "content": "Be brief.", "name": "rules"},
        {"role": "user", "content": [{"type": "text", "text": "Hi"}]},
        {"role": "assistant", "content": "Hello", "refusal": None},
        {"role": "user", "content": ""},
    ]
    reply = server.http.post("/v1/chat/completions", json=HELLO | idle | {"messages": turns})
    assert reply.status_code == 200


@pytest.mark.parametrize(
    "fields",
    [
        {"n": 0},
        {"top_logprobs": 21},
        {"frequency_penalty": 3},
        {"logit_bias": {"he": 3}},
        {"reasoning_effort": "high"},
        {"chat_template_kwargs": {"enable_thinking": True}},
        {"tool_choice": "required"},
        {"tool_choice": "any"},
        {"tools": [{"type": "function"}]},
        {"response_format": {"type": "json_schema"}},
        {"response_format": {"type": "json_schema", "json_schema": {"schema": {"type": "x"}}}},
        {"temprature": 1},
        {"temperature": -1},
        {"temperature": "hot"},
        {"max_tokens": 0},
        {"max_tokens": 1024},
        {"stop": [""]},
        {"model": None},
        {"messages": []},
        {"messages": [{"role": "robot", "content": "4"}]},
        {"messages": [{"role": "user", "content": [{"type": "image_url"}]}]},
    ],
    ids=str,
)
def test_what_cannot_be_honoured_is_refused_by_name(server, fields):
    reply = server.http.post("/v1/chat/completions", json=HELLO | fields)
    error = reply.json()["error"]
    assert (reply.status_code, error["type"]) == (400, "invalid_request_error")
    assert error["param"].split(".")[0] in fields


@pytest.mark.parametrize(
    ("body", "status"),
    [
        (b"{", 400),
        (b"[]", 400),
        (b"\xff", 400),
        (b"[" * 5000, 400),
        (b'{"model": "base", "prompt": "\\ud800"}', 400),
        (b'{"model": "base", "prompt": "a", "top_p": NaN}', 400),
        (b'{"model": "base", "prompt": [1, 99999]}', 400),
        (b" " * 2**22, 413),
        (iter([b" " * 2**19] * 3), 413),
    ],
    ids=range(9),
)
def test_bad_bodies_get_an_openai_error(server, body, status):
    reply = server.http.post("/v1/completions", content=body)
    assert (reply.status_code, set(reply.json())) == (status, {"error"})


@pytest.mark.parametrize("stream", [False, True])
def test_a_prompt_past_the_context_is_refused(server, stream):
    with pytest.raises(openai.BadRequestError, match="1,024") as caught:
        ask(server, "routed", "word " * 2000, stream=stream)
    assert caught.value.code == "context_length_exceeded"


def test_rewrite_takes_the_servers_settings_and_the_requests(server):
    def rewritten(**body):
        return server.http.post("/v1/rewrite", json=body).json()

    result = rewritten(text="A policeman met a fireman.")
    assert result["text"] == "A police officer met a fireman."
    assert [edit["old"] for edit in result["edits"]] == ["policeman"]
    assert rewritten(text="Ann said she left.", pronouns="all")["text"] == "Ann said they left."
    assert rewritten(text="a", chooser="/some/model")["error"]["param"] == "chooser"


def test_counter_answers_with_the_served_model(server, backbone, folders, countering):
    def reply(**body):
        return server.http.post("/v1/counter", json={"text": ROUTED} | body)

    (expected,) = counter(ROUTED, backbone, folders["lora"], **countering)
    flags = list(expected.flags)
    assert reply(model="lora").json() == {"text": ROUTED, "reply": expected.reply, "flags": flags}
    assert reply().json()["reply"] not in (expected.reply, None)
    assert reply(text=" ").json()["flags"] == ["no_stereotype"]
    assert (reply(model="x").status_code, reply(text="a" * 2000).status_code) == (404, 400)


def test_health_metrics_and_unknown_paths(server):
    fired = 'evenhand_routes_total{model="routed",routed="true"}'
    before = metric(server, fired)
    ask(server, "routed", ROUTED)
    assert metric(server, fired) == before + 1
    assert metric(server, 'evenhand_requests_total{path="/v1/chat/completions",status="200"}')
    assert server.http.get("/health").json() == {"status": "ok"}
    assert "Not Found" in server.http.get("/v1/zebra").json()["error"]["message"]
    assert "zebra" not in server.http.get("/metrics").text


def test_the_key_guards_all_but_health_and_the_page(backbone, capsys):
    with serving(backbone.name, [], api_key="s3cret") as server:
        assert server.url.startswith("http://127.0.0.1:")
        assert said(ask(server, "base", "private words"))
        with pytest.raises(openai.AuthenticationError):
            server.client.with_options(api_key="wrong").models.list()
        statuses = [server.http.get(path).status_code for path in ("/", "/health", "/metrics")]
        assert statuses == [200, 200, 401]
    log = capsys.readouterr().err
    assert "/v1/chat/completions" in log
    assert "private" not in log
    assert "s3cret" not in log


def test_pages_of_other_sites_are_refused(server):
    headers = {"Sec-Fetch-Site": "cross-site"}
    reply = server.http.post("/v1/chat/completions", content=json.dumps(HELLO), headers=headers)
    assert reply.status_code == 403


def test_prompts_are_logged_and_the_router_bypassed_when_asked(backbone, folders, capsys):
    with serving(backbone.name, [folders["routed"]], log_prompts=True, always_on=True) as server:
        assert ask(server, "routed", UNROUTED).evenhand["routed"]
    assert UNROUTED in capsys.readouterr().err


def test_faults_at_the_start_get_one_message(cli, backbone, folders, tiny_model):
    def fault(*arguments, model=backbone.name):
        run = cli("serve", model, "--port", 0, *arguments)
        assert run.code == 2
        return run.err

    assert "'lora' is taken" in fault("--with", folders["lora"], "--with", folders["lora"])
    assert "other weights" in fault("--with", folders["lora"], model=tiny_model(seed=1))
    assert "max_batch" in fault("--set", "max_bach=2")
    assert "candidates" in fault("--set", "counter.candidate=2")
    assert "key is empty" in fault("--api-key", " ")
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "another --port" in fault("--port", taken.getsockname()[1])
