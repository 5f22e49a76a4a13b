"""Simulated Raman spectra, with the nuisances that their preparation is for."""

import numpy as np

from unfool.data.dataset import Dataset


def raman_study(
    n_subjects: int = 30,
    repeats: int = 3,
    effect: float = 0.15,
    fluorescence: float = 5.0,
    spikes: float = 0.5,
    seed: int = 0,
) -> Dataset:
    """Two classes of samples that mix four compounds, on 700 Raman shifts from 400 cm-1.

    Parameters
    ----------
    n_subjects, repeats : int
        The samples, and the spectra of each.
    effect : float
        How much more of the first compound one class has, as a share. Samples vary by 0.1.
    fluorescence : float
        The usual height of the broad background, in units of the highest band. Its shape varies between samples.
    spikes : float
        The mean number of cosmic rays in a spectrum.
    seed : int

    Returns
    -------
    Dataset
        Photon counts. `meta["amount"]` has each sample's share of the first compound.

    Examples
    --------
    >>> unfool.simulate.raman_study(8)
    Dataset(spectra: 24 rows, 8 subjects, 2 classes)
    """
    rng, shifts = np.random.default_rng(seed), np.arange(400.0, 1800, 2)
    subject = np.repeat(np.arange(n_subjects), repeats)
    centres, half_widths = rng.uniform(450, 1750, (4, 6, 1)), rng.uniform(3, 15, (4, 6, 1))
    compounds = np.sum(rng.uniform(0.1, 1, (4, 6, 1)) / (1 + ((shifts - centres) / half_widths) ** 2), axis=1)
    amounts = rng.lognormal(0, 0.1, (n_subjects, 4))
    amounts[1::2, 0] *= 1 + effect
    centres, widths = rng.uniform(300, 1900, (n_subjects, 3, 1)), rng.uniform(300, 900, (n_subjects, 3, 1))
    glow = np.mean(rng.lognormal(0, 0.6, (n_subjects, 3, 1)) * np.exp(-(((shifts - centres) / widths) ** 2)), axis=1)
    bleaching, focus = rng.lognormal(0, 0.3, (2, len(subject), 1))
    light = (amounts @ compounds)[subject] / compounds.max() + 2 * fluorescence * bleaching * glow[subject]
    X = rng.poisson(1000 * focus * light).astype(float)
    for row in np.repeat(np.arange(len(X)), rng.poisson(spikes, len(X))):
        at, shape = rng.integers(len(shifts) - 2), rng.uniform(0.3, 1, rng.integers(1, 4))
        X[row, at : at + len(shape)] += np.round(rng.lognormal(8.5, 1) * shape)
    return Dataset(
        X,
        np.array(["plain", "enriched"])[subject % 2],
        subjects=[f"S{number + 1:02}" for number in subject],
        kind="spectra",
        columns=[f"{shift:g}" for shift in shifts],
        meta={"amount": (amounts[:, 0] / amounts.sum(axis=1))[subject]},
    )
