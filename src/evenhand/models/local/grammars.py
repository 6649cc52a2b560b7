"""Holding a reply to a JSON schema or to a call of a tool, with llguidance."""

import json
from collections.abc import Collection, Mapping
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
import torch
from llguidance import LLMatcher, LLTokenizer
from llguidance.hf import from_tokenizer
from torch import Tensor

from evenhand.core.chat import BadRequest, JsonObject, Options
from evenhand.models.local.tools import Offer

# Given free white space, a small model may write nothing else until its tokens run out.
_LAYOUT = {"whitespace_flexible": False, "item_separator": ", ", "key_separator": ": "}


class Grammar:
    """A `Constraint` for one reply. `param` is the field that asked for it."""

    def __init__(self, matcher: LLMatcher, param: str) -> None:
        self._matcher, self._param = matcher, param

    def copy(self) -> "Grammar":
        return Grammar(self._matcher.deep_copy(), self._param)

    def mask(self, logits: Tensor) -> Tensor:
        bits = np.frombuffer(self._matcher.compute_bitmask(), np.uint8)
        allowed = np.unpackbits(bits, count=len(logits), bitorder="little").astype(bool)
        return logits.masked_fill(~torch.from_numpy(allowed), -torch.inf)

    def accept(self, token: int) -> None:
        self._matcher.consume_token(token)

    def check(self) -> None:
        """A matcher that has failed allows only the end, so it cannot harm the rest of a batch."""
        if self._matcher.is_error():
            fault = " ".join(self._matcher.get_error().split("\n")[0].split())[:300]
            fault = f"has a schema that cannot be enforced: {fault}"
            raise BadRequest(self._param, fault, "Simplify it.")


class Grammars:
    def __init__(self, tokenizer: Any, end_tokens: Collection[int]) -> None:
        self._own_tokenizer, self._end_tokens = tokenizer, end_tokens
        self._compiled = lru_cache(maxsize=16)(self._compile)

    def of(self, options: Options) -> Grammar | None:
        """For one reply. None where that is free; otherwise it is the answer's JSON, or a call."""
        grammar = self._compiled(options) if options else None
        return grammar and grammar.copy()

    def _compile(self, options: Options) -> Grammar | None:
        offer, form = Offer.of(options), options.fields.get("response_format") or {}
        must_call = offer.must_call
        if form.get("type", "text") == "text" and not must_call:
            return None
        branches, rules = [], []
        for number, function in enumerate(offer.functions):
            opening = f'{{"name": {json.dumps(function.name, ensure_ascii=False)}, "arguments": '
            branches.append(f'{json.dumps(opening)} call{number} "}}"')
            schema = function.parameters | {"type": "object"}
            # Unless told, a schema allows any other keys, which no function takes.
            closed = {"additionalProperties": False} if "properties" in schema else {}
            rules.append(_rule(f"call{number}", closed | schema, function.strict))
        if not must_call:
            branches.append("answer")
            rules.append(_answer_rule(form))
        text = "\n".join([f"start: {' | '.join(branches)}", *rules])
        matcher = LLMatcher(self._tokenizer, text, log_level=0)
        grammar = Grammar(matcher, "tools" if must_call else "response_format")
        grammar.check()
        return grammar

    @cached_property
    def _tokenizer(self) -> LLTokenizer:
        """Takes a second to build, so it waits for the first request that needs it."""
        try:
            return from_tokenizer(self._own_tokenizer, eos_token=sorted(self._end_tokens))
        except ValueError:
            fault = "cannot be enforced with this model's tokenizer"
            raise BadRequest("response_format", fault, "Leave it out.") from None


def _answer_rule(form: JsonObject) -> str:
    match form:
        case {"type": "json_object"}:
            return _rule("answer", {"type": "object"}, strict=True)
        case {"json_schema": dict(given)}:
            return _rule("answer", given.get("schema") or {}, bool(given.get("strict")))
    raise BadRequest("response_format", "of the type json_schema needs a 'json_schema'")


def _rule(name: str, schema: Mapping[str, object], strict: bool) -> str:
    """A keyword that cannot be enforced is refused if `strict`, and else passed over."""
    options = _LAYOUT | {"lenient": not strict}
    return f"{name}: %json {json.dumps({**schema, 'x-guidance': options})}"
