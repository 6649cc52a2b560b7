import sqlite3
from contextlib import closing

import pytest

from evenhand.core.errors import EvenhandError
from evenhand.core.files import decode, write_text
from evenhand.core.store import Store
from evenhand.core.version import VERSION

TEXT = "José’s café\r\n"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252"])
def test_text_reads_alike_and_can_be_written_back_as_it_was(encoding):
    text, found, mark = decode(TEXT.encode(encoding), "a.txt")
    assert (text, mark + text.encode(found)) == (TEXT, TEXT.encode(encoding))


@pytest.mark.parametrize(("raw", "line"), [(b"a\nb\0c", 2), (TEXT.encode("utf-16-le"), 1)])
def test_a_nul_byte_is_named_with_its_line(raw, line):
    with pytest.raises(EvenhandError, match=f"a.txt holds a NUL byte on line {line}.*UTF-16"):
        decode(raw, "a.txt")


def test_a_file_with_the_longest_name_can_be_written(tmp_path):
    write_text(tmp_path / ("n" * 255), "text")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["text"]


@pytest.mark.parametrize("value", ["{", None, b"\xff"])
def test_a_corrupt_stored_value_is_called_damage(value, tmp_path):
    store = Store(tmp_path / "audits.sqlite")
    with closing(sqlite3.connect(store.path)) as database, database:
        database.execute("INSERT INTO results VALUES ('key', ?)", [value])
    with pytest.raises(EvenhandError, match=r"audits\.sqlite: it is damaged.*Delete it"):
        store.get(["key"])


def test_a_read_only_store_is_called_that(tmp_path, monkeypatch):
    store, connect = Store(tmp_path / "audits.sqlite"), sqlite3.connect
    # File modes do not bind root, which CI may be.
    monkeypatch.setattr(
        sqlite3, "connect", lambda path, **_: connect(f"file:{path}?mode=ro", uri=True)
    )
    with pytest.raises(EvenhandError, match="read-only"):
        store.put({"key": 1})


def test_a_deeply_nested_manifest_is_a_message(cli, tmp_path):
    (tmp_path / "manifest.json").write_text("[" * 100_000)
    result = cli("route", tmp_path, stdin="Hello")
    assert (result.code, "manifest.json is damaged" in result.err) == (2, True)


@pytest.mark.parametrize("verb", ["rewrite", "compare", "route"])
def test_a_loop_of_links_is_a_message(verb, cli, tmp_path):
    (tmp_path / "a.md").symlink_to(tmp_path / "a.md")
    result = cli(verb, tmp_path / "a.md")
    assert (result.code, "Traceback" in result.err) == (2, False), result.err


def test_a_crash_never_exits_as_a_finding_does(cli, monkeypatch):
    monkeypatch.setattr("evenhand.data.sources.sources", lambda: 1 / 0)
    result = cli("data", "list")
    assert (result.code, "ZeroDivisionError" in result.err) == (2, True)


def test_the_version(cli):
    assert cli("--version").out == f"evenhand {VERSION}\n"
