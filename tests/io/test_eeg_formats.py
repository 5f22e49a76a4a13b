"""BrainVision, EEGLAB, FIF and GDF, written by other programs."""

import json
import multiprocessing
import sys

import mne
import numpy as np
import pybv
import pytest
from eeglabio import epochs as eeglab_epochs
from eeglabio import raw as eeglab_raw

import unfool
from unfool import InputError
from unfool.io import isolated, read_measurements, survey
from unfool.io.open_recording import open_recordings
from unfool.io.options import Options

RATE, NAMES = 100, ["Fz", "Cz", "Pz"]
UV = np.random.default_rng(0).normal(0, 10, (3, 1200)).round(1)
AT, CODES = [200, 450, 700, 950], [1, 2, 1, 2]
ENDINGS = [".vhdr", ".set", "_raw.fif"]


def raw_of(values=UV, names=NAMES, sorts="eeg", first=0):
    info = mne.create_info(names, RATE, sorts, verbose="error")
    return mne.io.RawArray(values * 1e-6, info, first_samp=first, verbose="error")


def save(path, values=UV, more=()):
    """`more` has further (sample, length, text)."""
    path.parent.mkdir(parents=True, exist_ok=True)
    at, lasting, texts = map(
        np.array, zip(*((a, 0, str(c)) for a, c in zip(AT, CODES, strict=True)), *more, strict=True)
    )
    if path.suffix == ".vhdr":
        pybv.write_brainvision(
            data=values * 1e-6,
            sfreq=RATE,
            ch_names=NAMES,
            fname_base=path.stem,
            folder_out=path.parent,
            events=np.column_stack([AT, CODES]),
        )
        with path.with_suffix(".vmrk").open("a") as file:
            file.writelines(f"Mk{9 + a}={text},,{a + 1},{n},0\n" for a, n, text in more)
    elif path.suffix == ".set":
        eeglab_raw.export_set(str(path), values * 1e-6, RATE, NAMES, annotations=[texts, at / RATE, lasting / RATE])
    else:
        marks = mne.Annotations(at / RATE, lasting / RATE, texts)
        raw_of(values, first=12345).set_annotations(marks).save(path, verbose="error")
    return path


def opened(path, **options):
    [recording] = open_recordings([path], Options(**options))
    return recording


@pytest.mark.parametrize("ending", ENDINGS)
def test_samples_units_and_events(tmp_path, ending, capfd):
    found = opened(path := save(tmp_path / f"a{ending}"), classes={"1": "a", "2": "b"})
    np.testing.assert_allclose(found.values, UV, atol=1e-4)
    assert (found.channels, found.rate, found.units) == (tuple(NAMES), RATE, ("uV",) * 3)
    assert [(round(a * RATE), b - a, code) for a, b, code in found.events] == [
        (at, 0, str(code)) for at, code in zip(AT, CODES, strict=True)
    ]
    header = opened(path, samples=False, channels="Pz,Fz")
    assert (header.has_samples, header.values.shape, header.channels) == (False, (2, 1200), ("Pz", "Fz"))
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize(
    ("ending", "join", "bad"),
    [(".vhdr", "New Segment", "Bad Interval"), (".set", "boundary", "bad"), ("_raw.fif", "EDGE boundary", "BAD_blink")],
)
def test_a_boundary_is_a_gap_and_a_bad_span_is_missing(tmp_path, ending, join, bad):
    found = opened(save(tmp_path / f"a{ending}", more=[(500, 0, join), (900, 100, bad)]))
    assert (found.breaks, len(found.events)) == (((500, 5.0),), 4)
    assert np.flatnonzero(np.isnan(found.values[0])).tolist() == list(range(900, 1000))


def test_all_formats_give_the_same_epochs_in_one_study(tmp_path):
    for subject, ending in enumerate(ENDINGS):
        save(tmp_path / f"s{subject}" / f"a{ending}")
    data = unfool.read(tmp_path, pattern="{subject}/*", kind="eeg", epoch="-0.2:0.8", classes="1=rest,2=go")
    assert (list(data.labels), list(data.subjects)) == (["rest", "go"] * 6, ["s0"] * 4 + ["s1"] * 4 + ["s2"] * 4)
    np.testing.assert_allclose(data.X[4:], np.tile(data.X[:4], (2, 1, 1)), atol=1e-3)
    assert not any("did not match" in note for note in data.notes)
    new = read_measurements(tmp_path / "s0" / "a.eeg", preparation=data.preparation)
    np.testing.assert_allclose(new.X, data.X[:4])


@pytest.mark.parametrize("code", ["Stimulus/S  1", "S 1", "S1", "1"])
def test_spellings_of_a_brainvision_marker(tmp_path, code):
    data = survey(save(tmp_path / "a.vhdr"), kind="eeg", epoch="0:1", classes={code: "rest"}).data
    assert data.meta["start_s"].tolist() == [2, 7]


@pytest.mark.parametrize("where", ["channel", "file"])
def test_fif_events_count_from_the_first_sample(tmp_path, where):
    trigger = np.zeros(1200)
    trigger[AT] = np.multiply(CODES, 1e6) * (where == "channel")
    raw = raw_of(np.vstack([UV, trigger]), [*NAMES, "Port"], ["eeg"] * 3 + ["stim"], first=777)
    raw.save(path := tmp_path / "a_raw.fif", verbose="error")
    if where == "file":
        mne.write_events(tmp_path / "a-eve.fif", np.column_stack([np.add(AT, 777), [0] * 4, CODES]), verbose="error")
        with pytest.raises(InputError, match="holds MNE's 'events', and no recording"):
            survey(tmp_path / "a-eve.fif")
    data = survey(tmp_path, kind="eeg", epoch="0:1").data
    assert (data.columns, list(data.labels)) == (tuple(NAMES), list("1212"))
    assert data.meta["start_s"].tolist() == pytest.approx([2, 4.5, 7, 9.5])
    assert survey(path).data.columns == tuple(NAMES)


@pytest.mark.parametrize("name", ["a-epo.fif", "a.set"])
def test_stored_epochs_are_rows(tmp_path, name):
    X, path = UV.reshape(3, 4, 300).swapaxes(0, 1), tmp_path / name
    events, codes = np.column_stack([300 * np.arange(4) + 100, [0] * 4, CODES]), {"rest": 1, "go": 2}
    if path.suffix == ".set":
        eeglab_epochs.export_set(str(path), X * 1e-6, RATE, events, -1, 1.99, NAMES, codes)
    else:
        mne.EpochsArray(X * 1e-6, raw_of().info, events, -1, codes, verbose="error").save(path, verbose="error")
    data = survey(path).data
    np.testing.assert_allclose(data.X, X, atol=1e-4)
    assert list(data.labels) == ["rest", "go"] * 2
    cut = survey(path, kind="eeg", epoch="-0.5:1", band="off", notch="off").data
    np.testing.assert_allclose(np.diff(cut.X), np.diff(X[:, :, 50:200]), atol=1e-3)


@pytest.mark.parametrize(("name", "events"), [("cues-eve.fif", "cues-eve.fif"), ("a_raw.eve", None)])
def test_other_event_files_of_mne_count_from_the_first_sample(tmp_path, name, events):
    raw_of(first=777).save(path := tmp_path / "a_raw.fif", verbose="error")
    mne.write_events(tmp_path / name, np.column_stack([np.add(AT, 777), [0] * 4, CODES]), verbose="error")
    assert survey(path, kind="eeg", epoch="0:1", events=events).data.meta["start_s"].tolist() == [2, 4.5, 7, 9.5]


def test_a_counter_and_a_trigger_are_known_by_their_values(tmp_path):
    pulses = np.bincount(AT, CODES, 1200)
    raw_of(np.vstack([UV, np.arange(1200) % 256, pulses]), [*NAMES, "X1", "X2"]).save(path := tmp_path / "a_raw.fif")
    assert opened(path).channels == tuple(NAMES)
    assert survey(path, kind="eeg", epoch="0:1").data.labels.tolist() == list(map(str, CODES))


def test_a_channel_marked_bad_is_missing(tmp_path):
    (raw := raw_of()).info["bads"] = ["Cz"]
    raw.save(path := tmp_path / "a_raw.fif", verbose="error")
    assert np.isnan(survey(path, kind="eeg", window=4).data.X).all(axis=(0, 2)).tolist() == [False, True, False]


def test_the_types_of_channels(tmp_path):
    types = {"Cz": "eeg", "A17b": "eeg", "EOG left": "eeg", "F7": "eog", "Pz": "misc", "ECG": "misc", "Arm": "emg"}
    raw_of(np.resize(UV, (7, 1200)), [*types], [*types.values()]).save(path := tmp_path / "a_raw.fif", verbose="error")
    assert list(opened(path).sorts.values()) == ["eeg", "eeg", "eog", "eog", "other", "ecg", "emg"]
    assert survey(path, kind="eeg").data.columns == ("Cz", "A17b")


def test_a_worker_that_may_start_no_process(tmp_path, monkeypatch):
    monkeypatch.setitem(multiprocessing.current_process()._config, "daemon", True)
    monkeypatch.setattr(isolated, "_worker", None)
    np.testing.assert_allclose(opened(save(tmp_path / "a.set")).values, UV, atol=1e-4)


def test_a_split_fif_file_is_one_recording(tmp_path):
    values = np.random.default_rng(1).normal(size=(3, 30_000))
    raw_of(values).save(tmp_path / "a_raw.fif", split_size=1_200_000, verbose="error")
    assert len(list(tmp_path.iterdir())) > 2
    np.testing.assert_allclose(read_measurements(tmp_path).X, [values], atol=1e-5)


def test_a_file_that_lost_its_companions(tmp_path):
    save(tmp_path / "a.vhdr")
    (tmp_path / "a.eeg").rename(tmp_path / "b.eeg")
    with pytest.raises(InputError, match=r"a.vhdr names 'a.eeg', which cannot be found"):
        survey(tmp_path / "a.vhdr")
    with pytest.raises(InputError, match=r"Put its .vhdr file beside it"):
        survey(tmp_path / "b.eeg")


def test_bids_in_brainvision_with_its_physiology(tmp_path, write):
    write("dataset_description.json", "{}")
    write("task-x_events.tsv", "onset\tduration\ttrial_type\n1\t2\trest\n5\t2\tgo\n")
    about = {"SamplingFrequency": RATE, "StartTime": -1.5, "Columns": ["cardiac", "respiratory", "trigger"]}
    write("task-x_physio.json", json.dumps(about))
    for subject in ("01", "02"):
        path = save(tmp_path / f"sub-{subject}/eeg/sub-{subject}_task-x_eeg.vhdr")
        np.savetxt(physio := path.with_name(f"sub-{subject}_task-x_physio.tsv.gz"), UV.T, delimiter="\t")
    data = unfool.read(tmp_path)
    assert (data.kind, data.columns, list(data.labels)) == ("eeg", tuple(NAMES), ["rest", "go"] * 2)
    data = unfool.read(tmp_path, kind="multimodal")
    assert (data.columns, list(data.labels)) == (("cardiac", "respiratory"), ["rest", "go"] * 2)
    np.testing.assert_array_equal(opened(physio).values, UV[:2, 150:])


def test_one_recording_as_fif_and_as_gdf(public_data):
    folder = public_data / "formats/fif_gdf"
    fif, gdf = opened(folder / "ssvep_raw.fif"), opened(folder / "ssvep.gdf")
    np.testing.assert_allclose(fif.values, gdf.values * 1e6, rtol=1e-6)  # The FIF file calls the same numbers volts.
    starts = [start for start, _, code in gdf.events if code == "32779"]
    assert [start for start, *_ in fif.events] == pytest.approx(starts, abs=0.005)
    assert all(start == end for start, end, _ in gdf.events)


def test_brainvision_against_its_bytes(public_data):
    found = opened(path := public_data / "formats/brainvision/test.vhdr")
    np.testing.assert_allclose(found.values, 0.5 * np.fromfile(path.with_suffix(".eeg"), "<i2").reshape(-1, 32).T)
    assert (found.units[0], found.units[27], found.events[0]) == ("uV", "µS", (0.486, 0.486, "Stimulus/S253"))


LIBRARIES = dict.fromkeys(("vhdr", "set", "fif", "gdf"), "mne") | {"xdf": "pyxdf", "acq": "bioread", "wav": "soundfile"}
LIBRARIES |= {"0": "brukeropus", "spc": "spc_io", "spa": "spectrochempy_omnic", "sp": "specio_py310", "wdf": "wdf"}


@pytest.mark.parametrize(("ending", "module"), [*LIBRARIES.items(), ("mat", "pymatreader")])
def test_a_missing_library_gives_the_install_command(write, monkeypatch, ending, module):
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(InputError, match=r'pip install ".\[formats\]"'):
        read_measurements(write(f"a.{ending}", b"\n\n\xfe\xfe".ljust(124) + b"\0\2IM"))
