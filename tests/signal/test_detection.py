"""Beats are found in hard simulated cases and in public recordings, and bad signal becomes gaps."""

import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import signal

from unfool.data.simulate.waves import ecg_wave, ppg_wave
from unfool.errors import InputError
from unfool.signal import beat_choice, beat_intervals, beat_quality, detect_beats, qrs, traces
from unfool.signal.detection import trusted_beats

N_BEATS = 60
IRREGULAR = np.random.default_rng(0).uniform(0.35, 1.2, N_BEATS)
both_kinds = pytest.mark.parametrize(("kind", "rate"), [("ecg", 250), ("ppg", 64)])


def simulated(kind, rate, intervals=0.8, codes="N", heights=1.0, width=1.0, **options):
    """A wave and its beat times. Patterns repeat, and `width` also scales the intervals."""
    jitter = np.random.default_rng(1).normal(1, 0.02, N_BEATS)
    times = width * (0.4 + np.cumsum(np.resize(intervals, N_BEATS) * jitter))
    if kind == "ecg":
        options["codes"] = (codes * N_BEATS)[:N_BEATS]
    draw = ecg_wave if kind == "ecg" else ppg_wave
    return draw(times, times[-1] + width, rate, heights=np.resize(heights, N_BEATS), width=width, **options), times


def band_passed(x, rate, band):
    return signal.sosfiltfilt(signal.butter(3, band, "band", fs=rate, output="sos"), x)


def spans(rr_ms):
    """The start and end of each interval, in s."""
    ends = np.cumsum(np.abs(rr_ms)) / 1000
    return (ends - rr_ms / 1000)[rr_ms > 0], ends[rr_ms > 0]


def distance_to_nearest(values, others):
    return np.abs(values[:, None] - others).min(axis=1)


HEARTS = {
    "tall T waves": {"t_wave": 4},
    "tall T waves, slow": {"t_wave": 4, "intervals": 1.5},
    "bigeminy": {"intervals": [1.15, 0.45], "codes": "NV"},
    "wide low ectopics": {"intervals": [1.15, 0.45], "codes": "NV", "heights": [1, 0.5]},
    "tall ectopics": {"intervals": [1.15, 0.45], "codes": "NV", "heights": [1, 4]},
    "interpolated ectopics": {"intervals": [0.55, 1, 1, 0.48], "codes": "NNNV"},
    "atrial ectopics": {"intervals": [0.9, 0.8, 0.5], "codes": "NNA"},
    "fibrillation": {"intervals": IRREGULAR, "codes": "J", "noise": 0.03},
    "ventricular tachycardia": {"intervals": 0.33, "codes": "V"},
    "240 a minute": {"intervals": 0.25, "codes": "J"},
    "paced": {"codes": "/"},
    "left bundle branch block": {"codes": "L"},
    "right bundle branch block": {"codes": "R"},
    "pauses": {"intervals": [0.8] * 15 + [4.5]},
    "fading tenfold": {"heights": np.geomspace(1, 0.1, N_BEATS), "noise": 0.003},
    "horse": {"intervals": 1.45, "width": 1.4},
    "rabbit": {"intervals": 0.55, "width": 0.45},
    "rat": {"intervals": 0.65, "width": 0.25},
    "mouse": {"intervals": 0.65, "width": 0.15},
}


@pytest.mark.parametrize("case", HEARTS)
def test_every_r_peak_is_found_and_no_rhythm_becomes_a_gap(case):
    x, times = simulated("ecg", 1000, **HEARTS[case])
    np.testing.assert_allclose(detect_beats(x, 1000) / 1000, times, atol=0.01 * HEARTS[case].get("width", 1))
    np.testing.assert_allclose(beat_intervals(x, 1000)[1:-1], 1000 * np.diff(times), atol=12)


PULSES = {
    "tall dicrotic wave": {"dicrotic": 0.7},
    "30 a minute": {"intervals": 2.0},
    "180 a minute": {"intervals": 0.33},
    "bigeminy": {"intervals": [1.1, 0.6], "heights": [1, 0.6]},
    "mouse": {"intervals": 0.65, "width": 0.15},
}


@pytest.mark.parametrize("case", PULSES)
def test_every_pulse_is_found(case):
    x, times = simulated("ppg", 500, **PULSES[case])
    np.testing.assert_allclose(detect_beats(x, 500, "ppg") / 500, times, atol=0.03 * PULSES[case].get("width", 1))
    rr_ms = beat_intervals(x, 500, "ppg")
    # In a fast train the first and last pulses have shapes of their own, and may be left out.
    first = np.abs(times - spans(rr_ms)[0][0]).argmin()
    assert len(rr_ms) >= N_BEATS - 1
    np.testing.assert_allclose(rr_ms[1:-1], 1000 * np.diff(times)[first : first + len(rr_ms) - 2], atol=20)


@pytest.mark.parametrize("filtered", [False, True])
@pytest.mark.parametrize(("kind", "rate"), [("ecg", 100), ("ecg", 128), ("ecg", 360), ("ppg", 25), ("ppg", 128)])
def test_intervals_are_timed_between_samples(kind, rate, filtered):
    x, times = simulated(kind, rate, noise=0.003)
    if filtered:
        x = band_passed(x, rate, (0.5, 40 if kind == "ecg" else 8))
    errors_ms = beat_intervals(x, rate, kind)[1:-1] - 1000 * np.diff(times)
    assert errors_ms.std() < 0.2 * 1000 / rate  # Whole samples would give 0.41.


@both_kinds
@given(sign=st.sampled_from([1, -1]), power=st.floats(-12, 12), offset=st.floats(-1e5, 1e5))
def test_polarity_scale_and_offset_do_not_matter(kind, rate, sign, power, offset):
    x, _ = simulated(kind, rate, IRREGULAR + 0.2, "NNV", noise=0.05)
    changed = sign * 10**power * (x + offset)
    np.testing.assert_array_equal(detect_beats(changed, rate, kind), detect_beats(x, rate, kind))
    np.testing.assert_allclose(beat_intervals(changed, rate, kind), beat_intervals(x, rate, kind), atol=0.01)


def test_the_peak_does_not_flip_between_r_and_s_waves_of_one_size():
    x, times = simulated("ecg", 500, noise=0.03)
    np.testing.assert_allclose(beat_intervals(x - np.roll(x, 20), 500)[1:-1], 1000 * np.diff(times), atol=8)


def test_muscle_noise_is_filtered_harder():
    x, times = simulated("ecg", 500, codes="L")
    x += 0.9 * band_passed(np.random.default_rng(0).normal(size=len(x)), 500, (20, 100))
    np.testing.assert_allclose(detect_beats(x, 500) / 500, times, atol=0.1)


@both_kinds
@pytest.mark.parametrize("fault", ["missing", "flat", "clipped", "noise"])
def test_a_bad_stretch_becomes_a_gap_and_the_rest_stays(kind, rate, fault):
    x, times = simulated(kind, rate)
    start, stop = (20.3, 20.6) if fault == "clipped" else (20.3, 24.3)
    bad = slice(int(start * rate), int(stop * rate))
    noise = np.random.default_rng(2).normal(0, 2, len(x))[bad]
    x[bad] = {"missing": np.nan, "flat": 0.2, "clipped": x.max(), "noise": x[bad] + noise}[fault]

    rr_ms = beat_intervals(x, rate, kind)
    begins, ends = spans(rr_ms)
    assert np.abs(rr_ms).sum() == pytest.approx(1000 * len(x) / rate)
    assert rr_ms[0] < 0 and rr_ms[-1] < 0
    assert not np.any((ends > start + 0.1) & (begins < stop - 0.1))
    assert np.all(np.abs(rr_ms[rr_ms > 0] - 800) < 60) and len(ends) >= N_BEATS - 11

    beats, trusted = trusted_beats(x, rate, kind)
    assert np.isfinite(x[beats]).all()
    assert distance_to_nearest(beats[trusted] / rate, times).max() < 0.04
    assert trusted.sum() == len(ends) + np.sum(rr_ms < 0) - 1


def test_a_jolt_to_an_electrode_does_not_split_an_interval():
    x, times = simulated("ecg", 250)
    x[round(250 * (times[30] + 0.5)) :] += 3
    rr_ms = beat_intervals(x, 250)
    assert np.all(np.abs(rr_ms[rr_ms > 0] - 800) < 60) and np.sum(rr_ms > 0) >= N_BEATS - 3


def test_single_missing_samples_cost_no_beat():
    x, times = simulated("ecg", 500)
    x[::37] = np.nan
    np.testing.assert_allclose(beat_intervals(x + 100, 500)[1:-1], 1000 * np.diff(times), atol=4)


@pytest.mark.parametrize(("kind", "rate"), [("ecg", 128), ("ecg", 500), ("ppg", 64)])
@pytest.mark.parametrize("noise", ["white", "brown", "spiky", "bursts", "last bit", "hum"])
def test_noise_gives_almost_no_intervals(kind, rate, noise):
    rng = np.random.default_rng(3)
    white = rng.normal(size=120 * rate)
    x = {
        "white": white,
        "brown": white.cumsum(),
        "spiky": rng.standard_t(2, len(white)),
        "bursts": white * np.exp(rng.normal(size=480)).repeat(rate // 4),
        "last bit": 0.37 + 0.005 * np.round(0.2 * white),
        "hum": np.sin(2 * np.pi * 50 * np.arange(len(white)) / rate) + 0.1 * white,
    }[noise]
    rr_ms = beat_intervals(x, rate, kind)
    assert rr_ms[rr_ms > 0].sum() < 0.03 * 120_000


@both_kinds
@pytest.mark.parametrize("n_samples", [0, 1, 40, 130, 3000])
@pytest.mark.parametrize("value", [0.0, np.nan, np.inf])
def test_an_empty_channel_is_one_gap(kind, rate, n_samples, value):
    x = np.full(n_samples, value)
    assert detect_beats(x, rate, kind).tolist() == []
    assert beat_intervals(x, rate, kind).tolist() == ([-1000 * n_samples / rate] if n_samples else [])


def test_a_few_seconds_of_whole_numbers_are_enough():
    x = (200 * ecg_wave([0.5, 1.3], 2, 250)).astype(np.int16)
    assert detect_beats(x, 250).tolist() == [125, 325]
    np.testing.assert_allclose(beat_intervals(x.tolist(), 250), [-500, 800, -700], atol=1)


@pytest.mark.parametrize(
    ("x", "rate", "kind", "message"),
    [
        (np.zeros(999), 99, "ecg", "at least 100 Hz"),
        (np.zeros(999), 24, "ppg", "at least 25 Hz"),
        (np.zeros(999), np.nan, "ecg", "at least 100 Hz"),
        (np.zeros(999), 250, "eeg", "'ecg' or 'ppg'"),
        (np.zeros((2, 999)), 250, "ecg", "one channel"),
    ],
)
def test_bad_input_is_refused(x, rate, kind, message):
    with pytest.raises(InputError, match=message):
        detect_beats(x, rate, kind)


def test_mit_bih_beats_are_found(public_data):
    wfdb = pytest.importorskip("wfdb")
    errors = total = 0
    for path in sorted((public_data / "mitdb").glob("*.hea")):
        if path.stem == "207":  # flutter
            continue
        record, notes = (
            wfdb.read_record(str(path), layout="uniform"),
            wfdb.read_annotations(f"{path.with_suffix('.atr')}"),
        )
        lead = [channel.name for channel in record.metadata.signals].index("MLII")
        found = detect_beats(record.signals.values[:, lead], 360)
        marked = notes.sample[np.isin(notes.symbol, list("NLRAaJSVFejE"))]
        errors += np.sum(distance_to_nearest(found, marked) > 36) + np.sum(distance_to_nearest(marked, found) > 36)
        total += len(found) + len(marked)
    assert 1 - errors / total > 0.997


def test_pulse_intervals_agree_with_empatica(public_data):
    folder = public_data / "stress_predict" / "S10"
    rr_ms = beat_intervals(np.loadtxt(folder / "BVP.csv", skiprows=2), 64, "ppg")
    their_ends, theirs = np.loadtxt(folder / "IBI.csv", skiprows=1, delimiter=",").T
    apart = np.abs(their_ends[:, None] - spans(rr_ms)[1])
    shared = apart.min(axis=1) < 0.25
    assert shared.mean() > 0.6
    assert np.median(np.abs(rr_ms[rr_ms > 0][apart.argmin(axis=1)] - 1000 * theirs)[shared]) < 10


# The kernels against their definitions.


def whole_numbers(n, dtype=np.float32):
    return np.random.default_rng(n).integers(-3, 4, n).astype(dtype)


@pytest.mark.parametrize(("n", "step"), [(1, 1), (7, 3), (200, 4)])
def test_coarse_slope(n, step):
    x = whole_numbers(n, float)
    sums = x[: n // step * step].reshape(-1, step).sum(axis=1)
    np.testing.assert_array_equal(traces.coarse_slope(x, step), np.diff(sums, prepend=sums[0]))


@pytest.mark.parametrize("n", [1, 3, 5000])
def test_convolve(n):
    x, weights = whole_numbers(n), whole_numbers(9)
    np.testing.assert_array_equal(traces.convolve(x, weights), np.convolve(x, weights)[4:-4])


@pytest.mark.parametrize("n", [1, 6, 203])
def test_block_extremes_and_local_maxima(n):
    x = whole_numbers(n)
    blocks = [x[i : i + 5] for i in range(0, n, 5)]
    np.testing.assert_array_equal(beat_choice.block_extremes(x, 5), [[*map(min, blocks)], [*map(max, blocks)]])
    least = whole_numbers(len(blocks), float)
    expected = [i for i in range(1, n - 1) if x[i - 1] < x[i] >= x[i + 1] and x[i] > least[i // 5]]
    assert beat_choice.local_maxima(x, least, np.array([*map(max, blocks)]), 5).tolist() == expected


@pytest.mark.parametrize("seed", range(12))
def test_best_train_beats_every_other_subset(seed):
    rng, rules, n = np.random.default_rng(seed), qrs.RULES, min(seed, 9)
    times, usual = rng.exponential(0.5, n).cumsum(), rng.uniform(0.3, 1.2, n)
    height, evidence = rng.normal(0, 0.7, n), rng.normal(0.6, 0.8, n)

    def lost(peak, neighbour, share, span_s):
        fading = 5 * max(abs(times[peak] - times[neighbour]) / span_s - 1, 0)
        return max(evidence[peak] - 4 * (height[peak] - height[neighbour] - np.log(share) + fading), 0)

    def score(train):
        total = evidence[list(train)].sum()
        for i, j in itertools.pairwise(train):
            if times[j] - times[i] < rules.refractory_s:
                return -np.inf
            total -= lost(j, i, rules.echo_share, rules.echo_s * usual[j] ** 0.5) + lost(i, j, rules.lead_share, 0.24)
            total -= rules.rhythm_weight * min(np.log((times[j] - times[i]) / usual[j]) ** 2, 1)
        return total

    best = max((train for size in range(n + 1) for train in itertools.combinations(range(n), size)), key=score)
    assert tuple(beat_choice.best_train(times, height, evidence, usual, rules)) == best


@pytest.mark.parametrize("n_beats", [1, 2, 20])
def test_resemblance(n_beats):
    wave, starts = whole_numbers(300), np.random.default_rng(0).uniform(0, 280, n_beats)
    shapes = np.interp(starts[:, None] + np.arange(12), np.arange(300), wave)
    shapes /= np.linalg.norm(shapes, axis=1, keepdims=True)
    apart = np.abs(np.arange(n_beats)[:, None] - np.arange(n_beats))
    expected = np.max(shapes @ shapes.T, axis=1, where=(apart > 0) & (apart <= 6), initial=0)
    np.testing.assert_allclose(beat_quality.resemblance(wave, starts, 12), expected)


def test_deflections():
    slope, at = np.random.default_rng(0).normal(size=100).astype(np.float32), np.array([1, 30, 55, 98])
    wave = slope.cumsum(dtype=float)
    where, size, shift = qrs.deflections(slope, at, 5, 9)
    for j, centre in enumerate(at):
        flanks = [max(centre - 9, 0), min(centre + 9, 99)]
        near = np.arange(max(centre - 5, 0), min(centre + 5, 99) + 1)
        above = wave[near] - np.interp(near, flanks, wave[flanks])
        assert shift[j] == pytest.approx(np.ptp(wave[flanks]))
        for side, values in enumerate((above, -above)):
            assert size[side, j] == pytest.approx(max(values.max(), 0))
            assert values.max() < 1e-9 or where[side, j] == near[values.argmax()]


@pytest.mark.parametrize("blur", [0, 2])
def test_summits(blur):
    x, near, signs = np.random.default_rng(0).normal(size=60), np.array([4, 20, 41, 55]), np.array([1.0, -1, 1, -1])
    sums = np.convolve(np.pad(x, blur, mode="edge"), np.ones(2 * blur + 1), "valid")
    samples, around = traces.summits(x, near, signs, 3, blur)
    assert samples.tolist() == [
        at - 3 + np.argmax(s * sums[at - 3 : at + 4]) for at, s in zip(near, signs, strict=True)
    ]
    np.testing.assert_allclose(around, signs * sums[samples + np.array([[-1], [0], [1]])])
