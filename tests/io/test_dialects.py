"""A table gives the same result however it was saved, or a message that names the cause."""

import csv
import gzip
import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import unfool
from unfool import InputError
from unfool.io import read_measurements
from unfool.io.open_table import read_table
from unfool.io.options import Options
from unfool.io.text import delimited

CLEAN = "subject,weight,ratio,label\nZoë,1204.5,-0.25,rest\nZoë,987,1.125,día\n007,65.75,3,rest\nNA,1e-3,0.5,día\n"
X = [[1204.5, -0.25], [987, 1.125], [65.75, 3], [0.001, 0.5]]
GERMAN = CLEAN.replace(",", ";").replace(".", ",")

SAVED = {
    "clean": CLEAN,
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "aligned": CLEAN.replace(",", "   "),
    "decimal commas": GERMAN,
    "grouped thousands": GERMAN.replace("1204", "1.204"),
    "tabs and decimal commas": GERMAN.replace(";", "\t"),
    "quoted decimal commas": '"' + GERMAN.replace(";", '","').replace("\n", '"\n"')[:-1],
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "windows": CLEAN.replace("\n", "\r\n").encode("cp1252"),
    "old mac": CLEAN.replace("\n", "\r"),
    "utf-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "title": "Study 3, exported in May\n\n" + CLEAN,
    "title as wide as the table": "Study 3, site B, exported, May\n" + CLEAN,
    "padded title": "Study 3;;;\n;;;\n" + GERMAN,
    "comments": "# one, two, three, four\n" + CLEAN + "# end\n",
    "excel's hint": "sep=;\n" + GERMAN,
    "units": CLEAN.replace("label\n", "label\n,g,%,\n"),
    "empty rows": CLEAN.replace("\n007", "\n\n,,,\n  \n007") + ",,,\n",
    "spaces": CLEAN.replace(",", " , "),
    "capitals": CLEAN.replace("subject", "SUBJECT").replace("label", "Label"),
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "margin": "," + CLEAN.replace("\n", "\n,"),
    "true minus": CLEAN.replace("-0", "\u22120"),
    "decomposed accent": CLEAN.replace("día", "di\u0301a", 1),
    "row names of R": "subject,weight,ratio,label\n"
    + "".join(f"{i},{line}\n" for i, line in enumerate(CLEAN.split()[1:])),
}


def assert_clean(data):
    np.testing.assert_array_equal(data.X, X)
    assert data.columns == ("weight", "ratio")
    assert list(data.subjects) == ["Zoë", "Zoë", "007", "NA"]
    assert list(data.labels) == ["rest", "día", "rest", "día"]


@pytest.mark.parametrize("way", SAVED)
def test_saved_in_any_way(write, way):
    assert_clean(unfool.read(write("t.csv", SAVED[way])))


def test_gzip_parquet_and_workbook(write, tmp_path):
    assert_clean(unfool.read(write("t.csv.gz", gzip.compress(GERMAN.encode()))))
    frame = pd.read_csv(io.StringIO(CLEAN), keep_default_na=False)
    frame.astype({"label": "category"}).to_parquet(tmp_path / "t.parquet")
    assert_clean(unfool.read(tmp_path / "t.parquet"))
    with pd.ExcelWriter(tmp_path / "t.xlsx") as book:
        pd.DataFrame([["Read me"]]).to_excel(book, sheet_name="Cover", index=False, header=False)
        frame.to_excel(book, sheet_name="Data", index=False, startrow=2, startcol=1)
        frame.assign(subject=[1, 1, 2, 3]).to_excel(book, sheet_name="Numbered", index=False)
    assert_clean(unfool.read(tmp_path / "t.xlsx"))
    assert list(unfool.read(tmp_path / "t.xlsx", sheet="numbered").subjects) == ["1", "1", "2", "3"]


def test_utf8_that_looks_odd_is_still_utf8(write):
    data = unfool.read(write("t.csv", "subject;µm;label\nP0;0.673;Лели\nP1;1.484;a\n"))
    assert (data.columns, data.labels[0]) == (("µm",), "Лели")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("name", ["µV", "°C", "é", "Größe", "€"])
def test_usual_encodings_need_no_option(write, encoding, name):
    data = unfool.read(write("t.csv", f"subject,{name},label\nA,1.5,a\nB,2.5,b\n".encode(encoding)))
    assert data.columns == (name,)


@pytest.mark.parametrize("encoding", ["cp1250", "utf-16-le", "utf-8"])
def test_a_given_encoding_reaches_the_files_of_a_manifest(write, encoding):
    for name in "čř":
        write(f"{name}.csv", "čas,síla\n1.5,2.5\n0.5,3.5\n".encode(encoding))
    path = write("m.csv", "file,subject,label\nč.csv,Jiří,běh\nř.csv,Aleš,klid\n".encode(encoding))
    data = unfool.read(path, kind="signal", encoding=encoding)
    assert (data.columns, list(data.subjects), list(data.labels)) == (
        ("čas", "síla"),
        ["Jiří", "Aleš"],
        ["běh", "klid"],
    )


@pytest.mark.parametrize(
    ("saved", "given"),
    [
        ("cp1252", "utf-8"),
        ("utf-16", "cp1252"),
        ("utf-8-sig", "cp1252"),
        ("utf-8", "utf-16"),
        ("utf-8", "klingon"),
        ("utf-8", "hex"),
        ("utf-16-le", None),
        ("cp850", None),
    ],
)
def test_a_wrong_encoding_is_refused(write, saved, given):
    path = write("t.csv", "subject,x,label\nA,1.5,müde\nB,2.5,wacher\n".encode(saved))
    with pytest.raises(InputError, match=r"t\.csv .*encoding.*--encoding"):
        unfool.read(path, encoding=given)


def test_guesses_are_noted(write):
    notes = " ".join(unfool.read(write("t.csv", ("A title\n" + GERMAN).encode("cp1252"))).notes)
    for guess in ("cp1252", "semicolons", "Skipped 1 line", "decimal commas"):
        assert guess in notes


def test_read_table_gives_text(write):
    frame = read_table(write("t.csv", "Title\n" + GERMAN.replace("987", "").replace("ratio", " ratio ")))
    assert frame.to_dict("list") == {
        "subject": ["Zoë", "Zoë", "007", "NA"],
        "weight": ["1204.5", "", "65.75", "1e-3"],
        "ratio": ["-0.25", "1.125", "3", "0.5"],
        "label": ["rest", "día", "rest", "día"],
    }


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN.replace("65.75", "65.7S"), r"line 4 \(row 3 of the data\), column 'weight' holds '65.7S'"),
        ("Title\n\n" + CLEAN.replace("\n007,65.75", "\n\n007,x"), "line 7 .*column 'weight' holds 'x'"),
        (CLEAN.replace("65.75", '"65,75"'), "line 4 .*decimal mark"),
        (CLEAN.replace("65.75", '"1,234"'), "line 4 .*decimal mark"),
        ("subject\tx\tlabel\na\t1,234\tb\nc\t987\td\n", "line 2 .*decimal mark"),
        ("subject,x,label\na,1.5 mg,b\nc,2.5 mg,d\n", "line 2 .*'1.5 mg'"),
        (CLEAN.replace("65.75", "-inf"), "line 4 .*'weight' is infinite"),
        (CLEAN.replace("65.75", "1e999"), "line 4 .*'weight' is infinite"),
        (CLEAN[:-9], "line 5 has 2 cells where the table has 4"),
        (CLEAN.replace("987", "9,87"), "line 3 has 5 cells where the table has 4"),
        (CLEAN.replace("3,rest", '3,"rest'), "line 4 opens a quote"),
        (CLEAN.replace("007", ""), "line 4 .*has no subject"),
        (CLEAN.replace("ratio", "weight"), "several columns are called 'weight'"),
    ],
)
def test_faults_are_placed(write, content, message):
    with pytest.raises(InputError, match="t.csv.*" + message):
        unfool.read(write("t.csv", content))


def test_a_mistyped_first_line_is_not_taken_for_a_header(write):
    with pytest.raises(InputError, match=r"line 1 .*'1\.5x'"):
        unfool.read(write("t.csv", "1.5x,2.5,0.5,a\n1.5,2.5,3.5,a\n2.5,1.5,3.5,b\n"), label=-1, independent=True)


@pytest.mark.parametrize(
    "content", ["0,812\n1,05\n0,9\n", "RR\n812\n1050,0\n900\n", "812,0\n1050,0\n900,0\n", "812,1050,900"]
)
def test_one_column_of_intervals(write, content):
    np.testing.assert_allclose(read_measurements(write("rr.txt", content), kind="rr").X, [[812, 1050, 900]])


def test_three_decimals_in_every_interval(write):
    assert read_measurements(write("rr.txt", "766,000\n727,000\n"), kind="rr").X.tolist() == [[766, 727]]
    assert read_measurements(write("rr.txt", "1,125\n1,250\n"), kind="rr").X.tolist() == [[1125, 1250]]
    with pytest.raises(InputError, match="ambiguous"):
        read_measurements(write("rr.txt", "1,125\n987\n"), kind="rr")


def test_a_long_preamble(write):
    content = "".join(f"setting {i}: on\n" for i in range(40)) + "# x y\n" + "1.5 2.5\n" * 25
    rows = read_measurements(write("s.txt", content), kind="signal")
    assert (rows.columns, rows.X.shape) == (("x", "y"), (1, 2, 25))


def test_pairs_that_could_be_decimals_are_refused(write):
    with pytest.raises(InputError, match="one number with a decimal comma, or two"):
        read_measurements(write("s.csv", "12,5\n14,25\n11,75\n"), kind="signal")
    assert read_measurements(write("s.csv", "a,b\n12,5\n14,25\n11,75\n"), kind="signal").X.shape == (1, 2, 3)


NAMES = st.text("abé01 ,;\t\"'<=.|#", min_size=1, max_size=6).map(lambda text: f"n{text}x")
ROWS = st.lists(st.tuples(NAMES, st.floats(allow_nan=False, allow_infinity=False), NAMES), min_size=2, max_size=30)


@given(ROWS, st.sampled_from(",;\t"), st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]))
def test_what_the_csv_module_writes_comes_back(tmp_path_factory, rows, separator, encoding):
    path = tmp_path_factory.mktemp("written") / "t.csv"
    with path.open("w", encoding=encoding, newline="") as file:
        csv.writer(file, delimiter=separator, quoting=csv.QUOTE_NONNUMERIC).writerows(
            [("recording", "x", "label"), *rows]
        )
    data = unfool.read(path, independent=True)
    assert list(zip(data.recordings, data.X[:, 0], data.labels, strict=True)) == rows


@pytest.mark.parametrize("fault", [None, "NA", "", "?", "1.5x", "inf", "1,5", '"1', "empty row", "subject"])
def test_a_large_table_reads_like_a_small_one(write, monkeypatch, fault):
    values = np.random.default_rng(0).standard_normal((400, 3))
    lines = [f"{i},{i % 7:03d},{a},{b},{c},{i % 2}.0" for i, (a, b, c) in enumerate(values)]
    if fault is not None:
        lines[333] = {"empty row": ",,,,,", "subject": "333,,1,2,3,1.0"}.get(fault, f"333,001,1,{fault},3,1.0")
    path = write("t.csv", "\n".join(["n,who,a,b,c,y", *lines]))

    def outcome():
        try:
            data = unfool.read(path, subject="who", label=-1)
        except InputError as error:
            return str(error)
        return data.X.tobytes(), data.columns, list(data.subjects), list(data.labels), data.meta.to_csv(), data.notes

    small = outcome()
    monkeypatch.setattr(delimited, "LARGE_BYTES", 4000)
    assert outcome() == small
    if fault not in ("1,5", '"1'):  # These lines cannot even be split.
        converted = delimited.read(path, Options(subject="who", label=-1)).block is not None
        assert converted == (fault in (None, "NA", "", "subject"))
