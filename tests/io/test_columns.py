"""Which columns become what."""

import numpy as np
import pandas as pd
import pytest

import unfool
from unfool import InputError
from unfool.data.spelling import with_namesakes
from unfool.io import read_measurements

N = 24


@pytest.fixture
def frame():
    rng = np.random.default_rng(0)
    subjects = [f"P{i // 4}" for i in range(N)]
    return pd.DataFrame(
        {"subject": subjects, "label": ["a", "b"] * 12, "x": rng.normal(size=N), "y": rng.normal(size=N)}
    )


@pytest.fixture
def read(write):
    return lambda frame, **options: unfool.read(write("t.csv", frame.to_csv(index=False)), **options)


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("n", range(1, N + 1)),
        ("n", np.delete(np.arange(N + 3), [4, 5, 11])),
        ("n", np.random.default_rng(0).permutation(N)),
        ("", range(N)),
        ("PatientID", np.arange(N) // 4 * 37),
        ("recording", np.arange(N) // 2),
        ("code", [f"k{i}" for i in range(N)]),
        ("initials", [f"N{i // 4}" for i in range(N)]),
        ("visit", ["2024-03-01", "2024-03-02"] * 12),
        ("Time (s)", np.tile([0.5, 1.5, 2.5, 9], 6)),
        ("set", ["train"] * 16 + ["test"] * 8),
    ],
)
def test_identifiers_are_not_features(frame, read, name, values):
    data = read(frame.assign(**{name: values}))
    assert data.columns == ("x", "y")
    assert data.meta.shape == (N, 3)
    assert name == "recording" or repr(data.meta.columns[-1]) in " ".join(data.notes)


def test_measurements_that_resemble_identifiers_are_kept(frame, read):
    extra = {"age": np.repeat([20, 31, 45, 50, 62, 70], 4), "reaction time": frame.x.abs(), "mass index": frame.y * 2}
    assert read(frame.assign(**extra)).columns == ("x", "y", *extra)


def test_a_subject_column_is_no_feature_even_if_rows_are_called_independent(frame, read):
    assert read(frame.assign(subject=np.arange(N) // 4 * 1.5), independent=True).columns == ("x", "y")


def test_ignored_and_confounding_columns_go_to_meta(frame, read):
    data = read(frame.assign(Site=[1, 2, 3] * 8), ignore="Y", confound="site")
    assert data.columns == ("x",)
    assert list(data.meta["site"][:3]) == ["1", "2", "3"]


def test_categories_are_encoded_and_matched_again(frame, read, write):
    data = read(frame.assign(sex=["F", "M", "f ", ""] * 6))
    assert data.columns == ("x", "y", "sex=F", "sex=M")
    np.testing.assert_array_equal(data.X[:4, 2:], [[1, 0], [0, 1], [1, 0], [np.nan, np.nan]])
    new = read_measurements(write("new.csv", "Sex,y,z,x\nm,1,2,3\nX,4,5,6\n"), kind="table", columns=data.columns)
    np.testing.assert_array_equal(new.X, [[3, 1, 0, 1], [6, 4, 0, 0]])
    assert "has not seen: 'X'" in new.notes[-1]
    with pytest.raises(InputError, match="knows only"):
        read_measurements(write("new.csv", "sex,y,x\n1,1,3\n2,4,6\n"), kind="table", columns=data.columns)


def test_grades_are_categories_and_censored_numbers_are_not(frame, read):
    assert read(frame.assign(grade=["1", "2", "3a"] * 8)).columns[2:] == ("grade=1", "grade=2", "grade=3a")
    with pytest.raises(InputError, match=r"'<0\.1', which is not a number"):
        read(frame.assign(level=["<0.1", "<0.1", "2.5"] * 8))


def test_serial_numbers_in_a_table_without_a_header(frame, write):
    frame = frame.assign(subject=np.random.default_rng(0).integers(10**5, 10**7, N))
    data = unfool.read(write("t.data", frame.to_csv(header=False, index=False)), label=2, independent=True)
    assert data.columns == ("column 3", "column 4")


def test_without_a_subject_the_likely_columns_are_named(frame, read):
    with pytest.raises(
        InputError, match=r"could be 'Participant' with 6 values, 'arm' with 2 values\), or .*--independent"
    ):
        read(frame.assign(arm=[0, 0, 1] * 8).rename(columns={"subject": "Participant"}))


def test_a_subject_inside_another_column(frame, read):
    frame = frame.assign(name=[f"voice_{s}_{i % 4}" for i, s in enumerate(frame.subject)])
    with pytest.raises(InputError, match=r"--subject name --pattern '\{subject\}_#'"):
        read(frame.drop(columns="subject"))
    data = read(frame.drop(columns="subject"), subject="name", pattern="voice_{subject}_*")
    assert list(data.subjects) == list(frame.subject)
    with pytest.raises(InputError, match=r"may be 'voice_P.' or 'voice'"):
        read(frame, subject="name", pattern="{subject}_*")


def test_spellings_of_a_subject_become_one(frame, read):
    frame.loc[1:2, "subject"] = ["p0 ", "\uff300"]
    data = read(frame)
    assert list(data.subjects[:4]) == ["P0"] * 4
    assert "'p0'" in data.notes[-1]
    assert list(unfool.Dataset(np.eye(2), ["a", "b"], subjects=["P01", "p01 "]).subjects) == ["P01", "P01"]


def test_subjects_that_may_be_one_stay_as_written_but_share_a_unit(frame, read):
    data = read(frame.assign(subject=np.repeat(["P01", "P2", "P1", "P10", "P3", "P4"], 4)))
    assert len(set(data.subjects)) == 6
    assert "'P01 and P1'" in data.notes[-1]
    assert list(with_namesakes(data.subjects)[::4]) == [0, 1, 0, 3, 4, 5]
    assert list(with_namesakes(data.subjects, np.repeat([0, 1, 2, 3, 2, 4], 4))[::4]) == [0, 1, 0, 3, 0, 4]


def test_labels_stay_as_written(frame, read):
    labels = ["NA", "None", "01", "1", "1E0", "nan", "True", "<b>;</b>"] * 3
    assert list(read(frame.assign(label=labels)).labels) == labels


@pytest.mark.parametrize("label", [5, "5", -1, "last"])
def test_columns_by_position(frame, write, label):
    text = frame[["subject", "x", "y", "label"]].to_csv(header=False)
    data = unfool.read(write("t.data", text), label=label, subject=2)
    np.testing.assert_array_equal(data.X, frame[["x", "y"]])
    assert list(data.labels) == list(frame.label)


@pytest.mark.parametrize("axis", [range(1100, 1140, 4), np.linspace(9000, 8000.5, 10).round(2)])
def test_numeric_headers_are_wavelengths(frame, read, axis):
    spectra = pd.DataFrame(np.random.default_rng(0).random((N, 10)), columns=axis)
    data = read(pd.concat([frame, spectra], axis=1))
    assert (data.kind, [float(name) for name in data.columns]) == ("spectra", list(axis))
    assert read(pd.concat([frame, spectra], axis=1), kind="table").X.shape == (N, 12)


def test_public_tables(public_data):
    glass = unfool.read(public_data / "glass/glass.data", label="last", independent=True)
    assert glass.X.shape == (214, 9)
    assert sorted(pd.Series(glass.labels).value_counts()) == [9, 13, 17, 29, 70, 76]
    voices = unfool.read(
        public_data / "parkinsons/parkinsons.data", label="status", subject="name", pattern="*_*_{subject}_#"
    )
    known = pd.read_csv(public_data / "parkinsons/parkinsons_with_subject.csv")
    assert list(voices.subjects) == list(known.subject)
    np.testing.assert_allclose(voices.X, known.drop(columns=["subject", "name", "status"]))
