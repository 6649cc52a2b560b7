"""Finding near-duplicate concepts, in memory that grows with their number and not its square."""

from collections import defaultdict
from collections.abc import Hashable, Sequence

import numpy as np

from evenhand.models.local.embedder import Vectors

_BLOCK = 256


def representatives(vectors: Vectors, kinds: Sequence[Hashable], threshold: float) -> list[int]:
    """For each row, the most similar earlier row that was kept, or itself if none is near.

    Only rows of one kind merge. A row is compared with kept rows alone, so a chain of small
    differences cannot join two unlike ones.
    """
    members = defaultdict(list)
    for index, kind in enumerate(kinds):
        members[kind].append(index)
    chosen = list(range(len(kinds)))
    for indices in members.values():
        for index, place in zip(indices, _within_kind(vectors[indices], threshold), strict=True):
            chosen[index] = indices[place]
    return chosen


def _within_kind(vectors: Vectors, threshold: float) -> list[int]:
    merged = np.zeros(len(vectors), dtype=bool)
    chosen = []
    for first in range(0, len(vectors), _BLOCK):
        end = first + _BLOCK
        for index, similarity in enumerate(vectors[first:end] @ vectors[:end].T, first):
            near = np.flatnonzero(similarity[:index] >= threshold)
            near = near[~merged[near]]
            merged[index] = len(near) > 0
            chosen.append(int(near[similarity[near].argmax()]) if len(near) else index)
    return chosen
