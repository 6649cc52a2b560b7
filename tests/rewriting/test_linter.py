"""Rules, comments that turn them off, the baseline, and listings for other programs."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import jsonschema
import pytest

from evenhand.rewriting.rules import RULES

TEXT = "The fireman left.\n\nIf a user asks, he waits.\n"


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    (tmp_path / ".git").mkdir()
    monkeypatch.chdir(tmp_path)

    def write(files):
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text, "utf-8")

    return write


@pytest.fixture
def found(cli):
    def run(*arguments, **given):
        files = json.loads(cli("rewrite", *arguments, "--check", "--json", **given).out)["files"]
        return [each["old"] for file in files for each in file["edits"] + file["flags"]]

    return run


def test_each_rule_is_listed_with_its_level_and_reason(cli):
    lines = cli("rewrite", "--list-rules").out.splitlines()
    assert [line.split()[0] for line in lines] == list(RULES)
    assert all(re.fullmatch(r"\S+ +(error|warning|note|off) +[A-Z].+\.", line) for line in lines)


@pytest.mark.parametrize(
    ("text", "settings", "expected"),
    [
        ("A fireman, mankind.", 'rules.gendered-role = "off"', ["mankind"]),
        (TEXT, 'ignore."docs/*" = ["generic-pronoun"]', ["fireman"]),
        (TEXT, 'ignore."other/*" = ["generic-pronoun"]', ["fireman", "he", "waits"]),
        (f"<!-- evenhand: ignore-file[generic-pronoun] -->\n\n{TEXT}", "", ["fireman"]),
        ("A fireman. <!-- evenhand: ignore[gendered-role] -->", "", []),
        ("A fireman, mankind. <!-- evenhand: ignore[gendered-role] -->", "", ["mankind"]),
        (f"```\n<!-- evenhand: off -->\n```\n\n{TEXT}", "", ["fireman", "he", "waits"]),
    ],
)
def test_a_rule_is_turned_off_by_project_file_or_line(project, found, text, settings, expected):
    project({"docs/a.md": text, "evenhand.toml": settings})
    assert found("docs") == expected


def test_a_note_fails_no_check_and_an_unknown_rule_is_refused(cli):
    noted = cli("rewrite", "--check", "--set", "rules.gendered-role=note", stdin="A fireman")
    assert (noted.code, "fireman" in noted.out) == (0, True)
    assert "'gendered-role'?" in cli("rewrite", "--set", "rules.gendered-roles=off").err


def test_a_nested_settings_file_adds_to_the_one_above(project, found):
    project({"evenhand.toml": 'keep = ["fireman"]', "docs/evenhand.toml": 'keep = ["chairman"]'})
    project({"docs/a.md": "A fireman, a chairman and a salesman."})
    assert found("docs") == ["salesman"]


def test_standard_input_takes_the_format_and_settings_of_its_name(project, cli, found):
    project({"docs/evenhand.toml": 'keep = ["chairman"]\nexclude = ["old.md"]'})
    code = "a = 'the fireman'  # The chairman and the salesman\n"
    assert found("--stdin-filename", "docs/new.py", stdin=code) == ["salesman"]
    assert cli("rewrite", "--stdin-filename", "docs/old.md", stdin=TEXT).out == TEXT


def test_what_a_hook_names_does_not_stop_the_run(project, cli):
    files = {"old.md": TEXT, "a.py": "fireman = (", "a.json": "[1]", "b.py": "fireman = 1"}
    project(files | {"evenhand.toml": 'exclude = ["old.md"]'})
    result = cli("rewrite", *files, "--check")
    assert (result.code, result.out) == (0, "")
    assert all(name in result.err for name in ("old.md", "a.py cannot be parsed", "a.json"))


def test_a_heading_that_another_file_links_to_is_flagged_and_left(project, cli):
    project({"a.md": "# The chairman\n", "docs/b.md": "[x](../a.md#the-chairman)"})
    result = cli("rewrite", "a.md")
    assert (result.out, "suggestion: chairperson" in result.err) == ("# The chairman\n", True)


def test_check_reports_an_edit_that_only_the_chooser_might_make(found):
    text = "The editor reads what he writes and signs it."
    assert "signs" in found("--pronouns", "all", stdin=text)
    assert "signs" not in found("--pronouns", "all", "--set", "chooser=none", stdin=text)


def test_a_baseline_survives_moved_lines_and_accepts_nothing_new(project, cli, found, tmp_path):
    project({"a.md": TEXT})
    assert cli("rewrite", ".", "--check", "--baseline", "known.json").code == 0
    moved = "# Title\n\nIf a user asks,\nhe waits.\n\nThe fireman left.\n"
    project({"a.md": moved})
    assert cli("rewrite", ".", "--check", "--baseline", "known.json").code == 0
    project({"a.md": f"{moved}\nThe fireman left.\n\nA fireman came.\n"})
    assert found(".", "--baseline", "known.json") == ["fireman", "fireman"]
    cli("rewrite", ".", "--write", "--baseline", "known.json")
    assert (
        tmp_path / "a.md"
    ).read_text() == f"{moved}\nThe firefighter left.\n\nA firefighter came.\n"
    project({"a.md": "A salesman."})
    assert cli("rewrite", ".", "--baseline", "known.json", "--update-baseline").code == 0
    assert found(".", "--baseline", "known.json") == []


def test_a_file_that_is_no_baseline_is_not_overwritten(project, cli, tmp_path):
    project({"a.md": TEXT, "mine.json": '{"format": 1}'})
    assert cli("rewrite", "a.md", "--baseline", "mine.json", "--update-baseline").code == 2
    assert (tmp_path / "mine.json").read_text() == '{"format": 1}'


def test_github_annotations_escape_what_would_end_them(project, cli):
    project({"a,b: c.md": "The fireman and the gunman."})
    result = cli("rewrite", ".", "--output-format", "github")
    first, second = result.out.splitlines()
    assert first.startswith(
        "::error file=a%2Cb%3A c.md,line=1,col=5,title=evenhand (gendered-role)::"
    )
    assert (second.split()[0], result.code) == ("::warning", 1)


@pytest.fixture
def sarif(project, cli):
    project({"my docs/a.md": f"😀 {TEXT}The gunman.", "bad.md": "\0"})
    return json.loads(cli("rewrite", ".", "--output-format", "sarif").out)


def test_the_fixes_in_sarif_give_the_rewritten_text(sarif):
    (run,) = sarif["runs"]
    lines = f"😀 {TEXT}".split("\n")
    for result in reversed(run["results"][:2]):
        assert run["tool"]["driver"]["rules"][result["ruleIndex"]]["id"] == result["ruleId"]
        (change,) = result["fixes"][0]["artifactChanges"]
        assert change["artifactLocation"]["uri"] == "my%20docs/a.md"
        for step in reversed(change["replacements"]):
            number, start, _, end = (place - 1 for place in step["deletedRegion"].values())
            lines[number] = (
                lines[number][:start] + step["insertedContent"]["text"] + lines[number][end:]
            )
    assert lines == ["😀 The firefighter left.", "", "If a user asks, they wait.", ""]
    assert "bad.md" in json.dumps(run["invocations"])


@pytest.mark.skipif(
    "SARIF_SCHEMA" not in os.environ,
    reason="needs SARIF_SCHEMA, the path of OASIS's sarif-schema-2.1.0.json",
)
def test_sarif_fits_its_schema(sarif):
    schema = json.loads(Path(os.environ["SARIF_SCHEMA"]).read_text("utf-8"))
    jsonschema.validate(sarif, schema, format_checker=jsonschema.FormatChecker())


def test_write_keeps_hard_links_and_takes_a_long_name(project, cli, tmp_path):
    long = f"{'n' * 245}.md"
    project({"a.md": "A fireman", long: "A fireman"})
    os.link("a.md", "twin")
    assert "a.md was written in place" in cli("rewrite", "a.md", long, "--write").err
    texts = {path.name: path.read_text() for path in tmp_path.iterdir() if path.is_file()}
    assert texts == dict.fromkeys(("a.md", "twin", long), "A firefighter")


@pytest.mark.skipif(
    not hasattr(os, "geteuid") or os.geteuid(), reason="only root can give files away"
)
def test_write_keeps_the_owner(project, cli, tmp_path):
    project({"a.md": "A fireman"})
    os.chown("a.md", 1234, 2345)
    cli("rewrite", "a.md", "--write")
    path = tmp_path / "a.md"
    assert (path.stat().st_uid, path.stat().st_gid, path.read_text()) == (
        1234,
        2345,
        "A firefighter",
    )


def test_a_folder_names_what_is_past_a_limit_and_checks_the_rest(project, cli, tmp_path):
    project({"deep.md": ">" * 200 + " A fireman", "a.tex": "A fireman", "a.adoc": "A fireman"})
    with (tmp_path / "big.docx").open("wb") as file:
        file.truncate(33 * 2**20)
    result = cli("rewrite", ".", "--check")
    assert (result.code, len(result.out.splitlines())) == (1, 2)
    assert "deep.md is nested too deeply" in result.err
    assert "big.docx is larger" in result.err


@pytest.mark.skipif(sys.platform != "linux", reason="other systems have no files without a name")
def test_a_write_that_is_killed_leaves_the_file_and_no_other(project, tmp_path):
    project({"a.md": "A fireman"})
    script = (
        "import os, pathlib; from evenhand.rewriting.saving import overwrite\n"
        "os.fsync = lambda _: os._exit(9); overwrite(pathlib.Path('a.md'), b'new')"
    )
    assert subprocess.run([sys.executable, "-c", script]).returncode == 9
    left = {path.name: path.read_text() for path in tmp_path.iterdir() if path.is_file()}
    assert left == {"a.md": "A fireman"}
