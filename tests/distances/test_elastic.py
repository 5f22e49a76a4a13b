from itertools import groupby, product
from math import dist, inf, sqrt

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.figure import Figure
from support import REFERENCE, assert_close, reference

from unfool import InputError, plots
from unfool.distances import dtw, erp, pairwise, search_window, warping_path
from unfool.distances.elastic import DTW, ERP, lower_bounds, radius_of, totals
from unfool.distances.series import as_series, pack

seeds = st.integers(0, 2**32 - 1)
radii = st.sampled_from([0, 1, 2, 3, 5, 9, None])


def naive_elastic(x, y, radius, gap=None):
    x, y = np.atleast_2d(x).T.tolist(), np.atleast_2d(y).T.tolist()
    reach = inf if radius is None else max(radius, abs(len(x) - len(y)))
    table = {(0, 0): 0.0}
    for i, j in np.ndindex(len(x) + 1, len(y) + 1):
        if (i or j) and abs(i - j) <= reach:
            before = [table.get(cell, inf) for cell in ((i - 1, j - 1), (i - 1, j), (i, j - 1))]
            differences = [a - b for a, b in zip(x[i - 1], y[j - 1], strict=True)]
            if gap is None:
                table[i, j] = sum(d * d for d in differences) + min(before) if i and j else inf
            else:
                costs = [differences, [a - gap for a in x[i - 1]], [b - gap for b in y[j - 1]]]
                table[i, j] = min(total + sum(map(abs, c)) for total, c in zip(before, costs, strict=True))
    return sqrt(table[len(x), len(y)]) if gap is None else table[len(x), len(y)]


def naive_tquest(x, y, threshold, interpolate):
    def intervals(s):
        for above, run in groupby(range(len(s)), lambda i: s[i] > threshold):
            if above:
                run = list(run)
                start, end = run[0], run[-1]
                if interpolate and start > 0:
                    start += (threshold - s[start - 1]) / (s[start] - s[start - 1]) - 1
                if interpolate and end < len(s) - 1:
                    end += (threshold - s[end]) / (s[end + 1] - s[end])
                yield start, end

    a, b = list(intervals(x)), list(intervals(y))
    if not (a and b):
        return inf if a or b else 0.0
    return sum(np.mean([min(dist(p, q) for q in other) for p in one]) for one, other in ((a, b), (b, a)))


def simulated(seed, *counts, longest=14):
    """Lists of series that vary, with the seed, in channels, raggedness and whether values tie."""
    rng = np.random.default_rng(seed)
    n_channels, length, ragged, coarse = rng.integers([1, 1, 0, 0], [4, longest + 1, 2, 2])

    def one():
        walk = rng.normal(size=(n_channels, rng.integers(1, longest + 1) if ragged else length)).cumsum(axis=1)
        return np.round(walk / 2) if coarse else walk

    return [[one() for _ in range(n)] for n in counts]


def stored_pair(case):
    series = pd.read_csv(REFERENCE / "input_series.csv")
    return [series[column].to_numpy()[start:stop] for column, start, stop in (case["x"], case["y"])]


@pytest.mark.parametrize("case", reference("distances")["elastic"])
def test_dtw_and_erp_match_r(case):
    x, y = stored_pair(case)
    for n in (1, 9):  # the general kernel, and that for narrow bands
        for known in case["dtw"]:
            ours = pairwise([x] * n, [y] * n, "dtw", radius=known["radius"])
            assert_close(ours**2, np.full((n, n), known["sum_squared"]), 1e-10)
        for known in case["erp"]:
            ours = pairwise([x] * n, [y] * n, "erp", radius=known["radius"], gap=known["g"])
            assert_close(ours, np.full((n, n), known["distance"]), 1e-10)


@pytest.mark.parametrize("case", reference("distances")["tquest"])
def test_tquest_matches_r(case):
    x, y = stored_pair(case)
    assert_close(pairwise([x], [y], "tquest", threshold=case["threshold"]).item(), case["distance"], 1e-10)


def test_tquest_worked_example():
    x, y, flat = [0, 1, 1, 0, 0, 1, 0, 0, 0, 0], [0, 0, 1, 1, 0, 0, 1, 1, 0, 0], [0.5] * 4
    distances = pairwise([x, flat], [y, flat], "tquest", threshold=0.5)
    assert distances.tolist() == [[pytest.approx(sqrt(2) + sqrt(5)), inf], [inf, 0]]


@given(seeds, radii, st.sampled_from([None, 0.0, -0.7]))
def test_matrices_match_the_definition(seed, radius, gap):
    X, Y = simulated(seed, 3, 11)
    options = {"metric": "dtw", "radius": radius} if gap is None else {"metric": "erp", "radius": radius, "gap": gap}
    expected = np.array([[naive_elastic(x, y, radius, gap) for y in Y] for x in X])
    np.testing.assert_allclose(pairwise(X, Y, **options), expected, rtol=1e-13)
    np.testing.assert_allclose(pairwise(Y, X, **options), expected.T, rtol=1e-13)
    np.testing.assert_array_equal(pairwise(Y, **options), pairwise(Y, Y, **options))


@given(seeds, st.integers(1, 40), radii, st.sampled_from([None, 0.0, -0.7]))
def test_every_route_gives_the_same_bits(seed, length, radius, gap):
    X = np.random.default_rng(seed).normal(size=(13, length))
    pair, options = (dtw, {"radius": radius}) if gap is None else (erp, {"radius": radius, "gap": gap})
    expected = np.array([[pair(x, y, **options) for y in X] for x in X])
    np.testing.assert_array_equal(pairwise(X, metric=pair.__name__, **options), expected)
    np.testing.assert_array_equal(pairwise(X[:6], X, pair.__name__, **options), expected[:6])
    np.testing.assert_array_equal(pairwise(X[:2], X, pair.__name__, **options), expected[:2])


@given(seeds, radii)
def test_one_pair_matches_the_definition(seed, radius):
    [(x, y)] = simulated(seed, 2)
    for a, b in ((x, y), (x[0], y[0])):
        assert dtw(a, b, radius) == pytest.approx(naive_elastic(a, b, radius), rel=1e-13)
        assert erp(a, b, radius, gap=1) == pytest.approx(naive_elastic(a, b, radius, 1), rel=1e-13)


@given(seeds, st.sampled_from([0.0, 0.4, -1.0]), st.booleans())
def test_tquest_matches_the_definition(seed, threshold, interpolate):
    X, Y = simulated(seed, 4, 5, longest=60)
    X, Y = ([np.sin(3 * series).round(1) for series in some] for some in (X, Y))
    expected = [
        [sum(naive_tquest(a, b, threshold, interpolate) for a, b in zip(x, y, strict=True)) for y in Y] for x in X
    ]
    options = {"metric": "tquest", "threshold": threshold, "interpolate": interpolate}
    np.testing.assert_allclose(pairwise(X, Y, **options), expected, atol=1e-12)
    np.testing.assert_array_equal(pairwise(Y, **options), pairwise(Y, Y, **options))


@given(seeds, radii)
def test_the_warping_path_is_legal_and_costs_the_distance(seed, radius):
    [(x, y)] = simulated(seed, 2)
    path = warping_path(x, y, radius)
    i, j = path.steps.T
    assert path.steps[[0, -1]].tolist() == [[0, 0], [x.shape[1] - 1, y.shape[1] - 1]]
    assert {tuple(step) for step in np.diff(path.steps, axis=0)} <= {(0, 1), (1, 0), (1, 1)}
    assert radius is None or np.abs(i - j).max() <= max(radius, abs(x.shape[1] - y.shape[1]))
    assert path.distance == pytest.approx(naive_elastic(x, y, radius))
    assert path.distance == pytest.approx(np.linalg.norm(x[:, i] - y[:, j]))


def test_the_plot_links_the_matched_samples():
    path = warping_path([0, 0, 2, 0], [0, 2, 0, 0, 0])
    ax = plots.warping_path(path, Figure().add_subplot(), names=("$a", "b"))
    assert [link[:, 0].tolist() for link in ax.collections[0].get_segments()] == path.steps.tolist()
    assert ax.lines[0].get_ydata().min() > ax.lines[1].get_ydata().max()


@given(seeds, radii, st.sampled_from([None, 0.5]), st.sampled_from([1, 3, 10]))
def test_lower_bounds_find_the_same_neighbours_as_the_matrix(seed, radius, gap, k):
    X, Y = map(as_series, simulated(seed, 10, 60, longest=40))
    metric, reach = DTW(radius) if gap is None else ERP(radius, gap), 99 if radius is None else radius
    exact = totals(pack(X), pack(Y), reach, gap, 1)
    assert np.all(lower_bounds(pack(X), pack(Y), reach, gap) <= exact)
    np.testing.assert_array_equal(metric.finder(Y)(X, k), exact.argsort(axis=1, kind="stable")[:, :k])


@pytest.mark.parametrize("metric", [DTW(12), DTW(None, normalise=True), ERP(12), ERP(None, gap=1.0)])
def test_lower_bounds_are_exact_on_long_series_with_copies(metric):
    rng = np.random.default_rng(0)
    walks = rng.normal(size=(60, 1, 150)).cumsum(axis=-1)
    X, Y = walks[:20], walks[rng.integers(10, 60, 150)]
    groups = (np.arange(20) % 3, np.arange(150) % 3)
    allowed = np.where(groups[0][:, None] == groups[1], inf, metric(X, Y))
    np.testing.assert_array_equal(metric.finder(Y)(X, 4, groups), allowed.argsort(axis=1, kind="stable")[:, :4])


def test_lower_bounds_rule_out_most_pairs_in_a_narrow_band():
    X, Y = (pack(walks) for walks in np.random.default_rng(0).normal(size=(2, 100, 64)).cumsum(axis=-1))
    nearest = totals(X, Y, 3, None, 1).min(axis=1, keepdims=True)
    assert np.mean(lower_bounds(X, Y, 3, None) > nearest) > 0.9


@pytest.mark.parametrize("block_values", [100, 1 << 22])
@given(seeds, st.booleans())
def test_window_search_equals_a_matrix_for_every_band(block_values, seed, by_subject):
    [X], rng = simulated(seed, 30, longest=30), np.random.default_rng(seed)
    labels, subjects = rng.choice(list("abc"), 30), np.arange(30) // (4 if by_subject else 1)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("unfool.distances.window._BLOCK_VALUES", block_values)
        found = search_window(X, labels, subjects if by_subject else None)
    length = max(series.shape[1] for series in X)
    bands = [(percent * length + 99) // 100 for percent in range(101)]
    own = np.where(subjects[:, None] == subjects, inf, 0)
    nearest = {radius: (totals(pack(X), None, radius, None, 1) + own).argmin(axis=1) for radius in set(bands)}
    np.testing.assert_array_equal(found.neighbours, [nearest[radius] for radius in bands])
    errors = [np.mean(labels[nearest[radius]] != labels) for radius in bands]
    best = errors.index(min(errors))
    assert (found.percent, found.radius, found.error) == (best, bands[best], errors[best])


def test_percent_rounds_up_exactly():
    assert [radius_of(*given) for given in ((7, 100), (7, 427), (1, 15), (0, 15), (1.1, 1000))] == [7, 30, 1, 0, 11]
    X = np.random.default_rng(0).normal(size=(4, 50))
    np.testing.assert_array_equal(pairwise(X, metric="dtw", percent=3), pairwise(X, metric="dtw", radius=2))


@pytest.mark.parametrize("metric", ["dtw", "erp", "tquest"])
def test_threads_do_not_change_the_answer(metric):
    X = np.random.default_rng(0).normal(size=(70, 150))
    for Y, options in product((None, X[:41]), [{}] if metric == "tquest" else [{}, {"radius": 20}]):
        np.testing.assert_array_equal(*(pairwise(X, Y, metric, n_jobs=n_jobs, **options) for n_jobs in (1, 3)))


@pytest.mark.parametrize("metric", ["dtw", "erp", "tquest"])
def test_normalising_removes_each_channels_unit(metric):
    X = np.random.default_rng(0).normal(size=(5, 3, 30))
    X[0, 1] = 0.1
    converted = X * [[1e3], [3], [1e-4]] + 5
    np.testing.assert_allclose(*(pairwise(A, metric=metric, normalise=True) for A in (X, converted)), rtol=1e-8)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: pairwise([[1, 2, 3], [1, 2, np.nan]], metric="dtw"), r"Series 2 of X .* missing value .* position 3"),
        (lambda: pairwise([[1]], [[1], [np.inf, 2]], "erp"), r"Series 2 of Y .* infinite value at position 1"),
        (lambda: pairwise([[[1, 2], [3, np.nan]]], metric="tquest"), "position 2 .* of channel 2"),
        (lambda: dtw([1, 2], [1, np.nan, 2]), "of y .* position 2"),
        (lambda: erp([], [1]), "is empty"),
        (lambda: pairwise([[1], []], metric="dtw"), "Series 2 .* is empty"),
        (lambda: pairwise([["a"]], metric="dtw"), "other than numbers"),
        (lambda: pairwise(np.ones((2, 2, 5)), np.ones((2, 3, 5)), "dtw"), "3 channels"),
        (lambda: pairwise([np.ones((2, 5)), np.ones((3, 5))], metric="dtw"), "3 channels"),
        (lambda: pairwise([[1]], metric="dtw", radius=0.1), "use percent"),
        (lambda: pairwise([[1]], metric="dtw", radius=-1), "0 or more"),
        (lambda: pairwise([[1]], metric="dtw", radius=1, percent=1), "only one"),
        (lambda: pairwise([[1]], metric="dtw", window=1), "no option 'window'"),
        (lambda: pairwise([[1]], metric="erp", gap=np.nan), "finite"),
        (lambda: pairwise([[1]], metric="cosine"), "no metric"),
        (lambda: search_window([[1], [2]], ["a"]), "1 labels for 2"),
        (lambda: search_window([[1], [2]], ["a", None]), "Series 2 has no label"),
        (lambda: search_window([[1], [2]], ["a", "b"], ["s", "s"]), "two subjects"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(InputError, match=message):
        call()
