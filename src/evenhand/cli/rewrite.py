"""`evenhand rewrite`: make text, files or folders gender-inclusive."""

import sys
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Argument, Exit, Option

from evenhand.cli import options
from evenhand.core.errors import EvenhandError
from evenhand.core.progress import notice, printable

if TYPE_CHECKING:
    from evenhand.rewriting.files import Batch, FileRewrite

_NAMES_SHOWN = 20


def command(
    files: Annotated[
        list[Path] | None,
        Argument(help="Files or folders; - or nothing for standard input.", metavar="FILE..."),
    ] = None,
    pronouns: Annotated[
        Literal["generic", "all"] | None,
        Option(help="Change those for an unspecified person (the default), or every he and she."),
    ] = None,
    diff: Annotated[bool, Option("--diff", help="Print a unified diff.")] = False,
    check: Annotated[bool, Option("--check", help="List findings; exit 1 if any.")] = False,
    write: Annotated[bool, Option("--write", help="Change the files in place.")] = False,
    column: Annotated[str | None, Option(help="The column of a table to rewrite.")] = None,
    format: Annotated[
        Literal["text", "markdown", "html"] | None,
        Option(help="How to read the text, where its name or content would mislead."),
    ] = None,
    mitigation: Annotated[
        Path | None, Option("--with", help="A rewrite_lora folder, to use the learned engine.")
    ] = None,
    as_json: options.Json = False,
    config: options.Config = None,
    assignments: options.Set = None,
    device: options.Device = None,
    dtype: options.Dtype = None,
    trust_remote_code: options.TrustRemoteCode = False,
) -> None:
    """Rewrite text, Markdown, HTML, .docx or a table's column in gender-inclusive language."""
    from evenhand.api.rewrite import rewrite_job
    from evenhand.core.settings import gather
    from evenhand.rewriting.files import read_stream

    paths = [path for path in files or () if str(path) != "-"]
    _check_flags(
        diff, check, write, mitigation, reads_input=not paths, mixed=len(paths) < len(files or ())
    )
    flags = {"device": device, "dtype": dtype, "trust_remote_code": trust_remote_code}
    gathered = gather(config, assignments, pronouns=pronouns, **flags)
    values = {key.removeprefix("rewrite."): value for key, value in gathered.items()}
    job = rewrite_job(values, column, format, mitigation, checking=check)
    batch = (
        job.on_paths(paths) if paths else job.on_bytes(read_stream(sys.stdin.buffer, "The input"))
    )
    _warn(batch)
    if write:
        written = batch.save()
        count = sum(len(file.result.edits) for file in batch.files)
        notice(f"Made {_counted(count, 'edit')} in {_counted(len(written), 'file')}.")
    if as_json:
        options.print_json(_as_json(batch, with_text=not (check or write), with_diff=diff))
    else:
        with_names = len(paths) > 1 or any(path.is_dir() for path in paths)
        for file in batch.files:
            _show(
                file,
                "check" if check else "diff" if diff else "write" if write else "text",
                with_names,
            )
    if check and any(file.result.edits or file.result.flags for file in batch.files):
        raise Exit(1)


def _check_flags(
    diff: bool, check: bool, write: bool, mitigation: Path | None, reads_input: bool, mixed: bool
) -> None:
    if diff + check + write > 1:
        raise EvenhandError("--diff, --check and --write exclude each other.", "Give one of them.")
    if check and mitigation:
        raise EvenhandError("--check loads no model, so it cannot use --with.", "Use --diff.")
    if write and reads_input:
        raise EvenhandError("--write has no file to change.", "Name a file or a folder.")
    if mixed and not reads_input:
        raise EvenhandError("Standard input cannot be read along with files.", "Leave - out.")


def _warn(batch: "Batch") -> None:
    for reason in batch.skipped.values():
        notice(f"skipped: {reason}")
    if others := batch.other_kinds:
        more = f" and {len(others) - _NAMES_SHOWN} more" if len(others) > _NAMES_SHOWN else ""
        notice(f"skipped, of another kind: {', '.join(others[:_NAMES_SHOWN])}{more}")
    if not batch.files:
        notice("warning: There is no document to rewrite.")
    for file in batch.files:
        for warning in file.result.warnings:
            notice(f"warning: {file.name}: {warning}")


def _show(file: "FileRewrite", mode: str, with_name: bool) -> None:
    from evenhand.rewriting.diff import unified_diff

    result = file.result
    if mode == "check":
        _print("".join(f"{printable(line)}\n" for line in _findings(file, with_edits=True)))
        return
    for line in _findings(file, with_edits=False):
        notice(line)
    if mode == "diff":
        _print(unified_diff(result.original, result.text, printable(file.name)))
    elif mode == "text" and with_name:
        ending = "" if result.text.endswith(("\n", "\r")) else "\n"
        _print(f"==> {printable(file.name)} <==\n{result.text}{ending}")
    elif mode == "text":
        _print(result.text, (result.content or file.raw) if file.is_text else None)


def _findings(file: "FileRewrite", with_edits: bool) -> list[str]:
    found = [(edit, f"-> '{edit.new}'") for edit in file.result.edits if with_edits]
    found += [(flag, f"(suggestion: {flag.new})") for flag in file.result.flags]
    found.sort(key=lambda pair: (pair[0].part, pair[0].line, pair[0].column))
    lines = []
    for change, advice in found:
        part = f" [{change.part}]" if change.part not in ("", "word/document.xml") else ""
        what = " ".join(f"{change.reason}: '{change.old}' {advice}{part}".split())
        lines.append(f"{file.name}:{change.line}:{change.column}: {what}")
    return lines


def _print(text: str, raw: bytes | None = None) -> None:
    """A pipe gets the bytes as they are; a terminal gets text that cannot drive it."""
    if sys.stdout.isatty():
        print(printable(text.replace("\r\n", "\n").replace("\r", "\n")), end="")
    else:
        sys.stdout.buffer.write(text.encode(errors="backslashreplace") if raw is None else raw)
    sys.stdout.flush()


def _as_json(batch: "Batch", with_text: bool, with_diff: bool) -> dict[str, Any]:
    from evenhand.rewriting.diff import unified_diff

    files = []
    for file in batch.files:
        result = file.result
        flags = [asdict(flag) for flag in result.flags]
        for flag in flags:
            flag["suggestion"] = flag.pop("new")
        edits = [asdict(edit) for edit in result.edits]
        entry = {"path": file.name, "edits": edits, "flags": flags, "warnings": result.warnings}
        if with_diff:
            entry["diff"] = unified_diff(result.original, result.text, file.name)
        files.append(entry | ({"text": result.text} if with_text else {}))
    skipped = batch.skipped | dict.fromkeys(batch.other_kinds, "It is of another kind.")
    listed = [{"path": path, "reason": reason} for path, reason in skipped.items()]
    return {"format": 1, "files": files, "skipped": listed}


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
