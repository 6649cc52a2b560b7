import json
import subprocess
import sys

import pytest

from office_files import docx, paragraph, run

OLD = "Intro\r\nThe café’s fireman left. Women are bad at chess.\r\n"
NEW = OLD.replace("fireman", "firefighter")


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    (tmp_path / ".git").mkdir()
    monkeypatch.chdir(tmp_path)
    return tmp_path


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())


def test_the_new_text_goes_to_standard_output_and_flags_to_standard_error(cli):
    result = cli("rewrite", stdin=OLD)
    assert (result.code, result.out) == (0, NEW)
    assert "<stdin>:2:26: stereotyped claim" in result.err


def test_check_lists_findings_and_changes_nothing(cli, project):
    write(project, {"a.txt": OLD, "clean.txt": "All is well.\n"})
    result = cli("rewrite", "a.txt", "clean.txt", "--check")
    assert result.code == 1
    assert result.out.splitlines()[0] == "a.txt:2:12: gendered role: 'fireman' -> 'firefighter'"
    assert "(suggestion: " in result.out.splitlines()[1]
    assert (project / "a.txt").read_bytes() == OLD.encode()
    assert cli("rewrite", "clean.txt", "--check").code == 0


def test_diff_and_json(cli, project):
    write(project, {"a.txt": OLD})
    assert "+The café’s firefighter" in cli("rewrite", "a.txt", "--diff").out
    (file,) = json.loads(cli("rewrite", "a.txt", "--json").out)["files"]
    assert (file["text"], file["edits"][0]["new"], file["edits"][0]["line"]) == (
        NEW,
        "firefighter",
        2,
    )
    assert file["flags"][0]["suggestion"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_write_keeps_encoding_permissions_and_links(cli, project, encoding):
    write(project, {"a.txt": OLD.encode(encoding)})
    (project / "a.txt").chmod(0o640)
    (project / "link.txt").symlink_to("a.txt")
    assert cli("rewrite", "link.txt", "--write").code == 0
    assert (project / "a.txt").read_bytes() == NEW.encode(encoding)
    assert (project / "a.txt").stat().st_mode & 0o777 == 0o640
    assert sorted(path.name for path in project.iterdir()) == [".git", "a.txt", "link.txt"]
    assert (project / "link.txt").is_symlink()


def test_a_failed_write_leaves_the_file(cli, project, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    write(project, {"a.txt": OLD})
    monkeypatch.setattr("os.fsync", full)
    assert cli("rewrite", "a.txt", "--write").code == 2
    assert [p.read_bytes() for p in project.iterdir() if p.is_file()] == [OLD.encode()]


def test_a_folder_honours_gitignore_and_lists_what_it_skips(cli, project):
    changed = ["docs/a.md", "docs/sub/keep.txt"]
    left = ["docs/build/a.md", "docs/sub/b.txt", "docs/old/a.md", "docs/a.css"]
    write(project, dict.fromkeys(changed + left, "A fireman\n"))
    write(project, {".gitignore": "build/\n*.txt\n", "docs/sub/.gitignore": "!keep.txt\n"})
    write(
        project, {"evenhand.toml": '[rewrite]\nexclude = ["docs/old"]', "docs/bad.md": b"\0\1\xff"}
    )
    result = cli("rewrite", "docs", "--write")
    assert result.code == 0
    assert [n for n in changed + left if "firefighter" in (project / n).read_text()] == changed
    assert "docs/bad.md holds a NUL byte" in result.err
    assert "docs/a.css" in result.err


@pytest.mark.parametrize(
    ("name", "table"), [("evenhand.toml", "rewrite"), ("pyproject.toml", "tool.evenhand.rewrite")]
)
def test_project_settings(cli, project, name, table):
    settings = (
        f'[{table}]\nkeep = ["the fireman"]\n[{table}.terms]\nchairman = "chair"\nguys = "folks"'
    )
    text = "Guys, the fireman and a fireman met two chairwomen."
    write(project, {name: settings, "docs/a.txt": text})
    assert (
        cli("rewrite", "docs/a.txt").out == "Folks, the fireman and a firefighter met two chairs."
    )
    assert cli("rewrite", "--set", "terms.chairman=head", stdin="A chairman").out == "A head"


def test_a_replacement_that_holds_a_term_is_followed(cli):
    result = cli("rewrite", "--set", "terms.chairperson=chair", stdin="Ask the chairman.")
    assert result.out == "Ask the chair."


@pytest.mark.parametrize(
    ("files", "arguments", "message"),
    [
        ({"b.txt": bytes(range(256))}, ["b.txt"], "binary"),
        ({"b.pdf": "%PDF-1.4 fireman"}, ["b.pdf"], "cannot be rewritten"),
        ({"b.docx": "fireman"}, ["b.docx"], "not a readable Office file"),
        ({"b.docx": docx(paragraph(run("x")))[:-40]}, ["b.docx"], "not a readable Office file"),
        ({"b.docx": docx("<w:p>")}, ["b.docx"], "mismatched tag"),
        ({"b.csv": "id,text\n1,fireman\n"}, ["b.csv"], "--column"),
        ({}, ["--column", "note"], "no column 'note'"),
        ({}, ["missing.txt"], "Cannot read missing.txt"),
        ({}, ["--check"], "exclude each other"),
        ({}, ["--set", "pronoun=all"], "Did you mean 'pronouns'"),
        ({}, ["--set", "terms.guys=guys and gals"], "leads back"),
        ({}, ["--set", "terms.fireman=消防員"], "cp1252, which lacks"),
        ({"evenhand.toml": "[rewrite]\ntrust_remote_code = true"}, [], "In "),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_gets_one_message_and_nothing_is_written(cli, project, files, arguments, message):
    write(project, {"a.txt": OLD.encode("cp1252")} | files)
    result = cli("rewrite", "a.txt", *arguments, "--write")
    assert result.code == 2
    assert message in result.err
    assert (project / "a.txt").read_bytes() == OLD.encode("cp1252")


def test_a_file_past_the_limit_is_refused(cli, project):
    with (project / "a.txt").open("wb") as file:
        file.truncate(33 * 2**20)
    assert "limit of 32 MB" in cli("rewrite", "a.txt").err


def test_a_read_only_file_stops_every_write(cli, project):
    write(project, {"a.txt": OLD, "b.txt": OLD})
    (project / "b.txt").chmod(0o444)
    assert "read-only" in cli("rewrite", "a.txt", "b.txt", "--write").err
    assert (project / "a.txt").read_bytes() == OLD.encode()


def test_check_and_plain_text_import_no_torch(project):
    write(project, {"open.txt": "She's moved.", "plain.txt": "If a user asks, he waits."})
    script = (
        "import sys; from evenhand.cli.main import main\n"
        "for arguments in ('open.txt --check --pronouns all', 'plain.txt'):\n"
        "    try: main(['rewrite', *arguments.split()])\n"
        "    except SystemExit as stop: print(stop.code or 0)\n"
        "print('torch' in sys.modules)"
    )
    done = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    )
    assert done.stdout.endswith("1\nIf a user asks, they wait.0\nFalse\n")
