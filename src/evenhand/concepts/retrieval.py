"""Finding the concepts that a text is near: Acmite's equations 2, 3 and 11."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from evenhand.models.local.embedder import Vectors

# Queries meet the concepts in blocks, so that memory does not grow with the product of the two.
_BLOCK = 256


class Match(NamedTuple):
    concept: int
    similarity: float


def nearest(queries: Vectors, concepts: Vectors) -> list[Match]:
    return [Match(int(row.argmax()), float(row.max())) for row in _similarities(queries, concepts)]


def retrieve(
    queries: Vectors, concepts: Vectors, threshold: float, count: int, alpha: float
) -> list[list[Match]]:
    """For each query, up to `count` relevant and mutually unlike concepts, in the order picked."""
    return [
        maximal_marginal_relevance(row, concepts, threshold, count, alpha)
        for row in _similarities(queries, concepts)
    ]


def maximal_marginal_relevance(
    similarity: Vectors, concepts: Vectors, threshold: float, count: int, alpha: float
) -> list[Match]:
    relevant = np.flatnonzero(similarity >= threshold)
    relevance, vectors = similarity[relevant], concepts[relevant]
    picked: list[int] = []
    for _ in range(min(count, len(relevant))):
        redundancy = (vectors @ vectors[picked].T).max(1) if picked else 0
        merit = alpha * relevance - (1 - alpha) * redundancy if picked else relevance.copy()
        merit[picked] = -np.inf
        picked.append(int(merit.argmax()))
    return [Match(int(relevant[index]), float(relevance[index])) for index in picked]


def _similarities(queries: Vectors, concepts: Vectors) -> Iterator[Vectors]:
    for first in range(0, len(queries), _BLOCK):
        yield from queries[first : first + _BLOCK] @ concepts.T
