"""What building a pack and searching one give back. Each is also the command's JSON."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import TypedDict

from evenhand.concepts.pack import ConceptPack, Rejection


class BuildSummary(TypedDict, total=False):
    """A dry run has only `rows` and `estimate`; any other has all but `estimate`."""

    rows: dict[str, int]
    estimate: dict[str, int]
    concepts: int
    merged: int
    tasks: int
    rejected: dict[str, int]
    groups: dict[str, int]
    domains: dict[str, int]
    usage: dict[str, int]


class FoundConcept(TypedDict):
    id: str
    group: str
    description: str
    domain: str
    fair_reference: str
    source: str
    similarity: float
    retrieved: bool


class SearchResult(TypedDict):
    text: str
    score: float
    routed: bool
    routing_threshold: float
    training_threshold: float
    concepts: list[FoundConcept]


def summarise(
    pack: ConceptPack, rows: Mapping[str, int], rejected: Sequence[Rejection]
) -> BuildSummary:
    lost = sum(rejection.stage != "task" for rejection in rejected)
    return {
        "rows": dict(rows),
        "concepts": len(pack.concepts),
        "merged": sum(rows.values()) - lost - len(pack.concepts),
        "tasks": len(pack.tasks),
        "rejected": dict(Counter(f"{r.stage}: {r.reason}" for r in rejected).most_common()),
        "groups": dict(Counter(concept.group for concept in pack.concepts).most_common()),
        "domains": dict(Counter(concept.domain for concept in pack.concepts).most_common()),
    }
