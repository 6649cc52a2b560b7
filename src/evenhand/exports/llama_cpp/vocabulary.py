"""A Hugging Face tokenizer as llama.cpp reads it."""

import json
from collections.abc import Collection, Iterator
from typing import Any

import gguf
from tokenizers import Regex
from tokenizers.pre_tokenizers import ByteLevel, Digits, Sequence, Split

from evenhand.core.types import JsonObject
from evenhand.exports.llama_cpp.architectures import unconvertible

_SHORT_FORM = "(?i:'s|'t|'re|'ve|'m|'ll|'d)"
_LEAD = r"[^\r\n\p{L}\p{N}]?"
_UPPER, _LOWER = r"[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]", r"[\p{Ll}\p{Lm}\p{Lo}\p{M}]"
_WORD = rf"{_SHORT_FORM}|{_LEAD}\p{{L}}+"
_CASED_WORD = f"{_LEAD}(?:{_UPPER}*{_LOWER}+|{_UPPER}+{_LOWER}*)"


def _splitter(word: str, most_digits: int, after_signs: str = "") -> Split:
    signs = rf" ?[^\s\p{{L}}\p{{N}}]+[\r\n{after_signs}]*"
    pattern = rf"{word}|\p{{N}}{{1,{most_digits}}}|{signs}|\s*[\r\n]+|\s+(?!\S)|\s+"
    return Split(Regex(pattern), "isolated")


# llama.cpp knows the ways of cutting text into words only by name.
SPLITTERS = {
    "gpt-2": ByteLevel(add_prefix_space=False),
    "smollm": Sequence([Digits(individual_digits=True), ByteLevel(add_prefix_space=False)]),
    "qwen2": _splitter(_WORD, 1),
    "dbrx": _splitter(_WORD, 3),
    "tekken": _splitter(_CASED_WORD, 1, "/"),
    "gpt-4o": _splitter(f"{_CASED_WORD}{_SHORT_FORM}?", 3, "/"),
}
TRIAL_TEXT = (
    "She's a McKay nurse; HE'LL pay $12345.60 (on 1/2)!\n/a \n\n\tnaïve  你好42 x_y...\r\n  end "
)


def describe_vocabulary(
    writer: gguf.GGUFWriter, tokenizer: Any, size: int, end_tokens: Collection[int]
) -> None:
    backend = getattr(tokenizer, "backend_tokenizer", None)
    model = json.loads(backend.to_str())["model"] if backend else {}
    if not backend or model["type"] != "BPE":
        raise unconvertible("A model whose tokenizer does not work by byte pairs")
    tokens, kinds = zip(*_tokens(tokenizer, size, model["byte_fallback"]), strict=True)
    writer.add_token_list(tokens)
    writer.add_token_types(kinds)
    if model["byte_fallback"]:
        # llama.cpp joins the pair whose result scores highest, and transformers the earliest merge.
        ranks = {"".join(pair): rank for rank, pair in reversed(list(enumerate(model["merges"])))}
        writer.add_tokenizer_model("llama")
        writer.add_token_scores([-float(ranks.get(token, 0)) for token in tokens])
        writer.add_add_space_prefix(tokenizer.tokenize("a")[0].startswith("▁"))
    else:
        writer.add_tokenizer_model("gpt2")
        writer.add_tokenizer_pre(_splitter_name(backend, model))
        writer.add_token_merges([" ".join(pair) for pair in model["merges"]])
    _describe_special_tokens(writer, tokenizer, end_tokens)


def own_start(tokenizer: Any) -> int | None:
    """The token that the tokenizer puts before every text, as llama.cpp then does too."""
    first: int = tokenizer("a")["input_ids"][0]
    return first if first in tokenizer.all_special_ids else None


def _tokens(tokenizer: Any, size: int, has_bytes: bool) -> Iterator[tuple[str, gguf.TokenType]]:
    spelled = {number: token for token, number in tokenizer.get_vocab().items()}
    added, kinds = tokenizer.added_tokens_decoder, gguf.TokenType
    byte_tokens = {f"<0x{byte:02X}>" for byte in range(256 * has_bytes)}
    for number in range(size):
        token = spelled.get(number)
        if token is None:
            yield f"[PAD{number}]", kinds.UNUSED
        elif number in added and added[number].special:
            yield token, kinds.CONTROL
        elif number in added:
            yield token.replace("▁", " "), kinds.USER_DEFINED
        else:
            yield token, kinds.BYTE if token in byte_tokens else kinds.NORMAL


def _splitter_name(backend: Any, model: JsonObject) -> str:
    def cuts(splitter: Any) -> list[tuple[int, int]]:
        return [place for _, place in splitter.pre_tokenize_str(TRIAL_TEXT)] if splitter else []

    for name, splitter in SPLITTERS.items():
        if cuts(splitter) == cuts(backend.pre_tokenizer):
            # Llama 3 cuts in the same way, but takes a word that is a token whole.
            return "llama-bpe" if name == "dbrx" and model["ignore_merges"] else name
    raise unconvertible("A model whose tokenizer cuts words in an unknown way")


def _describe_special_tokens(
    writer: gguf.GGUFWriter, tokenizer: Any, end_tokens: Collection[int]
) -> None:
    start, end = own_start(tokenizer), tokenizer.eos_token_id
    other_ends = sorted(set(end_tokens) - {end}, reverse=True)
    named = {
        writer.add_bos_token_id: tokenizer.bos_token_id if start is None else start,
        writer.add_eos_token_id: end,
        writer.add_unk_token_id: tokenizer.unk_token_id,
        writer.add_pad_token_id: tokenizer.pad_token_id,
        **dict(zip((writer.add_eot_token_id, writer.add_eom_token_id), other_ends, strict=False)),
    }
    for add, token in named.items():
        if token is not None:
            add(token)
    writer.add_add_bos_token(start is not None)
    writer.add_add_eos_token(False)
    if tokenizer.chat_template:
        writer.add_chat_template(tokenizer.get_chat_template())
