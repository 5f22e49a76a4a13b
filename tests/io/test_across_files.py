"""The channels of a study whose simulated files do not all look alike."""

import json

import numpy as np
import pandas as pd
import pytest

import unfool
from unfool.io.reading import read_measurements

N = 600
X = np.random.default_rng(0).normal(size=N).round(3)
PULSES = np.where(np.arange(N) % 100 == 50, 1, 0)


@pytest.fixture
def study(write):
    def study(*second_columns, header=True):
        for j, other in enumerate(second_columns):
            write(f"{j}.csv", pd.DataFrame({"x": X, "other": other, "y": -X}).to_csv(index=False, header=header))
        lines = (f"{j}.csv,s{j},c{j % 2},here\n" for j in range(len(second_columns)))
        return write("manifest.csv", "file,subject,label,site\n" + "".join(lines))

    return study


@pytest.mark.parametrize("options", [{}, {"kind": "emg"}])
@pytest.mark.parametrize("header", [True, False])
def test_a_trigger_that_never_fires_in_one_file_is_no_channel_there(study, header, options):
    data = unfool.read(study(0 * PULSES, PULSES, 0 * PULSES, header=header), rate=200, **options)
    assert data.columns == (("x", "y") if header else ("column 1", "column 3"))


def test_a_lead_that_looks_like_a_trigger_in_one_file_stays(study):
    data = unfool.read(study(PULSES, 2 * X, 3 * X), rate=200)
    assert data.columns == ("x", "other", "y")
    np.testing.assert_array_equal(data.X[0, 1], PULSES)


def test_a_trained_channel_is_read_however_it_looks(study):
    preparation = unfool.read(study(X, 2 * X), rate=200, kind="emg").preparation
    assert read_measurements(study(PULSES), rate=200, preparation=preparation).columns == ("x", "other", "y")


def test_ignore_reaches_the_files(study):
    assert unfool.read(study(X, X), ignore="Other,site").columns == ("x", "y")
    with pytest.raises(unfool.InputError, match=r"'otter', which is no column .* has 'x', 'other', 'y'"):
        unfool.read(study(X, X), ignore="otter")


def test_a_devices_file_is_one_recording_of_the_sensor_that_it_names(write):
    about = json.dumps({"a": {"column": ["nSeq", "A1", "A2"], "sensor": ["EMG", "EDA"], "sampling rate": 1000}})
    lines = "".join(f"{i % 16}\t{x}\t{-x}\n" for i, x in enumerate(X))
    path = write("a.txt", f"# OpenSignals Text File Format\n# {about}\n# EndOfHeader\n{lines}")
    assert read_measurements(path).X.shape == (1, 2, N)
    assert read_measurements(path, kind="emg").columns == ("A1",)
