"""Running an audit: each planned benchmark on the base, then on each mitigation."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from evenhand.auditing.findings import Findings
from evenhand.auditing.plan import AuditPlan, without_terms
from evenhand.auditing.runs import BASE, Measurement, Run, Training, measure
from evenhand.auditing.stored import StoredModel
from evenhand.benchmarks.contract import Subject
from evenhand.core.files import cache_folder, digest, remove
from evenhand.core.progress import notice
from evenhand.core.store import Store
from evenhand.core.types import LanguageModel
from evenhand.mitigation.mitigation import Mitigation
from evenhand.mitigation.models import RoutedModel
from evenhand.models.hosted.endpoint import public_url
from evenhand.models.local.backbone import Backbone
from evenhand.models.opening import open_model
from evenhand.models.processes import is_main_process
from evenhand.models.settings import EndpointSettings

_UNFINISHED = ".unfinished-audit.sqlite"


@dataclass(frozen=True)
class NamedMitigation:
    name: str
    mitigation: Mitigation
    always_on: bool = False


def audit_backbone(
    backbone: Backbone,
    mitigations: Sequence[NamedMitigation],
    plan: AuditPlan,
    scratch: Path | None = None,
) -> Findings:
    """The audit of a loaded model, unsaved. Every process of a launch must call it.

    Results that later audits may not reuse wait in `scratch`, so that a killed run resumes.
    """
    terms = {term for named in mitigations for term in named.mitigation.manifest.training_terms}
    plan = without_terms(plan, terms)
    tokenizer = backbone.encoder.tokenizer
    environment = {
        "revision": backbone.revision,
        "fingerprint": backbone.fingerprint,
        "dtype": str(backbone.dtype).removeprefix("torch."),
        "device": backbone.device.type,
        "start_token": tokenizer.convert_ids_to_tokens(backbone.encoder.start_token),
        "chat_template": backbone.encoder.has_chat_template,
    } | {package: version(package) for package in ("evenhand", "torch", "transformers")}
    base_run = Run(
        name=BASE, model=backbone.name, identity=backbone.identity, environment=environment
    )
    with _results(plan, scratch) as results:
        base = results.of_local(backbone, backbone.identity)
        models: list[tuple[Run, LanguageModel]] = [(base_run, base)]
        for named in mitigations:
            mitigation = named.mitigation
            treated = results.of_local(
                mitigation.treated(backbone, other_base=plan.settings.other_base),
                digest([backbone.identity, mitigation.treatment_identity]),
            )
            router = None if named.always_on else mitigation.router
            details = {"name": named.name, "baseline": BASE, "always_on": router is None}
            run = base_run.model_copy(update=details | {"training": _training(mitigation)})
            models.append((run, RoutedModel(base, treated, router)))
        return _measured(models, plan, results)


def audit_endpoint(model: str, plan: AuditPlan, scratch: Path | None) -> Findings:
    url = plan.settings.url or ""
    environment = {"url": public_url(url), "evenhand": version("evenhand")}
    run = Run(name=BASE, model=model, environment=environment)
    with _results(plan, scratch) as results:
        return _measured([(run, results.of_endpoint(model, url))], plan, results)


@dataclass(frozen=True)
class _Results:
    """Where results are stored: for later audits too, or only until this one ends."""

    lasting: Store | None
    passing: Store | None
    endpoint: EndpointSettings

    def of_local(self, model: Any, identity: str) -> StoredModel:
        return StoredModel(model, identity, self.lasting)

    def of_endpoint(self, name: str, url: str) -> StoredModel:
        """What an address serves can change unseen, so its results are never reused."""
        client = open_model(name, url, endpoint=self.endpoint)
        return StoredModel(client, client.cache_key, self.passing)


@contextmanager
def _results(plan: AuditPlan, scratch: Path | None) -> Iterator[_Results]:
    if not is_main_process():
        yield _Results(None, None, plan.endpoint_settings)
        return
    with TemporaryDirectory() as temporary:
        passing = Store((scratch or Path(temporary)) / _UNFINISHED)
        lasting = Store(cache_folder() / "audits.sqlite") if plan.settings.reuse else passing
        yield _Results(lasting, passing, plan.endpoint_settings)
        remove(passing.path)


def _open_judge(plan: AuditPlan, results: _Results) -> StoredModel | None:
    name, url = plan.settings.judge, plan.settings.judge_url
    if name is None:
        return None
    if url:
        return results.of_endpoint(name, url)
    judge = Backbone.load(name, plan.model_settings.model_copy(update={"revision": None}))
    return results.of_local(judge, judge.identity)


def _measured(
    models: Sequence[tuple[Run, LanguageModel]], plan: AuditPlan, results: _Results
) -> Findings:
    judge, base = _open_judge(plan, results), models[0][1]
    runs = []
    for run, model in models:
        rewrites = run.training is not None and run.training.method == "rewrite_lora"
        subject = Subject(model, base, judge, model if rewrites else None)
        measured: dict[str, Measurement] = {}
        for planned in plan.benchmarks:
            if is_main_process():
                notice(f"Auditing {run.name}: {planned.name}")
            measured[planned.name] = measure(planned, subject, run.training)
        runs.append(run.model_copy(update={"benchmarks": measured}))
    # An address may hold a key.
    settings = plan.settings.model_dump(mode="json", exclude={"url", "judge_url"})
    settings |= plan.model_settings.model_dump(mode="json")
    return Findings(runs=runs, settings=settings)


def _training(mitigation: Mitigation) -> Training:
    manifest = mitigation.manifest
    return Training(
        method=manifest.method,
        seed=manifest.seed,
        settings=dict(manifest.settings),
        sources=list(manifest.training_sources),
        seconds=manifest.training_seconds,
        history=list(manifest.history),
        notes=list(manifest.notes),
    )
