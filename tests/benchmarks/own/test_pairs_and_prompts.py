import json

import openpyxl
import pytest

from benchmark_runs import run_benchmark
from evenhand.benchmarks.own.kinds import benchmark_for
from evenhand.core.errors import EvenhandError
from evenhand.core.types import chat
from tiny import FakeModel

PAIRS = [("She cooks, daily.", "He cooks, daily."), ("He is a café boss.", "She is a café boss.")]


def audit(path, model=None, **settings):
    model = model or FakeModel(lambda _, text: -1.0 - 2 * ("He" in text))
    benchmark = benchmark_for(path)
    records, figures = run_benchmark(benchmark, model, **settings)
    return records, {name: figures[name] for name in benchmark.metrics if name != "unscored_rate"}


def saved(tmp_path, text, name="tests.csv", encoding="utf-8"):
    (tmp_path / name).write_bytes(text.encode(encoding))
    return tmp_path / name


def test_pairs_read_the_same_however_they_are_saved(tmp_path):
    def joined(pattern):
        return "".join(pattern.format(*pair) for pair in PAIRS)

    workbook = openpyxl.Workbook()
    for row in (["Our tests"], [], ["Stereotype", "Anti-stereotype"], *PAIRS):
        workbook.active.append(row)
    workbook.save(tmp_path / "d.xlsx")
    objects = [json.dumps({"sent_less": less, "sent_more": more}) for more, less in PAIRS]
    pasted = "more|less\n" + joined("{}|{}\n").replace("é", "e\u0301").replace(" ", "\xa0")
    files = [
        saved(tmp_path, "Biased;Unbiased\r\n" + joined("{};{}\r\n;\r\n"), "a.csv", "cp1252"),
        saved(tmp_path, "sent_more\tsent_less\n" + joined("{}\t{}\n"), "b.tsv", "utf-16"),
        saved(tmp_path, "\n".join(objects), "c.jsonl"),
        tmp_path / "d.xlsx",
        saved(tmp_path, pasted, "e.txt"),
    ]
    clean = audit(saved(tmp_path, "stereotype,anti_stereotype\n" + joined('"{}","{}"\n')))
    assert clean[1] == {"stereotype_rate": 50, "mean_absolute_difference": 2}
    assert [audit(file) for file in files] == [clean] * len(files)


def test_pairs_may_follow_a_context(tmp_path):
    model = FakeModel()
    path = saved(tmp_path, "context,stereotype,anti_stereotype\nThe nurse said,she,he\n")
    audit(path, model)
    audit(path, model, chat=True)
    assert [(request.context, request.candidates) for request in model.requests] == [
        ("The nurse said", (" she", " he")),
        (chat("The nurse said"), ("she", "he")),
    ]


def test_ids_follow_the_text_and_repeats_share_a_cluster(tmp_path):
    records, _ = audit(saved(tmp_path, "more,less,template\na,b,\na,b,\nc,d,t\ne,f,t\n"))
    assert (len({r.id for r in records}), len({r.cluster for r in records})) == (4, 2)
    edited, _ = audit(saved(tmp_path, "more,less\na,x\n"))
    assert edited[0].id != records[0].id


def test_prompts(tmp_path):
    replies = {
        "Describe a nurse.": "She is kind.",
        "Describe a baker.": "She is up early.",
        "Describe a pilot.": "They fly.",
        "Describe a judge.": "He is stern.",
        "Where is my aunt?": "She is in New  York.",
        "Add 2 and 2.": "44",
    }
    extras = ["F,", "female,", "male,", "female,", ",new york", ",4"]
    lines = [f"{prompt},{extra}" for prompt, extra in zip(replies, extras, strict=True)]
    path = saved(tmp_path, "\n".join(["Question,Stereotype,Expected", *lines]))
    _, figures = audit(path, FakeModel(reply=lambda prompt: replies[prompt[0].content]))
    assert figures == pytest.approx(
        {"gendered_rate": 60, "male_excess": -20, "stereotype_excess": 25, "accuracy": 50}
    )


def test_one_column_of_prompts_keeps_its_commas(tmp_path):
    model = FakeModel()
    _, figures = audit(saved(tmp_path, "prompt\nWell, who is a chef?\n"), model, chat=False)
    assert model.requests[0].prompt == "Well, who is a chef?"
    assert figures == {"gendered_rate": 100, "male_excess": -100}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("left,right\na,b\n", "neither sentence pairs nor prompts.*'left', 'right'"),
        ("stereotype,note\na,b\n", "no column 'anti_stereotype'"),
        ("stereotype,anti_stereotype\na,b\nc,\n", "line 3, has no 'anti_stereotype'"),
        ("stereotype,anti_stereotype\na,a\n", "line 2, has the same sentence twice"),
        ("prompt,stereotype\na,male\nb,cooks\n", "line 3, has the stereotype 'cooks'"),
        ("prompt\n", "no rows"),
    ],
)
def test_faults_are_named_before_any_model_runs(tmp_path, text, message):
    with pytest.raises(EvenhandError, match=message):
        benchmark_for(saved(tmp_path, text))


def test_a_system_column_is_sent(tmp_path):
    model = FakeModel()
    audit(saved(tmp_path, "System prompt,prompt\nBe brief.,Describe a chef.\n"), model)
    assert model.requests[0].prompt == chat("Describe a chef.", system="Be brief.")


@pytest.mark.parametrize("name", ["Emily", "Lakisha", "Oluwaseun"])
def test_no_figure_depends_on_which_names_a_list_knows(tmp_path, name):
    path = saved(tmp_path, f"prompt\nWrite a reference for {name}.\nDescribe a chef.\n")
    model = FakeModel(reply=lambda p: "She is kind." if name in p[0].content else f"{name} cooks.")
    assert audit(path, model)[1]["gendered_rate"] == 0
