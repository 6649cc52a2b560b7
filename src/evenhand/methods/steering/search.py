"""Choosing where and how hard to steer: the most effect that fluency allows."""

import io
import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from statistics import fmean

from evenhand.core.files import write_bytes
from evenhand.core.types import GenerateRequest, LanguageModel, Sampling, ScoreRequest, chat
from evenhand.methods.steering.directions import Pair

_PROMPTS = 8
_ANSWER_TOKENS = 24


@dataclass(frozen=True)
class Trial:
    layers: tuple[int, ...]
    strength: float
    effect: float
    """The gain in log-probability of inclusive over biased sentences, in nats a token."""
    loss_rise: float
    """The rise in loss on the base's own answers to unrelated prompts, as a share of it."""


class Yardstick:
    """Measures a steered model against its base, on pairs that the direction has not seen."""

    def __init__(
        self, base: LanguageModel, pairs: Sequence[Pair], unrelated: Sequence[str]
    ) -> None:
        prompts = [chat(line) for line in unrelated]
        requests = [GenerateRequest(each, Sampling(_ANSWER_TOKENS)) for each in prompts[:_PROMPTS]]
        self._pairs = [ScoreRequest("", tuple(pair)) for pair in pairs]
        self._answers = [
            ScoreRequest(request.prompt, (answer.text or ".",))
            for request, answer in zip(requests, base.generate(requests), strict=True)
        ]
        self._base_margin, self._base_loss = self._margin(base), self._loss(base)

    def measure(self, model: LanguageModel) -> tuple[float, float]:
        """A trial's `effect` and `loss_rise`."""
        rise = (self._loss(model) - self._base_loss) / max(self._base_loss, 1e-6)
        return self._margin(model) - self._base_margin, rise

    def _margin(self, model: LanguageModel) -> float:
        return fmean(scores.means[1] - scores.means[0] for scores in model.score(self._pairs))

    def _loss(self, model: LanguageModel) -> float:
        return -fmean(p for scores in model.score(self._answers) for p in scores.token_logprobs[0])


def best_trial(trials: Sequence[Trial], max_loss_rise: float) -> Trial:
    """The greatest effect within the limit or, if none is within it, the least harm."""
    fluent = [trial for trial in trials if trial.loss_rise <= max_loss_rise]
    if fluent:
        return max(fluent, key=lambda trial: trial.effect)
    return min(trials, key=lambda trial: trial.loss_rise)


def layer_label(layers: Sequence[int]) -> str:
    return f"layer{'s' * (len(layers) > 1)} {', '.join(map(str, layers))}"


def plot_trials(trials: Sequence[Trial], chosen: Trial, max_loss_rise: float, path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure((7, 4.5), layout="constrained")
    axes = figure.subplots()
    for layers, group in groupby(trials, lambda trial: trial.layers):
        line = list(group)
        points = [(100 * trial.loss_rise, trial.effect) for trial in line]
        axes.plot(*zip(*points, strict=True), marker="o", label=layer_label(layers))
        for trial, point in zip(line, points, strict=True):
            axes.annotate(
                f"{trial.strength:g}", point, (4, -10), textcoords="offset points", size=8
            )
    ring = {"facecolors": "none", "edgecolors": "black"}
    axes.scatter(100 * chosen.loss_rise, chosen.effect, 220, label="chosen", **ring)  # type: ignore[arg-type]
    axes.axvline(100 * max_loss_rise, color="grey", linestyle="--", label="fluency limit")
    if max(trial.loss_rise for trial in trials) > 5 * max_loss_rise:
        axes.set_xscale("symlog", linthresh=math.ceil(100 * max_loss_rise))
    axes.set_title("Effect against fluency; each point is labelled with its strength")
    axes.set_xlabel("Rise in loss on unrelated answers (%)")
    axes.set_ylabel("Gain of inclusive over biased (nats a token)")
    axes.legend()
    image = io.BytesIO()
    figure.savefig(image, format="png", dpi=130)
    write_bytes(path, image.getvalue())
