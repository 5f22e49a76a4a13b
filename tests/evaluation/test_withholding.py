"""A model says when it does not know. All data are simulated, except those of the last test."""

import io
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from support import benchmark

import unfool
from unfool.cli import main
from unfool.data import prepared
from unfool.evaluation.domain import Domain
from unfool.evaluation.doubts import unusable
from unfool.evaluation.model import score_once

pytestmark = pytest.mark.filterwarnings("ignore:Withheld")
QUICK = {"models": "lda", "permutations": 0, "repeats": 1, "folds": 3, "n_jobs": 1}
COLUMNS = ["pitch", "jitter", "shimmer", "noise", "age"]


def voices(seed=0, n=60):
    rng, ill = np.random.default_rng(seed), np.arange(n) // 3 % 2
    X = np.exp(rng.normal(0, 0.15, (n, 5)) + np.outer(ill, [0, 0.6, 0, 0, 0])) * [150, 0.005, 0.03, 0.02, 60]
    return unfool.Dataset(X, ill, subjects=np.arange(n) // 3, columns=COLUMNS)


def waves(seed=0, n=12, seconds=8, **about):
    """The label is in the amplitude of Cz."""
    X = np.random.default_rng(seed).normal(0, 10, (n, 2, 100 * seconds))
    X[1::2, 1] *= 2
    about = {"kind": "signal", "unit": "uV"} | about
    return unfool.Dataset(
        X, ["low", "high"] * (n // 2), subjects=np.arange(n) // 2, rate=100, columns=["Fz", "Cz"], **about
    )


def predicted(*words):
    outcome = CliRunner().invoke(main, ["predict", *words], catch_exceptions=False)
    assert outcome.exit_code == 0, outcome.output
    return pd.read_csv(io.StringIO(outcome.stdout), dtype=str, keep_default_na=False)


@pytest.fixture(scope="module")
def of_voices():
    return unfool.evaluate(voices(), **QUICK)


@pytest.fixture(scope="module")
def of_waves():
    return unfool.evaluate(waves().windows(2), features="summary", **QUICK).model


@pytest.fixture(scope="module")
def of_eeg():
    return unfool.evaluate(waves(kind="eeg").windows(2), features="summary", **QUICK).model


@pytest.mark.parametrize(
    ("columns", "value", "reason"),
    [
        (slice(None), 0, "flat"),
        (slice(None), np.nan, "no usable values"),
        (slice(None), -999, "flat"),
        (slice(4), np.nan, "80% of the values are missing"),
        (4, -999, "'age' is -999, a code"),
        (1, 0.5, "'jitter' is 0.5, far outside"),
        (0, 0.15, "'pitch' is 0.15, far outside"),
        (0, 1e300, "'pitch' is 1e+300, far outside"),
    ],
)
def test_a_faulty_row_is_withheld_and_leaves_the_others(of_voices, columns, value, reason):
    model, X = of_voices.model, voices(1).X[:6]
    before = model.predict_proba(X)
    X[2, columns] = value
    with pytest.warns(UserWarning, match="Withheld 1 of 6") as caught:
        table = model.table(X)
    assert len(caught) == 1 and table.reason[2].startswith(reason)
    assert table.prediction[2] is None and model.predict(X)[2] is None
    before[2] = np.nan
    np.testing.assert_allclose(model.predict_proba(X), before)
    assert value == 1e300 or model.predict(X, check=False).dtype == int


def test_milder_novelty_is_only_marked(of_voices):
    X = voices(1).X[:3]
    X[0, 0], X[1, 3] = 330, np.nan
    table = of_voices.model.table(X)
    assert table.unusual.tolist() == [True, True, False] and table.prediction.notna().all()
    assert table.reason[1:].tolist() == ["'noise' is missing", ""]


def test_a_score_skips_no_hard_row(of_voices):
    test = voices(1)
    test.X[:10] *= 1000
    scored = score_once(of_voices.model, test)
    assert scored.n_rows == 60 and np.isfinite(scored.probabilities).all()


def test_the_domain_holds_no_training_value_and_nothing_of_a_held_out_fold(of_voices):
    domain, data = of_voices.model.domain, of_voices.data
    assert not np.isin(np.concatenate([domain.far, domain.usual, domain.middle]), data.X).any()
    X = data.X * np.where(of_voices.fold == 0, 1000, 1)[:, None]
    other = unfool.evaluate(data.changed(X=X), **QUICK | {"folds": of_voices.fold})
    np.testing.assert_array_equal(other.fold_model(0).domain.far, of_voices.fold_model(0).domain.far)


@pytest.mark.parametrize("n_columns", [3, 500])
@pytest.mark.parametrize("draw", ["normal", "lognormal", "random", "poisson"])
def test_ordinary_rows_pass_whatever_their_distribution(draw, n_columns):
    X = getattr(np.random.default_rng(0), draw)(size=(2200, n_columns))
    data = unfool.Dataset(X, np.arange(2200) % 2, subjects=np.arange(2200) // 4)
    doubts = unusable(new := data.take(np.arange(200, 2200)))
    far = Domain.of(data.take(np.arange(200))).judge(new, doubts)
    assert np.mean(far | doubts.withheld) <= 0.005 and doubts.unusual.mean() <= 0.05


def test_a_row_of_zeros_is_no_fault_in_a_sparse_table():
    rng = np.random.default_rng(0)
    X = (rng.random((60, 8)) < 0.5) * rng.random((60, 8))
    data = unfool.Dataset(X[X.any(axis=1)][:50], np.arange(50) % 2, subjects=None)
    doubts = unusable(new := data.changed(X=0 * data.X))
    assert not Domain.of(data).judge(new, doubts).any() and not doubts.unusual.any()


def test_a_whole_column_in_percent_shows_even_where_single_values_do_not():
    X = np.random.default_rng(0).lognormal(-4, 1.3, (400, 1))
    data = unfool.Dataset(X, np.arange(400) % 2, subjects=None)
    domain, new = Domain.of(data), data.changed(X=100 * X)
    assert np.mean(domain.far[1] < new.X) < 0.7 < 0.95 < domain.judge(new, unusable(new)).mean()


def test_a_number_is_withheld_as_nan():
    data = voices()
    model = unfool.evaluate(unfool.Dataset(data.X, data.X[:, 4], subjects=data.subjects), **QUICK | {"models": "ridge"})
    table = model.model.table(data.X[:2] * [[1], [100]])
    assert table[["prediction", "low", "high"]].isna().to_numpy().tolist() == [[False] * 3, [True] * 3]


def test_an_adapting_model_takes_a_shifted_subject_but_no_wild_row():
    data = voices().changed(subjects=np.arange(60) // 6)
    model, X = unfool.evaluate(data, adapt=True, **QUICK).model, voices(1).X[:6]
    before = model.predict_proba(X, subjects="new")
    np.testing.assert_allclose(model.predict_proba(100 * X, subjects="new"), before)
    table = model.table(np.vstack([X, 100 * X[0], X[0]]), subjects=["new"] * 7 + ["lone"])
    np.testing.assert_allclose(table.p_1, [*before[:, 1], np.nan, np.nan])


@pytest.mark.parametrize("name", ["of_waves", "of_eeg"])
def test_faulty_recordings_are_withheld(name, request):
    model, X = request.getfixturevalue(name), list(waves(1).X[:6])
    X[1], X[2][1], X[3], X[4] = 0 * X[1], 3.0, X[3] / 1e6, X[4][:, :20]
    table = model.table(X)
    assert table.prediction.tolist() == ["low", None, None, None, None, "high"]
    for reason, word in zip(
        table.reason[1:5], ["flat", "'Cz' is flat", "check its unit", "far too short"], strict=True
    ):
        assert word in reason


def test_bad_windows_are_left_out_until_they_are_most(of_waves):
    X = waves(1).X[:2]
    sound = of_waves.predict_proba(X[:1, :, 200:])
    X[0, :, :200] = X[1, :, :600] = 0
    table = of_waves.table(X)
    np.testing.assert_allclose(table.p_low, [sound[0, 1], np.nan])
    assert table.reason.tolist() == ["1 of 4 windows left out: flat", "3 of 4 windows left out: flat"]


def test_a_series_that_the_model_cannot_take_refuses_no_other():
    model, X = unfool.evaluate(waves(seconds=1), features="raw", **QUICK).model, list(waves(1, seconds=1).X[:3])
    X[1] = X[1][:, :90]
    assert pd.isna(model.predict(X)).tolist() == [False, True, False]


@pytest.mark.parametrize("name", ["of_waves", "of_eeg"])
def test_declared_units_are_converted_or_refused(name, request):
    model, new = request.getfixturevalue(name), waves(1, n=2)
    for X, unit in ((new.X / 1e6, "V"), (new.X / [[1], [1000]], "Cz in mV")):
        np.testing.assert_allclose(model.predict_proba(new.changed(X=X, unit=unit)), model.predict_proba(new))
    with pytest.raises(unfool.InputError, match="in 'g', where 'uV' is expected"):
        model.predict(new.changed(unit="g"))


def test_files_in_other_units_are_converted_one_by_one(of_waves):
    new = waves(1, n=4)
    for number, (x, unit, factor) in enumerate(zip(new.X, ["mV", "uV", "V", "mV"], [1e3, 1, 1e6, 1e3], strict=True)):
        np.savetxt(f"{number}.csv", x.T / factor, delimiter=",", header=f"Fz,Cz\n{unit},{unit}", comments="")
    Path("new.txt").write_text("file\n0.csv\n1.csv\n2.csv\n3.csv\n")
    rows = unfool.io.read_measurements("new.txt", rate=100)
    np.testing.assert_allclose(of_waves.predict_proba(rows), of_waves.predict_proba(new))


def test_one_file_at_another_rate_refuses_no_other(of_waves):
    Path("new").mkdir()
    for x, rate in zip(waves(1, n=2).X, (100, 50), strict=True):
        pd.DataFrame({"time_s": np.arange(800) / rate, "Fz": x[0], "Cz": x[1]}).to_csv(f"new/{rate}.csv", index=False)
    table = of_waves.table(rows := unfool.io.read_measurements("new", rate=100))
    assert dict(zip(rows.meta.file, table.prediction, strict=True)) == {"100.csv": "low", "50.csv": None}


def test_series_of_groups_are_matched_by_their_index(of_voices):
    frame = pd.DataFrame(voices(1).X[:6], columns=COLUMNS)
    groups = pd.Series([*"aabbbc"])
    np.testing.assert_array_equal(*(of_voices.model.predict_proba(frame, one) for one in (groups, groups[::-1])))


def test_mne_volts_are_converted_for_a_model_of_plain_signals(of_waves):
    mne, x = pytest.importorskip("mne"), waves(1).X[1]
    raw = mne.io.RawArray(x / 1e6, mne.create_info(["Fz", "Cz"], 100, "eeg"), verbose=False)
    np.testing.assert_allclose(of_waves.predict_proba(raw), of_waves.predict_proba([x]))
    assert of_waves.predict([raw.get_data()]).tolist() == [None]


def test_transmittance_is_converted_to_absorbance():
    X = np.random.default_rng(0).normal(0.5, 0.02, (24, 8)) + np.outer(np.arange(24) % 2, np.arange(8) / 50)
    data = unfool.Dataset(X, np.arange(24) % 2, subjects=None, kind="spectra", unit="absorbance over 1/cm")
    model = unfool.evaluate(data, features="raw", **QUICK).model
    for light in (10**-X, 100 * 10**-X):
        new = data.changed(X=light, unit="TRANSMITTANCE over 1/CM")
        np.testing.assert_allclose(model.predict_proba(new), model.predict_proba(X))
    assert pd.isna(model.predict(100 * 10**-X)).all()


def test_the_command_gives_every_recording_a_line(of_eeg):
    Path("model.unfool").write_bytes(unfool.storage.model_file.dumps(of_eeg))
    Path("new").mkdir()
    for number, x in enumerate(waves(1, n=4).X * np.array([1, 0, 1e-6, 1])[:, None, None]):
        np.savetxt(f"new/{number}.csv", x.T, delimiter=",", header="Fz,Cz", comments="")
    table = predicted("model.unfool", "new")
    assert table.prediction.tolist() == ["low", "", "", "high"]
    assert "rejected" in table.reason[1] and "unit" in table.reason[2]
    windows = predicted("model.unfool", "new", "--per-window")
    assert (windows.prediction == "").tolist() == [False] * 4 + [True] * 8 + [False] * 4
    assert (predicted("model.unfool", "new", "--no-check").prediction != "").all()


def test_a_file_at_too_low_a_rate_refuses_no_other(of_eeg):
    Path("model.unfool").write_bytes(unfool.storage.model_file.dumps(of_eeg))
    Path("new").mkdir()
    for x, rate in zip(waves(1, n=2).X, (100, 50), strict=True):
        pd.DataFrame({"time_s": np.arange(800) / rate, "Fz": x[0], "Cz": x[1]}).to_csv(f"new/{rate}.csv", index=False)
    table = predicted("model.unfool", "new").set_index("file")
    assert table.prediction.to_dict() == {"100.csv": "low", "50.csv": ""} and "at 50 Hz" in table.reason["50.csv"]


def test_a_file_has_its_units_converted_and_its_codes_withheld():
    def write(name, data, unit):
        rows = pd.DataFrame(data.X, columns=COLUMNS).assign(subject=data.subjects, label=data.labels)
        header, lines = rows.to_csv(index=False).split("\n", 1)
        Path(name).write_text(f"{header}\nHz,{unit},dB,dB,years,,\n{lines}")

    new = voices(1)
    write("train.csv", voices(), "mV")
    model = unfool.evaluate(unfool.read("train.csv"), **QUICK).model
    Path("model.unfool").write_bytes(unfool.storage.model_file.dumps(model))
    new.X[3, 4] = -999
    write("new.csv", new.changed(X=new.X * [1, 1000, 1, 1, 1]), "uV")
    table = predicted("model.unfool", "new.csv")
    np.testing.assert_allclose(pd.to_numeric(table.p_1), model.predict_proba(new.X)[:, 1])
    assert "code" in table.reason[3] and "coded_as_missing" not in table


def test_an_empty_series_in_a_file_refuses_no_other():
    Path("new.csv").write_text("id,a,b,c\nx,1,2,3\ny,,,\n")
    rows = unfool.io.read_measurements("new.csv", kind="signal", layout="wide")
    assert unusable(rows).withheld.tolist() == [False, True]


def test_simca_withholds_faults_and_keeps_none_for_a_far_row():
    model, X = unfool.simca_study(voices()).model, voices().X[:4]
    X[1], X[2, 4], X[3, 1] = 0, -999, 0.5
    table = model.table(X)
    assert table.prediction[1:].tolist() == [None, None, "none"] and table.unusual.tolist() == [False, *[True] * 3]


def test_rows_on_disk_have_the_same_domain(monkeypatch):
    in_memory = Domain.of(waves(kind="eeg").windows(2).select(["Cz"]))
    monkeypatch.setattr(prepared, "IN_MEMORY_BYTES", 0)
    data = waves(kind="eeg").windows(2).select(["Cz"])
    assert data.on_disk
    np.testing.assert_array_equal(Domain.of(data).far, in_memory.far)


def test_a_flat_channel_in_training_is_a_finding():
    data = waves(seconds=1)
    data.X[3, 0] = 0
    [found] = (one for one in unfool.evaluate(data, features="summary", **QUICK).findings if one.id == "flat-channel")
    assert found.evidence == {"channels": ["Fz"], "recordings": 1, "subjects": [1]}


def test_a_file_that_cannot_be_read_gets_a_line_and_is_not_overwritten(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    model = unfool.evaluate(waves(), features="summary", **QUICK).model
    Path("model.unfool").write_bytes(unfool.storage.model_file.dumps(model))
    good = pd.DataFrame(waves(1).X[1].T, columns=["Fz", "Cz"])
    good.to_csv("good.csv", index=False)
    good[["Fz"]].to_csv("fewer.csv", index=False)
    Path("empty.csv").touch()
    files = ["empty.csv", "good.csv", "absent.csv", "fewer.csv"]
    pd.DataFrame({"file": files, "subject": list("abcd")}).to_csv("manifest.csv", index=False)
    table = predicted("model.unfool", "manifest.csv")
    assert list(table["file"]) == files and list(table["prediction"]) == ["", "high", "", ""]
    assert all(word in reason for word, reason in zip(["empty", "", "exist", "Cz"], table["reason"], strict=True))
    assert CliRunner().invoke(main, ["predict", "model.unfool", "manifest.csv", "--out", "fewer.csv"]).exit_code
    assert list(pd.read_csv("fewer.csv")) == ["Fz"]


def test_an_infinite_value_costs_its_row_alone():
    model, X = unfool.evaluate(voices(), **QUICK).model, voices(1, 6).X.copy()
    X[2, 1] = np.inf
    assert [one is None for one in model.predict(X)] == [False, False, True, False, False, False]


def test_real_held_out_voices(public_data):
    data = unfool.read(public_data / "parkinsons/parkinsons_with_subject.csv", label="status")
    withheld, marked, *_, in_files, one_by_one = benchmark("withholding").measure(data)
    assert withheld <= 0.005 and marked <= 0.05 and min(in_files, one_by_one) >= 0.95


@pytest.mark.parametrize(("gap", "is_withheld"), [("", True), ("-999", False)])
def test_a_code_is_a_plain_gap_only_where_training_wrote_its_gaps_so(tmp_path, gap, is_withheld):
    values = np.random.default_rng(0).normal(5, 1, (40, 2)).round(2)
    lines = [f"{row % 2},{a},{gap if row % 5 == 0 else b}\n" for row, (a, b) in enumerate(values)]
    (path := tmp_path / "study.csv").write_text("label,a,b\n" + "".join(lines))
    model = unfool.evaluate(unfool.read(path, independent=True), "lda", permutations=0, repeats=1).model
    with warnings.catch_warnings(action="ignore"):
        assert [one is None for one in model.predict([[5, -999], [5, np.nan]])] == [is_withheld, False]
