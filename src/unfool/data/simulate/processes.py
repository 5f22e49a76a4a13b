"""Series whose roughness and memory are known."""

from collections.abc import Callable, Sequence
from numbers import Integral
from typing import Any

import numpy as np
from scipy import fft, linalg, signal, special

from unfool.data.dataset import Dataset
from unfool.errors import InputError, listing

Seed = int | np.random.Generator
_LARGEST_MATRIX = 3000


def arma(n: int, phi: Sequence[float] = (-0.1, 0.3), theta: Sequence[float] = (0.2, 0.1), seed: Seed = 0) -> np.ndarray:
    """x[t] = sum(phi[i] x[t - i]) + e[t] - sum(theta[i] e[t - i]), with standard normal e. Note the minus.

    Parameters
    ----------
    n : int
        The number of samples.
    phi, theta : list of float
        The autoregressive and moving-average coefficients, from lag 1. `phi` must be stationary.
    seed : int or numpy.random.Generator
        The source of randomness.

    Returns
    -------
    ndarray of shape (n,)
        The series.

    Examples
    --------
    >>> unfool.simulate.arma(100, phi=[0.9], theta=[]).shape
    (100,)
    """
    return _filtered(n, phi, theta, np.random.default_rng(seed).standard_normal)


def farima(
    n: int, d: float = 0.3, phi: Sequence[float] = (0.1, -0.5), theta: Sequence[float] = (0.6, 0.01), seed: Seed = 0
) -> np.ndarray:
    """`arma` driven by fractionally integrated noise, (1 - B)^-d e, whose Hurst exponent is d + 1/2.

    Parameters
    ----------
    n : int
        The number of samples.
    d : float
        The order of integration, between -0.5 and 0.5.
    phi, theta : list of float
        The autoregressive and moving-average coefficients, from lag 1. `phi` must be stationary.
    seed : int or numpy.random.Generator
        The source of randomness.

    Returns
    -------
    ndarray of shape (n,)
        The series.
    """
    _require(n, -0.5 < d < 0.5, "d between -0.5 and 0.5")

    def covariance(lags: np.ndarray) -> np.ndarray:
        ratios = np.append(special.gamma(1 - 2 * d) / special.gamma(1 - d) ** 2, (lags[:-1] + d) / (lags[1:] - d))
        return np.cumprod(ratios)

    return _filtered(n, phi, theta, lambda length: _gaussian(length, covariance, seed))


def fbm(n: int, hurst: float = 0.3, seed: Seed = 0) -> np.ndarray:
    """Fractional Brownian motion, whose steps have variance 1.

    Parameters
    ----------
    n : int
        The number of samples.
    hurst : float
        The Hurst exponent, between 0 and 1. Lower is rougher.
    seed : int or numpy.random.Generator
        The source of randomness.

    Returns
    -------
    ndarray of shape (n,)
        The series.
    """
    _require(n, 0 < hurst < 1, "hurst between 0 and 1")

    def covariance(lags: np.ndarray) -> np.ndarray:
        return np.diff(np.abs(np.arange(-1.0, len(lags) + 1)) ** (2 * hurst), 2) / 2

    return np.cumsum(_gaussian(n, covariance, seed))


def cauchy(n: int, alpha: float = 0.1, beta: float = 0.5, extent: float = 1.0, seed: Seed = 0) -> np.ndarray:
    """A Gaussian process on [0, extent] with the correlation (1 + lag^alpha)^(-beta / alpha).

    Parameters
    ----------
    n : int
        The number of samples.
    alpha : float
        Above 0 and at most 2. Lower is rougher.
    beta : float
        Positive. Lower gives a longer memory.
    extent : float
        The time that the samples span.
    seed : int or numpy.random.Generator
        The source of randomness.

    Returns
    -------
    ndarray of shape (n,)
        The series.
    """
    _require(n, 0 < alpha <= 2 and beta > 0 and extent > 0, "0 < alpha <= 2, beta > 0 and extent > 0")
    return _gaussian(n, lambda lags: (1 + (lags * extent / max(n - 1, 1)) ** alpha) ** (-beta / alpha), seed)


def weierstrass(n: int, alpha: float = 0.4, seed: Seed = 0) -> np.ndarray:
    """The sum over j of 2^(-alpha j) cos(2^j pi t + a random phase) on [0, 1]. Its Hölder exponent is alpha.

    Parameters
    ----------
    n : int
        The number of samples.
    alpha : float
        From 0.01 to 1. Lower is rougher.
    seed : int or numpy.random.Generator
        The source of randomness.

    Returns
    -------
    ndarray of shape (n,)
        The series.
    """
    _require(n, 0.01 <= alpha <= 1, "alpha from 0.01 to 1")
    phases = np.random.default_rng(seed).uniform(0, 2 * np.pi, int(20 / alpha))
    period, x = 2 * max(n - 1, 1), np.zeros(n)
    for j, phase in enumerate(phases):
        # In whole numbers, since 2^j t soon has no correct digit left as a float.
        turns = np.arange(n) * pow(2, j, period) % period / period
        x += 2 ** (-alpha * j) * np.cos(2 * np.pi * turns + phase)
    return x


def logistic(n: int, r: float = 3.87, start: float | None = 0.1, seed: Seed = 0) -> np.ndarray:
    """The logistic map x[t + 1] = r x[t] (1 - x[t]). With `start=None` the seed draws the first value.

    Parameters
    ----------
    n : int
        The number of samples.
    r : float
        The growth rate, above 0 and at most 4.
    start : float or None
        The first value, from 0 to 1.
    seed : int or numpy.random.Generator
        The source of randomness.

    Returns
    -------
    ndarray of shape (n,)
        The series.

    Examples
    --------
    >>> unfool.simulate.logistic(3, r=4, start=0.5).tolist()
    [0.5, 1.0, 0.0]
    """
    _require(n, 0 < r <= 4 and (start is None or 0 <= start <= 1), "0 < r <= 4 and a start from 0 to 1")
    x = [np.random.default_rng(seed).random() if start is None else start]
    for _ in range(n - 1):
        x.append(r * x[-1] * (1 - x[-1]))
    return np.array(x, dtype=float)


def mackey_glass(
    n: int,
    tau: int = 17,
    beta: float = 0.25,
    gamma: float = 0.1,
    power: float = 10,
    noise: float = 0.0,
    seed: Seed = 0,
) -> np.ndarray:
    """x[t] = (1 - gamma) x[t - 1] + beta x[t - tau] / (1 + x[t - tau]^power), after 500 steps from 0.5.

    Parameters
    ----------
    n : int
        The number of samples.
    tau : int
        The delay, in samples.
    beta, gamma, power : float
        The constants of the equation. All are positive, and `gamma` is at most 1.
    noise : float
        Adds white noise of so many times the series' standard deviation. Nothing else is random.
    seed : int or numpy.random.Generator
        The source of randomness.

    Returns
    -------
    ndarray of shape (n,)
        The series.
    """
    valid = isinstance(tau, Integral) and tau >= 1 and beta > 0 and 0 < gamma <= 1 and power > 0 and noise >= 0
    _require(n, valid, "a whole tau >= 1, beta > 0, 0 < gamma <= 1, power > 0 and noise >= 0")
    x = [0.5] * tau
    for _ in range(n + 500):
        x.append((1 - gamma) * x[-1] + beta * x[-tau] / (1 + x[-tau] ** power))
    series = np.array(x[-n:])
    return series + noise * series.std() * np.random.default_rng(seed).standard_normal(n)


# Each process, and its parameters in the two groups of N. Aff's study, eeg-complex.
PROCESSES: dict[str, tuple[Callable[..., np.ndarray], dict[str, Any], dict[str, Any]]] = {
    "ARMA": (arma, {"phi": (-0.1, 0.3), "theta": (0.2, 0.1)}, {"phi": (0.4, 0.3), "theta": (0.1, -0.5)}),
    "logistic": (logistic, {"r": 3.87}, {"r": 3.70}),
    "Weierstrass": (weierstrass, {"alpha": 0.4}, {"alpha": 0.8}),
    "Cauchy": (cauchy, {"alpha": 0.1, "beta": 0.5}, {"alpha": 0.3, "beta": 0.7}),
    "FARIMA": (
        farima,
        {"d": 0.3, "phi": (0.1, -0.5), "theta": (0.6, 0.01)},
        {"d": 0.3, "phi": (0.2, -0.4), "theta": (0.4, 0.02)},
    ),
    "fBm": (fbm, {"hurst": 0.1}, {"hurst": 0.3}),
}
_PERTURBATIONS = {"d": (0.0, 0.1), "r": (0.0, 0.01), "hurst": (0.0, 0.0)}


def two_groups(process: str, per_group: int = 30, n: int = 500, seed: Seed = 0) -> Dataset:
    """Two groups of independent series from one of `PROCESSES`, each with its parameters moved by up to 10%.

    Parameters
    ----------
    process : {"ARMA", "logistic", "Weierstrass", "Cauchy", "FARIMA", "fBm"}
        A key of `PROCESSES`, which has each group's parameters.
    per_group, n : int
        The series in each group, and the samples in each series.
    seed : int or numpy.random.Generator
        The source of randomness.

    Returns
    -------
    Dataset
        Signals labelled "group 1" and "group 2".

    Examples
    --------
    >>> unfool.simulate.two_groups("fBm", per_group=5, n=100)
    Dataset(signal: 10 rows, 10 subjects, 2 classes)
    """
    if process not in PROCESSES:
        raise InputError(f"There is no process called {process!r}. Choose from {listing(PROCESSES)}.")
    rng = np.random.default_rng(seed)
    simulate, *groups = PROCESSES[process]

    def perturbed(name: str, value: Any) -> Any:
        return np.multiply(value, 1 + rng.uniform(*_PERTURBATIONS.get(name, (-0.1, 0.1)), np.shape(value))).tolist()

    series = [
        simulate(n, **{name: perturbed(name, value) for name, value in group.items()}, seed=rng)
        for group in groups
        for _ in range(per_group)
    ]
    return Dataset(np.array(series), np.repeat(["group 1", "group 2"], per_group), subjects=None, kind="signal")


def _filtered(n: int, phi: Sequence[float], theta: Sequence[float], noise: Callable[[int], np.ndarray]) -> np.ndarray:
    feedback, feedforward = np.append(1, np.negative(phi)), np.append(1, np.negative(theta))
    persistence = np.abs(np.roots(feedback)).max(initial=0)
    _require(n, persistence < 0.999999, "a phi under which the process is stationary")
    burn_in = max(200, int(10 / (1 - persistence)))
    return signal.lfilter(feedforward, feedback, noise(n + burn_in))[burn_in:]


def _gaussian(n: int, covariance: Callable[[np.ndarray], np.ndarray], seed: Seed) -> np.ndarray:
    """An exact draw of a stationary process, by circulant embedding (Davies and Harte 1987) where that exists."""
    rng, half = np.random.default_rng(seed), fft.next_fast_len(n, real=True)
    by_lag = covariance(np.arange(half + 1.0))
    spectrum = fft.dct(by_lag, type=1)
    if spectrum.min() >= -1e-9 * spectrum.max():
        return fft.irfft(np.sqrt(spectrum.clip(0)) * fft.rfft(rng.standard_normal(2 * half)))[:n]
    _require(n, n <= _LARGEST_MATRIX, f"at most {_LARGEST_MATRIX} samples of a process this smooth")
    return rng.multivariate_normal(np.zeros(n), linalg.toeplitz(by_lag[:n]), method="eigh")


def _require(n: int, valid: bool, wanted: str) -> None:
    if not isinstance(n, Integral) or n < 1:
        raise InputError(f"The number of samples must be a whole number, 1 or more, not {n!r}.")
    if not valid:
        raise InputError(f"This process cannot be simulated. Give {wanted}.")
