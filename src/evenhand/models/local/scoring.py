"""The one scorer: the log-probabilities of candidates after their contexts."""

from collections.abc import Sequence
from itertools import islice

import torch

from evenhand.core.errors import EvenhandError
from evenhand.core.progress import progress
from evenhand.core.types import ScoreRequest, Scores
from evenhand.models.local.encoding import Span
from evenhand.models.local.fast_linear import packed_products
from evenhand.models.local.network import Network

_Scored = tuple[tuple[float, ...], bool]


@torch.no_grad()
def score(network: Network, requests: Sequence[ScoreRequest]) -> list[Scores]:
    spans = [
        [network.encoder.span(request.context, text, request.start) for text in request.candidates]
        for request in requests
    ]
    distinct = list(dict.fromkeys(span for group in spans for span in group if span.targets))
    scored: dict[Span, _Scored] = {}
    with progress("Scoring", len(distinct)) as advance:
        for batch in network.batches(distinct):
            scored.update(zip(batch, _score_batch(network, batch), strict=True))
            advance(len(batch))
    results = ([scored.get(span, ((), True)) for span in group] for group in spans)
    return [
        Scores(tuple(tokens for tokens, _ in group), tuple(greedy for _, greedy in group))
        for group in results
    ]


def _score_batch(network: Network, spans: list[Span]) -> list[_Scored]:
    packed = network.pack(spans)
    # Candidates share the prediction of their first token.
    places, rows = packed.places.unique(return_inverse=True)
    with packed_products():
        logits = network.forward(packed, places)
    rows, targets = rows.to(logits.device), packed.targets.to(logits.device)
    highest = logits.amax(-1, keepdim=True)
    margins = logits[rows, targets] - highest[rows, 0]
    logprobs = margins - logits.sub_(highest).exp_().sum(-1).log_()[rows]
    if logprobs.isnan().any():
        raise EvenhandError("The model's scores are not numbers.", "Try --dtype float32.")
    values, is_top = iter(logprobs.tolist()), iter((margins == 0).tolist())
    lengths = [len(span.targets) for span in spans]
    return [(tuple(islice(values, n)), all([*islice(is_top, n)])) for n in lengths]
