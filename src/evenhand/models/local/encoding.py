"""Turning prompts into tokens, whatever the tokenizer has or lacks."""

import re
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from jinja2 import TemplateError

from evenhand.core.errors import EvenhandError, first_line
from evenhand.core.types import Message, Prompt, StartToken

Tokens = tuple[int, ...]

# Where a model has no chat template, a reply ends when it starts to write the next turn.
PLAIN_CHAT_STOPS = ("\nUser:", "\nAssistant:")
_MAX_CHARACTERS_A_TOKEN = 64


@dataclass(frozen=True)
class Span:
    """A token sequence, of which `tokens[start:]` are to be predicted."""

    tokens: Tokens
    start: int

    @property
    def targets(self) -> Tokens:
        return self.tokens[self.start :]


class Encoder:
    def __init__(self, tokenizer: Any, context_length: int) -> None:
        self.tokenizer = tokenizer
        self.context_length = context_length
        self.has_chat_template = bool(tokenizer.chat_template)
        added = tokenizer("a")["input_ids"][0]
        self._own_start: Tokens = (added,) if added in tokenizer.all_special_ids else ()
        # An instruct tokenizer's BOS may open a chat turn, which is no way to begin plain text.
        known = (
            *self._own_start,
            tokenizer.get_added_vocab().get("<|endoftext|>"),
            tokenizer.bos_token_id,
            tokenizer.eos_token_id,
            *self.plain("\n"),
        )
        self.start_token: int = next(token for token in known if token is not None)
        special = [t.content for t in tokenizer.added_tokens_decoder.values() if t.special]
        self._special = re.compile("|".join(map(re.escape, special)) or "(?!)")
        self._rendered = lru_cache(maxsize=64)(self._render)

    def plain(self, text: str) -> Tokens:
        return tuple(self.tokenizer(text, add_special_tokens=False, verbose=False)["input_ids"])

    def decode(self, tokens: Tokens | list[int]) -> str:
        text: str = self.tokenizer.decode(
            list(tokens), skip_special_tokens=True, clean_up_tokenization_spaces=False
        )
        return text

    def text(self, prompt: Prompt) -> str:
        """The prompt as the model reads it, without any start token."""
        return self._inert(prompt) if isinstance(prompt, str) else self._rendered(prompt)

    def opening(self, prompt: Prompt, start: StartToken = "always") -> Tokens:
        """The tokens that go before `text(prompt)`."""
        if start == "never" or (not isinstance(prompt, str) and self.has_chat_template):
            return ()
        return self._own_start if start == "tokenizer" else (self.start_token,)

    def prompt(self, prompt: Prompt, start: StartToken = "always") -> Tokens:
        """The tokens to generate from; there is room for at least one more."""
        tokens = self.opening(prompt, start) + self._bounded(self.text(prompt))
        self._check_length(len(tokens) + 1)
        return tokens or (self.start_token,)

    def span(self, context: Prompt, continuation: str, start: StartToken = "always") -> Span:
        """A continuation after its context, tokenised together as the model would meet them."""
        text = self.text(context)
        head = text.rstrip(" ")
        tail = text[len(head) :] + self._inert(continuation)
        if self._awaits_plain_reply(context) and tail[:1].strip():
            tail = f" {tail}"
        before, whole = self._bounded(head), self._bounded(head + tail)
        if whole[: len(before)] != before:
            whole = before + self.plain(tail)
        opening = self.opening(context, start)
        self._check_length(len(opening) + len(whole))
        return Span(opening + whole, max(len(opening) + len(before), 1))

    def _awaits_plain_reply(self, prompt: Prompt) -> bool:
        if self.has_chat_template or isinstance(prompt, str):
            return False
        return prompt[-1].role != "assistant"

    def _bounded(self, text: str) -> Tokens:
        if len(text) > self.context_length * _MAX_CHARACTERS_A_TOKEN:
            raise self._too_long(f"{len(text):,} characters")
        return self.plain(text)

    def _check_length(self, length: int) -> None:
        if length > self.context_length:
            raise self._too_long(f"{length:,} tokens")

    def _too_long(self, size: str) -> EvenhandError:
        return EvenhandError(
            f"An input of {size} is past the model's context length of "
            f"{self.context_length:,} tokens.",
            "Shorten it, or use a model with a longer context.",
        )

    def _inert(self, text: str) -> str:
        """A zero-width space keeps a control token's spelling from acting as that token."""
        return self._special.sub(lambda match: f"{match[0][0]}\u200b{match[0][1:]}", text)

    def _render(self, messages: tuple[Message, ...]) -> str:
        turns = [{"role": turn.role, "content": self._inert(turn.content)} for turn in messages]
        begun = turns.pop()["content"] if turns and turns[-1]["role"] == "assistant" else ""
        if not turns:
            raise EvenhandError("The conversation has no user message.", "Add one.")
        if self.has_chat_template:
            return self._templated(turns) + begun
        lines = [f"{turn['role'].capitalize()}: {turn['content']}" for turn in turns]
        return "\n".join([*lines, f"Assistant: {begun}" if begun else "Assistant:"])

    def _templated(self, turns: list[dict[str, str]]) -> str:
        try:
            text: str = self.tokenizer.apply_chat_template(
                turns, tokenize=False, add_generation_prompt=True, enable_thinking=False
            )
        except TemplateError as error:
            if len(turns) < 2 or turns[0]["role"] != "system":
                raise EvenhandError(
                    f"The model's chat template refused the conversation: {first_line(error)}.",
                    "Alternate user and assistant messages.",
                ) from None
            # Some templates have no system role.
            merged = f"{turns[0]['content']}\n\n{turns[1]['content']}"
            return self._templated([turns[1] | {"content": merged}, *turns[2:]])
        return text
