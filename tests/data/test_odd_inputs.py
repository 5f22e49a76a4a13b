"""Inputs that are rare but legal."""

from datetime import date

import numpy as np
import pytest
from matplotlib.figure import Figure

from unfool.data.dataset import Dataset
from unfool.data.spelling import with_namesakes
from unfool.io import read
from unfool.io.timeline import read_timed
from unfool.plots.overview import recordings


@pytest.fixture
def ticking(tmp_path):
    """100 samples on a clock of unknown unit, with 50 missing in the middle."""
    lines = [f"{7 * i},{i}.5" for i in (*range(50), *range(100, 150))]
    (path := tmp_path / "a.csv").write_text("\n".join(["time,x", *lines]))
    return path


def test_the_given_rate_places_a_segment_after_a_gap(ticking):
    (manifest := ticking.with_name("manifest.csv")).write_text("file,subject,label,start_s,end_s\na.csv,s,rest,11,12\n")
    data = read(manifest, kind="signal", rate=10)
    np.testing.assert_array_equal(data.X, [[np.arange(110, 120) + 0.5]])


def test_the_given_rate_times_the_samples_after_a_gap(ticking):
    _, times = read_timed(ticking, kind="signal", rate=10)
    np.testing.assert_allclose(times, np.r_[:50, 100:151] / 10)


def test_flags_of_a_ts_file_may_have_capitals(tmp_path):
    (path := tmp_path / "a.ts").write_text("@targetLabel False\n@classLabel True a b\n@data\n1,2,3:a\n3,2,1:b\n")
    assert read(path).labels.tolist() == ["a", "b"]


def test_subjects_need_not_be_text_or_numbers():
    data = Dataset(np.eye(2), ["a", "b"], subjects=[date(2020, 1, 1), date(2020, 1, 2)])
    assert with_namesakes(data.subjects) is None


def test_a_gap_between_beats_is_drawn_as_a_gap():
    data = Dataset([[800, 900, -5000, 1000]], ["a"], subjects=None, kind="rr")
    [line] = recordings(data, Figure().add_subplot()).lines
    np.testing.assert_allclose(line.get_xydata().T, [[0.8, 1.7, 6.7, 7.7], [800, 900, np.nan, 1000]])
