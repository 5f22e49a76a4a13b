"""Weights read from an arbitrary sequence "beat" the Euclidean distance, until the tuning is nested."""

from functools import partial
from pathlib import Path

import pandas as pd
from matplotlib.axes import Axes
from scipy.stats import t

from unfool.cli.console import say
from unfool.cli.demos.pitfalls.experiment import N_FRESH, N_SERIES, N_STARTS, SEQUENCE, tuning_experiment
from unfool.plots.style import HONEST, MUTED, WRONG, axes
from unfool.report.blocks import THIRD, Chart, Section, Table
from unfool.report.page import page
from unfool.storage.export import to_csv
from unfool.storage.files import publish

# Each protocol's columns: for the Euclidean distance, and for the weighted one.
_PROTOCOLS = {
    "Tuned on the test score": ("euclidean", "tuned_on_test"),
    "Tuned inside the folds": ("euclidean", "nested"),
    "Truth, on fresh series": ("euclidean_fresh", "weighted_fresh"),
}
_HEADLINE = "Tuned on the test score, even nonsense wins."
_LESSON = (
    "Whatever is chosen after seeing a score is part of the fitting, and must be tested on data that had no say. "
    "unfool evaluate makes every such choice inside the folds."
)


def run(folder: Path) -> None:
    scores = tuning_experiment()
    method = (
        f"A 'new method' weights the Euclidean distance with a stretch of made-up DNA, {SEQUENCE[:16]}..., where "
        f"A, C, G and T weigh 0, 1, 2 and 3. It tries {N_STARTS} places to start, and keeps the best."
    )
    trial = f"Both distances classify {len(scores)} simulated data sets of {N_SERIES} series by the nearest neighbour."
    outcomes = [_outcome(name, scores[plain], scores[weighted]) for name, (plain, weighted) in _PROTOCOLS.items()]
    charts = [
        Chart(partial(_scatter, scores[plain], scores[weighted], colour), outcome, THIRD, THIRD)
        for (plain, weighted), outcome, colour in zip(
            _PROTOCOLS.values(), outcomes, (WRONG, HONEST, MUTED), strict=True
        )
    ]
    about = (
        "Each point is a data set, and above the line the weights win. The truth is each final model's score on "
        f"{N_FRESH:,} fresh series."
    )
    blocks = Section("One method, scored three ways", [about, *charts, Table(scores, "Every score", folded=True)])
    report = page("Can made-up DNA improve a classifier?", _HEADLINE, [method, trial, _LESSON], [blocks])
    publish(folder, {"pitfalls.csv": to_csv(scores), "pitfalls.html": report.encode()})
    say([method, trial, "", *outcomes, "", _LESSON, f"Report: {folder / 'pitfalls.html'}"])


def _outcome(name: str, plain: pd.Series, weighted: pd.Series) -> str:
    gain = weighted - plain
    low, high = t.interval(0.95, len(gain) - 1, gain.mean(), gain.sem())
    return (
        f"{name}: weighted {weighted.mean():.2f}, Euclidean {plain.mean():.2f}, a gain of {gain.mean():+z.2f} "
        f"(95% interval {low:+z.2f} to {high:+z.2f}). The weights win on {(gain > 1e-9).sum()} of {len(gain)}."
    )


def _scatter(plain: pd.Series, weighted: pd.Series, colour: str, ax: Axes) -> None:
    axes(ax).plot((0.3, 1), (0.3, 1), color=MUTED, linestyle="--", linewidth=1)
    ax.plot(plain, weighted, "o", color=colour, markersize=4.5, alpha=0.7)
    ax.set(xlabel="Euclidean score", ylabel="Weighted score")
