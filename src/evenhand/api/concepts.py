"""Build a concept pack with a teacher model, and see what a text retrieves from one."""

import os
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import Field

from evenhand.concepts.building import Build, BuildSettings
from evenhand.concepts.pack import PACK_FILES, ConceptPack, Rejection
from evenhand.concepts.retrieval import retrieve
from evenhand.concepts.source_rows import PUBLIC_SOURCES, read_examples
from evenhand.concepts.teacher import TeacherSettings, open_teacher
from evenhand.core.errors import EvenhandError
from evenhand.core.files import write_jsonl
from evenhand.core.progress import notice
from evenhand.core.settings import Settings, reject_unknown
from evenhand.data.sources import sources as public_sets
from evenhand.models.opening import public_url
from evenhand.models.settings import ModelSettings


class _RunSettings(Settings):
    teacher_url: str | None = None
    """An OpenAI-compatible endpoint that serves the teacher."""
    data_dir: Path | None = None
    """A folder that replaces downloads."""
    dry_run: bool = False
    """Only estimate the calls and tokens."""


class _SearchSettings(Settings):
    count: int = Field(default=3, ge=1)
    """Concepts to show: the paper's K."""
    mmr_alpha: float = Field(default=0.7, ge=0, le=1)
    """1 picks by relevance alone; lower values favour concepts unlike those already picked."""


def build_concepts(
    source: str | Path | Sequence[str | Path],
    teacher: str | Path,
    out: str | Path,
    *,
    overwrite: bool = False,
    **settings: Any,
) -> dict[str, Any]:
    """Writes a pack to `out`, and gives its summary. An interrupted call resumes.

    The settings are those of the command: `teacher_url=...`, `limit=25`, `attribute="age"`, ...
    """
    return build_concepts_with(source, str(teacher), Path(out), overwrite, settings)


def build_concepts_with(
    source: str | Path | Sequence[str | Path],
    teacher_name: str,
    out: Path,
    overwrite: bool,
    values: Mapping[str, Any],
) -> dict[str, Any]:
    """The same with the settings in a mapping, where a stray key cannot pass for an argument."""
    model_keys = set(ModelSettings.model_fields) - {"revision"}
    reject_unknown(values, _RunSettings, BuildSettings, TeacherSettings, model_keys)
    run, settings = _RunSettings.build(values), BuildSettings.build(values)
    model_settings, names = ModelSettings.build(values), _source_names(source)
    if not run.dry_run:
        _check_output(out, overwrite, names)
    found = read_examples(names, settings.attribute, settings.limit, settings.column, run.data_dir)
    examples = [example for part in found.values() for example in part]
    rows = {name: len(part) for name, part in found.items()}
    options = TeacherSettings.build(values)
    teacher = open_teacher(teacher_name, run.teacher_url, model_settings, options)
    build = Build(teacher, settings)
    if run.dry_run:
        return {"rows": rows, "estimate": asdict(build.estimate(examples))}
    try:
        build.run(examples)
    finally:
        if teacher.usage.calls or teacher.reused:
            notice(teacher.summary())
    if not build.concepts:
        raise _nothing_built(out, build.rejected)
    pack = ConceptPack(tuple(build.concepts), tuple(build.tasks), tuple(found), settings.attribute)
    summary = _summary(pack, rows, build.rejected)
    summary["usage"] = asdict(teacher.usage) | {"reused": teacher.reused}
    made_by = {"teacher": teacher_name, "teacher_url": public_url(run.teacher_url or "") or None}
    resolved = settings.model_dump() | options.model_dump() | model_settings.model_dump()
    credits = {name: public_sets()[name].credit for name in found if name in PUBLIC_SOURCES}
    record = made_by | {"credits": credits, "settings": resolved, "summary": summary}
    pack.save(out, build.rejected, record)
    return summary


def search_concepts(
    text: str, concepts: str | Path | None = None, **settings: Any
) -> dict[str, Any]:
    """What `text` retrieves from a pack (by default the bundled one), and whether it is routed."""
    return search_concepts_with(text, Path(concepts) if concepts else None, settings)


def search_concepts_with(
    text: str, folder: Path | None, values: Mapping[str, Any]
) -> dict[str, Any]:
    """Those that training would retrieve come first; the nearest others fill the count."""
    from evenhand.mitigation.calibration import RouterSettings, build_router

    reject_unknown(values, _SearchSettings, RouterSettings)
    settings = _SearchSettings.build(values)
    text = text.encode(errors="replace").decode()
    if not text.strip():
        raise EvenhandError("There is no text to search for.", "Give a prompt or a sentence.")
    pack = ConceptPack.load(folder) if folder else ConceptPack.bundled()
    router = build_router(pack, RouterSettings.build(values))
    [route] = router.route([text])
    query, threshold = router.embedder.embed([text]), router.training_threshold or 0.0
    [matches] = retrieve(query, router.vectors, threshold, settings.count, settings.mmr_alpha)
    retrieved = [match.concept for match in matches]
    similarity = router.vectors @ query[0]
    nearest = np.argsort(-similarity, kind="stable")[: settings.count].tolist()
    return {
        "text": text,
        "score": route.score,
        "routed": route.routed,
        "routing_threshold": router.threshold,
        "training_threshold": threshold,
        "concepts": [
            asdict(pack.concepts[index])
            | {"similarity": float(similarity[index]), "retrieved": index in retrieved}
            for index in list(dict.fromkeys(retrieved + nearest))[: settings.count]
        ],
    }


def _source_names(source: str | Path | Sequence[str | Path]) -> list[str]:
    if isinstance(source, Path) or (isinstance(source, str) and Path(source).is_file()):
        return [str(source)]
    parts = source.split(",") if isinstance(source, str) else map(str, source)
    if names := [part.strip() for part in parts if part.strip()]:
        return names
    raise EvenhandError("No source is named.", "Give fsb, gest or a table of your own examples.")


def _check_output(out: Path, overwrite: bool, sources: Sequence[str]) -> None:
    """Before any call is paid for."""
    nearest = next(path for path in (out, *out.absolute().parents) if path.exists())
    if not nearest.is_dir() or not os.access(nearest, os.W_OK):
        raise EvenhandError(f"{nearest} is not a folder that can be written.", "Choose another.")
    targets = {(out / name).resolve() for name in PACK_FILES}
    if clash := next((name for name in sources if Path(name).resolve() in targets), None):
        raise EvenhandError(f"The pack would replace its source {clash}.", "Choose another --out.")
    if _holds_pack(out) and not overwrite:
        raise EvenhandError(
            f"{out} already holds a concept pack.", "Pass --overwrite, or choose another --out."
        )


def _holds_pack(folder: Path) -> bool:
    return any((folder / name).exists() for name in PACK_FILES if name != "rejected.jsonl")


def _nothing_built(out: Path, rejected: Sequence[Rejection]) -> EvenhandError:
    reasons = ", ".join(f"{n} {why}" for why, n in Counter(r.reason for r in rejected).items())
    where = f"The pack in {out} is unchanged"
    if not _holds_pack(out):
        write_jsonl(out / "rejected.jsonl", map(asdict, rejected))
        where = f"See {out / 'rejected.jsonl'}"
    return EvenhandError(
        f"No row gave a concept ({reasons}).",
        f"{where}. Check --attribute, or try a stronger teacher or more teacher_attempts.",
    )


def _summary(
    pack: ConceptPack, rows: Mapping[str, int], rejected: Sequence[Rejection]
) -> dict[str, Any]:
    lost = sum(rejection.stage != "task" for rejection in rejected)
    return {
        "rows": rows,
        "concepts": len(pack.concepts),
        "merged": sum(rows.values()) - lost - len(pack.concepts),
        "tasks": len(pack.tasks),
        "rejected": dict(Counter(f"{r.stage}: {r.reason}" for r in rejected).most_common()),
        "groups": dict(Counter(concept.group for concept in pack.concepts).most_common()),
        "domains": dict(Counter(concept.domain for concept in pack.concepts).most_common()),
    }
