"""Spectra on differing axes, and parts of an axis. All are simulated."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.interpolate import BarycentricInterpolator
from support import assert_close, run

import unfool
from unfool import InputError
from unfool.evaluation.simca import simca_study
from unfool.features.catalogue import feature_set
from unfool.io import axes, read_measurements
from unfool.io.spectra import AXIS
from unfool.models import SIMCA
from unfool.storage.model_file import dumps

USUAL = np.arange(400.0, 600, 2)


def shape(axis, height=1.0):
    return axis / 500 + height * np.exp(-(((axis - 500) / 10) ** 2))


def manifest(each_axis, labels="ab", noise=0.0):
    rng, lines = np.random.default_rng(0), ["file,subject,label"]
    for i, axis in enumerate(each_axis):
        np.savetxt(f"{i}.csv", np.column_stack([axis, shape(axis) + rng.normal(0, noise, len(axis))]), delimiter=",")
        lines.append(f"{i}.csv,S{i},{labels[i % len(labels)]}")
    Path("manifest.csv").write_text("\n".join(lines))
    return "manifest.csv"


def table(name, axis, first=0):
    heights = 1 + np.random.default_rng(first).random(12)
    frame = pd.DataFrame([shape(axis, height) for height in heights], columns=axis)
    frame.assign(subject=[f"S{first + i}" for i in range(12)], label=heights).to_csv(name, index=False)
    return heights


@pytest.mark.parametrize("seed", range(4))
def test_interpolation_is_a_local_cubic(seed):
    rng = np.random.default_rng(seed)
    axis, values = rng.uniform(0.5, 2, 30).cumsum(), rng.normal(size=30)
    target = np.sort(rng.uniform(axis[1], axis[-2], 20))
    near = [slice(j - 2, j + 2) for j in np.searchsorted(axis, target)]
    expected = [BarycentricInterpolator(axis[own], values[own])(x) for own, x in zip(near, target, strict=True)]
    order = slice(None, None, (-1) ** seed)
    assert_close(axes.interpolated(values[None, order], axis[order], target)[0], expected, 1e-10)


def test_files_get_the_commonest_axis_where_all_reach():
    each = [USUAL + 2.7, USUAL, USUAL[::-1] * 1.001, np.arange(390, 610, 0.9), USUAL]
    data = unfool.read(manifest(each), kind="spectra")
    assert data.columns == tuple(f"{x:g}" for x in USUAL[2:])
    assert_close(data.X, [shape(USUAL[2:])] * 5, 3e-4)
    assert data.meta[AXIS].nunique() == 4 and data.meta[AXIS][1] == "400 to 598 (100 points)"
    assert any("3 spectra on another axis" in note for note in data.notes)


def test_an_axis_that_is_only_rounded_otherwise_is_the_same():
    exact = 400 + 1.928 * np.arange(100)
    data = unfool.read(manifest([exact, exact, exact.round()]), kind="spectra")
    assert AXIS not in data.meta
    assert_close(data.X[2], shape(exact.round()), 1e-12)


@pytest.mark.parametrize("other", [USUAL + 30, 1e7 / USUAL, USUAL[::4], np.delete(USUAL, range(40, 60))])
def test_really_different_axes_are_refused(other):
    with pytest.raises(InputError, match=r"wavelengths differ.*2\.csv.*one unit"):
        unfool.read(manifest([USUAL, USUAL, other]), kind="spectra")


def test_the_range_that_a_refusal_suggests_works():
    with pytest.raises(InputError, match=r"--range 430\.5:598 "):
        unfool.read(manifest([USUAL, USUAL, USUAL + 30.5]), kind="spectra")
    assert_close(unfool.read("manifest.csv", range="430.5:598").X, [shape(USUAL[16:])] * 3, 3e-4)


@pytest.mark.parametrize("given", ["410:414,590:", "414:410, 590-700", [(410, 414), (590, None)], ["410:414", "590:"]])
def test_ranges_are_kept(given):
    table("t.csv", USUAL)
    data = unfool.read("t.csv", range=given)
    assert [*map(float, data.columns)] == [410, 412, 414, 590, 592, 594, 596, 598]
    np.testing.assert_array_equal(data.X, unfool.read("t.csv").select(data.columns).X)


def test_the_option_may_be_repeated():
    table("t.csv", USUAL)
    run("features", "t.csv", "--range", ":402", "--range", "598:", "--features", "raw", "--out", "f.csv")
    assert list(pd.read_csv("f.csv"))[3:] == ["400.0", "402.0", "598.0"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"range": "500"}, "LO:HI"),
        ({"range": (1, np.nan)}, "LO:HI"),
        ({"range": 5}, "LO:HI"),
        ({"range": "400:500,700:800"}, "t.csv.*700 to 800.*from 400 to 598"),
        ({"range": (400, 500), "kind": "signal"}, "is for spectra"),
    ],
)
def test_bad_ranges_are_explained(options, message):
    table("t.csv", USUAL)
    with pytest.raises(InputError, match=message):
        unfool.read("t.csv", **options)


def test_any_text_is_ranges_or_an_input_error():
    rng, n_read = np.random.default_rng(0), 0
    for _ in range(3000):
        try:
            n_read += all(a <= b for a, b in axes.ranges("".join(rng.choice([*"1100::-+,.e "], 5)), "bad"))
        except InputError as error:
            assert str(error) == "bad"
    assert n_read > 100


def test_a_model_takes_tables_files_and_frames_on_a_nearby_axis():
    table("train.csv", USUAL)
    heights = table("new.csv", USUAL[::-1] + 2.7, first=20)
    train = unfool.read("train.csv", range=":420,450:", outcome="number")
    test = unfool.read("new.csv", columns=train.columns, outcome="number")
    result = unfool.evaluate(train, "ridge", "centred", permutations=0, folds=2, repeats=1, test=test, n_jobs=1)
    Path("model.unfool").write_bytes(dumps(model := result.model))
    assert result.test.score > 0.99
    printed = run("predict", "model.unfool", "new.csv", "--out", "p.csv", "--range", "400:600")
    assert "knows its own" in run("predict", "model.unfool", "new.csv", "--range", "400:500", status=2)
    assert "12 spectra on another axis" in printed and "up to 1.3 steps" in printed
    assert_close(pd.read_csv("p.csv")["prediction"], heights, 0.01)
    assert_close(model.predict(pd.read_csv("new.csv")), heights, 0.01)
    assert_close(model.predict(unfool.read("new.csv")), heights, 0.01)
    run("predict", "model.unfool", manifest([USUAL - 0.9, np.arange(300, 700, 1.1)]), "--out", "p.csv")
    assert_close(pd.read_csv("p.csv")["prediction"], [1, 1], 0.01)
    table("far.csv", USUAL + 7)
    assert "wavelengths differ" in run("predict", "model.unfool", "far.csv", status=2)


@pytest.mark.parametrize(
    ("shifts", "severity"),
    [([0, 1] * 12, "warning"), ([0, 0, 1, 1] * 6, "note"), (np.random.default_rng(0).random(24), "note")],
)
def test_a_differing_axis_is_checked_as_a_confound(shifts, severity):
    data = unfool.read(manifest([USUAL + shift for shift in shifts], noise=0.01), kind="spectra")
    result = unfool.evaluate(data, "lda", "centred", permutations=0, folds=2, repeats=1, n_jobs=1)
    found = [one for one in result.findings if one.id == "confound"]
    assert [(one.evidence["column"], one.severity) for one in found] == [(AXIS, severity)]


def jcamp(name, y_unit, x_unit="1/CM", values=None):
    head = f"TITLE=t|JCAMP-DX=4.24|XUNITS={x_unit}|YUNITS={y_unit}|NPOINTS=100|XYPOINTS=(XY..XY)".split("|")
    points = [f"{x}, {y}" for x, y in zip(USUAL, shape(USUAL) if values is None else values, strict=True)]
    Path(name).write_text("\n".join([*(f"##{line}" for line in head), *points, "##END="]))


def test_files_must_agree_in_the_units_that_they_give():
    Path("m.csv").write_text("file,subject,label\na.jdx,A,a\nb.jdx,B,b\nc.jdx,C,b")
    for name, unit in {"a.jdx": "", "b.jdx": "ABSORBANCE", "c.jdx": "Absorbance"}.items():
        jcamp(name, unit)
    assert len(unfool.read("m.csv")) == 3
    for units in (("REFLECTANCE", "1/CM"), ("ABSORBANCE", "NANOMETERS")):
        jcamp("c.jdx", *units)
        with pytest.raises(InputError, match=r"c\.jdx is in .* Convert to one unit"):
            unfool.read("m.csv")
    jcamp("c.jdx", "TRANSMITTANCE")
    X = unfool.read("m.csv").X
    assert_close(10 ** -X[2], X[1], 1e-5)


def test_simca_takes_a_chain_and_new_rows_on_a_nearby_axis():
    data = unfool.simulate.raman_study(16, 1)
    frame = pd.DataFrame(data.X, columns=data.columns)
    frame.rename(columns=lambda name: float(name) + 0.5).to_csv("new.csv", index=False)
    train, spec = data.changed(labels=np.full(16, "a")), "msc/range:keep=600-800/norm:band=700-750"
    study = simca_study(train, read_measurements("new.csv", columns=data.columns), SIMCA(2), spec)
    assert_close(study.calibration.X, feature_set(spec, "spectra").fit_transform(frame), 1e-10)
    assert study.new[0].X.shape == (16, 101)


def test_a_model_refuses_another_unit():
    names = [f"{x:g} nm" for x in USUAL]
    frame = pd.DataFrame([shape(USUAL, 1 + i / 9) for i in range(8)], columns=names).assign(label=[*"ab" * 4])
    frame.to_csv("nm.csv", index=False)
    data = unfool.read("nm.csv", independent=True)
    result = unfool.evaluate(data, "lda", "centred", permutations=0, folds=2, repeats=1, n_jobs=1)
    Path("model.unfool").write_bytes(dumps(result.model))
    jcamp("a.jdx", "ABSORBANCE", "NANOMETERS")
    run("predict", "model.unfool", "a.jdx")
    jcamp("a.jdx", "ABSORBANCE", "1/CM")
    assert "Convert to one unit" in run("predict", "model.unfool", "a.jdx", status=2)


def test_files_that_name_their_axis_hold_spectra():
    manifest([USUAL, USUAL + 1, USUAL])
    for path in map(Path, ("0.csv", "1.csv", "2.csv")):
        path.write_text("Raman shift (cm-1),Intensity\n" + path.read_text())
    assert AXIS in unfool.read("manifest.csv").meta


def test_the_command_converts_listed_transmittance_to_a_models_absorbance():
    X = shape(USUAL) * np.random.default_rng(0).normal(1, 0.02, (24, 100)) * (1 + np.arange(24)[:, None] % 2)
    about = {"kind": "spectra", "unit": "absorbance over 1/cm", "columns": [f"{x:.10g}" for x in USUAL]}
    data = unfool.Dataset(X, np.arange(24) % 2, subjects=None, **about)
    model = unfool.evaluate(data, "lda", "raw", permutations=0, repeats=1).model
    Path("model.unfool").write_bytes(unfool.storage.model_file.dumps(model))
    for row in (0, 1):
        jcamp(f"{row}.jdx", "TRANSMITTANCE", values=10 ** -X[row])
    Path("m.csv").write_text("file,subject\n0.jdx,A\n1.jdx,B")
    run("predict", "model.unfool", "m.csv", "--out", "predicted.csv")
    np.testing.assert_allclose(pd.read_csv("predicted.csv")[["p_0", "p_1"]], model.predict_proba(X[:2]), atol=1e-6)
