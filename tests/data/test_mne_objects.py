"""MNE's objects give what their files give. All signals are simulated."""

import numpy as np
import pytest

import unfool

mne = pytest.importorskip("mne")
QUICK = {"models": "lda", "features": "summary", "permutations": 0, "n_jobs": 1}
NAMES = ["C3", "C4", "Pz", "eye", "STI"]


def raw_of(seed):
    rng = np.random.default_rng(seed)
    volts = rng.normal(0, 1e-5, (5, 2600)) * np.array([1, 1, 1, 1, 0])[:, None]
    for onset in range(400, 2400, 400):
        volts[0, onset : onset + 150] *= 2
    info = mne.create_info(NAMES, 100, ["eeg", "eeg", "eeg", "eog", "stim"])
    raw = mne.io.RawArray(volts, info, verbose="error")
    return raw.set_annotations(mne.Annotations(np.arange(2, 22, 2), 1.5, ["rest", "task"] * 5))


def epochs_of(raw):
    return mne.Epochs(raw, tmin=0, tmax=0.99, baseline=None, verbose="error")


@pytest.fixture(scope="module")
def raws():
    return [raw_of(seed) for seed in range(4)]


def saved(objects, folder, ending):
    for number, one in enumerate(objects, 1):
        one.save(folder / f"{number}{ending}", fmt="double", verbose="error")
    return {"path": folder, "pattern": "{subject}" + ending}


@pytest.mark.parametrize("options", [{}, {"kind": "eeg", "epoch": (0, 1)}, {"kind": "eeg", "window": 1}])
def test_raw_objects_are_read_and_predicted_as_their_files(raws, tmp_path, options):
    files, data = unfool.read(**saved(raws, tmp_path, "_raw.fif"), **options), unfool.read(raws, **options)
    assert (data.columns, data.rate, data.preparation) == (files.columns, 100, files.preparation)
    np.testing.assert_allclose(data.X, files.X, atol=1e-4)
    assert (list(data.labels), list(data.subjects)) == (list(files.labels), list(files.subjects))
    model = unfool.evaluate(files, **QUICK).model
    turned = raws[0].copy().reorder_channels(NAMES[::-1])
    if "epoch" in options:
        np.testing.assert_allclose(model.predict_proba(turned), model.predict_proba(files)[:10], atol=1e-4)
        assert len(model.predict(epochs_of(turned))) == 10
    else:
        microvolts = 1e6 * raws[0].get_data(list(model.columns))
        np.testing.assert_allclose(model.predict_proba(turned), model.predict_proba([microvolts]))


def test_epochs_are_rows(raws, tmp_path):
    epochs = [epochs_of(raw) for raw in raws]
    data = unfool.Dataset(epochs, None, subjects=list("ABCD"))
    assert (data.columns, data.rate, list(data.subjects[9:11])) == (tuple(NAMES[:4]), 100, ["A", "B"])
    assert list(data.labels) == ["rest", "task"] * 20
    np.testing.assert_allclose(data.X[:10], 1e6 * epochs[0].get_data(NAMES[:4]))
    files = unfool.read(**saved(epochs, tmp_path, "-epo.fif"))
    for other in (files, named := unfool.read(dict(zip("ABCD", epochs, strict=True)))):
        np.testing.assert_allclose(other.X, data.X, atol=1e-4)
        assert list(other.labels) == list(data.labels)
    assert list(named.subjects) == list(data.subjects)
    model = unfool.evaluate(files, **QUICK).model
    np.testing.assert_allclose(model.predict_proba(epochs), model.predict_proba(files), atol=1e-4)


def test_types_bad_channels_and_rates(raws):
    bad = raws[1].copy()
    bad.info["bads"] = ["C4"]
    data = unfool.Dataset([raws[0], bad], ["ill", "well"], subjects=None, kind="eeg")
    assert data.columns == ("C3", "C4", "Pz")
    assert np.isnan(data.X).all(axis=2).tolist() == [[False] * 3, [False, True, False]]
    np.testing.assert_array_equal(bad.get_data(), raw_of(1).get_data())
    with pytest.raises(unfool.InputError, match="Raw 2> is sampled at 50 Hz"):
        unfool.Dataset([raws[0], bad.resample(50, verbose="error")], ["ill", "well"], subjects=None)
    with pytest.raises(unfool.InputError, match="Raw 2> lacks the channels 'Pz'"):
        unfool.Dataset([raws[0], raws[1].copy().drop_channels("Pz")], ["ill", "well"], subjects=None)


@pytest.mark.parametrize("kind", ["eeg", "signal"])
def test_a_model_trained_in_millivolts_takes_volts(raws, tmp_path, kind):
    edfio = pytest.importorskip("edfio")
    for number, raw in enumerate(raws):
        for label, gain in (("low", 1e3), ("high", 2e3)):
            signal = edfio.EdfSignal(gain * raw.get_data(["C4"])[0], 100, label="C4", physical_dimension="mV")
            edfio.Edf([signal]).write(tmp_path / f"{number}_{label}.edf")
    model = unfool.evaluate(unfool.read(tmp_path, pattern="{subject}_{label}.edf", kind=kind), **QUICK).model
    doubled = raws[0].copy().apply_function(lambda volts: 2 * volts)
    assert list(model.predict([raws[0], doubled])) == ["low", "high"]
