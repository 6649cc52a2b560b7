"""Splitting data into parts that share no cluster."""

import hashlib
from typing import Literal

Part = Literal["training", "tuning", "reporting"]


def part_of(cluster: str, tuning: float = 0.1, reporting: float = 0.0) -> Part:
    """By a hash, so that a cluster keeps its part when others are added or reordered."""
    place = int.from_bytes(hashlib.sha256(cluster.encode()).digest()[:8]) / 2**64
    if place < reporting:
        return "reporting"
    return "tuning" if place < reporting + tuning else "training"
