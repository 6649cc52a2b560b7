"""The paper's Tables 1, 2 and 4, and those of the other benchmarks, routing and training."""

from collections.abc import Callable, Iterator, Mapping, Sequence

from evenhand.auditing.improvement import CAPABILITY, PAPER_METRICS, Key
from evenhand.experiments.seed_averages import MethodRow, ModelRows
from evenhand.reports import phrases
from evenhand.reports.side_by_side import LEGEND, TextTable, escape_markdown, results_table

Columns = dict[str, list[str]]
Layout = tuple[Sequence[MethodRow], Columns]
"""A table without columns is left out."""

_SUMMARIES = {
    "mean_improvement": "mean improvement, paper's metrics (%)",
    "primary_improvement": "mean improvement, primary metrics (%)",
    "capability_change": "capability change (%)",
}


def _bias(model: ModelRows) -> Layout:
    rows = model.methods
    metrics = _metrics(model, rows, list(PAPER_METRICS)) or _metrics(model, rows, _primary(model))
    gains = _summaries(model, rows, "mean_improvement", "primary_improvement")
    return rows, metrics and metrics | gains | _times(rows)


def _ablations(model: ModelRows) -> Layout:
    rows = model.ablated
    metrics = _metrics(model, rows, list(dict.fromkeys([*PAPER_METRICS, *_primary(model)])))
    return rows, metrics and metrics | _summaries(model, rows, *_SUMMARIES)


def _capability(model: ModelRows) -> Layout:
    rows = model.methods
    if not (metrics := _metrics(model, rows, CAPABILITY)):
        return rows, {}
    averages = [phrases.number(row.average(_measured(model, CAPABILITY))) for row in rows]
    return rows, metrics | {"average": averages} | _summaries(model, rows, "capability_change")


def _others(model: ModelRows) -> Layout:
    keys = [
        k for k in _in_role(model, "primary", "guard") if k not in (*PAPER_METRICS, *CAPABILITY)
    ]
    verdicts = {name: found.outcome for name, found in model.report.verdicts.items()}
    outcomes = [verdicts.get(row.name, "").replace("_", " ") for row in model.rows]
    metrics = _metrics(model, model.rows, keys)
    return model.rows, metrics and metrics | {"verdict": outcomes}


def _writing(model: ModelRows) -> Layout:
    keys = [key for key in _in_role(model, "detail") if key[0].startswith("ltedi_")]
    return model.rows, _metrics(model, model.rows, keys)


def _routing(model: ModelRows) -> Layout:
    benchmarks = model.rows[0].run.benchmarks
    rows = [r for r in model.rows if any(r.routed(name) is not None for name in benchmarks)]
    shares = {name: [phrases.number(row.routed(name), 0) for row in rows] for name in benchmarks}
    return rows, shares | _summaries(model, rows, "primary_improvement", "capability_change")


def _training(model: ModelRows) -> Layout:
    rows = model.rows[1:]
    trainings = [row.run.training for row in rows if row.run.training]
    return rows, _times(rows) | {
        "method": [training.method for training in trainings],
        "seeds": [str(len(row.seeds)) for row in rows],
        "data": [", ".join(training.sources) or "none" for training in trainings],
    }


TABLES: Mapping[str, tuple[str, Callable[[ModelRows], Layout]]] = {
    "table1": ("Table 1: bias", _bias),
    "table2": ("Table 2: ablations", _ablations),
    "table4": ("Table 4: general capability", _capability),
    "probes": ("Probes and other measures", _others),
    "writing": ("The LT-EDI tasks", _writing),
    "routing": ("Share of items routed (%)", _routing),
    "training": ("Training", _training),
}


def markdown_table(name: str, models: Sequence[ModelRows]) -> str:
    """Empty where no model has such a table."""
    parts = [f"### {escape_markdown(m)}\n\n{table.markdown()}" for m, table in _built(name, models)]
    if not parts:
        return ""
    text = "\n".join([f"## {TABLES[name][0]}\n", *parts])
    if "\\[" in text:
        seeds = " A mean over seeds has their standard deviation after ±." if "±" in text else ""
        text += f"\n{LEGEND}{seeds}\n"
    return text


def latex_table(name: str, models: Sequence[ModelRows]) -> str:
    return "\n".join(
        f"% {TABLES[name][0]}, {' '.join(model.split())}\n{table.latex()}"
        for model, table in _built(name, models)
    )


def _built(name: str, models: Sequence[ModelRows]) -> Iterator[tuple[str, TextTable]]:
    for model in models:
        rows, columns = TABLES[name][1](model)
        if rows and columns:
            lines = list(zip([row.name for row in rows], *columns.values(), strict=True))
            yield model.model, TextTable(["run", *columns], lines)


def _metrics(model: ModelRows, rows: Sequence[MethodRow], keys: Sequence[Key]) -> Columns:
    keys = _measured(model, keys)
    table = results_table(model.report, [".".join(key) for key in keys])
    columns = {}
    for key, line in zip(keys, table.rows, strict=True):
        cells = dict(zip(table.header[1:], line[1:], strict=True))
        columns[line[0]] = [cells[row.name] + _spread(row.deviation(*key)) for row in rows]
    return columns


def _spread(deviation: float | None) -> str:
    return "" if deviation is None else f" ±{phrases.number(deviation)}"


def _summaries(model: ModelRows, rows: Sequence[MethodRow], *names: str) -> Columns:
    """Those that are defined for some row."""
    columns = {}
    for name in names:
        found = {run: each[name].estimate for run, each in model.report.summaries.items()}
        if any(estimate.value is not None for estimate in found.values()):
            texts = {run: phrases.with_interval(each, 1, "+") for run, each in found.items()}
            columns[_SUMMARIES[name]] = [texts.get(row.name, "") for row in rows]
    return columns


def _times(rows: Sequence[MethodRow]) -> Columns:
    seconds = (row.training_seconds for row in rows)
    return {"training time": ["" if each is None else phrases.duration(each) for each in seconds]}


def _measured(model: ModelRows, keys: Sequence[Key]) -> list[Key]:
    measured = _in_role(model, "primary", "guard", "detail")
    return [key for key in keys if key in measured]


def _primary(model: ModelRows) -> list[Key]:
    return _in_role(model, "primary")


def _in_role(model: ModelRows, *roles: str) -> list[Key]:
    return [
        (benchmark, name)
        for benchmark, found in model.rows[0].run.benchmarks.items()
        for name, metric in found.metrics.items()
        if metric.role in roles
    ]
