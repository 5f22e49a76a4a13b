import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.interpolate import CubicSpline, make_lsq_spline
from support import REFERENCE, reference

import unfool
from unfool.core.series import bsplines, complexity
from unfool.data import simulate
from unfool.features import epsilon_complexity

pytestmark = pytest.mark.filterwarnings("ignore:Coefficients from under")
SERIES, R = pd.read_csv(REFERENCE / "input_series.csv"), reference("complexity")
NORMS = (lambda e: np.abs(e).sum(), lambda e: (e**2).sum(), lambda e: np.abs(e).max())


def walk(*shape, seed=0):
    return np.random.default_rng(seed).standard_normal(shape).cumsum(axis=-1)


def fmm_spline(at, y, where):
    """Each end's third derivative is that of the cubic through its four points; the spline is linear in its slopes."""

    def spline(slopes):
        return CubicSpline(at, y, bc_type=[(1, slope) for slope in slopes])

    def ends(slopes):
        return spline(slopes).c[0, [0, -1]]

    wanted = [np.polyfit(at[side] - at[side][0], y[side], 3)[0] for side in (slice(4), slice(-4, None))]
    effects = np.column_stack([ends(unit) - ends([0, 0]) for unit in np.eye(2)])
    return spline(np.linalg.solve(effects, wanted - ends([0, 0])))(where)


def naive_cubic(x, k, phase, norm):
    t = np.arange(len(x))
    return NORMS[norm](fmm_spline(t[phase::k], x[phase::k], t) - x) / len(x)


def naive_bspline(x, k, phase, norm):
    t, sizes = np.arange(len(x)), []
    for degree in range(1, 6):
        knots = np.r_[[0] * (degree + 1), [i for i in t[phase::k] if 0 < i < t[-1]], [t[-1]] * (degree + 1)]
        sizes.append(NORMS[norm]((make_lsq_spline(t, x, knots, degree)(t) - x)[t % k != phase]) / len(x))
    return min(sizes)


def naive_subdivision(x, k, phase, norm):
    steps, margin = {2: ([2], 5), 3: ([3], 8), 4: ([2, 2], 10), 5: ([5], 15), 6: ([2, 3], 20)}[k]
    sizes = []
    for degree in (1, 3, 5):
        y = x[phase::k]
        for factor in steps:
            at = np.arange((len(y) - 1) * factor + 1) / factor
            nodes = np.clip(at.astype(int) - degree // 2, 0, len(y) - degree - 1) + np.arange(degree + 1)[:, None]
            others = [np.delete(nodes, i, axis=0) for i in range(degree + 1)]
            y = sum(y[i] * np.prod((at - j) / (i - j), axis=0) for i, j in zip(nodes, others, strict=True))
        scored = np.arange(margin + phase - 1, len(x) - margin)
        sizes.append(NORMS[norm](y[scored - phase] - x[scored]) / len(scored))
    return min(sizes)


TWINS = [
    (complexity.cubic_errors, naive_cubic),
    (bsplines.bspline_errors, naive_bspline),
    (complexity.subdivision_errors, naive_subdivision),
]


@pytest.mark.parametrize("case", R["ecomplex"], ids=lambda case: f"{case['series']}-{case['args']}")
def test_the_r_package_agrees_where_it_follows_the_definition(case):
    given, x = case["args"], SERIES[case["series"]][: case["length"]]
    options = given["method"], given.get("err_norm", "mae"), given.get("ds", 6), given.get("max_degree", 5)
    fit, smooth = epsilon_complexity(x, *options), case["series"] == "smooth"
    if given["method"] == "lift":
        sound = [0] if smooth else [0, 1, 2, 4]
        np.testing.assert_allclose(fit.errors[sound], np.array(case["epsilons"])[sound], rtol=1e-4)
    else:
        tolerance = 1e-5 if smooth and given["method"] != "cspline" else 1e-9
        ours, theirs = [*fit.errors, fit.intercept, fit.slope], [*case["epsilons"], case["A"], case["B"]]
        np.testing.assert_allclose(ours, theirs, rtol=tolerance)


def test_subdivision_agrees_with_the_r_package_in_each_phase():
    for case in filter(lambda case: case["agrees_with_spec"], R["lift_phase_errors"]):
        x = SERIES[case["series"]].to_numpy()[: case["length"]]
        ours = complexity.subdivision_errors_by_degree(x[None] / np.ptp(x), case["level"], 0)
        np.testing.assert_allclose(ours[0, :, case["degree"] // 2], case["phase_errors"], rtol=1e-7)


def test_the_naive_spline_is_that_of_r():
    case = R["fmm_spline"]
    np.testing.assert_allclose(fmm_spline(*(np.array(case[key]) for key in ("x", "y", "at"))), case["value"], 1e-10)


@pytest.mark.parametrize(("kernel", "twin"), TWINS)
@given(st.integers(2, 6), st.integers(0, 200), st.integers(0, 2))
def test_kernels_match_their_naive_twins(kernel, twin, k, extra, norm):
    X = walk(2, (52 if twin is naive_subdivision else max(12, 4 * k)) + extra, seed=extra)
    np.testing.assert_allclose(kernel(X, k, norm)[1], [twin(X[1], k, phase, norm) for phase in range(k)], rtol=1e-7)


@pytest.mark.parametrize(("kernel", "twin"), TWINS)
@pytest.mark.parametrize(("k", "norm"), [(2, 0), (3, 2), (6, 1)])
def test_long_series_are_not_changed_by_being_cut_into_blocks(kernel, twin, k, norm):
    x = walk((300 if twin is naive_bspline else 3 * 2048) * k + 1)
    np.testing.assert_allclose(kernel(x[None], k, norm)[0], [twin(x, k, phase, norm) for phase in range(k)], 1e-8)


@pytest.mark.parametrize("degree", [1, 3, 5])
@pytest.mark.parametrize("k", range(2, 7))
def test_subdivision_reproduces_polynomials_of_its_degree_and_no_higher(k, degree):
    exact, higher = (np.polyval(np.arange(1, n + 2), np.linspace(-1, 1, 83)) for n in (degree, degree + 1))
    errors = complexity.subdivision_errors(np.array([exact, higher]), k, 0, degree)
    assert errors[0].max() < 1e-14 < 1e-10 < errors[1].min()


@pytest.mark.parametrize("norm", ["mae", "mse", "max"])
def test_all_takes_the_least_error_at_any_length(norm):
    x = walk(700)
    singles = [epsilon_complexity(x, method, norm).errors for method in ("cspline", "bspline", "lift")]
    np.testing.assert_array_equal(epsilon_complexity(x, "all", norm).errors, np.min(singles, axis=0))


def test_the_fit_is_least_squares_and_free_of_units():
    x = walk(300)
    fit, kept = epsilon_complexity(x), -np.log(np.arange(2, 7))
    assert [fit.slope, fit.intercept] == pytest.approx(np.polyfit(kept, np.log(fit.errors), 1))
    assert fit.r_squared == pytest.approx(np.corrcoef(kept, np.log(fit.errors))[0, 1] ** 2)
    assert epsilon_complexity(7 - 1e-4 * x).errors == pytest.approx(fit.errors)


def test_batches_channels_lists_and_windows_match_single_series():
    X = walk(3, 2, 400)
    assert epsilon_complexity(X).slope[2, 1] == pytest.approx(epsilon_complexity(X[2, 1]).slope)
    assert epsilon_complexity([X[0], X[1, :, :150]]).slope[1] == pytest.approx(epsilon_complexity(X[1, :, :150]).slope)
    sliding = epsilon_complexity(X, window=200, step=70)
    assert sliding.starts.tolist() == [0, 70, 140]
    assert sliding.slope[1, 0, 2] == pytest.approx(epsilon_complexity(X[1, 0, 140:340]).slope)


def test_smoother_series_have_lower_slopes():
    slopes = [epsilon_complexity(simulate.fbm(20_000, hurst)).slope for hurst in (0.2, 0.5, 0.8)]
    assert np.all(np.diff(slopes) < -0.1)


def test_unmeasurable_series_get_nan_among_others():
    x = walk(200)
    with pytest.warns(UserWarning, match="4 series of 5"):
        fit = epsilon_complexity([x, np.ones(200), x[:10], np.append(x, np.nan), np.arange(150.0) ** 3])
    assert np.isnan(fit.slope).tolist() == [False, True, True, True, True]


@pytest.mark.parametrize(
    ("x", "options", "message"),
    [
        (np.ones(200), {}, "constant"),
        (walk(20), {}, "too short"),
        (np.append(walk(200), np.nan), {}, "gaps"),
        (np.append(walk(200), np.inf), {}, "infinite"),
        ([], {}, "empty"),
        (["a", "b"], {}, "numbers"),
        (walk(200), {"method": "spline"}, "no method"),
        (walk(200), {"method": "lift", "max_level": 7}, "from 3 to 6"),
        (walk(200), {"window": 300}, "A window holds"),
        (walk(200), {"step": 10}, "Give `window`"),
    ],
)
def test_bad_input_is_explained(x, options, message):
    with pytest.raises(unfool.InputError, match=message):
        epsilon_complexity(x, **options)


def test_flat_short_and_broken_recordings_do_not_sink_an_evaluation():
    series = [simulate.fbm(300, 0.2 + 0.6 * (i % 2), seed=i) for i in range(40)]
    series[0], series[1], series[2][50:80] = np.zeros(300), series[1][:9], np.nan
    data = unfool.Dataset(series, np.arange(40) % 2, subjects=None)
    assert unfool.evaluate(data, "lda", "complexity", permutations=0).score > 0.9
    assert np.isfinite(unfool.features.extract(simulate.heart_study(2, 1, 60), "complexity").X).all()
