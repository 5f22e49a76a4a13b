import json
import re

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest
from support import assert_close, benchmark, run, study

import unfool
from unfool.core.simca.outliers import screen
from unfool.evaluation.overview import overview
from unfool.evaluation.simca.shares import share_with_interval
from unfool.evaluation.simca.study import simca_study
from unfool.models import SIMCA
from unfool.report.inspection import render
from unfool.report.simca import verdict

SIMULATED = benchmark("outliers")


def adulterated(n, p, m, kind="normal", way="orthogonal"):
    """Rows of which the first m are shifted alike, their subjects, and new rows with that shift."""
    rng = np.random.default_rng([n, p, m])
    (X, subjects), shift = SIMULATED.members(rng, n, p, kind), 1.5 * SIMULATED.shift(rng, p, way)
    X[:m] += shift
    return X, subjects, SIMULATED.members(rng, 40, p, "normal")[0] + shift


@pytest.mark.parametrize(("kind", "way"), SIMULATED.CLUSTERS)
@pytest.mark.parametrize(("n", "p", "m"), [(48, 200, 6), (48, 200, 12), (150, 8, 3), (150, 8, 36), (900, 20, 135)])
def test_a_cluster_is_named_and_its_like_rejected(n, p, m, kind, way):
    X, subjects, fakes = adulterated(n, p, m, kind, way)
    model = SIMCA(scale=n > 100).fit(X, subjects=subjects)
    seen = overview(unfool.Dataset(X, ["a"] * n, subjects=subjects, kind="table" if n > 100 else "spectra")).outliers
    for found in (model.outliers_, model.excluded_, seen):
        assert set(range(m)) <= set(found)
        assert len(found) <= m + 1
    assert not model.accepts(fakes).any()


@pytest.mark.parametrize("options", [{"exclude_outliers": False}, {"limits": "ddmoments"}])
def test_outliers_that_are_kept_are_still_named(options):
    X, _, fakes = adulterated(48, 200, 9)
    model = SIMCA(3, scale=False, **options).fit(X)
    assert sorted(model.outliers_) == list(range(9))
    assert not len(model.excluded_)
    assert model.accepts(fakes).any()


@pytest.mark.parametrize("kind", ["normal", "replicates", "4 subjects", "35% mode", "5 modes"])
def test_clean_data_have_next_to_no_outliers(kind):
    rng = np.random.default_rng(0)
    found = [screen(*SIMULATED.members(rng, 60, 40, kind), i % 2, 0.01).reduced_distance > 1 for i in range(20)]
    assert np.mean(found) < 0.005


def test_a_small_class_is_measured_from_itself():
    X = adulterated(100, 30, 15)[0]
    X[[4, 50], 7] += 40
    look = overview(unfool.Dataset(X, ["rare"] * 15 + ["common"] * 85, subjects=None))
    assert sorted(look.outliers) == [4, 50]
    assert look.classes_apart == ("rare",)
    assert "measured from itself: &#39;rare&#39;" in render(look.data, look)


def test_classes_far_apart_do_not_hide_a_cluster_in_one():
    labels = np.arange(150) // 50
    X = adulterated(150, 30, 9)[0] + 10 * np.random.default_rng(0).standard_normal((3, 30))[labels]
    assert sorted(overview(unfool.Dataset(X, labels, subjects=None)).outliers) == list(range(9))


def test_a_second_mode_is_kept_and_warned_of():
    found = simca_study(unfool.Dataset(adulterated(60, 30, 19)[0], ["a"] * 60, subjects=None))
    assert not len(found.outliers)
    assert "19 of the 60 rows of 'a' lie apart" in found.warnings[0]


def test_rows_that_are_left_out_still_count_as_rejected_members():
    X, _, fakes = adulterated(48, 30, 8)
    data = unfool.Dataset(X, ["a"] * 48, subjects=np.arange(100, 148))
    found, clean = simca_study(data), simca_study(data.take(np.arange(8, 48)))
    assert_close(found.model.table(fakes).distance_a, clean.model.table(fakes).distance_a, 1e-9)
    assert found.errors.members.tolist() == [48]
    assert set(range(8)) <= set(found.calibration.rejected)
    text = " ".join(verdict(found))
    assert "counted in the figures: " + ", ".join(f"'row {row}'" for row in range(1, 9)) + "." in text
    assert "Outliers are 8 of the" in text


@pytest.mark.parametrize("right", [0, 7, 19, 20])
@pytest.mark.parametrize("copies", [1, 5])
def test_intervals_are_clopper_and_pearsons_and_copies_of_a_row_add_nothing(right, copies):
    subjects = np.repeat(np.arange(20), copies)
    assert_close(
        share_with_interval(subjects < right, subjects), [right / 20, *binomtest(right, 20).proportion_ci()], 1e-9
    )


@pytest.mark.parametrize("likeness", [0.3, 3, 100])
def test_intervals_cover_the_true_share(likeness):
    rng, covered = np.random.default_rng(0), []
    for _ in range(300):
        subjects = np.repeat(np.arange(10), rng.integers(1, 15, 10))
        right = rng.random(len(subjects)) < rng.beta(0.85 / likeness, 0.15 / likeness, 10)[subjects]
        _, low, high = share_with_interval(right, subjects)
        covered.append(low <= 0.85 <= high)
    assert np.mean(covered) >= 0.93


def test_the_headline_has_each_classes_own_figures():
    found = simca_study(study(8, effect=1.5))
    accepted, own, subjects = found.calibration.verdicts.accepted, found.calibration.own, found.data.subjects
    for k, (line, row) in enumerate(zip(verdict(found)[1:], found.to_dict()["errors"], strict=False)):
        shares = [
            *share_with_interval(accepted[own == k, k], subjects[own == k]),
            *share_with_interval(~accepted[own != k, k], subjects[own != k]),
        ]
        assert [row[name + end] for name in ("sensitivity", "specificity") for end in ("", "_low", "_high")] == shares
        shown = re.fullmatch(rf"'class {k}' accepts (.+) of its 32 members and rejects (.+) of 64 others\.", line)
        assert np.abs(np.array(re.findall(r"\d+", shown[1] + shown[2]), float) - 100 * np.array(shares)).max() < 1


def test_the_published_octane_outliers(public_data, tmp_path):
    path, published = public_data / "octane" / "octane.csv", {f"row {row}" for row in (25, 26, 36, 37, 38, 39)}
    run("simca", path, "--independent", "--out", tmp_path / "simca")
    run("inspect", path, "--out", tmp_path)
    table = pd.read_csv(tmp_path / "simca" / "calibration.csv")
    for found in (
        json.loads((tmp_path / "simca" / "simca.json").read_text())["outliers"],
        table.name[table.left_out],
        re.findall(r"<td[^>]*>(row \d+)<", (tmp_path / "inspection.html").read_text()),
    ):
        assert published <= set(found)
        assert len(found) <= 7
    assert not unfool.load(tmp_path / "simca" / "model.unfool").accepts(pd.read_csv(path)[35:]).any()
