"""Simulated time stamps whose true rate and gaps are known."""

import numpy as np
import pytest

from unfool.io import bookkeeping, clock, stamps

UNIX = 1.7e9


def in_packets(t, size, rng, latency=0.0, within=0.0):
    """Each packet is stamped when its last sample has been taken, and a little later."""
    packet = np.arange(len(t)) // size
    last = t[np.minimum((packet + 1) * size, len(t)) - 1]
    late = rng.exponential(latency, packet[-1] + 1)[packet] if latency else 0
    return np.maximum.accumulate(last + late + within * (np.arange(len(t)) % size))


STAMPS = {
    "exact": lambda t, rng: t,
    "ms": lambda t, rng: t.round(3),
    "hundredths": lambda t, rng: t.round(2),
    "seconds": lambda t, rng: np.floor(t + 0.37),
    "jitter": lambda t, rng: t + rng.normal(0, 0.2 * t[1], len(t)),
    "heavy jitter": lambda t, rng: t + rng.normal(0, 1.5 * t[1], len(t)),
    "packets": lambda t, rng: in_packets(t, 12, rng),
    "late packets": lambda t, rng: in_packets(t, 12, rng, 3 * t[1], 1e-5).round(3),
    "bursts": lambda t, rng: in_packets(t, 60, rng, t[1], t[1] / 30),
    "backdated packets": lambda t, rng: t + np.repeat(rng.exponential(4 * t[1], len(t)), 12)[: len(t)],
}


@pytest.mark.parametrize("rate", [50, 128, 250, 256, 400, 960, 1024])
@pytest.mark.parametrize("kind", STAMPS)
def test_rate_and_one_gap(kind, rate):
    rng, n = np.random.default_rng(rate), 60 * (rate // 2)
    t = np.arange(n) / rate
    whole = clock.timing(times := STAMPS[kind](t, rng), 1)
    assert clock.in_order(times) is None
    assert whole.rate(1) == pytest.approx(rate, rel=0.003)
    assert (len(whole.firsts), whole.places) == (0, None)
    t[(first := n // 180 * 60) :] += 20
    broken = clock.timing(STAMPS[kind](t, rng), 1)
    assert broken.rate(1) == pytest.approx(rate, rel=0.003)
    assert broken.firsts.tolist() == [first]
    assert broken.onsets[0] == pytest.approx(t[first], abs=0.01 + 5 / rate)


@pytest.mark.parametrize(("rate", "decimals"), [(100, 2), (250, 3), (256, 3), (1000, 3), (360, 6)])
def test_each_lost_sample_shows_on_an_even_clock(rate, decimals):
    kept = np.delete(np.arange(3000), [100, 731, 1500, 1501, 2600])
    found = clock.timing(UNIX + (kept / rate).round(decimals), 1)
    assert found.rate(1) == rate
    assert kept[found.firsts].tolist() == [101, 732, 1502, 2601]


def test_lost_packets_show_and_a_stall_does_not():
    t = in_packets(np.arange(6000) / 250, 20, np.random.default_rng(0), 0.004)
    t[1000:1200] = t[1199]
    found = clock.timing(np.delete(t, np.s_[3000:3040]), 1)
    assert (found.rate(1), found.firsts.tolist()) == (250, [3000])
    assert found.onsets[0] == pytest.approx(3040 / 250, abs=0.01)


@pytest.mark.parametrize(("on", "every"), [(1, 2), (0.5, 2), (2, 60)])
def test_trials_with_rests_between_them_are_no_bursts(on, every):
    found = clock.timing((np.arange(10)[:, None] * every + np.arange(0, on, 0.004)).ravel(), 1)
    assert found.rate(1) == 250
    np.testing.assert_allclose(found.onsets, np.arange(1, 10) * every)


@pytest.mark.parametrize("again", [0, 0.0031, 0.005, 1.5, -100])
def test_time_runs_on_after_a_restart(again):
    times = np.append(np.arange(500) / 100, again + np.arange(300) / 100 + 1e-5)
    assert clock.in_order(times) is None
    found = clock.timing(times, 1)
    assert (found.rate(1), found.firsts.tolist()) == (100, [500])
    assert found.onsets[0] == pytest.approx(5)


@pytest.mark.parametrize("disorder", ["reversed", "shuffled", "swapped", "blocks"])
def test_lines_are_put_in_order(disorder):
    times, lines = (np.arange(600) / 256).round(3), np.arange(600)
    swapped = lines.copy()
    swapped[[20, 21, 300, 340]] = 21, 20, 340, 300
    shuffled = np.random.default_rng(0).permutation(600)
    lines = {"reversed": lines[::-1], "shuffled": shuffled, "swapped": swapped, "blocks": np.roll(lines, 200)}[disorder]
    assert lines[clock.in_order(times[lines])].tolist() == list(range(600))


def test_overflow_and_a_wild_stamp_are_no_gaps():
    times = clock.unwrapped((60_000 + 4.0 * np.arange(40_000)) % 2**16)
    times[777] = 0
    assert clock.in_order(times) is None
    found = clock.timing(times, 1e-3)
    assert (found.rate(1e-3), len(found.firsts)) == (250, 0)


def test_any_stamps_give_a_sane_timing_or_none():
    rng = np.random.default_rng(0)
    for _ in range(400):
        steps = rng.choice([0, 1, 1.5, 2, 40, 1e6, -1, -300], rng.integers(1, 90), p=rng.dirichlet(np.full(8, 0.3)))
        times = np.cumsum(steps)
        with np.errstate(all="raise"):
            clock.in_order(times), clock.lost_samples(times), bookkeeping.role_of(times)
            found = clock.timing(times, 1, stated=rng.choice([None, 1]))
        if found:
            assert 0 < found.rate(1) < np.inf
            assert (np.diff(found.firsts, prepend=0) > 0).all()
            assert (np.diff(found.onsets, prepend=0) >= 0).all()


@pytest.mark.parametrize(
    ("cells", "seconds"),
    [
        (["2024-03-04T23:59:59.5+01:00", "", "2024-03-04T23:00:00.5Z"], [0, np.nan, 1]),
        (["23:59:59,5", "00:00:00,25"], [0, 0.75]),
        (["11:59:59 AM", "12:00:01 PM", "1:00:00 PM"], [0, 2, 3601]),
        (["31.01.2024 10:00:00", "01.02.2024 11:00:00"], [0, 90_000]),
        (["2/1/24 10:00:00", "2/2/24 10:00:00"], [0, 86_400]),
        (["0 days 23:59:59", "1 days 00:00:00.010000"], [0, 1.01]),
        (["59:59.9", "00:00.1"], [0, 0.2]),
        (["10:00:00:250", "10:00:01:000"], [0, 0.75]),
        (["Mon Mar 4 10:00:00 CET 2024", "Mon Mar 4 10:00:02 CET 2024"], [0, 2]),
        (["04-Mar-2024 10:00:00.5", "04-Mar-2024 10:00:02.0"], [0, 1.5]),
        (["Mar 4 10:00:00 2024", "Mar 4 10:00:02 2024"], [0, 2]),
    ],
)
def test_stamps_in_text(cells, seconds):
    np.testing.assert_allclose(stamps.from_text(np.array(cells, dtype=object)), seconds, atol=1e-9)


def columns(n):
    rng, i = np.random.default_rng(n), np.arange(n)
    pulses = np.where(i % (n // 5) == 7, 1 + i // (n // 5) % 2, 0)
    held = [np.array(codes)[i * 4 // n] for codes in ([0, 1, 2, 1], [1, 1, 2, 2], [10, 20, 30, 20])]
    yield from {
        "counter": [i, i + 5000, i % 256, (i + 3) % 16, i % 4, 2 * i % 256, i // 4, i // 2 % 100, 4 * i + 70, -i],
        "clock": [
            i / 250,
            9.5 + i / 9e5,
            (812.3 + i / 256).round(3),
            (i * 2.5).round(),
            UNIX + i // 50,
            1000 * UNIX + in_packets(i * 4.0, 12, rng, 3),
            (5000 + 10 * i + rng.uniform(0, 6, n)).round(),
        ],
        "trigger": [
            pulses,
            255 * (i // (n // 8) % 2),
            64 * pulses,
            255 - 7 * (i * 6 // n % 2),
            *held,
            0 * i + 2,
        ],
        None: [
            np.zeros(n),
            np.full(n, 187_500.02),
            36.5 + i / n,
            (30 + 4 * i / n).round(),
            (36 + i / n).round(1),
            (512 + np.cumsum(rng.normal(0.02, 0.1, n))).round(),
            25 + np.cumsum(np.abs(rng.normal(0, 1 / n, n))),
            np.cumsum(rng.uniform(0, 3, n)),
            np.cumsum(rng.poisson(0.3, n)),
            100 * (1 - np.exp(-3 * i / n)),
            (2 + 2 * np.sin(12 * i / n)).round(),
            (90 * np.sin(30 * i / n)).clip(0).round(),
            rng.normal(0, 0.3, n).round(),
            rng.poisson(0.7, n),
            np.repeat(rng.integers(60, 90, n), 8)[:n],
            np.abs(i % 40 - 20),
            1e-5 * rng.normal(size=n),
        ],
    }.items()


@pytest.mark.parametrize("n", [128, 1000, 20_000])
def test_only_what_no_sensor_gives_is_bookkeeping(n):
    for role, examples in columns(n):
        values = np.array(examples, dtype=float)
        assert [bookkeeping.role_of(x) for x in values] == [role] * len(values)
        assert role is None or len(bookkeeping.suspects(values)) == len(values)
