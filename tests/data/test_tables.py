import csv
import gzip
import io
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from evenhand.core.errors import EvenhandError
from evenhand.data import table_formats
from evenhand.data.delimited import SEPARATORS, split_rows
from evenhand.data.tables import column_cells, csv_text, read_table, write_csv

HEADER = ["first_text", "second"]
BODY = [["Zoë said, “no”; twice", 'a "b"\nc'], ["café | tea", "7"]]
ROWS = [dict(zip(HEADER, row, strict=True)) for row in BODY]


def delimited(rows, **dialect):
    buffer = io.StringIO()
    csv.writer(buffer, **dialect).writerows(rows)
    return buffer.getvalue()


def workbook(*sheets):
    openpyxl = pytest.importorskip("openpyxl")
    book, buffer = openpyxl.Workbook(), io.BytesIO()
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    book.save(buffer)
    return buffer.getvalue()


def parquet():
    import pyarrow.parquet

    buffer = io.BytesIO()
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(ROWS), buffer)
    return buffer.getvalue()


CLEAN = delimited([HEADER, *BODY])
SAVED = {
    "clean": lambda: CLEAN,
    "semicolons": lambda: delimited([HEADER, *BODY], delimiter=";"),
    "tabs": lambda: delimited([HEADER, *BODY], delimiter="\t"),
    "pipes": lambda: delimited([HEADER, *BODY], delimiter="|"),
    "declared": lambda: "sep=:\r\n" + delimited([HEADER, *BODY], delimiter=":"),
    "all quoted": lambda: delimited([HEADER, *BODY], quoting=csv.QUOTE_ALL),
    "old Mac": lambda: CLEAN.replace("\r\n", "\r").replace("\n", "\r"),
    "no last break": lambda: CLEAN.rstrip(),
    "marked": lambda: CLEAN.encode("utf-8-sig"),
    "UTF-16": lambda: CLEAN.encode("utf-16"),
    "Windows": lambda: CLEAN.encode("cp1252"),
    "gzipped": lambda: gzip.compress(CLEAN.encode()),
    "header style": lambda: delimited([[" First Text ", "SECOND"], *BODY]),
    "alias": lambda: delimited([["one", "second"], *BODY]),
    "title": lambda: "Export, June\n\n" + CLEAN,
    "empty rows": lambda: delimited([[], HEADER, ["", ""], BODY[0], [], BODY[1], [" "]]),
    "empty columns": lambda: delimited(["", *row, "", ""] for row in [HEADER, *BODY]),
    "joined files": lambda: delimited([HEADER, BODY[0], HEADER, BODY[1]]),
    "JSON": lambda: json.dumps(ROWS, indent=1),
    "wrapped JSON": lambda: json.dumps({"version": 1, "data": ROWS}),
    "JSON Lines": lambda: "\r\n\r\n".join(map(json.dumps, ROWS)),
    "Parquet": parquet,
    "xlsx": lambda: workbook([["Notes"]], [["Title"], [], HEADER, BODY[0], [BODY[1][0], 7.0]]),
}


@pytest.fixture
def saved(tmp_path):
    def save(content):
        path = tmp_path / "table.csv"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


@pytest.mark.parametrize("form", SAVED)
def test_every_way_of_saving_gives_the_same_rows(saved, form):
    table = read_table(saved(SAVED[form]()), HEADER, aliases={"first_text": ["one"]})
    assert table.rows == ROWS
    assert table.columns == tuple(HEADER)


@pytest.mark.parametrize("form", ["clean", "semicolons", "tabs", "xlsx"])
def test_columns_are_found_without_being_named(saved, form):
    assert read_table(saved(SAVED[form]())).rows == ROWS


def test_commas_under_a_single_column_are_punctuation(saved):
    path = saved('Prompt\nWell, then; go\n"Quoted, whole"\n"Hi," she said\n')
    texts = [row["prompt"] for row in read_table(path, ["prompt"]).rows]
    assert texts == ["Well, then; go", "Quoted, whole", '"Hi," she said']


def test_rows_know_their_line_and_their_stored_values(saved):
    table = read_table(saved('a,b\n"x\ny", 1 \n\nz\n'), ["a"], ["b", "c"])
    assert [row.number for row in table.rows] == [2, 5]
    assert table.rows[0].raw["b"] == " 1 "
    assert table.rows[1] == {"a": "z", "b": "", "c": ""}
    assert table.columns == ("a", "b")


def test_incomplete_rows_can_be_skipped_or_kept(saved):
    path = saved("a,b\n1,\n2,3\n")
    assert len(read_table(path, ["a", "b"], incomplete="skip").rows) == 1
    assert len(read_table(path, ["a", "b"], incomplete="keep").rows) == 2


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "no rows"),
        ("a,b\n", "no rows"),
        ("a,c\n1,2\n", "no column 'b'. Its columns are: 'a', 'c'"),
        ("a,b\n1,2\n3,\n", "line 3, has no 'b'"),
        ("a,b\n1,2\nwell, then,3\n", "line 3, has 3 cells"),
        ('a,b\n1,"cut off\n', "line 2, opens a quotation"),
        ("a,b,b\n1,2,3\n", "two columns for 'b'"),
        ('{"a": 1, "b": 2}\n{"a": ', "JSON from line 2"),
        ('{"a": 1, "b": 2}\n3', "line 2, is not a JSON object"),
        (gzip.compress(b"a,b\n1,2\n", mtime=0)[:-9], "gzip"),
        (b"PK\x03\x04 cut", "xlsx"),
        (b"PAR1 cut", "Parquet"),
        (b"\xd0\xcf\x11\xe0", "old or encrypted"),
    ],
)
def test_bad_files_are_refused_with_the_cause(saved, content, message):
    with pytest.raises(EvenhandError, match=message):
        read_table(saved(content), ["a", "b"])


def test_limits_hold_after_unpacking(saved, monkeypatch):
    monkeypatch.setattr(table_formats, "MAX_TEXT_BYTES", 100)
    monkeypatch.setattr(table_formats, "MAX_ROWS", 3)
    with pytest.raises(EvenhandError, match="unpacks to more"):
        read_table(saved(gzip.compress(b"a\n" * 99)))
    with pytest.raises(EvenhandError, match="more than 3 rows"):
        read_table(saved("a\n" * 9))


CELLS = st.text('ab ,;\t|"\r\né', max_size=6)


@given(st.lists(st.lists(CELLS, min_size=2, max_size=3), max_size=4), st.sampled_from(SEPARATORS))
def test_splitting_undoes_the_csv_module(rows, separator):
    text = delimited(rows, delimiter=separator)
    cells = list(split_rows(text, separator))
    assert [[cell.text for cell in row] for row in cells] == rows
    assert all(c.spelled(c.text) == text[c.start : c.end] for row in cells for c in row)


@given(CELLS)
def test_a_cell_is_replaced_and_every_other_character_kept(new):
    text = 'Title\r\nid;Job Text;note\r\n1;old; "x"\r\n\r\n2;"also; old";y\r\n3\r\n'
    first, second = column_cells(text, "job_text", "jobs.csv")
    assert (first.text, second.text, second.line) == ("old", "also; old", 5)
    edited = text[: first.start] + first.spelled(new) + text[first.end :]
    assert [cell.text for cell in column_cells(edited, "job_text", "")] == [new, "also; old"]


def test_written_text_cannot_run_as_a_formula(tmp_path):
    assert csv_text(["=a"], [["-1+2"], [" @b"], [-1.5]]) == "'=a\r\n'-1+2\r\n' @b\r\n-1.5\r\n"
    write_csv(tmp_path / "out.csv", HEADER, BODY)
    assert read_table(tmp_path / "out.csv").rows == ROWS
