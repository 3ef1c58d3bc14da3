import csv
import io
from datetime import date

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from grader.errors import InputError
from grader.files import workbook as workbook_module
from grader.files.tables import read_sheets, read_table
from grader.files.workbook import Stored
from tests.files.workbooks import workbook

CLEAN = "id,name,mark\n0071,Zoë,1.5\n71,Al,2\n"
SAVED = {
    "clean": CLEAN,
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "a sep line": "sep=;\n" + CLEAN.replace(",", ";"),
    "spaces": CLEAN.replace(",", " , "),
    "quotes": '"id","name","mark"\n"0071", "Zoë", "1.5"\n"71","Al","2"',
    "empty rows": "\n,,\n" + CLEAN.replace("\n", "\n,,\n\n"),
    "empty columns": "".join(f",{line},,\n" for line in CLEAN.splitlines()),
    "a title": "Marks, week 3\n\n" + CLEAN,
    "a padded title": "Marks,,\nExported:,today,\n" + CLEAN,
    "a note below": CLEAN + "\nSource: the registry\n",
}


@pytest.mark.parametrize("text", SAVED.values(), ids=SAVED)
def test_a_table_is_the_same_however_it_was_saved(text):
    table = read_table(text.encode(), "a.csv")
    assert table.header == ("id", "name", "mark")
    assert table.rows == (("0071", "Zoë", "1.5"), ("71", "Al", "2"))


def test_rows_keep_their_lines_in_the_file():
    table = read_table(b'Title\n\na,b\n"1\n1",2\n\n3,4\n', "a.csv")
    assert (table.header_line, table.lines) == (3, (4, 7))


def test_a_short_last_row_is_not_taken_for_a_note():
    assert read_table(b"name,id\nAl,1\nBo Li\n", "a.csv").rows[-1] == ("Bo Li", "")
    assert read_table(b"id,mark\n#71,\n#al,\n#a note\n", "a.csv").rows == (("#71", ""), ("#al", ""))


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "a.csv: is empty"),
        (b'a,b\n1,"2\n3,4\n', "a.csv:2: a quote that opens here is never closed"),
        (b"a,b\n1,2\n3,4\n5,6,7\n", "a.csv:4: this row has 3 cells"),
        (b"\xd0\xcf\x11\xe0", "old .xls"),
        (b"PK\x03\x04", "damaged"),
    ],
)
def test_a_fault_has_its_place_and_cause(data, message):
    with pytest.raises(InputError, match=message):
        read_table(data, "a.csv")


def test_a_workbook_gives_what_was_typed():
    row = [71, 0.375, 0.1 + 0.2, "1,250", True, date(2026, 3, 8), "=3/8"]
    data = workbook([list("abcdefg"), row], styles={"A2": "0000", "B2": "0%", "C2": "0"})
    (cells,) = read_table(data, "a.xlsx").rows
    assert cells == ("0071", "37.5%", "0.3", "1,250", "TRUE", "2026-03-08", "=3/8")
    assert [isinstance(cell, Stored) for cell in cells[:4]] == [True, True, True, False]


def test_the_sheet_with_the_header_is_chosen():
    data = workbook([["Read me first"]], [["id"], ["s1"]])
    assert read_table(data, "a.xlsx", lambda row: "id" in row).rows == (("s1",),)


def test_limits(monkeypatch):
    for data in (b"1,2,3\n" * 3, workbook([[1, 2, 3]] * 3)):
        with pytest.raises(InputError, match="limit of 8 cells"):
            read_sheets(data, "a", most_cells=8)
    monkeypatch.setattr(workbook_module, "MAX_EXPANDED", 1000)
    with pytest.raises(InputError, match="expands past the limit"):
        read_table(workbook([[1]]), "a.xlsx")


CELLS = st.text('ab1,;" \né', min_size=1, max_size=6).map(str.strip).filter(bool)


@given(st.lists(st.tuples(CELLS, CELLS, CELLS), min_size=1, max_size=5), st.sampled_from(",;\t"))
def test_what_the_csv_module_writes_is_read_back(rows, delimiter):
    stream = io.StringIO()
    csv.writer(stream, delimiter=delimiter).writerows([("id", "x", "y"), *rows])
    table = read_table(stream.getvalue().encode(), "a.csv", lambda row: row[0] == "id")
    assert table.rows == tuple(rows)


BOOK = workbook([["a", "b"], [1, 2]])
DAMAGED = st.builds(
    lambda at, junk: BOOK[:at] + junk + BOOK[at + len(junk) :],
    st.integers(4, len(BOOK)),
    st.binary(min_size=1, max_size=4),
)


@settings(max_examples=400)
@given(st.text('a1.,;|\t"\n\r #:=\x00', max_size=40).map(str.encode) | st.binary() | DAMAGED)
def test_any_bytes_give_a_table_or_a_named_error(data):
    try:
        table = read_table(data, "a.csv")
    except InputError as error:
        assert error.file == "a.csv"
    else:
        assert all(len(row) == len(table.header) for row in table.rows)
