"""Raw recordings in files: events, BIDS, sensors at several rates, splits, size, and the saved model. All simulated."""

import json
from concurrent.futures import ThreadPoolExecutor

import edfio
import mne
import numpy as np
import pandas as pd
import pytest
from support import run

import unfool
from unfool.data.simulate.waves import ecg_wave, ppg_wave
from unfool.io import read_measurements
from unfool.io.file_recording import FileRecording
from unfool.signal.channels import Channel, of_kind, sort_by_name

mne.set_log_level("ERROR")
RATE, NAMES = 100, ("Fz", "Cz", "Pz")
ONSETS, CODES = np.arange(3, 36, 4), np.resize([1, 2], 9)
QUICK = {"models": "lda", "permutations": 0, "repeats": 1}
QUICK_COMMAND = ("--models", "lda", "--permutations", "0", "--repeats", "1")


def eeg(seed, alpha=0.0, seconds=40, rate=RATE):
    x = np.random.default_rng(seed).normal(0, 20, (3, seconds * rate))
    return x + alpha * np.sin(2 * np.pi * 10 * np.arange(seconds * rate) / rate + seed)


def write_edf(path, x, rate=RATE, notes=(), names=NAMES, unit="uV", more=()):
    path.parent.mkdir(parents=True, exist_ok=True)
    signals = [
        edfio.EdfSignal(one, rate, label=name, physical_dimension=unit) for one, name in zip(x, names, strict=True)
    ]
    edfio.Edf([*signals, *more], annotations=[edfio.EdfAnnotation(*note) for note in notes] or None).write(path)
    return path


def manifest(folder, lines, header="file,subject,label"):
    (path := folder / "manifest.csv").write_text("\n".join([header, *(",".join(map(str, line)) for line in lines)]))
    return path


def alpha_study(folder, n=6, rate=lambda subject, label: RATE, spoil=lambda x, label: x):
    lines = [(f"{s}{label}.edf", s, label) for s in range(n) for label in ("open", "shut")]
    for seed, (name, subject, label) in enumerate(lines):
        own = rate(subject, label)
        write_edf(folder / name, spoil(eeg(seed, 12 * (label == "shut"), rate=own), label), own)
    return manifest(folder, lines)


def predicted(*words):
    run("predict", "out", *words, "--out", "predicted.csv")
    return pd.read_csv("predicted.csv")


def marker():
    values = np.zeros(40 * RATE)
    values[ONSETS * RATE] = values[ONSETS * RATE + 1] = CODES
    return values


@pytest.fixture
def on_disk(monkeypatch):
    def switch():
        for module in ("data.prepared", "io.layouts.manifest"):
            monkeypatch.setattr(f"unfool.{module}.IN_MEMORY_BYTES", 1000)

    return switch


@pytest.mark.parametrize(
    "source", ["notes", "trigger", "column", "text", "named", "beside", "samples", "eve", "listed"]
)
def test_events_from_anywhere_give_the_epochs_of_mne(tmp_path, source):
    x, options = eeg(0), {}
    table = pd.DataFrame({"onset": ONSETS, "code": CODES})
    path = tmp_path / ("r.csv" if source in ("column", "text", "named") else "r.edf")
    if path.suffix == ".csv":
        marks = [f"{code:.0f}" if code else "" for code in marker()] if source == "text" else marker()
        marks = [mark and f"s{mark}" for mark in marks] if source == "text" else marks
        pd.DataFrame(dict(zip(NAMES, x, strict=True)) | {"cue" if source == "named" else "Marker0": marks}).to_csv(
            path, index=False
        )
        options = {"rate": RATE} | ({"events": "cue"} if source == "named" else {})
    else:
        notes = [(onset, None, str(code)) for onset, code in zip(ONSETS.tolist(), CODES, strict=True)] * (
            source == "notes"
        )
        write_edf(path, x, notes=notes, more=[edfio.EdfSignal(marker(), RATE, label="STI 014")] * (source == "trigger"))
    if source in ("beside", "listed"):
        table.to_csv(tmp_path / ("r_events.csv" if source == "beside" else "cues.csv"), index=False)
    elif source == "samples":
        table.assign(onset=ONSETS * RATE).rename(columns={"onset": "sample"}).to_csv(
            tmp_path / "r_stim.csv", index=False
        )
        options = {"events": "_stim.csv"}
    events = np.column_stack([ONSETS * RATE, 0 * CODES, CODES])
    if source == "eve":
        mne.write_events(tmp_path / "r.eve", events)
    listed = manifest(tmp_path, [(path.name, "A", "cues.csv" * (source == "listed"))], "file,subject,events")
    ours = unfool.read(listed, kind="eeg", epoch="-0.2:0.8", band="1:30", notch="off", **options)
    recording = mne.io.RawArray(x - x.mean(axis=1, keepdims=True), mne.create_info(list(NAMES), RATE, "eeg"))
    theirs = mne.Epochs(recording.filter(1, 30), events, None, -0.2, 0.79, baseline=None)
    assert ours.columns == NAMES and [label[-1] for label in ours.labels] == [*map(str, CODES)]
    np.testing.assert_allclose(ours.X, theirs.get_data(), atol=0.01)


def test_biosemi_status_gives_its_lower_bytes(tmp_path):
    limits = (-(2**23), 2**23 - 1)
    status = edfio.BdfSignal(marker() + 0x100000, RATE, label="Status", physical_range=limits, digital_range=limits)
    edfio.Bdf([edfio.BdfSignal(eeg(0)[0], RATE, label="Cz"), status]).write(tmp_path / "r.bdf")
    data = unfool.read(tmp_path / "r.bdf", kind="eeg", epoch="0:1", classes="1=low,2.0=high", independent=True)
    assert data.labels.tolist() == [{1: "low", 2: "high"}[code] for code in CODES]


def test_classes_choose_and_join_the_labels_of_any_data(tmp_path):
    (path := tmp_path / "t.csv").write_text("subject,label,x\nA,1,.1\nA,2,.5\nB,3,.2\nB,4,.7\n")
    data = unfool.read(path, classes={1: "low", 2: "high", 3: "low"})
    assert data.labels.tolist() == ["low", "high", "low"] and "Left out 1 row not in --classes: '4'." in data.notes


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"epoch": "0:1", "classes": "7=a,8=b"}, "The codes are '1', '2'"),
        ({"epoch": "0:1", "classes": "1=a,1=b"}, "one name"),
        ({"epoch": "1"}, "START:END"),
        ({"epoch": "0:1", "events": "absent"}, "--events absent"),
        ({"epoch": "0:100"}, "Nothing was recorded"),
        ({"classes": "1=a"}, "--epoch"),
        ({"kind": "ecg", "epoch": "0:1"}, "--channels"),
        ({"kind": "rr", "band": "1:2"}, "--band is for signals"),
        ({"epoch": "0:1", "rate": 250}, "--resample"),
        ({"epoch": "0:1", "resample": 1e7}, "Lower --resample"),
        ({"epoch": "0:1", "notch": 200}, "Correct --notch"),
    ],
)
def test_bad_options_are_explained(tmp_path, options, words):
    path = write_edf(tmp_path / "r.edf", eeg(0), notes=[(5, None, "1"), (9, None, "2")])
    with pytest.raises(unfool.InputError, match=words):
        unfool.read(path, independent=True, **{"kind": "eeg"} | options)


@pytest.fixture
def bids(tmp_path):
    (tmp_path / "dataset_description.json").write_text("{}")
    (tmp_path / "participants.tsv").write_text("participant_id\tgroup\nsub-1\till\nsub-2\twell\nsub-3\tn/a\n")
    (tmp_path / "task-go_events.tsv").write_text(
        "onset\tduration\ttrial_type\tside\n5\t8\tcue\tleft\n20\t8\tcue\tright\n30\tn/a\tend\tn/a\n"
    )
    for seed, (subject, task) in enumerate((subject, task) for subject in "123" for task in ("go", "rest")):
        stem = tmp_path / f"sub-{subject}/ses-a/eeg/sub-{subject}_ses-a_task-{task}"
        write_edf(stem.with_name(f"{stem.name}_eeg.edf"), eeg(seed), names=("X1", "X2", "Cz"))
        status = "bad" if subject == "2" else "good"
        text = f"name\ttype\tunits\tstatus\nX1\tEEG\tuV\tgood\nX2\tEEG\tuV\t{status}\nCz\tMISC\tuV\tgood\n"
        stem.with_name(f"{stem.name}_channels.tsv").write_text(text)
    write_edf(tmp_path / "derivatives/sub-1/eeg/sub-1_task-go_eeg.edf", eeg(9))
    return tmp_path


def test_a_bids_label_is_an_entity_a_participants_column_or_an_events_column(bids):
    by_task = unfool.read(bids, label="task")
    assert (by_task.kind, by_task.columns, by_task.labels.tolist()) == ("eeg", ("X1", "X2"), ["go", "rest"] * 3)
    assert np.isnan(by_task.X).all(axis=2).tolist() == [[False, subject == "sub-2"] for subject in by_task.subjects]
    assert set(by_task.meta["session"]) == {"a"}
    assert unfool.read(bids, label="group").labels.tolist() == ["ill", "ill", "well", "well"]
    assert unfool.read(bids, label="side", epoch="0:1").labels.tolist() == ["left", "right"] * 3
    assert unfool.read(bids, label="side", window=4).labels.tolist() == ["left", "left", "right", "right"] * 3
    assert unfool.read(bids, epoch="0:1").labels.tolist() == ["cue", "cue", "end"] * 3
    with pytest.raises(unfool.InputError, match=r"'task', 'group', 'trial_type', 'side'"):
        unfool.read(bids, label="mood")
    (bids / "task-go_events.tsv").write_text("onset\tdelay\n" + "".join(f"{2 * n}\t0.{31 + n}\n" for n in range(12)))
    assert unfool.read(bids, label="delay", epoch="0:1").outcome == "number"


def test_each_empatica_sensor_keeps_its_time_and_gets_its_own_features(tmp_path):
    (folder := tmp_path / "A").mkdir()
    rng = np.random.default_rng(0)
    sensors = {
        "ACC": (0, 32, rng.normal(size=(130 * 32, 3))),
        "BVP": (0, 64, ppg_wave(np.arange(0.5, 130, 0.75), 130, 64)),
        "EDA": (0, 4, 2 + np.arange(130 * 4) / 400),
        "HR": (10, 1, 10.0 + np.arange(120)),
        "TEMP": (0, 4, np.full(130 * 4, 33.0)),
    }
    for name, (delay, rate, values) in sensors.items():
        values = values.reshape(len(values), -1)
        np.savetxt(
            folder / f"{name}.csv",
            np.vstack([np.outer([1.6e9 + delay, rate], np.ones(values.shape[1])), values]),
            "%f",
            ", ",
        )
    data = unfool.read(manifest(tmp_path, [("A", "A", "rest")]), window=60)
    features = unfool.features.extract(data, "sensors")
    second = dict(zip(features.columns, features.X[1], strict=True))
    assert {name.split()[0] for name in features.columns} == set(sensors)
    assert second["BVP mean_nn_ms"] == pytest.approx(750, abs=1)
    assert (second["HR mean"], second["HR slope"], second["TEMP mean"]) == pytest.approx((89.5, 1, 33))
    assert np.isnan(data.X[0, data.columns.index("HR"), : 10 * 64]).all()


def test_rates_are_brought_to_one_and_checked_as_a_confound(tmp_path):
    data = unfool.read(
        alpha_study(tmp_path, rate=lambda _, label: 250 if label == "shut" else 100), kind="eeg", window=4
    )
    assert data.rate == 100 and data.X.shape == (120, 3, 400)
    conclusion = unfool.evaluate(data, features="bands", **QUICK).conclusion
    assert conclusion.kind == "explained" and "sampling_rate" in conclusion.sentence


def test_rejections_are_counted_and_checked_as_a_proxy(tmp_path):
    def spoil(x, label):
        x[0, 500:1500] *= label == "open"
        return x

    result = unfool.evaluate(
        unfool.read(alpha_study(tmp_path, spoil=spoil), kind="eeg", window=4), features="bands", **QUICK
    )
    assert "Rejected 18 of 120 windows as flat, clipped, wild or missing: 0 of 60 'open'; 18 of 60 'shut'." in str(
        result
    )
    messages = [one.message for one in result.findings if one.evidence.get("proxy") == "rejections"]
    assert len(messages) == 2 and result.conclusion.kind == "explained"
    assert "band-pass 0.5-45 Hz" in unfool.audit.methods_paragraph(result)


def test_a_manifests_stretches_are_filtered_apart(tmp_path):
    x = eeg(0)
    lines = [("r.edf", "A", "a", 0, 20), ("r.edf", "B", "b", 20, 40)]
    path, found = manifest(tmp_path, lines, "file,subject,label,start_s,end_s"), []
    for gain in (1, 0.2):
        x[:, 2001:] *= gain
        x[:, 0], x[:, 1] = 200, -200  # The same range gives the same rounding.
        write_edf(tmp_path / "r.edf", x)
        found.append(unfool.read(path, kind="eeg", window=4).X)
    np.testing.assert_array_equal(found[0][:5], found[1][:5])


@pytest.mark.parametrize("question", [{"later": "start_s"}, {"new": "half"}])
def test_no_filter_joins_a_tested_row_to_the_other_side(tmp_path, question):
    notes = [(2.0 * i, 2.0, "ab"[i % 2]) for i in range(100)]
    lines = [(write_edf(tmp_path / f"{s}.edf", eeg(s, seconds=200), notes=notes).name, s) for s in range(4)]
    data = unfool.read(manifest(tmp_path, lines, "file,subject"), kind="eeg", window=2)
    data = data.changed(meta=data.meta.assign(half=data.meta["start_s"] >= 100))
    result = unfool.evaluate(data, features="bands", **question, **QUICK)
    start, end, subject = result.data.places["start_s"], result.data.places["end_s"], result.data.subjects
    for split in result.question.splits(result.fold):
        train, test = split.train, split.tests[0]
        apart = np.maximum(start[test, None] - end[train], start[train] - end[test, None])
        assert apart[subject[test, None] == subject[train]].min() >= data.preparation.reach


def test_the_neighbours_of_a_window_do_not_depend_on_the_labels(tmp_path):
    write_edf(tmp_path / "r.edf", eeg(0, seconds=300))
    header = "file,subject,label,start_s,end_s"
    one, other = (
        unfool.read(
            manifest(tmp_path, [("r.edf", "A", "a", 0, at), ("r.edf", "A", "b", at, 300)], header),
            kind="eeg",
            window=30,
        )
        for at in (60, 210)
    )
    np.testing.assert_array_equal(one.context, other.context)
    own = unfool.features.Bands()(one).reshape(10, 3, 5).mean(axis=1)
    np.testing.assert_allclose(unfool.features.Context()(one)[1:, :5], own[:-1], atol=0.02)


def test_a_model_of_annotated_stages_answers_for_each_window(tmp_path):
    notes = [(0, 20, "open"), (20, 20, "shut")]
    for seed in range(6):
        write_edf(tmp_path / f"{seed}.edf", np.hstack([eeg(seed, 0, 20), eeg(seed + 9, 15, 20)]), notes=notes)
    path = manifest(tmp_path, [(f"{seed}.edf", seed) for seed in range(5)], "file,subject")
    printed = run("evaluate", path, "--kind", "eeg", "--window", 4, *QUICK_COMMAND, "--out", "out")
    assert "Per recording" not in printed
    assert predicted(tmp_path / "5.edf")["prediction"].tolist() == ["open"] * 5 + ["shut"] * 5


def test_the_saved_model_reads_a_raw_file_in_other_units_rate_and_order(tmp_path):
    run(
        "evaluate",
        alpha_study(tmp_path),
        "--kind",
        "eeg",
        "--window",
        4,
        "--reference",
        "Fz",
        "--band",
        "2:20",
        *QUICK_COMMAND,
        "--out",
        "out",
    )
    new = [eeg(50 + alpha, alpha, rate=200) for alpha in (0, 12)]
    for x in new:
        x[:] = (x - x.mean()) * [[0], [1], [1]] * 2 + np.random.default_rng(0).normal(0, 1, x.shape)
    for number, x in enumerate(new):
        write_edf(tmp_path / f"new/{number}.edf", x[::-1] / 1000, 200, names=NAMES[::-1], unit="mV")
    model = unfool.load("out")
    by_command = predicted(tmp_path / "new")
    arrays = unfool.Dataset(new, [0, 0], subjects=None, kind="eeg", rate=200, columns=NAMES)
    read = unfool.read(manifest(tmp_path, [("new/0.edf", 0, 0), ("new/1.edf", 1, 0)]), kind="eeg")
    for table in (model.table(arrays), model.table(read)):
        pd.testing.assert_frame_equal(table, by_command.assign(reason="")[table.columns], atol=1e-2, check_dtype=False)
    assert len(predicted(tmp_path / "new", "--per-window")) == 20
    assert model.preparation.filters[1].band == (2, 20) and model.columns == ("Cz", "Pz")


def test_a_rate_too_low_for_the_band_and_mixed_units_are_refused(tmp_path):
    data = unfool.read(alpha_study(tmp_path, 2, rate=lambda *_: 200), kind="eeg", window=4)
    for rate in (200, 125):
        read_measurements(write_edf(tmp_path / "new.edf", eeg(0, rate=rate), rate), preparation=data.preparation)
    (tmp_path / "test.csv").write_text(f"file,subject,label\n{write_edf(tmp_path / 'new.edf', eeg(0)).name},9,open\n")
    with pytest.raises(unfool.InputError, match=r"new.edf has 'Fz' at 100 Hz.*--resample 100"):
        unfool.read(tmp_path / "test.csv", preparation=data.preparation)
    write_edf(tmp_path / "1open.edf", eeg(5, rate=200) / 1000, 200, unit="")
    with pytest.raises(unfool.InputError, match=r"times as large as that of 1open.edf"):
        unfool.read(tmp_path / "manifest.csv", kind="eeg", window=4)


def test_epochs_are_never_pooled_by_their_labels(tmp_path):
    notes = [(float(at), 0, str(code)) for at, code in zip(ONSETS, np.sort(CODES), strict=True)]
    lines = [(write_edf(tmp_path / f"{seed}.edf", eeg(seed), notes=notes).name, seed) for seed in range(5)]
    data = unfool.read(manifest(tmp_path, lines, "file,subject"), kind="eeg", epoch="0:1")
    table = unfool.Dataset(data.X[:, 0, :3], np.resize(CODES, 45), subjects=data.subjects, recordings=data.recordings)
    for rows, features in ((data, "bands"), (table, "raw")):
        assert unfool.evaluate(rows, features=features, **QUICK).levels == ["row"]
        with pytest.raises(unfool.InputError, match="labels change within recordings"):
            unfool.evaluate(rows, level="recording", **QUICK)


def test_a_score_per_recording_that_comes_of_length_is_flagged():
    rng, seconds = np.random.default_rng(1), np.resize([2, 30], 160)
    X = [rng.normal(size=(4, 20 * length)) for length in seconds]
    data = unfool.Dataset(X, seconds, subjects=np.arange(160) // 8, kind="signal", rate=20).windows(2)
    result = unfool.evaluate(data, features="summary", level="recording", **QUICK)
    flagged = [one.evidence for one in result.findings if one.evidence.get("proxy") == "length"]
    assert result.above_chance and not result.at("row").above_chance
    assert [one["explains"] for one in flagged] == [True]


def test_a_dense_cap_is_all_eeg_and_force_is_no_emg():
    cap = [Channel(name, sort_by_name(name)) for name in ("A1", "A2", "B1", "C3", "D32", "EXG1", "Erg1")]
    assert [one.name for one in of_kind(cap, "eeg")] == ["A1", "A2", "B1", "C3", "D32"]
    rig = [Channel(name, sort_by_name(name)) for name in ("EMG1", "Force", "Angle", "Torque")]
    assert [one.name for one in of_kind(rig, "emg")] == ["EMG1"]


def test_a_model_of_beats_finds_them_in_a_file_without_annotations(tmp_path):
    def record(seed):
        rng = np.random.default_rng(seed)
        codes = rng.choice(["N", "V"], 70, p=[0.8, 0.2])
        times = 1 + np.cumsum(np.where(codes == "V", 0.55, 0.85) + rng.normal(0, 0.02, 70))
        return ecg_wave(times, 65, 250, codes, seed=seed)[None], times, codes

    for seed in range(4):
        x, times, codes = record(seed)
        write_edf(
            tmp_path / f"{seed}.edf", x, 250, [(t, None, c) for t, c in zip(times, codes, strict=True)], ["MLII"], "mV"
        )
    path = manifest(tmp_path, [(f"{seed}.edf", seed) for seed in range(4)], "file,subject")
    run("evaluate", path, "--kind", "ecg", "--epoch=-0.25:0.45", "--features", "beat", *QUICK_COMMAND, "--out", "out")
    x, times, codes = record(9)
    table = predicted(write_edf(tmp_path / "new.edf", x, 250, (), ["II"], "mV"))
    np.testing.assert_allclose(table["start_s"] + 0.25, times, atol=0.03)
    assert np.mean(table["prediction"] == codes) > 0.95
    with pytest.raises(unfool.InputError, match=r"preparation=model\.preparation"):
        unfool.load("out").predict([x[:, :175]])


def test_raw_arrays_are_prepared_by_evaluate_with_what_describes_each_row():
    X = [eeg(seed, 15 * (seed % 2), seconds=4) for seed in range(24)]
    X[3][:, 100:] = 0
    data = unfool.Dataset(X, np.arange(24) % 2, subjects=np.arange(24) // 4, kind="eeg", rate=RATE)
    result = unfool.evaluate(data, "lda", "bands", 0, folds=np.arange(24) // 8, confound=np.arange(24) // 12)
    assert result.n_rows == 23 and result.score > 0.9
    assert result.model.predict([eeg(90, 0, 4), eeg(91, 15, 4)]).tolist() == [0, 1]


def test_rows_on_disk_give_the_same_answer_and_a_rerun_reads_no_samples(tmp_path, on_disk, monkeypatch):
    path = alpha_study(tmp_path)
    (tmp_path / "1open.edf").write_bytes((tmp_path / "0open.edf").read_bytes())
    held = unfool.read(path, kind="eeg", window=4)
    on_disk()
    opened, signal = [], FileRecording.signal
    monkeypatch.setattr(
        FileRecording, "signal", lambda self, channels: opened.append(self.name) or signal(self, channels)
    )

    def evaluated():
        opened.clear()
        with ThreadPoolExecutor(2) as threads:
            data = unfool.read(path, kind="eeg", window=4, cache=tmp_path / "kept", executor=threads)
        return data, unfool.evaluate(data, features="bands", **QUICK)

    data, result = evaluated()
    assert data.on_disk and data.X.shape == held.X.shape and len(set(opened)) == 12
    np.testing.assert_array_equal(np.asarray(data.X), held.X)
    np.testing.assert_array_equal(data.select(["Pz"]).X[7], held.X[7, 2:])
    np.testing.assert_allclose(result.held_out, unfool.evaluate(held, features="bands", **QUICK).held_out)
    assert [one.evidence["exact"] for one in result.findings if one.id == "duplicates"] == [10]
    monkeypatch.setattr("unfool.study.signal_view", lambda *_: None)  # The report reads a few files for its pictures.
    np.testing.assert_array_equal(evaluated()[1].held_out, result.held_out)
    assert opened == []
    write_edf(tmp_path / "2shut.edf", eeg(77))
    with pytest.raises(unfool.InputError, match="has changed"):
        np.asarray(data.X)
    evaluated()
    assert opened == ["2shut.edf"] * 2


def test_a_large_plain_signal_stays_on_disk_unfiltered(tmp_path, on_disk):
    held = unfool.read(path := alpha_study(tmp_path, 3), window=4)
    on_disk()
    large = unfool.read(path, window=4)
    assert (large.kind, large.on_disk) == ("signal", True)
    np.testing.assert_array_equal(np.asarray(large.X), held.X)
    run("evaluate", path, "--window", 4, "--permutations", 0, "--repeats", 1, "--out", "out")
    assert len(predicted(tmp_path / "0shut.edf")) == 1


def test_what_cannot_fit_is_refused_before_any_sample_is_read(tmp_path, monkeypatch):
    path = alpha_study(tmp_path, 2)
    monkeypatch.delattr(FileRecording, "signal")
    for n_bytes, window, words in ((300_000, 4, "Preparing 0open.edf"), (1_000_000, 0.1, "A study of 1,600 rows")):
        monkeypatch.setattr("unfool.memory.memory", lambda n_bytes=n_bytes: n_bytes)
        with pytest.raises(unfool.InputError, match=words):
            unfool.read(path, kind="eeg", window=window)


def test_long_uncut_recordings_get_advice(tmp_path):
    path = manifest(tmp_path, [(write_edf(tmp_path / "r.edf", eeg(0, seconds=1200)).name, "A", "a")])
    assert "--window" in " ".join(json.loads(run("inspect", path, "--json"))["guesses"])
    assert "--window" not in " ".join(unfool.read(path).windows(30).notes)


def test_a_lockbox_holds_whatever_the_preparation(tmp_path):
    path = alpha_study(tmp_path, 8)
    run("lock", path, "--subjects", "0,1", "--out", "out")
    options = "--kind", "eeg", "--window", 4, "--classes", "open=a,shut=b", "--features", "bands"
    assert "from 6 subjects" in run("evaluate", path, *options, *QUICK_COMMAND, "--out", "out")
    assert "Lockbox test 1" in run("test", "--out", "out")
