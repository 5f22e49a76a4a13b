"""Simulated tables as people keep them, against the clean table that they stand for."""

import os
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest

import unfool
from unfool import InputError
from unfool.data.missing_codes import missing_codes
from unfool.data.spelling import identity, same_numbers
from unfool.io import read_measurements, survey
from unfool.io.open_table import open_table
from unfool.io.options import Options


@pytest.fixture
def frame():
    values = np.random.default_rng(0).normal(5, 1, (24, 3)).round(2)
    described = {"subject": np.repeat([f"s{n}" for n in range(6)], 4), "label": ["rest", "run"] * 12}
    return pd.DataFrame(described | dict(zip("xyz", values.T, strict=True)))


@pytest.fixture
def read(write):
    def read(table, **options):
        return unfool.read(write("t.csv", table if isinstance(table, str) else table.to_csv(index=False)), **options)

    return read


def assert_same(data, frame):
    np.testing.assert_array_equal(data.X, frame.iloc[:, 2:])
    assert (list(data.subjects), list(data.labels)) == (list(frame["subject"]), list(frame["label"]))


def test_the_lines_around_the_header_are_kept(write):
    table = open_table(write("t.txt", "%Rate = 250 Hz\n\ntime,a,a\nms,,mV\n0,1,2\n4,3,4\n"), Options())
    assert (table.preamble, table.names) == (("%Rate = 250 Hz",), ("time", "a (2)", "a (3)"))
    assert table.units == {"time": "ms", "a (3)": "mV"}


def test_only_unused_columns_may_share_a_name(frame, read):
    twice = pd.concat([frame, frame[["x", "y"]].set_axis(["other", "other"], axis=1)], axis=1)
    assert_same(read(twice, ignore="other"), frame)
    for asked in ({}, {"label": "other"}, {"channels": "other"}, {"confound": "other"}):
        with pytest.raises(InputError, match="several columns are called 'other'"):
            read(twice, **asked)


@pytest.mark.parametrize(
    ("names", "merged"),
    [
        ("7 7.0 7,0 +7 7.00 7.000000e+00", 5),
        ("0 -0.0 0.5 0,50 2.5 2.50", 3),
        ("7 007 1000 1E3 2.1 2.10", 0),
        ("2.2 2.19 2.20", 0),
        ("12345678901234567890 12345678901234567891", 0),
    ],
)
def test_spellings_of_a_number(names, merged):
    assert len(same_numbers(names.split())) == merged


def test_one_number_is_one_label_subject_recording_and_category(frame, read):
    def spelled(numbers):
        return [f"{n}{end}" for n, end in zip(numbers, ["", ".0", ",0"] * 8, strict=True)]

    n = np.arange(24)
    grades = np.where(n % 4, np.resize(["", "1", "2", "1.0", "", "1", "2.0", "1"], 24), "3a")
    data = read(frame.assign(label=spelled(n % 2), subject=spelled(n // 4), recording=spelled(n // 2), grade=grades))
    assert (list(data.labels), list(data.subjects)) == ([*map(str, n % 2)], [*map(str, n // 4)])
    assert len(set(data.recordings)) == 12
    assert data.columns[3:] == ("grade=1", "grade=2", "grade=3a")
    arrays = unfool.Dataset(frame[["x"]], spelled(n % 2), subjects=spelled(n // 4))
    assert (set(arrays.labels), len(set(arrays.subjects))) == ({"0", "1"}, 6)
    assert identity("7,0") == identity("7.0e+00") == identity("7")


def test_categories_and_classes_are_found_in_another_spelling(frame, read, write):
    new = read_measurements(write("new.csv", "grade\n1.0\n3a\n"), columns=["grade=1", "grade=3a"])
    np.testing.assert_array_equal(new.X, np.eye(2))
    assert set(read(frame.assign(label=["0,0", "1,0"] * 12), classes="0=a,1=b").labels) == {"a", "b"}


@pytest.mark.parametrize("code", [-999, -9999, 9999, -99, 99, 999.9, -999.25])
def test_a_code_far_from_all_else_is_missing(frame, read, write, code):
    coded = frame.assign(y=frame["y"].mask(frame.index % 7 == 3, code))
    data = read(coded)
    assert_same(data, coded.replace(code, np.nan))
    assert any(f"{code} in 'y'" in note for note in data.notes)
    new = read_measurements(write("new.csv", coded.to_csv(index=False)), columns=data.columns)
    np.testing.assert_array_equal(new.X, data.X)


@pytest.mark.parametrize(
    ("values", "codes"),
    [
        ([95, 96, 97, 99] * 5, []),
        ([0, 999] * 10, []),
        ([0, 1, 5, 99], []),
        ([-999, -700, 300, 2000] * 5, []),
        ([9.99, 19.99, 99.99, 999.99, 649.99] * 4, []),
        ([-999], [-999]),
        ([-999, 0, 4e4, 7e4, 9e4] * 4, [-999]),
        ([-999, -888, 9999, -1.5, 2] * 4, [-999, -888, 9999]),
        ([99, 120, 60, 9999] * 5, [9999]),
        ([np.float32(999.9), 1, 2], [np.float32(999.9)]),
    ],
)
def test_which_values_are_codes(values, codes):
    assert list(missing_codes(np.array(values, dtype=float)[:, None]).get(0, [])) == codes


def test_no_code_is_found_among_ordinary_numbers():
    rng = np.random.default_rng(0)
    counts = rng.lognormal(0, 2, (30, 10_000)).round()
    assert (counts.max(axis=0) == 99).any()
    assert not missing_codes(counts)
    assert not missing_codes(rng.normal(0, 10.0 ** rng.uniform(0, 4, 200), (300, 200)).round())


def test_rows_whose_label_is_a_code_are_left_out(frame, read):
    for labels in (frame["x"], pd.Series([0, 1] * 12)):
        data = read(frame.assign(label=labels.mask(frame.index == 5, -999)))
        np.testing.assert_array_equal(data.labels.astype(float), labels.drop(5))
        assert "1 row whose label is a code" in data.notes[-1]
    assert len(read(frame.assign(label=[1, 2, 99] * 8))) == 24
    with pytest.raises(InputError, match=r"Row 6 .* a code"):
        unfool.audit.score_predictions(
            frame.assign(label=frame["x"], prediction=frame["y"].mask(frame.index == 5, -999))
        )


def test_codes_in_series_and_spectra(frame, read, write):
    X = np.random.default_rng(0).normal(size=(24, 30))
    X[3, 4] = -999
    table = pd.concat([frame.iloc[:, :2], pd.DataFrame(X, columns=range(400, 430))], axis=1)
    for kind in ("signal", "spectra"):
        np.testing.assert_array_equal(np.isnan(read(table, kind=kind).X).reshape(X.shape), X == -999)
    between = [str(400.5 + n) for n in range(29)]
    new = read_measurements(write("new.csv", table.to_csv(index=False)), kind="spectra", columns=between)
    assert np.nanmin(new.X) > -9


@pytest.mark.parametrize(
    "rows",
    [
        [("Total", "", "sum")],
        [("", "", "sum")],
        [("Total", "all", "sum")],
        [("", "Mittelwert", "mean")],
        [("Mean", "", "mean"), ("SD", "", "std"), ("Max", "", "max"), ("n", "", "count")],
    ],
)
def test_rows_of_totals_are_left_out(frame, read, rows):
    lines = [[*words, *frame[["x", "y", "z"]].agg(how).round(2)] for *words, how in rows]
    data = read(pd.concat([frame, pd.DataFrame(lines, columns=frame.columns)]))
    assert_same(data, frame)
    assert "of totals" in data.notes[0]


def test_subtotals_are_left_out_and_lines_keep_their_numbers(frame, read):
    sums = frame.groupby("subject")[["x", "y", "z"]].sum().round(2).reset_index()
    table = pd.concat([frame, sums.assign(subject=sums["subject"] + " Total").set_axis(np.arange(6) * 4 + 3.5)])
    assert_same(read(table.sort_index()), frame)
    table.loc[23, "subject"] = ""
    with pytest.raises(InputError, match="line 30 "):
        read(table.sort_index())


def test_rows_that_only_sound_like_totals_stay(frame, read):
    alike = frame.assign(subject=[*frame["subject"][:-1], "Max"], label=["poor"] * 20 + ["average"] * 4)
    alike.iloc[-1, 2:], alike.iloc[-2, 2:] = frame.iloc[:, 2:].max(), frame.iloc[:20, 2:].mean().round(2)
    assert_same(read(alike), alike)


def test_a_column_of_totals_is_no_feature_unless_it_says_more(frame, read):
    assert_same(read(frame.assign(Total=frame.iloc[:, 2:].sum(axis=1), Mean=frame.iloc[:, 2:].mean(axis=1))), frame)
    assert "Total" in read(frame.assign(Total=frame["x"] + frame["y"])).columns


@pytest.mark.parametrize("units", [",,kg,,", ",,-,-,-", "-,-,[kg],1,m/s", "code,class,stone,furlong,"])
def test_a_line_of_units(frame, read, units):
    assert_same(read(frame.to_csv(index=False).replace("\n", f"\n{units}\n", 1)), frame)


def test_a_first_row_of_words_is_not_taken_for_units(frame, read):
    with pytest.raises(InputError, match=r"line 2 .*'n.d.'"):
        read(frame.to_csv(index=False).replace("\n", "\ns0,rest,n.d.,n.d.,n.d.\n", 1))


@pytest.fixture
def spectra():
    axis, rng = np.arange(1800, 1000, -20), np.random.default_rng(0)
    X = np.exp(-(((axis - 1400) / 150) ** 2)) + rng.normal(0, 0.01, (12, 40))
    return pd.DataFrame(X.round(4).T, index=axis, columns=[f"s{n}" for n in range(12)])


@pytest.mark.parametrize(
    ("saved", "kind"),
    [
        ({"index_label": "Raman shift (cm-1)"}, None),
        ({"index_label": "nm", "sep": ";", "decimal": ","}, None),
        ({}, "spectra"),
        ({"header": False}, "spectra"),
    ],
)
def test_spectra_in_columns(spectra, write, saved, kind):
    data = survey(write("t.csv", spectra.to_csv(**saved)), kind=kind, independent=True).data
    np.testing.assert_array_equal(data.X, spectra.T)
    assert (data.kind, data.columns) == ("spectra", tuple(map(str, spectra.index)))
    new = read_measurements(write("new.csv", spectra.to_csv(**saved)), kind="spectra", columns=data.columns)
    np.testing.assert_array_equal(new.X, data.X)


@pytest.mark.parametrize("order", ["hlsb", "hslb", "hbls", "lsb", "hulsb"])
@pytest.mark.parametrize("labels", ["ab", "01"])
def test_spectra_in_columns_with_labels_and_subjects(spectra, read, order, labels):
    header, body = spectra.assign(Mean=spectra.mean(axis=1)).to_csv(index_label="wavenumber").split("\n", 1)
    if "h" not in order:
        body = spectra.to_csv(header=False)
    end, subjects = "," * ("h" in order) + "\n", [str(n // 2 + 1) for n in range(12)]
    parts = {"h": header + "\n", "b": body, "u": "cm-1" + ",a.u." * 13 + "\n"}
    parts |= {"l": ",".join(["label", *labels * 6]) + end, "s": ",".join(["subject", *subjects]) + end}
    data = read("".join(parts[part] for part in order))
    np.testing.assert_array_equal(data.X, spectra.T)
    assert (list(data.labels), list(data.subjects)) == ([*labels * 6], subjects)


def test_spectra_in_rows_are_not_turned(spectra, write):
    rows = spectra.T.set_axis(range(101, 113))
    for table in (rows, rows.set_axis([f"V{j}" for j in range(40)], axis=1)):
        np.testing.assert_array_equal(read_measurements(write("t.csv", table.to_csv()), kind="spectra").X, rows)


def test_no_odd_cell_near_the_edges_gives_a_traceback(write):
    rng = np.random.default_rng(0)
    words = ["Total", "Mean", "label", "subject", "nm", "-999", "inf", "1e+999", "-", "ms", "7,0", "1", "Max", ""]
    for _ in range(60):
        width = rng.integers(1, 6)
        lines = [[rng.choice(["nm", "", "subject"]), *rng.permutation(["label", "a", "b", "c", "Mean"])[1:width]]]
        lines += [[str(1000 + n), *map(str, rng.normal(size=width - 1).round(1))] for n in range(rng.integers(3, 16))]
        for row in rng.choice([0, 1, 2, -2, -1], 3):
            lines[row][rng.choice([0, -1])] = rng.choice(words)
        with suppress(InputError):
            path = write("t.csv", "\n".join(map(";".join, lines)))
            survey(path, kind=rng.choice([None, "spectra", "signal"]), independent=True)


def test_a_manifest_may_name_its_spans_in_words(write, read):
    write("rr.txt", "1000\n" * 30)
    assert read("file,subject,label,Start (s),End S\nrr.txt,a,x,5,15\n").X.shape == (1, 10)


def test_oranges_lines_of_types_and_remarks_at_the_end_are_skipped(frame, write):
    header, _, body = frame.to_csv(index=False).partition("\n")
    for types in ("s,d,c,c,c\nmeta,class\n", "string,discrete,continuous,continuous,continuous\n,,,,\n"):
        data = unfool.read(write("orange.csv", f"{header}\n{types}{body}# made by a program\n; checked"))
        np.testing.assert_array_equal(data.X, frame[["x", "y", "z"]])


def test_a_hidden_sheet_is_read_only_by_name(frame, tmp_path):
    with pd.ExcelWriter(path := tmp_path / "t.xlsx") as writer:
        frame[:12].to_excel(writer, sheet_name="old", index=False)
        frame.to_excel(writer, sheet_name="new", index=False)
    book = openpyxl.load_workbook(path)
    book["old"].sheet_state = "hidden"
    book.save(path)
    assert_same(unfool.read(path), frame)
    assert_same(unfool.read(path, sheet="old"), frame[:12])


@pytest.mark.parametrize("ending", [".xls", ".xlsb", ".ods"])
def test_workbooks_of_other_formats(write, ending):
    """One simulated workbook, saved by LibreOffice, and as .xlsb by SheetJS."""
    path = Path(__file__).parents[1] / "fixtures" / "workbooks" / f"simulated{ending}"
    data = unfool.read(path, channels="weight")
    np.testing.assert_array_equal(data.X[:, 0], [61.5, -0.25, np.nan, 1204])
    assert (list(data.subjects), list(data.labels)) == (["7", "7", "007", "007"], ["rest", "día"] * 2)
    assert data.meta["day"][0] == "2024-03-14"
    assert set(unfool.read(path, sheet="old", channels="x").labels) == {"z"}
    with pytest.raises(InputError, match="damaged"):
        unfool.read(write(path.name, path.read_bytes()[:2000]))


def test_the_start_of_a_list_of_intervals(write):
    for start in ("rr\n", "rr\n-\n", "RR\nms\n", "Export 2024\nRR\n[ms]\n"):
        assert read_measurements(write("rr.txt", start + "800\n810\n" * 5)).X.tolist() == [[800, 810] * 5]
    for cell in ("about 805", "#DIV/0!"):
        with pytest.raises(InputError, match=f"line 2 .*{cell}"):
            read_measurements(write("rr.txt", f"rr\n{cell}\n" + "800\n810\n" * 5))


def test_an_accent_encoded_otherwise_does_not_end_a_run(read):
    lines = "".join(f"s1,día,{n % 7 / 3}\n" for n in range(12)).replace("í", "i\u0301", 1)
    assert read("subject,label,x\n" + lines, kind="signal").X.shape == (1, 1, 12)


def test_an_error_after_reading_names_the_file(write, frame, read):
    rng = np.random.default_rng(0)
    for n in range(8):
        write(
            f"rec{n}.csv",
            pd.DataFrame({"v": rng.normal(size=20)})
            .mask(np.arange(20)[:, None] * n == 7)
            .to_csv(na_rep="NA", index=False),
        )
    data = read(frame.iloc[::3, :2].assign(file=[f"rec{n}.csv" for n in range(8)])[::-1])
    with pytest.raises(
        InputError, match=r"rec7.csv \(row 1 of .*t.csv\) has a missing value at sample 2 of 'v', like 1"
    ):
        unfool.evaluate(data, models="dtw", permutations=0)
    with pytest.raises(InputError, match=r"Row 9 of .*t.csv holds a value of size"):
        read(frame.assign(x=frame["x"].mask(frame.index == 8, 1e200))).take(np.arange(4, 24)).require_squarable()


def test_text_that_the_console_cannot_show_is_escaped():
    script = "import sys; sys.argv[1:] = ['-h']; import unfool.cli as c; c.main.help = '\\u0394F'; c.program()"
    done = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, env=os.environ | {"PYTHONIOENCODING": "cp1252"}
    )
    assert (done.returncode, b"\\u0394F" in done.stdout) == (0, True)
