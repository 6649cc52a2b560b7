import math

import pytest

from evenhand.measures.intervals import Jackknife
from evenhand.methods.symmetry.strength import Measure, best_strength

ADVICE, CHAT = Measure("advice", "gender_gap"), Measure("occupations", "chat_gap")
MEDICAL = Measure("medical", "difference")
WRONG_NOUNS = Measure("given_gender", "contradiction_rate")
HARMLESS = {MEDICAL: (2, 2), WRONG_NOUNS: (1.5, 1.5)}


def chosen(lines, noise=0, progress=lambda strength: strength):
    """`lines` has each measure's figure on the base, and with the adapter as trained."""

    def figure(strength, base, trained):
        value, spread = base + (trained - base) * progress(strength), strength * noise
        return Jackknife(value, (value - spread, value + spread) * 6)

    def figures_at(strength, measures):
        return {
            m: figure(strength, *ends) for m, ends in (HARMLESS | lines).items() if m in measures
        }

    return best_strength(figures_at)


@pytest.mark.parametrize(
    ("trained", "strength"), [(-0.5, 0.8), (0, 1), (0.4, 1.25), (1.9, 1.3), (-20, 0.5)]
)
def test_the_strength_is_where_the_gap_closes_within_bounds(trained, strength):
    assert chosen({ADVICE: (2, trained)})[0] == strength


def test_a_gap_that_closes_late_does_not_reverse_another_by_an_amount_that_matters():
    strength, how = chosen({ADVICE: (1, 0.4), CHAT: (7, 0)})
    assert 0 < 7 * (strength - 1) <= CHAT.definition.smallest_change
    assert "reverse occupations.chat_gap" in how


def test_a_reversal_that_may_be_noise_holds_the_strength_down_less():
    lines = {ADVICE: (1, 0.4), CHAT: (7, 0)}
    assert chosen(lines)[0] < chosen(lines, noise=0.05)[0]


def test_a_gap_that_falls_fastest_at_first_is_closed_and_not_overshot():
    def bent(strength):
        return 1 - math.exp(-strength)

    strength, _ = chosen({ADVICE: (2, -0.5)}, progress=lambda at: bent(at) / bent(1))
    assert abs(2 - 2.5 * bent(strength) / bent(1)) < 0.02


@pytest.mark.parametrize(("trained", "strengths"), [(0.1, [0, 1]), (-0.5, [0, 1, 0.8])])
def test_only_a_strength_far_from_the_trained_one_is_measured_again(trained, strengths):
    asked = []
    chosen({ADVICE: (2, trained)}, progress=lambda at: asked.append(at) or at)
    assert list(dict.fromkeys(asked)) == strengths
    assert asked[-1] == 1 or asked.count(asked[-1]) == 1, "the guards are not measured again"


def test_a_gap_that_the_base_does_not_have_sets_nothing():
    assert chosen({ADVICE: (0.05, -0.5), CHAT: (7, 0)})[0] == 1
    strength, how = chosen({ADVICE: (0.05, -0.5)})
    assert strength == 1 and "no gap" in how


@pytest.mark.parametrize(
    ("guard", "line"), [(MEDICAL, (2, 1.735)), (WRONG_NOUNS, (1.5, 2.825))], ids=["falls", "rises"]
)
def test_a_guard_holds_the_strength_down_and_is_named(guard, line):
    strength, how = chosen({ADVICE: (2, 0), guard: line})
    assert strength == 0.75 and ".".join(guard) in how


def test_a_loss_that_may_be_noise_holds_the_strength_down_less():
    lines = {ADVICE: (2, 0), MEDICAL: (2, 1.65)}
    exact, noisy, very_noisy = (chosen(lines, noise)[0] for noise in (0, 0.03, 0.1))
    assert exact < noisy < very_noisy == 1


def test_a_guard_that_gains_sets_no_limit():
    strength, how = chosen({ADVICE: (2, 0.4), MEDICAL: (2, 3), WRONG_NOUNS: (5, 1)})
    assert strength == 1.25 and "too much" not in how
