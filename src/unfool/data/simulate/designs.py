"""Simulated studies whose truth is known: a design says who has which rows, and a generator fills them in."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from unfool.data.dataset import Dataset
from unfool.errors import InputError, listing

EFFECTS = {"null": 0.0, "weak": 1.5, "strong": 3.5, "near-perfect": 7.5}

Block = tuple[int, int, int, int]  # subject, label, recordings, rows in each


@dataclass(frozen=True, eq=False)
class RowCodes:
    """Integer codes per row. The rows of a recording follow one another."""

    subject: np.ndarray
    label: np.ndarray
    block: np.ndarray
    recording: np.ndarray

    @classmethod
    def of(cls, blocks: list[Block]) -> "RowCodes":
        subject, label, n_recordings, n_rows = np.array(blocks).T
        block_of_recording = np.repeat(np.arange(len(blocks)), n_recordings)
        recording = np.repeat(np.arange(len(block_of_recording)), n_rows[block_of_recording])
        block = block_of_recording[recording]
        return cls(subject[block], label[block], block, recording)

    def class_means(self, n_features: int, shift: np.ndarray | int = 0) -> np.ndarray:
        """Per row, its class's mean, or that of the class `shift` further on. Any two means lie 1 apart."""
        n_classes, half = self.label.max() + 1, n_features // 2
        waves = np.cos(np.pi * np.outer(np.arange(n_classes), np.arange(half) + 0.5) / half)
        waves /= np.linalg.norm(waves, axis=1, keepdims=True)
        return np.tile(waves / 2, 2)[(self.label + shift) % n_classes]

    def chosen(self, share: float, rng: Generator) -> np.ndarray:
        """Per row, whether its subject is among a random `share`."""
        return (rng.random(self.subject.max() + 1) < share)[self.subject]


def simulated_study(generator: str, design: str, n_subjects: int, effect: float, seed: int = 0) -> Dataset:
    """Simulate a table of features from a study whose truth is known.

    Parameters
    ----------
    generator : {"G1", "G2", "G3", "G4", "G5", "G6", "G7"}
        How values vary: normal subject effects, some subjects without signal, heavy tails and drift, some subjects
        who look like another class, two kinds of subject, counts, or curved responses.
    design : {"B", "B3", "Bu", "W", "W8", "Wu", "M", "I"}
        Labels differ between subjects (B), within them (W) or both (M), or rows are independent (I). A digit gives
        the number of classes, and u makes them unbalanced.
    n_subjects : int
        How many subjects.
    effect : float
        How far apart the classes lie: 1.5 is weak and 3.5 strong. With 0 the labels say nothing about the values.
    seed : int
        The same seed gives the same study.

    Returns
    -------
    Dataset
        A table with integer labels.

    Examples
    --------
    >>> simulated_study("G1", "B", n_subjects=10, effect=3.5)
    Dataset(table: 160 rows, 10 subjects, 2 classes)
    """
    for name, known in ((generator, GENERATORS), (design, DESIGNS)):
        if name not in known:
            raise InputError(f"There is no simulation called {name!r}. Choose from {listing(known)}.")
    rng = np.random.default_rng(seed)
    codes = RowCodes.of(DESIGNS[design](n_subjects, rng))
    X = GENERATORS[generator](codes, effect, rng)
    if design == "I":
        return Dataset(X, codes.label, subjects=None)
    return Dataset(X, codes.label, subjects=codes.subject, recordings=codes.recording)


def fresh_subjects(generator: str, n_classes: int, per_class: int, effect: float, seed: int = 0) -> Dataset:
    """New subjects of one row each, with equal classes: a model's accuracy on them is its true score."""
    rows = np.arange(n_classes * per_class)
    codes = RowCodes(rows, rows % n_classes, rows, rows)
    return Dataset(GENERATORS[generator](codes, effect, np.random.default_rng(seed)), codes.label, subjects=None)


def _between(n: int, rng: Generator, n_classes: int = 2) -> list[Block]:
    return [(subject, subject % n_classes, 2, 8) for subject in range(n)]


def _between_unbalanced(n: int, rng: Generator) -> list[Block]:
    minority = max(2, int(n / 4 + 0.5))
    return [(subject, int(subject < minority), int(rng.integers(1, 4)), _length(8, rng)) for subject in range(n)]


def _within(n: int, rng: Generator, n_classes: int = 3, recordings: int = 2, rows: int = 5) -> list[Block]:
    return [(subject, label, recordings, rows) for subject in range(n) for label in range(n_classes)]


def _within_unbalanced(n: int, rng: Generator) -> list[Block]:
    lengths = [_length(4, rng) for _ in range(n)]
    return [(subject, label, (4, 1)[label], lengths[subject]) for subject in range(n) for label in (0, 1)]


def _mixed(n: int, rng: Generator) -> list[Block]:
    """Subjects have some of four classes; one has them all, and 60% of the rows."""
    has = np.zeros((n - 1, 4), dtype=bool)
    while not has.any(axis=0).all():
        has = rng.random(has.shape) < (0.8, 0.6, 0.4, 0.25)
    has[~has.any(axis=1), 0] = True
    others = [(int(subject) + 1, int(label), 1, 5) for subject, label in np.argwhere(has)]
    return [(0, label, round(1.5 * len(others) / 4), 5) for label in range(4)] + others


def _length(typical: int, rng: Generator) -> int:
    return int(np.ceil(typical * np.exp(0.8 * rng.standard_normal())))


def _noise(level: np.ndarray, width: int, rng: Generator) -> np.ndarray:
    """Per row, a standard normal vector that all rows of one subject, block or recording share."""
    return rng.standard_normal((level.max() + 1, width))[level]


def _gaussian(codes: RowCodes, spreads: tuple[float, float, float, float], rng: Generator) -> np.ndarray:
    """Twelve features, with these spreads between subjects, blocks, recordings and rows."""
    levels = (codes.subject, codes.block, codes.recording, np.arange(len(codes.label)))
    scales = np.vstack([np.tile(np.linspace(0.5, 1.5, 6), 2), np.ones((3, 12))])
    parts = [
        spread * scale * _noise(level, 12, rng) for spread, scale, level in zip(spreads, scales, levels, strict=True)
    ]
    return np.sum(parts, axis=0)


def _subject_effects(codes: RowCodes, effect: float, rng: Generator) -> np.ndarray:
    return effect * codes.class_means(12) + _gaussian(codes, (1, 0.4, 0.4, 1), rng)


def _non_responders(codes: RowCodes, effect: float, rng: Generator) -> np.ndarray:
    responds = ~codes.chosen(0.08, rng)
    return effect * responds[:, None] * codes.class_means(12) + _gaussian(codes, (0.6, 0.8, 0.2, 0.4), rng)


def _heavy_tails(codes: RowCodes, effect: float, rng: Generator) -> np.ndarray:
    subject, recording = codes.subject, codes.recording
    tails = _noise(subject, 24, rng) / np.sqrt(rng.chisquare(4, (subject.max() + 1, 1)) / 4)[subject]
    drift = rng.standard_normal((len(subject), 24))
    position = np.arange(len(subject)) - np.searchsorted(recording, recording)
    for step in range(1, position.max() + 1):
        rows = np.flatnonzero(position == step)
        drift[rows] = 0.8 * drift[rows - 1] + 0.6 * drift[rows]
    z = 0.6 * tails + 0.3 * _noise(codes.block, 24, rng) + 0.5 * _noise(recording, 24, rng)
    z += 0.8 * np.exp(0.3 * _noise(subject, 1, rng)) * drift
    correlation = np.kron(np.eye(2), 0.5 ** np.abs(np.subtract.outer(np.arange(12), np.arange(12))))
    signal = 1.3 * effect * np.exp(0.4 * _noise(subject, 1, rng)) * codes.class_means(24, codes.chosen(0.03, rng))
    return 3 * np.arcsinh((z @ np.linalg.cholesky(correlation).T + signal) / 3)


def _all_or_nothing(codes: RowCodes, effect: float, rng: Generator) -> np.ndarray:
    """Classes lie far apart, but each of a tenth of the subjects looks like the next class throughout."""
    return effect * codes.class_means(12, codes.chosen(0.1, rng)) + _gaussian(codes, (0.2, 0.1, 0.1, 0.2), rng)


def _two_kinds(codes: RowCodes, effect: float, rng: Generator) -> np.ndarray:
    """Skewed, mostly useless features. In 30% of subjects half of the signal is reversed, so no line is best."""
    reversed_half = codes.chosen(0.3, rng)[:, None] & (np.arange(12) < 6)
    signal = 0.9 * effect * np.where(reversed_half, -1, 1) * codes.class_means(12)
    useless = 0.8 * _noise(codes.subject, 28, rng) + 0.6 * rng.standard_normal((len(signal), 28))
    return np.exp(0.4 * np.hstack([signal + _gaussian(codes, (0.7, 0.4, 0.3, 0.6), rng), useless]))


def _counts(codes: RowCodes, effect: float, rng: Generator) -> np.ndarray:
    """Thirty overdispersed counts with a depth for each subject. Only the first six differ between the classes."""
    signal = np.pad(0.45 * effect * codes.class_means(6), ((0, 0), (0, 24)))
    logs = signal + 0.35 * _noise(codes.subject, 30, rng) + 0.3 * _noise(codes.subject, 1, rng)
    logs += 0.2 * _noise(codes.recording, 30, rng) + 0.15 * _noise(codes.block, 30, rng)
    return np.log1p(rng.poisson(rng.gamma(8, np.exp(3 + logs) / 8))).astype(float)


def _bent(codes: RowCodes, effect: float, rng: Generator) -> np.ndarray:
    """Sixteen curved mixtures of eight causes. Subjects respond from not at all to twice as much as the average."""
    response = rng.uniform(0, 2, (codes.subject.max() + 1, 1))[codes.subject]
    causes = effect * response * codes.class_means(8) + 0.8 * _noise(codes.subject, 8, rng)
    causes += 0.5 * _noise(codes.block, 8, rng) + 0.4 * rng.laplace(size=causes.shape)
    mixed = causes @ np.random.default_rng(0).normal(size=(8, 16)) / 3
    return np.where(np.arange(16) % 2, np.abs(mixed), np.tanh(mixed)) + 0.1 * rng.standard_normal(mixed.shape)


DESIGNS: dict[str, Callable[[int, Generator], list[Block]]] = {
    "B": _between,
    "B3": lambda n, rng: _between(n, rng, n_classes=3),
    "Bu": _between_unbalanced,
    "W": _within,
    "W8": lambda n, rng: _within(n, rng, n_classes=8, recordings=1, rows=4),
    "Wu": _within_unbalanced,
    "M": _mixed,
    "I": lambda n, rng: [(subject, subject % 2, 1, 1) for subject in range(n)],
}
GENERATORS: dict[str, Callable[[RowCodes, float, Generator], np.ndarray]] = {
    "G1": _subject_effects,
    "G2": _non_responders,
    "G3": _heavy_tails,
    "G4": _all_or_nothing,
    "G5": _two_kinds,
    "G6": _counts,
    "G7": _bent,
}
