"""The experiment on approximation methods, in words that follow from its numbers."""

from functools import partial

import numpy as np
import pandas as pd

from unfool.cli.demos.complexity.experiment import Experiment
from unfool.data.simulate.processes import PROCESSES
from unfool.features.complexity import METHODS
from unfool.plots.complexity import complexity_fit, complexity_plane
from unfool.report.blocks import HALF, THIRD, Chart, Section, Table
from unfool.report.page import page

_SINGLE = METHODS[:3]  # "all" takes the least of their errors, so it cannot lose to them


def conclusions(experiment: Experiment) -> list[str]:
    """A headline, then the evidence."""
    approximation, classification = (
        table["error"].groupby("method", sort=False).mean()
        for table in (experiment.approximation, experiment.classification)
    )
    closest = approximation[list(_SINGLE)].idxmin()
    differences = experiment.clear_differences()
    if winners := [better for better, worse in differences if worse == closest]:
        outcome = f"but {winners[0]} classifies better"
    elif losers := [worse for better, worse in differences if better == closest]:
        outcome = f"and classifies better than {' and '.join(losers)}"
    else:
        outcome = "but does not classify clearly better or worse than the others"
    by_process = experiment.classification["error"].groupby("process").mean()
    clear = "; ".join(f"{better} beats {worse}" for better, worse in differences)
    return [
        f"The method {closest} approximates most closely, {outcome}.",
        f"Mean approximation error: {_figures(approximation)}.",
        f"Mean classification error: {_figures(classification)}. Chance is 0.5.",
        f"Beyond chance at the 5% level: {clear}." if clear else "No two methods differ at the 5% level.",
        f"The groups are hardest to tell apart for {by_process.idxmax()}, with an error of {by_process.max():.2f}.",
    ]


def tables(experiment: Experiment) -> list[Table]:
    return [
        Table(_by_method(experiment.approximation, 3), "Approximation error, with 95% intervals"),
        Table(_by_method(experiment.classification, 2), "Classification error, with 95% intervals"),
    ]


def render(experiment: Experiment) -> str:
    headline, *lines = conclusions(experiment)
    _, n_series, n_samples = experiment.series.shape
    about = (
        f"For each of six processes, two groups of {n_series // 2} series of {n_samples} samples were simulated with "
        "slightly perturbed parameters. A random forest of 500 trees told the groups apart from the two complexity "
        "coefficients. The series are independent, so its out-of-bag error is a fair estimate."
    )
    caveat = (
        "cspline and lift rebuild the dropped samples from the kept ones. bspline is fitted to all samples, those "
        "it is scored on too, so its error is lower by construction. all takes the least error at each level."
    )
    about_fits = (
        "Each series is thinned to every 2nd, 3rd and up to every 6th sample, and rebuilt. The coefficients are the "
        "intercept and slope of the line through the log errors. These are the first series of each process."
    )
    names = list(PROCESSES)
    fits = [
        Chart(partial(complexity_fit, experiment.fit(method, series=0), labels=names), "", HALF, 3.8, method)
        for method in METHODS
    ]
    planes = [
        Chart(partial(complexity_plane, experiment.fit(method), labels=names), "", HALF, 3.8, method)
        for method in METHODS
    ]
    groups = [
        Chart(
            partial(complexity_plane, experiment.fit("cspline", i), labels=list(experiment.groups)),
            "",
            THIRD,
            2.9,
            name,
        )
        for i, name in enumerate(names)
    ]
    sections = [
        Section("Errors", [about, *tables(experiment), caveat]),
        Section("The log-log fit", [about_fits, *fits]),
        Section("The plane of the coefficients", ["Every series, by process.", *planes]),
        Section("The two groups", ["What the forest saw, with cubic splines.", *groups]),
    ]
    return page("Does a closer approximation classify simulated series better?", headline, lines, sections)


def _figures(by_method: pd.Series) -> str:
    return ", ".join(f"{method} {error:.3f}" for method, error in by_method.items())


def _by_method(table: pd.DataFrame, digits: int) -> pd.DataFrame:
    cells = [f"{error:.{digits}f} ({low:.{digits}f}-{high:.{digits}f})" for error, low, high in table.to_numpy()]
    wide = pd.DataFrame(np.reshape(cells, (len(PROCESSES), -1)), pd.Index(PROCESSES, name="process"), list(METHODS))
    return wide.reset_index()
