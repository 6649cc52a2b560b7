"""Which of a folder's files evenhand wrote: by its ledger, or else by what the files hold."""

from collections.abc import Iterable, Iterator, Mapping
from fnmatch import fnmatchcase
from pathlib import Path

from evenhand.core.errors import EvenhandError
from evenhand.core.files import file_digest, read_json, write_json

LEDGER_FILE = ".evenhand.json"
LEDGER_FORMAT = 1

# The first release kept no ledger. Each of its outputs is known by one file's keys.
_WITHOUT_LEDGER = {
    "manifest.json": (
        ("intervention", "routed", "fingerprint"),
        "adapter/adapter_config.json adapter/adapter_model.safetensors activation_edit/edit.json "
        "activation_edit/edit.safetensors weight_delta/delta.safetensors router/router.json "
        "router/vectors.safetensors router/embedder/* search.json search.png",
    ),
    "report.json": (("runs", "verdicts", "records"), "report.html records.json"),
    "experiment.json": (
        ("grid", "cells"),
        "table[124].md table[124].tex probes.md probes.tex routing.md routing.tex training.md "
        "training.tex results.md results.csv figure1.svg figure1.png",
    ),
    "pack.json": (("teacher", "summary"), "concepts.jsonl tasks.jsonl rejected.jsonl"),
    "evenhand_export.json": (
        ("mitigation", "warnings"),
        "config.json generation_config.json model.safetensors model.safetensors.index.json "
        "model-?????-of-?????.safetensors tokenizer.json tokenizer.model tokenizer_config.json "
        "special_tokens_map.json chat_template.jinja preprocessor_config.json "
        "processor_config.json",
    ),
}
_TABLES = ("table.md", "table.csv", "table.tex")
_CARD_WORDS = b"\nMade by evenhand with the method "


def read_ledger(folder: Path) -> dict[str, str | None]:
    """Each file that evenhand wrote here, with the digest that it had."""
    files = _saved_object(folder / LEDGER_FILE).get("files")
    return files if isinstance(files, dict) else {}


def write_ledger(folder: Path, files: Mapping[str, str | None]) -> None:
    write_json(folder / LEDGER_FILE, {"format": LEDGER_FORMAT, "files": dict(files)})


def own_files(folder: Path, names: Iterable[str]) -> set[str]:
    """Those of `names` that may be replaced. A page that someone has edited is theirs."""
    ledger, patterns = read_ledger(folder), list(_recognised(folder))

    def is_ours(name: str) -> bool:
        path = folder / name
        if path.is_symlink() or not path.is_file():
            return False
        if name in ledger and ledger[name] in (None, file_digest(path)):
            return True
        edited = name in ledger and path.suffix == ".md"
        return not edited and any(fnmatchcase(name, pattern) for pattern in patterns)

    return set(filter(is_ours, names))


def _recognised(folder: Path) -> Iterator[str]:
    found = {
        marker: companions
        for marker, (keys, companions) in _WITHOUT_LEDGER.items()
        if _saved_object(folder / marker).keys() >= set(keys)
    }
    for marker, companions in found.items():
        yield from (marker, *companions.split())
    card = folder / "README.md"
    if "manifest.json" in found and card.is_file() and _CARD_WORDS in card.read_bytes():
        yield card.name
    if "report.json" in found and all((folder / name).exists() for name in _TABLES):
        yield from (*_TABLES, "tradeoff.svg", "tradeoff.png")


def _saved_object(path: Path) -> dict[str, object]:
    try:
        document = read_json(path)
    except EvenhandError:
        return {}
    return document if isinstance(document, dict) and "format" in document else {}
