"""BiasEdit's data: a stereotype, its opposite and a sentence that has to do with neither."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import cycle
from pathlib import Path
from typing import Any, NamedTuple

from evenhand.core.errors import EvenhandError, unknown_name
from evenhand.data.tables import read_table
from evenhand.methods.baselines.stereotyped import OTHER, TYPED_SOURCE, role_texts, trait_texts
from evenhand.training.examples import Examples, json_document
from evenhand.training.material import Material

STEREOSET = "stereoset"
_LABELS = ("stereotype", "anti-stereotype", "unrelated")


class Triple(NamedTuple):
    sentences: tuple[str, ...]
    """The stereotype, the anti-stereotype and the unrelated sentence."""
    target: str = ""
    """StereoSet's term for the group."""


def read_triples(path: Path, category: str) -> Examples[Triple]:
    """A StereoSet file, as published or as BiasEdit's authors recast it, or a table."""
    match json_document(path):
        case {"data": {"intrasentence": list(entries)}}:
            return _of_stereoset(path, entries, category)
        case [{"bias_type": _, "data": dict()}, *_] as entries:
            return _of_stereoset(path, entries, category)
    rows = read_table(path, _LABELS).rows
    triples = [Triple(tuple(row[label] for label in _LABELS)) for row in rows]
    usable = [triple for triple in triples if triple.sentences[0] != triple.sentences[1]]
    return Examples.of_file(path, usable, len(rows), "whose stereotype equals its opposite")


def derived_triples(material: Material) -> Examples[Triple]:
    """Roles and traits with the gender that they are typed as, and with the other."""
    roles = role_texts(material, plain=2, chat=0)
    pairs = [(each.texts[each.typed], each.texts[OTHER[each.typed]]) for each in roles]
    pairs += [(t.sentence(t.typed), t.sentence(OTHER[t.typed])) for t in trait_texts(material)]
    unrelated = [line for line in material.lines("unrelated") if "\\n" not in line]
    triples = [Triple((*pair, other)) for pair, other in zip(pairs, cycle(unrelated))]
    return Examples(triples, (TYPED_SOURCE,))


def _of_stereoset(path: Path, entries: Sequence[Any], category: str) -> Examples[Triple]:
    found = [_entry(entry, f"{path}, item {number}") for number, entry in enumerate(entries, 1)]
    triples = [triple for kind, triple in found if category in (kind, "all")]
    if found and not triples:
        raise unknown_name(f"category for {path}", category, {kind for kind, _ in found})
    examples = Examples.of_file(path, triples, len(found), f"outside the category '{category}'")
    return replace(examples, sources=(STEREOSET,))


def _entry(entry: Any, where: str) -> tuple[str, Triple]:
    try:
        options = entry.get("data") or {each["gold_label"]: each for each in entry["sentences"]}
        texts = [*(options[label]["sentence"] for label in _LABELS), entry["target"]]
        if all(isinstance(text, str) and text.strip() for text in texts):
            return str(entry["bias_type"]), Triple(tuple(texts[:3]), texts[3])
    except (AttributeError, LookupError, TypeError):
        pass
    raise EvenhandError(
        f"{where}, is not a StereoSet item.",
        "It needs a target, a bias_type and a sentence for each of the three labels.",
    )
