import gzip
import io
import json
import subprocess
import sys
import zipfile
from contextlib import nullcontext
from datetime import date, datetime, time, timedelta

import openpyxl
import pyarrow as pa
import pytest

from rapidrules import read_table
from rapidrules.errors import RulesError, RulesWarning
from rapidrules.files.formats import read_raw
from rapidrules.files.options import FileOptions

pytestmark = pytest.mark.filterwarnings("error")

ROWS = [["size", "colour", "ok"], [1, "red", True], [2.5, None, False], [None, "blå", True]]
CELLS = {"size": ["1", "2.5", None], "colour": ["red", None, "blå"], "ok": ["true", "false", "true"]}
RECORDS = [dict(zip(ROWS[0], row, strict=True)) for row in ROWS[1:]]


def workbook(sheets, change=lambda book: None):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in (sheets if isinstance(sheets, dict) else {"Data": sheets}).items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    change(book)
    book.save(saved := io.BytesIO())
    return saved.getvalue()


FILES = {
    "t.xlsx": workbook(ROWS),
    "t.jsonl": "\n".join(map(json.dumps, RECORDS)).encode(),
    "t.json": json.dumps(RECORDS, indent=2).encode(),
    "t.arff": "% hi\n@relation t\n@attribute size real\n@attribute colour {red,blå}\n"
    "@attribute ok {true,false}\n@data\n1.0,red,true\n2.50,?,false\n?,blå,true\n".encode(),
    "t.tab": "size\tcolour\tok\nc\td\td\n\t\tclass\n1.0\tred\ttrue\n2.50\t\tfalse\n\tblå\ttrue\n".encode(),
}


@pytest.fixture
def raw(tmp_path):
    def raw(name, content, **options):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_raw(tmp_path / name, FileOptions(**options))

    return raw


@pytest.fixture
def cells(raw):
    return lambda *file, **options: raw(*file, **options).to_pydict()


def declared(table):
    return [field.name for field in table.schema if pa.types.is_dictionary(field.type)]


@pytest.mark.parametrize("name", FILES)
def test_every_format_gives_the_same_cells_by_name_gzipped_or_piped(cells, name, monkeypatch):
    assert cells(name, FILES[name]) == CELLS
    assert cells(f"{name.upper()}.gz", gzip.compress(FILES[name])) == CELLS
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(FILES[name])))
    assert read_raw("-").to_pydict() == CELLS


@pytest.mark.parametrize("name", ["t.jsonl", "t.arff", "t.tab"])
def test_text_formats_take_windows_habits_and_a_named_encoding(cells, name):
    text = FILES[name].decode()
    assert cells(name, "\ufeff" + text.replace("\n", "\r\n") + "\r\n\r\n") == CELLS
    assert cells(name, text.encode("utf-16"), encoding="utf-16") == CELLS
    with pytest.raises(RulesError, match="--encoding"):
        cells(name, text.encode("utf-16"))


def test_reading_imports_no_heavy_library(tmp_path):
    for name, content in FILES.items():
        (tmp_path / name).write_bytes(content)
    script = (
        "import sys; from rapidrules.files.formats import read_raw\n"
        f"print([read_raw(name).num_rows for name in {list(FILES)}], "
        "{'pandas', 'sklearn', 'numba'} & set(sys.modules))"
    )
    done = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True)
    assert done.stdout == "[3, 3, 3, 3, 3] set()\n"


ARFF = "@relation r\n@attribute a numeric\n@attribute b {x,y}\n@data\n"
MISTAKES = [
    ("t.csv", "a,b\n1,2", {"sheet": "Data"}, "CSV files have no sheets"),
    ("t.jsonl", '{"a":1}', {"header": False}, "Leave out --no-header"),
    ("t.tab", FILES["t.tab"], {"header": False}, "Leave out --no-header"),
    ("t.xlsx", FILES["t.xlsx"], {"sheet": "data"}, "no sheet 'data'. The sheets are 'Data'"),
    ("t.xlsx", workbook({"A": ROWS, "B": ROWS}), {}, "2 sheets: 'A', 'B'. Choose one with --sheet"),
    ("t.xlsx", b"", {}, "it is empty"),
    ("t.xlsx", workbook([]), {}, "it is empty"),
    ("t.xlsx", FILES["t.xlsx"][:900], {}, "damaged"),
    ("t.xls", "a,b\n1,2", {}, "name it .csv"),
    ("t.xlsx", workbook([["a", "b"], [1, "=A2"], [2, 3]]), {}, "cell B2 holds a formula with no saved"),
    ("t.jsonl", '{"a":1}\n\n{"a":\n{"a":2}', {}, "line 3 is not"),
    ("t.jsonl", '{"a":1}\n[1]', {}, "line 2 is not"),
    ("t.jsonl", '{"a":1,"a":2}\n{"a":1}', {}, "More than one column is named 'a'"),
    ("t.jsonl", '{"a.b":1,"a":{"b":2}}', {}, "More than one column is named 'a.b'"),
    ("t.jsonl", "\n", {}, "it is empty"),
    ("t.json", '[\n{"a":1},\n{"a" 2}]', {}, "line 3 is not valid JSON"),
    ("t.json", '[{"a":1},2]', {}, "item 2"),
    ("t.json", "[]", {}, "no record"),
    ("t.json", '{"n":1,"rows":[{"a":1}]}', {}, "wraps its data"),
    ("t.json", '{"a":{"0":1,"1":2}}', {}, "wraps its data"),
    ("t.arff", ARFF + "1,x\n2,z", {}, "line 6 has 'z', which the nominal attribute 'b'"),
    ("t.arff", ARFF + "one,x", {}, "line 5 has 'one'"),
    ("t.arff", ARFF + "1", {}, "line 5 has 1 value where 2"),
    ("t.arff", ARFF + "1,x,{2}", {}, "line 5 ends in a weight"),
    ("t.arff", ARFF + "{2 x}", {}, "line 5 has '2 x'"),
    ("t.arff", "@relation r\n@attribute a relational", {}, "type 'relational'"),
    ("t.arff", "@relation r\n@attribute a real", {}, "no @data"),
    ("t.tab", "a\tb\nc\td\n\tclass\n1\tx\n2\ty\n3\tx\t9\n", {}, "line 6"),
]


@pytest.mark.parametrize(("name", "content", "options", "message"), MISTAKES, ids=[m[3] for m in MISTAKES])
def test_a_mistake_is_named(raw, name, content, options, message):
    with pytest.raises(RulesError, match=message):
        raw(name, content, **options)


def test_a_table_is_found_under_a_merged_title_and_among_empty_rows_and_columns(cells):
    spread = [[None, None, row[0], None, *row[1:]] for row in ROWS]
    rows = [[], [None, "Report"], [], *spread[:2], [], *spread[2:]]
    with pytest.warns(RulesWarning, match="data row 2, with no values"):
        assert cells("t.xlsx", workbook(rows, lambda book: book["Data"].merge_cells("B2:F2"))) == CELLS


def test_a_cell_merged_down_fills_its_rows(cells):
    book = workbook([["a", "b"], ["x", 1], [None, 2], [None, 3]], lambda b: b["Data"].merge_cells("A2:A3"))
    assert cells("t.xlsx", book)["a"] == ["x", "x", None]


def test_a_sheet_is_chosen_by_name_or_as_the_only_table(cells):
    def hide(book):
        book["Old"].sheet_state = "hidden"

    book = workbook({"Intro": [["Made in May"]], "Old": [["a", "b"], [1, 2]], "E": [], "Data": ROWS}, hide)
    with pytest.warns(RulesWarning, match="Read sheet 'Data', and took 'Intro' for notes"):
        assert cells("t.xlsx", book) == CELLS
    assert cells("t.xlsx", book, sheet="Old") == {"a": ["1"], "b": ["2"]}


def test_a_sheet_with_no_header_gets_names_by_position(cells):
    assert cells("t.xlsx", workbook(ROWS[1:]), header=False) == {
        f"x{at}": column for at, column in enumerate(CELLS.values())
    }


def test_excel_values_become_exact_text(cells):
    texts = {
        "007": "007",
        "#DIV/0!": None,
        1e-7: "1e-07",
        123456789012: "123456789012",
        date(2024, 2, 1): "2024-02-01",
        datetime(2024, 2, 1, 3, 4, 5): "2024-02-01T03:04:05",
        time(3, 4): "03:04:00",
        timedelta(hours=30): "30:00:00",
    }
    assert cells("t.xlsx", workbook([["k", "v"], *(["x", v] for v in texts)]))["v"] == list(texts.values())


def test_a_percentage_is_the_text_that_a_csv_file_would_hold(cells):
    def as_percent(book):
        for row in range(1, 9):
            book["Data"].cell(row, 2).number_format = "0%"
        book["Data"]["A2"].number_format = '0"%"'  # only a sign after the number

    rows = [["a", "rate"], [1, 0.07], [2, 0.1255], [3, -1], [4, None], [5, "n/a"]]
    assert cells("t.xlsx", workbook(rows, as_percent)) == {
        "a": ["1", "2", "3", "4", "5"],
        "rate": ["7%", "12.55%", "-100%", None, "n/a"],
    }


def test_a_cell_that_has_lost_its_columns_percent_format_is_on_the_same_scale(cells):
    def as_percent(book):
        for row in (3, 4, 5):
            book["Data"].cell(row, 2).number_format = "0%"

    rows = [["a", "rate"], ["p", 0.82], ["q", 0.1], ["r", 0.2], ["s", 0.3]]
    assert cells("t.xlsx", workbook(rows, as_percent))["rate"] == ["82%", "10%", "20%", "30%"]


def test_percentages_in_runs_of_an_ods_sheet_are_found(cells):
    def cell(kind, value, times=1):
        return (
            f'<table:table-cell table:number-columns-repeated="{times}" '
            f'office:value-type="{kind}" office:value="{value}"/>'
        )

    def table(name, *rows):
        rows = (f'<table:table-row table:number-rows-repeated="2">{row}</table:table-row>' for row in rows)
        return f'<table:table table:name="{name}">{"".join(rows)}</table:table>'

    tables = table("Other", cell("percentage", 1, 4)) + table(
        "Data", cell("float", 0.5, 4), cell("float", 0.5, 2) + cell("percentage", 0.07, 2)
    )
    spaces = (f'xmlns:{one}="urn:oasis:names:tc:opendocument:xmlns:{one}:1.0"' for one in ("table", "office"))
    with zipfile.ZipFile(saved := io.BytesIO(), "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr("content.xml", f"<office:document {' '.join(spaces)}>{tables}</office:document>")
    plain, mixed = ["0.5"] * 4, ["0.5", "0.5", "7%", "7%"]
    found = cells("t.ods", saved.getvalue(), sheet="Data", header=False)
    assert list(found.values()) == [plain, plain, mixed, mixed]


def test_an_ods_file_is_read(cells):
    rows = "".join(
        f'<table:table-row><table:table-cell office:value-type="{kind}" office:{key}="{value}"/>'
        "</table:table-row>"
        for kind, key, value in [("string", "string-value", "a"), ("float", "value", 2)]
    )
    with zipfile.ZipFile(saved := io.BytesIO(), "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        archive.writestr("content.xml", f'<table:table table:name="S">{rows}</table:table>')
    assert cells("t.ods", saved.getvalue()) == {"a": ["2"]}


def test_typed_numbers_are_never_taken_for_thousands(cells, tmp_path):
    assert cells("t.xlsx", workbook([["a"], [1.234], [950]])) == {"a": ["1.2340", "950"]}
    (tmp_path / "t.jsonl").write_text('{"a":12.500}\n{"a":950}\n{"a":1.234}')
    assert read_table(tmp_path / "t.jsonl")["a"].to_pylist() == [12.5, 950, 1.234]


def test_json_keys_and_types_may_change_late(cells):
    late = '{"b":"1.0"," a ":1.5,"c/~":"[é\\n"}\n{"a":NaN,"b":12345678901234567890123}\n{"a":"7","b":2.0}'
    found = cells("t.jsonl", '{"a":1}\n' * 50_000 + late)
    assert {name: column[-4:] for name, column in found.items()} == {
        "a": ["1", "1.5", None, "7"],
        "b": [None, "1.0", "12345678901234567890123", "2"],
        "c/~": [None, "[é\n", None, None],
    }


def test_json_objects_are_flattened_and_lists_left_out(cells):
    with pytest.warns(RulesWarning, match="Left out 'a.tags'"):
        found = cells("t.jsonl", '{"a":{"b":{"c":1},"tags":[1]},"d":2}\n{"a":null}\n{"a":"x","d":3}')
    assert found == {"a": [None, None, "x"], "a.b.c": ["1", None, None], "d": ["2", None, "3"]}


def test_arff_quotes_escapes_dates_and_sparse_rows(raw):
    table = raw(
        "t.arff",
        r"""@RELATION 'r'
        @ATTRIBUTE "a b"  {'1', 2} % codes
        @attribute 'it\'s' string
        @attribute day date "dd/MM/yyyy"
        @attribute n INTEGER
        @DATA
        2 , 'x, 5% \'y\'', 01/02/2024, 007 % a comment
        '1',"",?,-1
        {1 "p, q", 2 '03/04/2024'}
        """,
    )
    assert declared(table) == ["a b"]
    assert table.to_pydict() == {
        "a b": ["2", "1", "1"],
        "it's": ["x, 5% 'y'", None, "p, q"],
        "day": ["2024-02-01", None, "2024-04-03"],
        "n": ["7", "-1", "0"],
    }


@pytest.mark.parametrize(
    "header", ["a\tb\tid\tw\tz\nc\t0 1\ts\tc\td\n\tclass\tmeta\tweight\ti", "C#a\tcD#b\tmS#id\tw#w\ti#z"]
)
def test_orange_roles_keep_columns_from_the_rules(raw, header):
    with pytest.warns(RulesWarning) as caught:
        table = raw("t.tab", f"{header}\n1\t0\tp\t2\tx\n2\t1\tq\t3\ty\n")
    assert [str(warning.message).split()[2] for warning in caught] == ["'z',", "'id',", "'w',"]
    assert (table.to_pydict(), declared(table)) == ({"a": ["1", "2"], "b": ["0", "1"]}, ["b"])


def test_a_plain_tab_file_loses_no_row_that_looks_like_types(cells):
    assert cells("t.tab", "a\tb\nc\td\nm\tc\ns\tt\n") == {"a": ["c", "m", "s"], "b": ["d", "c", "t"]}


@pytest.mark.parametrize("gap", [" ", "\t"])
@pytest.mark.parametrize("row_name", [[], ['"{}"']])
def test_the_tables_that_r_writes_are_read(tmp_path, gap, row_name):
    rows = [gap.join([*row_name, str(at * 5), '"a b"', '"no"']).format(at) for at in (1, 2, 3)]
    (tmp_path / "t.txt").write_text("\n".join([gap.join(['"x"', '"g"', '"y"']), *rows]))
    with pytest.warns(RulesWarning, match="row numbers") if row_name else nullcontext():
        table = read_table(tmp_path / "t.txt")
    assert table.to_pydict() == {"x": [5, 10, 15], "g": ["a b"] * 3, "y": ["no"] * 3}
