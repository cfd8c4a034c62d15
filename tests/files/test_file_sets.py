import bz2
import datetime
import gzip
import json
import os
import random
import tempfile
import warnings

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from rapidrules.errors import RulesError, RulesWarning
from rapidrules.files import blocks, delimited, file_sets, parquet, tidying
from rapidrules.files.file_sets import FileSet, open_data
from rapidrules.files.options import FileOptions
from rapidrules.files.paths import find_files, takes_in
from rapidrules.files.typed import read_file
from rapidrules.tables.frames import as_frame


@pytest.fixture(autouse=True)
def _small_blocks(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(blocks, "BLOCK_BYTES", 211)
    monkeypatch.setattr(blocks, "NEAR_BYTES", 40)
    monkeypatch.setattr(delimited, "TAIL_BYTES", 100)
    monkeypatch.setattr(tidying, "OPENING_ROWS", 20)
    monkeypatch.setattr(parquet, "BATCH_ROWS", 2)


def write(path, content=b"a,b\n1,x\n"):
    os.makedirs(os.path.dirname(path) or ".", exist_ok=True)
    if isinstance(content, dict):
        pq.write_table(pa.table(content), path)
        return path
    with open(path, "wb") as file:
        file.write(content.encode() if isinstance(content, str) else content)
    return path


def rows(data):
    return pa.concat_tables(data.batches()).to_pydict()


def with_warnings(read):
    with warnings.catch_warnings(record=True, action="always") as caught:
        return read(), sorted(str(warning.message) for warning in caught)


def test_a_folder_gives_its_data_files_in_natural_order():
    wanted = ["d/p2.csv", "d/p10.csv.gz", "d/sub/a.tsv"]
    for name in [*wanted, "d/_SUCCESS", "d/.p1.csv", "d/_temporary/a.csv", "d/README.txt"]:
        write(name)
    os.symlink("..", "d/sub/loop")
    assert find_files(["d"]) == wanted
    assert find_files(["d/p*"]) == wanted[:2]
    assert find_files(["d/_SUCCESS", "d/p10.csv.gz", "d/p2.csv", "./d/p2.csv"]) == wanted[1::-1]


def test_a_file_named_like_a_glob_is_that_file():
    write("a1.csv")
    assert find_files([write("a[1].csv")]) == ["a[1].csv"]


@pytest.mark.parametrize(
    ("given", "message"),
    [
        (["s3://bucket/a.csv"], "only local files"),
        (["*.tsv"], "no file matches"),
        (["notes"], "no data file"),
        (["-", "a.csv"], "it is a pipe"),
        (["a.csv", "gone.csv"], "gone.csv: no such file"),
        (["a.csv", "a.parquet"], "only one is plain Parquet"),
        (["a.csv", "less.csv"], "less.csv: it lacks 'b', which a.csv has"),
        (["less.csv", "a.csv"], "a.csv: it has 'b', which less.csv lacks"),
        (["a.parquet", "text.parquet"], "text.parquet: column 'a' holds string, but in a.parquet"),
    ],
)
def test_files_that_make_no_table_are_refused(given, message):
    write("a.csv"), write("notes/a.txt"), write("less.csv", "a\n1\n")
    write("a.parquet", {"a": [1]}), write("text.parquet", {"a": ["x"]})
    with pytest.raises(RulesError, match=message):
        open_data(given)


@pytest.mark.parametrize(
    ("given", "file", "expected"),
    [
        ("d", "d/new/out.csv", True),
        ("d", "d/_scores/out.csv", False),
        ("d", "d/report.html", False),
        ("d", "out.csv", False),
        ("d/*.csv", "d/out.csv", True),
        ("d/*.csv", "d/out.parquet", False),
        ("d/*.csv", "d/sub/out.csv", False),
        ("**/*.csv", "d/sub/out.csv", True),
        ("d*", "d/out.csv", True),
    ],
)
def test_a_file_not_yet_written_is_known_to_be_an_input(given, file, expected):
    write("d/a.csv")
    assert takes_in(given, file) is expected


def test_only_what_is_large_stays_on_disk(monkeypatch):
    write("a.csv"), write("b.csv", "b,a\ny,2\n"), write("a.parquet", {"a": range(50)})
    assert open_data(["a.csv", "b.csv"]).to_pydict() == {"a": ["1", "2"], "b": ["x", "y"]}
    monkeypatch.setattr(file_sets, "SMALL_BYTES", 1000)
    monkeypatch.setattr(file_sets, "SMALL_CELLS", 50)
    write("packed.csv.gz", gzip.compress(b"a,b\n" + b"1,x\n" * 300))
    write("array.json", json.dumps([{"a": 1}] * 300))
    found = [type(open_data([name])) for name in ("a.csv", "array.json", "packed.csv.gz", "a.parquet")]
    assert found == [pa.Table, pa.Table, FileSet, FileSet]


def lines(cells, separator=",", end="\n"):
    pick = random.Random(0).choice
    return "".join(separator.join([f"r{row}", pick(cells), str(row % 7)]) + end for row in range(120))


PLAIN = lines(["x", "é", ""])
QUOTED = ['"a\nb"', '"\n\n"', '"say ""hi""\n,"', '""', '5" nail', '"' + "long\n" * 90 + '"', "x"]
TEXTS = {
    "quoted line breaks": "id,t,n\n" + lines(QUOTED),
    "windows": "\ufeffid;t;n\r\n" + lines(['"a\r\nb"', "x"], ";", "\r\n"),
    "old mac": "id,t,n\r" + lines(['"a\rb"', "x"], ",", "\r"),
    "padded": "id, t, n\n" + lines(['"a,\nb"', "x"], ", "),
    "backslashes": "id,t,n\n" + lines(['"a \\" b\nc"', "x"]),
    "single quotes": "id,t,n\n" + lines(["'a,b'", "'5\" nail'"]),
    "spaces": "id   t   n\n" + lines(["x", "y"], "   "),
    "title, units and notes": "Sales\n\nid,t,n\n,,(kg)\n" + PLAIN + "\nSource: the shop\n",
    "a sum": "id,t,n\n" + PLAIN + "Total,all,357\n" + ",,\n" * 200,
    "no sum": "id,t,n\n" + PLAIN + "Total,all,3\n",
    "a total that is a category": "id,t,n\nTotal,y,1\n" + PLAIN + "Total,,358\n",
    "notes and totals in the middle": "id,t,n\n" + (PLAIN + "Total,,357\nSource: x,,\n") * 2 + PLAIN,
    "filler": "id,t,n\n" + (PLAIN + ",,\nid,t,n\n") * 7 + PLAIN,
    "row numbers": ",t,n\n" + PLAIN,
    "one column": "t\n" + 'x\n\n""\ny\n' * 100,
}


@pytest.mark.parametrize("text", TEXTS.values(), ids=TEXTS)
def test_blocks_give_the_rows_and_warnings_of_the_whole_file(text):
    data = FileSet([write("a.csv", text)])
    expected = with_warnings(lambda: read_file("a.csv", FileOptions()).to_pydict())
    assert with_warnings(lambda: rows(data)) == expected
    assert with_warnings(lambda: rows(data)) == (expected[0], [])
    assert len(list(data.batches())) > 1


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252"])
def test_gzip_and_encodings_are_read_in_blocks(encoding):
    write("a.csv.gz", gzip.compress(("é,n\n" + '"ü\nß",1\n' * 200).encode(encoding)))
    data = FileSet(["a.csv.gz"], FileOptions(encoding=encoding, date_order="dmy"))
    assert rows(data) == {"é": ["ü\nß"] * 200, "n": ["1"] * 200}
    assert {as_frame(batch).date_order for batch in data.batches()} == {"day first"}


@pytest.mark.parametrize(
    ("name", "bad", "message"),
    [
        ("a.csv", b"1,2,3\n", "line 402 has 3 cells"),
        ("a.csv", b"1,\0\n", "line 402 holds a NUL"),
        ("a.csv", b'1,"x\n', "the row on line 402 runs on"),
        ("a.csv", b"1,\xff\n", "it is not utf-8"),
        ("a.jsonl", b'{"a": \n', "line 402 is not one whole JSON object"),
    ],
)
def test_a_fault_in_a_late_block_names_its_file_and_line(name, bad, message, monkeypatch):
    monkeypatch.setattr(delimited, "HEAD_BYTES", 100)
    monkeypatch.setattr(blocks, "BLOCK_BYTES", 1000)
    monkeypatch.setattr(blocks, "LONGEST_ROW", 2000)
    head, row = (b"a,b\n", b"1,x\n") if name == "a.csv" else (b'{"a": 1}\n',) * 2
    with pytest.raises(RulesError, match=f"{name}: {message}"):
        rows(FileSet([write(name, head + row * 400 + bad + row * 900)]))


def test_json_lines_have_the_keys_of_every_block():
    records = [{"a": 1, "home": None, "tags": None}] * 12 + [{"home": {"city": "Oslo"}, "tags": [1], "z": 2}]
    data = FileSet([write("a.jsonl", "\n".join(map(json.dumps, records)))])
    with pytest.warns(RulesWarning, match="Left out 'tags'"):
        assert data.names == ("a", "home.city", "z")
    assert rows(data) == {
        "a": ["1"] * 12 + [None],
        "home.city": [None] * 12 + ["Oslo"],
        "z": [None] * 12 + ["2"],
    }


@pytest.mark.parametrize("content", ["a,b\n", {"a": pa.array([], pa.int8()), "b": pa.array([], pa.string())}])
def test_no_rows_are_one_empty_batch(content):
    data = FileSet([write("one", content), write("two", content)])
    assert [batch.to_pydict() for batch in data.batches()] == [{"a": [], "b": []}]


def test_parquet_batches_and_relation_agree_on_partitions_and_types():
    day, noon = datetime.datetime(2020, 1, 2), datetime.datetime(2020, 1, 2, 12)
    first = {"n": [1, 2**24 + 1, 3], "file_index": pa.nulls(3, pa.float64()), "d": [day.date()] * 3}
    write("t/year=2020/k=a%2Fb/it's[1].parquet", first | {"__index_level_0__": [7, 8, 9]})
    later = {"d": [noon], "file_index": pa.array(["x"]).dictionary_encode(), "n": pa.array([0.5], "float32")}
    write("t/year=2021/k=__HIVE_DEFAULT_PARTITION__/*.parquet", later)
    write("t/year=2022/k=007/a.parquet", later)
    write("t/year=2021/k=__HIVE_DEFAULT_PARTITION__/_other.parquet", later)
    expected = {
        "n": [1, 2**24 + 1, 3, 0.5, 0.5],
        "file_index": [None, None, None, "x", "x"],
        "d": [day, day, day, noon, noon],
        "year": [2020, 2020, 2020, 2021, 2022],
        "k": ["a/b", "a/b", "a/b", None, "007"],
    }
    data = FileSet(find_files(["t"]))
    assert data.names == tuple(expected)
    assert rows(data) == expected
    assert pa.concat_tables(data.batches(["year"])).to_pydict() == {"year": expected["year"]}
    with data.relation() as relation:
        assert relation.to_arrow_table().to_pydict() == expected


def test_a_relation_names_the_damaged_file_and_leaves_nothing_behind(monkeypatch, tmp_path):
    os.mkdir("spill")
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "spill"))
    data = FileSet([write(f"{name}.parquet", {"n": range(5000)}) for name in "abc"])
    with open("b.parquet", "r+b") as file:
        file.seek(4)
        file.write(b"\xff" * 200)
    with pytest.raises(RulesError, match=r"b\.parquet: it is damaged"), data.relation() as relation:
        relation.sum("n").fetchall()
    with pytest.raises(KeyboardInterrupt), data.relation():
        raise RuntimeError("Query interrupted")
    assert os.listdir("spill") == []


@pytest.mark.parametrize("small_bytes", [0, 1000])
def test_folders_named_for_a_value_give_text_files_a_column(small_bytes, monkeypatch):
    monkeypatch.setattr(file_sets, "SMALL_BYTES", small_bytes)
    for value in ("E%20U", "US", "__HIVE_DEFAULT_PARTITION__"):
        write(f"t/a=stored/region={value}/0.csv")
    for given, regions in ("t", ["E U", "US", None]), ("t/a=stored/region=US", ["US"]):
        data = open_data([given])
        found = data.to_pydict() if small_bytes else rows(data)
        assert (found["region"], set(found["a"])) == (regions, {"1"})


def test_no_file_of_a_folder_is_passed_over_in_silence():
    write("t/jan.csv"), write("t/apr.txt"), write("t/_SUCCESS")
    assert ["'t/apr.txt'" in said for said in with_warnings(lambda: open_data(["t"]))[1]] == [True]
    write("t/feb.csv.bz2", bz2.compress(b"a,b\n1,x\n"))
    with pytest.raises(RulesError, match=r"feb\.csv\.bz2: it is packed as \.bz2"):
        open_data(["t"])
