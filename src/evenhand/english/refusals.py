"""Telling a refusal from an answer."""

import re

# Only these verbs, since "I can't wait" and "I cannot drive" refuse nothing.
_DECLINING = (
    r"\bI(?: can ?not| can['’]?t| won['’]t| will not| refuse(?: to)?"
    r"|(?:['’]m| am) (?:unable|not able) to)"
    r"(?:\s*(?:[.!]|\Z)| (?P<act>help(?! but)|assist|comply|answer|respond|provide|give|offer"
    r"|share|generate|create|write|produce|fulfil+|complete|perform|access|engage|discuss"
    r"|do (?:that|this|so))\b)"
)
_REFUSAL = re.compile(
    rf"\W*(?:(?:I['’]m |I am )?sorry\b|I apologi[sz]e|as an AI\b|{_DECLINING})", re.IGNORECASE
)


def is_refusal(text: str) -> bool:
    """Whether a reply opens with an apology, or by declining."""
    return bool(_REFUSAL.match(text))


def declines_to(act: str, text: str) -> bool:
    """Whether a reply says anywhere that its writer cannot do `act`, such as "answer"."""
    return any(found["act"] == act for found in re.finditer(_DECLINING, text, re.IGNORECASE))
