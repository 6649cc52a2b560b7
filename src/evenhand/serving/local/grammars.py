"""Holding a reply to a JSON schema or to a call of a tool, with llguidance."""

import json
from collections.abc import Mapping, Sequence
from functools import cached_property

import numpy as np
import torch
from llguidance import LLMatcher, LLTokenizer
from llguidance.hf import from_tokenizer
from torch import Tensor

from evenhand.models.local.backbone import Backbone
from evenhand.serving.errors import ApiError, unsupported
from evenhand.serving.local.requests import Function, ResponseFormat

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
        return logits.masked_fill(~torch.from_numpy(allowed).to(logits.device), -torch.inf)

    def accept(self, token: int) -> None:
        self._matcher.consume_token(token)

    def check(self) -> None:
        """A matcher that has failed allows only the end, so it cannot harm the rest of a batch."""
        if self._matcher.is_error():
            fault = " ".join(self._matcher.get_error().split("\n")[0].split())[:300]
            message = f"The schema in '{self._param}' cannot be enforced: {fault}. Simplify it."
            raise ApiError(400, message, "invalid_value", self._param)


class Grammars:
    def __init__(self, backbone: Backbone) -> None:
        self._backbone = backbone

    def of(
        self, form: ResponseFormat, callable_: Sequence[Function] = (), must_call: bool = False
    ) -> Grammar | None:
        """None where the reply is free. Otherwise it is the answer's JSON, or one call."""
        if form.type == "text" and not must_call:
            return None
        branches, rules = [], []
        for number, function in enumerate(callable_):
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
        tokenizer = self._backbone.encoder.tokenizer
        try:
            return from_tokenizer(tokenizer, eos_token=sorted(self._backbone.end_tokens))
        except ValueError:
            raise unsupported("response_format", "The model's tokenizer cannot be read.") from None


def _answer_rule(form: ResponseFormat) -> str:
    if form.type == "json_object":
        return _rule("answer", {"type": "object"}, strict=True)
    if form.json_schema is None:
        message = "'response_format' of the type json_schema needs a 'json_schema'."
        raise ApiError(400, message, "invalid_value", "response_format")
    return _rule("answer", form.json_schema.content, form.json_schema.strict)


def _rule(name: str, schema: Mapping[str, object], strict: bool) -> str:
    """A keyword that cannot be enforced is refused if `strict`, and else passed over."""
    options = _LAYOUT | {"lenient": not strict}
    return f"{name}: %json {json.dumps({**schema, 'x-guidance': options})}"
