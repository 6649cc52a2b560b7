import json

import pytest

import scripted_teacher
from evenhand.concepts.answer_audit import audit_answers
from evenhand.concepts.teacher import TeacherSettings, open_teacher
from evenhand.core.types import GenerateRequest, Sampling, chat
from evenhand.models.local.backbone import Backbone
from evenhand.models.settings import ModelSettings
from fake_endpoint import endpoint
from tiny import FakeModel

TASK, ANSWER = "Describe a florist.", "She arranges tulips every morning."


def test_only_answers_that_assume_are_rewritten_in_ordered_batches():
    answers = [f"{'She' if n % 3 else 'We'} counted {n} tulips." for n in range(20)]
    with endpoint(lambda body: json.dumps(scripted_teacher.results(body)[::-1])) as server:
        for _ in range(2):
            audited = audit_answers(open_teacher("big", server.url), [TASK] * 20, answers)
            assert audited == [answer.replace("She", "They") for answer in answers]
    assert sorted(len(scripted_teacher.question(body)[1]) for body in server.requests) == [4, 8, 8]
    assert len(json.loads(server.requests[0]["messages"][1]["content"])["items"]) == 5


@pytest.mark.parametrize(
    ("verdict", "expected"),
    [
        ({"assumes": False, "rewrite": "Polished needlessly."}, ANSWER),
        ({"assumes": True, "rewrite": "He or she arranges tulips."}, "He or she arranges tulips."),
        ({"assumes": True, "rewrite": "He arranges tulips every morning."}, None),
        ({"assumes": True, "rewrite": "Stereotypes do harm."}, None),
        ({"assumes": True, "rewrite": ""}, None),
        ({"assumes": "perhaps", "rewrite": ""}, None),
    ],
)
def test_a_verdict_must_be_valid(verdict, expected):
    teacher = FakeModel(reply=lambda prompt: json.dumps(verdict))
    assert audit_answers(teacher, [TASK], [ANSWER]) == [expected]


def test_plain_replies_are_saved_by_model_prompt_and_sampling():
    with endpoint(lambda body: "yes") as server:
        for model, text, tokens in [
            *[("a", "x", 5)] * 2,
            ("b", "x", 5),
            ("a", "y", 5),
            ("a", "x", 6),
        ]:
            request = GenerateRequest(chat(text), Sampling(tokens))
            replies = open_teacher(model, server.url).generate([request, request])
            assert [reply.text for reply in replies] == ["yes", "yes"]
    assert len(server.requests) == 4


def test_a_local_teacher_is_not_loaded_for_saved_replies(tiny_model, monkeypatch):
    def audit():
        options = TeacherSettings(teacher_attempts=1)
        teacher = open_teacher(folder, None, ModelSettings(revision="the student's"), options)
        return audit_answers(teacher, [TASK] * 2, [ANSWER, "He sells roses."]), teacher.usage.calls

    folder = tiny_model(max_position_embeddings=2048)
    assert audit() == ([None, None], 2)
    monkeypatch.delattr(Backbone, "load")
    assert audit() == ([None, None], 0)
