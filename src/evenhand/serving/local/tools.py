"""Offering tools through a model's chat template, and reading its calls out of a reply."""

import json
import re
import secrets
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

from pydantic import JsonValue

from evenhand.core.errors import EvenhandError
from evenhand.core.types import JsonObject
from evenhand.models.local.encoding import Encoder
from evenhand.serving.errors import ApiError, unsupported
from evenhand.serving.local.requests import ChatBody, Function, Tool, Turn

# Where a call may begin. Marks that are control tokens never reach the text.
_OPENING = re.compile(r'\s*(?:<\|?tool_call|<function=|(?:\[\s*)?\{\s*"(?:name|type|arguments)")')
_UNSETTLED = re.compile(r'\s*(?:<[\w|]{0,10}|\[\s*|(?:\[\s*)?\{\s*(?:"\w{0,9})?)?\Z')
_TAGGED = re.compile(r"<function=([^>\s]+)>(.*?)</function>", re.DOTALL)
_PARAMETER = re.compile(r"<parameter=([^>\s]+)>\n?(.*?)\n?</parameter>", re.DOTALL)
_TAIL = 64
_Call = tuple[str, dict[str, JsonValue]]


@dataclass(frozen=True)
class Offer:
    """The functions that a reply may call."""

    functions: Sequence[Function] = ()
    must_call: bool = False
    several: bool = True

    @classmethod
    def of(cls, body: ChatBody, template_has_tools: bool) -> "Offer":
        """A model that knows no tools answers in words, unless it is told which one to call."""
        functions, choice = [tool.function for tool in body.tools], body.tool_choice
        if isinstance(choice, Tool):
            functions = [each for each in functions if each.name == choice.function.name]
        if choice in ("none", "auto"):
            is_offered = choice == "auto" and template_has_tools
            return cls(functions if is_offered else (), False, body.parallel_tool_calls)
        if not functions:
            message = "'tool_choice' asks for a tool that is not in 'tools'."
            raise ApiError(400, message, "invalid_value", "tool_choice")
        if len(functions) > 1 and not template_has_tools:
            raise unsupported("tool_choice", "The model's template has no tools: name the one.")
        return cls(functions, True)

    def read(self, text: str, ended: bool) -> tuple[str, list[JsonObject]]:
        """The words that are settled, and at the end the calls that follow them."""
        if not self.functions:
            return text, []
        opening = _OPENING.search(text)
        if not ended:
            held = opening or _UNSETTLED.search(text, max(len(text.rstrip()) - _TAIL, 0))
            return text[: held.start()] if held else text, []
        calls = list(self._calls(text[opening.start() :])) if opening else []
        if not (opening and calls):
            return text, []
        return text[: opening.start()], [
            _document(*c) for c in calls[: None if self.several else 1]
        ]

    def _calls(self, text: str) -> Iterator[_Call]:
        functions = {function.name: function for function in self.functions}
        found = list(_json_calls(text)) or [
            (name, _tagged_arguments(inside, functions[name]))
            for name, inside in _TAGGED.findall(text)
            if name in functions
        ]
        return (call for call in found if call[0] in functions)


def _json_calls(text: str) -> Iterator[_Call]:
    decoder, at = json.JSONDecoder(parse_constant=str), 0
    while (at := text.find("{", at)) >= 0:
        try:
            value, at = decoder.raw_decode(text, at)
        except (ValueError, RecursionError):
            return
        match value:
            case {"name": str(name), "arguments": dict(given)}:
                yield name, given
            case {"name": str(name), "parameters": dict(given)}:
                yield name, given


def _tagged_arguments(text: str, function: Function) -> dict[str, JsonValue]:
    """Such a call writes strings bare, and other values as JSON."""
    arguments: dict[str, JsonValue] = dict(_PARAMETER.findall(text))
    properties = function.parameters.get("properties")
    for name, schema in properties.items() if isinstance(properties, dict) else ():
        if name in arguments and isinstance(schema, dict) and schema.get("type") != "string":
            with suppress(ValueError):
                arguments[name] = json.loads(str(arguments[name]))
    return arguments


def _document(name: str, arguments: dict[str, JsonValue]) -> JsonObject:
    function = {"name": name, "arguments": json.dumps(arguments, ensure_ascii=False)}
    # Mistral's template takes back only ids of nine letters or digits.
    return {"id": secrets.token_hex(5)[:9], "type": "function", "function": function}


def for_template(turn: Turn) -> JsonObject:
    """Templates take a call's arguments as an object, where OpenAI's API has a string."""
    said: JsonObject = {"role": turn.message.role, "content": turn.content}
    if turn.role == "tool":
        return said | {"role": "tool", "tool_call_id": turn.tool_call_id}
    for call in turn.tool_calls:
        arguments = call.function.arguments
        with suppress(ValueError, RecursionError):
            arguments = json.loads(arguments or "{}")
        function = {"name": call.function.name, "arguments": arguments}
        made = {"id": call.id, "type": "function", "function": function}
        said["tool_calls"] = [*said.get("tool_calls", ()), made]
    return said


def template_has_tools(encoder: Encoder) -> bool:
    """Whether the template shows the model its tools, and writes calls in a form read here."""
    parameters: JsonObject = {"type": "object", "properties": {"city": {"type": "string"}}}
    function = Function(name="trial_tool", description="Tries.", parameters=parameters)
    tools = [Tool(type="function", function=function).model_dump()]
    call = {"name": function.name, "arguments": {"city": "Trialtown"}}
    made = [{"id": "123456789", "type": "function", "function": call}]
    turns: list[JsonObject] = [
        {"role": "user", "content": "Trial question"},
        {"role": "assistant", "content": "", "tool_calls": made},
        {"role": "tool", "content": "Done.", "tool_call_id": "123456789"},
    ]
    try:
        if function.name not in encoder.render(turns[:1], tools):
            return False
        written = encoder.render(turns, tools).rpartition("Trial question")[2]
    except (EvenhandError, TypeError):
        return False
    return "Trialtown" not in written or bool(Offer([function]).read(written, True)[1])
