"""Which beats count as normal: by their codes where there are any, and within limits that suit the species."""

import numpy as np
import pytest

import unfool
from unfool.data import beats
from unfool.errors import InputError

# The V beats come only 12% early, which timing alone lets pass.
CODES = np.array(list("NNNNNNNVNN" * 12))
RR = np.where(CODES[1:] == "V", 700, np.where(CODES[:-1] == "V", 900, 800 + 4 * (np.arange(len(CODES) - 1) % 2)))
NORMAL = (CODES[1:] == "N") & (CODES[:-1] == "N")


def measure(data, name):
    table = unfool.features.extract(data, "hrv")
    return table.X[:, table.columns.index(name)]


def annotations(path, codes):
    """In the MIT format at 250 Hz: six bits of code, and ten of samples since the last."""
    number = np.array([{"N": 1, "L": 2, "V": 5}[code] for code in codes])
    words = np.append(number << 10 | np.append(100, RR // 4), 0)
    path.write_bytes(words.astype("<u2").tobytes())
    path.with_suffix(".hea").write_text(f"{path.stem} 0 250\n")


def read(folder, *lines, **options):
    (folder / "manifest.csv").write_text("\n".join(["file,subject,label,start_s,end_s", *lines]))
    return unfool.read(folder / "manifest.csv", **options)


@pytest.mark.parametrize("span", [",", "10.3,70"])
@pytest.mark.parametrize("window", [None, 20])
def test_beat_codes_follow_their_intervals_into_segments_and_windows(tmp_path, span, window):
    pytest.importorskip("wfdb")
    annotations(tmp_path / "a.atr", CODES)
    annotations(tmp_path / "b.atr", np.where(CODES == "N", "L", CODES))
    data = read(tmp_path, f"a.atr,A,x,{span}", f"b.atr,B,y,{span}", window=window)
    assert measure(data, "rmssd_ms") == pytest.approx(4)
    for judged in data.judged_beats():
        np.testing.assert_array_equal(judged.ectopic, np.isin(judged.rr_ms, (700, 900)))


def test_a_detector_that_calls_every_beat_normal_is_not_believed(tmp_path):
    pytest.importorskip("wfdb")
    for name in ("a.qrs", "b.atr"):
        annotations(tmp_path / name, "N" * len(CODES))
    detected, reference = read(tmp_path, "a.qrs,A,x,,", "b.atr,B,y,,").coded_normal
    assert detected is None
    assert reference.all()


def test_a_callers_codes_count_in_every_feature_set():
    data = unfool.Dataset([RR, RR], [0, 1], subjects=None, kind="rr", coded_normal=[NORMAL, None])
    coded, timed = measure(data, "rmssd_ms")
    assert (coded, timed > 50) == (pytest.approx(4), True)
    for name in ("spectrogram", "summary", "quantiles"):
        assert not np.allclose(*unfool.features.extract(data, name).X, equal_nan=True)


@pytest.mark.parametrize("codes", [[NORMAL], [NORMAL, CODES == "N"], [NORMAL, CODES[1:]], True])
def test_codes_that_do_not_fit_the_intervals_are_refused(codes):
    with pytest.raises(InputError, match="coded_normal"):
        unfool.Dataset([RR, RR], [0, 1], subjects=None, kind="rr", coded_normal=codes)


@pytest.mark.parametrize("usual", [100, 170, 260, 2100], ids=["mouse", "rat", "rabbit", "horse"])
@pytest.mark.parametrize("kind", ["rr", "peaks"])
def test_other_species_keep_their_beats(tmp_path, usual, kind):
    rr_ms = usual * (1 + 0.02 * np.random.default_rng(0).standard_normal(300))
    rr_ms[50], rr_ms[90] = 0.6 * usual, 4 * usual
    np.savetxt(tmp_path / "a.txt", rr_ms / 1000 if kind == "rr" else np.append(0, rr_ms.cumsum()))
    [judged] = read(tmp_path, "a.txt,A,x,,", kind=kind, rate=1000 if kind == "peaks" else None).judged_beats()
    assert (np.flatnonzero(judged.ectopic).tolist(), np.flatnonzero(judged.impossible).tolist()) == ([50], [90])
    assert len(judged.stretches()) == 2
    assert "correct --rate" in beats.summary([judged])


@pytest.mark.parametrize("usual", [360, 800, 1500])
def test_people_have_fixed_limits(usual):
    judged = beats.judge(np.array([249, 250, 2000, 2001, *[usual] * 20], dtype=float))
    assert judged.impossible[:4].tolist() == [True, False, False, True]
    assert "--rate" not in beats.summary([judged])
