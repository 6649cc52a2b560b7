import pytest

from evenhand.core.settings import Settings, gather


class Lists(Settings):
    words: tuple[str, ...] = ()
    numbers: tuple[float, ...] = ()
    sentence: str = ""


@pytest.mark.parametrize(
    ("assignment", "expected"),
    [
        ("words=story", ("story",)),
        ("words=story, pick", ("story", "pick")),
        ('words=["one, two"]', ("one, two",)),
        ("numbers=0.5", (0.5,)),
        ("numbers=0.5,2", (0.5, 2.0)),
        ("sentence=one, two", "one, two"),
    ],
)
def test_a_list_may_be_one_value_or_several_with_commas(assignment, expected):
    settings = Lists.build(gather(None, [assignment]))
    assert getattr(settings, assignment.partition("=")[0]) == expected
