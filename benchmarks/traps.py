"""Simulated designs that mislead, and clean ones that resemble them. `calibration.py --traps` runs them.

Each function takes a random generator. Tables go through a file, as a user's would.
"""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import unfool

NO_EFFECT, REAL_EFFECT, CLEAN = {}, {}, {}


def among(kind):
    return lambda make: kind.setdefault(make.__name__.replace("_", "-"), make)


def table(X, labels, subjects=None, order=None, **columns):
    frame = pd.DataFrame(X).round(4).add_prefix("marker_").assign(label=np.where(labels, "case", "control"), **columns)
    frame["subject"] = [f"S{number:03d}" for number in (range(len(frame)) if subjects is None else subjects)]
    with tempfile.TemporaryDirectory() as folder:
        frame.iloc[slice(None) if order is None else order].to_csv(path := Path(folder) / "study.csv", index=False)
        return unfool.read(path).changed(source=None)


def clustered(group, correlation, rng, width=12):
    shared = rng.standard_normal((group.max() + 1, width))[group]
    return correlation**0.5 * shared + (1 - correlation) ** 0.5 * rng.standard_normal((len(group), width))


def codes(stem, numbers):
    return [f"{stem}{number}" for number in numbers]


def aligned(labels, share, rng):
    return np.where(rng.random(len(labels)) < share, labels, 1 - labels)


@among(NO_EFFECT)
def cages(rng):
    cage = np.repeat(np.arange(12), 5)
    return table(rng.standard_normal((60, 12)), cage % 2, cage=codes("c", cage))


@among(NO_EFFECT)
def cages_as_shuffled_numbers(rng):
    cage = np.repeat(np.arange(14), rng.integers(3, 7, 14))
    return table(clustered(cage, 0.3, rng), cage < 7, order=rng.permutation(len(cage)), box=cage + 1)


@among(NO_EFFECT)
def cages_numbered_in_each_arm(rng):
    cage = np.repeat(np.arange(12), 5)
    return table(clustered(cage, 0.6, rng), cage // 6, cage=cage % 6 + 1)


@among(NO_EFFECT)
def cages_numbered_in_each_room(rng):
    cage = np.repeat(np.arange(12), 5)
    return table(clustered(cage, 0.6, rng), cage % 2, room=codes("R", cage // 3), cage=cage % 3 + 1)


@among(NO_EFFECT)
def batches(rng):
    batch = np.repeat(np.arange(8), 8)
    return table(clustered(batch, 0.3, rng), batch % 2, batch=batch + 1)


@among(NO_EFFECT)
def two_batches(rng):
    batch = np.repeat([0, 1], 25)
    return table(clustered(batch, 0.3, rng), batch, Lauf=codes("L", batch))


@among(NO_EFFECT)
def twins(rng):
    family = np.repeat(np.arange(40), 2)
    return table(clustered(family, 0.7, rng), family % 2, family_id=family + 1)


@among(NO_EFFECT)
def partly_alike_families(rng):
    family = np.repeat(np.arange(30), rng.integers(2, 5, 30))
    labels = aligned(family % 2, 0.9, rng)
    return table(clustered(family, 0.6, rng), labels, order=rng.permutation(len(family)), kin=codes("K", family))


@among(NO_EFFECT)
def matched_pairs(rng):
    pair = np.repeat(np.arange(30), 2)
    return table(clustered(pair, 0.7, rng), np.arange(60) % 2, pair_id=pair + 1)


@among(NO_EFFECT)
def site(rng):
    labels = np.arange(80) % 2
    return table(rng.standard_normal((80, 10)), labels, site=codes("H", aligned(labels, 0.85, rng)))


@among(NO_EFFECT)
def site_in_the_markers(rng):
    labels = np.arange(80) % 2
    place = aligned(labels, 0.85, rng)
    return table(rng.standard_normal((80, 10)) + place[:, None], labels, Zentrum=np.where(place, "Kiel", "Ulm"))


@among(NO_EFFECT)
def site_as_a_number_with_gaps(rng):
    labels = np.arange(80) % 2
    place = aligned(labels, 0.85, rng)
    X, known = rng.standard_normal((80, 10)) + place[:, None], np.where(rng.random(80) < 0.06, np.nan, 3 + 4 * place)
    return unfool.Dataset(X, labels, subjects=np.arange(80), meta={"ort": known})


@among(NO_EFFECT)
def site_under_a_strange_name(rng):
    labels = np.arange(80) % 2
    return table(rng.standard_normal((80, 10)), labels, origin=np.where(aligned(labels, 0.85, rng), "north", "south"))


@among(NO_EFFECT)
def subjects_under_three_names(rng):
    person = np.repeat(np.arange(24), 3)
    return table(clustered(person, 0.9995, rng), person % 2)


@among(NO_EFFECT)
def trimmed_copies(rng):
    beats = [(rng.uniform(650, 1000) + rng.uniform(15, 50) * rng.standard_normal(200)).round() for _ in range(20)]
    return unfool.Dataset(beats + [one[30:] for one in beats], np.arange(40) % 2, subjects=np.arange(40), kind="rr")


@among(NO_EFFECT)
def shifted_and_rescaled_copies(rng):
    signals = rng.standard_normal((20, 2, 260)).cumsum(axis=2) * rng.lognormal(0, 0.5, (20, 2, 1))
    X = np.concatenate([signals[..., :200], 1.1 * signals[..., 60:] + 0.5])
    return unfool.Dataset(X, np.arange(40) % 2, subjects=np.arange(40), rate=50)


@among(NO_EFFECT)
def trimmed_copies_with_noise(rng):
    signals = [rng.uniform(1, 3) * (rng.uniform(-3, 3) + rng.standard_normal(300)) for _ in range(20)]
    copies = [one[40:] + 0.1 * one.std() * rng.standard_normal(260) for one in signals]
    return unfool.Dataset(signals + copies, np.arange(40) % 2, subjects=np.arange(40), rate=50)


def oversampled(rng, width, digits):
    X, rare = rng.standard_normal((80, width)), rng.standard_normal((16, width))
    nearest = np.linalg.norm(rare[:, None] - rare, axis=2).argsort(axis=1)[:, 1:6]
    first = rng.integers(16, size=64)
    made = rare[first] + rng.random((64, 1)) * (rare[nearest[first, rng.integers(5, size=64)]] - rare[first])
    return table(np.vstack([X, rare, made]).round(digits), np.arange(160) >= 80, order=rng.permutation(160))


@among(NO_EFFECT)
def smote(rng):
    return oversampled(rng, 12, 4)


@among(NO_EFFECT)
def smote_wide_and_rounded(rng):
    return oversampled(rng, 100, 2)


@among(NO_EFFECT)
def smote_in_whole_numbers(rng):
    return oversampled(rng, 20, 1)


@among(NO_EFFECT)
def smote_in_three_columns(rng):
    return oversampled(rng, 3, 4)


@among(NO_EFFECT)
def smote_narrow_and_coarse(rng):
    return oversampled(rng, 8, 1)


@among(NO_EFFECT)
def short_stretches(rng):
    labels = np.arange(64) % 2
    lengths = np.where(labels & (np.arange(64) // 8 < 6), 30, 100)
    X = [rng.standard_normal(n) for n in lengths]
    return unfool.Dataset(X, labels, subjects=np.arange(64) // 2 % 8, rate=50).windows(2)


@among(NO_EFFECT)
def lengths(rng):
    labels = np.arange(40) % 2
    X = [rng.standard_normal(n) for n in rng.integers(80, 120, 40) * (1 + 2 * labels)]
    return unfool.Dataset(X, labels, subjects=np.arange(40), rate=50)


@among(NO_EFFECT)
def padded_lengths(rng):
    data = lengths(rng)
    return data.changed(X=np.array([np.pad(one, ((0, 0), (0, 360 - one.shape[1]))) for one in data.X]))


@among(NO_EFFECT)
def missingness(rng):
    labels, X = np.arange(80) % 2, rng.standard_normal((80, 10))
    X[:, :4][rng.random((80, 4)) < np.where(labels, 0.1, 0.7)[:, None]] = np.nan
    return table(X, labels)


@among(NO_EFFECT)
def missingness_as_a_number(rng):
    data = missingness(rng)
    return data.changed(X=np.nan_to_num(data.X, nan=-999))


def drifting(rng, **name):
    subject, place = np.divmod(np.arange(144), 12)
    X = clustered(subject, 0.3, rng, 8) + 0.15 * place[:, None] * rng.standard_normal(8)
    return table(X, place >= 6, subject, **{key: make(place) for key, make in name.items()})


@among(NO_EFFECT)
def rest_comes_first(rng):
    return drifting(rng, time=lambda place: 30 * place)


@among(NO_EFFECT)
def clock_under_a_strange_name(rng):
    return drifting(rng, verlauf=lambda place: 30 * place + rng.random(len(place)))


@among(NO_EFFECT)
def patients_enrolled_first(rng):
    day = np.sort(rng.integers(0, 600, 60))
    dates = (pd.Timestamp("2020-01-01") + pd.to_timedelta(day, "D")).strftime("%d.%m.%Y")
    X = rng.standard_normal((60, 8)) + day[:, None] / 200 * rng.standard_normal(8)
    return table(X, np.arange(60) < 30, order=rng.permutation(60), seen=dates)


@among(NO_EFFECT)
def year_of_collection(rng):
    labels = np.arange(80) % 2
    return table(rng.standard_normal((80, 8)), labels, sampled=rng.integers(2008, 2015, 80) + 6 * labels)


@among(NO_EFFECT)
def clock_as_a_channel(rng):
    clock = 1e5 * np.arange(30)[:, None, None] + np.arange(120) / 50
    X = np.hstack([clock, rng.standard_normal((30, 2, 120))])
    return unfool.Dataset(X, np.arange(30) < 15, subjects=np.arange(30), rate=50, columns=["stamps", "C3", "C4"])


@among(REAL_EFFECT)
def too_high_or_too_low(rng):
    labels, X = np.arange(80) % 2, rng.standard_normal((80, 40))
    X[:, 0] += 3.5 * labels * rng.choice([-1, 1], 80)
    return table(X, labels)


@among(REAL_EFFECT)
def two_skewed_markers(rng):
    labels, X = np.arange(80) % 2, rng.standard_normal((80, 100))
    X[:, :2] += 2 * labels[:, None]
    return table(np.exp(1.5 * X), labels)


@among(REAL_EFFECT)
def interaction(rng):
    X = rng.standard_normal((120, 12))
    X[:, :2] += 1.5 * (signs := rng.choice([-1, 1], (120, 2)))
    return table(X, signs[:, 0] == signs[:, 1])


def shifted(labels, rng, width=10):
    return rng.standard_normal((len(labels), width)) + 0.7 * labels[:, None]


@among(CLEAN)
def traits(rng):
    labels = np.arange(80) % 2
    pain = rng.choice(["typical", "atypical", "none", "other"], 80)
    sex, age = np.where(aligned(labels, 0.65, rng), "male", "female"), rng.integers(40, 75, 80) + 4 * labels
    return table(shifted(labels, rng), labels, sex=sex, chest_pain=pain, age=age, grade=rng.integers(1, 6, 80))


@among(CLEAN)
def balanced_sites_and_random_gaps(rng):
    labels = np.arange(80) % 2
    X = np.where(rng.random((80, 10)) < 0.08, np.nan, shifted(labels, rng))
    return table(X, labels, site=codes("H", rng.integers(0, 3, 80)))


@among(CLEAN)
def varied_order(rng):
    subject, place = np.divmod(np.arange(96), 8)
    labels = (place // 4 + subject) % 2
    return table(shifted(labels, rng) + clustered(subject, 1, rng, 10) / 2, labels, subject, time=60 * place)


@among(CLEAN)
def a_marker_that_rises(rng):
    subject, visit = np.divmod(np.arange(90), 3)
    weight = 20 + rng.normal(0, 1.5, 30)[subject] + 3 * (subject % 2) + 3 * visit + rng.uniform(0, 2, 90)
    return table(rng.standard_normal((90, 4)), subject % 2, subject, weight=weight)


@among(CLEAN)
def patients_with_their_drug(rng):
    labels = np.arange(60) % 2
    notes = np.where(labels, rng.choice(["levodopa", "ropinirole"], 60), "none")
    return unfool.Dataset(shifted(labels, rng), labels, subjects=np.arange(60), meta={"notes": notes})


@among(CLEAN)
def rounded_scores(rng):
    labels = np.arange(100) % 2
    return table((20 + 6 * shifted(labels, rng, 5)).round(), labels)


@among(CLEAN)
def varied_lengths(rng):
    labels = np.arange(40) % 2
    X = [(1 + label / 2) * rng.standard_normal(n) for label, n in zip(labels, rng.integers(80, 240, 40), strict=True)]
    return unfool.Dataset(X, labels, subjects=np.arange(40), rate=50)
