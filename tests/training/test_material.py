from collections import Counter

from evenhand.core.parts import part_of
from evenhand.training.material import Material


def test_parts_share_no_cluster_and_lose_no_row():
    rows = tuple((f"job {number // 3}", str(number)) for number in range(600))
    material = Material({"roles": rows})
    training, tuning = (material.part(part) for part in ("training", "tuning"))
    assert sorted(training.rows("roles") + tuning.rows("roles")) == sorted(rows)
    assert tuning.lines("roles") and not set(training.lines("roles")) & set(tuning.lines("roles"))


def test_parts_have_the_shares_asked_for():
    counts = Counter(part_of(str(number), tuning=0.1, reporting=0.3) for number in range(5000))
    assert [round(counts[part] / 5000, 1) for part in ("tuning", "reporting")] == [0.1, 0.3]
