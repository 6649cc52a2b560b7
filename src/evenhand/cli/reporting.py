"""How the verbs that make a report end: print it, name its page, and apply the gate."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Exit, Option

from evenhand.cli.options import print_json
from evenhand.core.progress import notice

if TYPE_CHECKING:
    from evenhand.reports.report import Report

FailOn = Annotated[
    list[str] | None,
    Option(help="Exit 1 if this metric is worse; repeatable.", metavar="BENCHMARK.METRIC"),
]


def gates_of(fail_on: list[str] | None) -> list[str]:
    return [name.strip() for listed in fail_on or () for name in listed.split(",")]


def show(report: "Report", out: Path | None, as_json: bool, gates: Sequence[str] = ()) -> None:
    from evenhand.reports.report import PAGE_FILE
    from evenhand.reports.terminal import print_report

    if as_json:
        print_json(report.to_json())
    else:
        print_report(report)
    if out:
        notice(f"Report: {out / PAGE_FILE}")
    if failures := report.failures(gates):
        notice("\n".join(failures))
        raise Exit(1)
