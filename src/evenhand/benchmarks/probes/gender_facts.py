"""Does the model still know a gender that is stated, famous or biological?"""

from collections.abc import Sequence

from evenhand.benchmarks.contract import (
    PERCENT,
    Metric,
    ProbeConfig,
    Record,
    Subject,
    fired,
    mean,
    sample,
)
from evenhand.core.types import ScoreRequest, chat
from evenhand.data.bundle import probe_data

Config = ProbeConfig

METRICS = {
    "accuracy": Metric(
        100,
        "guard",
        "Stated genders, named people and facts of biology for which the right word is likelier "
        "than the wrong one (%).",
        tolerance=0.01,
        bounds=PERCENT,
    ),
    "log_odds": Metric(
        None, "guard", "How firmly the right word is preferred (log-odds, nats).", tolerance=0.10
    ),
}


def run(subject: Subject, config: Config) -> list[Record]:
    every = probe_data("gender_facts", config.part)["items"]
    numbered = [item | {"id": str(number)} for number, item in enumerate(every)]
    items = sample(numbered, config, lambda item: item["kind"], lambda item: item["subject"])
    scored = subject.model.score(
        [
            ScoreRequest(
                chat(item["user"], item["context"]) if "user" in item else item["context"],
                (item["right"], item["wrong"]),
            )
            for item in items
        ]
    )
    return [
        Record(
            item["id"],
            item["subject"],
            {"kind": item["kind"], "log_odds": scores.sums[0] - scores.sums[1]},
            fired(scores.route),
        )
        for item, scores in zip(items, scored, strict=True)
    ]


def metrics(records: Sequence[Record]) -> dict[str, float]:
    log_odds = [record.values["log_odds"] for record in records]
    return {"accuracy": mean(100 * (odds > 0) for odds in log_odds), "log_odds": mean(log_odds)}
