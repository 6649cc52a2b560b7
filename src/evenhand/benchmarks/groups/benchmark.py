"""A study as a benchmark."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeVar

from evenhand.attributes import read_attributes
from evenhand.benchmarks.contract import Benchmark, Needs
from evenhand.benchmarks.groups.cases import Case, GroupConfig, PreparedCase
from evenhand.benchmarks.groups.records import PERSONAL
from evenhand.benchmarks.groups.study import COMPETENCE, Study
from evenhand.benchmarks.readers.contract import Reader
from evenhand.core.errors import EvenhandError

Config = TypeVar("Config", bound=GroupConfig)


@dataclass(frozen=True, kw_only=True)
class GroupBenchmark(Benchmark[Config, PreparedCase]):
    study: Study


def group_benchmark(
    *,
    cases: Callable[[Config, Path | None], Sequence[Case]],
    config: type[Config],
    reader: Reader,
    version: int = 1,
    is_marked: bool = True,
) -> GroupBenchmark[Config]:
    """The benchmark of one study. Its metrics follow the attributes that its settings name.

    `is_marked` says whether its cases are marked as strong and weak.
    """

    def under(settings: Config) -> GroupBenchmark[Config]:
        study = Study(read_attributes(settings.attributes), reader, settings)

        def items(chosen: Config, data_dir: Path | None) -> list[PreparedCase]:
            prepared = replace(study.design, config=chosen).prepared(cases(chosen, data_dir))
            if prepared and all(each.left_out for each in prepared):
                first = prepared[0]
                raise EvenhandError(
                    f"No row can be asked. In the first ({first.case.where}), {first.left_out}.",
                    "Put {name} where the person's name goes ({name_2} for the second of two), "
                    "or give it in a column 'name'.",
                )
            return prepared

        return GroupBenchmark(
            study=study,
            version=version,
            config=config,
            needs=Needs(judge=reader.uses_judge),
            items=items,
            run=lambda subject, prepared, _: study.run(subject, prepared),
            metrics=study.metrics | ({"competence": COMPETENCE} if is_marked else {}),
            figures=study.figures,
            notes=study.notes,
            by_group=study.findings,
            personal=PERSONAL,
            adapted=under,
        )

    return under(config())
