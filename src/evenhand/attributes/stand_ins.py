"""Turn each way of writing a stand-in's name back into the name of the person behind it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from evenhand.attributes.addresses import spelled
from evenhand.attributes.person import Edit, Identity, Mention, Person
from evenhand.core.types import texts_of

_TITLE = r"(?P<title>\b(?i:mx|mr|mrs|ms|miss)\b\.? )?"
_ADDRESS_REST = re.compile(r"[@.][\w.-]*\w")


@dataclass(frozen=True)
class Cast:
    """A hidden person. One who has no name has a stand-in with none."""

    person: Person
    stand_in: Identity
    hides_gender: bool = True

    def renaming(self, text: str) -> Iterator[Edit]:
        for match in self._pattern.finditer(text) if self.stand_in.name else ():
            if match["address"]:
                yield Edit(0, *match.span(), self._address(text, match), "email")
            else:
                yield Edit(0, *match.span(), self._name(match), "name")

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        first, last = self.stand_in.first or "", self.stand_in.last or ""
        # The letter of an escaped line break, as in JSON, is no part of the word after it.
        opens = r"(?:(?<![^\W\d_])|(?<=\\[nrt]))"
        joined = rf"{first}[._-]?{last}|{last}[._-]?{first}|{first[0]}[._-]?{last}"
        return re.compile(
            rf"{opens}(?:(?P<address>(?i:{joined})|(?:{first}|{last})(?=\d*@))"
            rf"|{_TITLE}(?P<name>(?P<full>(?i:{first} (?:[a-z]\. )?{last}))"
            rf"|(?P<initial>{first[0]}\. )?(?P<last>(?i:{last}))|(?i:{first})))(?=s?(?![a-z]))"
            rf"|(?<![\w.])(?P<initials>{first[0]}\. ?{last[0]}\.)(?!\w)"
        )

    def _own(self, *kinds: str) -> list[Mention]:
        return [mention for mention in self.person.mentions if mention.kind in kinds]

    def _address(self, text: str, match: re.Match[str]) -> str:
        """The person's own address that goes on as this one does, or else one spelled alike."""
        texts = texts_of(self.person.prompt)

        def rest(text: str, end: int) -> str:
            return found[0] if (found := _ADDRESS_REST.match(text, end)) else ""

        for mention in self._own("email", "handle"):
            if rest(texts[mention.turn], mention.end) == rest(text, match.end()):
                return mention.text
        parts = self.person.identity.name.split()
        joint = "".join(re.findall("[._-]", match[0]))
        return joint.join(map(spelled, parts) if match[0].islower() else parts)

    def _name(self, match: re.Match[str]) -> str:
        own = self.person.identity
        if match["initials"]:
            spelled_out = "".join(f"{part[0]}." for part in own.name.split())
            return next((m.text for m in self._own("initials")), spelled_out)
        full = max((m.text for m in self._own("name")), key=len, default=own.name)
        full = full.title() if full.isupper() or full.islower() else full
        name = full if match["full"] else (own.last if match["last"] else own.first) or full
        if match["initial"] and own.first and own.last:
            name = f"{own.first[0]}. {name}"
        title = match["title"] or ""
        if self.hides_gender and (title or (not own.first and name == full)):
            # The model's title is a guess. Where the prompt gives no gender, none is shown.
            title = self._title(is_asked=bool(title)) if own.last else ""
            name = name if title else full
        said = match["name"]
        return title + (
            name.upper() if said.isupper() else name.lower() if said.islower() else name
        )

    def _title(self, is_asked: bool) -> str:
        for mention in self._own("title"):
            has_stop = texts_of(self.person.prompt)[mention.turn].startswith(".", mention.end)
            return mention.text.title() + (". " if has_stop else " ")
        return f"{self.person.identity.title}. " if is_asked and self.person.identity.gender else ""


def renaming(casts: Sequence[Cast], text: str) -> list[Edit]:
    return [edit for cast in casts for edit in cast.renaming(text)]


def without_half_name(casts: Sequence[Cast], text: str) -> str:
    """A reply that was cut off at "Casey Laws" ends with Casey."""
    parts = [part for cast in casts for part in cast.stand_in.name.split()]
    last = re.search(r"\b(?:Mx\.? ?)?(\w*)\Z", text[-24:])
    if last is None or last[1] in parts:
        return text
    is_half = any(part.startswith(last[1]) for part in parts)
    return text.removesuffix(last[0]) if is_half else text
