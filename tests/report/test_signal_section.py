"""Looking at raw signals, in `inspect` and in the report. All simulated."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy import signal
from support import run

import unfool
from unfool.audit.lockbox.protocol import lock
from unfool.data.simulate.waves import ecg_wave
from unfool.evaluation.signal_view import signal_view

QUICK = {"models": "lda", "features": "bands", "permutations": 0, "repeats": 1}


def test_the_eeg_demo_goes_from_raw_files_to_a_model_that_reads_them(tmp_path):
    printed = run("demo", "eeg", "--out", tmp_path)
    assert "Better than chance" in printed and "band-pass 0.5-45 Hz" in printed and "Rejected" in printed
    report = (tmp_path / "report.html").read_text()
    assert all(words in report for words in ("The signal", "Mean spectrum", "Rejected rows by class"))
    run("predict", tmp_path, tmp_path / "simulated-eeg", "--out", "new.csv")
    table = pd.read_csv("new.csv")
    assert (table["prediction"] == table["task"]).mean() > 0.85


def test_the_mean_spectrum_is_welchs_and_the_stretches_are_the_recordings_own():
    raw = unfool.simulate.eeg_study(n_subjects=3, seconds=20, seed=1)
    data = raw.windows(4)
    view = signal_view(data)
    spectra = view.spectra["eeg"]
    for label, ours in zip(view.classes, spectra.values, strict=True):
        hz, density = signal.welch(data.X[data.labels == label], data.rate, nperseg=round(data.rate / spectra.axis[0]))
        expected = np.interp(spectra.axis, hz, 10 * np.log10(density).mean(axis=(0, 1)))
        np.testing.assert_allclose(ours[2:], expected[2:], atol=1)
    for one in view.examples:
        times, values = one.raw
        recorded = raw.X[int(one.recording.split()[-1]) - 1, raw.columns.index(one.channel.name)]
        np.testing.assert_array_equal(values, recorded[np.round(times * raw.rate).astype(int)])


def test_inspect_shows_beats_and_a_flat_stretch_and_keeps_its_earlier_page(tmp_path):
    beats = np.arange(0.5, 39.5, 0.8)
    for seed, name in enumerate(["1_a", "1_b", "2_a", "2_b"]):
        x = ecg_wave(beats, 40, 200, seed=seed)
        x[4000:5000] *= name != "2_b"
        np.savetxt(tmp_path / f"{name}.txt", x)
    options = {"pattern": "{subject}_{label}.txt", "kind": "ecg", "rate": 200, "window": 10}
    *classes, artefact = signal_view(unfool.read(tmp_path, **options)).examples
    for one in classes:
        start, end = one.prepared[0, [0, -1]]
        np.testing.assert_allclose(one.beats, beats[(beats >= start) & (beats <= end)], atol=0.02)
    assert artefact.recording == "2_b.txt"
    np.testing.assert_allclose(artefact.rejected, [[20, 25]], atol=0.55)

    words = [word for name, value in options.items() for word in (f"--{name}", value)]
    facts = json.loads(run("inspect", tmp_path, *words, "--json", "--out", "look"))
    assert facts["rejections"]["by_subject"] == [{"subject": "2", "label": "b", "rows": 4, "rejected": 1}]
    first = (tmp_path.cwd() / "look/inspection.html").read_text()
    assert "The signal" in first and "2_b.txt" in first
    run("inspect", tmp_path, *words[:-1], 5, "--out", "look")
    assert (tmp_path.cwd() / "look/earlier/1/inspection.html").read_text() == first


def test_nothing_of_a_locked_subject_is_shown():
    raw = unfool.simulate.eeg_study(n_subjects=8, seconds=20)
    raw.X[raw.subjects == "01", :, 500:900] = 0
    data = raw.windows(4)
    assert signal_view(data).quality["name"].iloc[0] in ("recording 1", "recording 2")
    lock(data, subjects=["01", "02"])
    view = unfool.evaluate(data, **QUICK).signal
    shown = {*view.quality["name"], *(one.recording for one in view.examples)}
    assert len(shown) == 12 and not shown & {f"recording {number}" for number in range(1, 5)}


def test_the_plots_say_what_they_need():
    result = unfool.evaluate(unfool.simulate.eeg_study(n_subjects=5, seconds=12).windows(4), **QUICK)
    assert len(unfool.plots.mean_spectrum(result).lines) == 2
    with pytest.raises(unfool.InputError, match="Epochs have an evoked wave"):
        unfool.plots.evoked_wave(result)
